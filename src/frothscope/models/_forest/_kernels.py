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
    # Unsigned indices need no check, and the loops make no views, each of which has to be counted.
    waiting, one = np.empty((count + 1, 4), np.uint64), np.uint64(1)
    for root in roots:
        for row in range(count):
            lists[0, row] = row
        waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = root, 0, count, 0
        top = 1
        while top:
            top -= 1
            node, start, end, side = (
                waiting[top, 0],
                waiting[top, 1],
                waiting[top, 2],
                waiting[top, 3],
            )
            if min(children[node, 0], children[node, 1]) == node:
                for output in range(len(sums)):
                    value = values[node, output]
                    for i in range(start, end):
                        sums[output, lists[side, i]] += value
                continue
            feature, threshold, other = np.uint64(features[node]), thresholds[node], side ^ one
            front, back = start, end - one
            for i in range(start, end):  # without a branch, which could not be foreseen
                own = lists[side, i]
                is_above = np.uint64(columns[feature, own] > threshold)
                lists[other, front] = lists[other, back] = own
                front, back = front + (one - is_above), back - is_above
            for child, first, after in ((0, start, front), (1, front, end)):
                waiting[top, 0], waiting[top, 3] = children[node, child], other
                waiting[top, 1], waiting[top, 2] = first, after
                top += first < after
    return sums
