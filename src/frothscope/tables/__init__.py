"""Sheets as people bring them, and tables as spreadsheets open them."""

from frothscope.tables._cells.text import fold
from frothscope.tables._moments import read_moments
from frothscope.tables._names import column_names
from frothscope.tables._options import SheetOptions
from frothscope.tables._read import is_table, read_table
from frothscope.tables._table import Table
from frothscope.tables._typed import TypedTable
from frothscope.tables._write import check_table_path, write_table

__all__ = [
    "SheetOptions",
    "Table",
    "TypedTable",
    "check_table_path",
    "column_names",
    "fold",
    "is_table",
    "read_moments",
    "read_table",
    "write_table",
]
