"""Binary patterns, a row and a neighbour at a time, so that each loop vectorises.

Pixels are flat. Neighbour p is the sum of four pixels, `offsets[p]` away, times `weights[p]`.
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
                near = wa * np.float32(pixels[a + x]) + wb * np.float32(pixels[b + x])
                far = wc * np.float32(pixels[c + x]) + wd * np.float32(pixels[d + x])
                codes[x] |= bit if near + far >= np.float32(pixels[centre + x]) - slack else none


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
    volume: NDArray,
    radius: int,
    offsets: NDArray,
    weights: NDArray,
    slack: float,
    bins: NDArray,
    counts: NDArray,
) -> None:
    """Add the codes of three planes to `counts`, which is (block, plane, bin)."""
    frames, height, width = volume.shape
    rows, columns = height - 2 * radius, width - 2 * radius
    pixels = volume.ravel()
    codes = np.empty((3, columns), np.uint16)
    for y in range(rows):
        for t in range(1, frames - 1):
            start = (t * height + y + radius) * width + radius
            for plane in range(3):
                _code_row(pixels, start, offsets[plane], weights[plane], slack, codes[plane])
            for side in range(2):
                block = counts[2 * (y >= rows // 2) + side]
                for x in range(np.uintp(side * columns // 2), np.uintp((side + 1) * columns // 2)):
                    block[0, bins[codes[0, x]]] += 1
                    block[1, bins[codes[1, x]]] += 1
                    block[2, bins[codes[2, x]]] += 1
