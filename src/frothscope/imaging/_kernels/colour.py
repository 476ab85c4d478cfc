"""Sums of colour values."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def colour_sums(values: NDArray, hues_deg: NDArray, inverse_totals: NDArray) -> NDArray:
    """Sum red, green, blue, hue and saturation over flat RGB `values`.

    `hues_deg` is indexed by (R - G + 255) * 511 + B - G + 255, `inverse_totals` by R + G + B.
    """
    reds = greens = blues = np.int64(0)
    hues = saturations = 0.0
    for i in range(len(values) // 3):
        red, green = np.int64(values[3 * i]), np.int64(values[3 * i + 1])
        blue = np.int64(values[3 * i + 2])
        reds, greens, blues = reds + red, greens + green, blues + blue
        total = red + green + blue
        hues += hues_deg[np.uintp((red - green + 255) * 511 + blue - green + 255)]
        saturations += (total - 3 * min(red, green, blue)) * inverse_totals[np.uintp(total)]
    return np.array([float(reds), float(greens), float(blues), hues, saturations])
