"""Choosing among the candidates, and blending them, by grouped validation of the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from frothscope.estimators import Indices, split
from frothscope.models._candidates import CANDIDATES, WIDE, LeastSquares
from frothscope.models._examples import Examples, Fit
from frothscope.models._predictors import Blend, Floats, Predictor, Standardiser
from frothscope.models._scores import mean_by

_INNER_FOLDS = 4
_MAX_CHOOSING_ROWS = 3_000
_MAX_FITTING_ROWS = 20_000
_BLEND_STEPS = 10
_TIE = 0.05
# Classes that texture alone tells apart this well are never judged by brightness.
_ENOUGH_ACCURACY = 0.8
# For a number, colour and brightness must remove this share of the squared error, and this share
# of the labels' variance.
_WORTH_THE_LAMP = 0.2, 0.02


@dataclass(frozen=True)
class _Choice:
    columns: Indices
    settings: dict[str, int]
    shares: dict[str, float]
    #: The share of wrong classes, or the squared error as a share of the labels' variance.
    error: float


def fit_candidates(
    examples: Examples, names: Sequence[str], *, seed: int, columns: Indices | None = None
) -> Fit:
    """Fit the named candidates to `columns`, each at its best setting, and blend them."""
    examples, fill = examples.filled()
    examples = _spaced(_condensed(examples), _MAX_FITTING_ROWS)
    choosing = _spaced(examples, _MAX_CHOOSING_ROWS)
    everything = np.arange(examples.inputs.shape[1]) if columns is None else columns
    steady = everything[~examples.follows_exposure[everything]]
    choices = {}
    if 0 < len(steady) < len(everything):
        choice = _choose(choosing, steady, names, seed)
        # Among many inputs and few labels, some tell the classes apart by luck.
        luck = np.sqrt(choice.error / len(set(choosing.layout.groups)))
        if not examples.is_class or choice.error + luck > 1 - _ENOUGH_ACCURACY:
            lit = _choose(choosing, everything, names, seed)
            share, least = (0.4, 0) if examples.is_class else _WORTH_THE_LAMP
            choice = lit if choice.error - lit.error > max(share * choice.error, least) else choice
        choices["brightness"] = "left out" if choice.columns is steady else "used"
    else:
        choice = _choose(choosing, everything, names, seed)

    standardiser = _standardiser(examples.inputs, choice.columns)
    problem = LeastSquares(standardiser(examples.inputs), examples.targets, trees=200, seed=seed)
    parts = {
        name: next(islice(CANDIDATES[name](problem), setting, None))
        for name, setting in choice.settings.items()
    }

    def blend(shares: dict[str, float]) -> Predictor:
        chosen = tuple(parts[name] for name in shares)
        function = Blend(standardiser=standardiser, parts=chosen, shares=tuple(shares.values()))
        return Predictor(fill=fill, function=function)

    fit = Fit(blend(choice.shares), choices, ignores_exposure=choice.columns is steady)
    if len(names) == 1:
        return fit
    choices["blend"] = ", ".join(f"{share:.0%} {name}" for name, share in choice.shares.items())
    alone = {name: blend({name: 1.0}) for name in names if name != "mean"}
    return replace(fit, candidates=alone)


def _choose(examples: Examples, columns: Indices, names: Sequence[str], seed: int) -> _Choice:
    # A second gap inside the first would leave too few rows to choose by.
    splits = split(replace(examples.layout, gap_groups=0), folds=_INNER_FOLDS, seed=seed)
    splits = [(train, test) for train, test in splits if len(train) > 1]
    if not splits:  # too few groups to hold any out
        return _Choice(columns, dict.fromkeys(names, 0), {names[0]: 1.0}, 1.0)
    held_out: dict[str, list[Floats]] = {name: [] for name in names}
    for train, test in splits:
        standardiser = _standardiser(examples.inputs[train], columns)
        inputs = standardiser(examples.inputs)
        problem = LeastSquares(inputs[train], examples.targets[train], trees=40, seed=seed)
        for name in names:
            held_out[name].append(np.stack([p(inputs[test]) for p in CANDIDATES[name](problem)]))
    truth = examples.targets[np.concatenate([test for _, test in splits])]
    grids = {name: np.concatenate(folds, axis=1) for name, folds in held_out.items()}
    settings = {name: int(_errors(grid, truth).argmin()) for name, grid in grids.items()}
    best = np.stack([grids[name][setting] for name, setting in settings.items()])

    # Greedy selection with replacement overfits less than weights fitted by least squares.
    counts, total = np.zeros(len(names)), np.zeros_like(truth)
    for step in range(1, _BLEND_STEPS + 1):
        pick = _errors((total + best) / step, truth).argmin()
        counts[pick] += 1
        total += best[pick]
    # Candidates that the folds cannot tell from the best share half of the blend evenly.
    errors = _errors(best, truth)
    tied = errors <= errors.min() * (1 + _TIE)
    weights = (counts / _BLEND_STEPS + tied / tied.sum()) / 2
    shares = {names[i]: float(weights[i]) for i in np.argsort(-weights) if weights[i]}
    blended = np.tensordot(weights, best, 1)
    if examples.is_class:
        error = np.mean(blended.argmax(axis=1) != truth.argmax(axis=1))
    else:
        error = np.mean((blended - truth) ** 2) / (truth.var() or 1)
    return _Choice(columns, settings, shares, float(error))


def _errors(estimates: Floats, truth: Floats) -> Floats:
    return ((estimates - truth) ** 2).mean(axis=(1, 2))


def _standardiser(inputs: Floats, columns: Indices) -> Standardiser:
    chosen = inputs[:, columns]
    centres, scales = chosen.mean(axis=0), chosen.std(axis=0)
    scales[scales <= 1e-9 * np.abs(centres)] = np.inf  # a constant scores zero ever after
    pairs, weights = np.empty((0, 2), np.intp), np.empty((0, 2))
    # Red and green rise together with the light; their difference is the mineral. Trees and
    # kernels miss such differences, but finding them takes several rows per input.
    if len(columns) <= WIDE and len(chosen) >= 4 * len(columns):
        scores = (chosen - centres) / scales
        first, second = np.triu_indices(len(columns), 1)
        correlations = (scores.T @ scores / len(scores))[first, second]
        close = np.flatnonzero((np.abs(correlations) > 0.8) & (np.abs(correlations) < 0.9999))
        close = close[np.argsort(-np.abs(correlations[close]))][: len(columns) // 2]
        pairs = np.c_[first[close], second[close]]
        weights = np.c_[np.ones(len(close)), -np.sign(correlations[close])]
        weights /= np.sqrt(2 - 2 * np.abs(correlations[close]))[:, None]
    return Standardiser(
        columns=columns, centres=centres, scales=scales, pairs=pairs, pair_weights=weights
    )


def _condensed(examples: Examples) -> Examples:
    """Give each label a few rows at most, so that a long recording does not outvote a short one."""
    _, labels, counts = np.unique(examples.labels, return_inverse=True, return_counts=True)
    rows_per_label = max(4, 400 // len(counts)) if examples.is_class else 4
    order = np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), np.intp)
    ranks[order] = np.arange(len(labels)) - (np.cumsum(counts) - counts)[labels[order]]
    pieces = labels * rows_per_label + ranks * rows_per_label // counts[labels]
    kept = examples.take(np.unique(pieces, return_index=True)[1])
    # A mean steadies a regression; a classifier must know how single readings scatter.
    return kept if examples.is_class else replace(kept, inputs=mean_by(pieces, examples.inputs))


def _spaced(examples: Examples, most: int) -> Examples:
    rows = len(examples.inputs)
    return (
        examples if rows <= most else examples.take(np.linspace(0, rows - 1, most).astype(np.intp))
    )
