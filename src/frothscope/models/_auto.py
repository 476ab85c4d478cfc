"""Choosing among the candidates, and blending them, by grouped validation of the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from frothscope.estimators import Indices, split
from frothscope.models._candidates import CANDIDATES, LONG, WIDE, LeastSquares
from frothscope.models._examples import Examples, Fit
from frothscope.models._matrix import Floats, InputMatrix
from frothscope.models._predictors import Blend, Mixture, Predictor, Standardiser

# In a long table, each fold is sure enough that fewer will do.
_INNER_FOLDS, _FEWER_FOLDS = 4, 2
# Rows of one label are much alike, so only further labels earn rows beyond the first limit.
_ENOUGH_FITTING_ROWS, _MAX_FITTING_ROWS = 6_000, 20_000
_BLEND_STEPS = 10
_TIE = 0.05
_WHOLE = "blend"
# Classes that texture alone tells apart this well are never judged by brightness.
_ENOUGH_ACCURACY = 0.8
# Two fits of a number are as good as each other within one standard error. So they are within
# this share of the labels' variance, if that adds no more than half to the squared error.
_AS_GOOD = 0.03


@dataclass(frozen=True)
class _Choice:
    columns: Indices
    settings: dict[str, int]
    shares: dict[str, float]
    #: The held-out outputs, and what they should have been.
    outputs: Floats
    truth: Floats

    @property
    def error_rate(self) -> float:
        return float(np.mean(self.outputs.argmax(axis=1) != self.truth.argmax(axis=1)))


def fit_candidates(
    examples: Examples, names: Sequence[str], *, seed: int, columns: Indices | None = None
) -> Fit:
    """Fit the named candidates to `columns`, each at its best setting, and blend them."""
    examples, fill = examples.filled()
    most = np.clip(len(np.unique(examples.labels)), _ENOUGH_FITTING_ROWS, _MAX_FITTING_ROWS)
    examples = _spaced(_condensed(examples), most)
    choosing = _spaced(examples, LONG)
    everything = np.arange(examples.inputs.shape[1]) if columns is None else columns
    steady = everything[~examples.follows_exposure[everything]]
    if not 0 < len(steady) < len(everything):
        weighted = [(_choose(choosing, everything, names, seed), 1.0)]
    else:
        weighted = _against_the_lamp(choosing, everything, steady, names, seed)
    blends = [_blends(examples, choice, seed) for choice, _ in weighted]

    def predictor(name: str) -> Predictor:
        first, *second = (fitted[name] for fitted in blends)
        if not second:
            return Predictor(fill=fill, function=first)
        mixture = Mixture(lit=first, steady=second[0], steady_share=weighted[1][1])
        return Predictor(fill=fill, function=mixture)

    choice, share = weighted[0]
    choices = {}
    if 0 < len(steady) < len(everything):
        used = "used" if share == 1 else f"used in {share:.0%} of the estimate"
        choices["brightness"] = "left out" if choice.columns is steady else used
    fit = Fit(predictor(_WHOLE), choices, ignores_exposure=choice.columns is steady)
    if len(names) == 1:
        return fit
    choices["blend"] = ", ".join(f"{share:.0%} {name}" for name, share in choice.shares.items())
    return replace(fit, candidates={name: predictor(name) for name in names if name != "mean"})


def _against_the_lamp(
    examples: Examples, everything: Indices, steady: Indices, names: Sequence[str], seed: int
) -> list[tuple[_Choice, float]]:
    """Return the fit of all inputs, that of the steady ones, or both, each with its share.

    A brighter lamp can look just like paler froth, so the lamp gets no more say than it earns.
    """
    without, groups = _choose(examples, steady, names, seed), len(set(examples.layout.groups))
    if examples.is_class:
        # Among many inputs and few labels, some tell the classes apart by luck.
        if without.error_rate + np.sqrt(without.error_rate / groups) <= 1 - _ENOUGH_ACCURACY:
            return [(without, 1.0)]
        lit = _choose(examples, everything, names, seed)
        return [(lit if lit.error_rate < 0.6 * without.error_rate else without, 1.0)]
    lit = _choose(examples, everything, names, seed)
    shares = np.linspace(0, 1, 21)
    errors = _errors(
        lit.outputs + shares[:, None, None] * (without.outputs - lit.outputs), lit.truth
    )
    slack = max(errors[0] * np.sqrt(2 / groups), min(_AS_GOOD * lit.truth.var(), errors[0] / 2))
    share = float(shares[errors <= errors[0] + slack].max())
    if share < 1 and errors[-1] > lit.truth.var():
        share = 0.0  # to lean on a fit that knows nothing would only flatten the estimates
    return [pair for pair in ((lit, 1 - share), (without, share)) if pair[1]]


def _blends(examples: Examples, choice: _Choice, seed: int) -> dict[str, Blend]:
    """Return the chosen blend, and each candidate alone."""
    inputs = examples.inputs.array()
    standardiser = _standardiser(inputs, choice.columns)
    problem = LeastSquares(standardiser(inputs), examples.targets, trees=200, seed=seed)
    parts = {
        name: next(islice(CANDIDATES[name](problem), setting, None))
        for name, setting in choice.settings.items()
    }
    return {
        name: Blend(
            standardiser=standardiser,
            parts=tuple(parts[part] for part in shares),
            shares=tuple(shares.values()),
        )
        for name, shares in ({_WHOLE: choice.shares} | {n: {n: 1.0} for n in parts}).items()
    }


def _choose(examples: Examples, columns: Indices, names: Sequence[str], seed: int) -> _Choice:
    folds = _INNER_FOLDS if len(examples.inputs) < LONG else _FEWER_FOLDS
    # A second gap inside the first would leave too few rows to choose by.
    splits = split(replace(examples.layout, gap_groups=0), folds=folds, seed=seed)
    splits = [(train, test) for train, test in splits if len(train) > 1]
    if not splits:  # too few groups to hold any out
        return _Choice(columns, dict.fromkeys(names, 0), {names[0]: 1.0}, *[examples.targets] * 2)
    held_out: dict[str, list[Floats]] = {name: [] for name in names}
    inputs = examples.inputs.array()
    for train, test in splits:
        standardiser = _standardiser(inputs[train], columns)
        known, unseen = standardiser(inputs[train]), standardiser(inputs[test])
        problem = LeastSquares(known, examples.targets[train], trees=40, seed=seed)
        for name in names:
            held_out[name].append(np.stack([part(unseen) for part in CANDIDATES[name](problem)]))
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
    return _Choice(columns, settings, shares, np.tensordot(weights, best, 1), truth)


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
    if examples.is_class:
        return kept
    return replace(kept, inputs=InputMatrix.of(examples.inputs.means_by(pieces)))


def _spaced(examples: Examples, most: int) -> Examples:
    rows = len(examples.inputs)
    return (
        examples if rows <= most else examples.take(np.linspace(0, rows - 1, most).astype(np.intp))
    )
