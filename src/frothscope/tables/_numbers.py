"""Numbers as people write them."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from frothscope.tables._column import Column
from frothscope.tables._text import MISSING, CellError, fold

_CELL = re.compile(
    r"(?P<limit>[<>≤≥]?)=? ?(?P<sign>[+-]?) ?(?P<digits>[\d.,' ]*\d[.,]?)(?P<power>e[+-]?\d+)? ?%?",
    re.ASCII,
)
_DIGITS = {
    decimal: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{group}' ])(?:\d\d\2)*\d{{3}}(?:\2\d{{3}})*)(?:[{decimal}](\d*))?"
    )
    for decimal, group in (".,", ",.")
}
_LOOKALIKES = str.maketrans("\u2212\u2013\u2019", "--'")
#: In doubt, 8,125 among values that all stay below this is not taken for 8125.
_FAR_BELOW_THOUSANDS = 100


class Number(NamedTuple):
    """What a cell is worth under each decimal sign that it can be read with."""

    values: dict[str, float]
    is_limit: bool

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def parse_number(text: str) -> Number | None:
    """Return the readings of `8,5 %`, `1 234.5` or `<0.01`; None if it is no number."""
    cell = _CELL.fullmatch(fold(text).translate(_LOOKALIKES))
    if not cell:
        return None
    values = {}
    for decimal, pattern in _DIGITS.items():
        if digits := pattern.fullmatch(cell["digits"]):
            whole = re.sub(r"\D", "", digits[1])
            value = float(f"{cell['sign']}0{whole}.{digits[3] or 0}{cell['power'] or ''}")
            if math.isfinite(value):
                values[decimal] = value / 2 if cell["limit"] in ("<", "≤") and value > 0 else value
    return Number(values, bool(cell["limit"])) if values else None


def decimal_signs(numbers: Iterable[Number | None]) -> set[str]:
    """Return the decimal signs that some of these numbers prove."""
    return {sign for n in numbers if n and len(n.values) == 1 for sign in n.values}


def plain_numbers(column: Column) -> NDArray[np.float64] | None:
    """Return the column at once, if every cell is empty or a number as programs write it."""
    if column.is_numeric:
        return column.stored_numbers
    text = column.text
    try:
        cells = pc.if_else(pc.equal(text, _EMPTY), _NULL, text)
        return np.array(pc.cast(cells, pa.float64()), np.float64)
    except pa.ArrowInvalid:
        return None


_EMPTY, _NULL = pa.scalar(""), pa.scalar(None, pa.string())


def read_numbers(
    column: Column, *, decimal: str | None, sheet_decimal: Callable[[str], str | None]
) -> tuple[NDArray[np.float64], int]:
    """Return the values, and how many were limits such as `<0.01`.

    `sheet_decimal` gives the decimal sign that the rest of the sheet implies, for a column of
    values such as 1,234. It is told which sign they hold.
    """
    texts, codes = column.distinct()
    stored = column.stored_numbers
    values = np.full(len(codes), np.nan) if stored is None else stored
    written = np.flatnonzero(np.isnan(values))
    used, first = np.unique(codes[written], return_index=True)
    rows = dict(zip(used.tolist(), written[first].tolist(), strict=True))
    numbers: dict[int, Number] = {}
    for code, row in rows.items():
        if number := parse_number(texts[code]):
            numbers[code] = number
            if decimal and decimal not in number.values:
                raise CellError(row, f"is not a number with --decimal '{decimal}'.")
        elif fold(texts[code]) not in MISSING:
            raise CellError(row, "is not a number.")
    if not decimal and (doubtful := [code for code, n in numbers.items() if n.is_ambiguous]):
        signs = decimal_signs(numbers.values())
        held = {"," if "," in texts[code] else "." for code in doubtful}
        if len(signs) == 1:
            decimal = signs.pop()
        elif not signs and len(held) == 1:
            decimal = sheet_decimal(*held)
        sure = [abs(*set(n.values.values())) for n in numbers.values() if not n.is_ambiguous]
        sure += np.abs(values[~np.isnan(values)]).tolist()
        if not decimal or (held != {decimal} and 0 < max(sure, default=0) < _FAR_BELOW_THOUSANDS):
            low, high = sorted(numbers[doubtful[0]].values.values())
            reason = f"may be {low:g} or {high:g}. Give --decimal ',' or --decimal '.'."
            raise CellError(rows[doubtful[0]], reason)
    by_code, is_limit = np.full(len(texts), np.nan), np.zeros(len(texts), np.bool_)
    for code, number in numbers.items():
        by_code[code] = number.values.get(decimal or "", next(iter(number.values.values())))
        is_limit[code] = number.is_limit
    values[written] = by_code[codes[written]]
    return values, int(is_limit[codes].sum())
