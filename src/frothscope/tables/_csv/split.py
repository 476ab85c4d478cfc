"""Lines to cells."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise, zip_longest

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from frothscope.core import InputError
from frothscope.tables._csv.text import TextFile, count_line_ends
from frothscope.tables._limits import check_shape

#: An array for each column, null or "" where a cell is empty.
Block = list[pa.Array]

# Each column of each block costs a few calls, so a wide table needs large blocks.
_BYTES_PER_COLUMN, _LEAST_BYTES, _MOST_BYTES = 40_000, 4_000_000, 100_000_000
_END = "\ue000"


def split_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def endless_cell(name: str) -> InputError:
    return InputError(f"{name} has an endless cell; is a quotation mark open?")


@dataclass(frozen=True)
class Body:
    """The rows below a heading. Each iteration reads the file anew."""

    file: TextFile
    delimiter: str
    width: int
    #: Before the first row.
    skipped_bytes: int
    #: Above the data.
    skipped_rows: int

    @property
    def name(self) -> str:
        return self.file.path.name

    def __iter__(self) -> Iterator[Block]:
        size = min(max(_BYTES_PER_COLUMN * self.width, _LEAST_BYTES), _MOST_BYTES)
        blocks = self.file.blocks(size)
        first = next(blocks, b"")[self.skipped_bytes :]
        passed, held = 0, b""
        for data, following in pairwise(chain([first], blocks, [None])):
            data, is_last = held + (data or b""), following is None
            skipped = 0 if passed else self.skipped_rows
            lines = count_line_ends(data) + (data[-1:] != b"\n")
            check_shape(self.name, passed + lines - self.skipped_rows, self.width)
            block = self._rectangle(data, skipped, lines, is_last=is_last) or self._ragged(
                data.decode(), skipped, passed, is_last=is_last
            )
            held = b"" if block else data
            if block:
                passed += skipped + len(block[0])
                yield block

    def _rectangle(self, data: bytes, skipped: int, lines: int, *, is_last: bool) -> Block:
        """Split text that has one whole row on each line, many times faster than `_ragged`."""
        above = islice(io.BytesIO(data), skipped)
        if self.delimiter == " " or any(line.count(b'"') % 2 for line in above):
            return []
        names = [str(i) for i in range(self.width)]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    column_names=names, skip_rows=skipped, block_size=1 << 27, use_threads=False
                ),
                arrow_csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return []
        if not 0 < table.num_rows == lines - skipped:
            return []
        block = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        goes_on = not is_last and (block[-1][-1].as_py() or "").endswith("\n")
        # Arrow takes a quotation mark after a space for part of the cell.
        is_misread = _has_spaced_quote(data, self.delimiter)
        return [] if goes_on or is_misread else block

    def _ragged(self, text: str, skipped: int, passed: int, *, is_last: bool) -> Block:
        """Split any rows. Return nothing if their last cell goes on in the next block."""
        delimiter, width, name = self.delimiter, self.width, self.name
        try:
            *rows, last = split_rows(text + "\n" * is_last + _END, delimiter)
        except csv.Error:
            raise endless_cell(name) from None
        if last != [_END]:
            if not is_last:
                return []
            number = passed + len(rows) + 1
            raise InputError(f"{name} row {number} opens a quotation mark and never closes it.")
        rows = rows[skipped:]
        for number, row in enumerate(rows, passed + skipped + 1):
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{name} row {number} has {len(row)} cells, but the header has {width}. "
                    f"Put quotation marks around a value that holds {delimiter!r}, or name another "
                    "delimiter.",
                    parameter="delimiter",
                )
            if any("\n" in cell and cell.count(delimiter) >= width - 1 > 1 for cell in row):
                raise InputError(
                    f"{name} row {number} has a quotation mark that swallows later rows."
                )
        columns = islice(zip_longest(*rows, [""] * width, fillvalue=""), width)
        return [pa.array(column[:-1], pa.string()) for column in columns]


def _has_spaced_quote(data: bytes, delimiter: str) -> bool:
    codes = np.frombuffer(data, np.uint8)
    spaces = np.flatnonzero(codes[1:-1] == ord(" ")) + 1
    return bool(((codes[spaces - 1] == ord(delimiter)) & (codes[spaces + 1] == ord('"'))).any())
