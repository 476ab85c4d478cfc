"""A table that frothscope made itself, and so need not interpret."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.tables._cells.column import Column, Header, Sheet
from frothscope.tables._options import Conventions
from frothscope.tables._table import Table


class TypedTable(Table):
    """Columns that are what their types say: no layout is sought, and no number is a code."""

    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        headers = [Header(str(header)) for header in frame.columns]
        columns = [Column(cells) for _, cells in frame.items()]
        sheet = Sheet(name, headers, columns, np.arange(len(frame)) + 1)
        super().__init__(sheet, Conventions.of({}))

    def _numbers(self, column: str) -> NDArray[np.float64]:
        cells = self.stored(column)
        values = cells.stored_numbers if cells.is_numeric else None
        return super()._numbers(column) if values is None else values
