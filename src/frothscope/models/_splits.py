"""Splits that never put one group on both sides."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Split = tuple[Indices, Indices]

# Forward validation scores the last three fifths, so that even its first fit has data.
_SCORED_SHARE = 0.6


@dataclass(frozen=True)
class SplitRules:
    """What a split must respect, row by row."""

    groups: Indices
    #: Class codes, to be spread evenly over the folds.
    classes: Indices | None = None
    #: With times, training rows always precede test rows by at least `gap_s`.
    times_s: NDArray[np.float64] | None = None
    gap_s: float = 0.0

    def take(self, rows: Indices) -> "SplitRules":
        return SplitRules(
            self.groups[rows],
            None if self.classes is None else self.classes[rows],
            None if self.times_s is None else self.times_s[rows],
            self.gap_s,
        )


def split(layout: SplitRules, *, folds: int, seed: int) -> list[Split]:
    """Return up to `folds` pairs of (training rows, test rows), neither of them empty."""
    _, first_rows, groups = np.unique(layout.groups, return_index=True, return_inverse=True)
    if layout.times_s is not None:
        pairs = _forward(groups, layout.times_s, layout.gap_s, folds)
    else:
        order = np.random.default_rng(seed).permutation(len(first_rows))
        if layout.classes is not None:
            order = order[np.argsort(layout.classes[first_rows][order], kind="stable")]
        fold_of_row = (np.argsort(order) % folds)[groups]  # groups are dealt out like cards
        pairs = [(fold_of_row != fold, fold_of_row == fold) for fold in range(folds)]
    return [(np.flatnonzero(a), np.flatnonzero(b)) for a, b in pairs if a.any() and b.any()]


def _forward(
    groups: Indices, times_s: NDArray[np.float64], gap_s: float, folds: int
) -> list[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    count = groups.max() + 1
    starts_s, ends_s = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(starts_s, groups, times_s)
    np.maximum.at(ends_s, groups, times_s)
    scored = np.argsort(starts_s, kind="stable")[count - round(count * _SCORED_SHARE) :]
    return [
        (ends_s[groups] + gap_s < starts_s[block].min(), np.isin(groups, block))
        for block in np.array_split(scored, folds)
        if len(block)
    ]
