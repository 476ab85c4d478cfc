"""Placing bubbles, and finding which of them is on top at each pixel."""

import numba
import numpy as np
from numpy.typing import NDArray

# Columns of a table of bubbles. A, B, C and D map an offset from the centre onto the unit disc,
# which EGG and BEND then distort.
X, Y, RADIUS, A, B, C, D, EGG, BEND, LIFT = range(10)

_RING = np.array([(np.cos(t), np.sin(t)) for t in np.arange(12) * 5 * np.pi / 6])


@numba.njit(cache=True, nogil=True)
def pack(
    rng: np.random.Generator, bubbles: NDArray, tries: NDArray, welcome: NDArray, core: float
) -> NDArray:
    """Throw each bubble in turn until its core meets no other; return which found a place.

    `welcome` is the chance that a bubble with several tries may settle on a pixel.
    """
    rows, columns = welcome.shape
    taken = np.zeros((rows, columns), np.bool_)
    placed = np.zeros(len(bubbles), np.bool_)
    for i in range(len(bubbles)):
        a, b, c, d = bubbles[i, A], bubbles[i, B], bubbles[i, C], bubbles[i, D]
        reach = core / (a * d - b * c)
        for _ in range(tries[i]):
            x, y = rng.random() * columns, rng.random() * rows
            if taken[int(y), int(x)] or (tries[i] > 1 and rng.random() > welcome[int(y), int(x)]):
                continue
            for u, v in _RING:
                column = int(np.floor(x + reach * (d * u - b * v))) % columns
                if taken[int(np.floor(y + reach * (a * v - c * u))) % rows, column]:
                    break
            else:
                placed[i] = True
                bubbles[i, X], bubbles[i, Y] = x, y
                half_x, half_y = int(reach * np.hypot(d, b)) + 1, int(reach * np.hypot(a, c)) + 1
                for row in range(int(y) - half_y, int(y) + half_y + 1):
                    for column in range(int(x) - half_x, int(x) + half_x + 1):
                        dx, dy = column + 0.5 - x, row + 0.5 - y
                        if (a * dx + b * dy) ** 2 + (c * dx + d * dy) ** 2 < core * core:
                            taken[row % rows, column % columns] = True
                break
    return placed


@numba.njit(cache=True, nogil=True)
def raise_domes(
    bubbles: NDArray, warp: NDArray, lean: float, parents: NDArray, cells: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Return the top bubble's number (from 1), its height and its tilt at each pixel.

    A bubble is drawn only where `cells` equals its entry in `parents`.
    """
    rows, columns = cells.shape
    labels = np.zeros((rows, columns), np.int32)
    height = np.full((rows, columns), -np.inf, np.float32)
    tilt = np.zeros((2, rows, columns), np.float32)
    for i in range(len(bubbles)):
        x, y, radius, a, b, c, d, egg, bend, lift = bubbles[i]
        reach = 1.3 / (a * d - b * c)
        half_x, half_y = int(reach * np.hypot(d, b)) + 1, int(reach * np.hypot(a, c)) + 1
        x0 = x + warp[0, int(y) % rows, int(x) % columns]
        y0 = y + warp[1, int(y) % rows, int(x) % columns]
        for row in range(int(y) - half_y, int(y) + half_y + 1):
            r = row % rows
            k = (int(x) - half_x - 1) % columns
            for column in range(int(x) - half_x, int(x) + half_x + 1):
                k = k + 1 if k + 1 < columns else 0
                dx, dy = column + 0.5 + warp[0, r, k] - x0, row + 0.5 + warp[1, r, k] - y0
                u, v = a * dx + b * dy, c * dx + d * dy
                u, v = u + bend * (v * v - 0.4), v * (1 + egg * u)
                depth = 1 - u * u - v * v
                if depth <= 0 or cells[r, k] != parents[i]:
                    continue
                z = lift + radius * np.sqrt(depth) + lean * dy
                if z > height[r, k]:
                    labels[r, k], height[r, k] = i + 1, z
                    tilt[0, r, k] = radius * (a * u + c * v)
                    tilt[1, r, k] = radius * (b * u + d * v)
    return labels, height, tilt


@numba.njit(cache=True, nogil=True)
def cushions(labels: NDArray, bubbles: NDArray) -> tuple[NDArray, NDArray]:
    """Return the tilt of an ellipsoid fitted to each visible outline, and each one's radius."""
    rows, columns = labels.shape
    tilt = np.zeros((2, rows, columns), np.float32)
    sums = np.zeros((len(bubbles) + 1, 6))
    for r in range(rows):
        for k in range(columns):
            i = labels[r, k]
            if i:
                dx, dy = k - bubbles[i - 1, X], r - bubbles[i - 1, Y]
                dx -= columns * np.rint(dx / columns)
                dy -= rows * np.rint(dy / rows)
                tilt[0, r, k], tilt[1, r, k] = dx, dy
                for j, term in enumerate((1.0, dx, dy, dx * dx, dx * dy, dy * dy)):
                    sums[i, j] += term
    radii = np.sqrt(sums[:, 0] / np.pi)
    for i in range(1, len(sums)):
        n = max(sums[i, 0], 1)
        mx, my = sums[i, 1] / n, sums[i, 2] / n
        xx, yy = sums[i, 3] / n - mx * mx + 0.2, sums[i, 5] / n - my * my + 0.2
        xy = sums[i, 4] / n - mx * my
        # The inverse square root of the covariance, halved, takes the outline to the unit circle.
        root = np.sqrt(xx * yy - xy * xy)
        gain = 0.5 / (root * np.sqrt(xx + yy + 2 * root))
        sums[i, 1], sums[i, 2] = mx, my
        sums[i, 3], sums[i, 4], sums[i, 5] = gain * (yy + root), -gain * xy, gain * (xx + root)
    for r in range(rows):
        for k in range(columns):
            i = labels[r, k]
            dx, dy = tilt[0, r, k] - sums[i, 1], tilt[1, r, k] - sums[i, 2]
            tilt[0, r, k] = sums[i, 3] * dx + sums[i, 4] * dy
            tilt[1, r, k] = sums[i, 4] * dx + sums[i, 5] * dy
    return tilt, radii
