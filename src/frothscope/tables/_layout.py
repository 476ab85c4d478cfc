"""Finding the table in a sheet, among titles, units, empty rows and totals."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from frothscope.core import InputError
from frothscope.tables._column import Column, Sheet
from frothscope.tables._numbers import parse_number
from frothscope.tables._text import MISSING, clean, fold
from frothscope.tables._times import parse_time

log = logging.getLogger(__name__)

#: The header is looked for in this many rows, and judged by this many columns.
HEAD_ROWS, _HEAD_COLUMNS = 100, 40
_UNIT = re.compile(
    r"[(\[].*[)\]]|\D*[%‰°$€£¥].*|[^\W\d]{1,4}\^?[23]?( ?/ ?[^\W\d]{1,4}\^?[23]?)+|1/\w+|"
    r"(yy|dd|mm|hh)[ymdhs:/. -]*|[kmμnc]?[gmlsav]\^?[23]?|pp[mb]|t|tph|h|min|px|ph|rpm|k?pa|bar|kw|"
    r"deg ?c?|pct|per ?cent|units?:?|text|date|time|id|单位|мм|мин"
)
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg\.?|summe|gesamt|mittelwert|promedio|média|"
    r"median|min(imum)?|max(imum)?|sd|std?\.? ?dev\.?|std|standard deviation|count|"
    r"合计|总计|平均值?|итого|всего|среднее) ?:?"
)

Rows = Sequence[Sequence[str]]


def is_value(text: str) -> bool:
    """Whether a cell holds a number or a time."""
    return bool(parse_number(text) or parse_time(text))


def find_header(head: Rows, wanted: Collection[str]) -> int | None:
    """Return which of a sheet's first rows names the columns; None if all are empty."""
    filled = {
        number: cells
        for number, row in enumerate(head)
        if (cells := {i: text for i, text in enumerate(row[:_HEAD_COLUMNS]) if text.strip()})
    }
    if not filled:
        return next((number for number, row in enumerate(head) if any(row)), None)
    lower = list(filled.values())[len(filled) // 2 :]
    uses = Counter(i for cells in lower for i in cells)
    body = {i for i, count in uses.items() if count >= max(uses.values()) / 2}
    cover = {number: len(body & set(cells)) for number, cells in filled.items()}
    # A table's first column may have no name.
    least = {
        number: len(body) / 2 - (0 in body and 0 not in filled[number]) / 2 for number in filled
    }
    wide = [number for number in filled if cover[number] > least[number]] or list(filled)
    if wanted:
        names = set(map(fold, wanted))
        # A title may repeat a column's name, so a lone cell does not count.
        for number in (n for n in filled if len(filled[n]) >= min(len(body), 2)):
            if names <= set(map(fold, head[number])):
                return number
    wide = [n for n in wide if not _is_remark(list(filled[n].values()))] or wide
    # Of the rows of words above the first data, the fullest; a gap sets a title apart.
    data = data_rows(head)
    best = None
    for number in wide:
        if number not in data:
            merit = cover[number] + (number - 1 not in filled)
            if best is None or (merit > cover[best] and not _are_units(filled[number].values())):
                best = number
        elif best is not None:
            return best
        elif not any(_starts_table(n, number, filled) for n in wide[:10] if n not in data):
            return number
    return wide[0]


def data_rows(head: Rows) -> set[int]:
    """Return the rows that hold a value, or a cell that is like another in its column."""
    forms = [
        tuple(
            re.sub(r"\d+", "0", re.sub(r".*(?=\.\w{3,4}$)", "", text.strip()[-80:]))
            for text in row[:_HEAD_COLUMNS]
        )
        for row in head
    ]
    different = {tuple(row): form for row, form in zip(head, forms, strict=True)}
    counts = Counter(cell for form in different.values() for cell in enumerate(form) if cell[1])
    return {
        number
        for number, row in enumerate(head)
        if any(counts[cell] > 1 for cell in enumerate(forms[number]))
        or any(is_value(text) for text in row[:_HEAD_COLUMNS])
    }


def _is_remark(texts: list[str]) -> bool:
    first = fold(texts[0])
    return first.startswith("# ") or (first.endswith(":") and not texts[-1].rstrip().endswith(":"))


def _starts_table(number: int, above: int, filled: dict[int, dict[int, str]]) -> bool:
    """Whether a row is set apart from an earlier one such as `Date, 2026-03-14`."""
    return number > above and (number - 1 not in filled or len(filled[number]) > len(filled[above]))


def _are_units(texts: Collection[str]) -> bool:
    folded = [text for text in map(fold, texts) if text not in MISSING]
    return bool(folded) and all(_UNIT.fullmatch(text) for text in folded)


def tidy(sheet: Sheet) -> Sheet:
    """Return the rows and columns that hold data, from all that lies below a header."""
    headers = [clean(header) for header in sheet.headers]
    filled = [column.filled for column in sheet.columns]
    counts = np.sum(filled, axis=0)
    named = [i for i, header in enumerate(headers) if header]
    if not named:
        raise InputError(f"{sheet.name} has no header.")
    repeats = np.ones(len(counts), np.bool_)
    for i in named:
        if repeats.any():  # where files were joined
            repeats &= np.asarray(pc.equal(sheet.columns[i].text, sheet.headers[i].strip()))
    rows = np.flatnonzero((counts > 0) & ~repeats)

    def texts(row: int) -> list[str]:
        pairs = zip(sheet.columns[:_HEAD_COLUMNS], filled, strict=False)
        return [column.text[row].as_py() for column, mask in pairs if mask[row]]

    def note(row: int, what: str) -> None:
        log.info("%s row %d is left out: it holds %s.", sheet.name, sheet.row_numbers[row], what)

    if _starts_with_units(sheet.columns[:_HEAD_COLUMNS], rows):
        note(rows[0], "units")
        rows = rows[1:]
    while len(rows) > 1 and (last := texts(rows[-1])):
        if _TOTAL.fullmatch(fold(last[0])) and _occurs_once(last[0], sheet.columns):
            note(rows[-1], "a total")
        elif len(named) > 1 and counts[rows[-1]] == 1 and _is_footnote(last[0], sheet, rows):
            note(rows[-1], "a remark")
        else:
            break
        rows = rows[:-1]
    kept = {}
    for i, column in enumerate(sheet.columns):
        if headers[i] or (filled[i][rows].any() and not _is_counter(column.take(rows))):
            kept[i] = column.take(rows) if len(rows) < len(counts) else column
    return replace(
        sheet,
        headers=[headers[i] or f"column {i + 1}" for i in kept],
        columns=list(kept.values()),
        row_numbers=sheet.row_numbers[rows],
    )


def _starts_with_units(columns: Sequence[Column], rows: np.ndarray) -> bool:
    """Whether the first row has no value, and a unit where values follow."""
    tops = [column.text.take(rows[:10]).to_pylist() for column in columns]
    if len(rows) < 2 or any(is_value(first) for first, *_ in tops):
        return False
    return any(_are_units([first]) and any(map(is_value, rest)) for first, *rest in tops)


def _occurs_once(text: str, columns: Sequence[Column]) -> bool:
    """Tell the label of a total from a class named `average`."""
    matches = (pc.sum(pc.equal(column.text, text)).as_py() for column in columns[:_HEAD_COLUMNS])
    return next(count for count in matches if count) == 1


def _is_footnote(text: str, sheet: Sheet, rows: np.ndarray) -> bool:
    """Whether a lone cell at the bottom is a sentence, rather than a sample without its assay."""
    if is_value(text) or re.search(r"\.[a-zA-Z]\w{1,3}$", text):
        return False
    apart = sheet.row_numbers[rows[-1]] - sheet.row_numbers[rows[-2]] > 1
    usual_spaces = max(column.text[rows[0]].as_py().count(" ") for column in sheet.columns[:3])
    return text.count(" ") > usual_spaces + (not apart) or bool(re.match(r"[#*`]|.*: ", text))


def _is_counter(column: Column) -> bool:
    """Whether a column only numbers the rows, as pandas and R write one."""
    texts = column.text.to_pylist()
    return any(texts == [str(first + i) for i in range(len(texts))] for first in (0, 1))
