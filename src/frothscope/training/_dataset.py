"""Rows and labels, joined into the examples for one target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from frothscope import labels
from frothscope.core import InputError, counts_in_mean, picture_doubt, picture_fault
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
from frothscope.prediction import MIN_GROUPS, Rows, Truth, delay_of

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
    #: The inputs that are not from the picture.
    process_inputs: list[str]
    #: Whether a recording has several labels, such as timed concentrates.
    is_of_parts: bool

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
    *,
    process_inputs: Sequence[str],
    delayed: Sequence[str],
    eras: Indices,
    rule: JoinRule,
    assay_delay_s: float | None,
    window: int,
) -> Dataset:
    """Choose the rows and inputs that can be used, and add their history.

    `columns` says of each input whether it changes with the lamp. Those that are `delayed` wait for
    the assay. Rows whose `eras` are not 0 were measured in an earlier way: they help to train,
    and decide nothing.
    """
    notes = list(truth.notes)
    labelled = np.isfinite(truth.values)
    if not labelled.any():
        lack = f"No row of the inputs found a value of {target!r} in {samples.sheet.name}."
        raise InputError(" ".join([lack, *truth.notes]))
    if (spoilt := labelled & ~counts_in_mean(rows.flags, samples.of_row)).any():
        flags = rows.flags[spoilt][0].split()
        reason = picture_fault(flags) or picture_doubt(flags)
        notes.append(f"{spoilt.sum()} readings are left out ({reason}).")
    labelled &= ~spoilt
    times_s = history = delay = None
    if samples.times_s is not None:
        times_s = np.append(samples.times_s, np.nan)[samples.of_row]
        labelled &= np.isfinite(times_s)
        history = History.of(times_s[labelled], assay_delay_s=assay_delay_s, lag_s=rule.lag_s)
    if history and assay_delay_s and delayed:
        delay = delay_of(rows.table, samples, delayed, assay_delay_s, history.period_s)
    history = None if truth.classes else history
    values = rows.values(list(columns), samples, rule, delay)

    present = labelled & (eras == 0)
    if times_s is not None and delay:  # nothing has arrived for the first rows
        present &= times_s >= times_s[labelled].min() + delay.delay_s + rule.lag_s
    missing = values.take(present).by_columns(lambda block: np.isnan(block).sum(axis=0))
    kept = missing <= _MOST_MISSING * present.sum()
    names = tuple(name for name, keep in zip(columns, kept, strict=True) if keep)
    if lacking := list(
        dict.fromkeys(quantity_of(n) for n, keep in zip(columns, kept, strict=True) if not keep)
    ):
        notes.append(f"Too often empty to be inputs: {labels.listed(lacking)}.")
    if not names:
        raise InputError(f"Nothing is left to learn from. {' '.join(notes)}")

    if delay:
        ages_s = {name: age_s for name, age_s in delay.most_ages_s.items() if name in names}
        delay = delay.model_copy(update={"most_ages_s": ages_s})
    inputs = Inputs(names=names, history=history, window=window, delay=delay)
    seen = replace(rows.observations(values.select(kept), inputs, target, samples, rule), eras=eras)
    matrix, past = inputs.whole(seen)
    if empty := int((present & ~seen.usable).sum()):
        notes.append(
            f"{empty} labelled rows are left out: over a quarter of their inputs are empty."
        )
    labelled &= seen.usable
    if past and times_s is not None and assay_delay_s:
        # Rows before the first result lack past assays; rows after their own result know it.
        usable = len(set(truth.label_names[labelled]))
        labelled &= np.isfinite(past.level) & (seen.times_s < times_s + assay_delay_s)
        if unassayed := usable - len(set(truth.label_names[labelled])):
            notes.append(
                f"{unassayed} labels are left out, as no recent assay had arrived by then."
            )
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
    targets = (
        np.eye(len(truth.classes))[codes]
        if truth.classes
        else (truth.values[chosen] - level)[:, None]
    )
    groups = pd.factorize(truth.group_names[chosen], sort=True)[0]
    rules = SplitRules(groups, codes, None if times_s is None else times_s[chosen], gap_s)
    examples = Examples(
        matrix.take(chosen),
        targets,
        pd.factorize(truth.label_names[chosen])[0],
        rules if truth.seen_s is None else rules.in_blocks(truth.seen_s[chosen], targets),
        np.array([columns.get(name, False) for name in inputs.quantities()]),
        eras[chosen],
    )
    labels_each = pd.Series(examples.labels).groupby(seen.recordings[chosen]).nunique()
    return Dataset(
        inputs,
        examples,
        replace(truth, notes=notes),
        seen,
        chosen,
        level,
        last_assay=past.last[chosen] if past else None,
        process_inputs=[name for name in names if name in process_inputs],
        is_of_parts=bool(
            rows.sources is not None
            and times_s is None
            and not truth.classes
            and labels_each.mean() >= 1.5
        ),
    )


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
