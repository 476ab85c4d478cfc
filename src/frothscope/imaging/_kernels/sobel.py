"""Edge strength, and the shapes that edges form."""

import numba
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging._kernels.sets import root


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


@numba.njit(cache=True, nogil=True)
def join_runs(runs: NDArray, stride: int, reach: int) -> tuple[NDArray, NDArray]:
    """Group rows of flat (start, end) into shapes; a `reach` of 1 joins them across corners.

    Returns one run of each run's shape, and the area of the polygon through the centres of the
    pixels that it shares with the row above.
    """
    parents, areas = np.arange(len(runs)), np.zeros(len(runs))
    above = below = np.intp(0)
    while max(above, below) < len(runs):
        start, end = runs[above, 0] + stride, runs[above, 1] + stride
        overlap = min(end, runs[below, 1]) - max(start, runs[below, 0])
        if overlap + reach > 0:
            parents[root(parents, below)] = root(parents, above)
        if overlap > 0:
            areas[below] += overlap - 1 + ((start != runs[below, 0]) + (end != runs[below, 1])) / 2
        if end < runs[below, 1]:
            above += 1
        else:
            below += 1
    for run in range(len(runs)):
        parents[run] = root(parents, run)
    return parents, areas
