"""One cell's settings and a target through time."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import pandas as pd

from frothscope.core import InputError
from frothscope.live._config import Plant
from frothscope.live._values import to_ms
from frothscope.live.history import (
    find_labels,
    layouts,
    numbers_table,
    opened_history,
    span_ms,
    stored_span_ms,
    timed_estimates,
)
from frothscope.tables import fold

if TYPE_CHECKING:
    pass

_MOST_ROWS = 100_000
_AIR = ("air_rate_m3_h", "air_recovery_pct")


def cell_record(
    plant: Plant,
    camera: str | None,
    target: str,
    settings: Sequence[str],
    *,
    start: datetime | None = None,
    end: datetime | None = None,
    assays: bool = False,
) -> tuple[list[pd.DataFrame], list[str]]:
    """Return tables with a `timestamp`, and notes on them.

    A grade is taken from its good estimates or, with `assays` or where it has none, its assays.
    """
    if not camera and plant.camera[1:]:
        cameras = ", ".join(one.name for one in plant.camera)
        raise InputError(f"The plant has the cameras {cameras}. Name one.", parameter="camera")
    camera = plant.named(camera or plant.camera[0].name).name
    with opened_history(plant) as store, store.reading() as db:
        span = stored_span_ms(db, camera, span_ms(plant, start, end))
        every_ms = (span[1] - span[0]) // _MOST_ROWS
        own = [layout for layout in layouts(db).values() if layout.camera == camera]
        wanted, tables, notes = set(map(fold, (target, *settings, *_AIR))), [], []
        for table in ("tags", "readings"):
            stored = {
                n for one in own if bool(one.recipe) == (table != "tags") for n in one.columns
            }
            names = [name for name in stored if fold(name) in wanted]
            tables.append(numbers_table(db, table, camera, span, names=names, every_ms=every_ms))
        if not any(fold(name) == fold(target) for table in tables for name in table):
            found = pd.Series()
            if not assays:
                found = _good_estimates(timed_estimates(db, camera, span, every_ms), target)
            if len(found):
                notes.append(f"{target} is the good estimates, less their corrections from assays.")
            else:
                notes.append(f"{target} is the assays.")
                labels = find_labels(store, camera, target=target, start_ms=span[0], end_ms=span[1])
                found = pd.Series(
                    {to_ms(a.start): a.value for a in labels if not a.end}, dtype=float
                )
            tables.append(found.to_frame(target))
    have = {fold(name) for table in tables if len(table) for name in table}
    if lacking := [name for name in (target, *settings) if fold(name) not in have]:
        tags = ", ".join(plant.named(camera).process_tags[:20]) or "none"
        raise InputError(f"The history of {camera} has no {lacking[0]!r} then. Its tags: {tags}.")
    timed = (t.assign(timestamp=pd.to_datetime(t.index, unit="ms", utc=True)) for t in tables)
    return [table.reset_index(drop=True) for table in timed], notes


def _good_estimates(table: pd.DataFrame, target: str) -> pd.Series:
    good = table[(table["target"].map(fold) == fold(target)) & (table["status"] == "good")]
    # A correction steps when an assay is entered, which is nothing that the cell did.
    return (pd.to_numeric(good["estimate"], errors="coerce") - good["bias"]).dropna()
