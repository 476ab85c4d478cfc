"""Inner splits, on which an estimator chooses its own settings."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frothscope.core import InputError

#: The fold of rows that are never held out.
NEVER = -1
#: A lone hold-out is one of this many parts.
PARTS = 4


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
