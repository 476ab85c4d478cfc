"""One column's cells, whatever file they came from."""

from collections.abc import Sequence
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

    def __init__(self, cells: "pa.Array | pa.ChunkedArray | pd.Series") -> None:
        self._cells = cells
        #: By position, the rows that the cells came from, where those are not the sheet's.
        self.row_numbers: pd.Series | None = None

    @classmethod
    def of(cls, values: Sequence[Any]) -> "Column":
        return cls(pd.Series(values, dtype=object))

    def take(self, rows: NDArray[np.int64]) -> "Column":
        """Return the cells at some ascending positions."""
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and not self._is_typed:
            return Column(self._cells.slice(rows[0], len(rows)))
        return Column(self._cells.take(rows))

    def pick(self, rows: NDArray[np.int64]) -> "Column":
        """Return the cells at any positions, and an empty one for each -1."""
        if self._is_typed:
            return Column(self._cells.reset_index(drop=True).reindex(rows))
        return Column(self._cells.take(pa.array(rows, mask=rows < 0)).fill_null(""))

    def with_text(self, where: NDArray[np.bool_], text: str) -> "Column":
        """Return the column with some cells replaced."""
        if self._is_typed:
            return Column(self._cells.astype(object).mask(where, text))
        return Column(pc.if_else(where, text, self._cells))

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
            return self._cells.to_numpy(np.float64, na_value=np.nan, copy=True)
        if not self._is_typed or self._cells.dtype != object:
            return None
        return np.array([v if isinstance(v, float) else np.nan for v in self._cells], np.float64)

    @property
    def stored_dates(self) -> NDArray[np.bool_]:
        """Which cells are stored as dates."""
        cells = self._cells if self._is_typed else [None] * len(self._cells)
        return np.array([isinstance(value, date) for value in cells], np.bool_)

    @cached_property
    def text(self) -> "pa.Array | pa.ChunkedArray":
        """Trimmed, and "" where empty."""
        cells = self._cells
        if self._is_typed:
            cells = pa.array([cell_text(value) for value in cells.tolist()], pa.string())
        return pc.utf8_trim(cells, _BLANKS)

    @property
    def filled(self) -> NDArray[np.bool_]:
        return np.asarray(pc.binary_length(self.text)) > 0

    def distinct(self) -> tuple[list[str], NDArray[np.intp]]:
        """Return the different texts in order of appearance, and which one each row holds."""
        texts = pc.unique(self.text)
        return texts.to_pylist(), np.asarray(pc.index_in(self.text, texts), np.intp)


def cell_text(value: Any) -> str:
    """Return a typed cell as text that reads back as the same value."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return value.isoformat() if isinstance(value, date | time) else str(value)
