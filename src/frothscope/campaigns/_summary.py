"""One row for each recording, or for each row of a sheet."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from frothscope.analysis import band_network, measure_recordings, period_s
from frothscope.core import (
    InputError,
    PathLike,
    Recipe,
    Setup,
    SourceError,
    View,
    counts_in_mean,
    load_recipe,
)
from frothscope.labels import Duration, JoinRule, Samples, join, without_partner
from frothscope.models import Indices, quantity_of
from frothscope.prediction import Data, Opened, Reader, ReadOptions, Rows, Sheet
from frothscope.sources import Recording
from frothscope.tables import Table

_log = logging.getLogger(__name__)

_PLACES = {"source", "camera", "recipe", "setup", "frame", "time_s", "timestamp", "flags", "reason"}


def summarize(
    data: Data,
    *,
    labels: Sheet | None = None,
    key: str | None = None,
    time: str | None = None,
    sample_window: Duration | None = None,
    lag: Duration | None = None,
    time_zone: str | None = None,
    view: View | None = None,
    recipe: Recipe | PathLike = "default",
    every_s: float | None = None,
    weights: PathLike | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Return each quantity's median, spread and usable count, for each recording.

    Parameters
    ----------
    data : DataFrame, path or sequence of paths
        Recordings, or readings from `analyze`.
    labels : path or DataFrame, optional
        With a sheet, there is one row for each of its rows, which keeps its columns.
    key, time, sample_window, lag, time_zone
        How the sheet is joined; see `train`.
    view, recipe, every_s, weights
        How to measure recordings; see `analyze`.
    **options
        See `ReadOptions`.

    Returns
    -------
    DataFrame
        The median under the quantity's own name, the interquartile range under `<name>_spread`,
        and the number of readings behind them under `<name>_count`.
    """
    reader = Reader(**options)
    rule = JoinRule.of(key, time, sample_window, lag, time_zone)
    sheet = None if labels is None else reader.table(labels, list(filter(None, [key, time])))
    setup = Setup(recipe=load_recipe(recipe), view=view or View(), every_s=period_s(every_s, False))
    rows, _ = open_readings(data, setup, reader, weights, is_labelled=sheet is None)
    rows.note_unused(view, every_s, False)
    if sheet is None:
        summary = _by_recording(rows)
    else:
        samples = join(rows.table, sheet, rule)
        for note in without_partner(rows.table, samples):
            _log.warning("%s", note)
        summary = samples.beside(by_sheet_row(rows, samples), rows.sources)
    summary.attrs["failures"] = dict(rows.failures)
    return summary


def open_readings(
    data: Data, setup: Setup, reader: Reader, weights: PathLike | None, *, is_labelled: bool
) -> tuple[Rows, list[Recording]]:
    """Return the readings, and the recordings. Only those that no table covers are measured."""
    opened = reader.open(data, [], is_labelled=is_labelled)
    covered = {
        name for table in opened.tables if table.has("source") for name in table.text("source")
    }
    unmeasured = [recording for recording in opened.recordings if recording.name not in covered]
    if setup == Setup() and opened.tables and (given := Rows(opened.tables[0], {}).setups):
        setup = given[0]  # unless told otherwise, measure the rest as the readings were

    def measure(recordings: list[Recording]) -> pd.DataFrame:
        return measure_recordings(recordings, setup, band_network(setup.recipe, weights), reader)

    # A recording that the readings lack has often failed before, which must not stop the rest.
    unreadable = {r.name: fault for r in unmeasured if opened.tables and (fault := _fault(r))}
    unmeasured = [recording for recording in unmeasured if recording.name not in unreadable]
    rows = Opened(opened.tables, unmeasured, opened.failures).rows(measure)
    return replace(rows, failures=rows.failures | unreadable), opened.recordings


def _fault(recording: Recording) -> str:
    try:
        recording.probe()
    except SourceError as error:
        return error.message
    return ""


def quantity_columns(table: Table) -> list[str]:
    """Return the columns of measured numbers, without the descriptors' thousands."""
    return [
        name
        for name in table.columns
        if name not in _PLACES
        and quantity_of(name) == name
        and table.kind(name) in ("number", "empty")
    ]


def usable_values(rows: Rows, names: Sequence[str], groups: Indices | None = None) -> pd.DataFrame:
    """Return some columns, empty in the readings that must not count for their group.

    The groups are the recordings, unless others are given.
    """
    counts = np.ones(len(rows.table), bool)
    if rows.is_readings and rows.table.has("flags"):
        groups = rows.table.stored("source").distinct()[1] if groups is None else groups
        counts = counts_in_mean(rows.flags, groups)
    values = np.empty((len(names), len(counts)))
    for column, name in zip(values, names, strict=True):
        column[:] = np.where(counts, rows.table.numbers(name), np.nan)
    return pd.DataFrame(values.T, columns=list(names), copy=False)


def by_sheet_row(rows: Rows, samples: Samples) -> pd.DataFrame:
    """Return the statistics of the readings that belong to each row of the sheet."""
    summary = _statistics(rows, samples.of_row, samples.count + 1)
    summary = summary.iloc[samples.of_sheet_row].reset_index(drop=True)  # -1 is the empty last
    return summary.assign(
        reason=_reasons(summary, rows, samples.sources_by_sheet_row(rows.sources))
    )


def _by_recording(rows: Rows) -> pd.DataFrame:
    if rows.sources is None:
        raise InputError(
            f"{rows.table.name} has no column 'source' to gather its rows by. Give a sheet.",
            parameter="labels",
        )
    groups, names = pd.factorize(rows.sources)
    sources = list(dict.fromkeys([*names, *rows.failures]))
    summary = _statistics(rows, groups, len(sources))
    summary.insert(0, "source", sources)
    return summary.assign(reason=_reasons(summary, rows, sources))


def _statistics(rows: Rows, groups: Indices, count: int) -> pd.DataFrame:
    """Return a row for each of `count` groups. Readings of group -1 belong to none."""
    names, every = quantity_columns(rows.table), range(count)
    values = usable_values(rows, names, groups)
    angles = [name for name in names if name.endswith("_deg")]
    least_deg = -180 * (values[angles] < 0).any()
    values[angles] = unwrapped_deg(values[angles], groups)
    grouped = values.groupby(groups)
    quartiles = grouped.quantile(shares := [0.25, 0.5, 0.75])
    low, median, high = (quartiles.xs(share, level=1).reindex(every) for share in shares)
    median[angles] = (median[angles] - least_deg) % 360 + least_deg
    counts = grouped.count().reindex(every, fill_value=0)
    columns = {"readings": np.bincount(groups[groups >= 0], minlength=count)}
    for name in names:
        columns[name] = median[name]
        columns[f"{name}_spread"] = (high[name] - low[name]).where(counts[name] > 1)
        columns[f"{name}_count"] = counts[name]
    flags = pd.Series(rows.table.text("flags") if rows.table.has("flags") else "", values.index)
    columns["flags"] = flags.groupby(groups).agg(_tally).reindex(every, fill_value="")
    return pd.DataFrame(columns)


def unwrapped_deg(angles_deg: pd.DataFrame, groups: Indices) -> pd.DataFrame:
    """Return angles within half a turn of their group's mean, since 359 and 1 are neighbours."""
    radians = np.radians(angles_deg)
    sines, cosines = (part(radians).groupby(groups).transform("mean") for part in (np.sin, np.cos))
    middle_deg = np.degrees(np.arctan2(sines, cosines)) % 360
    return middle_deg + (angles_deg - middle_deg + 180) % 360 - 180


def _tally(cells: pd.Series) -> str:
    counts = Counter(" ".join(cells).split())
    return ", ".join(f"{flag} ({count})" for flag, count in counts.most_common())


def _reasons(summary: pd.DataFrame, rows: Rows, sources: Sequence[str]) -> list[str]:
    """Say why a row has no values, or only those of a part of its recording."""
    usable = summary[[f"{name}_count" for name in quantity_columns(rows.table)]].any(axis=1)
    return [
        rows.failures.get(source)
        or ("" if some else "no usable reading" if count else "no readings")
        for source, count, some in zip(sources, summary["readings"], usable, strict=True)
    ]
