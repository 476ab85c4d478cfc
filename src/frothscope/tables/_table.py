"""A table whose columns are typed on demand."""

import difflib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.tables._column import Column, Sheet
from frothscope.tables._numbers import decimal_signs, parse_number, plain_numbers, read_numbers
from frothscope.tables._text import MISSING, CellError, fold
from frothscope.tables._times import parse_clock, parse_time, read_clocks, read_times

log = logging.getLogger(__name__)

_SAMPLE_CELLS, _SAMPLE_COLUMNS = 200, 50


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
        The headers, without stray spaces. A repeated one is numbered: `ash`, `ash (2)`.
    """

    def __init__(self, sheet: Sheet, *, day_first: bool | None, decimal: str | None) -> None:
        self.name = sheet.name
        self.row_numbers = sheet.row_numbers
        self._sheet = sheet
        self._day_first = day_first
        self._decimal = decimal
        self._columns: dict[str, Column] = {}
        self._twins: dict[str, str] = {}
        self._folded: dict[str, list[str]] = {}
        self._noted: set[str] = set()
        for header, column in zip(sheet.headers, sheet.columns, strict=True):
            name, count = header, 1
            while name in self._columns:
                name = self._twins[header] = f"{header} ({(count := count + 1)})"
            self._columns[name] = column
            self._folded.setdefault(fold(name), []).append(name)
        self.columns = list(self._columns)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def has(self, name: str) -> bool:
        """Whether a column has this name, ignoring case and stray spaces."""
        return fold(name) in self._folded

    def find(self, name: str) -> str:
        """Return the header that `name` means, or raise with the nearest ones."""
        found = [name] if name in self._columns else self._folded.get(fold(name), [])
        if not found:
            near = difflib.get_close_matches(fold(name), self._folded, n=3)
            near += [key for key in self._folded if fold(name) in key and key not in near]
            names = [self._folded[key][0] for key in near[:3]] or self.columns
            listed = ", ".join(f"{n!r:.60}" for n in names[:12]) + ", ..." * (len(names) > 12)
            hint = f"Did you mean {listed}?" if near else f"It has {listed or 'none'}."
            raise InputError(f"{self.name} has no column {name!r}. {hint}")
        twin = self._twins.get(found[0])
        if found[1:] or (
            twin and not self._columns[twin].text.equals(self._columns[found[0]].text)
        ):
            raise InputError(f"{self.name} has several columns named {name!r}. Rename all but one.")
        return found[0]

    def place(self, row: int) -> str:
        """Return where the user sees the row at this position, such as `assays.xlsx row 7`."""
        return f"{self.name} row {self.row_numbers[row]}"

    def text(self, column: str) -> NDArray[np.object_]:
        """Return trimmed strings, "" where empty. `007` stays `007`."""
        return np.array(self._columns[self.find(column)].text.to_pylist(), object)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Return numbers, NaN where empty or marked as missing.

        `8,5 %` is 8.5, `<0.01` is half the limit, and `>90` is 90.
        """
        name = self.find(column)
        cells = self._columns[name]
        with self._placed(name):
            values = plain_numbers(cells)
            if values is None or (not cells.is_numeric and self._may_hold_thousands(values)):
                values, limits = read_numbers(
                    cells, decimal=self._decimal, sheet_decimal=self._sheet_decimal
                )
                if limits:
                    self.note(name, f"has limits in {limits} rows; <x counts as x/2, >x as x.")
            if np.isinf(values).any():
                raise CellError(int(np.isinf(values).argmax()), "is not a finite number.")
        if self._sheet.hides_formats and 0 < np.nanmax(values, initial=0) <= 1:
            self.note(name, "is read as fractions. If it shows per cent, save the file as .xlsx.")
        return values

    def cells(self, column: str) -> NDArray:
        """Return a column to pass on: as numbers if all of it reads so, or else as it stands."""
        name = column if column in self._columns else self.find(column)
        with suppress(InputError):
            if self.kind(name) == "number":
                return self.numbers(name)
        return np.array(self._columns[name].text.to_pylist(), object)

    def number_block(self, columns: Sequence[str]) -> NDArray[np.float64]:
        """Return several columns of numbers, of shape (rows, columns)."""
        block = np.empty((len(columns), len(self)))
        for i, column in enumerate(columns):
            block[i] = self.numbers(column)
        return np.ascontiguousarray(block.T)

    def times(self, column: str) -> pd.Series:
        """Return datetimes, NaT where empty. They have a zone only if the cells give one."""
        name = self.find(column)
        with self._placed(name):
            return read_times(self._columns[name], day_first=self._day_first).rename(name)

    def clocks(self, column: str) -> pd.Series:
        """Return times of day as times since midnight, NaT where empty."""
        name = self.find(column)
        with self._placed(name):
            return read_clocks(self._columns[name])

    def holds_clocks(self, column: str) -> bool:
        """Whether most of the cells are times of day without a date."""
        if self.kind(column) != "text":
            return False
        sample = self._sample(column)
        return 2 * sum(parse_clock(text) is not None for text in sample) > len(sample)

    def kind(self, column: str) -> Literal["number", "time", "text", "empty"]:
        """Return what most of the cells are. Numbers with a few typos are still numbers."""
        cells = self._cells(column)
        if (times := cells.stored_times) is not None:
            return "time" if times.notna().any() else "empty"
        if (values := plain_numbers(cells)) is not None:
            return "empty" if np.isnan(values).all() else "number"
        if not (sample := self._sample(column)):
            return "empty"
        if 2 * sum(parse_number(text) is not None for text in sample) > len(sample):
            return "number"
        is_time = 2 * sum(parse_time(text) is not None for text in sample) > len(sample)
        return "time" if is_time else "text"

    def note(self, name: str, text: str) -> None:
        """Say how a column is read, once."""
        if name not in self._noted:
            self._noted.add(name)
            log.warning("%s, column %r %s", self.name, name, text)

    def _cells(self, column: str) -> Column:
        return self._columns[column if column in self._columns else self.find(column)]

    def _sample(self, column: str) -> list[str]:
        """Return cells that hold something, from all along a column."""
        texts, codes = self._cells(column).distinct()
        present = codes[np.array([fold(text) not in MISSING for text in texts], np.bool_)[codes]]
        return [texts[code] for code in present[:: max(len(present) // _SAMPLE_CELLS, 1)]]

    @contextmanager
    def _placed(self, name: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            value = self._columns[name].text[error.row].as_py()
            shown = value if len(value) <= 60 else f"{value[:57]}..."
            place = f"{self.place(error.row)}, column {name!r}"
            raise InputError(f"{place}: {shown!r} {error}") from None

    def _may_hold_thousands(self, values: NDArray[np.float64]) -> bool:
        """Whether points, which were read as decimal signs, could all be as in German 1.234."""
        present = np.abs(values[np.isfinite(values)])
        if not len(present) or present.max() >= 1000:
            return False
        thousandths = present * 1000
        fits = np.abs(thousandths - thousandths.round()).max() < 1e-6
        return bool(fits) and (self._decimal or self._sheet_decimal(".")) != "."

    def _sheet_decimal(self, held: str) -> str | None:
        """Return the decimal sign for a column of values that all look like 1.234 or 1,234."""
        if self._sheet.delimiter == "," and held == ".":
            return "."
        if len(self._proven_signs) == 1:
            return next(iter(self._proven_signs))
        # Semicolons part the cells where the comma is the decimal sign.
        usual = "," if self._sheet.delimiter == ";" else "."
        return held if held == usual else None

    @cached_property
    def _proven_signs(self) -> set[str]:
        signs: set[str] = set()
        for column in islice(self._columns.values(), _SAMPLE_COLUMNS):
            sample = column.take(np.arange(min(len(self), _SAMPLE_CELLS)))
            stored = sample.stored_numbers
            written = sample.text if stored is None else sample.text.filter(np.isnan(stored))
            signs |= decimal_signs(map(parse_number, set(written.to_pylist())))
        return signs
