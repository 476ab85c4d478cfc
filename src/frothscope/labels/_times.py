"""Times and durations as seconds."""

import re
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.tables import Table, fold

Duration = str | timedelta

_UNITS_S = {"s(ec(ond)?s?)?": 1, "m(in(ute)?s?)?": 60, "h((ou)?rs?)?": 3600, "d(ays?)?": 86_400}
_PART = re.compile(r"(\d{1,9}(?:[.,]\d{1,2}|\.\d+)?) ?([a-z]+) ?")
_CLOCK_HEADER = re.compile(r"time|hour|clock|zeit|hora|heure|时间|время")


@dataclass(frozen=True)
class Times:
    """Seconds since 1970, NaN where a cell is empty."""

    seconds: NDArray[np.float64]
    #: False for clock times of an unknown zone, which compare only with their like.
    zoned: bool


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


def read_times(table: Table, column: str, zone: str | None) -> Times:
    """Read a column of times. `zone` applies to those that carry none."""
    column = table.find(column)
    if table.kind(column) == "number" and column.endswith("_s"):
        return Times(table.numbers(column), zoned=False)
    moments = _moments(table, column)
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
    return Times(since.dt.total_seconds().to_numpy(np.float64), zoned=moments.dt.tz is not None)


def dated_columns(table: Table) -> list[str]:
    return [column for column in table.columns if table.kind(column) == "time"]


def _moments(table: Table, column: str) -> pd.Series:
    """Return a column's times, put together where date and time of day stand apart."""
    if table.holds_clocks(column):
        dates, clocks = dated_columns(table), [column]
    elif _only_dates(table.times(column)):
        named = (name for name in table.columns if _CLOCK_HEADER.search(fold(name)))
        dates, clocks = [column], list(filter(table.holds_clocks, named))
    else:
        return table.times(column)
    if len(clocks) > 1:
        raise InputError(
            f"In {table.name}, {column!r} has no time of day, and both {clocks[0]!r} and "
            f"{clocks[1]!r} could give it. Name one as the time.",
            parameter="time",
        )
    if not clocks or len(dates) != 1 or not _only_dates(days := table.times(dates[0])):
        return table.times(column)
    table.note(dates[0], f"gets its time of day from {clocks[0]!r}.")
    return days + table.clocks(clocks[0])


def _only_dates(moments: pd.Series) -> bool:
    known = moments.dropna()
    return moments.dt.tz is None and bool((known == known.dt.normalize()).all())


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
