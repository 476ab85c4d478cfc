"""A picture's bubble sizes, binned for the chart."""

import numpy as np
from numpy.typing import ArrayLike

_SIZE_BINS = 16


def size_histogram(diameters: ArrayLike, weights: ArrayLike) -> dict[str, list[float]] | None:
    """Return round bin edges, and the percentage of the bubbles' area in each bin."""
    diameters, weights = np.asarray(diameters, float), np.asarray(weights, float)
    if not diameters.size:
        return None
    least = diameters.max() / _SIZE_BINS
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 2.5, 5, 10])
    step = steps[steps >= least][0]
    edges = step * np.arange(diameters.max() // step + 2)
    areas = np.histogram(diameters, edges, weights=weights * diameters**2)[0]
    return {"edges": edges.tolist(), "area_pct": (100 * areas / areas.sum()).tolist()}
