"""Block matching: a whole-pixel search, then Lucas-Kanade refinement.

Nothing here checks bounds: callers pad the pictures.
"""

import numba
import numpy as np
from numpy.typing import NDArray

#: Side of a block, and the distance between blocks in the search.
WINDOW = 16
PITCH = 8
#: The border that refinement needs round a picture.
PAD = 2 * WINDOW

_Floats = NDArray[np.float32]
_Integers = NDArray[np.int64]
_Strips = NDArray[np.int8]
_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
# Compiled apart, a helper would round one way when fresh, and another way from the cache.
_inlined = numba.njit(inline="always")
_u = numba.uint64  # Unsigned indices need no wrap-around check, which lets the loops vectorise.
_f = numba.float32
_i = numba.int32

_EMPTY = 1e4  # Added to each window's energy, so that a nearly empty one cannot score well.
_RIM = WINDOW + 2  # A block with the border that its gradient needs.
_ROW = 24  # _RIM, rounded up to whole vectors.


@_inlined
def _correlation(before: _Strips, after: _Strips, x: int, y: int, dx: int, dy: int) -> float:
    if not (0 <= x + dx < after.shape[0] and 0 <= y + dy <= after.shape[1] // WINDOW - WINDOW):
        return 0.0
    aa = bb = ab = _i(0)
    for n in range(WINDOW * WINDOW):
        a = _i(before[_u(x), _u(y * WINDOW) + _u(n)])
        b = _i(after[_u(x + dx), _u((y + dy) * WINDOW) + _u(n)])
        aa, bb, ab = _i(aa + a * a), _i(bb + b * b), _i(ab + a * b)
    return _f(ab / np.sqrt((aa + _EMPTY) * (bb + _EMPTY)))


@_compiled
def search_blocks(
    before: _Strips, after: _Strips, seeds: _Integers, shifts: _Integers, scores: _Floats
) -> None:
    """Fill in each block's best shift and its correlation.

    A block tries the seeds, then its neighbours' shifts, and climbs from the best. Row x of a
    picture holds its columns x to x + WINDOW, flattened, so that every window is contiguous.
    """
    rows, columns = scores.shape
    tried = np.empty((len(seeds) + 8, 2), np.int64)
    for sweep in range(3):
        for block in range(rows * columns):
            i, j = divmod(rows * columns - 1 - block if sweep % 2 else block, columns)
            x, y = j * PITCH, i * PITCH
            count = len(seeds) if sweep == 0 else 0
            for k in range(count):
                tried[k, 0], tried[k, 1] = seeds[k, 0], seeds[k, 1]
            for m, n in ((i - 1, j), (i, j - 1), (i + 1, j), (i, j + 1)):
                if 0 <= m < rows and 0 <= n < columns and scores[m, n] > 0:
                    tried[count, 0], tried[count, 1] = shifts[m, n, 0], shifts[m, n, 1]
                    count += 1
            while count:
                improved = False
                for k in range(count):
                    dx, dy = tried[k, 0], tried[k, 1]
                    if scores[i, j] > 0 and dx == shifts[i, j, 0] and dy == shifts[i, j, 1]:
                        continue
                    score = _correlation(before, after, x, y, dx, dy)
                    if max(abs(dx - seeds[0, 0]), abs(dy - seeds[0, 1])) > 2 * WINDOW:
                        score = min(score, 0.85)  # A pattern that repeats fits far away as well.
                    if score > scores[i, j]:
                        scores[i, j], shifts[i, j, 0], shifts[i, j, 1] = score, dx, dy
                        improved = True
                count = 0
                if improved:
                    for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                        tried[count, 0] = shifts[i, j, 0] + dx
                        tried[count, 1] = shifts[i, j, 1] + dy
                        count += 1


@_inlined
def _spline_taps(t: float) -> tuple[np.float32, ...]:
    # A cubic B-spline smooths noise alike at every phase, so estimates do not lock to pixels.
    first, last = (1 - t) ** 3 / 6, t**3 / 6
    second = 2 / 3 - t * t + t**3 / 2
    return _f(first), _f(second), _f(1 - first - second - last), _f(last)


@_inlined
def _sample(image: _Floats, x: float, y: float, scratch: _Floats, out: _Floats) -> None:
    """Resample the block at (x, y), with its border, into the flat array `out`."""
    left, top = int(x), int(y)
    a, b, c, d = _spline_taps(x - left)
    for row in range(_RIM + 3):
        r = _u(top - 2 + row)
        for column in range(_ROW):
            k = _u(left - 2) + _u(column)
            scratch[row * _ROW + column] = (
                a * image[r, k]
                + b * image[r, k + _u(1)]
                + c * image[r, k + _u(2)]
                + d * image[r, k + _u(3)]
            )
    a, b, c, d = _spline_taps(y - top)
    for n in range(_RIM * _ROW):
        out[n] = (
            a * scratch[n]
            + b * scratch[n + _ROW]
            + c * scratch[n + 2 * _ROW]
            + d * scratch[n + 3 * _ROW]
        )


@_inlined
def _step(a: _Floats, b: _Floats, weights: _Floats) -> tuple[float, float, float]:
    """Return a Gauss-Newton step in x and y that allows for gain, and the correlation."""
    aa = bb = ab = xx = xy = yy = xa = xb = ya = yb = _f(1e-9)
    for n in range(_ROW, (WINDOW + 1) * _ROW):
        w = weights[n]
        gx = a[n + 1] - a[n - 1] + b[n + 1] - b[n - 1]
        gy = a[n + _ROW] - a[n - _ROW] + b[n + _ROW] - b[n - _ROW]
        aa += w * a[n] * a[n]
        bb += w * b[n] * b[n]
        ab += w * a[n] * b[n]
        xx += w * gx * gx
        xy += w * gx * gy
        yy += w * gy * gy
        xa += w * gx * a[n]
        xb += w * gx * b[n]
        ya += w * gy * a[n]
        yb += w * gy * b[n]
    gain = (aa / bb) ** 0.25
    ex, ey = xa / gain - xb * gain, ya / gain - yb * gain
    damping = 0.01 * (xx + yy)
    p, q = xx + damping, yy + damping
    scale = 4 / (p * q - xy * xy)
    correlation = ab / np.sqrt(aa * bb) if min(aa, bb) > 1e-3 else 0.0
    return float(scale * (q * ex - xy * ey)), float(scale * (p * ey - xy * ex)), correlation


@_compiled
def refine_blocks(
    before: _Floats,
    after: _Floats,
    usable: NDArray[np.uint8],
    centres: _Integers,
    chosen: NDArray[np.bool_],
    shifts: NDArray[np.float64],
    fits: NDArray[np.float64],
) -> None:
    """Refine the chosen blocks' `shifts`; `fits` gets their correlations, shifted and unshifted.

    The pictures have a border of PAD. Each centre lies within it, also after its first shift.
    """
    scratch = np.empty((_RIM + 3) * _ROW, np.float32)
    a = np.empty(_RIM * _ROW, np.float32)
    b = np.empty(_RIM * _ROW, np.float32)
    weights = np.zeros(_RIM * _ROW, np.float32)
    for i, j in np.ndindex(chosen.shape):
        if not chosen[i, j]:
            continue
        x, y = centres[i, j, 0] + PAD - WINDOW // 2, centres[i, j, 1] + PAD - WINDOW // 2
        dx, dy = int(np.rint(shifts[i, j, 0])), int(np.rint(shifts[i, j, 1]))
        for row in range(WINDOW):
            for column in range(WINDOW):
                weights[(row + 1) * _ROW + column + 1] = (
                    usable[_u(y + row), _u(x) + _u(column)]
                    & usable[_u(y + dy + row), _u(x + dx) + _u(column)]
                )
        u = v = 0.0
        for turn in range(6):
            # Each picture moves half of the way, so that both are smoothed alike.
            _sample(before, x - u / 2, y - v / 2, scratch, a)
            _sample(after, x + dx + u / 2, y + dy + v / 2, scratch, b)
            du, dv, fits[i, j, 0] = _step(a, b, weights)
            if turn == 0 and dx == 0 and dy == 0:
                fits[i, j, 1] = fits[i, j, 0]
            u, v = min(max(u + du, -3.0), 3.0), min(max(v + dv, -3.0), 3.0)
            if np.hypot(du, dv) < min(0.02 * np.hypot(dx + u, dy + v), 0.2) + 1e-3:
                break
        shifts[i, j, 0], shifts[i, j, 1] = dx + u, dy + v
