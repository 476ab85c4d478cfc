"""What ties an estimate to the input that it belongs to."""

import numpy as np
import pandas as pd

from frothscope.labels import dated_columns
from frothscope.prediction._rows import Rows
from frothscope.tables import Table


def places(rows: Rows, time: str | None, *, per_source: bool) -> pd.DataFrame:
    """Return the first columns of the estimates."""
    table, is_readings = rows.table, rows.is_readings
    if per_source:
        return pd.DataFrame({"source": pd.unique(table.text("source"))})
    columns: dict[str, object] = {}
    for name in filter(table.has, ("source", "frame", "time_s", "timestamp")):
        is_count = is_readings and name in ("frame", "time_s")
        columns[name] = table.numbers(name) if is_count else table.text_series(name)
    times = [time] if time and table.has(time) else []
    if not is_readings:
        times = [*dated_columns(table), *filter(table.holds_clocks, table.columns), *times]
    shown = set(map(table.find, columns))
    for name in map(table.find, times):
        if name not in shown:
            columns[name] = table.text_series(name)
    frame = pd.DataFrame(columns or {"row": np.arange(1, len(table) + 1)})
    return frame.astype({"frame": "Int64"}) if is_readings and "frame" in frame else frame


def with_empty_rows(estimates: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Put back the rows that reading left out, so that the estimates line up beside the table."""
    positions = table.row_numbers - table.row_numbers[0]
    if positions[-1] < len(table):
        return estimates
    lined_up = estimates.set_axis(positions).reindex(range(positions[-1] + 1))
    empty = ~lined_up.index.isin(positions)
    for name, text in (("status", "bad"), ("reason", "the row holds no data")):
        lined_up.loc[empty, lined_up.filter(regex=f"(^|_){name}$").columns] = text
    return lined_up.assign(row=lined_up.index + 1) if "row" in lined_up else lined_up
