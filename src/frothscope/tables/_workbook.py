"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from frothscope.core import InputError
from frothscope.tables._column import Column, Sheet, cell_text
from frothscope.tables._layout import HEAD_ROWS, find_header, tidy
from frothscope.tables._limits import (
    MAX_WORKBOOK_BYTES,
    MAX_WORKSHEET_CELLS,
    check_bytes,
    check_shape,
)
from frothscope.tables._text import fold

#: The hidden worksheet in which `write_table` keeps metadata.
METADATA_SHEET = "frothscope"


def read_workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> Sheet:
    """Return the named worksheet, or else the one that holds the `wanted` columns."""
    with _faults(path.name):
        data = path.read_bytes()
        if zipfile.is_zipfile(io.BytesIO(data)):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            unpacked = sum(member.file_size for member in members)
            check_bytes(f"{path.name} unpacks to", unpacked, MAX_WORKBOOK_BYTES)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        titles = [s.name for s in worksheets if s.visible == SheetVisibleEnum.Visible]
        metadata = {}
        if METADATA_SHEET in set(book.sheet_names) - set(titles):
            metadata = {str(r[0]): str(r[-1]) for r in _cells(book, METADATA_SHEET, path.name)}
        if sheet is not None:
            named = [s.name for s in worksheets if fold(s.name) == fold(sheet)]
            if not named:
                raise InputError(f"{path.name} has no worksheet {sheet!r}, only {_list(titles)}.")
            titles = named[:1]
        grids = {title: _cells(book, title, path.name) for title in titles}
    found = {}
    for title, rows in grids.items():
        blank = next((i for i, row in enumerate(rows) if any(cell != "" for cell in row)), 0)
        head = [[cell_text(cell) for cell in row] for row in rows[blank : blank + HEAD_ROWS]]
        if (header := find_header(head, wanted)) is not None:
            found[title] = (blank + header, head[header])
    title = _choose(
        path.name, {t: (names, len(grids[t]) - n) for t, (n, names) in found.items()}, wanted
    )
    header, names = found[title]
    body = grids[title][header + 1 :]
    columns = [Column.of([row[i] for row in body]) for i in range(len(names))]
    name = f"{path.name} [{title}]" if len(worksheets) - bool(metadata) > 1 else path.name
    return tidy(Sheet(name, names, columns, np.arange(len(body)) + header + 2, None, metadata))


@contextmanager
def _faults(name: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise InputError(f"{name} is locked with a password. Save a copy without one.") from None
    except (InputError, PermissionError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in calamine is no Exception
        raise InputError(f"{name} is damaged, or not an Excel or OpenDocument workbook.") from None


def _cells(book: CalamineWorkbook, title: str, name: str) -> list[list[Any]]:
    worksheet = book.get_sheet_by_name(title, load_merged_cells=False)
    last_row, last_column = worksheet.end or (0, 0)
    check_shape(name, last_row + 1, last_column + 1, max_cells=MAX_WORKSHEET_CELLS)
    return worksheet.to_python(skip_empty_area=False)


def _choose(name: str, found: dict[str, tuple[list[str], int]], wanted: Sequence[str]) -> str:
    """Return the worksheet with most of the wanted columns. A page of notes is no rival."""
    if not found:
        raise InputError(f"{name} is empty.")
    merit = {
        title: (
            len(set(map(fold, wanted)) & set(map(fold, headers))),
            height > 1,
            sum(map(bool, headers)) > 1,
        )
        for title, (headers, height) in found.items()
    }
    best = [title for title in found if merit[title] == max(merit.values())]
    if len(best) > 1:
        if wanted and not merit[best[0]][0]:
            raise InputError(
                f"No worksheet of {name} has {_list(wanted)}. Choose one of {_list(best)} with --sheet."
            )
        raise InputError(f"{name} has several tables: {_list(best)}. Choose one with --sheet.")
    return best[0]


def _list(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))
