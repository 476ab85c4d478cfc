"""The four darkest of each 4 x 4 window, by a sorting network that runs along whole rows."""

import numba
import numpy as np
from numpy.typing import NDArray

_Four = tuple[int, int, int, int]


@numba.njit(cache=True, nogil=True)
def _sort_bitonic(a: int, b: int, c: int, d: int) -> _Four:
    """Sort four values that rise and then fall."""
    a, b, c, d = min(a, c), min(b, d), max(a, c), max(b, d)
    return min(a, b), max(a, b), min(c, d), max(c, d)


@numba.njit(cache=True, nogil=True)
def _sort_columns(padded: NDArray, y: int, out: NDArray) -> None:
    r0, r1, r2, r3 = padded[y], padded[y + 1], padded[y + 2], padded[y + 3]
    for x in range(len(r0)):
        a, b, c, d = r0[x], r1[x], r2[x], r3[x]
        out[0, x], out[1, x], out[2, x], out[3, x] = _sort_bitonic(
            min(a, b), max(a, b), max(c, d), min(c, d)
        )


@numba.njit(cache=True, nogil=True)
def _merge_columns(columns: NDArray, gap: np.intp, out: NDArray) -> None:
    """Keep, in order, the darkest four of each two sorted columns that lie `gap` apart."""
    r0, r1, r2, r3 = columns[0][gap:], columns[1][gap:], columns[2][gap:], columns[3][gap:]
    for x in range(len(r0)):
        out[0, x], out[1, x], out[2, x], out[3, x] = _sort_bitonic(
            min(columns[0, x], r3[x]),
            min(columns[1, x], r2[x]),
            min(columns[2, x], r1[x]),
            min(columns[3, x], r0[x]),
        )


@numba.njit(cache=True, nogil=True)
def weigh_darkest(padded: NDArray, weights: NDArray, out: NDArray) -> None:
    """Fill `out` with each window's weighted darkest four. The weights sum to one.

    If `out` holds bytes, the values are rounded, and cut off at 0.
    """
    darkest = np.empty((4, padded.shape[1]), np.uint8)
    pairs = np.empty((4, padded.shape[1]), np.uint8)
    w1, w2, w3 = weights[1], weights[2], weights[3]
    for y in range(out.shape[0]):
        _sort_columns(padded, y, darkest)
        _merge_columns(darkest, np.intp(1), pairs)
        _merge_columns(pairs, np.intp(2), darkest)
        for x in range(out.shape[1]):
            # Weighing differences leaves a flat area exactly as it was.
            least = np.float32(darkest[0, x])
            value = least + (
                w1 * (np.float32(darkest[1, x]) - least)
                + w2 * (np.float32(darkest[2, x]) - least)
                + w3 * (np.float32(darkest[3, x]) - least)
            )
            out[y, x] = np.rint(max(value, np.float32(0))) if out.itemsize == 1 else value
