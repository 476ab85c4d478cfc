"""Lucas-Kanade tracking at one level of a pyramid, in the whole numbers that OpenCV uses.

OpenCV takes the slopes of the whole picture, which costs more than following its few points. Here
only each point's patch is read. Patches are flat, `_SIDE` to a row, so that each loop is long.
"""

import math
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

WINDOW_PX = 21
#: A window, one more pixel to interpolate with, and a rim for the slopes.
_SIDE = WINDOW_PX + 3
#: It holds a window's rows, and leaves a vectorised loop no remainder.
_LENGTH = 512
#: All bits are set within the window.
_IN_WINDOW = -(np.maximum(*np.divmod(np.arange(_LENGTH), _SIDE)) < WINDOW_PX).astype(np.int32)
#: Binary places of the weights, and of the grey levels and slopes that they give.
_WEIGHT_BITS, _LEVEL_BITS = 14, 5
_MOST_STEPS, _SETTLED_PX = 30, 0.01
#: Of the slopes' lesser eigenvalue, for each pixel; and of their determinant.
_LEAST_TEXTURE, _LEAST_DETERMINANT = 1e-4 * 2**20, 2.0**17

_Weights = tuple[int, int, int, int]


@numba.njit(cache=True, nogil=True)
def _mirrored(index: int, size: int) -> int:
    index = abs(index) % max(2 * size - 2, 1)
    return min(index, 2 * size - 2 - index)


@numba.njit(cache=True, nogil=True)
def _read_patch(grey: NDArray, left: int, top: int, patch: NDArray) -> None:
    rows, columns = grey.shape
    if 0 <= left <= columns - _SIDE and 0 <= top <= rows - _SIDE:
        for y in range(_SIDE):
            for x in range(_SIDE):
                patch[y * _SIDE + x] = grey[np.uintp(top + y), np.uintp(left + x)]
        return
    for x in range(_SIDE):
        column = _mirrored(left + x, columns)
        for y in range(_SIDE):
            line = top + y if 0 <= top + y < rows else _mirrored(top + y, rows)
            patch[y * _SIDE + x] = grey[line, column]


@numba.njit(cache=True, nogil=True)
def _place(centre: NDArray) -> tuple[int, int, _Weights]:
    """Return the left and top of a point's window, and the weights of four neighbouring pixels."""
    one, whole = np.float32(1), np.float32(1 << _WEIGHT_BITS)
    x, y = centre[0] - np.float32(WINDOW_PX // 2), centre[1] - np.float32(WINDOW_PX // 2)
    right, down = x - np.floor(x), y - np.floor(y)
    a, b = round((one - right) * (one - down) * whole), round(right * (one - down) * whole)
    c = round((one - right) * down * whole)
    return math.floor(x), math.floor(y), (a, b, c, (1 << _WEIGHT_BITS) - a - b - c)


@numba.njit(cache=True, nogil=True)
def _overlaps(grey: NDArray, left: int, top: int) -> bool:
    return -WINDOW_PX <= left < grey.shape[1] and -WINDOW_PX <= top < grey.shape[0]


@numba.njit(cache=True, nogil=True)
def _times(one: Any, other: Any) -> np.int32:
    """Multiply in 32 bits. Numba would take 64, of which a vector holds half as many."""
    return np.multiply(np.int32(one), np.int32(other))


@numba.njit(cache=True, nogil=True, forceinline=True)
def _between(patch: NDArray, i: int, weights: _Weights, dropped_bits: int) -> np.int32:
    upper = _times(weights[0], patch[i]) + _times(weights[1], patch[i + 1])
    lower = _times(weights[2], patch[i + _SIDE]) + _times(weights[3], patch[i + _SIDE + 1])
    return np.right_shift(np.int32(upper + lower + (1 << dropped_bits - 1)), np.int32(dropped_bits))


@numba.njit(cache=True, nogil=True)
def _scharr(patch: NDArray, left: int, top: int, shape: tuple[int, ...], slopes: NDArray) -> None:
    """Fill in the slopes across and down, within the patch's rim; 0 outside the picture."""
    for i in range(_SIDE**2):
        falling = np.int16(patch[i + 2 * _SIDE + 2] - patch[i])
        rising = np.int16(patch[i + 2] - patch[i + 2 * _SIDE])
        across = np.int16(patch[i + _SIDE + 2] - patch[i + _SIDE])
        down = np.int16(patch[i + 2 * _SIDE + 1] - patch[i + 1])
        slopes[0, i] = _times(3, falling + rising) + _times(10, across)
        slopes[1, i] = _times(3, falling - rising) + _times(10, down)
    if min(left, top, shape[1] - _SIDE - left, shape[0] - _SIDE - top) < 0:
        for y in range(_SIDE - 2):
            for x in range(_SIDE - 2):
                if not (0 <= top + y < shape[0] and 0 <= left + x < shape[1]):
                    slopes[0, y * _SIDE + x] = slopes[1, y * _SIDE + x] = 0


@numba.njit(cache=True, nogil=True)
def track(before: NDArray, after: NDArray, starts: NDArray, ends: NDArray) -> NDArray:
    """Move each of `ends` to where the window round its start fits. Returns which were found."""
    found = np.zeros(len(starts), np.bool_)
    patch, slopes = np.zeros((_SIDE + 3) * _SIDE, np.int16), np.zeros((2, _SIDE**2), np.int16)
    levels, across = np.empty(_LENGTH, np.int32), np.empty(_LENGTH, np.int32)
    down, inner, level_bits = (
        np.empty(_LENGTH, np.int32),
        patch[_SIDE + 1 :],
        _WEIGHT_BITS - _LEVEL_BITS,
    )
    slopes_across, slopes_down = slopes[0], slopes[1]
    for point in range(len(starts)):
        left, top, weights = _place(starts[point])
        if not _overlaps(before, left, top):
            continue
        _read_patch(before, left - 1, top - 1, patch)
        _scharr(patch, left, top, before.shape, slopes)
        xx = xy = yy = np.int64(0)
        for i in range(_LENGTH):
            levels[i] = _between(inner, i, weights, level_bits)
            across[i] = dx = np.int32(
                _between(slopes_across, i, weights, _WEIGHT_BITS) & _IN_WINDOW[i]
            )
            down[i] = dy = np.int32(_between(slopes_down, i, weights, _WEIGHT_BITS) & _IN_WINDOW[i])
            xx, xy, yy = xx + _times(dx, dx), xy + _times(dx, dy), yy + _times(dy, dy)
        determinant = float(xx) * yy - float(xy) * xy
        texture = (xx + yy - math.hypot(xx - yy, 2 * xy)) / (2 * WINDOW_PX**2)
        if texture < _LEAST_TEXTURE or determinant < _LEAST_DETERMINANT:
            continue

        end, last_x, last_y = ends[point], math.inf, math.inf
        read = (-_SIDE, -_SIDE)
        for _ in range(_MOST_STEPS):
            left, top, weights = _place(end)
            if not _overlaps(after, left, top):
                break
            if read != (left, top):
                _read_patch(after, left, top, patch)
                read = (left, top)
            miss_x = miss_y = np.int64(0)
            for i in range(_LENGTH):
                miss = _between(patch, i, weights, level_bits) - levels[i]
                miss_x, miss_y = (
                    miss_x + _times(miss, across[i]),
                    miss_y + _times(miss, down[i]),
                )
            x = (float(xy) * miss_y - float(yy) * miss_x) / determinant
            y = (float(xy) * miss_x - float(xx) * miss_y) / determinant
            is_settled = x * x + y * y <= _SETTLED_PX**2
            swings = not is_settled and max(abs(x + last_x), abs(y + last_y)) < _SETTLED_PX
            end[0] += x / 2 if swings else x
            end[1] += y / 2 if swings else y
            if is_settled or swings:
                break
            last_x, last_y = x, y
        left, top, _ = _place(end)
        found[point] = _overlaps(after, left, top)
    return found
