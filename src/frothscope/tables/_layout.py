"""Finding the data below a heading, among empty rows, totals and footnotes."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from frothscope.tables._cells.column import Column, Sheet
from frothscope.tables._cells.text import fold
from frothscope.tables._heading import HEAD_COLUMNS, Heading, is_value

log = logging.getLogger(__name__)

_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg\.?|summe|gesamt|mittelwert|promedio|média|"
    r"median|min(imum)?|max(imum)?|sd|std?\.? ?dev\.?|std|standard deviation|count|"
    r"合计|总计|平均值?|итого|всего|среднее) ?:?"
)


def tidy(sheet: Sheet, heading: Heading) -> Sheet:
    """Return the rows and columns that hold data, from all that lies below a heading."""
    if not heading.rows:
        log.warning("%s has no header. Its columns are called column 1, column 2...", sheet.name)
    filled = [column.filled for column in sheet.columns]
    counts = sum(filled, np.zeros(len(sheet.row_numbers), np.int32))
    is_data = counts > 0
    for written in heading.rows:  # it comes again where files were joined
        repeats = is_data.copy()
        for text, column in zip(written, sheet.columns, strict=False):
            if repeats.any():
                repeats &= column.holds(text.strip())
        is_data &= ~repeats
    rows = np.flatnonzero(is_data)
    is_wide = (
        sum(mask.any() or bool(h.name) for mask, h in zip(filled, sheet.headers, strict=True)) > 1
    )

    def texts(row: int) -> list[str]:
        pairs = zip(sheet.columns[:HEAD_COLUMNS], filled, strict=False)
        return [column.text_at(row) for column, mask in pairs if mask[row]]

    def note(row: int, what: str) -> None:
        log.info("%s row %d is left out: it holds %s.", sheet.name, sheet.row_numbers[row], what)

    while len(rows) > 1 and (last := texts(rows[-1])):
        if _TOTAL.fullmatch(fold(last[0])) and _occurs_once(last[0], sheet.columns):
            note(rows[-1], "a total")
        elif is_wide and counts[rows[-1]] == 1 and _is_footnote(last[0], sheet, rows):
            note(rows[-1], "a remark")
        else:
            break
        rows = rows[:-1]
    headers, columns = [], []
    for i, (header, column) in enumerate(zip(sheet.headers, sheet.columns, strict=True)):
        cells = column.take(rows) if len(rows) < len(counts) else column
        # Without a header, 1, 2, 3 may well be the recordings' names.
        if header.name or (cells.filled.any() and not (heading.rows and is_counter(cells))):
            headers.append(header._replace(name=header.name or f"column {i + 1}"))
            columns.append(cells)
    return replace(
        sheet,
        headers=headers,
        columns=columns,
        row_numbers=sheet.row_numbers[rows],
        has_header=bool(heading.rows),
    )


def _occurs_once(text: str, columns: Sequence[Column]) -> bool:
    """Tell the label of a total from a class named `average`."""
    matches = (column.holds(text).sum() for column in columns[:HEAD_COLUMNS])
    return next(count for count in matches if count) == 1


def _is_footnote(text: str, sheet: Sheet, rows: np.ndarray) -> bool:
    """Whether a lone cell at the bottom is a sentence, rather than a sample without its assay."""
    if is_value(text) or re.search(r"\.[a-zA-Z]\w{1,3}$", text):
        return False
    apart = sheet.row_numbers[rows[-1]] - sheet.row_numbers[rows[-2]] > 1
    usual_spaces = max(column.text_at(rows[0]).count(" ") for column in sheet.columns[:3])
    return text.count(" ") > usual_spaces + (not apart) or bool(re.match(r"[#*`]|.*: ", text))


def is_counter(column: Column) -> bool:
    """Whether a column only numbers the rows, as pandas and R write one."""
    first = column.text_at(0) if len(column) else "0"
    return first in ("0", "1") and all(
        text == str(number) for number, text in enumerate(column.texts(), int(first))
    )
