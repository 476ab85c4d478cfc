"""Pairing rows of inputs with the samples on a label sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.core import InputError, Settings
from frothscope.labels._headers import interval_columns
from frothscope.labels._names import NameColumn, find_name_column
from frothscope.labels._times import (
    Duration,
    Times,
    dated_columns,
    duration_s,
    read_times,
    require_comparable,
    span,
    zone_of,
)
from frothscope.tables import Table, fold

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]
_Seconds = TypeVar("_Seconds", float, Floats)

#: A grab sample labels the readings within this time of it.
_GRAB_REACH_S = 600.0


class JoinRule(Settings):
    """How a label sheet meets the inputs."""

    #: The sheet's column of recording names; found by its content if not given.
    key: str | None = None
    #: The column of sample times.
    time: str | None = None
    #: A composite sample was gathered over this long, up to its time.
    sample_window_s: float | None = None
    #: The froth comes this long before the sample that it becomes.
    lag_s: float = 0.0
    time_zone: str | None = None

    @classmethod
    def of(
        cls,
        key: str | None = None,
        time: str | None = None,
        sample_window: Duration | None = None,
        lag: Duration | None = None,
        time_zone: str | None = None,
    ) -> Self:
        """Read the options as users give them."""
        return cls(
            key=key,
            time=time,
            time_zone=time_zone and zone_of(time_zone).key,
            sample_window_s=duration_s(sample_window, "sample_window"),
            lag_s=duration_s(lag, "lag") or 0,
        )

    def froth_span_s(
        self, sampled_s: _Seconds, end_s: _Seconds | None = None
    ) -> tuple[_Seconds, _Seconds]:
        """Return from when to when the froth passed that a sample, or a period, speaks of."""
        froth_s = sampled_s - self.lag_s
        if end_s is not None:
            return froth_s, end_s - self.lag_s
        if self.sample_window_s:
            return froth_s - self.sample_window_s, froth_s
        return froth_s - _GRAB_REACH_S, froth_s + _GRAB_REACH_S


@dataclass(frozen=True)
class Samples:
    """Which sample each row of the inputs, and of the sheet, belongs to; -1 for none."""

    sheet: Table
    how: Literal["row", "name", "time", "interval"]
    of_row: Indices
    of_sheet_row: Indices
    #: For a time series: when each sample was taken, and when each input row was.
    times_s: Floats | None = None
    row_times_s: Floats | None = None
    #: The column that names the recordings, if one does.
    named: NameColumn | None = None

    @property
    def count(self) -> int:
        return int(self.of_sheet_row.max(initial=-1)) + 1

    def sources_by_sheet_row(self, sources: NDArray[np.object_] | None) -> list[str]:
        """Return the recording that each sheet row names: in full if the inputs have it."""
        if self.named is None or sources is None:
            return [""] * len(self.sheet)
        names, cells = pd.unique(sources), self.sheet.text(self.named.column)
        found = zip(self.named.recordings, cells, strict=True)
        return [names[number] if number >= 0 else cell for number, cell in found]

    def beside(self, results: pd.DataFrame, sources: NDArray[np.object_] | None) -> pd.DataFrame:
        """Put each sheet row's recording and own cells before its row of `results`."""
        sheet, key = self.sheet, self.named.column if self.named else None
        columns: dict[str, object] = {"source": self.sources_by_sheet_row(sources)} if key else {}
        taken = {fold(name) for name in (*columns, *results)}
        for name in sheet.columns:
            if not (name == key and fold(name) == "source"):
                own = f"{name} (sheet)" if fold(name) in taken else name
                columns[own] = sheet.text(name) if name == key else sheet.cells(name)
        return pd.concat([pd.DataFrame(columns), results], axis=1)


def join(table: Table, sheet: Table | None, rule: JoinRule, *, skip: Sequence[str] = ()) -> Samples:
    """Pair `table` with `sheet`; without a sheet, its rows carry their own labels.

    `skip` lists the sheet's columns that cannot be names, such as the target.
    """
    if sheet is None:
        return _by_row(table, rule)
    if not len(sheet):
        raise InputError(f"{sheet.name} has no rows.")
    sources, names = (
        pd.factorize(table.text(table.find("source"))) if table.has("source") else (None, [])
    )
    named = find_name_column(sheet, list(names), key=rule.key, skip=skip)
    interval = interval_columns(sheet)
    timed = _time_column(table, rule) is not None
    if named and named.is_numbers and rule.time and timed and not rule.key:
        named = None
    if named and sources is not None:
        is_once = np.bincount(named.recordings[named.recordings >= 0]).max() == 1
        if interval and not (is_once and sheet.kind(sheet.find(interval[0])) == "time"):
            return _by_interval(table, sheet, rule, interval, sources, named)
        if is_once or not (rule.time and timed):
            samples = _by_name(sheet, rule, sources, named)
            if named.is_numbers and timed and not rule.key:
                _refuse_if_times_disagree(table, samples, rule, named)
            return samples
    if timed and interval and not rule.time:
        return _by_interval(table, sheet, rule, interval, None, None)
    dated = [rule.time] if rule.time else dated_columns(sheet)
    if timed and len(dated) == 1:
        return _by_time(table, sheet, rule.replace(time=dated[0]))
    nothing = f"Nothing in the column {rule.key!r}" if rule.key else "No column"
    by_name = (
        f"{nothing} of {sheet.name} names a recording, such as {names[0]!r}. " if len(names) else ""
    )
    by_name += f"{sheet.as_read()} " * bool(by_name)
    if timed:
        message = f"{by_name}To join by time, name the sheet's column."
        raise InputError(message, parameter=("time", *sheet.reading_options))
    raise InputError(
        f"{by_name}To join by time, videos need their start, and a table its column of times.",
        parameter=("start", "name_time", "time", *sheet.reading_options),
    )


def _refuse_if_times_disagree(
    table: Table, samples: Samples, rule: JoinRule, named: NameColumn
) -> None:
    """A sheet's row counter fits files named 1, 2, 3 by accident, which its times may show."""
    for column in dated_columns(samples.sheet):
        try:
            timed = _by_time(table, samples.sheet, rule.replace(time=column))
        except InputError:
            continue
        pairs = set(zip(samples.of_sheet_row.tolist(), timed.of_sheet_row.tolist(), strict=True))
        both = (samples.of_row >= 0) & (timed.of_row >= 0)
        met = set(zip(samples.of_row[both].tolist(), timed.of_row[both].tolist(), strict=True))
        if len(met - pairs) > len(met & pairs):
            raise InputError(
                f"In {samples.sheet.name}, the numbers in {named.column!r} and the times in "
                f"{column!r} point to different recordings. Choose one.",
                parameter=("key", "time"),
            )


def _time_column(table: Table, rule: JoinRule) -> str | None:
    """Return the inputs' own column of times."""
    names = [name for name in (rule.time, "timestamp") if name and table.has(name)]
    if table.has("recipe"):
        names.reverse()
    elif not (names or table.has("source")) and len(dated := dated_columns(table)) == 1:
        names = dated
    return next((name for name in names if table.kind(table.find(name)) != "empty"), None)


def row_times(table: Table, rule: JoinRule) -> Times | None:
    """Return the time of each row of the inputs, if they have any."""
    column = _time_column(table, rule)
    return read_times(table, column, rule.time_zone) if column else None


def _by_row(table: Table, rule: JoinRule) -> Samples:
    rows = np.arange(len(table))
    if not rule.time:
        return Samples(table, "row", rows, rows)
    if rule.lag_s or rule.sample_window_s:
        return _by_time(table, table, rule)
    times_s = read_times(table, rule.time, rule.time_zone).seconds
    samples, sample_times_s = pd.factorize(times_s, sort=True)
    if len(sample_times_s) < np.isfinite(times_s).sum():  # rows of one moment keep their own labels
        samples, sample_times_s = np.where(np.isnan(times_s), -1, rows), times_s
    return Samples(table, "row", samples, samples, sample_times_s, times_s)


def _by_name(sheet: Table, rule: JoinRule, sources: Indices, named: NameColumn) -> Samples:
    on_sheet = np.isin(sources, named.recordings)
    samples = Samples(sheet, "name", np.where(on_sheet, sources, -1), named.recordings, named=named)
    if not rule.time:
        return samples
    sheet_times = pd.Series(
        read_times(sheet, rule.time, rule.time_zone, dates_suffice=True).seconds
    )
    times_s = (
        sheet_times.groupby(named.recordings).min().reindex(range(sources.max() + 1)).to_numpy()
    )
    return replace(samples, times_s=times_s[: samples.count], row_times_s=times_s[sources])


def _by_time(table: Table, sheet: Table, rule: JoinRule) -> Samples:
    taken = read_times(sheet, rule.time or "", rule.time_zone)
    seen = row_times(table, rule) or taken
    require_comparable(seen, taken)
    of_sheet_row, times_s = pd.factorize(taken.seconds, sort=True)
    if not len(times_s):
        raise InputError(f"The column {rule.time!r} of {sheet.name} holds no times.")
    if not (taken.has_clock or rule.sample_window_s) and seen.has_clock:
        _question_midnight(sheet, taken, of_sheet_row)
    starts_s, ends_s = rule.froth_span_s(times_s)
    if rule.sample_window_s:  # a composite begins just after the one before
        nearest = np.searchsorted(ends_s, seen.seconds).clip(max=len(times_s) - 1)
        covered = seen.seconds > starts_s[nearest]
    else:
        nearest = np.searchsorted((starts_s[1:] + ends_s[:-1]) / 2, seen.seconds)
        covered = seen.seconds >= starts_s[nearest]
    covered &= seen.seconds <= ends_s[nearest]
    return Samples(
        sheet, "time", np.where(covered, nearest, -1), of_sheet_row, times_s, seen.seconds
    )


def _question_midnight(sheet: Table, taken: Times, of_sheet_row: Indices) -> None:
    """Dates alone put samples at midnight, which would merge those of one day."""
    is_again = pd.Series(of_sheet_row).duplicated().to_numpy() & (of_sheet_row >= 0)
    if is_again.any():
        raise InputError(
            f"{sheet.place(int(is_again.argmax()))} shares its date with an earlier row, and "
            f"{taken.columns[0]!r} has no time of day. Add the times, or the shifts' times; "
            "for repeated assays of a daily composite, give its sample window.",
            parameter=("shifts", "sample_window"),
        )
    sheet.note(taken.columns[0], "has no time of day, so its samples count as taken at midnight.")


def _by_interval(
    table: Table,
    sheet: Table,
    rule: JoinRule,
    interval: tuple[str, str],
    sources: Indices | None,
    named: NameColumn | None,
) -> Samples:
    """Label the rows from each start up to its end: seconds into a named recording, or times."""
    columns = [sheet.find(name) for name in interval]
    seen = row_times(table, rule)
    if named and (seen is None or sheet.kind(columns[0]) != "time"):
        starts_s, ends_s = (sheet.numbers(column) for column in columns)
        moments_s = table.numbers(table.find("time_s"))
    else:
        starts, ends = (read_times(sheet, column, rule.time_zone) for column in columns)
        seen = seen or starts
        require_comparable(seen, starts)
        starts_s, ends_s = rule.froth_span_s(starts.seconds, ends.seconds)
        moments_s = seen.seconds
    of_row, order = np.full(len(table), -1, np.intp), np.argsort(moments_s)
    firsts, afters = np.searchsorted(moments_s[order], [starts_s, ends_s])
    afters[np.isnan(starts_s + ends_s)] = 0
    for row in range(len(sheet)):
        if ends_s[row] <= starts_s[row]:
            raise InputError(f"{sheet.place(row)}: the interval does not end after it starts.")
        inside = order[firsts[row] : afters[row]]
        if named and sources is not None:
            inside = inside[sources[inside] == named.recordings[row]]
        if (earlier := of_row[inside].max(initial=-1)) >= 0:
            raise InputError(f"{sheet.place(row)}: the interval overlaps {sheet.place(earlier)}.")
        of_row[inside] = row
    return Samples(sheet, "interval", of_row, np.arange(len(sheet)), named=named)


def without_partner(table: Table, samples: Samples) -> list[str]:
    """Say which sheet rows and which recordings found no partner, and what may be paired amiss."""
    sheet, named = samples.sheet, samples.named
    if sheet is table:
        return []
    paired = samples.of_row >= 0
    alone = np.flatnonzero(~np.isin(samples.of_sheet_row, samples.of_row[paired]))
    numbers = [str(number) for number in sheet.row_numbers[alone]]
    lists = {f"No readings for {sheet.name} row{'s' * (len(alone) > 1)}": numbers}
    if named:
        unknown = sheet.text(named.column)[named.recordings < 0]
        lists["No recording is named"] = list(filter(None, dict.fromkeys(unknown)))
    if table.has("source"):
        sources = table.text("source")
        lists["No label for"] = sorted(set(sources) - set(sources[paired]))
    notes = [f"{what} {listed(names)}." for what, names in lists.items() if names]
    if named and named.is_numbers:
        notes.append(f"The numbers in {named.column!r} are taken for the recordings' names.")
    seen_s, taken_s = samples.row_times_s, samples.times_s
    if samples.how == "time" and seen_s is not None and taken_s is not None and not paired.any():
        notes.append(
            f"The inputs run from {span(seen_s)} and the samples from {span(taken_s)} (in UTC, "
            "if they have a zone). Check the time zone, the lag and the sample window."
        )
    return notes


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
