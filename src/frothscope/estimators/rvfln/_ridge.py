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
        # All penalties below the floor are alike, and need one solution.
        distinct, which = np.unique(np.maximum(alphas, _floor(gram)), return_inverse=True)
        solutions = (_solve(gram, moments, np.append(np.full(width, a), 0)) for a in distinct)
        squares = np.array([np.square(seen @ solved - truth).mean(axis=1) for solved in solutions])
        errors[:, fold == number] = squares[which]
    return errors


def _solve(gram: Array, right: Array, penalties: Array | float) -> Array:
    system = gram.copy()
    system.flat[:: len(system) + 1] += np.maximum(penalties, _floor(gram))
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)


def _floor(gram: Array) -> np.floating:
    """Return the penalty below which rounding could leave the system with no Cholesky factor."""
    return 4 * np.finfo(gram.dtype).eps * np.trace(gram)
