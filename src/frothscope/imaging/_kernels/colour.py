"""Sums of colour values."""

import numba
import numpy as np
from numpy.typing import NDArray

_RUN_PX = 1024


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")
def colour_sums(values: NDArray, hues_deg: NDArray) -> NDArray:
    """Sum red, green, blue, hue and saturation over flat RGB `values`.

    `hues_deg` is indexed by (R - G + 255) * 511 + B - G + 255.
    """
    reds = greens = blues = np.int64(0)
    hues = saturations = 0.0
    places = np.empty(_RUN_PX, np.uint32)
    for start in range(0, len(values), 3 * _RUN_PX):
        run = values[start : start + 3 * _RUN_PX]
        for i in range(len(run) // 3):
            red, green, blue = (
                np.int32(run[3 * i]),
                np.int32(run[3 * i + 1]),
                np.int32(run[3 * i + 2]),
            )
            reds, greens, blues = reds + red, greens + green, blues + blue
            total = np.int32(red + green + blue)
            # Black, whose total is 0, has no saturation.
            saturations += np.int32(total - 3 * min(red, green, blue)) / max(total, np.int32(1))
            places[i] = (red - green + 255) * 511 + blue - green + 255
        # Apart, since looking up keeps a loop from running on many pixels at once.
        for i in range(len(run) // 3):
            hues += hues_deg[places[i]]
    return np.array([float(reds), float(greens), float(blues), hues, saturations])
