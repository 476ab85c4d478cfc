"""Times and durations as seconds."""

import re
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.tables import Table

Duration = str | timedelta


@dataclass(frozen=True)
class Times:
    """Seconds since 1970, NaN where a cell is empty."""

    seconds: NDArray[np.float64]
    #: False for clock times of an unknown zone, which compare only with their like.
    zoned: bool


def duration_s(duration: Duration | None, option: str) -> float | None:
    """Read a duration such as `2h`, `90min` or `1h 30min`."""
    if duration is None:
        return None
    try:
        if duration == "0":
            return 0.0
        # A bare number has no unit, and pandas would take it for nanoseconds.
        if isinstance(duration, timedelta) or re.search("[a-zA-Z]", str(duration)):
            seconds = pd.Timedelta(duration).total_seconds()
            if seconds >= 0:
                return seconds
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{option} must be a duration such as 2h or 30min, not {duration!r}.")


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
    moments = table.times(column)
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


def require_comparable(first: Times, second: Times) -> None:
    if first.zoned != second.zoned:
        raise InputError(
            "Of the readings' and the labels' times, only one kind states its time zone. "
            "Give --time-zone, such as Australia/Perth, for the other."
        )
