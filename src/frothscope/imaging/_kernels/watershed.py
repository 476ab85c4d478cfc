"""A marker watershed that floods a graph of hills instead of pixels.

Every pixel climbs to a peak, and the pixels of one peak are a hill. Both the h-maxima and the
flood depend only on the saddles between hills, and those are few. So the pixels are visited in
memory order, where a priority queue would visit them in order of brightness and miss the cache.

Arrays are flat, with a frame one pixel wide; `stride` is the framed width. `links` holds, for
each pixel, the index of the next pixel on its way up, and later minus the number of its hill.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging._kernels.sets import root

#: The link of the frame, and so its hill.
FRAME = 0
#: The link of a pixel with no way up yet.
LEVEL = 1
_CACHED_PX = 2**16


@numba.njit(cache=True, nogil=True)
def link_uphill(heights: NDArray, links: NDArray) -> None:
    """Link each pixel to the highest of its four neighbours. These two arrays are not flat."""
    rows, stride = heights.shape
    for y in range(1, rows - 1):
        above, row, below, out = heights[y - 1], heights[y], heights[y + 1], links[y]
        for x in range(stride - 2):
            left, right, up, down = row[x], row[x + 2], above[x + 1], below[x + 1]
            top = max(max(left, right), max(up, down))
            step = -stride if up == top else stride if down == top else -1 if left == top else 1
            out[x + 1] = y * stride + x + 1 + step if top > row[x + 1] else LEVEL


@numba.njit(cache=True, nogil=True)
def cross_plateaus(
    heights: NDArray, links: NDArray, stride: int, level: NDArray, queue: NDArray
) -> None:
    """Link the `level` pixels to the nearest way up, so that a flat valley is shared evenly.

    No branch here could be foreseen, so each step is written and then counted or not. For that,
    `queue` is one longer than `level`.
    """
    end = np.uintp(0)
    for pixel in level:
        link, height = LEVEL, heights[np.uintp(pixel)]
        for step in (stride, 1, -1, -stride):
            beside = np.uintp(pixel + step)
            # Negative for now, or the next pixel would take this one for a way up.
            link = (
                -(pixel + step) if (links[beside] > LEVEL) & (heights[beside] == height) else link
            )
        links[np.uintp(pixel)], queue[end] = link, pixel
        end += np.uintp(link < 0)
    start = np.uintp(0)
    while start < end:
        pixel = queue[start]
        start += np.uintp(1)
        height = heights[np.uintp(pixel)]
        links[np.uintp(pixel)] = abs(links[np.uintp(pixel)])
        for step in (-stride, -1, 1, stride):
            beside = np.uintp(pixel + step)
            joins = np.intp((links[beside] == LEVEL) & (heights[beside] == height))
            links[beside] += joins * (pixel - LEVEL)
            queue[end] = beside
            end += np.uintp(joins)


@numba.njit(cache=True, nogil=True)
def number_peaks(links: NDArray, stride: int, level: NDArray, queue: NDArray) -> int:
    """Number the plateaus with no way up. Returns their count, and in `level` a pixel of each."""
    count = 0
    for first in level:
        if links[first] != LEVEL:
            continue
        level[count] = first
        count += 1
        links[first] = -count
        queue[0] = first
        end = 1
        while end:
            end -= 1
            pixel = queue[end]
            for step in (-stride, -1, 1, stride):
                if links[pixel + step] == LEVEL:
                    links[pixel + step] = -count
                    queue[end] = pixel + step
                    end += 1
    return count


@numba.njit(cache=True, nogil=True)
def _sweep(links: NDArray, start: int, stop: int, step: int) -> None:
    for pixel in range(start, stop, step):
        link = links[np.uint32(pixel)]
        links[np.uint32(pixel)] = links[np.uint32(link if link > 0 else pixel)]


@numba.njit(cache=True, nogil=True)
def climb(links: NDArray) -> None:
    """Replace each link by that of its peak."""
    # A sweep, which has no branch, shortens every way that leads against it. Three leave few.
    for start in range(0, len(links), _CACHED_PX):
        end = min(start + _CACHED_PX, len(links))
        _sweep(links, end - 1, start - 1, -1)
        _sweep(links, start, end, 1)
    _sweep(links, len(links) - 1, -1, -1)
    for pixel in range(len(links)):
        hill = walker = links[pixel]
        if hill <= 0:
            continue
        while hill > 0:
            hill = links[np.uint32(hill)]
        while walker > 0:
            onward = links[np.uint32(walker)]
            links[np.uint32(walker)] = hill
            walker = onward
        links[pixel] = hill


@numba.njit(cache=True, nogil=True)
def spans_hills(links: NDArray, stride: int) -> NDArray:
    """Return whether the 2 x 2 block to the right of and below each pixel holds several hills."""
    right, below, across = links[1:], links[stride:], links[stride + 1 :]
    spans = np.empty(len(across), np.bool_)
    for i in range(len(spans)):
        spans[i] = (links[i] != right[i]) | (links[i] != below[i]) | (links[i] != across[i])
    return spans


@numba.njit(cache=True, nogil=True)
def find_saddles(
    heights: NDArray, links: NDArray, stride: int, borders: NDArray, hills: int, saddles: NDArray
) -> int:
    """List (hill, hill, height) for the steps between hills, and return how many there are.

    `borders` holds the top left pixel of each 2 x 2 block that spans several hills.
    """
    # Each hill's latest neighbour and their row. It spares most repeats, and the rest do no harm.
    latest = np.zeros((hills + 1, 2), np.int32)
    count = 0
    for border in borders:
        pixel, right = np.uintp(border), np.uintp(border + 1)
        below, across = np.uintp(border + stride), np.uintp(border + stride + 1)
        falling = min(heights[pixel], heights[across]) > max(heights[right], heights[below])
        rising = min(heights[right], heights[below]) > max(heights[pixel], heights[across])
        # A diagonal step matters only where it is higher than both ways round.
        diagonal = (pixel, across) if falling else (right, below) if rising else (right, right)
        for one, other in ((pixel, right), (pixel, below), diagonal):
            first, second = np.uint32(-links[one]), np.uint32(-links[other])
            if first == second or min(first, second) == FRAME:
                continue
            first, second = min(first, second), max(first, second)
            height = min(heights[one], heights[other])
            if latest[first, 0] == second:
                known = latest[first, 1]
            elif latest[second, 0] == first:
                known = latest[second, 1]
            else:
                known = count
                count += 1
                saddles[known, 0], saddles[known, 1], saddles[known, 2] = first, second, height
                latest[first, 0], latest[first, 1] = second, known
                latest[second, 0], latest[second, 1] = first, known
            saddles[known, 2] = max(saddles[known, 2], height)
    return count


@numba.njit(cache=True, nogil=True)
def prominences(peaks: NDArray, saddles: NDArray) -> NDArray:
    """Return how far one must descend from each peak to reach a higher one.

    The saddles are in falling order. The highest peak's prominence is its own height.
    """
    # Peaks of equal height that meet are twins, and share the descent to a higher one.
    parents, twins = np.arange(len(peaks)), np.arange(len(peaks))
    descents = peaks.copy()
    for i in range(len(saddles)):
        high, low = root(parents, np.intp(saddles[i, 0])), root(parents, np.intp(saddles[i, 1]))
        if peaks[high] < peaks[low]:
            high, low = low, high
        parents[low] = high
        if peaks[low] == peaks[high]:
            twins[low] = high
        else:
            descents[low] = peaks[low] - saddles[i, 2]
    for hill in range(len(peaks)):
        descents[hill] = descents[root(twins, hill)]
    return descents


@numba.njit(cache=True, nogil=True)
def flood(markers: NDArray, saddles: NDArray) -> None:
    """Give each unmarked hill the marker that reaches it first, over saddles in falling order."""
    parents = np.arange(len(markers))
    for i in range(len(saddles)):
        one, other = root(parents, np.intp(saddles[i, 0])), root(parents, np.intp(saddles[i, 1]))
        if not markers[one]:
            parents[one] = other
        elif not markers[other]:
            parents[other] = one
    for hill in range(len(markers)):
        markers[hill] = markers[root(parents, hill)]


@numba.njit(cache=True, nogil=True)
def paint(links: NDArray, markers: NDArray, labels: NDArray) -> None:
    """Fill `labels` with the marker of each pixel's hill. `links` is not flat here.

    The two may begin at the same address, since each link is read before its place is written.
    """
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            labels[y, x] = markers[np.uint32(-links[y + 1, x + 1])]
