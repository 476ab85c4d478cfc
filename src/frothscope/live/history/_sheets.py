"""Sheets of assays or labelled periods, into the store."""

from datetime import datetime

import numpy as np
import pandas as pd

from frothscope.core import InputError, PathLike
from frothscope.labels import JoinRule, one_spelling, row_times
from frothscope.live._config import Plant
from frothscope.live._values import Label, from_ms
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._labels import LabelEntry, add_labels
from frothscope.live.history._store import Store
from frothscope.tables import Table, fold, read_table


def import_labels(
    plant: Plant,
    sheet: PathLike | pd.DataFrame,
    *,
    camera: str | None = None,
    day_first: bool | None = None,
) -> list[Label]:
    """Store all of a sheet's assays or periods, or none. A running monitor takes them up.

    Parameters
    ----------
    sheet : path or DataFrame
        With one column of times, each numeric column is a target's assays. With `start` and
        `end`, each other column is a target's classes. Times without a zone are in the plant's
        `time_zone`. Importing a sheet again replaces its rows.
    camera : str, optional
        Needed if the plant has several, and the sheet has no column `camera`.
    day_first : bool, optional
        Whether 01/02/2026 is in February, where the sheet leaves it open.
    """
    entries = read_labels(plant, sheet, camera=camera, day_first=day_first)
    with Store(plant.store) as store:
        return add_labels(store, Evidence(plant), entries, "import")


def read_labels(
    plant: Plant, sheet: PathLike | pd.DataFrame, *, camera: str | None, day_first: bool | None
) -> list[LabelEntry]:
    table = read_table(sheet, day_first=day_first)
    cameras = _cameras(plant, table, camera)
    is_periods = table.has("start") and table.has("end")
    dated = (
        ["start", "end"] if is_periods else [c for c in table.columns if table.kind(c) == "time"]
    )
    if not is_periods and len(dated) != 1:
        raise InputError(
            f"{table.name} needs one column of dates with times, or the columns start and end."
        )
    moments = [_moments(table, column, plant.time_zone) for column in dated]
    others = [c for c in table.columns if fold(c) not in ("camera", *map(fold, dated))]

    entries = []
    for column in (c for c in others if is_periods or table.kind(c) == "number"):
        values = one_spelling(table.text(column)) if is_periods else table.numbers(column)
        for row in np.flatnonzero(values != "" if is_periods else np.isfinite(values)).tolist():
            start, *end = (times[row] for times in moments)
            if start is None or None in end:
                raise InputError(f"{table.place(row)} has a value of {column} but no time.")
            entry = (cameras[row], column, values[row], start, end[0] if end else None)
            entries.append(LabelEntry(*entry, table.place(row)))
    if not entries:
        raise InputError(f"{table.name} holds no {'labels' if is_periods else 'assays'}.")
    return entries


def _cameras(plant: Plant, table: Table, camera: str | None) -> list[str]:
    if not table.has("camera"):
        if camera is None and plant.camera[1:]:
            raise InputError(f"{table.name} has no column camera, so name one.", parameter="camera")
        return [plant.named(camera or plant.camera[0].name).name] * len(table)
    names = {fold(known.name): known.name for known in plant.camera}
    found = [names.get(fold(cell or camera or "")) for cell in table.text("camera")]
    for row, name in enumerate(found):
        if name is None or camera not in (None, name):
            cell, wanted = table.text("camera")[row], camera or "one of the plant's"
            raise InputError(f"{table.place(row)}: the camera {cell!r:.60} is not {wanted}.")
    return list(filter(None, found))


def _moments(table: Table, column: str, zone: str | None) -> list[datetime | None]:
    times = row_times(table, JoinRule(time=column, time_zone=zone))
    if times is None or not times.zoned:
        raise InputError(
            f"The column {column} of {table.name} needs times with a zone. Write them like "
            '2026-03-01T14:30+08:00, or put time_zone = "Australia/Perth" in the plant file.'
        )
    return [from_ms(round(s * 1000)) if np.isfinite(s) else None for s in times.seconds]
