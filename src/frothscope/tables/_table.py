"""A table whose columns are typed on demand."""

import difflib
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.tables._cells.column import Column, Header, Sheet
from frothscope.tables._cells.numbers import (
    decimal_signs,
    find_sentinels,
    parse_number,
    read_numbers,
)
from frothscope.tables._cells.text import MISSING, CellError, fold, is_word
from frothscope.tables._cells.times import parse_clock, parse_time, read_clocks, read_times
from frothscope.tables._options import Conventions

log = logging.getLogger(__name__)

_SAMPLE_CELLS, _SAMPLE_COLUMNS = 200, 50
_LISTED = 12
_FRESH_STEPS = 1.5


class Table:
    """Columns by name. Each is read when asked for, so an odd one that nobody uses is harmless.

    Methods take a column's name in any letter case, and raise `InputError` with the place and the
    value of a cell that cannot be read.

    Attributes
    ----------
    name : str
        For messages.
    row_numbers : array
        The number under which the user sees each row.
    columns : list of str
        The headers, without stray spaces. Repeated ones are numbered: `ash (1)`, `ash (2)`.
    """

    def __init__(self, sheet: Sheet, conventions: Conventions) -> None:
        self.name = sheet.name
        self.row_numbers = sheet.row_numbers
        self.sheet = sheet
        self.conventions = conventions
        self.columns = _distinct_names(sheet)
        self._positions = {name: i for i, name in enumerate(self.columns)}
        self._noted: set[tuple[str | None, str]] = set()
        self._folded: dict[str, list[str]] = {}
        self._aliases: dict[str, list[str]] = {}
        for name, header in zip(self.columns, sheet.headers, strict=True):
            self._folded.setdefault(fold(name), []).append(name)
            for alias in set(map(fold, (header.name, *header.aliases))) - {""}:
                self._aliases.setdefault(alias, []).append(name)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def has(self, name: str) -> bool:
        """Whether a column has this name, ignoring case and stray spaces."""
        return fold(name) in self._folded or fold(name) in self._aliases

    def find(self, name: str) -> str:
        """Return the header that `name` means, or raise with the nearest ones."""
        if name in self._positions:
            return name
        found = self._folded.get(fold(name)) or self._aliases.get(fold(name), [])
        if found[1:]:
            raise InputError(
                f"{self.name} has several columns named {name!r}. Name one of {_listed(found)}."
            )
        if found:
            return found[0]
        near = difflib.get_close_matches(fold(name), self._folded, n=3)
        near += [key for key in self._folded if fold(name) in key and key not in near]
        # Among few columns, a near name may be a whole line that was not split.
        if near and not (self.reading_options and len(self.columns) <= 2):
            names = [self._folded[key][0] for key in near[:3]]
            raise InputError(f"{self.name} has no column {name!r}. Did you mean {_listed(names)}?")
        raise InputError(
            f"{self.name} has no column {name!r}. {self.as_read()}", parameter=self.reading_options
        )

    def with_names(self, names: Sequence[str]) -> "Table":
        """Return the table with the columns that these are further names for called by them."""
        headers = list(self.sheet.headers)
        others = [name for name in names if fold(name) not in self._folded]
        found = {name: self._aliases[fold(name)] for name in others if self.has(name)}
        for name, (column, *rivals) in found.items():
            if not rivals:
                old = self.sheet.headers[i := self._positions[column]]
                headers[i] = Header(name, (old.name, *old.aliases), old.unit)
        return Table(replace(self.sheet, headers=headers), self.conventions) if found else self

    def as_read(self) -> str:
        """Show what was read, for a message that something is not in the table."""
        first = [column.text_at(0) for column in self.sheet.columns[:_LISTED] if len(self)]
        row = f", with the first row {_listed(first)}" if first else ""
        remedy = " If that is wrongly split or garbled, say how the file is written."
        return (
            f"It has {_listed(self.columns) or 'none'}{row}.{remedy * bool(self.reading_options)}"
        )

    @property
    def reading_options(self) -> tuple[str, ...]:
        """The options that could change what `as_read` shows."""
        return ("delimiter", "encoding") if self.sheet.delimiter else ()

    def header(self, column: str) -> Header:
        """Return what the sheet says of a column, under its name in `columns`."""
        name = self.find(column)
        return self.sheet.headers[self._positions[name]]._replace(name=name)

    def unit(self, column: str) -> str | None:
        """Return a column's unit, if a row or a column of units gives one."""
        return self.header(column).unit

    def stored(self, column: str) -> Column:
        """Return a column as it is stored."""
        return self.sheet.columns[self._positions[self.find(column)]]

    def with_numbers(self, columns: Mapping[str, NDArray[np.float64]]) -> "Table":
        """Return the table with more columns. They replace its own of the same names."""
        headers, cells = list(self.sheet.headers), list(self.sheet.columns)
        for name, values in columns.items():
            if self.has(name):
                cells[self._positions[self.find(name)]] = Column(pd.Series(values))
            else:
                headers.append(Header(name))
                cells.append(Column(pd.Series(values)))
        return Table(replace(self.sheet, headers=headers, columns=cells), self.conventions)

    def place(self, row: int) -> str:
        """Return where the user sees the row at this position, such as `assays.xlsx row 7`."""
        return f"{self.name} row {self.row_numbers[row]}"

    def text(self, column: str) -> NDArray[np.object_]:
        """Return trimmed strings, "" where empty. `007` stays `007`."""
        return self.stored(column).texts()

    def text_series(self, column: str) -> pd.Series:
        """Return `text` for a DataFrame, which needs no Python string for each cell."""
        texts, codes = self.stored(column).coded
        return texts.take(codes).to_pandas()

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Return numbers, NaN for an empty cell, a word such as `Bad`, or a code such as -9999.

        `8,5 %` is 8.5, `<0.01` is half the limit, and `>90` is 90.
        """
        return self._numbers(column).copy()

    def _numbers(self, column: str) -> NDArray[np.float64]:
        """Return `numbers`, perhaps as the table's own array."""
        name = self.find(column)
        cells = self.stored(name)
        with self._placed(name):
            values = cells.plain_numbers
            has_words = values is None
            if values is None or (not cells.is_numeric and self._may_hold_thousands(values)):
                values, limits = read_numbers(
                    cells, given_decimal=self._given_decimal, sheet_decimal=self._sheet_decimal
                )
                if limits:
                    self.note(name, f"has limits in {limits} rows; <x counts as x/2, >x as x.")
            if np.isinf(values).any():
                raise CellError(int(np.isinf(values).argmax()), "is not a finite number.")
            if has_words and np.isnan(values).all() and (words := self._sample(name)):
                raise CellError(int(cells.holds(words[0]).argmax()), "is not a number.")
        is_code = find_sentinels(values)
        if has_words or is_code.any():
            values = np.where(is_code, np.nan, values)
            self._note_missing(name, np.isnan(values) & cells.filled)
        if self.sheet.hides_formats and 0 < np.nanmax(values, initial=0) <= 1:
            self.note(name, "is read as fractions. If it shows per cent, save the file as .xlsx.")
        return values

    def cells(self, column: str) -> NDArray:
        """Return a column to pass on: as numbers if all of it reads so, or else as it stands."""
        name = self.find(column)
        with suppress(InputError):
            if self.kind(name) == "number":
                return self.numbers(name)
        return self.text(name)

    def latest_numbers(self, column: str) -> NDArray[np.float64]:
        """Return `numbers`, as they stood at each row's time.

        Where tags were logged at times of their own, each value stands until the tag's next, for
        at most one and a half of its usual steps. The array may be the table's own, and read-only.
        """
        values = self._numbers(column)
        if not self.sheet.is_joined:
            return values
        logged = np.flatnonzero(self.stored(column).filled)
        if not 1 < len(logged) < len(self):
            return values
        times = self.times(self.columns[0])
        times_s = (times - times[0]).dt.total_seconds().to_numpy()
        before = np.searchsorted(logged, np.arange(len(self)), "right") - 1
        last = logged[before]
        ages_s = times_s - times_s[last]
        is_fresh = (before >= 0) & (ages_s <= _FRESH_STEPS * np.median(np.diff(times_s[logged])))
        return np.where(is_fresh, values[last], np.nan)

    def number_block(self, columns: Sequence[str]) -> NDArray[np.float64]:
        """Return several columns of numbers, of shape (rows, columns)."""
        block = np.empty((len(columns), len(self)))
        for i, column in enumerate(columns):
            block[i] = self._numbers(column)
        return np.ascontiguousarray(block.T)

    def times(self, column: str) -> pd.Series:
        """Return datetimes, NaT where empty. They have a zone only if the cells give one."""
        name = self.find(column)
        with self._placed(name):
            return read_times(self.stored(name), day_first=self.conventions.day_first).rename(name)

    def clocks(self, column: str, *, among_dates: bool = False) -> pd.Series:
        """Return times of day as times since midnight, NaT where empty or, if allowed, a date."""
        name = self.find(column)
        with self._placed(name):
            return read_clocks(self.stored(name), among_dates=among_dates)

    def holds_clocks(self, column: str) -> bool:
        """Whether most of the cells are times of day without a date."""
        if self.kind(column) != "text":
            return False
        sample = self._sample(column)
        return 2 * sum(parse_clock(text) is not None for text in sample) > len(sample)

    def kind(self, column: str) -> Literal["number", "time", "text", "empty"]:
        """Return what the cells are. Numbers with a few typos, or many `Bad`, are still numbers."""
        cells = self.stored(column)
        if (times := cells.stored_times) is not None:
            return "time" if times.notna().any() else "empty"
        if (values := cells.plain_numbers) is not None:
            return "empty" if np.isnan(values).all() else "number"
        if not (sample := self._sample(column)):
            return "empty"
        words = [text for text in sample if is_word(text)]
        numbers = [text for text in sample if parse_number(text)]
        if 2 * len(numbers) > len(sample) or (
            2 * len(numbers) > len(sample) - len(words) and len(set(numbers)) >= len(set(words))
        ):
            return "number"
        clocks = [parse_clock(text) is not None for text in sample]
        dates = [not c and bool(parse_time(t)) for t, c in zip(sample, clocks, strict=True)]
        # Bare times of day may follow a date.
        return "time" if 2 * (sum(dates) + dates[0] * sum(clocks)) > len(sample) else "text"

    def note(self, column: str | None, text: str, *, parameter: str | tuple[()] = ()) -> None:
        """Say how a column, or the whole table, is read, once."""
        if (column, text) not in self._noted:
            self._noted.add((column, text))
            subject = f"{self.name}, column {column!r}" if column else self.name
            log.warning("%s %s", subject, text, extra={"parameter": parameter})

    def _note_missing(self, column: str, rows: NDArray[np.bool_]) -> None:
        counts = Counter(self.stored(column).take(np.flatnonzero(rows)).texts()).most_common()
        if counts:
            listed = ", ".join(f"{word!r:.40} ({count})" for word, count in counts[:_LISTED])
            more = ", ..." * (len(counts) > _LISTED)
            self.note(column, f"is missing in {rows.sum()} of {len(self)} rows: {listed}{more}.")

    def _sample(self, column: str) -> list[str]:
        """Return cells that hold something, from all along a column."""
        cells = self.stored(column)
        texts, codes = cells.coded
        present = codes[cells.filled]
        for _ in range(2):  # the second time, without what the first found to be markers
            sample = texts.take(present[:: max(len(present) // _SAMPLE_CELLS, 1)]).to_pylist()
            if not (markers := [text for text in set(sample) if fold(text) in MISSING]):
                break
            present = present[~np.asarray(pc.is_in(texts, pa.array(markers)))[present]]
        return [text for text in sample if text not in markers]

    @contextmanager
    def _placed(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            cells = self.stored(name)
            value = cells.text_at(error.row)
            shown = value if len(value) <= 60 else f"{value[:57]}..."
            rows = self.row_numbers if cells.row_numbers is None else cells.row_numbers
            place = f"{self.name} row {rows[error.row]}, column {name!r}"
            raise InputError(f"{place}: {shown!r} {error}", parameter=error.parameter) from None

    def _may_hold_thousands(self, values: NDArray[np.float64]) -> bool:
        """Whether points, which were read as decimal signs, could all be as in German 1.234."""
        if self.sheet.delimiter == ",":
            return False
        present = np.abs(values[np.isfinite(values)])
        if not len(present) or present.max() >= 1000:
            return False
        thousandths = present * 1000
        fits = np.abs(thousandths - thousandths.round()).max() < 1e-6
        return bool(fits) and (self._given_decimal(".") or self._sheet_decimal(".")) != "."

    def _given_decimal(self, held: str) -> str | None:
        """Return the user's decimal sign, unless this sheet shows that it is meant for another."""
        given = self.conventions.decimal
        return held if given and self._shown_decimal(held) == held else given

    def _shown_decimal(self, held: str) -> str | None:
        if self.sheet.delimiter == "," and held == ".":
            return "."
        return next(iter(self._proven_signs)) if len(self._proven_signs) == 1 else None

    def _sheet_decimal(self, held: str) -> str | None:
        """Return the decimal sign for a column of values that all look like 1.234 or 1,234."""
        # Semicolons part the cells where the comma is the decimal sign.
        usual = "," if self.sheet.delimiter == ";" else "."
        return self._shown_decimal(held) or (held if held == usual else None)

    @cached_property
    def _proven_signs(self) -> set[str]:
        signs: set[str] = set()
        for column in self.sheet.columns[:_SAMPLE_COLUMNS]:
            sample = column.take(np.arange(min(len(self), _SAMPLE_CELLS)))
            stored = sample.stored_numbers
            written = sample.texts()[slice(None) if stored is None else np.isnan(stored)]
            signs |= decimal_signs(map(parse_number, set(written)))
        return signs


def _distinct_names(sheet: Sheet) -> list[str]:
    """Number repeated headers. Of copies of one column, the first keeps the name."""
    namesakes: dict[str, list[Column]] = {}
    for header, column in zip(sheet.headers, sheet.columns, strict=True):
        namesakes.setdefault(header.name, []).append(column)
    names: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for header in sheet.headers:
        name, (first, *others) = header.name, namesakes[header.name]
        if name in counts or not all(np.array_equal(first.texts(), c.texts()) for c in others):
            while name in namesakes or name in names:
                counts[header.name] += 1
                name = f"{header.name} ({counts[header.name]})"
        counts.setdefault(header.name, 1)
        names[name] = None
    return list(names)


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(f"{t!r:.60}" for t in texts[:_LISTED]) + ", ..." * (len(texts) > _LISTED)
