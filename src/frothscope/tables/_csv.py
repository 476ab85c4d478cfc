"""Text files."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from frothscope.core import InputError
from frothscope.tables._cells.column import Column, Sheet
from frothscope.tables._cells.text import FORMULA_START
from frothscope.tables._heading import HEAD_ROWS, find_heading
from frothscope.tables._layout import tidy
from frothscope.tables._limits import check_shape
from frothscope.tables._options import ONE_COLUMN

log = logging.getLogger(__name__)

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
#: Given all that it knows, a detector misreads many short sheets.
_CODE_PAGES = ["gb18030", "cp1251", "cp1252"]
_DELIMITERS = "\t;|, "
_HEAD_BYTES = 2_000_000
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 50, 20_000
_END = "\ue000"


def read_csv(
    path: Path, wanted: Sequence[str], encoding: str | None, delimiter: str | None
) -> Sheet:
    """Return the table in a text file."""
    data = _as_utf8(path.read_bytes(), path.name, encoding)
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    stated = re.match(rb'"?sep=([\t !#-~])"?[,;\t ]*\n', data, re.IGNORECASE)
    data = data[stated.end() :] if stated else data  # Excel neither shows nor counts that line
    start = data[: data.find(b"\n", _HEAD_BYTES) + 1 or None].decode()
    delimiter = stated[1].decode() if stated else _find_delimiter(start, delimiter)
    lines = data.count(b"\n") + (data[-1:] != b"\n")
    try:
        head = list(islice(_rows(start, delimiter), HEAD_ROWS))
        check_shape(path.name, 1, max(map(len, head), default=0))
        if (
            heading := find_heading(
                [_unguarded(pa.array(row, pa.string())).to_pylist() for row in head], wanted
            )
        ) is None:
            raise InputError(f"{path.name} is empty.")
        skipped, width = heading.end, len(heading.headers)
        check_shape(path.name, lines - skipped, width)
        cells = _rectangle(data, delimiter, skipped, width, lines) or _ragged(
            data.decode(), delimiter, skipped, width, path.name
        )
    except csv.Error:
        raise InputError(f"{path.name} has an endless cell; is a quotation mark open?") from None
    if b"'" in data or b'="' in data:
        cells = [_unguarded(column) for column in cells]
    row_numbers = np.arange(len(cells[0])) + skipped + 1
    columns = [Column(column) for column in cells]
    return tidy(Sheet(path.name, heading.headers, columns, row_numbers, delimiter), heading)


def _as_utf8(data: bytes, name: str, encoding: str | None) -> bytes:
    """Return the text as UTF-8. Unicode shows itself, so `encoding` only names the code page."""
    import chardet

    likely = [*_UNICODE, *([encoding] if encoding else _CODE_PAGES)]
    try:
        found = chardet.detect(
            data, include_encodings=likely, max_bytes=len(data) + 1, no_match_encoding=likely[-1]
        )["encoding"]
        text = data.decode(found or "utf-8").strip("\ufeff\0")
    except (LookupError, ValueError):
        text = "\0"
    if "\0" in text:
        message = f"{name} is no text in {encoding or 'a usual encoding'}."
        raise InputError(message, parameter="encoding")
    if not (encoding or text.isascii() or str(found).lower().startswith("utf")):
        word = re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", text)
        note = "%s is read as %s, which gives %r. If that is garbled, name its encoding."
        log.warning(note, name, found, word and word[0], extra={"parameter": "encoding"})
    return text.encode()


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _find_delimiter(text: str, given: str | None) -> str:
    """Return the delimiter. The given one may be meant for another file, which has it."""
    import clevercsv

    lines = [line for line in text[:_SAMPLE_CHARACTERS].split("\n") if line][:_SAMPLE_LINES]
    if given and (given == ONE_COLUMN or 2 * sum(given in line for line in lines) >= len(lines)):
        return given
    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=_DELIMITERS)
    return (dialect and dialect.delimiter) or ONE_COLUMN


def _rectangle(data: bytes, delimiter: str, skipped: int, width: int, lines: int) -> list[pa.Array]:
    """Split a file that has one whole row on each line, many times faster than `_ragged`."""
    if delimiter == " " or f'{delimiter} "'.encode() in data:
        return []
    names = [str(i) for i in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=names, skip_rows=skipped, block_size=1 << 26, use_threads=False
            ),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return []
    above = data.split(b"\n", skipped)[:skipped] if b'"' in data[:_HEAD_BYTES] else []
    is_plain = table.num_rows == lines - skipped and not any(x.count(b'"') % 2 for x in above)
    return table.columns if is_plain else []


def _ragged(text: str, delimiter: str, skipped: int, width: int, name: str) -> list[pa.Array]:
    *rows, last = _rows(f"{text}\n{_END}", delimiter)
    if last != [_END]:
        raise InputError(f"{name} row {len(rows) + 1} opens a quotation mark and never closes it.")
    rows = rows[skipped:]
    for number, row in enumerate(rows, skipped + 1):
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{name} row {number} has {len(row)} cells, but the header has {width}. "
                f"Put quotation marks around a value that holds {delimiter!r}, or name another "
                "delimiter.",
                parameter="delimiter",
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
