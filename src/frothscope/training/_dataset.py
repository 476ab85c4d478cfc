"""Rows and labels, joined into the examples for one target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope import labels
from frothscope.core import InputError
from frothscope.evaluation import Indices, Layout
from frothscope.labels import JoinRule, Samples
from frothscope.models import Examples, Floats, History, Inputs, Observations, quantity_of
from frothscope.training._rows import Rows

MIN_GROUPS = 4
# An input that is missing from more of the labelled rows than this is left out.
_MOST_MISSING = 0.3

Texts = NDArray[np.object_]


@dataclass(frozen=True)
class Truth:
    """What the labels say of each row."""

    #: The number, or the class's code; NaN where a row has no label.
    values: Floats
    classes: tuple[str, ...] | None
    #: Rows of one label share a name; so do rows that a split must keep together.
    label_names: Texts
    group_names: Texts
    grouped_by: str
    notes: list[str]


@dataclass(frozen=True)
class Dataset:
    """The labelled, usable rows for one target."""

    inputs: Inputs
    examples: Examples
    truth: Truth
    seen: Observations
    #: Where the examples are among all rows.
    rows: Indices
    #: Added to a fit's output to give the estimate: the slow level of past assays, or zero.
    level: Floats
    last_assay: Floats | None


def read_truth(
    rows: Rows, samples: Samples, target: str, *, is_class: bool, group: str | None
) -> Truth:
    """Give each row its label, and decide which rows are one label and which one group."""
    notes = []
    classes = None
    if is_class:
        texts = labels.sample_texts(samples, target)
        classes = tuple(sorted(set(texts[samples.of_row[samples.of_row >= 0]]) - {""}))
        values = pd.Series(texts).map({name: i for i, name in enumerate(classes)}).to_numpy(float)
    else:
        values = labels.sample_numbers(samples, target)
        if samples.times_s is not None and samples.how != "name":
            held = labels.is_held(values, samples.times_s)
            values = np.where(held, np.nan, values)
            notes += [
                f"{held.sum()} values only repeat the assay before them, and are not labels."
            ] * bool(held.any())
    values = np.append(values, np.nan)[samples.of_row]

    sheet_rows = pd.Series(np.arange(len(samples.sheet))).groupby(samples.of_sheet_row).min()
    places = sheet_rows.map(samples.sheet.place).reindex(samples.of_row).to_numpy(object)
    sources = rows.sources
    label_names = sources if samples.how == "name" and sources is not None else places
    known = np.isfinite(values)
    if samples.how == "name" and sources is not None:
        if blank := sorted(set(sources[(samples.of_row >= 0) & ~known])):
            notes.append(f"The sheet has no {target!r} for {labels.listed(blank)}.")
        repeats = np.bincount(samples.of_sheet_row[samples.of_sheet_row >= 0]) > 1
        if not is_class and (twice := sorted(set(sources[known & repeats[samples.of_row]]))):
            notes.append(f"Repeated rows are averaged for {labels.listed(twice)}.")
    if group:
        group_names, grouped_by = _named_groups(rows, samples, group, known), group
    elif samples.times_s is not None:
        group_names, grouped_by = label_names, "label"
    elif sources is not None and (
        samples.how != "interval" or len(set(sources[known])) >= MIN_GROUPS
    ):
        group_names, grouped_by = sources, "recording"
    elif (
        samples.how == "row"
        and not is_class
        and MIN_GROUPS <= len(set(values[known])) < known.sum()
    ):
        # Frames of one test share its assay. Splitting them would score memory, not skill.
        group_names, grouped_by = values.astype(str).astype(object), "target value"
        notes.append("Rows with the same target value stay together. --group names other groups.")
    else:
        group_names, grouped_by = label_names, "label"
    if samples.how == "row" and samples.times_s is None:
        # A label that is copied down the rows of its group counts once.
        keys = pd.DataFrame({"group": group_names, "value": values})
        if grouped_by == "target value" and (np.diff(values[known]) == 0).mean() < 0.5:
            keys["run"] = np.cumsum(np.diff(values, prepend=np.nan) != 0)
        label_names = (
            pd.Series(places)
            .groupby([keys[c] for c in keys], dropna=False)
            .transform("first")
            .to_numpy(object)
        )
    return Truth(values, classes, label_names, group_names, grouped_by, notes)


def _named_groups(rows: Rows, samples: Samples, column: str, known: NDArray[np.bool_]) -> Texts:
    if rows.table.has(column):
        names = labels.one_spelling(rows.table.text(column))
    else:
        names = np.append(labels.sample_texts(samples, column), "")[samples.of_row]
    if (empty := np.flatnonzero(known & (names == ""))).size:
        sheet_row = np.argmax(samples.of_sheet_row == samples.of_row[empty[0]])
        raise InputError(f"{samples.sheet.place(int(sheet_row))} has a label but no {column!r}.")
    return names


def build_dataset(
    rows: Rows,
    samples: Samples,
    truth: Truth,
    target: str,
    columns: Mapping[str, bool],
    values: Floats,
    *,
    rule: JoinRule,
    assay_delay_s: float | None,
    window: int,
) -> Dataset:
    """Choose the rows and inputs that can be used, and add their history.

    `columns` says of each column of `values` whether it changes with the lamp.
    """
    notes = list(truth.notes)
    labelled = np.isfinite(truth.values)
    if not labelled.any():
        lack = f"No row of the inputs found a value of {target!r} in {samples.sheet.name}."
        raise InputError(" ".join([lack, *truth.notes]))
    if (spoilt := labelled & (rows.faults != "")).any():
        notes.append(f"{spoilt.sum()} readings are left out ({rows.faults[spoilt][0]}).")
    labelled &= ~spoilt
    kept = np.isnan(values[labelled]).sum(axis=0) <= _MOST_MISSING * labelled.sum()
    names = tuple(name for name, keep in zip(columns, kept, strict=True) if keep)
    if lacking := list(
        dict.fromkeys(quantity_of(n) for n, keep in zip(columns, kept, strict=True) if not keep)
    ):
        notes.append(f"Too often empty to be inputs: {labels.listed(lacking)}.")
    if not names:
        raise InputError(f"Nothing is left to learn from. {' '.join(notes)}")

    times_s = (
        None if samples.times_s is None else np.append(samples.times_s, np.nan)[samples.of_row]
    )
    history = None
    if times_s is not None:
        labelled &= np.isfinite(times_s)
        spacings_s = np.diff(np.unique(times_s[labelled]))
        if len(spacings_s) and not truth.classes:
            history = History(
                period_s=np.median(spacings_s), assay_delay_s=assay_delay_s, lag_s=rule.lag_s
            )
    inputs = Inputs(names=names, history=history, window=window)
    seen = rows.observations(values[:, kept], inputs, target, samples, rule)
    matrix, past = inputs.whole(seen)
    labelled &= seen.usable
    if past and times_s is not None and assay_delay_s:
        # Rows before the first result lack past assays; rows after their own result know it.
        labelled &= np.isfinite(past.level) & (seen.times_s < times_s + assay_delay_s)
    chosen = np.flatnonzero(labelled)
    _check_enough(truth, chosen, target, notes)

    level = past.level[chosen] if past else np.zeros(len(chosen))
    codes = truth.values[chosen].astype(np.intp) if truth.classes else None
    gap_s = max(
        (assay_delay_s or 0) + rule.lag_s + (rule.sample_window_s or 0),
        history.period_s if history else 0,
    )
    examples = Examples(
        matrix[chosen],
        np.eye(len(truth.classes))[codes]
        if truth.classes
        else (truth.values[chosen] - level)[:, None],
        pd.factorize(truth.label_names[chosen])[0],
        Layout(
            np.unique(truth.group_names[chosen].astype(str), return_inverse=True)[1],
            codes,
            None if times_s is None else times_s[chosen],
            gap_s,
        ),
        np.array([columns.get(name, False) for name in inputs.quantities()]),
    )
    last_assay = past.last[chosen] if past else None
    return Dataset(inputs, examples, replace(truth, notes=notes), seen, chosen, level, last_assay)


def _check_enough(truth: Truth, rows: Indices, target: str, notes: list[str]) -> None:
    groups = len(set(truth.group_names[rows]))
    if truth.classes and len(truth.classes) > min(
        labels.MAX_CLASSES, max(groups - 1, len(set(truth.label_names[rows])) - 1, MIN_GROUPS)
    ):
        raise InputError(
            f"{target!r} has {len(truth.classes)} different texts, such as {truth.classes[0]!r}: "
            "too many to be classes, and not numbers."
        )
    if groups < MIN_GROUPS:
        raise InputError(
            f"Validation needs at least {MIN_GROUPS} independent groups with a usable "
            f"{target!r}, and there are {groups} (by {truth.grouped_by}). {' '.join(notes)}".strip()
        )
    if np.ptp(truth.values[rows]) == 0:
        raise InputError(f"Every usable row has the same {target!r}, so there is nothing to learn.")
