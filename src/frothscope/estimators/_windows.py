"""The recent past of each row."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frothscope.core import InputError


def causal_windows(X: ArrayLike, runs: ArrayLike | None, window: int) -> NDArray:
    """Return each row with the rows that led up to it, oldest first.

    Parameters
    ----------
    X : array-like of shape (rows, features)
    runs : array-like of shape (rows,), or None for one unbroken run
        History restarts wherever this changes. A run's first row stands in for the rows before it.
    window : int

    Returns
    -------
    ndarray of shape (rows, window, features)

    Examples
    --------
    >>> causal_windows([[1], [2], [3], [4]], ["a", "a", "a", "b"], 2)[..., 0].tolist()
    [[1, 1], [1, 2], [2, 3], [4, 4]]
    """
    table = np.asarray(X)
    if table.ndim != 2:
        raise InputError(f"Expected a table of (rows, features), not shape {table.shape}.")
    if window < 1:
        raise InputError(f"window must be at least 1, not {window}.")
    labels = np.zeros(len(table)) if runs is None else np.asarray(runs)
    if labels.shape != (len(table),):
        raise InputError(f"Expected a run for each of {len(table)} rows, not {labels.shape}.")
    rows = np.arange(len(table))
    run_starts = np.maximum.accumulate(rows * (labels != np.roll(labels, 1)))
    return table[np.maximum(rows[:, None] + np.arange(1 - window, 1), run_starts[:, None])]
