"""From a dataset to a validated, calibrated sensor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from frothscope.core import InputError
from frothscope.models import (
    Calibrated,
    Calibration,
    Floats,
    KnownRange,
    Method,
    Scores,
    Sensor,
    Split,
    SplitRules,
    class_scores,
    number_scores,
    split,
)
from frothscope.prediction import Scorer, usual_name
from frothscope.training._dataset import Dataset
from frothscope.training._validation import Fold, Relearn, Trial

#: Per fold, the names of its training groups and of its test groups.
Folds = list[tuple[set[str], set[str]]]

_PAPER_TEST_SHARE = 0.3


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
    trial = Trial(method, examples, dataset.inputs.quantities(), relearn)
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
        # Holding labels out moves the training mean away from them, which makes it easy to beat.
        most_loss=scorer.constant_loss() if times_s is None else np.inf,
        method=method.name,
        scheme=f"{len(splits)} folds, "
        + (
            f"by {truth.grouped_by}"
            if times_s is None
            else f"forward in time with a gap of {examples.layout.gap_s / 3600:.3g} h"
        ),
        label_count=len(set(examples.labels)),
        group_count=len(set(examples.layout.groups)),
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
        choices=final.fit.choices,
        notes=tuple(truth.notes),
    )
    if truth.classes:
        calibration = Calibration.of_classes(outputs, examples.targets[scored], scorer.labels)
    else:
        calibration = Calibration.of_number(
            outputs[:, 0] - truth.values[dataset.rows[scored]], scorer.labels
        )
    names, present = dataset.inputs.names, dataset.present
    current = final.inputs.reshape(len(final.inputs), method.window, -1)[:, -1, : len(names)]
    if final.fit.ignores_exposure:  # so a dimmed lamp is no reason for doubt either
        current = np.where(examples.follows_exposure[: len(names)], np.nan, current)
    sensor = Sensor(
        target=target,
        classes=truth.classes,
        inputs=dataset.inputs,
        main=Calibrated(predictor=final.fit.predictor, calibration=calibration),
        without_assays=_without_assays(dataset, splits) if dataset.inputs.uses_assays else None,
        known_range=KnownRange.of(current[present], names, examples.layout.groups[present]),
        usual=tuple(_usual(dataset, np.arange(len(dataset.rows)))),
        record=record,
    )
    return Trained(sensor, float(scorer.losses(outputs).mean()), final.network)


def _splits(dataset: Dataset, folds: Folds) -> list[Split]:
    names = dataset.truth.group_names[dataset.rows]
    rules, is_present = dataset.examples.layout, np.isin(np.arange(len(names)), dataset.present)
    pairs = []
    for train_names, test_names in folds:
        in_train, in_test = (
            np.array([n in side for n in names]) for side in (train_names, test_names)
        )
        # Earlier readings of any other group train too, if they come before the test.
        helps = ~is_present & ~in_test
        if rules.times_s is not None:
            helps &= rules.times_s + rules.gap_s < rules.times_s[in_test].min(initial=np.inf)
        pairs.append((np.flatnonzero(in_train | helps), np.flatnonzero(in_test & is_present)))
    splits = [(train, test) for train, test in pairs if len(set(names[train])) > 1 and len(test)]
    if sum(len(set(names[test])) for _, test in splits) < 2:
        raise InputError("Too few labels lie far enough apart in time to validate a model.")
    return splits


def _usual(dataset: Dataset, rows: np.ndarray) -> Floats:
    """Return the mean label of `rows`, each label counting once."""
    firsts = rows[np.unique(dataset.examples.labels[rows], return_index=True)[1]]
    return (dataset.examples.targets[firsts] + dataset.level[firsts, None]).mean(axis=0)


def _usual_outputs(dataset: Dataset, splits: Sequence[Split]) -> Floats:
    return np.concatenate(
        [np.tile(_usual(dataset, train), (len(test), 1)) for train, test in splits]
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
    inputs = dataset.inputs.own(dataset.seen)[dataset.rows]
    examples = replace(
        dataset.examples,
        inputs=inputs,
        targets=dataset.truth.values[dataset.rows, None],
        follows_exposure=np.zeros(inputs.shape[1], bool),
    )
    ridge = Method("ridge")
    errors = [
        ridge.fit(examples.take(train)).predictor(inputs[test]) - examples.targets[test]
        for train, test in splits
    ]
    scored = np.concatenate([test for _, test in splits])
    calibration = Calibration.of_number(np.concatenate(errors)[:, 0], examples.labels[scored])
    return Calibrated(predictor=ridge.fit(examples).predictor, calibration=calibration)
