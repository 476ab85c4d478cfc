"""From the network's maps to labels: a bubble is the set of pixels pulled to one place."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True, error_model="numpy")
def follow_pull(pull_x: NDArray, pull_y: NDArray) -> NDArray:
    """Return the flat index of the pixel at which each pixel comes to rest."""
    rows, columns = pull_x.shape
    ends = np.empty(rows * columns, np.uint32)
    ys, xs = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for row in range(rows):
        ys[:], xs[:] = row, np.arange(columns)
        dx, dy = pull_x[row].copy(), pull_y[row].copy()
        # A few short steps between pixels, as a jump to the next pixel has only eight directions.
        for turn in range(3):
            for i in range(columns if turn else 0):
                r, k = min(int(ys[i]), rows - 2), min(int(xs[i]), columns - 2)
                down, right = ys[i] - np.float32(r), xs[i] - np.float32(k)
                dx[i] = _between(pull_x, r, k, down, right)
                dy[i] = _between(pull_y, r, k, down, right)
            for i in range(columns):
                step = np.float32(0.7) / max(np.sqrt(dx[i] ** 2 + dy[i] ** 2), np.float32(0.2))
                ys[i] = min(max(ys[i] + step * dy[i], np.float32(0)), np.float32(rows - 1))
                xs[i] = min(max(xs[i] + step * dx[i], np.float32(0)), np.float32(columns - 1))
        for i in range(columns):
            ends[row * columns + i] = int(ys[i] + 0.5) * columns + int(xs[i] + 0.5)
    for _ in range(8):  # each round at least doubles the distance followed
        for i in range(len(ends)):
            ends[i] = ends[ends[i]]
    return ends


@numba.njit(cache=True, nogil=True, inline="always")
def _between(plane: NDArray, row: int, column: int, down: float, right: float) -> float:
    # Unsigned, so that numba does not look for negative indices.
    r, k, one = np.uint32(row), np.uint32(column), np.uint32(1)
    top = plane[r, k] + right * (plane[r, k + one] - plane[r, k])
    bottom = plane[r + one, k] + right * (plane[r + one, k + one] - plane[r + one, k])
    return top + down * (bottom - top)


@numba.njit(cache=True, nogil=True)
def mark_sinks(arrivals: NDArray, reach: float) -> NDArray:
    """Draw a disc wherever pixels come to rest, of `reach` times the radius that they fill."""
    rows, columns = arrivals.shape
    sinks = np.zeros((rows, columns), np.uint8)
    for r in range(rows):
        for k in range(columns):
            if arrivals[r, k]:
                half = reach * np.sqrt(arrivals[r, k] / np.pi)
                for row in range(max(r - int(half), 0), min(r + int(half) + 1, rows)):
                    span = int(np.sqrt(half * half - (row - r) ** 2))
                    sinks[row, max(k - span, 0) : k + span + 1] = 1
    return sinks


@numba.njit(cache=True, nogil=True)
def flood_from_sinks(basins: NDArray, sinks: NDArray) -> NDArray:
    """Return the part of each basin that is joined to its own sink."""
    rows, columns = basins.shape
    labels = np.zeros((rows, columns), np.int32)
    stack = np.empty((rows * columns, 2), np.int32)
    size = 0
    for r in range(rows):
        for k in range(columns):
            if basins[r, k] and basins[r, k] == sinks[r, k]:
                labels[r, k] = basins[r, k]
                stack[size, 0], stack[size, 1] = r, k
                size += 1
    while size:
        size -= 1
        row, column = np.int64(stack[size, 0]), np.int64(stack[size, 1])
        label = labels[row, column]
        for y, x in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= y < rows and 0 <= x < columns and basins[y, x] == label and not labels[y, x]:
                labels[y, x] = label
                stack[size, 0], stack[size, 1] = y, x
                size += 1
    return labels


@numba.njit(cache=True, nogil=True)
def inward_pull(labels: NDArray, count: int, pull_x: NDArray, pull_y: NDArray) -> NDArray:
    """Return the part of each pixel's pull that points at the centre of its region; 1 near it."""
    rows, columns = labels.shape
    areas, xs, ys = np.zeros(count), np.zeros(count), np.zeros(count)
    for r in range(rows):
        for k in range(columns):
            areas[labels[r, k]] += 1
            xs[labels[r, k]] += k
            ys[labels[r, k]] += r
    xs, ys, nears2 = xs / areas, ys / areas, 0.5**2 * areas / np.pi
    inward = np.ones((rows, columns), np.float32)
    for r in range(rows):
        for k in range(columns):
            i = labels[r, k]
            dx, dy = xs[i] - k, ys[i] - r
            distance2 = dx * dx + dy * dy
            if distance2 > nears2[i]:
                inward[r, k] = (dx * pull_x[r, k] + dy * pull_y[r, k]) / np.sqrt(distance2)
    return inward


@numba.njit(cache=True, nogil=True)
def sole_neighbours(labels: NDArray, gaps: NDArray, count: int) -> NDArray:
    """Return, for each numbered gap, the one bubble that borders it; 0 if there are several."""
    rows, columns = labels.shape
    owners = np.zeros(count, np.int32)
    for r in range(rows):
        for k in range(columns):
            gap = gaps[r, k]
            if gap:
                for y, x in ((r - 1, k), (r + 1, k), (r, k - 1), (r, k + 1)):
                    if 0 <= y < rows and 0 <= x < columns and labels[y, x]:
                        if not owners[gap]:
                            owners[gap] = labels[y, x]
                        elif owners[gap] != labels[y, x]:
                            owners[gap] = -1
    return np.maximum(owners, np.int32(0))


@numba.njit(cache=True, nogil=True)
def enlarge_labels(labels: NDArray, votes: NDArray, rows: int, columns: int) -> NDArray:
    """Resize labels by a vote of the four nearest, which keeps outlines smooth."""
    out = np.empty((rows, columns), np.int32)
    height, width = labels.shape
    xs = np.clip((np.arange(columns) + 0.5) * width / columns - 0.5, 0, width - 1.001)
    lefts = xs.astype(np.int32)
    for row in range(rows):
        y = min(max((row + 0.5) * height / rows - 0.5, 0), height - 1.001)
        r = int(y)
        down = y - r
        for column in range(columns):
            k = lefts[column]
            a, b, c, d = labels[r, k], labels[r, k + 1], labels[r + 1, k], labels[r + 1, k + 1]
            best = a
            if a != b or a != c or a != d:
                right = xs[column] - k
                for_a = (1 - down) * (1 - right) * votes[r, k]
                for_b = (1 - down) * right * votes[r, k + 1]
                for_c = down * (1 - right) * votes[r + 1, k]
                for_d = down * right * votes[r + 1, k + 1]
                most = -1.0
                for label in (a, b, c, d):
                    total = for_a * (a == label) + for_b * (b == label)
                    total += for_c * (c == label) + for_d * (d == label)
                    if total > most:
                        best, most = label, total
            out[row, column] = best
    return out
