"""Binary patterns, a row and a neighbour at a time, so that each loop vectorises.

Pixels are flat floats. Neighbour p sums four pixels, `offsets[p]` away, times `weights[p]`.
Indices are unsigned, which spares the loops a test for negative ones.
"""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def _code_row(
    pixels: NDArray, start: int, offsets: NDArray, weights: NDArray, slack: float, codes: NDArray
) -> None:
    centre, length = np.uintp(start), np.uintp(len(codes))
    for x in range(length):
        codes[x] = 0
    for p in range(len(offsets)):
        bit, none = np.uint16(1 << p), np.uint16(0)
        a, b = np.uintp(start + offsets[p, 0]), np.uintp(start + offsets[p, 1])
        c, d = np.uintp(start + offsets[p, 2]), np.uintp(start + offsets[p, 3])
        wa, wb, wc, wd = weights[p, 0], weights[p, 1], weights[p, 2], weights[p, 3]
        if wa == 1:
            for x in range(length):
                codes[x] |= bit if pixels[a + x] >= pixels[centre + x] else none
        else:
            for x in range(length):
                near = wa * pixels[a + x] + wb * pixels[b + x]
                far = wc * pixels[c + x] + wd * pixels[d + x]
                codes[x] |= bit if near + far >= pixels[centre + x] - slack else none


@numba.njit(cache=True, nogil=True)
def code_picture(
    pixels: NDArray,
    radius: int,
    offsets: NDArray,
    weights: NDArray,
    slack: float,
    table: NDArray,
    out: NDArray,
) -> None:
    """Fill `out` with `table[code]` for the pixels that lie `radius` from every edge."""
    rows, columns = out.shape
    codes = np.empty(columns, np.uint16)
    for y in range(rows):
        start = (y + radius) * (columns + 2 * radius) + radius
        _code_row(pixels, start, offsets, weights, slack, codes)
        for x in range(columns):
            out[y, x] = table[codes[x]]


@numba.njit(cache=True, nogil=True)
def count_codes(
    strip: NDArray,
    rows: int,
    radius: int,
    offsets: NDArray,
    weights: NDArray,
    slack: float,
    bins: NDArray,
    counts: NDArray,
) -> None:
    """Add the codes of a strip's first `rows` of centres to `counts`: (side, plane, bin)."""
    frames, height, width = strip.shape
    columns = width - 2 * radius
    pixels = strip.ravel()
    codes = np.empty((3, columns), np.uint16)
    for y in range(rows):
        for t in range(1, frames - 1):
            start = (t * height + y + radius) * width + radius
            for plane in range(3):
                _code_row(pixels, start, offsets[plane], weights[plane], slack, codes[plane])
            for side in range(2):
                for x in range(np.uintp(side * columns // 2), np.uintp((side + 1) * columns // 2)):
                    counts[side, 0, bins[codes[0, x]]] += 1
                    counts[side, 1, bins[codes[1, x]]] += 1
                    counts[side, 2, bins[codes[2, x]]] += 1
