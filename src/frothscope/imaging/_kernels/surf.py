"""Box filters of SURF, on an integral image whose first row and column are zero."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

_SECTOR_STEPS = 72
_SECTOR_WIDTH = 12


@numba.njit(cache=True, nogil=True)
def _box(sums: NDArray, top: int, bottom: int, left: int, right: int) -> float:
    """Sum the pixels from (top, left) to (bottom, right), inclusive."""
    y0, y1, x0, x1 = np.uintp(top), np.uintp(bottom + 1), np.uintp(left), np.uintp(right + 1)
    return sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]


@numba.njit(cache=True, nogil=True)
def hessian_response(sums: NDArray, size: int, step: int, out: NDArray) -> None:
    """Fill `out` with the Hessian's determinant at every `step`th pixel where the filter fits."""
    lobe, half = size // 3, size // 2
    side, core = lobe - 1, lobe // 2
    straight, skew = 1 / (lobe * (2 * lobe - 1)), 0.9 / lobe**2
    first = (half + step - 1) // step
    for row in range(first, (sums.shape[0] - 2 - half) // step + 1):
        for column in range(first, (sums.shape[1] - 2 - half) // step + 1):
            y, x = row * step, column * step
            dxx = _box(sums, y - side, y + side, x - half, x + half)
            dxx -= 3 * _box(sums, y - side, y + side, x - core, x + core)
            dyy = _box(sums, y - half, y + half, x - side, x + side)
            dyy -= 3 * _box(sums, y - core, y + core, x - side, x + side)
            dxy = _box(sums, y - lobe, y - 1, x - lobe, x - 1)
            dxy += _box(sums, y + 1, y + lobe, x + 1, x + lobe)
            dxy -= _box(sums, y - lobe, y - 1, x + 1, x + lobe)
            dxy -= _box(sums, y + 1, y + lobe, x - lobe, x - 1)
            out[row, column] = dxx * dyy * straight * straight - (dxy * skew) ** 2


@numba.njit(cache=True, nogil=True)
def _haar(sums: NDArray, x: float, y: float, half: int) -> tuple[float, float]:
    column, row = int(x) + 1, int(y) + 1
    top, bottom, left, right = row - half, row + half - 1, column - half, column + half - 1
    whole = _box(sums, top, bottom, left, right)
    dx = 2 * _box(sums, top, bottom, column, right) - whole
    dy = 2 * _box(sums, row, bottom, left, right) - whole
    return dx, dy


@numba.njit(cache=True, nogil=True)
def orient(sums: NDArray, points: NDArray, scales: NDArray, angles: NDArray) -> None:
    """Fill `angles` with the direction of the longest sum of responses in any 60-degree sector."""
    for n in range(len(points)):
        x, y, scale = points[n, 0], points[n, 1], scales[n]
        wedges = np.zeros((_SECTOR_STEPS, 2))
        for j in range(-6, 7):
            for i in range(-6, 7):
                if i * i + j * j <= 36:
                    dx, dy = _haar(sums, x + i * scale, y + j * scale, round(2 * scale))
                    weight = math.exp(-(i * i + j * j) / (2 * 2.5**2))
                    wedge = math.floor(math.atan2(dy, dx) / math.tau * _SECTOR_STEPS)
                    wedges[wedge % _SECTOR_STEPS, 0] += weight * dx
                    wedges[wedge % _SECTOR_STEPS, 1] += weight * dy
        longest = 0.0
        for start in range(_SECTOR_STEPS):
            dx = dy = 0.0
            for wedge in range(start, start + _SECTOR_WIDTH):
                dx += wedges[wedge % _SECTOR_STEPS, 0]
                dy += wedges[wedge % _SECTOR_STEPS, 1]
            if dx * dx + dy * dy > longest:
                longest, angles[n] = dx * dx + dy * dy, math.atan2(dy, dx)


@numba.njit(cache=True, nogil=True)
def describe(
    sums: NDArray, points: NDArray, scales: NDArray, angles: NDArray, weights: NDArray, out: NDArray
) -> None:
    """Add 20 x 20 weighted, turned responses into each point's 4 x 4 cells of `out`."""
    for n in range(len(points)):
        scale, cos, sin = scales[n], math.cos(angles[n]), math.sin(angles[n])
        half = max(1, round(scale))
        for j in range(20):
            for i in range(20):
                u, v = (i - 9.5) * scale, (j - 9.5) * scale
                x, y = points[n, 0] + u * cos - v * sin, points[n, 1] + u * sin + v * cos
                dx, dy = _haar(sums, x, y, half)
                du = (dx * cos + dy * sin) * weights[i] * weights[j]
                dv = (dy * cos - dx * sin) * weights[i] * weights[j]
                cell = 4 * (j // 5 * 4 + i // 5)
                out[n, cell] += du
                out[n, cell + 1] += dv
                out[n, cell + 2] += abs(du)
                out[n, cell + 3] += abs(dv)
