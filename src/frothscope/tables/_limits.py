"""How large a table may be."""

from frothscope.core import InputError

MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
#: A workbook's cells become Python objects, empty ones too.
MAX_WORKSHEET_CELLS = 20_000_000


def check_shape(name: str, rows: int, columns: int, *, max_cells: int = MAX_CELLS) -> None:
    """Refuse a table beyond the limits."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, max_cells, "cells"),
    ):
        if count > limit:
            raise InputError(f"{name} spans {count:,} {unit}; the limit is {limit:,}.")


def check_bytes(what: str, count: int, limit: int) -> None:
    """Refuse a file, or what it unpacks to, beyond a limit."""
    if count > limit:
        raise InputError(f"{what} {count / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB.")
