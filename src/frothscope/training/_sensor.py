"""From a dataset to a validated, calibrated sensor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from frothscope.core import InputError
from frothscope.models import (
    Calibrated,
    Calibration,
    Examples,
    Floats,
    Indices,
    InputMatrix,
    JointRange,
    KnownRange,
    LabelRange,
    Method,
    Scores,
    Sensor,
    Split,
    SplitRules,
    class_scores,
    number_scores,
    quantity_of,
    split,
)
from frothscope.prediction import Scorer, usual_name
from frothscope.training._dataset import Dataset
from frothscope.training._validation import Final, Fold, Relearn, Trial

#: Per fold, the names of its training groups and of its test groups.
Folds = list[tuple[set[str], set[str]]]

_PAPER_TEST_SHARE = 0.3
_ENOUGH_ROWS, _ENOUGH_LABELS = 50_000, 500
_RIDGE = Method("ridge")


@dataclass(frozen=True)
class Trained:
    sensor: Sensor
    #: The mean loss per held-out label, by which methods are ranked.
    loss: float
    #: The band network, if this training made its own.
    network: bytes | None


def plan_folds(dataset: Dataset, *, folds: int, seed: int) -> Folds:
    """Name each fold's groups, so that methods with other readings can share the folds."""
    names = dataset.truth.group_names[dataset.rows[dataset.present]]
    splits = split(dataset.examples.layout.take(dataset.present), folds=folds, seed=seed)
    return [(set(names[train]), set(names[test])) for train, test in splits]


def train_sensor(
    dataset: Dataset,
    target: str,
    method: Method,
    folds: Folds,
    *,
    relearn: Relearn | None,
    frame_split: bool,
    jobs: int | None,
    scheduler: str | None,
    progress: bool,
) -> Trained:
    """Validate `method` on `folds`, fit it to every row, and calibrate it on held-out errors."""
    examples, truth = dataset.examples, dataset.truth
    splits = _splits(dataset, folds)
    trial = Trial(
        method, examples, dataset.inputs.quantities(), *_baseline_columns(dataset), relearn
    )
    final, held_out = trial.run(splits, jobs=jobs, scheduler=scheduler, progress=progress)

    scored = np.concatenate([fold.rows for fold in held_out])
    scorer = Scorer(truth, dataset.rows[scored])
    level = dataset.level[scored, None]
    outputs = np.concatenate([fold.outputs for fold in held_out]) + level
    baselines = {usual_name(truth): _usual_outputs(dataset, splits)}
    if dataset.last_assay is not None:
        baselines["last assay"] = dataset.last_assay[scored, None]
    times_s = examples.layout.times_s
    record = scorer.record(
        outputs,
        baselines,
        None if times_s is None else times_s[scored],
        simpler={
            name: np.concatenate([fold.baselines[name] for fold in held_out]) + level
            for name in final.baselines
        },
        method=method.name,
        scheme=f"{len(splits)} folds, {_scheme(dataset)}",
        label_count=len(pd.unique(examples.labels)),
        group_count=len(pd.unique(examples.layout.groups)),
        row_count=len(dataset.rows),
        rivals={
            name: scorer.scores(
                np.concatenate([fold.candidates[name] for fold in held_out]) + level
            )
            for name in held_out[0].candidates
        },
        by_frame=_by_frame(trial, dataset) if frame_split else None,
        importance=_importance(held_out),
        convergence=final.fit.convergence,
        choices=final.fit.choices | {"best_single_input": final.single_input},
        training=_in_training(final, dataset),
        effects={} if truth.classes else _effects(final, dataset),
        notes=tuple(truth.notes),
    )
    if truth.classes:
        calibration = Calibration.of_classes(outputs, examples.targets[scored], scorer.labels)
    else:
        calibration = Calibration.of_number(
            outputs[:, 0] - truth.values[dataset.rows[scored]], scorer.labels
        )
    names, present = dataset.inputs.names, dataset.present
    latest = final.inputs.shape[1] // method.window * (method.window - 1)
    current = final.inputs.take(present).select(latest + np.arange(len(names)))
    if final.fit.ignores_exposure:  # so a dimmed lamp is no reason for doubt either
        is_lit = examples.follows_exposure
        current = current.changed(lambda block, _, at: np.where(is_lit[at], np.nan, block))
    sensor = Sensor(
        target=target,
        classes=truth.classes,
        inputs=dataset.inputs,
        main=Calibrated(predictor=final.fit.predictor, calibration=calibration),
        without_assays=_without_assays(dataset, splits) if dataset.inputs.uses_assays else None,
        known_range=KnownRange.of(current, names, examples.layout.groups[present]),
        joint_range=JointRange.of(
            current,
            names,
            examples.layout.take(present),
            examples.follows_exposure[: len(names)],
        ),
        label_range=None if truth.classes else LabelRange.of(truth.values[dataset.rows], target),
        is_of_parts=dataset.is_of_parts,
        baselines=final.baselines,
        usual=tuple(_usual(dataset, np.arange(len(dataset.rows)))),
        record=record,
    )
    return Trained(sensor, float(scorer.losses(outputs).mean()), final.network)


def ridge_scores(dataset: Dataset, *, folds: int, seed: int) -> Scores:
    """Validate the cheapest method, to compare one choice of inputs with another."""
    splits = _splits(dataset, plan_folds(dataset, folds=folds, seed=seed))
    scored, outputs = _ridge_held_out(dataset.examples, splits)
    return Scorer(dataset.truth, dataset.rows[scored]).scores(outputs + dataset.level[scored, None])


def _ridge_held_out(examples: Examples, splits: Sequence[Split]) -> tuple[Indices, Floats]:
    outputs = [
        _RIDGE.fit(examples.take(train)).predictor(examples.inputs.take(test))
        for train, test in splits
    ]
    return np.concatenate([test for _, test in splits]), np.concatenate(outputs)


def _scheme(dataset: Dataset) -> str:
    rules, by = dataset.examples.layout, f"by {dataset.truth.grouped_by}"
    if rules.times_s is not None:
        return f"forward in time with a gap of {rules.gap_s / 3600:.3g} h"
    return by if rules.seen_s is None else f"{by}, in blocks of time"


def _baseline_columns(dataset: Dataset) -> tuple[Indices, Indices]:
    """Return the columns that may be the single input, and those that need no camera."""
    names, quantities = dataset.inputs.names, dataset.inputs.quantities()
    latest = len(quantities) - len(quantities) // dataset.inputs.window + np.arange(len(names))
    latest = np.r_[latest, np.flatnonzero(~np.isin(quantities, [*map(quantity_of, names)]))]
    if not 0 < len(dataset.process_inputs) < len(names):
        return latest, np.empty(0, np.intp)
    froth = [quantity_of(name) for name in names if name not in dataset.process_inputs]
    return latest, np.flatnonzero(~np.isin(quantities, froth))


def _in_training(final: Final, dataset: Dataset) -> Scores:
    """Score the final fit on its own labels; in a long record, on every so many of them."""
    present = dataset.present
    labels = pd.factorize(dataset.examples.labels[present])[0]
    every = min(len(present) // _ENOUGH_ROWS, labels.max() // _ENOUGH_LABELS) or 1
    present = present[labels % every == 0]
    outputs = final.fit.predictor(final.inputs.take(present)) + dataset.level[present, None]
    return Scorer(dataset.truth, dataset.rows[present]).scores(outputs)


def _effects(final: Final, dataset: Dataset) -> dict[str, float]:
    """Move one named input from its lower to its upper quartile, with the others as they are."""
    inputs, quantities = final.inputs.take(dataset.present), dataset.inputs.quantities()
    sample, width = (
        inputs.at(slice(None, None, len(inputs) // 50 + 1)),
        len(quantities) // dataset.inputs.window,
    )
    effects = {}
    for i, name in enumerate(dataset.inputs.names):
        if quantity_of(name) != name:
            continue
        values = inputs.at(slice(None), slice(i, i + 1))
        if len(values := values[np.isfinite(values)]):
            is_it = np.arange(len(quantities)) % width == i
            moved = [np.where(is_it, q, sample) for q in np.quantile(np.sort(values), [0.25, 0.75])]
            outputs = final.fit.predictor(InputMatrix.of(np.vstack(moved)))
            lower, upper = outputs.reshape(2, -1).mean(axis=1)
            effects[name] = float(upper - lower)
    return effects


def _splits(dataset: Dataset, folds: Folds) -> list[Split]:
    groups, names = pd.factorize(dataset.truth.group_names[dataset.rows])
    rules, is_present = dataset.examples.layout, np.isin(np.arange(len(groups)), dataset.present)
    pairs = []
    for train_names, test_names in folds:
        in_train, in_test = (
            np.array([n in side for n in names])[groups] for side in (train_names, test_names)
        )
        # Earlier readings of any other group train too, if they come before the test.
        helps = ~is_present & ~in_test
        if rules.times_s is not None:
            helps &= rules.times_s + rules.gap_s < rules.times_s[in_test].min(initial=np.inf)
        pairs.append((np.flatnonzero(in_train | helps), np.flatnonzero(in_test & is_present)))
    splits = [
        (train, test) for train, test in pairs if len(pd.unique(groups[train])) > 1 and len(test)
    ]
    if sum(len(pd.unique(groups[test])) for _, test in splits) < 2:
        raise InputError("Too few labels lie far enough apart in time to validate a model.")
    return splits


def _usual(dataset: Dataset, rows: np.ndarray) -> Floats:
    """Return the mean label of `rows`, each label counting once."""
    firsts = rows[np.unique(dataset.examples.labels[rows], return_index=True)[1]]
    return (dataset.examples.targets[firsts] + dataset.level[firsts, None]).mean(axis=0)


def _usual_outputs(dataset: Dataset, splits: Sequence[Split]) -> Floats:
    """Return the best single answer; in a time series, as far as it was known.

    Holding labels out moves the mean of the rest away from them, which would be too easy to beat.
    """
    is_series = dataset.examples.layout.times_s is not None
    return np.concatenate(
        [
            np.tile(_usual(dataset, train if is_series else dataset.present), (len(test), 1))
            for train, test in splits
        ]
    )


def _importance(folds: Sequence[Fold]) -> dict[str, float]:
    errors = {
        name: np.mean([fold.scrambled[name] for fold in folds]) for name in folds[0].scrambled
    }
    intact = errors.pop("")
    growth = {name: float((error - intact) / (intact + 1e-12)) for name, error in errors.items()}
    return dict(sorted(growth.items(), key=lambda item: -item[1]))


def _by_frame(trial: Trial, dataset: Dataset) -> Scores:
    """Score the papers' random split of frames, in which test frames share their labels' videos."""
    examples = trial.examples
    rows = np.arange(len(dataset.rows))
    apart = replace(examples, labels=rows, layout=SplitRules(rows, examples.layout.classes))
    shuffled = np.random.default_rng(trial.method.seed).permutation(rows)
    test, train = np.split(shuffled, [max(1, round(len(rows) * _PAPER_TEST_SHARE))])
    outputs = replace(trial, examples=apart).fold(train, test).outputs
    truth = dataset.truth.values[dataset.rows[test]]
    if examples.is_class:
        return class_scores(truth, outputs.argmax(axis=1))
    return number_scores(truth, outputs[:, 0] + dataset.level[test])


def _without_assays(dataset: Dataset, splits: Sequence[Split]) -> Calibrated:
    """Fit the plain ridge model that stands in while no recent assay has arrived."""
    inputs = dataset.inputs.own(dataset.seen).take(dataset.rows)
    examples = replace(
        dataset.examples,
        inputs=inputs,
        targets=dataset.truth.values[dataset.rows, None],
        follows_exposure=np.zeros(inputs.shape[1], bool),
    )
    scored, outputs = _ridge_held_out(examples, splits)
    errors = (outputs - examples.targets[scored])[:, 0]
    calibration = Calibration.of_number(errors, examples.labels[scored])
    return Calibrated(predictor=_RIDGE.fit(examples).predictor, calibration=calibration)
