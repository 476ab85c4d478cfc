"""The library's results in the shapes that the pages draw."""

import base64
import threading
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from frothscope.reports import model_sections
from frothscope.training import Model

#: Matplotlib's style is global, so figures are drawn one at a time.
PLOTTING = threading.Lock()

_SIZE_BINS = 16


def jpeg_uri(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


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


def model_report(model: Model) -> list[dict[str, Any]]:
    """Return the sections of a model's report."""
    with PLOTTING:
        return [asdict(section) for section in model_sections(model)]
