"""The walk down a forest's trees."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def leaf_sums(
    columns: NDArray[np.float32],
    roots: NDArray[np.int32],
    children: NDArray[np.int32],
    features: NDArray[np.int32],
    thresholds: NDArray[np.float64],
    values: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Return (outputs, rows): the sum of the values of the leaves that each row reaches.

    `columns` is (inputs, rows). Each node deals all its rows to its two children at once. Row by
    row, the processor would wait at every node for the outcome of the one before.
    """
    count = columns.shape[1]
    sums = np.zeros((values.shape[1], count))
    # A node's rows are a span of one list, and its children's the same span of the other.
    lists = np.empty((2, count), np.uint32)
    waiting = np.empty((count + 1, 4), np.int64)
    for root in roots:
        for row in range(count):
            lists[0, row] = row
        waiting[0] = np.int64(root), 0, count, 0
        top = 1
        while top:
            top -= 1
            node, start, end, side = waiting[top]
            rows, (left, right) = lists[side, start:end], children[node]
            if min(left, right) == node:
                for output in range(len(sums)):
                    value = values[node, output]
                    for row in rows:
                        sums[output, row] += value
                continue
            column, dealt = columns[features[node]], lists[1 - side, start:end]
            middle = start + _deal(rows, column, thresholds[node], dealt)
            waiting[top] = np.int64(right), middle, end, 1 - side
            top += middle < end
            waiting[top] = np.int64(left), start, middle, 1 - side
            top += start < middle
    return sums


@numba.njit(inline="always")
def _deal(
    rows: NDArray[np.uint32],
    column: NDArray[np.float32],
    threshold: float,
    dealt: NDArray[np.uint32],
) -> np.int64:
    """Put the rows at or below the threshold first, without a branch, and return their number."""
    front, back = np.uint64(0), np.uint64(len(rows) - 1)  # unsigned indices need no check
    for row in rows:
        is_above = np.uint64(column[row] > threshold)
        dealt[front] = dealt[back] = row
        front += np.uint64(1) - is_above
        back -= is_above
    return np.int64(front)
