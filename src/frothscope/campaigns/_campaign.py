"""A sheet's tests, each with the medians of its readings."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from frothscope.campaigns._ranking import rank_by_class, rank_by_correlation
from frothscope.campaigns._roles import Roles
from frothscope.campaigns._summary import by_sheet_row, quantity_columns, unwrapped_deg
from frothscope.core import InputError
from frothscope.labels import (
    JoinRule,
    Samples,
    interval_columns,
    join,
    one_spelling,
    without_partner,
)
from frothscope.prediction import Rows
from frothscope.tables import Table

#: One bin of a histogram of patterns means nothing alone, and each would widen every interval.
_UNRANKED = ("texture_lbp", "least_diameter")


@dataclass(frozen=True)
class Campaign:
    """Each frame has a row for each sample that has readings, under the sample's number."""

    rows: Rows
    samples: Samples
    roles: Roles
    #: The doses, assays and classes. Repeated assays of a sample are averaged.
    labels: pd.DataFrame
    medians: pd.DataFrame
    #: Its `name` in a figure, its `source` if it has only one, and its `readings` and `flags`.
    about: pd.DataFrame
    #: For each of the labels' columns, the quantities that go with it, the strongest first.
    rankings: dict[str, pd.DataFrame]
    notes: list[str]

    @property
    def sheet(self) -> Table:
        return self.samples.sheet


def read_campaign(rows: Rows, sheet: Table, rule: JoinRule, roles: Roles) -> Campaign:
    """Join readings to a sheet, and rank the quantities against each of its `roles`."""
    numeric = [*roles.assays, *roles.doses]
    samples = join(rows.table, sheet, rule, skip=[*numeric, *roles.classes])
    notes = without_partner(rows.table, samples)
    summary = by_sheet_row(rows, samples)
    summary["source"] = samples.sources_by_sheet_row(rows.sources)
    summary["name"] = _names(samples, summary["source"])
    of_sample = pd.Series(samples.of_sheet_row).where(summary["readings"] > 0).astype("Int64")
    if of_sample.isna().all():
        raise InputError(" ".join([f"No row of {sheet.name} has readings.", *notes]))
    cells = pd.DataFrame(sheet.number_block(numeric), columns=numeric)
    for name in roles.classes:
        cells[name] = pd.Series(one_spelling(sheet.text(name))).replace("", None)
    how = dict.fromkeys(numeric, "mean") | dict.fromkeys(roles.classes, "first")
    if not how:
        raise InputError(f"No column of {sheet.name} holds an assay or a dose.", parameter="target")
    labels = cells.groupby(of_sample, sort=False).agg(how)
    summary = summary.groupby(of_sample, sort=False).first()
    names = [name for name in quantity_columns(rows.table) if not name.startswith(_UNRANKED)]
    medians = summary[names].dropna(axis=1, how="all")
    angles = [name for name in medians if name.endswith("_deg")]
    medians[angles] = unwrapped_deg(medians[angles], np.zeros(len(medians), np.intp))

    tests = _independent_tests(labels, roles, summary["source"], samples)
    if tests.nunique() < len(tests):
        notes.append(f"The {len(tests)} samples count as {tests.nunique()} independent tests.")
    rankings = {name: rank_by_correlation(medians, labels[name], tests) for name in numeric}
    rankings |= {name: rank_by_class(medians, labels[name], tests) for name in roles.classes}
    for (
        name
    ) in roles.classes:  # in the order of the quantity that parts them best: low, medium, high
        strongest = medians[rankings[name].index[:1]].sum(axis=1)
        order = strongest.groupby(labels[name]).median().sort_values(kind="stable").index
        labels[name] = pd.Categorical(labels[name], order)
    about = summary[["name", "source", "readings", "flags"]]
    return Campaign(rows, samples, roles, labels, medians, about, rankings, notes)


def _independent_tests(
    labels: pd.DataFrame, roles: Roles, sources: pd.Series, samples: Samples
) -> pd.Series:
    """Give one code to the concentrates of a recording, and to videos that share their assays."""
    if samples.how == "interval" and samples.named:
        return sources
    if roles.assays:
        return labels.groupby(list(labels), dropna=False).ngroup()
    return labels.index.to_series()


def _names(samples: Samples, sources: pd.Series) -> list[str]:
    sheet = samples.sheet
    if not samples.named:
        return [f"row {number}" for number in sheet.row_numbers]
    names = [source.removesuffix(PurePosixPath(source).suffix) for source in sources]
    if samples.how == "interval" and (interval := interval_columns(sheet)):
        spans = np.transpose([sheet.text(column) for column in interval])
        names = [
            f"{name} {start} to {end}" for name, (start, end) in zip(names, spans, strict=True)
        ]
    return names
