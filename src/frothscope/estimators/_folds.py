"""Splits that never put one group on both sides, for validation and for tuning alike."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frothscope.core import InputError

Indices = NDArray[np.intp]
Split = tuple[Indices, Indices]
_Marks = NDArray[np.bool_]

#: The fold of rows that are never held out.
NEVER = -1
#: A lone hold-out is one of this many parts.
PARTS = 4
# Forward validation scores the last three fifths, so that even its first fit has data.
_SCORED_SHARE = 0.6
# Labels are alike while their autocorrelation stays above this.
_ALIKE = 0.35
# The gap on each side of a block of time takes no more than this share of the groups.
_MOST_GAP = 1 / 6


@dataclass(frozen=True)
class SplitRules:
    """What a split must respect, row by row."""

    groups: Indices
    #: Class codes, to be spread evenly over the folds.
    classes: Indices | None = None
    #: With times, training rows always precede test rows by at least `gap_s`.
    times_s: NDArray[np.float64] | None = None
    gap_s: float = 0.0
    #: With these times instead, each fold holds out a block of time, and keeps `gap_groups` on
    #: either side of it out of training too.
    seen_s: NDArray[np.float64] | None = None
    gap_groups: int = 0

    def take(self, rows: Indices) -> "SplitRules":
        return replace(
            self,
            groups=self.groups[rows],
            classes=None if self.classes is None else self.classes[rows],
            times_s=None if self.times_s is None else self.times_s[rows],
            seen_s=None if self.seen_s is None else self.seen_s[rows],
        )

    def in_blocks(self, seen_s: NDArray[np.float64], targets: NDArray[np.float64]) -> "SplitRules":
        """Return rules that hold out blocks of time, with a gap as long as `targets` stay alike."""
        groups = np.unique(self.groups, return_inverse=True)[1]
        means = np.column_stack([np.bincount(groups, t) / np.bincount(groups) for t in targets.T])
        gap = _alike_neighbours(means[np.argsort(_ranks(groups, seen_s))])
        return SplitRules(self.groups, self.classes, seen_s=seen_s, gap_groups=gap)


def _alike_neighbours(labels: NDArray[np.float64]) -> int:
    """Return over how many steps the rows of `labels`, in order of time, resemble each other."""
    centred, most = labels - labels.mean(axis=0), int(len(labels) * _MOST_GAP)
    for lag in range(1, most + 1):
        if np.vdot(centred[lag:], centred[:-lag]) <= _ALIKE * np.vdot(centred, centred):
            return lag - 1
    return most


def split(rules: SplitRules, *, folds: int, seed: int) -> list[Split]:
    """Return up to `folds` pairs of (training rows, test rows), neither of them empty."""
    _, first_rows, groups = np.unique(rules.groups, return_index=True, return_inverse=True)
    if len(first_rows) < 2:
        return []
    classes = np.zeros(len(groups), np.intp) if rules.classes is None else rules.classes
    if rules.times_s is not None:
        pairs = _forward(groups, rules.times_s, rules.gap_s, folds)
    elif rules.seen_s is not None:
        pairs = _blocks(groups, _ranks(groups, rules.seen_s), classes, rules.gap_groups, folds)
    else:
        rng = np.random.default_rng(seed)
        dealt = assign_folds(None, classes[first_rows], folds=folds, ordered=False, rng=rng)[groups]
        pairs = [(dealt != fold, dealt == fold) for fold in range(folds)]
    return [(np.flatnonzero(a), np.flatnonzero(b)) for a, b in pairs if a.any() and b.any()]


def group_codes(groups: ArrayLike | None, rows: int) -> NDArray[np.intp]:
    """Number the groups from 0, in the order of their last rows. None makes each row a group."""
    labels = np.arange(rows) if groups is None else np.asarray(groups)
    if labels.shape != (rows,):
        raise InputError(f"Expected a group for each of {rows} rows, not shape {labels.shape}.")
    _, rows_from_end, codes = np.unique(labels[::-1], return_index=True, return_inverse=True)
    return (-rows_from_end).argsort().argsort()[codes[::-1]]


def assign_folds(
    groups: ArrayLike | None, y: NDArray, *, folds: int, ordered: bool, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return the fold, from 0, in which each row is held out, or `NEVER`. Groups stay whole.

    Each fold spans the range of `y`, which steadies a score that rests on a few groups.
    One fold holds out a quarter of the groups. So does a time series, whatever `folds`: its latest.
    """
    codes = group_codes(groups, len(y))
    count = codes.max() + 1
    if count < 2:
        raise InputError(
            f"Tuning needs at least 2 groups, to hold one out; there is 1 (n_samples={len(y)})."
        )
    if ordered:
        return np.where(codes >= count - max(1, count // PARTS), 0, NEVER)
    parts = min(count, folds if folds > 1 else PARTS)
    ranked = np.lexsort((rng.random(count), np.bincount(codes, y) / np.bincount(codes)))
    deals = rng.permuted(np.tile(np.arange(parts), (-(-count // parts), 1)), axis=1)
    fold = np.empty(count, np.intp)
    fold[ranked] = deals.ravel()[:count]
    return np.where(fold < folds, fold, NEVER)[codes]


def _spans_s(groups: Indices, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each group's first time, and its last."""
    spans_s = np.tile([[np.inf], [-np.inf]], groups.max() + 1)
    np.minimum.at(spans_s[0], groups, times_s)
    np.maximum.at(spans_s[1], groups, times_s)
    return spans_s


def _ranks(groups: Indices, times_s: NDArray[np.float64]) -> Indices:
    """Return each group's place in time. Of groups with one time, the earlier rows come first."""
    first_rows = np.unique(groups, return_index=True)[1]
    return np.argsort(np.lexsort((first_rows, _spans_s(groups, times_s)[0])))


def _forward(
    groups: Indices, times_s: NDArray[np.float64], gap_s: float, folds: int
) -> list[tuple[_Marks, _Marks]]:
    starts_s, ends_s = _spans_s(groups, times_s)
    count = len(starts_s)
    scored = np.argsort(starts_s, kind="stable")[count - round(count * _SCORED_SHARE) :]
    return [
        (ends_s[groups] + gap_s < starts_s[block].min(), np.isin(groups, block))
        for block in np.array_split(scored, folds)
        if len(block)
    ]


def _blocks(
    groups: Indices, ranks: Indices, classes: Indices, gap: int, folds: int
) -> list[tuple[_Marks, _Marks]]:
    count, places = len(ranks), ranks[groups]
    # Whatever the number of folds, a third of the groups is left to train on.
    gap = min(gap, int(count * min(_MOST_GAP, (2 / 3 - 1 / folds) / 2)))
    pairs = [
        ((places < block[0] - gap) | (places > block[-1] + gap), np.isin(places, block))
        for block in np.array_split(np.arange(count), folds)
        if len(block)
    ]
    shares = (
        np.bincount(classes, train)[classes] / np.bincount(classes)[classes] for train, _ in pairs
    )
    if not classes.any() or all(share.min() >= 0.2 for share in shares):
        return pairs
    # A class that was filmed in one stretch would leave training whole. So cut each class in time.
    group_classes = classes[np.unique(groups, return_index=True)[1]]
    fold = np.empty(count, np.intp)
    for code in np.unique(group_classes):
        own = np.flatnonzero(group_classes == code)
        fold[own[np.argsort(ranks[own])]] = (np.arange(len(own)) * folds // len(own) + code) % folds
    return [(fold[groups] != number, fold[groups] == number) for number in range(folds)]
