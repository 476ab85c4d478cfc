"""When each row was, where the date and the time of day stand apart."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.tables._cells.text import MISSING, fold
from frothscope.tables._table import Table

_HOUR = r"(hours?|hrs?|horas?|heures?|stunde|uhr|час|小时)"
_TIME = rf"(time|clock|(uhr)?zeit|hhmm|时间|时刻|время|{_HOUR})"
_CLOCK_HEADER = re.compile(_TIME)
#: Numbers are a time of day only under a header that says so. "Time (min)" is a test's own.
_NUMBERED_CLOCK_HEADER = re.compile(
    rf"(sampl(e|ed|ing)[ _]?|取样)?{_TIME}"
    r"([ _](of[ _]day|ending|sampled|taken|\(?(hhmm|24 ?h)\)?))?"
)
_HHMM = r"([01]?\d|2[0-4])[.,][0-5]\d|(([01]?\d|2[0-4])?[0-5])?\d"
_MINUTE_HEADER = re.compile(r"min(ut[eo]s?)?")
_OTHER_EVENT = re.compile(
    r"report|receiv|analy[sz]|assayed|enter|approv|result|print|export|modif|updat|"
    r"duration|elapsed|residence|retention|conditioning|flotation|dauer|duraci"
)
_SHIFT_HEADER = re.compile(
    r"((work(ing)?|sample)[ _])?(shift|turno|schicht|poste|quart|guardia|zmiana|смена|班[次别]?)"
    r"([ _]?(no\.?|nr|number|name|id|code|letter|#|\(.*\)))?"
)
_DAY, _HOUR_S = pd.Timedelta(days=1), 3600
_USUAL_DAY_START_S, _LATEST_DAY_START_S = 6 * _HOUR_S, 12 * _HOUR_S


class Moments(NamedTuple):
    """Each row's date and time."""

    #: NaT where a row has none. With a zone only if the cells give one.
    times: pd.Series
    #: The columns that they are made of.
    columns: tuple[str, ...]
    #: False for dates alone, each of which stands for its midnight.
    has_clock: bool = True


def read_moments(table: Table, column: str, *, dates_suffice: bool = False) -> Moments:
    """Return the times that a column gives, with the help of others if it holds only a part.

    Dates with a shift's name are refused without the shifts' times, unless `dates_suffice`.
    """
    column = table.find(column)
    if (clocks := _clocks(table, column)) is not None:
        dates = _date_column(table, column)
        return _put_together(table, dates, clocks) if dates else Moments(table.times(column), ())
    times = table.times(column)
    is_unread = times.isna() & table.stored(column).filled if times.hasnans else times.isna()
    bare = table.clocks(column, among_dates=True) if is_unread.any() else None
    if bare is not None and bare.notna().any():  # the date is written only when it changes
        if times.dt.tz is not None:
            raise InputError(f"{table.place(bare.first_valid_index())} has a time but no date.")
        own = (times - times.dt.normalize()).mask(_only_dates(times) & times.notna())
        return _put_together(table, column, _Clocks(bare.fillna(own), (column,)))
    if not _only_dates(times):
        return Moments(times, (column,))
    if clocks := _clocks_for(table, column):
        return _put_together(table, column, clocks)
    if fuller := _full_times_for(table, column, times):
        table.note(column, f"gets its time of day from {fuller!r}.")
        return Moments(table.times(fuller), (column, fuller))
    if clocks := _shift_clocks(table, column, dates_suffice):
        return _put_together(table, column, clocks)
    if not dates_suffice:
        _refuse_unread_clocks(table, column)
    return Moments(times, (column,), has_clock=False)


class _Clocks(NamedTuple):
    since_midnight: pd.Series
    columns: tuple[str, ...]
    #: A date's shifts come in their order, even where the sheet is sorted by shift.
    are_shifts: bool = False


def _only_dates(times: pd.Series) -> bool:
    known = times.dropna()
    return times.dt.tz is None and bool((known == known.dt.normalize()).all())


def _clocks(table: Table, column: str) -> _Clocks | None:
    """Return a column's times of day, written as 10:00, 10.00, 1000, 10 or a part of a day."""
    if table.holds_clocks(column):
        return _Clocks(table.clocks(column), (column,))
    if not _NUMBERED_CLOCK_HEADER.fullmatch(fold(column)) or table.kind(column) == "time":
        return None
    texts = _clock_texts(table, column)
    written = texts[texts != ""]
    columns: tuple[str, ...] = (column,)
    if written.empty:
        return None
    if written.str.fullmatch(r"[01]?\d|2[0-4]").all():
        hours = pd.to_numeric(texts)
        if minutes := next((c for c in table.columns if _MINUTE_HEADER.fullmatch(fold(c))), None):
            hours, columns = hours + table.numbers(minutes) / 60, (column, minutes)
    elif written.str.fullmatch(_HHMM).all():
        hhmm = pd.to_numeric(texts.str.replace("[.,]", "", regex=True))
        hours = hhmm // 100 + hhmm % 100 / 60
    elif written.str.fullmatch(r"([01]?\d|2[0-3])[0-5]\d[0-5]\d|0").all():
        hhmmss = pd.to_numeric(texts)
        hours = hhmmss // 10_000 + hhmmss // 100 % 100 / 60 + hhmmss % 100 / _HOUR_S
    elif written.str.fullmatch(r"[01]|0[.,]\d+").all():
        hours = pd.Series(table.numbers(column) * 24)
    else:
        return None
    return _Clocks(pd.to_timedelta((hours * _HOUR_S).round(), unit="s"), columns)


def _clock_texts(table: Table, column: str) -> pd.Series:
    """Return the cells without a closing `hrs`, and empty where they say that there is none."""
    texts = pd.Series(table.text(column), dtype=object).map(fold)
    return texts.mask(texts.isin(MISSING), "").str.replace(r"(?<=\d) ?(h|hrs?\.?)$", "", regex=True)


def _refuse_unread_clocks(table: Table, dates: str) -> None:
    """Do not put at midnight the samples whose times of day stand beside their dates."""
    for name in filter(
        lambda c: _NUMBERED_CLOCK_HEADER.fullmatch(fold(c)), _companions(table, dates)
    ):
        texts = _clock_texts(table, name)
        unread = np.flatnonzero(texts.str.contains(r"\d") & ~texts.str.fullmatch(_HHMM))
        if len(unread) and table.kind(name) != "time":
            raise InputError(
                f"{table.place(unread[0])}, column {name!r}: {table.text(name)[unread[0]]!r:.40} "
                "is not a time of day such as 09:30. For a composite, write the time of its end."
            )


def _date_column(table: Table, clocks: str) -> str | None:
    """Return the dates for a column of times of day: the only ones, or those just before it."""
    dated = [name for name in table.columns if table.kind(name) == "time"]
    before = table.columns[: table.columns.index(clocks)][-1:]
    chosen = [name for name in dated if name in before or len(dated) == 1]
    return chosen[0] if chosen and _only_dates(table.times(chosen[0])) else None


def _companions(table: Table, dates: str) -> list[str]:
    """Return the columns that may speak of the same event as `dates`."""
    events = set(_OTHER_EVENT.findall(fold(dates)))
    return [c for c in table.columns if c != dates and set(_OTHER_EVENT.findall(fold(c))) <= events]


def _clocks_for(table: Table, dates: str) -> _Clocks | None:
    found = {name: _clocks(table, name) for name in _companions(table, dates)}
    names = [name for name in found if found[name]]
    names = [name for name in names if table.holds_clocks(name)] or names
    names = [name for name in names if _CLOCK_HEADER.search(fold(name))] or names
    names = [name for name in names if _date_column(table, name) == dates] or names
    if names[1:]:
        raise InputError(
            f"In {table.name}, {dates!r} has no time of day, and both {names[0]!r} and "
            f"{names[1]!r} could give it. Name one.",
            parameter="time",
        )
    return found[names[0]] if names else None


def _full_times_for(table: Table, dates: str, days: pd.Series) -> str | None:
    """Return a second column of dates with times, if they fall on the same days or their nights."""
    for name in _companions(table, dates):
        if table.kind(name) == "time" and not _only_dates(times := table.times(name)):
            after = (times.dt.tz_localize(None) - days).dropna()
            if len(after) and after.between(0 * _DAY, 1.5 * _DAY).all():
                return name
    return None


def _shift_clocks(table: Table, dates: str, dates_suffice: bool) -> _Clocks | None:
    shifts = table.conventions.shifts
    named = [
        c for c in table.columns if _SHIFT_HEADER.fullmatch(fold(c)) and table.kind(c) != "empty"
    ]
    cells = {c: pd.Series(table.text(c)).map(fold) for c in (table.columns if shifts else named)}
    fitting = [c for c in [*named, *cells] if cells[c].isin(shifts).mean() > 0.5]
    if not (column := next(iter(fitting or named), None)) or (dates_suffice and not fitting):
        return None
    lacking = table.text(column)[~cells[column].isin([*shifts, *MISSING])]
    if len(lacking):
        listed = ", ".join(f"{name!r:.20}" for name in list(dict.fromkeys(lacking))[:6])
        raise InputError(
            f"In {table.name}, {dates!r} has no time of day, and the shift {listed} in {column!r} "
            "gives none. Say when each shift's sample is taken, like A=10:00,B=18:00,C=02:00.",
            parameter="shifts",
        )
    return _Clocks(pd.to_timedelta(cells[column].map(shifts)), (column,), are_shifts=True)


def _put_together(table: Table, dates: str, clocks: _Clocks) -> Moments:
    """Add times of day to dates. A date that is written once holds for the rows below it."""
    days, since = table.times(dates).dt.normalize().ffill(), clocks.since_midnight
    known = (days.notna() & since.notna()).to_numpy().nonzero()[0]
    day_numbers = ((days - days.min()) / _DAY).to_numpy()
    if clocks.are_shifts:
        known = known[np.argsort(day_numbers[known], kind="stable")]
    later = np.zeros(len(days), np.int64)
    if len(known):
        clocks_s = since.dt.total_seconds().to_numpy()
        later[known] = _days_later(table, day_numbers[known], clocks_s[known])
    if clocks.columns != (dates,):
        table.note(dates, f"gets its time of day from {clocks.columns[0]!r}.")
    times = (days + since + pd.to_timedelta(later, "D")).dt.as_unit("us")
    return Moments(times, tuple(dict.fromkeys((dates, *clocks.columns))))


def _days_later(
    table: Table, days: NDArray[np.float64], clocks_s: NDArray[np.float64]
) -> NDArray[np.int64]:
    """Return how many days after its written date each row was, where a day runs past midnight."""
    steps_s = np.diff(clocks_s) * (np.diff(days) == 0)
    moves_s = steps_s[steps_s != 0]
    if len(moves_s) > 24 and len(set(np.sign(moves_s))) == 1 and abs(np.median(moves_s)) <= _HOUR_S:
        return np.zeros(len(days), np.int64)  # a historian goes by the calendar
    if (given := table.conventions.day_starts) is not None:
        start_s = given.total_seconds()
    elif start_s := _shown_day_start_s(days, clocks_s):
        start = f"{start_s // _HOUR_S:02.0f}:{start_s % _HOUR_S // 60:02.0f}"
        if start_s > _LATEST_DAY_START_S:
            raise InputError(
                f"In {table.name}, each date's rows run past midnight. Say when its day starts: "
                f"{start} on that date, or -{start} on the evening before.",
                parameter="day_starts",
            )
        note = f"lists night samples under the day before: times before {start} get the next date."
        table.note(None, note, parameter="day_starts")
    if start_s < 0:
        return -(clocks_s >= start_s + 24 * _HOUR_S).astype(np.int64)
    # A sample at the very hour may close the day as well as open it.
    closes = np.r_[False, steps_s < 0] & (clocks_s == start_s) & (start_s > 0)
    return ((clocks_s < start_s) | closes).astype(np.int64)


def _shown_day_start_s(days: NDArray[np.float64], clocks_s: NDArray[np.float64]) -> float:
    """Return the start of the day that puts each date's rows in order; 0 if midnight does."""
    is_same_day = np.diff(days) == 0

    def back_steps(start_s: float, direction: int) -> int:
        steps_s = direction * np.diff(clocks_s + (clocks_s < start_s) * 24 * _HOUR_S)
        return int((is_same_day & (steps_s < 0)).sum())

    # With the newest date first, a date's own rows may run either way.
    directions = (1,) if days[0] <= days[-1] else (1, -1)
    if not (at_midnight := min(back_steps(0, direction) for direction in directions)):
        return 0
    fewest, _, start_s = min(
        (back_steps(start_s, direction), abs(start_s - _USUAL_DAY_START_S), start_s)
        for start_s in range(1800, 24 * _HOUR_S, 1800)
        for direction in directions
    )
    # One row out of turn may have been entered late, unless it is from the small hours.
    is_shown = 4 * fewest <= at_midnight and (at_midnight > 1 or start_s <= _USUAL_DAY_START_S)
    is_grouped = len(set(days)) == len(days) - is_same_day.sum()
    return start_s if is_shown and is_grouped else 0
