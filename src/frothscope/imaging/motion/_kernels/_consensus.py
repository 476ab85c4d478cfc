"""From the blocks' own shifts to the froth's.

There are only some 200 blocks, so in NumPy each call would cost more than its work.
"""

import numba
import numpy as np
from numpy.typing import NDArray

#: Less of the view than this that changes, such as a clock or one burst, is not the froth moving.
LEAST_MOVING_SHARE = 0.1

_Mask = NDArray[np.bool_]
_Values = NDArray[np.float64]
_compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


@_compiled
def middle(values: _Values, weights: _Values, share: float) -> float:
    """Return the mean of the values that hold the middle `share` of the weight."""
    low, high = weights.sum() * (0.5 - share / 2), weights.sum() * (0.5 + share / 2)
    below = total = 0.0
    for k in np.argsort(values.ravel()):
        above = below + weights.flat[k]
        total += values.flat[k] * max(min(above, high) - max(below, low), 0.0)
        below = above
    return total / (high - low)


@_compiled
def median(values: _Values, chosen: _Mask) -> float:
    """Return the median of the chosen values."""
    return middle(values, chosen.astype(np.float64), 1e-3)


@_compiled
def is_motion(blocks: _Values, chosen: _Mask) -> bool:
    """Return whether the chosen shifts are too long, or too much alike, to be noise."""
    x, y = blocks[..., 0].copy(), blocks[..., 1].copy()
    if median(np.hypot(x, y), chosen) > 0.5:
        return True
    usual_x, usual_y = median(x, chosen), median(y, chosen)
    return bool(
        np.hypot(usual_x, usual_y) > 1.5 * median(np.hypot(x - usual_x, y - usual_y), chosen)
    )


@_compiled
def agreeing(blocks: _Values, matched: _Mask, tolerance: float) -> _Mask:
    """Return the matched blocks whose shift is that of about half of their neighbours."""
    rows, columns = matched.shape
    found = np.zeros_like(matched)
    for i, j in np.ndindex(rows, columns):
        others = -1
        for m in range(max(i - 1, 0), min(i + 2, rows)):
            for n in range(max(j - 1, 0), min(j + 2, columns)):
                dx, dy = blocks[m, n, 0] - blocks[i, j, 0], blocks[m, n, 1] - blocks[i, j, 1]
                others += matched[m, n] and dx * dx + dy * dy < tolerance * tolerance
        found[i, j] = matched[i, j] and others >= (4 if min(rows, columns) > 2 else 3)
    return found


@_compiled
def left_standing(blocks: _Values, matched: _Mask, fits: _Values) -> _Mask:
    """Return the blocks that stand while the froth moves, from their correlations."""
    length, shifted = np.hypot(blocks[..., 0], blocks[..., 1]), fits[..., 0]
    standing = (length < 0.5) & (1 - fits[..., 1] < 1.5 * (1 - shifted) + 1e-6)
    moving = matched & ~standing & (shifted > 0.7)
    enough = max(3, LEAST_MOVING_SHARE * matched.sum())
    if not standing.any() or moving.sum() < enough or not is_motion(blocks, moving):
        return np.zeros_like(matched)
    return standing & (length < median(length, moving) / 2)


@_compiled
def filled(blocks: _Values, known: _Mask) -> _Values:
    """Give each unknown block the motion of the nearest known ones."""
    rows, columns = known.shape
    apart = np.arange(max(rows, columns))
    near, far = np.exp(-((apart / 0.8) ** 2) / 2), np.exp(-((apart / 3) ** 2) / 2)
    field = blocks.copy()
    for i, j in np.ndindex(rows, columns):
        if known[i, j]:
            continue
        x = y = total = 0.0
        for m in range(rows):
            for n in range(columns):
                down, across = abs(m - i), abs(n - j)
                weight = near[down] * near[across] + 7e-4 * far[down] * far[across] + 4e-11
                weight *= known[m, n]
                x, y = x + weight * blocks[m, n, 0], y + weight * blocks[m, n, 1]
                total += weight
        field[i, j, 0], field[i, j, 1] = x / total, y / total
    return field
