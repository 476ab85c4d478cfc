"""The RVFLN's read-out: ridge regression with a free intercept, and its held-out errors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from frothscope.estimators._folds import NEVER
from frothscope.estimators.rvfln._random_layer import Array

#: Penalties to choose from, as shares of the columns' total sum of squares.
PENALTY_SHARES = np.logspace(1, -9, 21)


def ridge(columns: Array, targets: Array, alpha: float) -> tuple[Array, Array]:
    """Return coefficients (columns, outputs) and intercepts (outputs,)."""
    centre = columns.mean(axis=0)
    centred = columns - centre
    if len(centred) < len(centre):
        coefficients = centred.T @ _solve(centred @ centred.T, targets - targets.mean(0), alpha)
    else:
        coefficients = _solve(centred.T @ centred, centred.T @ (targets - targets.mean(0)), alpha)
    return coefficients, targets.mean(axis=0) - centre @ coefficients


def best_penalty(columns: Array, targets: Array, fold: NDArray[np.intp]) -> float:
    """Return the penalty with the least held-out error."""
    alphas = PENALTY_SHARES * (columns.var(axis=0).sum() * len(columns) or 1)
    return float(alphas[held_out_errors(columns, targets, fold, alphas).sum(axis=1).argmin()])


def held_out_errors(
    columns: Array, targets: Array, fold: NDArray[np.intp], alphas: Sequence[float] | Array
) -> NDArray[np.float64]:
    """Return (alphas, rows): each row's mean squared error when its fold is left out of the fit.

    Rows that are never held out have zero. The rows are multiplied out once, whatever the number
    of folds and penalties, since each fit's sums are the total less those of its fold.
    """
    columns = columns - columns.mean(axis=0)
    if 1.5 * len(columns) < columns.shape[1]:
        # A rotation changes no ridge fit, and this one leaves only as many columns as rows.
        # It pays for itself only if that is far fewer.
        columns = np.transpose(np.linalg.qr(columns.T, mode="r"))
    width = columns.shape[1]
    table = np.hstack(
        [columns, np.ones((len(columns), 1)), targets - targets.mean(axis=0)], dtype=columns.dtype
    )
    blocks = {number: table[fold == number] for number in np.unique(fold)}
    sums = {number: block.T @ block for number, block in blocks.items()}
    total = sum(sums.values())
    errors = np.zeros((len(alphas), len(columns)))
    for number in blocks.keys() - {NEVER}:
        rest = total - sums[number]
        gram, moments = rest[: width + 1, : width + 1], rest[: width + 1, width + 1 :]
        seen, truth = blocks[number][:, : width + 1], blocks[number][:, width + 1 :]
        for row, alpha in zip(errors, alphas, strict=True):
            penalties = np.append(np.full(width, alpha), 0)
            misses = seen @ _solve(gram, moments, penalties) - truth
            row[fold == number] = np.square(misses).mean(axis=1)
    return errors


def _solve(gram: Array, right: Array, penalties: Array | float) -> Array:
    system = gram.copy()
    # Below this floor, rounding in `gram` could leave the system with no Cholesky factor.
    floor = 4 * np.finfo(gram.dtype).eps * np.trace(gram)
    system.flat[:: len(system) + 1] += np.maximum(penalties, floor)
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)
