"""The history as tables that `train`, `predict` and `report` read."""

import json
import logging
import sqlite3
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import pandas as pd

from frothscope.core import InputError, PathLike
from frothscope.labels import zone_of
from frothscope.live._config import Plant
from frothscope.live._values import Label, to_ms
from frothscope.live.history._cameras import former_cameras
from frothscope.live.history._labels import find_labels
from frothscope.live.history._readings import layouts, reading_ids, readings_table, timestamp_text
from frothscope.live.history._store import Store, StoreError
from frothscope.live.history.recording import store_reserved
from frothscope.tables import check_table_path, write_table

_log = logging.getLogger(__name__)

MAX_EXPORT_CELLS = 50_000_000
_ESTIMATE_CELLS = 50  # what one reading's estimates weigh as Python objects


def export(
    plant: Plant,
    output: PathLike,
    *,
    what: Literal["readings", "estimates", "assays", "labels"] = "readings",
    camera: str | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
    every_s: float | None = None,
) -> int:
    """Write a table from the history, and return its number of rows. The monitor may be running.

    Parameters
    ----------
    output : path
        `.csv`, `.parquet` or `.xlsx`.
    what : {"readings", "estimates", "assays", "labels"}
        Readings are laid out as by `analyze`, and estimates as by `predict`, with a `camera`.
        Assays and labels are one camera's, as sheets for `train`.
    camera : str, optional
        By default, all, with those that have left the plant file.
    start, end : datetime, optional
        Without a zone, they are in the plant's `time_zone`.
    every_s : float, optional
        Keep only the first reading of each such period.
    """
    check_table_path(output)
    if not plant.store.is_file():
        raise InputError(f"{plant.store} does not exist. The monitor has not run yet.")
    start_ms, end_ms = _ms(start, plant, 0), _ms(end, plant, 2**62)
    with Store(plant.store) as store, store.reading() as db:
        try:
            store_reserved(store)
        except StoreError as error:
            _log.warning("The latest readings still wait in the reserve. %s", error.message)
        cameras = _cameras(plant, store, camera)
        if what in ("assays", "labels"):
            if cameras[1:]:  # joined by time, they would label other cells' readings
                raise InputError(
                    f"A sheet of {what} is for one camera. Name one of {', '.join(cameras)}.",
                    parameter="camera",
                )
            found = find_labels(store, cameras[0], start_ms=start_ms, end_ms=end_ms)
            table = label_sheet([one for one in found if bool(one.end) == (what == "labels")])
        else:
            db.execute("BEGIN")  # one state of the store throughout
            known = [layout for layout in layouts(db).values() if layout.camera in cameras]
            width = len({name for one in known for name in (*one.columns, *one.descriptors)})
            most = MAX_EXPORT_CELLS // (width + 8 if what == "readings" else _ESTIMATE_CELLS)
            every_ms = round((every_s or 0) * 1000)
            ids: list[int] = []
            for name in cameras:
                ids += reading_ids(db, name, start_ms, end_ms, every_ms, most + 1 - len(ids))
            if len(ids) > most:
                raise InputError(
                    f"That is more than the {most:,} readings that one export holds. Narrow it.",
                    parameter=("camera", "start", "end", "every_s"),
                )
            build = readings_table if what == "readings" else _estimates_table
            table = build(db, ids) if ids else pd.DataFrame()
    if table.empty:
        raise InputError(f"The history holds no {what} for those cameras and times.")
    write_table(table, output)
    return len(table)


def _cameras(plant: Plant, store: Store, camera: str | None) -> list[str]:
    names = [*(present.name for present in plant.camera), *former_cameras(plant, store)]
    if camera and camera not in names:
        raise InputError(f"There is no camera {camera!r:.60}. The history has {', '.join(names)}.")
    return [camera] if camera else names


def label_sheet(labels: Sequence[Label]) -> pd.DataFrame:
    """Return assays under `time`, or periods under `start` and `end`, with a column per target.

    A repeat gets a further row of the same time.
    """
    rows: dict[tuple[object, ...], dict[str, object]] = {}
    columns: dict[str, str] = {}
    seen: Counter[tuple[str, ...]] = Counter()
    for label in labels:
        times = tuple(timestamp_text(to_ms(t)) for t in (label.start, label.end) if t)
        names = ("start", "end") if label.end else ("time",)
        column = columns.setdefault(label.target.lower(), label.target)
        seen[*times, column] += 1
        row = rows.setdefault((*times, seen[*times, column]), dict(zip(names, times, strict=True)))
        row[column] = label.value
    return pd.DataFrame(rows.values())


def _ms(moment: datetime | None, plant: Plant, default: int) -> int:
    if moment and moment.tzinfo is None and plant.time_zone:
        moment = moment.replace(tzinfo=zone_of(plant.time_zone))
    return to_ms(moment) if moment else default


def _estimates_table(db: sqlite3.Connection, ids: Sequence[int]) -> pd.DataFrame:
    stored = db.execute(
        "SELECT camera, time_ms, estimates FROM readings "
        "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY camera, time_ms",
        [json.dumps(ids)],
    )
    rows = []
    for camera, time_ms, text in stored:
        for target, told in json.loads(text).items():
            chances = {f"p_{name}": p for name, p in told.pop("probabilities", {}).items()}
            row = {"camera": camera, "timestamp": timestamp_text(time_ms), "target": target}
            # The store leaves a bias of 0 out.
            bias = {"bias": 0.0} if isinstance(told.get("estimate"), float) else {}
            rows.append(row | {"estimate": None} | bias | told | chances)
    return pd.DataFrame(rows)
