"""Rows and labels, joined into the examples for one target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from frothscope import labels
from frothscope.core import InputError
from frothscope.labels import JoinRule, Samples
from frothscope.models import (
    Examples,
    Floats,
    History,
    Indices,
    Inputs,
    Observations,
    SplitRules,
    quantity_of,
)
from frothscope.prediction import Rows, Truth

MIN_GROUPS = 4
# An input that is missing from more of the labelled rows than this is left out.
_MOST_MISSING = 0.3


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

    @property
    def present(self) -> Indices:
        """The examples that are measured as the model's inputs will be. Only these are scored."""
        eras = self.examples.eras
        return np.arange(len(self.rows)) if eras is None else np.flatnonzero(eras == 0)


def build_dataset(
    rows: Rows,
    samples: Samples,
    truth: Truth,
    target: str,
    columns: Mapping[str, bool],
    values: Floats,
    *,
    eras: Indices,
    rule: JoinRule,
    assay_delay_s: float | None,
    window: int,
) -> Dataset:
    """Choose the rows and inputs that can be used, and add their history.

    `columns` says of each column of `values` whether it changes with the lamp. Rows whose
    `eras` are not 0 were measured in an earlier way: they help to train, and decide nothing.
    """
    notes = list(truth.notes)
    labelled = np.isfinite(truth.values)
    if not labelled.any():
        lack = f"No row of the inputs found a value of {target!r} in {samples.sheet.name}."
        raise InputError(" ".join([lack, *truth.notes]))
    if (spoilt := labelled & (rows.faults != "")).any():
        notes.append(f"{spoilt.sum()} readings are left out ({rows.faults[spoilt][0]}).")
    labelled &= ~spoilt
    present = labelled & (eras == 0)
    kept = np.isnan(values[present]).sum(axis=0) <= _MOST_MISSING * present.sum()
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
        if not truth.classes:
            history = History.of(times_s[labelled], assay_delay_s=assay_delay_s, lag_s=rule.lag_s)
    inputs = Inputs(names=names, history=history, window=window)
    seen = replace(rows.observations(values[:, kept], inputs, target, samples, rule), eras=eras)
    matrix, past = inputs.whole(seen)
    labelled &= seen.usable
    if past and times_s is not None and assay_delay_s:
        # Rows before the first result lack past assays; rows after their own result know it.
        labelled &= np.isfinite(past.level) & (seen.times_s < times_s + assay_delay_s)
    chosen = np.flatnonzero(labelled)
    if len(earlier := chosen[eras[chosen] > 0]):
        notes.append(
            f"{len(earlier)} readings of {len(set(truth.label_names[earlier]))} labels were "
            "measured in an earlier way. They help to train, but the score and the status rest on "
            "the others."
        )
    _check_enough(truth, chosen[eras[chosen] == 0], target, notes)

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
        SplitRules(
            np.unique(truth.group_names[chosen].astype(str), return_inverse=True)[1],
            codes,
            None if times_s is None else times_s[chosen],
            gap_s,
        ),
        np.array([columns.get(name, False) for name in inputs.quantities()]),
        eras[chosen],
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
