"""The ash paper's preprocessing."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.imaging._checks import checked_grey
from frothscope.imaging._kernels.enhance import weigh_darkest


def fractional_minimum(grey: Image, *, order: float = 0.2) -> NDArray[np.float32]:
    """Suppress glints by blending the four darkest pixels of each 4 x 4 window.

    The weights are the first four Grünwald-Letnikov coefficients, scaled to sum to one (ash
    paper, equation 4). Three are negative, so the result can fall below zero. The window covers
    offsets -2 to +1, with the border replicated; one dark pixel becomes a dark block.

    Parameters
    ----------
    grey : (rows, columns) uint8
        The picture.
    order : float
        At least 0, which is a plain minimum filter, and below 1.

    Returns
    -------
    (rows, columns) float32
    """
    return _filtered(checked_grey(grey), order, np.float32)


def enhance(grey: Image, *, order: float = 0.2) -> Image:
    """Equalise the histogram, apply `fractional_minimum`, and round and clip to uint8."""
    return _filtered(cv2.equalizeHist(checked_grey(grey)), order, np.uint8)


def _filtered(grey: NDArray, order: float, kind: type) -> NDArray:
    if not 0 <= order < 1:
        raise InputError(f"order must be at least 0 and below 1, not {order}.")
    k = np.arange(1, 4)
    weights = np.cumprod([1.0, *((k - 1 - order) / k)])
    padded = cv2.copyMakeBorder(grey, 2, 1, 2, 1, cv2.BORDER_REPLICATE)
    filtered: NDArray = np.empty(grey.shape, kind)
    weigh_darkest(padded, (weights / weights.sum()).astype(np.float32), filtered)
    return filtered
