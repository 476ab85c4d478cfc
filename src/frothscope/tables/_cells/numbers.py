"""Numbers as people write them."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.tables._cells.column import Column
from frothscope.tables._cells.text import CellError, fold, is_word

_CELL = re.compile(
    r"(?P<limit>[<>≤≥]?)=? ?(?P<sign>[+-]?) ?"
    r"(?P<digits>[\d.,' ]{0,400}\d[.,]?)(?P<power>e[+-]?\d+)? ?%?",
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
_NINES = [float(f"{'9' * whole}.{'9' * rest}") for whole in range(3, 10) for rest in range(5)]
#: Loggers tell one fault from another by codes beside the nines.
_FAULTS = [-99, -888, -999.25, -6999, -7777, -7999, -8888, -9997, -9998, -77777, -88888, -99998]
_SENTINELS = [*_NINES, *(-n for n in _NINES), *_FAULTS, -32768, -32767, 32767, 65535]
_LEAST_SENTINEL = min(map(abs, _SENTINELS))
#: Instruments give 1e30, 9.9e37 or the largest 32-bit number for a fault.
_OVERFLOW = 1e30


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


def find_sentinels(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark codes for "no value", such as -9999, unless true values come near them."""
    is_code = np.abs(values) >= _LEAST_SENTINEL
    large = pd.Index(values[is_code])
    is_code[is_code] = large.isin(_SENTINELS) | (np.abs(large) >= _OVERFLOW)
    if not is_code.any():
        return is_code
    others = values[np.isfinite(values) & ~is_code]
    reach = np.where(values < 0, -others.min(initial=0), others.max(initial=0))
    is_plausible = (values > -100) & (values < 1000)
    if not len(others):
        return is_code & ~is_plausible
    return is_code & (np.abs(values) > np.where(is_plausible, 10, 2) * reach)


def read_numbers(
    column: Column,
    *,
    given_decimal: Callable[[str], str | None],
    sheet_decimal: Callable[[str], str | None],
) -> tuple[NDArray[np.float64], int]:
    """Return the values, NaN for words, and how many were limits such as `<0.01`.

    For a column of values such as 1,234, `given_decimal` is asked for the user's decimal sign, and
    `sheet_decimal` for the one that the rest of the sheet implies. Both are told the sign held.
    """
    texts, codes = column.distinct()
    stored = column.stored_numbers
    values = np.full(len(codes), np.nan) if stored is None else stored.copy()
    written = np.flatnonzero(np.isnan(values))
    used, first = np.unique(codes[written], return_index=True)
    rows = dict(zip(used.tolist(), written[first].tolist(), strict=True))
    numbers: dict[int, Number] = {}
    for code, row in rows.items():
        if number := parse_number(texts[code]):
            numbers[code] = number
        elif not is_word(texts[code]):
            raise CellError(row, "is not a number.")
    decimal = None
    if doubtful := [code for code, number in numbers.items() if number.is_ambiguous]:
        held = {"," if "," in texts[code] else "." for code in doubtful}
        if decimal_signs(numbers.values()) == held and len(held) == 1:
            decimal = held.pop()
        elif not (
            decimal := given_decimal(min(held))
            or _implied_sign(numbers.values(), held, values, sheet_decimal)
        ):
            low, high = sorted(numbers[doubtful[0]].values.values())
            reason = f"may be {low:g} or {high:g}. Say which is the decimal sign."
            raise CellError(rows[doubtful[0]], reason, parameter="decimal")
    by_code, is_limit = np.full(len(texts), np.nan), np.zeros(len(texts), np.bool_)
    for code, number in numbers.items():
        by_code[code] = number.values.get(decimal or "", next(iter(number.values.values())))
        is_limit[code] = number.is_limit
    values[written] = by_code[codes[written]]
    return values, int(is_limit[codes].sum())


def _implied_sign(
    numbers: Collection[Number],
    held: set[str],
    stored: NDArray[np.float64],
    sheet_decimal: Callable[[str], str | None],
) -> str | None:
    """Return the decimal sign for the cells such as 1,234, which hold the signs `held`."""
    signs = decimal_signs(numbers)
    if not signs and len(held) == 1:
        signs = {sign for sign in map(sheet_decimal, held) if sign}
    sure = [abs(*set(number.values.values())) for number in numbers if not number.is_ambiguous]
    largest = max([*sure, np.nanmax(np.abs(stored), initial=0)])
    if len(signs) != 1 or (held != signs and 0 < largest < _FAR_BELOW_THOUSANDS):
        return None
    return signs.pop()
