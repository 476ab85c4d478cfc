"""Dates and times as people write them."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from frothscope.tables._cells.column import Column
from frothscope.tables._cells.months import month_of
from frothscope.tables._cells.text import MISSING, CellError, fold

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?")
_NUMERIC = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?(?:[ t_,]+(.+))?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[t_ -]?(\d{4}|\d{6})(z|[+-]\d{4})?)?")
_CLOCK = re.compile(
    r"(?:(?P<before>[ap])m ?)?(?P<hour>\d\d?)(?:[:.h-](?P<minute>\d\d)|h|(?= ?[ap]\.? ?m))"
    r"(?:[:.-](?P<second>\d\d(?:[.,]\d+|:\d{3})?))? ?(?:(?P<after>[ap])\.? ?m\.?|h|hrs?|uhr)? ?"
    r"(?P<utc>z|utc|gmt)? ?(?:(?P<hours>[+-]\d\d?):?(?P<minutes>\d\d)?|(?P<zone>[a-z]+/[a-z/_-]+))?"
)
_WORD, _GAP = r"[^\W\d_]{3,}", r"(?:[ ./,-]*(?:del? |of )?)"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?", r"(?P<year>\d{4}|\d\d)"
_IN_WORDS = [
    re.compile(
        rf"(?:[^\W\d_]{{2,}}(?:-feira)?[., ]+)?{date}(?: ?[\u0433r]\.?)?"
        r"(?:[ ,t:_]+(?:(?:at|um|à|às|a las?|в) )?(?P<clock>.+))?"
    )
    for date in (
        rf"{_DAY}{_GAP}(?P<month>{_WORD}){_GAP}{_YEAR}",
        rf"(?P<month>{_WORD}){_GAP}{_DAY}[ /,-]+{_YEAR}",
        rf"(?P<year>\d{{4}}){_GAP}(?P<month>{_WORD}){_GAP}{_DAY}",
    )
]
_CHINESE = {
    "年": "-",
    "月": "-",
    "日": " ",
    "时": ":",
    "分": ":",
    "秒": "",
    "上午": "am",
    "下午": "pm",
}
#: The date that spreadsheets and databases put before a bare time of day.
_NO_DAY = re.compile(r"^(1899-12-3[01]|1900-01-0[01]|3[01][./]12[./]1899|12/3[01]/1899)[ t]")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_EXCEL_DAYS = (25_569, 73_051)  # 1970 to 2100
_UNIX_SECONDS = (1e9, 4e9)  # 2001 to 2096


class Time(NamedTuple):
    """A cell under each order of its date. None marks an order that gives no date."""

    day_first: datetime | None
    month_first: datetime | None
    #: For a date such as 24/03/15.
    year_first: datetime | None = None
    #: Whoever writes 01.02.2024 means February.
    is_dotted: bool = False


def parse_time(text: str) -> Time | None:
    """Return the readings of a date, with or without a time of day; None if it is neither."""
    try:
        if _ISO.fullmatch(text) and "T24" not in text and " 24" not in text:
            return Time(iso := datetime.fromisoformat(text), iso)
        text = fold(text)
        if "年" in text:
            text = re.sub("|".join(_CHINESE), lambda m: _CHINESE[m[0]], text.replace(" ", ""))
        text = text.replace("上午", "am").replace("下午", "pm").strip(" :")
        if parts := _NUMERIC.fullmatch(text):
            first, sign, second, third, clock = parts.groups()
            if len(first) == 4:
                found = Time(time := _at(first, second, third, clock), time)
            else:
                by_year = _at(first, second, third, clock) if len(first + third) == 4 else None
                by_day, by_month = (
                    _at(third, second, first, clock),
                    _at(third, first, second, clock),
                )
                found = Time(by_day, by_month, by_year, sign == ".")
            return found if found.day_first or found.month_first else None
        time = _in_words(text)
        return Time(time, time) if time else None
    except (ValueError, OverflowError):
        return None


def parse_clock(text: str) -> timedelta | None:
    """Return the time since midnight of `16:30`, `16h30` or `4 PM`; None for anything else."""
    text = _NO_DAY.sub("", fold(text)).replace("上午", "am").replace("下午", "pm")
    time = _at("2000", "1", "1", text) if re.search(r"[:hm]", text) else None
    return time - datetime(2000, 1, 1) if time and not time.tzinfo else None


def _at(year: str, month: str, day: str, clock: str | None) -> datetime | None:
    """Return the time, or None if there is no such date."""
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    try:
        midnight = datetime(century + int(year), int(month), int(day))
    except ValueError:
        return None
    if not clock:
        return midnight
    if len(year) == 1 or not (parts := _CLOCK.fullmatch(clock)):
        return None
    hour, minute = int(parts["hour"]), int(parts["minute"] or 0)
    second = float(re.sub("[,:]", ".", parts["second"] or "0"))
    if (half := parts["before"] or parts["after"]) and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    if (hour, minute, second) > (24, 0, 0) or minute > 59 or second >= 61:
        return None
    time = midnight + timedelta(hours=hour, minutes=minute, seconds=second)
    if parts["hours"]:
        zone = datetime.strptime(f"{parts['hours'].zfill(3)}{parts['minutes'] or '00'}", "%z")
        return time.replace(tzinfo=zone.tzinfo)
    if parts["zone"]:
        return (
            time.replace(tzinfo=ZoneInfo(name)) if (name := _zones().get(parts["zone"])) else None
        )
    return time.replace(tzinfo=UTC) if parts["utc"] else time


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _in_words(text: str) -> datetime | None:
    """Read `14-Mar-24 09:30`, `14 de marzo de 2024` or `Thursday, March 14, 2024`."""
    for form in _IN_WORDS:
        if (parts := form.fullmatch(text)) and (month := month_of(parts["month"])):
            return _at(parts["year"], str(month), parts["day"], parts["clock"])
    return None


def _from_number(text: str) -> Time | None:
    """Read 20240314_0930, an Excel date that has lost its format, or Unix time."""
    if parts := _COMPACT.fullmatch(text.lower()):
        clock = parts[4] and ":".join(re.findall("..", parts[4])) + (parts[5] or "")
        if time := _at(parts[1], parts[2], parts[3], clock):
            return Time(time, time)
    if not re.fullmatch(r"\d+([.,]\d+)?", text):
        return None
    number = float(text.replace(",", "."))
    if _EXCEL_DAYS[0] <= number < _EXCEL_DAYS[1]:
        return Time(time := _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400)), time)
    for seconds in (number, number / 1000):
        if _UNIX_SECONDS[0] <= seconds < _UNIX_SECONDS[1]:
            return Time(time := datetime.fromtimestamp(seconds, UTC), time)
    return None


def read_times(column: Column, *, day_first: bool | None) -> pd.Series:
    """Return the column as datetimes, in one order of day and month throughout.

    A bare time of day below a date is left NaT, for `read_clocks`.
    """
    if (stored := column.stored_times) is not None:
        return stored.reset_index(drop=True).dt.as_unit("us")
    if (plain := _plain_times(column)) is not None:
        return plain
    texts, codes = column.distinct()
    rows = np.unique(codes, return_index=True)[1].tolist()
    cells: dict[int, Time] = {}
    for row, text in zip(rows, texts, strict=True):
        if cell := parse_time(text) or _from_number(text):
            cells[row] = cell
        elif fold(text) not in MISSING and not (cells and parse_clock(text) is not None):
            raise CellError(row, "is not a date and time such as 2026-03-14 09:30.")
    day_first = _is_day_first(cells, day_first)
    times: dict[int, datetime] = {}
    for row, cell in cells.items():
        if not (time := cell.day_first if day_first else cell.month_first):
            raise CellError(row, f"is no date with the {'day' if day_first else 'month'} first.")
        times[row] = time
    _refuse_half_converted(column, times, cells)
    zones = {time.tzinfo for time in times.values()}
    if None in zones and len(zones) > 1:
        row = next(row for row, time in times.items() if not time.tzinfo)
        raise CellError(row, "has no time zone, while other rows have one.")
    index = pd.to_datetime([times.get(row) for row in rows], utc=len(zones) > 1)
    return pd.Series(index.as_unit("us").take(codes))


def _plain_times(column: Column) -> pd.Series | None:
    """Return the column at once, if every cell is empty or a time as programs write it."""
    texts, codes = column.coded
    written = pc.if_else(pc.equal(texts, ""), None, texts)
    if not pc.all(pc.match_substring_regex(written, f"^{_ISO.pattern}$")).as_py():
        return None
    # With one offset throughout, all end alike.
    ends = pc.unique(pc.utf8_slice_codeunits(written.drop_null(), -6)).to_pylist()
    first = parse_time(written.drop_null()[0].as_py())
    zone = first and first.day_first and first.day_first.tzinfo
    try:
        times = pc.cast(written, pa.timestamp("us", "UTC" if zone else None)).to_pandas()
    except pa.ArrowInvalid:
        return None
    if times.dt.year.min() < 1000:
        return None
    if zone:
        times = times.dt.tz_convert(UTC if ends[1:] else zone)
    return times.take(codes).reset_index(drop=True)


def read_clocks(column: Column, *, among_dates: bool = False) -> pd.Series:
    """Return a column of times of day as times since midnight."""
    texts, codes = column.distinct()
    clocks = [parse_clock(text) for text in texts]
    for code, text in enumerate(texts):
        if clocks[code] is None and not among_dates and fold(text) not in MISSING:
            raise CellError(int(np.argmax(codes == code)), "is not a time of day such as 09:30.")
    return pd.Series(pd.to_timedelta(clocks).take(codes))


def _is_day_first(cells: dict[int, Time], given: bool | None) -> bool:
    only_day = [row for row, cell in cells.items() if not cell.month_first]
    only_month = [row for row, cell in cells.items() if not cell.day_first]
    if given is not None:
        # It may be meant for another file. One date against it is more likely a slip.
        agree, differ = (only_day, only_month) if given else (only_month, only_day)
        days = {time.date() for row in differ for time in cells[row][:2] if time}
        return given if agree or len(days) < 2 else not given
    if only_day and only_month:
        row = min(only_day, only_month, key=len)[0]
        raise CellError(row, "has day and month in another order than other rows.")
    doubtful = [row for row, cell in cells.items() if cell.day_first != cell.month_first]
    if doubtful and not (only_day or only_month or all(cells[row].is_dotted for row in doubtful)):
        reason = "may have the day or the month first."
        raise CellError(doubtful[0], reason, parameter="day_first")
    if doubtful and all(cell.year_first for cell in cells.values()):
        # 24/03/15, 24/03/16 are days in a row, not the 24th of March in two years.
        years = {
            time.year for cell in cells.values() if (time := cell.day_first or cell.month_first)
        }
        if len({cell.year_first.year for cell in cells.values() if cell.year_first}) < len(years):
            reason = "may have the year first. Write years with four digits, or state the order."
            raise CellError(doubtful[0], reason, parameter="day_first")
    return not only_month


def _refuse_half_converted(
    column: Column, times: dict[int, datetime], cells: dict[int, Time]
) -> None:
    """Excel in another locale swaps day and month where it can, and leaves the rest as text."""
    is_stored = column.stored_dates
    stored = [row for row in times if is_stored[row]]
    written = [row for row in times if not is_stored[row]]
    left_as_text = all(not (cells[row].day_first and cells[row].month_first) for row in written)
    if written and left_as_text and all(times[row].day <= 12 for row in stored):
        months = {times[row].month for row in written}
        swapped = [r for r in stored if times[r].day in months and times[r].month not in months]
        if swapped:
            reason = "may have had day and month swapped by Excel, which left other rows as text."
            raise CellError(swapped[0], f"{reason} Enter the dates again as 2026-03-14.")
