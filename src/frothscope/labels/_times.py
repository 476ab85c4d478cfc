"""Times and durations as seconds."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.tables import Table, fold, read_moments

Duration = str | timedelta

_UNITS_S = {"s(ec(ond)?s?)?": 1, "m(in(ute)?s?)?": 60, "h((ou)?rs?)?": 3600, "d(ays?)?": 86_400}
_PART = re.compile(r"(\d{1,9}(?:[.,]\d{1,2}|\.\d+)?) ?([a-z]+) ?")


@dataclass(frozen=True)
class Times:
    """Seconds since 1970, NaN where a cell is empty."""

    seconds: NDArray[np.float64]
    #: False for clock times of an unknown zone, which compare only with their like.
    zoned: bool
    #: The sheet's columns that they are made of, such as a date and an hour.
    columns: tuple[str, ...] = ()
    #: False for dates alone, each of which stands for its midnight.
    has_clock: bool = True


def duration_s(duration: Duration | None, parameter: str) -> float | None:
    """Read a duration such as `2h`, `90min` or `1h 30min`."""
    if duration is None:
        return None
    if isinstance(duration, timedelta):
        if duration >= timedelta(0):
            return duration.total_seconds()
    elif (text := fold(str(duration))) == "0":
        return 0.0
    # Not pandas' parser, which takes 1,5h for 15 hours.
    elif text and not _PART.sub("", text):
        parts = _PART.findall(text)
        parts_s = [
            float(number.replace(",", ".")) * unit_s
            for number, unit in parts
            for pattern, unit_s in _UNITS_S.items()
            if re.fullmatch(pattern, unit)
        ]
        if len(parts_s) == len(parts):
            return sum(parts_s)
    raise InputError(f"{duration!r} is not a duration such as 2h or 30min.", parameter=parameter)


def zone_of(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"Unknown time zone {name!r}. Name one like Australia/Perth or UTC."
        ) from None


def read_times(
    table: Table, column: str, zone: str | None, *, dates_suffice: bool = False
) -> Times:
    """Read a column of times. `zone` applies to those that carry none."""
    column = table.find(column)
    if table.kind(column) == "number" and column.endswith("_s"):
        return Times(table.numbers(column), zoned=False, columns=(column,))
    moments, columns, has_clock = read_moments(table, column, dates_suffice=dates_suffice)
    if moments.dt.tz is None and zone:
        clock = moments
        moments = clock.dt.tz_localize(zone_of(zone), ambiguous="NaT", nonexistent="NaT")
        unclear = np.flatnonzero(moments.isna() & clock.notna())
        if len(unclear):
            try:  # a regular series passes twice through the repeated hour, in order
                moments = clock.dt.tz_localize(zone_of(zone), ambiguous="infer")
            except ValueError:
                raise InputError(
                    f"{table.place(unclear[0])}: the clocks changed at {clock.iloc[unclear[0]]} "
                    f"in {zone}. Write that column's times with their offsets, such as +02:00."
                ) from None
    since = moments - pd.Timestamp(0, tz=moments.dt.tz)
    seconds = since.dt.total_seconds().to_numpy(np.float64)
    return Times(seconds, moments.dt.tz is not None, columns, has_clock)


def dated_columns(table: Table) -> list[str]:
    """Return the columns of dates or times. A date and its time in full count as one."""
    dated = [column for column in table.columns if table.kind(column) == "time"]
    with suppress(InputError):  # it comes again if the column is used
        if len(dated) == 2 and set(read_moments(table, dated[0]).columns) == set(dated):
            return dated[:1]
    return dated


def span(seconds: NDArray[np.float64]) -> str:
    """Return the first and the last of some times, for a message."""
    ends = pd.to_datetime([np.nanmin(seconds), np.nanmax(seconds)], unit="s")
    return " to ".join(ends.strftime("%Y-%m-%d %H:%M"))


def require_comparable(first: Times, second: Times) -> None:
    if first.zoned != second.zoned:
        raise InputError(
            "Of the readings' and the labels' times, only one kind states its time zone. "
            "Give the other's, such as Australia/Perth.",
            parameter="time_zone",
        )
