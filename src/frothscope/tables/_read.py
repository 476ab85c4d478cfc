"""Opening a table of any kind."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from frothscope.core import InputError, PathLike, kind_of_file
from frothscope.tables._cells.column import Column, Header, Sheet
from frothscope.tables._cells.text import clean
from frothscope.tables._csv.read import read_csv
from frothscope.tables._limits import MAX_BYTES, check_bytes, check_shape
from frothscope.tables._options import Conventions, SheetOptions
from frothscope.tables._table import Table
from frothscope.tables._tags import join_tags
from frothscope.tables._workbook import read_workbook

_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"})
# Parquet takes less than this for each cell only if it stores each different text once.
_REPEATED_BYTES = 4
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_table(path: PathLike) -> bool:
    """Whether the suffix is a table's."""
    return Path(path).suffix.lower() in _SUFFIXES


def read_table(
    source: PathLike | pd.DataFrame,
    *,
    wanted: Sequence[str] = (),
    **options: Unpack[SheetOptions],
) -> Table:
    """Read a CSV file, a workbook, a Parquet file or a DataFrame.

    A historian's export in long form, or with times for each tag, gets a column for each tag. Its
    first column then holds the times, and a tag's cell is empty where it was not logged.

    Parameters
    ----------
    source : path or DataFrame
    wanted : sequence of str
        Columns that the caller will ask for. They help to find the worksheet and the header.
    **options
        See `SheetOptions`.
    """
    conventions = Conventions.of(options)
    if isinstance(source, pd.DataFrame):
        sheet = _from_frame(source, "the table")
    else:
        sheet = _from_file(Path(source), wanted, conventions)
        pa.default_memory_pool().release_unused()
    table = Table(sheet, conventions)
    if joined := join_tags(table, wanted):
        table = Table(joined, conventions)
    return table.with_names(wanted)


def _from_file(path: Path, wanted: Sequence[str], conventions: Conventions) -> Sheet:
    try:
        if not path.is_file():
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        check_bytes(f"{path.name} holds", path.stat().st_size, MAX_BYTES)
        if path.name.startswith("~$"):
            raise InputError(
                f"{path.name} is Excel's note that a workbook is open, not the workbook."
            )
        if not is_table(path) and (kind := kind_of_file(path)):
            raise InputError(f"{path.name} is {kind}. A table must be CSV, Excel or Parquet.")
        with path.open("rb") as file:
            mark = file.read(4)
        # By content, since laboratory systems export text as .xls, and people rename workbooks.
        if mark in _WORKBOOK_MARKS:
            return read_workbook(path, wanted, conventions.sheet)
        if path.suffix.lower() == ".parquet":
            return _from_parquet(path)
        if mark.lower().lstrip(b"\xef\xbb\xbf") in (b"<htm", b"<!do", b"<?xm", b"<tab", b"<"):
            raise InputError(f"{path.name} is a web page or XML. Save it from Excel as .xlsx.")
        return read_csv(path, wanted, conventions.encoding, conventions.delimiter)
    except OSError as error:
        hint = " If another program has it open, close it there." * isinstance(
            error, PermissionError
        )
        raise InputError(f"Cannot read {path}: {error.strerror}.{hint}") from None


def _from_parquet(path: Path) -> Sheet:
    from pyarrow import parquet

    try:
        with path.open("rb") as file:
            stored = parquet.ParquetFile(file)
            about = stored.metadata
            check_shape(path.name, about.num_rows, about.num_columns)
            unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            check_bytes(f"{path.name} unpacks to", unpacked, MAX_BYTES)
            # Texts that repeat, such as the set-up of each reading, are held once.
            schema, first = stored.schema_arrow, about.row_group(0) if about.num_rows else None
            chunks = map(first.column, range(about.num_columns)) if first else ()
            texts = [
                chunk.path_in_schema
                for chunk in chunks
                if chunk.physical_type == "BYTE_ARRAY"
                and chunk.total_uncompressed_size < _REPEATED_BYTES * chunk.num_values
            ]
            coded = parquet.ParquetFile(file, read_dictionary=texts, pre_buffer=False).reader
            # Read together, the columns would all keep their packed bytes too.
            columns = [_without_nulls(coded.read_column(i)) for i in range(len(schema))]
        table = pa.Table.from_arrays(columns, schema.names, metadata=schema.metadata)
        del columns
        table.validate(full=True)
        frame = table.to_pandas(split_blocks=True, self_destruct=True, use_threads=False)
        return _from_frame(frame, path.name)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path.name} is damaged, or not a Parquet file.") from None


def _without_nulls(cells: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Return numbers with NaN for null, which pandas takes over without a second copy of all."""
    return pa.array(cells.to_numpy().copy()) if pa.types.is_floating(cells.type) else cells


def _from_frame(frame: pd.DataFrame, name: str) -> Sheet:
    has_names = any(frame.index.names) and not set(frame.index.names) & set(frame.columns)
    if has_names or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [Column(cells) for _, cells in frame.items()]
    headers = [Header(clean(str(header))) for header in frame.columns]
    return Sheet(name, headers, columns, np.arange(len(frame)) + 1)
