"""The rows that name a sheet's columns: one or several, or none."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from frothscope.tables._cells.column import Header
from frothscope.tables._cells.numbers import parse_number
from frothscope.tables._cells.text import MISSING, clean, fold
from frothscope.tables._cells.times import parse_clock, parse_time

#: The header is looked for in this many rows, and judged by this many columns.
HEAD_ROWS, HEAD_COLUMNS = 100, 40
_MOST_ROWS_ABOVE, _MOST_ROWS_BELOW, _JUDGED_ROWS = 3, 4, 20
_UNIT = re.compile(
    r"[(\[].*[)\]]|\D*[%‰°$€£¥].*|[^\W\d]{1,4}\^?[23]?( ?/ ?[^\W\d]{1,4}\^?[23]?)+|1/\w+|"
    r"(yy|dd|mm|hh)[ymdhs:/. -]*|[kmμnc]?[gmlsav]\^?[23]?|pp[mb]|t|tph|h|min|px|ph|rpm|k?pa|bar|kw|"
    r"gp[lmt]|psi|hz|amps?|deg ?c?|pct|per ?cent|units?:?|text|date|time|id|单位|мм|мин"
)

#: They would pass for seconds, milligrams and so on.
_ELEMENTS = frozenset({"S", "Mg", "Cl", "Cs", "Na", "Ca"})

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Heading:
    """What stands above the data."""

    headers: list[Header]
    #: Its rows as they are written; none if the sheet has no header.
    rows: Rows
    #: The position of the first row below it.
    end: int


def find_heading(head: Rows, wanted: Collection[str]) -> Heading | None:
    """Return the heading among a sheet's first rows; None if all are empty."""
    if (main := _find_header(head, wanted)) is None:
        return None
    later = [n for n in range(main + 1, len(head)) if any(map(str.strip, head[n]))]
    is_named = not set(map(fold, wanted)).isdisjoint(_names(head[main], wanted))
    if not is_named and _is_data(head[main], [head[n] for n in later[:_JUDGED_ROWS]]):
        upper = head[main - 1] if main else []
        if not _names_columns(upper) or 2 * sum(map(bool, upper)) < len(head[main]):
            return Heading([Header("")] * len(head[main]), [], main)
        main, later = main - 1, [main, *later]  # a name for every other column
    below = later[: _count_heading_rows(head[main], [head[n] for n in later])]
    nearest_first = range(main - 1, -1, -1)[:_MOST_ROWS_ABOVE]
    above = list(takewhile(lambda n: _names_columns(head[n]), nearest_first))
    width = max(len(head[n]) for n in (main, *above, *below))
    rows = {
        n: [*map(clean, head[n]), *[""] * (width - len(head[n]))] for n in (main, *below, *above)
    }
    body = [head[n] for n in later[len(below) :]]
    return Heading(_headers(rows, main, body), [head[n] for n in rows], max([main, *below]) + 1)


def is_value(text: str) -> bool:
    """Whether a cell holds a number or a time."""
    return _kind(text) != "word"


@lru_cache(HEAD_ROWS * HEAD_COLUMNS)
def _kind(text: str) -> Literal["number", "time", "word"]:
    if parse_number(text):
        return "number"
    return "time" if parse_time(text) or parse_clock(text) is not None else "word"


def _find_header(head: Rows, wanted: Collection[str]) -> int | None:
    """Return which of a sheet's first rows names the columns; None if all are empty."""
    filled = {
        number: cells
        for number, row in enumerate(head)
        if (cells := {i: text for i, text in enumerate(row[:HEAD_COLUMNS]) if text.strip()})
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
            if names <= _names(head[number], wanted):
                return number
    wide = [n for n in wide if not _is_remark(list(filled[n].values()))] or wide
    # Of the rows of words above the first data, the fullest; a gap sets a title apart.
    data = _data_rows(head)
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


def _names(row: Sequence[str], wanted: Collection[str]) -> set[str]:
    """Return a row's cells as names; none if it has a value, as a tag's row in long form does."""
    has_value = any(is_value(text) for text in row[:HEAD_COLUMNS] if text not in wanted)
    return set() if has_value else set(map(fold, row))


def _data_rows(head: Rows) -> set[int]:
    """Return the rows that hold a value, or a cell that is like another in its column."""
    forms = [tuple(map(_form, row[:HEAD_COLUMNS])) for row in head]
    different = {tuple(row): form for row, form in zip(head, forms, strict=True)}
    counts = Counter(cell for form in different.values() for cell in enumerate(form) if cell[1])
    return {
        number
        for number, row in enumerate(head)
        if any(counts[cell] > 1 for cell in enumerate(forms[number]))
        or any(is_value(text) for text in row[:HEAD_COLUMNS])
    }


def _form(text: str) -> str:
    """Return what cells of one column have in common: a file's suffix, or all but the digits."""
    return re.sub(r"\d+", "0", re.sub(r".*(?=\.[a-zA-Z]\w{2,3}$)", "", text.strip()[-80:]))


def _is_remark(texts: list[str]) -> bool:
    first = fold(texts[0])
    return first.startswith("# ") or (first.endswith(":") and not texts[-1].rstrip().endswith(":"))


def _starts_table(number: int, above: int, filled: dict[int, dict[int, str]]) -> bool:
    """Whether a row is set apart from an earlier one such as `Date, 2026-03-14`."""
    return number > above and (number - 1 not in filled or len(filled[number]) > len(filled[above]))


def _are_units(texts: Collection[str]) -> bool:
    return _share_of_units([text for text in texts if fold(text) not in MISSING]) == 1


def _is_unit(text: str) -> bool:
    return text not in _ELEMENTS and bool(_UNIT.fullmatch(fold(text)))


def _is_data(row: Sequence[str], later: Rows) -> bool:
    """Whether the row that would be the header is just like those below it."""
    numbers = [text.strip() for text in row if _kind(text) == "number"]
    if numbers[1:] and numbers == [str(i) for i in range(len(row))][-len(numbers) :]:
        return False  # as pandas numbers the columns
    is_like = False
    for i, text in enumerate(row[:HEAD_COLUMNS]):
        cells = _column(later, i)
        if not text.strip() or not cells:
            continue
        kinds, forms = Counter(map(_kind, cells)), set(map(_form, cells))
        if is_value(text):
            if _kind(text) not in kinds:
                return False
            if _kind(text) == "time":
                return True
            is_like = True
        elif _form(text) in forms:
            is_like |= "0" in _form(text) or "." in text
        elif fold(text) not in MISSING and (len(forms) == 1 or 2 * kinds["word"] <= len(cells)):
            return False
    return is_like


def _column(rows: Rows, i: int) -> list[str]:
    return [row[i] for row in rows if row[i:] and row[i].strip()]


def _value_columns(body: Rows) -> list[int]:
    judged = body[:_JUDGED_ROWS]
    return [i for i in range(HEAD_COLUMNS) if any(map(is_value, _column(judged, i)))]


def _words_over(row: Sequence[str], columns: Sequence[int]) -> list[str]:
    return [text for i in columns if row[i:] and fold(text := row[i].strip()) not in MISSING]


def _count_heading_rows(header: Sequence[str], later: Rows) -> int:
    """Count the rows of units, descriptions or further names between the header and the data."""
    wordy = list(takewhile(lambda row: not any(map(is_value, row[:HEAD_COLUMNS])), later))
    body = later[len(wordy) :]
    columns = _value_columns(body)
    forms = {(i, _form(text)) for i in range(HEAD_COLUMNS) for text in _column(body, i)}
    count = 0
    for number, row in enumerate(wordy[:_MOST_ROWS_BELOW], 1):
        words = _words_over(row, columns)
        # A sample whose results are all pending has no value either.
        is_sample = any((i, _form(text)) in forms for i, text in enumerate(row))
        is_worded = len(set(words)) > 1 or (words and not (row[0].strip() and all(header)))
        if any(map(_is_unit, words)) or (is_worded and not is_sample):
            count = number
    return count


def _names_columns(row: Sequence[str]) -> bool:
    """Whether a row above the header may belong to it, unlike a title or a remark."""
    texts = [text for text in row if text.strip()]
    return any(map(str.strip, row[1:])) and not (_is_remark(texts) or any(map(is_value, texts)))


def _headers(rows: dict[int, list[str]], main: int, body: Rows) -> list[Header]:
    """Name the columns by the main row, and by others where it leaves some alike or nameless."""
    columns = _value_columns(body)
    shares = {n: _share_of_units(_words_over(rows[n], columns)) for n in rows if n > main}
    units = max((n for n in shares if shares[n] >= 0.5), key=shares.__getitem__, default=None)
    naming = [n for n in rows if n != units]
    used = [main]
    for number in [*naming[1:], *filter(None, [units])]:
        if _count_clashes(_joined(rows, [*used, number])) < _count_clashes(_joined(rows, used)):
            used.append(number)
    # A group's name, above some of the columns, is no name for the first of them.
    whole = [
        rows[n]
        for n in naming
        if n >= main or "" not in (rows[n][1:][: max(columns, default=None)])
    ]
    spellings = [*whole, *(_joined(rows, [main, n]) for n in naming[1:]), _joined(rows, naming)]
    return [
        Header(
            name or spellings[-1][i],
            tuple(row[i] for row in spellings if row[i]),
            None if units is None else _unit(rows[units][i], also_names=units in used),
        )
        for i, name in enumerate(_joined(rows, used))
    ]


def _share_of_units(words: Sequence[str]) -> float:
    return sum(map(_is_unit, words)) / max(len(words), 1)


def _unit(text: str, *, also_names: bool) -> str | None:
    if also_names:  # of `Cu %` only the last word is a unit, and of `Value` none
        text = next(filter(_is_unit, text.split()[-1:]), "")
    return None if fold(text) in MISSING else re.sub(r"^[(\[] ?(.*?) ?[)\]]$", r"\1", text)


def _joined(rows: dict[int, list[str]], numbers: Sequence[int]) -> list[str]:
    """Join rows from the top down. A merged cell holds for the names below it, to its right."""
    *upper, names = (rows[n] for n in sorted(numbers))
    for row in reversed(upper):
        group, joined = "", []
        for text, name in zip(row, names, strict=True):
            group = text or (group if name else "")
            joined.append(name if group == name else f"{group} {name}".strip())
        names = joined
    return names


def _count_clashes(names: Sequence[str]) -> int:
    """Count repeated names, and missing ones but for the first column's."""
    named = [fold(name) for name in names if name]
    return len(named) - len(set(named)) + list(names[1:]).count("")
