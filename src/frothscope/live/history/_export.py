"""The history as tables that `train`, `predict` and `report` read."""

import json
import logging
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from frothscope.live.history._tags import advice_table, tags_table
from frothscope.live.history.recording import store_reserved
from frothscope.tables import check_table_path, write_table

_log = logging.getLogger(__name__)

Exported = Literal["readings", "estimates", "tags", "advice", "assays", "labels"]
MAX_EXPORT_CELLS = 50_000_000
_ESTIMATE_CELLS = 50  # what one reading's estimates weigh as Python objects


def export(
    plant: Plant,
    output: PathLike,
    *,
    what: Exported = "readings",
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
    what : {"readings", "estimates", "tags", "advice", "assays", "labels"}
        Readings are laid out as by `analyze`, with their tags, and estimates as by `predict`.
        Each has a `camera`. Tags and advice go on while a camera gives no readings.
        Assays and labels are one camera's, as sheets for `train`.
    camera : str, optional
        By default, all, with those that have left the plant file.
    start, end : datetime, optional
        Without a zone, they are in the plant's `time_zone`.
    every_s : float, optional
        Keep only the first reading of each such period.
    """
    check_table_path(output)
    start_ms, end_ms = span_ms(plant, start, end)
    with opened_history(plant) as store, store.reading() as db:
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
            table = _rows_table(db, what, cameras, (start_ms, end_ms), round((every_s or 0) * 1000))
    if table.empty:
        raise InputError(f"The history holds no {what} for those cameras and times.")
    write_table(table, output)
    return len(table)


@contextmanager
def opened_history(plant: Plant) -> Iterator[Store]:
    """Open a history for reading, whether or not its monitor runs."""
    if not plant.store.is_file():
        raise InputError(f"{plant.store} does not exist. The monitor has not run yet.")
    with Store(plant.store) as store:
        try:
            store_reserved(store)
        except StoreError as error:
            _log.warning("The latest readings still wait in the reserve. %s", error.message)
        yield store


def span_ms(plant: Plant, start: datetime | None, end: datetime | None) -> tuple[int, int]:
    """Return a range, by default all. Times without a zone are in the plant's."""

    def moment_ms(moment: datetime) -> int:
        is_local = moment.tzinfo is None and plant.time_zone
        return to_ms(moment.replace(tzinfo=zone_of(is_local)) if is_local else moment)

    return moment_ms(start) if start else 0, moment_ms(end) if end else 2**62


def _rows_table(
    db: sqlite3.Connection, what: str, cameras: list[str], span: tuple[int, int], every_ms: int
) -> pd.DataFrame:
    known = [layout for layout in layouts(db).values() if layout.camera in cameras]
    known = [layout for layout in known if what != "tags" or not layout.recipe]
    width = len({name for one in known for name in (*one.columns, *one.descriptors)})
    most = MAX_EXPORT_CELLS // (width + 8 if what in ("readings", "tags") else _ESTIMATE_CELLS)
    build = {"tags": tags_table, "advice": advice_table}.get(what)
    parts: list[pd.DataFrame] = []
    ids: list[int] = []
    for name in cameras:
        if build:
            parts.append(build(db, name, span, every_ms, most + 1))
        else:
            ids += reading_ids(db, name, *span, every_ms, most + 1 - len(ids))
        if len(ids) + sum(map(len, parts)) > most:
            raise InputError(
                f"That is more than the {most:,} readings that one export holds. Narrow it.",
                parameter=("camera", "start", "end", "every_s"),
            )
    if ids:
        return (readings_table if what == "readings" else _estimates_table)(db, ids)
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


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


def timed_estimates(
    db: sqlite3.Connection, camera: str, span: tuple[int, int], every_ms: int
) -> pd.DataFrame:
    """Return the estimates as they were served, by their time in milliseconds."""
    table = _estimates_table(db, reading_ids(db, camera, *span, every_ms, -1))
    table = table.reindex(columns=["timestamp", "target", "estimate", "status", "bias"])
    times = pd.DatetimeIndex(pd.to_datetime(table.pop("timestamp"), utc=True, format="ISO8601"))
    return table.set_axis(times.as_unit("ms").asi8)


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
