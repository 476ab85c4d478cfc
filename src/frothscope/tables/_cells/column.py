"""One column's cells, whatever file they came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_BLANKS = " \t\r\n\x1a\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\ufeff"
_EMPTY, _NULL = pa.scalar(""), pa.scalar(None, pa.string())
_TRIED_FIRST = 100

Rows = NDArray[np.int64]
Codes = NDArray[np.int32]


class Header(NamedTuple):
    """What a sheet says of a column."""

    name: str
    #: Further names that find it, such as a tag's description.
    aliases: tuple[str, ...] = ()
    unit: str | None = None


@dataclass(frozen=True)
class Sheet:
    """Columns under their headers."""

    name: str
    headers: Sequence[Header]
    columns: Sequence["Column"]
    #: The number under which the user sees each row.
    row_numbers: NDArray[np.int64]
    #: Of a text file. It hints at the decimal sign.
    delimiter: str | None = None
    #: Whether cells may be in a per cent format that we cannot see, as in .xls and .ods files.
    hides_formats: bool = False
    #: Without one, the columns are called by their numbers.
    has_header: bool = True
    #: Whether each column was logged at times of its own, which the first column gathers.
    is_joined: bool = False


class Column:
    """Cells as text, or as the typed values of a workbook, Parquet file or DataFrame."""

    def __init__(self, cells: "pa.DictionaryArray | pa.ChunkedArray | pd.Series") -> None:
        self._cells = cells
        #: By position, the rows that the cells came from, where those are not the sheet's.
        self.row_numbers: pd.Series | None = None

    def __len__(self) -> int:
        return len(self._cells)

    @classmethod
    def of(cls, values: Sequence[Any]) -> "Column":
        return cls(pd.Series(values, dtype=object))

    def take(self, rows: Rows) -> "Column":
        """Return the cells at some ascending positions."""
        if self._is_typed:
            return Column(self._cells.take(rows))
        texts, codes = self.coded
        return Column(pa.DictionaryArray.from_arrays(codes[rows], texts, safe=False))

    def pick(self, rows: Rows) -> "Column":
        """Return the cells at any positions, and an empty one for each -1."""
        if self._is_typed:
            return Column(self._cells.reset_index(drop=True).reindex(rows))
        return self._or_text(self.coded[1][rows], rows < 0, "")

    def with_text(self, where: NDArray[np.bool_], text: str) -> "Column":
        """Return the column with some cells replaced."""
        if self._is_typed:
            return Column(self._cells.astype(object).mask(where, text))
        return self._or_text(self.coded[1], where, text)

    def _or_text(self, codes: Codes, where: NDArray[np.bool_], text: str) -> "Column":
        texts = pa.concat_arrays([self.coded[0], pa.array([text])])
        codes = np.where(where, len(texts) - 1, codes)
        return Column(pa.DictionaryArray.from_arrays(codes, texts, safe=False))

    @property
    def _is_typed(self) -> bool:
        return isinstance(self._cells, pd.Series)

    @property
    def is_numeric(self) -> bool:
        """Whether the file itself stores every cell as a number."""
        return self._is_typed and self._cells.dtype.kind in "iuf"

    @property
    def stored_times(self) -> "pd.Series | None":
        return self._cells if self._is_typed and self._cells.dtype.kind == "M" else None

    @property
    def stored_numbers(self) -> NDArray[np.float64] | None:
        """The cells stored as numbers, whose decimal sign is beyond doubt; NaN elsewhere."""
        if self.is_numeric:
            return self._cells.astype(np.float64).to_numpy()
        if not self._is_typed or self._cells.dtype != object:
            return None
        return np.array([v if isinstance(v, float) else np.nan for v in self._cells], np.float64)

    @property
    def stored_dates(self) -> NDArray[np.bool_]:
        """Which cells are stored as dates."""
        cells = self._cells if self._is_typed else [None] * len(self)
        return np.array([isinstance(value, date) for value in cells], np.bool_)

    @property
    def plain_numbers(self) -> NDArray[np.float64] | None:
        """The column at once, if every cell is empty or a number as programs write it."""
        if self.is_numeric:
            return self.stored_numbers
        texts, codes = self.coded
        values = cast_numbers(texts)
        return None if values is None else values[codes]

    @property
    def filled(self) -> NDArray[np.bool_]:
        if self.is_numeric:
            return ~np.isnan(self._cells.astype(np.float64).to_numpy())
        if (times := self.stored_times) is not None:
            return times.notna().to_numpy()
        return ~self.holds("")

    def holds(self, text: str) -> NDArray[np.bool_]:
        """Mark the cells that hold just this text."""
        texts, codes = self.coded
        return np.asarray(pc.equal(texts, text))[codes]

    def text_at(self, row: int) -> str:
        texts, codes = self.coded
        return texts[codes[row]].as_py()

    def texts(self) -> NDArray[np.object_]:
        """Return each cell's text, trimmed, and "" where it is empty."""
        texts, codes = self.coded
        return np.array(texts.to_pylist(), object)[codes]

    def distinct(self) -> tuple[list[str], NDArray[np.intp]]:
        """Return the different texts in order of appearance, and which one each row holds."""
        texts, codes = self.coded
        different = texts.dictionary_encode()
        numbers, firsts = pd.factorize(np.asarray(different.indices)[codes])
        return different.dictionary.take(firsts).to_pylist(), numbers

    @cached_property
    def coded(self) -> tuple[pa.Array, Codes]:
        """Trimmed texts, of which some may be alike, and which one each row holds."""
        texts, codes = self._untrimmed()
        is_used = np.bincount(codes, minlength=len(texts)) > 0
        places = np.cumsum(is_used, dtype=np.int32) - 1
        return pc.utf8_trim(texts if is_used.all() else texts.filter(is_used), _BLANKS), places[
            codes
        ]

    def _untrimmed(self) -> tuple[pa.Array, NDArray[np.integer]]:
        """As `coded`, but some texts may be in no row."""
        cells = self._cells
        if isinstance(cells, pd.Series):
            return _typed_texts(cells)
        chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
        starts = np.cumsum([0, *(len(chunk.dictionary) for chunk in chunks[:-1])])
        return pa.concat_arrays([chunk.dictionary for chunk in chunks]), np.concatenate(
            [np.asarray(chunk.indices) + start for chunk, start in zip(chunks, starts, strict=True)]
        )


class NumberColumn(Column):
    """A text file's plain numbers, NaN where a cell is empty. `written` fetches some rows' text."""

    def __init__(self, values: NDArray[np.float64], written: Callable[[Rows], pa.Array]) -> None:
        super().__init__(values)
        self._written = written
        values.flags.writeable = False

    def take(self, rows: Rows) -> "Column":
        is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        values = self._cells[slice(rows[0], rows[-1] + 1) if is_run else rows]
        written = self._written
        return NumberColumn(values, lambda own: written(rows[own]))

    @property
    def plain_numbers(self) -> NDArray[np.float64]:
        return self._cells

    @property
    def filled(self) -> NDArray[np.bool_]:
        return ~np.isnan(self._cells)

    def holds(self, text: str) -> NDArray[np.bool_]:
        is_word = cast_numbers(pa.array([text])) is None
        return np.zeros(len(self), np.bool_) if is_word else super().holds(text)

    def text_at(self, row: int) -> str:
        if "coded" in vars(self):
            return super().text_at(row)
        return self._written(np.array([row]))[0].as_py() or ""

    def _untrimmed(self) -> tuple[pa.Array, Rows]:
        rows = np.arange(len(self))
        return self._written(rows).fill_null(""), rows


def _typed_texts(cells: pd.Series) -> tuple[pa.Array, NDArray[np.integer]]:
    """Return texts, and which one each cell holds. A text that is repeated is held once."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        texts, codes = _typed_texts(pd.Series(cells.cat.categories))
        return pa.concat_arrays([texts, pa.array([""])]), np.append(codes, len(texts))[
            cells.cat.codes
        ]
    if not (isinstance(cells.dtype, pd.StringDtype) and cells.dtype.storage == "pyarrow"):
        known: dict[str, int] = {}
        numbers = [known.setdefault(cell_text(value), len(known)) for value in cells.tolist()]
        return pa.array(list(known), pa.string()), np.array(numbers, np.intp)
    rows = np.arange(len(cells))
    if not cells.iloc[:_TRIED_FIRST].is_unique:
        rows, cells = pd.factorize(cells, use_na_sentinel=False)
    return pa.table({"": cells.array})[0].cast(pa.string()).fill_null("").combine_chunks(), rows


def cast_numbers(texts: pa.Array) -> NDArray[np.float64] | None:
    """Return texts as numbers, if each is empty or a finite number as programs write it."""
    if len(texts) and not pc.min(pc.binary_length(texts)).as_py():
        texts = pc.if_else(pc.equal(texts, _EMPTY), _NULL, texts)
    try:
        pc.cast(texts[:_TRIED_FIRST], pa.float64())  # Arrow fails only after the last cell
        values = np.asarray(pc.cast(texts, pa.float64()))
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else values


def cell_text(value: Any) -> str:
    """Return a typed cell as text that reads back as the same value."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return value.isoformat() if isinstance(value, date | time) else str(value)
