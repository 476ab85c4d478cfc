"""Edge strength in one pass."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def edge_strength(padded: NDArray, out: NDArray) -> None:
    """Fill `out` with a quarter of the 3 x 3 Sobel magnitude, rounded and clipped to uint8."""
    for y in range(out.shape[0]):
        above, row, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(out.shape[1]):
            falling = np.float32(below[x + 2]) - np.float32(above[x])
            rising = np.float32(above[x + 2]) - np.float32(below[x])
            across = np.float32(row[x + 2]) - np.float32(row[x])
            down = np.float32(below[x + 1]) - np.float32(above[x + 1])
            dx, dy = falling + rising + across + across, falling - rising + down + down
            strength = np.rint(np.sqrt(dx * dx + dy * dy) * np.float32(0.25))
            out[y, x] = min(np.int32(strength), np.int32(255))
