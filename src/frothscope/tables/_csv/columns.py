"""Blocks of cells to columns that take little memory.

A month of readings is a gigabyte of text. Texts that repeat are held once. Long numbers are held as
numbers, and their text, which only messages and notes need, is fetched from the file again.
"""

from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.tables._cells.column import Column, NumberColumn, cast_numbers
from frothscope.tables._cells.text import FORMULA_START
from frothscope.tables._csv.split import Block, Body

# Shorter cells, with the four bytes that say where each ends, take little more room than numbers.
_LONG_BYTES = 16


def read_columns(body: Body) -> list[Column]:
    """Return every column of a file's body."""
    blocks = iter(body)
    first = last = next(blocks)
    numbers = {
        i: np.empty(max(body.file.line_ends + 1, len(cells)))
        for i, cells in enumerate(first)
        if cells.nbytes > _LONG_BYTES * len(cells) and _as_numbers(cells) is not None
    }
    texts: dict[int, list[pa.Array]] = {i: [] for i in range(body.width) if i not in numbers}
    rows = 0
    for last in chain([first], blocks):
        start, rows = rows, rows + len(last[0])
        for i, chunks in texts.items():
            chunks.append(_coded(last[i]))
        for i, values in list(numbers.items()):
            if rows > len(values) or (found := _as_numbers(last[i])) is None:
                del numbers[i]
            else:
                values[start:rows] = found
    if worded := [i for i in range(body.width) if i not in texts and i not in numbers]:
        texts |= _read_again(body, worded, rows)
    written = _Written(body, first, last, rows)
    return [
        NumberColumn(numbers[i][:rows], partial(written.cells, i, numbers[i]))
        if i in numbers
        else Column(pa.chunked_array(texts[i]))
        for i in range(body.width)
    ]


@dataclass(frozen=True)
class _Written:
    """The text of a file's numbers. Its two ends, which show the layout, are at hand."""

    body: Body
    first: Block
    last: Block
    rows: int

    def cells(self, column: int, numbers: NDArray[np.float64], rows: NDArray[np.int64]) -> pa.Array:
        if rows.max(initial=-1) < len(self.first[column]):
            return self.first[column].take(rows)
        if rows.min() >= (start := self.rows - len(self.last[column])):
            return self.last[column].take(rows - start)
        chunks = _read_again(self.body, [column], self.rows)[column]
        cells = pa.chunked_array(chunks).take(rows).cast(pa.string()).combine_chunks()
        found = _as_numbers(cells)
        if found is None or not np.array_equal(found, numbers[rows], equal_nan=True):
            raise _changed(self.body)
        return cells


def _read_again(body: Body, columns: list[int], rows: int) -> dict[int, list[pa.Array]]:
    """Return the text of some columns, without rows that were added to the file meanwhile."""
    texts: dict[int, list[pa.Array]] = {i: [] for i in columns}
    try:
        for block in body:
            for i, chunks in texts.items():
                chunks.append(_coded(block[i][:rows]))
            if (rows := rows - len(block[0])) <= 0:
                return texts
    except OSError:
        pass
    raise _changed(body)


def _changed(body: Body) -> InputError:
    return InputError(f"{body.name} changed while it was read. Try again.")


def _as_numbers(cells: pa.Array) -> NDArray[np.float64] | None:
    """Return the numbers, if they tell all: NaN must mean an empty cell, and not `nan`."""
    if (values := cast_numbers(cells)) is None or not (missing := np.isnan(values)).any():
        return values
    return None if pc.max(pc.binary_length(cells.filter(missing))).as_py() else values


def _coded(cells: pa.Array) -> pa.Array:
    coded = cells.fill_null("").dictionary_encode()
    return pa.DictionaryArray.from_arrays(coded.indices, unguarded(coded.dictionary), safe=False)


def unguarded(cells: pa.Array) -> pa.Array:
    """Undo the two ways to keep a cell text in a spreadsheet: '=x and ="007"."""
    if not pc.any(pc.or_(pc.starts_with(cells, "'"), pc.starts_with(cells, '="'))).as_py():
        return cells
    cells = pc.replace_substring_regex(cells, r'^="([^"]*)"$', r"\1")
    return pc.replace_substring_regex(cells, rf"(?s)^'({FORMULA_START}.*)", r"\1")
