"""`identify`: opens tables, recordings or a plant's history, and finds the settings' effects."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from frothscope.advice.dynamics import CellTables, Identified, identify_tables
from frothscope.analysis import SourceOptions, analyze, catalogue
from frothscope.core import InputError, View
from frothscope.labels import JoinRule
from frothscope.prediction import Data, Reader, ReadOptions, Sheet
from frothscope.sources import expand_patterns
from frothscope.tables import column_names, is_table, read_table


def identify(
    data: Data | Sequence[pd.DataFrame],
    *,
    vary: str | Sequence[str],
    target: str,
    time: str | None = None,
    labels: Sheet | None = None,
    camera: str | None = None,
    time_zone: str | None = None,
    end: datetime | None = None,
    assays: bool = False,
    same_row: bool = False,
    view: View | None = None,
    **options: Unpack[ReadOptions],
) -> Identified:
    """Find how a grade or a froth quantity responds to each setting: gain, delay, time constant.

    Parameters
    ----------
    data : paths or DataFrames
        Tables through time, recordings with clock times, or a plant file for its history.
    vary : str or sequence of str
        The settings. A trial's reagent is 0 and 1, or off and on. A measured disturbance, such as
        the feed rate, may stand among them.
    target : str
        The grade or the froth quantity that responds.
    time : str, optional
        The column of times, where a table has several. An assay's time is its sample's.
    tags, labels : path or DataFrame, optional
        Further tables, such as the historian's and the laboratory's. Each keeps its own times.
    camera : str, optional
        Where the data hold several.
    time_zone : str, optional
        For times that state none, if others do.
    start, end : datetime, optional
        The part of a plant's history to use.
    assays : bool
        Take a grade from a plant's assays, not from its estimates.
    same_row : bool
        A row's target may answer to that row's settings, as where rows are a shift's means. It is
        wrong where a controller or an operator acts on the target within one row.
    view : View, optional
        For recordings.
    """
    reader = Reader(**options)
    tags = reader.tags
    wanted = [target, *(vary.split(",") if isinstance(vary, str) else vary)]
    given: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    sheets = [one for one in (*given, tags, labels) if isinstance(one, pd.DataFrame)]
    named = [one for one in given if not isinstance(one, pd.DataFrame)]
    paths = expand_patterns(named) if named else []
    files = [
        *filter(is_table, paths),
        *(Path(p) for p in (tags, labels) if isinstance(p, str | Path)),
    ]
    tables = [reader.table(sheet, wanted) for sheet in (*files, *sheets)]
    notes: list[str] = []
    plants = [path for path in paths if path.suffix.lower() == ".toml"]
    sources = [path for path in paths if not is_table(path) and path not in plants]
    if (end or assays or (reader.start and not sources)) and not plants:
        raise InputError("These are for a plant's history.", parameter=("start", "end", "assays"))
    for path in plants:
        from frothscope.live import Plant, cell_record

        plant = Plant.from_toml(path, need_secrets=False)
        # A setting may instead come from one of the tables.
        own = [name for name in column_names(vary, tables) if not any(t.has(name) for t in tables)]
        frames, told = cell_record(
            plant, camera, target, own, start=reader.start, end=end, assays=assays
        )
        tables += map(read_table, frames)
        notes += told
        time_zone = time_zone or plant.time_zone
    failures: dict[str, str] = {}
    if sources:
        readings = analyze(sources, view=view, **_source_options(options))
        failures = readings.attrs["failures"]
        tables.append(read_table(readings))
    if not tables:
        raise InputError("Give a table, recordings or a plant file.", parameter="data")
    cell = CellTables(tables, JoinRule(time=time, time_zone=time_zone), camera)
    found = identify_tables(
        cell, target, column_names(vary, tables), froth=catalogue(), same_row=same_row
    )
    return replace(found, notes=[*found.notes, *notes], failures=failures)


def _source_options(options: ReadOptions) -> dict[str, Any]:
    return {k: v for k, v in options.items() if k in SourceOptions.__dataclass_fields__}
