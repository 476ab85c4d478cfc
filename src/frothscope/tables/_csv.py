"""Text files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from frothscope.core import InputError
from frothscope.tables._column import Column, Sheet
from frothscope.tables._encoding import as_utf8
from frothscope.tables._layout import HEAD_ROWS, data_rows, find_header, is_value, tidy
from frothscope.tables._limits import check_shape
from frothscope.tables._text import FORMULA_START, fold

#: In order of preference: commas also occur within numbers, and spaces within anything.
_DELIMITERS = "\t;|, "
_ONE_COLUMN = "\x1f"
_HEAD_BYTES = 2_000_000
_END = "\ue000"


def read_csv(path: Path, wanted: Sequence[str], encoding: str | None) -> Sheet:
    """Return the table in a text file."""
    data = as_utf8(path.read_bytes(), path.name, encoding, wanted)
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    stated = re.match(rb'"?sep=([\t !#-~])"?[,;\t ]*\n', data, re.IGNORECASE)
    data = data[stated.end() :] if stated else data  # Excel neither shows nor counts that line
    start = data[: data.find(b"\n", _HEAD_BYTES) + 1 or None].decode()
    delimiter = stated[1].decode() if stated else _find_delimiter(start, wanted)
    lines = data.count(b"\n") + (data[-1:] != b"\n")
    try:
        head = list(islice(_rows(start, delimiter), HEAD_ROWS))
        if (header := find_header(head, wanted)) is None:
            raise InputError(f"{path.name} is empty.")
        width = len(head[header])
        check_shape(path.name, lines - header - 1, width)
        cells = _rectangle(data, delimiter, header, width, lines) or _ragged(
            data.decode(), delimiter, header, width, path.name
        )
    except csv.Error:
        raise InputError(f"{path.name} has an endless cell; is a quotation mark open?") from None
    headers = head[header]
    if b"'" in data or b'="' in data:
        cells = [_unguarded(column) for column in cells]
        headers = _unguarded(pa.array(headers)).to_pylist()
    row_numbers = np.arange(len(cells[0])) + header + 2
    return tidy(Sheet(path.name, headers, [Column(c) for c in cells], row_numbers, delimiter))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _find_delimiter(text: str, wanted: Sequence[str]) -> str:
    """Return the delimiter that splits most of the first rows alike, under a header of words."""
    heads = {delimiter: _head(text, delimiter) for delimiter in _DELIMITERS if delimiter in text}
    shares = {delimiter: _agreement(head, delimiter) for delimiter, head in heads.items()}
    rivals = [d for d, share in shares.items() if share and share >= 0.7 * max(shares.values())]

    def merit(delimiter: str) -> tuple[int, bool, bool]:
        head = heads[delimiter]
        header = find_header(head, wanted) or 0
        return (
            len(set(map(fold, wanted)) & set(map(fold, head[header]))),
            shares[delimiter] == 1 and (delimiter != "," or len(head[header]) > 2),
            header not in data_rows(head),
        )

    return max(rivals, key=merit) if rivals[1:] else next(iter(rivals), _ONE_COLUMN)


def _head(text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # an overlong cell; under the right delimiter, it is met again later
        rows.extend(islice(_rows(text, delimiter), HEAD_ROWS))
    return rows


def _agreement(head: list[list[str]], delimiter: str) -> float:
    """Return the share of rows that a delimiter splits alike."""
    rows = [row for row in head if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if widths.total() < min(len(rows), 2) or not widths:
        return 0
    width, count = widths.most_common(1)[0]
    first = next(row for row in rows if len(row) >= width)
    if len(rows[0]) == 1 and is_value(delimiter.join(first)):  # one column of 8,5
        return 0
    if delimiter == " ":  # the last resort
        return 0.01 * (count == len(rows) and is_value(rows[-1][-1]))
    # Rows may lack their last cells, so being split at all counts too.
    return (count + widths.total()) / 2 / len(rows)


def _rectangle(data: bytes, delimiter: str, header: int, width: int, lines: int) -> list[pa.Array]:
    """Split a file that has one whole row on each line, many times faster than `_ragged`."""
    if delimiter == " " or f'{delimiter} "'.encode() in data:
        return []
    names = [str(i) for i in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=names, skip_rows=header + 1, block_size=1 << 26, use_threads=False
            ),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return []
    above = data.split(b"\n", header + 1)[: header + 1] if b'"' in data[:_HEAD_BYTES] else []
    is_plain = table.num_rows == lines - header - 1 and not any(x.count(b'"') % 2 for x in above)
    return table.columns if is_plain else []


def _ragged(text: str, delimiter: str, header: int, width: int, name: str) -> list[pa.Array]:
    *rows, last = _rows(f"{text}\n{_END}", delimiter)
    if last != [_END]:
        raise InputError(f"{name} row {len(rows) + 1} opens a quotation mark and never closes it.")
    rows = rows[header + 1 :]
    for number, row in enumerate(rows, header + 2):
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{name} row {number} has {len(row)} cells, but the header has {width}. "
                f"Put quotation marks around a value that holds {delimiter!r}."
            )
        if any(cell.count(delimiter) >= width - 1 > 1 and "\n" in cell for cell in row):
            raise InputError(f"{name} row {number} has a quotation mark that swallows later rows.")
    columns = islice(zip_longest(*rows, [""] * width, fillvalue=""), width)
    return [pa.array(column[:-1], pa.string()) for column in columns]


def _unguarded(cells: pa.Array) -> pa.Array:
    """Undo the two ways to keep a cell text in a spreadsheet: '=x and ="007"."""
    if not pc.any(pc.or_(pc.starts_with(cells, "'"), pc.starts_with(cells, '="'))).as_py():
        return cells
    cells = pc.replace_substring_regex(cells, r'^="([^"]*)"$', r"\1")
    return pc.replace_substring_regex(cells, rf"(?s)^'({FORMULA_START}.*)", r"\1")
