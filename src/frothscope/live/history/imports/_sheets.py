"""From a sheet to assays or labelled periods: which column is what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Unpack

import numpy as np
import pandas as pd

from frothscope.core import InputError, PathLike
from frothscope.labels import (
    JoinRule,
    dated_columns,
    is_bookkeeping,
    one_spelling,
    row_times,
    zone_of,
)
from frothscope.live._config import Plant
from frothscope.live._values import from_ms
from frothscope.live.history._labels import LabelEntry
from frothscope.live.history.imports._points import PLACE_HEADER, point_column, row_points
from frothscope.live.history.imports._targets import TargetNames
from frothscope.tables import SheetOptions, Table, fold, read_table

#: Besides those that `is_bookkeeping` knows.
_NUMBERING_HEADER = re.compile(
    r".*[ _.-](n°|num|number|ref|code)\.?|.*[#号]|(no|nr|n°|id)[ _.].*|"
    r"(sample|lab|job|batch|ticket|lims|bag|barcode|serial)(no|nr|id|number)?|"
    rf"shift|rep(eat|licate)?|duplicate|week|probe|muestra|{PLACE_HEADER.pattern}"
)
#: Fewer whole numbers may count up by chance.
_LEAST_COUNTED_ROWS = 4


class ImportOptions(SheetOptions, total=False):
    """Answers to what a sheet of assays or labels leaves open."""

    #: Needed if the plant has several, and the sheet has no column `camera`.
    camera: str | None
    #: The column of sample times, if there are several.
    time: str | None
    #: The column that names each row's sample point; "none" if rows of one time are repeats.
    point: str | None
    #: The columns to store. By default, all that hold assays or labels.
    target: Sequence[str] | None
    #: Of times that state none. By default, the plant's.
    time_zone: str | None


@dataclass(frozen=True)
class LabelSheet:
    name: str
    entries: list[LabelEntry]
    #: Columns of numbers that only number the samples.
    left_out: list[str]


def read_labels(
    plant: Plant,
    names: TargetNames,
    source: PathLike | pd.DataFrame,
    /,
    **options: Unpack[ImportOptions],
) -> LabelSheet:
    camera, time, point = (
        options.pop("camera", None),
        options.pop("time", None),
        options.pop("point", None),
    )
    chosen = options.pop("target", None) or ()
    zone = options.pop("time_zone", None) or plant.time_zone
    table = read_table(source, wanted=[*filter(None, [time]), *chosen], **options)  # type: ignore[misc]
    cameras = _cameras(plant, table, camera)
    is_periods = table.has("start") and table.has("end") and not time
    dated = ["start", "end"] if is_periods else [time or _time_column(table)]
    moments, parts = zip(*(_moments(table, c, zone, is_periods) for c in dated), strict=True)
    used = {fold(name) for columns in parts for name in columns}
    others = [c for c in table.columns if fold(c) not in {"camera", *used, *map(fold, dated)}]

    point = None if is_periods else point_column(table, others, point, cameras, moments[0])
    points = row_points(plant, table, point, cameras) if point else [""] * len(table)
    kinds = ("number", "text") if is_periods else ("number",)
    found = [c for c in others if c != point and (names.is_known(c) or table.kind(c) in kinds)]
    left_out = [c for c in found if not (chosen or names.is_known(c)) and _is_numbering(table, c)]

    entries, sources = [], dict[tuple[str, str], str]()
    for column in map(table.find, chosen or [c for c in found if c not in left_out]):
        values = _classes(table, column) if is_periods else table.numbers(column)
        for row in np.flatnonzero(values != "" if is_periods else np.isfinite(values)).tolist():
            start, *end = (times[row] for times in moments)
            if start is None or None in end:
                raise InputError(f"{table.place(row)} has a value of {column} but no time.")
            if points[row] is None:
                raise InputError(f"{table.place(row)} has a value of {column} but no {point}.")
            target = names.of(cameras[row], column, points[row] or "", is_class=is_periods)
            if (other := sources.setdefault((cameras[row], target), column)) != column:
                raise InputError(
                    f"In {table.name}, {other!r} and {column!r} are both {target}. Choose one.",
                    parameter="target",
                )
            entry = (cameras[row], target, values[row], start, end[0] if end else None)
            entries.append(LabelEntry(*entry, table.place(row)))
    if not entries:
        raise InputError(f"{table.name} holds no {'labels' if is_periods else 'assays'}.")
    return LabelSheet(table.name, entries, left_out)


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


def _time_column(table: Table) -> str:
    dated = dated_columns(table)
    if dated[1:]:
        raise InputError(
            f"In {table.name}, both {dated[0]!r} and {dated[1]!r} could be when the sample was "
            "taken. Name one.",
            parameter="time",
        )
    if not dated:
        raise InputError(
            f"{table.name} needs one column of dates with times, or the columns start and end."
        )
    return dated[0]


def _moments(
    table: Table, column: str, zone: str | None, dates_suffice: bool
) -> tuple[list[datetime | None], tuple[str, ...]]:
    """Return each row's time, and the columns that it is made of."""
    times = row_times(table, JoinRule(time=column, time_zone=zone))
    if times is None or not times.zoned:
        raise InputError(
            f"The column {column} of {table.name} needs times with a zone. Write them like "
            '2026-03-01T14:30+08:00, or put time_zone = "Australia/Perth" in the plant file.'
        )
    if not (dates_suffice or times.has_clock or _states_times(table, column)):
        raise InputError(
            f"The column {column} of {table.name} has dates alone, and an assay speaks for the "
            "froth of one moment. Add a column with each sample's time of day."
        )
    local = zone_of(zone or "UTC")
    moments = [from_ms(round(s * 1000), local) if np.isfinite(s) else None for s in times.seconds]
    return moments, times.columns


def _states_times(table: Table, column: str) -> bool:
    """Whether samples were really taken at midnight. A workbook's dates do not show it."""
    is_text = table.stored(column).stored_times is None
    return is_text and any(":" in cell for cell in table.text(column))


def _is_numbering(table: Table, column: str) -> bool:
    if is_bookkeeping(column) or _NUMBERING_HEADER.fullmatch(fold(column)):
        return True
    cells = [cell for cell in table.text(column) if cell]
    if len(cells) < _LEAST_COUNTED_ROWS or not all(cell.isdecimal() for cell in cells):
        return False
    return set(np.diff([int(cell) for cell in cells]).tolist()) in ({1}, {-1})


def _classes(table: Table, column: str) -> np.ndarray:
    if table.kind(column) == "number" and np.nansum(table.numbers(column) % 1):
        raise InputError(
            f"{column} in {table.name} holds assays, not classes. Name the column of the times "
            "at which the samples were complete.",
            parameter="time",
        )
    return one_spelling(table.text(column))
