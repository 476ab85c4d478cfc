"""Tables as signals: each column from whichever tables hold it, at its own times."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from frothscope.advice.dynamics._signal import Floats, Signal
from frothscope.core import UNUSABLE, InputError
from frothscope.labels import JoinRule, is_held, row_times
from frothscope.tables import Table

#: A setting is unknown after this many of its usual intervals without a value.
_HOLE_INTERVALS = 5
#: A column has stopped when it is under this share of its lower quartile.
_STOPPED_SHARE = 0.1
#: A cell is not itself for this long after a stop.
_START_UP_S = 2 * 3600
_STATES = {"on": 1, "off": 0, "true": 1, "false": 0, "yes": 1, "no": 0}


class CellTables:
    """The tables of one cell."""

    def __init__(self, tables: Sequence[Table], rule: JoinRule, camera: str | None) -> None:
        self._tables, self._rule, self._camera = tables, rule, camera
        self._zoned: dict[bool, str] = {}

    @property
    def is_zoned(self) -> bool:
        return True in self._zoned

    def has(self, name: str) -> bool:
        return any(table.has(name) for table in self._tables)

    def find(self, name: str) -> str:
        """Return the header that `name` means, or raise with the nearest ones."""
        return next((t for t in self._tables if t.has(name)), self._tables[0]).find(name)

    def signal(self, name: str, *, of_picture: bool = False) -> Signal:
        """Return a column. With `of_picture`, unusable readings are left out."""
        name, parts = self.find(name), []
        for table in self._tables:
            if table.has(name):
                values = np.where(self._rows(table, of_picture), _numbers(table, name), np.nan)
                parts.append((self._times_s(table), values))
        signal = Signal.of(*map(np.concatenate, zip(*parts, strict=True)))
        if not len(signal):
            raise InputError(f"No row has both a time and a value of {name!r}.")
        return signal

    def _rows(self, table: Table, of_picture: bool) -> np.ndarray:
        rows = np.ones(len(table), bool)
        if of_picture and table.has("flags"):
            flags = table.text("flags")
            rows &= ~np.isin(flags, [cell for cell in set(flags) if UNUSABLE & set(cell.split())])
        if table.has("camera"):
            cameras = table.text("camera")
            names = sorted(set(cameras) - {""})
            if self._camera not in names if self._camera else names[1:]:
                raise InputError(
                    f"{table.name} holds the cameras {', '.join(names[:12])}. Name one.",
                    parameter="camera",
                )
            rows &= cameras == self._camera if self._camera else True
        return rows

    def _times_s(self, table: Table) -> Floats:
        if (times := row_times(table, self._rule)) is None:
            if self._rule.time:
                table.find(self._rule.time)
            raise InputError(f"Name the column of times in {table.name}.", parameter="time")
        self._zoned[times.zoned] = table.name
        if len(self._zoned) > 1:
            raise InputError(
                f"The times in {self._zoned[True]} state their zone, and those in "
                f"{self._zoned[False]} do not. Name their zone, such as Australia/Perth.",
                parameter="time_zone",
            )
        return times.seconds


def _numbers(table: Table, name: str) -> Floats:
    """Read numbers, or a trial's on and off."""
    if table.kind(table.find(name)) == "text":
        states = pd.Series(table.text(name)).str.lower()
        if states[states != ""].isin(_STATES).all():
            return states.map(_STATES).to_numpy(float)
    return table.numbers(name)


def without_holds(target: Signal) -> Signal:
    """Leave out what a historian repeated between assays."""
    return target[~is_held(target.values, target.times_s)]


def without_stops(
    target: Signal, settings: Mapping[str, Signal]
) -> tuple[Signal, dict[str, Signal]]:
    """Leave out stops of the cell, whose zeros would count as the record's largest moves.

    A setting near zero is a stop if another is too, or if the target has no running value
    meanwhile. Otherwise it is a real move, as when a trial goes without its reagent.
    """
    floors = {name: _floor(signal.held(target.times_s)) for name, signal in settings.items()}
    running_s = target.times_s[target.values >= _floor(target.values)]
    kept, without = np.ones(len(target), bool), {}
    for name, signal in settings.items():
        is_low, values = signal.values < floors[name], signal.values.copy()
        lows = np.sum([one.held(signal.times_s) < floors[n] for n, one in settings.items()], axis=0)
        times_s = np.append(signal.times_s, np.inf)
        edges = np.flatnonzero(np.diff(is_low, prepend=False, append=False))
        for first, after in edges.reshape(-1, 2):
            start_s, end_s = times_s[first], times_s[after]
            is_silent = running_s.searchsorted(start_s, "right") >= running_s.searchsorted(end_s)
            if is_silent or lows[first:after].max() > 1:
                kept[slice(*target.times_s.searchsorted([start_s, end_s + _START_UP_S]))] = False
                values[first:after] = values[first - 1 if first else after]
        without[name] = Signal(signal.times_s, values)
    return target[kept], without


def _floor(values: Floats) -> float:
    """Return the value under which a column has stopped, if it runs at a level well above 0."""
    low, middle = np.quantile(values, [0.25, 0.5])
    is_switch = np.isin(values, (0, 1)).all()
    return _STOPPED_SHARE * float(low) if low > middle / 2 > 0 and not is_switch else -np.inf


def where_known(target: Signal, settings: Mapping[str, Signal]) -> tuple[Signal, dict[str, Signal]]:
    """Return the target where all settings are known, and the settings' changes.

    What changed during a hole counts as changed at its start, not just before the next rows.
    """
    known, changes = np.ones(len(target), bool), {}
    for name, signal in settings.items():
        intervals_s = np.diff(signal.times_s)
        # A log of changes, which never repeats a value, holds each until the next.
        is_log = len(signal) < 2 or (
            np.diff(signal.values).all() and intervals_s.std() > 0.3 * np.median(intervals_s)
            and len(signal) < len(target) / 2
        )  # fmt: skip
        reach_s = np.inf if is_log else _HOLE_INTERVALS * np.quantile(intervals_s, 0.9)
        last = np.searchsorted(signal.times_s, target.times_s, "right") - 1
        known &= (last >= 0) & (target.times_s - signal.times_s[last] <= reach_s)
        times_s, after = signal.times_s.copy(), np.flatnonzero(intervals_s > reach_s) + 1
        times_s[after] = times_s[after - 1] + reach_s
        changes[name] = Signal(times_s, signal.values).changes()
    return target[known], changes
