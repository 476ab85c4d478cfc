"""The displacement of each block of a picture."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging.motion._kernels import PITCH, WINDOW, search_blocks
from frothscope.imaging.motion._reduce import Floats, Mask, Reduced, Vectors, pixel_grid

_SEEDS = 12


def search(
    before: Reduced, after: Reduced, usable: Mask
) -> tuple[NDArray[np.int64], Vectors, Floats]:
    """Return the blocks' (x, y) centres and rough shifts in working pixels, and how well they fit.

    Correlating the whole pictures suggests a few shifts, from which each block finds its own.
    """
    step = before.coarse_step
    first, second = (picture.coarse * usable[::step, ::step] for picture in (before, after))
    grid = tuple((side + PITCH // 2 - 1) // PITCH for side in first.shape)
    shifts, scores = np.zeros((*grid, 2), np.int64), np.zeros(grid, np.float32)
    search_blocks(_strips(first), _strips(second), likely_shifts(first, second), shifts, scores)
    centres = pixel_grid(grid).astype(np.int64) * PITCH + PITCH // 2
    return centres * step, shifts * float(step), scores


def likely_shifts(before: Floats, after: Floats) -> NDArray[np.int64]:
    """Return the (x, y) shifts at the highest peaks of the pictures' cross-correlation."""
    rows, columns = before.shape
    # Multiples of 16 transform in half the time of the odd sizes that OpenCV would choose.
    size = np.array([16 * cv2.getOptimalDFTSize(-(-side * 3 // 32)) for side in (columns, rows)])
    moved, still = [
        cv2.dft(cv2.copyMakeBorder(image, 0, size[1] - rows, 0, size[0] - columns, 0))
        for image in (after, before)
    ]
    surface = cv2.idft(cv2.mulSpectrums(moved, still, 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT)
    peaks = np.flatnonzero(surface == cv2.dilate(surface, np.ones((5, 5), np.uint8)))
    highest = peaks[np.argsort(-surface.ravel()[peaks], kind="stable")[:_SEEDS]]
    seeds = np.column_stack(np.divmod(highest, size[0])[::-1])
    return (seeds + size // 2) % size - size // 2


def _strips(coarse: Floats) -> NDArray[np.int8]:
    near = (WINDOW - PITCH) // 2
    levels = cv2.multiply(coarse, 40, dtype=cv2.CV_8S)  # saturates at 3.2
    padded = cv2.copyMakeBorder(levels, near, PITCH, near, PITCH, cv2.BORDER_CONSTANT)
    # Each window's row is copied as one item, which is several times faster than byte by byte.
    rows, columns = padded.shape
    windows = np.ndarray((columns - WINDOW + 1, rows), f"V{WINDOW}", padded, strides=(1, columns))
    return windows.copy().view(np.int8)
