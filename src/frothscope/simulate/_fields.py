"""Smooth fields that wrap round at the edges, so that a patch of froth tiles without a seam."""

import cv2
import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float32]
Shape = tuple[int, int]


def noise(rng: np.random.Generator, shape: Shape, scale_px: float) -> Field:
    """Return noise with a standard deviation near 1, whose features are about `scale_px` wide."""
    rows, columns = (max(2, round(side / max(scale_px, 1))) for side in shape)
    knots = rng.standard_normal((rows, columns), np.float32)
    if min(rows, columns) < min(
        8, min(shape) / 16
    ):  # in two steps, or the padding would dwarf the field
        knots = _grown(knots, (8 * rows, 8 * columns))
    return _grown(knots * 1.15, shape)


def _grown(knots: Field, shape: Shape) -> Field:
    top, left = (round(2 * side / count) for side, count in zip(shape, knots.shape, strict=True))
    size = (shape[1] + 2 * left, shape[0] + 2 * top)
    padded = cv2.copyMakeBorder(knots, 2, 2, 2, 2, cv2.BORDER_WRAP)
    grown = cv2.resize(padded, size, interpolation=cv2.INTER_CUBIC)
    return np.ascontiguousarray(grown[top:-top, left:-left], np.float32)


def clouds(rng: np.random.Generator, shape: Shape, scale_px: float, *, decay: float = 0.6) -> Field:
    """Return noise with detail at `scale_px` and at three finer scales."""
    weights = decay ** np.arange(4)
    weights /= np.linalg.norm(weights)
    total = np.zeros(shape, np.float32)
    for octave, weight in enumerate(weights):
        total += float(weight) * noise(rng, shape, scale_px / 2.3**octave)
    return total


def smooth(field: Field, sigma_px: float) -> Field:
    """Return a Gaussian blur; a wide one is approximated by two box filters."""
    if sigma_px < 0.25:
        return field
    pad = int(3 * sigma_px) + 2
    padded = cv2.copyMakeBorder(field, pad, pad, pad, pad, cv2.BORDER_WRAP)
    if sigma_px < 3:
        padded = cv2.GaussianBlur(padded, (0, 0), sigma_px)
    else:
        box = (int(1.22 * sigma_px) * 2 + 1,) * 2
        padded = cv2.blur(cv2.blur(padded, box), box)
    return np.ascontiguousarray(padded[pad:-pad, pad:-pad], np.float32)


def coordinates(shape: Shape) -> tuple[Field, Field]:
    """Return a row of x and a column of y, from -1 to 1 across the picture."""
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape)
    return x[None, :], y[:, None]


def ramp(field: NDArray) -> Field:
    """Return a smooth step from 0, where `field` is -1 or less, to 1, where it is 1 or more."""
    t = np.clip(0.5 * field + 0.5, 0, 1)
    return t * t * (3 - 2 * t)
