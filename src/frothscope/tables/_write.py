"""Writing tables that spreadsheets and programs both read rightly."""

import csv
import io
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from frothscope.core import InputError, PathLike, atomic_path
from frothscope.tables._cells.column import cell_text
from frothscope.tables._cells.text import FORMULA_START

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767


def check_table_path(path: PathLike) -> None:
    """Raise unless `write_table` can take this name. Call it before any long work."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a .csv, .parquet or .xlsx file.")
    if path.suffix.lower() not in (".csv", ".parquet", ".xlsx"):
        raise InputError(f"{path} must end in .csv, .parquet or .xlsx.")


def write_table(content: pd.DataFrame | Iterable[pd.DataFrame], path: PathLike) -> None:
    """Write all of a table or nothing, in the format of the suffix, without the index.

    The table may come as one or more blocks of rows with the same columns and types. For CSV and
    Parquet, only one is held at a time. Text never becomes a formula: in CSV it gets an apostrophe
    in front, which `read_table` takes off again.
    """
    check_table_path(path)
    suffix = Path(path).suffix.lower()
    blocks = _blocks([content] if isinstance(content, pd.DataFrame) else content, suffix)
    write = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_xlsx}[suffix]
    with atomic_path(path) as scratch:
        write(blocks, scratch)


def _blocks(frames: Iterable[pd.DataFrame], suffix: str) -> Iterator[pa.Table]:
    rows = 0
    for frame in frames:
        rows += len(frame)
        if suffix == ".xlsx" and (rows > _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS):
            raise InputError(
                f"Excel holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns, and this table "
                f"reaches {rows:,} of {frame.shape[1]:,}. Write .parquet or .csv instead."
            )
        arrays = [_array(cells, suffix) for _, cells in frame.items()]
        yield pa.Table.from_arrays(arrays, names=[str(header) for header in frame.columns])


def _array(cells: pd.Series, suffix: str) -> pa.Array:
    """Return numbers, truth values, the times that the format can hold, or else text."""
    cells = cells.infer_objects()
    kind = cells.dtype.kind
    if kind == "f" and suffix != ".parquet":
        return pa.array(cells.to_numpy(np.float64, na_value=np.nan), from_pandas=True)
    holds_times = suffix == ".parquet" or (suffix == ".xlsx" and isinstance(cells.dtype, np.dtype))
    if kind in "fiub" or (kind == "M" and holds_times):
        return pa.array(cells, from_pandas=True)
    if isinstance(cells.dtype, pd.StringDtype) and cells.dtype.storage == "pyarrow":
        return pa.array(cells, pa.string())
    if pd.api.types.infer_dtype(cells) in ("floating", "integer", "mixed-integer-float"):
        return pa.array(pd.to_numeric(cells), from_pandas=True)
    texts = [cell_text(value) for value in cells.tolist()]
    return pa.array(texts, pa.string(), mask=cells.isna().to_numpy())


def _write_csv(blocks: Iterator[pa.Table], path: Path) -> None:
    is_ascii = True
    # In this order: on Windows, tempfile tries for ever in a folder that may not be written to.
    with path.open("wb") as file, tempfile.TemporaryFile(dir=path.parent) as body:
        for table in blocks:
            columns = table.columns
            for i, cells in enumerate(columns):
                if cells.type == pa.string():
                    is_ascii &= pc.all(pc.string_is_ascii(cells), min_count=0).as_py()
                    cells = pc.if_else(pc.equal(cells, ""), None, cells)
                    pattern = f"(?s)^({FORMULA_START}.*)"
                    columns[i] = pc.replace_substring_regex(cells, pattern, r"'\1")
            guarded = pa.Table.from_arrays(columns, names=table.column_names)
            arrow_csv.write_csv(guarded, body, arrow_csv.WriteOptions(include_header=False))
        header = io.StringIO()
        names = (re.sub(f"^(?={FORMULA_START})", "'", name) for name in table.column_names)
        csv.writer(header, lineterminator="\n").writerow(names)
        is_ascii &= header.getvalue().isascii()
        # Excel needs the mark to see UTF-8. Plain ASCII goes without, which suits more programs.
        file.write(header.getvalue().encode("ascii" if is_ascii else "utf-8-sig"))
        body.seek(0)
        shutil.copyfileobj(body, file)


def _write_parquet(blocks: Iterator[pa.Table], path: Path) -> None:
    from pyarrow import parquet

    first = next(blocks)
    texts = [field.name for field in first.schema if field.type == pa.string()]
    with (
        path.open("wb") as file,
        parquet.ParquetWriter(file, first.schema, use_dictionary=texts) as writer,
    ):
        for table in chain([first], blocks):
            writer.write_table(table)


def _write_xlsx(blocks: Iterator[pa.Table], path: Path) -> None:
    import xlsxwriter

    options = {
        "in_memory": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "use_zip64": True,
    }
    table, content = pa.concat_tables(blocks), io.BytesIO()
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        sheet.write_row(0, 0, table.column_names, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for i, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
            is_wide = cells.type == pa.string() or pa.types.is_timestamp(cells.type)
            sheet.set_column(i, i, max(len(name) + 2, 20 if is_wide else 10))
            sheet.write_column(1, i, cells.to_pylist())
    path.write_bytes(content.getbuffer())


def _write_text(sheet: Any, row: int, column: int, text: str, *style: object) -> int:
    """Write text as text, where XlsxWriter would see a formula or a link in it."""
    if len(text) > _EXCEL_CHARACTERS:
        raise InputError(f"An Excel cell holds {_EXCEL_CHARACTERS:,} characters. Write .parquet.")
    return sheet.write_string(row, column, text, *style) if text else 0
