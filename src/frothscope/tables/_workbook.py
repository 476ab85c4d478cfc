"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from frothscope.core import InputError
from frothscope.tables._cells.column import Column, Sheet, cell_text
from frothscope.tables._cells.text import fold
from frothscope.tables._heading import HEAD_ROWS, Heading, find_heading
from frothscope.tables._layout import tidy
from frothscope.tables._limits import (
    MAX_WORKBOOK_BYTES,
    MAX_WORKSHEET_CELLS,
    check_bytes,
    check_shape,
)
from frothscope.tables._percent import percent_cells

#: The part in which Excel keeps an .xlsx that has a password. Calamine takes some for damaged.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class _Worksheet(NamedTuple):
    rows: list[list[Any]]
    #: First and last (row, column) of each block of merged cells.
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    heading: Heading


def read_workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> Sheet:
    """Return the named worksheet, or else the one that holds the `wanted` columns."""
    data = path.read_bytes()
    with _faults(path.name):
        if not data.startswith(b"PK") and _ENCRYPTED in data:
            raise PasswordError
        archive = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        unpacked = sum(member.file_size for member in archive.infolist()) if archive else 0
        check_bytes(f"{path.name} unpacks to", unpacked, MAX_WORKBOOK_BYTES)
        is_xlsx = archive is not None and "xl/workbook.xml" in archive.namelist()
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        shown = [s.name for s in worksheets if s.visible == SheetVisibleEnum.Visible]
        named = [s.name for s in worksheets if sheet and fold(s.name) == fold(sheet)][:1]
        loaded = {
            title: worksheet
            for title in named or shown
            if (worksheet := _load(book, title, path.name, wanted, is_xlsx))
        }
        # The name may be meant for another workbook, if this one leaves no choice.
        if sheet and not named and _best(loaded, ())[1:]:
            message = f"{path.name} has no worksheet {sheet!r}, only {_list(shown)}."
            raise InputError(message, parameter="sheet")
        title = _choose(path.name, loaded, wanted)
        chosen = loaded[title]
        if archive and is_xlsx:
            _scale_percentages(chosen.rows, percent_cells(archive, title))
        _fill_merged(chosen)
    heading = chosen.heading
    body = chosen.rows[heading.end :]
    columns = [Column.of([row[i] for row in body]) for i in range(len(heading.headers))]
    name = f"{path.name} [{title}]" if len(shown) > 1 else path.name
    row_numbers = np.arange(len(body)) + heading.end + 1
    return tidy(Sheet(name, heading.headers, columns, row_numbers, None, not is_xlsx), heading)


@contextmanager
def _faults(name: str) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise InputError(f"{name} is locked with a password. Save a copy without one.") from None
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        if "limit exceeded" in str(error):
            raise InputError(
                f"{name} spans over {MAX_WORKSHEET_CELLS:,} cells, the limit."
            ) from None
        raise InputError(f"{name} is damaged, or not an Excel or OpenDocument workbook.") from None


def _load(
    book: CalamineWorkbook, title: str, name: str, wanted: Sequence[str], with_merged: bool
) -> _Worksheet | None:
    worksheet = book.get_sheet_by_name(title, load_merged_cells=with_merged)
    if worksheet.start is None or worksheet.end is None:
        return None
    (top, _), (bottom, right) = worksheet.start, worksheet.end
    check_shape(name, bottom + 1, right + 1, max_cells=MAX_WORKSHEET_CELLS)
    rows = worksheet.to_python(skip_empty_area=False)
    head = [[cell_text(cell) for cell in row] for row in rows[top : top + HEAD_ROWS]]
    if (heading := find_heading(head, wanted)) is None:
        return None
    merged = worksheet.merged_cell_ranges if with_merged else None
    return _Worksheet(rows, merged or [], replace(heading, end=top + heading.end))


def _choose(name: str, worksheets: Mapping[str, _Worksheet], wanted: Sequence[str]) -> str:
    if not worksheets:
        raise InputError(f"{name} is empty.")
    best = _best(worksheets, wanted)
    if len(best) == 1:
        return best[0]
    lack = f", and none has {_list(wanted)}" * bool(
        wanted and not _count(worksheets[best[0]], wanted)
    )
    raise InputError(f"{name} has the tables {_list(best)}{lack}. Choose one.", parameter="sheet")


def _best(worksheets: Mapping[str, _Worksheet], wanted: Sequence[str]) -> list[str]:
    """Return the worksheets with most of the wanted columns. A page of notes is no rival."""
    merit = {
        title: (
            _count(worksheet, wanted),
            len(worksheet.rows) > worksheet.heading.end,
            sum(bool(header.name) for header in worksheet.heading.headers) > 1,
        )
        for title, worksheet in worksheets.items()
    }
    return [title for title in merit if merit[title] == max(merit.values())]


def _count(worksheet: _Worksheet, wanted: Sequence[str]) -> int:
    names = {
        fold(n) for header in worksheet.heading.headers for n in (header.name, *header.aliases)
    }
    return len(names.intersection(map(fold, wanted)))


def _scale_percentages(rows: list[list[Any]], cells: Iterator[tuple[int, int]]) -> None:
    """Give each cell the value that the user sees, as saving the sheet as CSV does."""
    for row, column in cells:
        if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float):
            rows[row][column] = float(Decimal(f"{rows[row][column]:.15g}") * 100)


def _fill_merged(worksheet: _Worksheet) -> None:
    """A cell that is merged down over several rows holds for each of them."""
    for (top, left), (bottom, _) in worksheet.merged:
        if top >= worksheet.heading.end and left < len(worksheet.heading.headers):
            for row in worksheet.rows[top + 1 : bottom + 1]:
                row[left] = worksheet.rows[top][left]


def _list(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names))
