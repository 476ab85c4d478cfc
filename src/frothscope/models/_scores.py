"""The papers' metrics."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: A metric that is undefined for the data, such as R2 of a constant, is None.
Scores = dict[str, float | None]


def number_scores(truth: NDArray[np.float64], estimates: NDArray[np.float64]) -> Scores:
    """Return r2, r, mse, rmse, mae, mape (a fraction), rpd and bias (estimate minus truth)."""
    errors = estimates - truth
    mse = np.mean(errors**2)
    with np.errstate(divide="ignore", invalid="ignore"):
        covariance = np.mean((truth - truth.mean()) * (estimates - estimates.mean()))
        truth_spread, estimate_spread, error_spread = map(_spread, (truth, estimates, errors))
        scores = {
            "r2": 1 - mse / truth_spread**2,
            "r": covariance / (truth_spread * estimate_spread),
            "mse": mse,
            "rmse": np.sqrt(mse),
            "mae": np.abs(errors).mean(),
            "mape": np.abs(errors / truth).mean(),
            "rpd": truth_spread / error_spread,
            "bias": errors.mean(),
        }
    return {name: float(score) if np.isfinite(score) else None for name, score in scores.items()}


def class_scores(truth: ArrayLike, estimates: ArrayLike) -> Scores:
    """Return accuracy and macro_f1, from class codes."""
    counts = confusion(truth, estimates)
    totals = counts.sum(axis=0) + counts.sum(axis=1)
    f1 = 2 * counts.diagonal()[totals > 0] / totals[totals > 0]
    return {"accuracy": float(counts.trace() / counts.sum()), "macro_f1": float(f1.mean())}


def confusion(truth: ArrayLike, estimates: ArrayLike, classes: int = 0) -> NDArray[np.intp]:
    """Return counts with a row per true class and a column per estimated one."""
    codes = np.array([truth, estimates], np.intp)
    size = max(classes, codes.max() + 1)
    return np.bincount(codes[0] * size + codes[1], minlength=size**2).reshape(size, size)


def mean_by(keys: ArrayLike, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the mean of the rows of `values` for each distinct key, in the keys' sorted order."""
    _, codes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), *values.shape[1:]))
    np.add.at(sums, codes, values)
    return (sums.T / counts).T


def _spread(values: NDArray[np.float64]) -> np.float64:
    """Return the standard deviation, and exactly zero for a constant."""
    return values.std() if np.ptp(values) > 1e-12 * np.abs(values).max() else np.float64(0)
