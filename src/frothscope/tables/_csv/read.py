"""Finding the table in a text file."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from frothscope.core import InputError
from frothscope.tables._cells.column import Sheet
from frothscope.tables._csv.columns import read_columns, unguarded
from frothscope.tables._csv.split import Body, endless_cell, split_rows
from frothscope.tables._csv.text import TextFile
from frothscope.tables._heading import HEAD_ROWS, find_heading
from frothscope.tables._layout import tidy
from frothscope.tables._limits import check_shape
from frothscope.tables._options import ONE_COLUMN

_DELIMITERS = "\t;|, "
_HEAD_CHARACTERS = 2_000_000
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 50, 20_000


def read_csv(
    path: Path, wanted: Sequence[str], encoding: str | None, delimiter: str | None
) -> Sheet:
    """Return the table in a text file."""
    file = TextFile(path, encoding)
    start = next(file.blocks(_HEAD_CHARACTERS), b"").decode()
    stated = re.match(r'"?sep=([\t !#-~])"?[,;\t ]*\n', start, re.IGNORECASE | re.ASCII)
    unseen = stated.end() if stated else 0  # Excel neither shows nor counts that line
    delimiter = stated[1] if stated else _find_delimiter(start, delimiter)
    try:
        head = list(islice(split_rows(start[unseen:], delimiter), HEAD_ROWS))
    except csv.Error:
        raise endless_cell(path.name) from None
    check_shape(path.name, 1, max(map(len, head), default=0))
    rows = [unguarded(pa.array(row, pa.string())).to_pylist() for row in head]
    if (heading := find_heading(rows, wanted)) is None:
        raise InputError(f"{path.name} is empty.")
    width = len(heading.headers)
    check_shape(path.name, file.line_ends - bool(stated) - heading.end, width)
    columns = read_columns(Body(file, delimiter, width, unseen, heading.end))
    row_numbers = np.arange(len(columns[0])) + heading.end + 1
    return tidy(Sheet(path.name, heading.headers, columns, row_numbers, delimiter), heading)


def _find_delimiter(text: str, given: str | None) -> str:
    """Return the delimiter. The given one may be meant for another file, which has it."""
    import clevercsv

    lines = [line for line in text[:_SAMPLE_CHARACTERS].split("\n") if line][:_SAMPLE_LINES]
    if given and (given == ONE_COLUMN or 2 * sum(given in line for line in lines) >= len(lines)):
        return given
    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ONE_COLUMN
