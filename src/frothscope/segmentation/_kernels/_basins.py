"""From the network's maps to labels: a bubble is the set of pixels pulled to one place."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def follow_pull(
    pull_x: NDArray, pull_y: NDArray, radii: NDArray, inside: NDArray, reach: float
) -> tuple[NDArray, NDArray]:
    """Return the flat index at which each pixel comes to rest, and a mask of those places.

    Each place is widened to `reach` times the bubble's radius, so that near ones join up.
    """
    rows, columns = inside.shape
    ends = np.empty(rows * columns, np.int32)
    for r in range(rows):
        for k in range(columns):
            x, y = pull_x[r, k], pull_y[r, k]
            step = min(max(0.35 * radii[r, k], 1.2), 2.5) / max(np.sqrt(x * x + y * y), 0.5)
            row = min(max(int(r + step * y + 0.5), 0), rows - 1)
            ends[r * columns + k] = row * columns + min(
                max(int(k + step * x + 0.5), 0), columns - 1
            )
    for _ in range(8):  # each round at least doubles the distance followed
        for i in range(len(ends)):
            ends[i] = ends[ends[i]]
    sinks = np.zeros((rows, columns), np.uint8)
    seen = np.zeros(len(ends), np.bool_)
    for i in range(len(ends)):
        if inside.flat[i] and not seen[ends[i]]:
            seen[ends[i]] = True
            r, k = divmod(ends[i], columns)
            half = reach * radii[r, k]
            for row in range(max(r - int(half), 0), min(r + int(half) + 1, rows)):
                span = int(np.sqrt(half * half - (row - r) ** 2))
                sinks[row, max(k - span, 0) : k + span + 1] = 1
    return ends, sinks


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
        for r, k in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= r < rows and 0 <= k < columns and basins[r, k] == label and not labels[r, k]:
                labels[r, k] = label
                stack[size, 0], stack[size, 1] = r, k
                size += 1
    return labels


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
