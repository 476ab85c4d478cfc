"""Geometry of every region of a label image, from its horizontal runs."""

import numba
import numpy as np
from numpy.typing import NDArray

#: Marks a pixel that lies outside the measured area.
OUTSIDE = -1
# Columns of the table of regions. LAST_RUN starts a chain through the table of runs. CUT_X and
# CUT_Y count the pixels' edges, along x and along y, that lie on the border or the mask's edge.
AREA, X, Y, XX, XY, YY, LEFT, RIGHT, TOP, BOTTOM, CUT_X, CUT_Y, LAST_RUN = range(13)
ROW, FIRST, LAST, PREVIOUS = range(4)


@numba.njit(cache=True, nogil=True)
def trace_regions(labels: NDArray, count: int, masked: bool) -> tuple[NDArray, NDArray]:
    """Return the tables of regions and of runs. Only if `masked` may a label be `OUTSIDE`."""
    rows, columns = labels.shape
    regions = np.zeros((count + 1, 13), np.int64)
    regions[:, LEFT], regions[:, TOP], regions[:, LAST_RUN] = columns, rows, -1
    runs = np.empty((rows * columns, 4), np.int32)  # pages that stay unused cost nothing
    starts = np.zeros(columns + 2, np.int32)
    used = 0
    for y in range(rows):
        line = labels[y]
        changes = 1
        for x in range(1, columns):
            starts[changes] = x
            changes += line[x] != line[x - 1]
        starts[changes] = columns
        for j in range(changes):
            first, last = np.int64(starts[j]), np.int64(starts[j + 1] - 1)
            i = line[first]
            if i <= 0:
                continue
            n = last - first + 1
            sum_x = n * (first + last) // 2
            regions[i, AREA] += n
            regions[i, X] += sum_x
            regions[i, Y] += n * y
            regions[i, XX] += n * first * last + n * (n - 1) * (2 * n - 1) // 6
            regions[i, XY] += sum_x * y
            regions[i, YY] += n * y * y
            regions[i, LEFT] = min(regions[i, LEFT], first)
            regions[i, RIGHT] = max(regions[i, RIGHT], last)
            regions[i, TOP] = min(regions[i, TOP], y)
            regions[i, BOTTOM] = y
            for end in (first - 1, last + 1):
                regions[i, CUT_Y] += not 0 <= end < columns or line[end] == OUTSIDE
            for beside in (y - 1, y + 1):
                if not 0 <= beside < rows:
                    regions[i, CUT_X] += n
                elif masked:
                    for x in range(first, last + 1):
                        regions[i, CUT_X] += labels[beside, x] == OUTSIDE
            runs[used, ROW], runs[used, FIRST], runs[used, LAST] = y, first, last
            runs[used, PREVIOUS] = regions[i, LAST_RUN]
            regions[i, LAST_RUN] = used
            used += 1
    return regions, runs[:used]


@numba.njit(cache=True, nogil=True)
def enclosing_diameters(last_runs: NDArray, runs: NDArray) -> NDArray:
    """Return the diameter of the least circle round the centres of each region's pixels.

    The circle rests on up to three points. The farthest point outside it replaces some of them,
    and the circle grows, until none is left outside (Elzinga and Hearn).
    """
    diameters = np.empty(len(last_runs))
    for i in range(len(last_runs)):
        a = b = c = centre = complex(runs[last_runs[i], FIRST], runs[last_runs[i], ROW])
        radius2 = 0.0
        while True:
            far, most, j = centre, 0.0, last_runs[i]
            while j >= 0:
                first, last = runs[j, FIRST], runs[j, LAST]
                end = complex(first if first + last < 2 * centre.real else last, runs[j, ROW])
                distance2 = _square(end - centre)
                if distance2 > most:
                    far, most = end, distance2
                j = runs[j, PREVIOUS]
            if most <= radius2 + 1e-6:
                break
            # The least circle round four points is the largest of those round three of them.
            radius2, keep = -1.0, (a, b)
            for pair in ((a, b), (a, c), (b, c)):
                middle, size2 = _least_circle(pair[0], pair[1], far)
                if size2 > radius2:
                    centre, radius2, keep = middle, size2, pair
            a, b, c = keep[0], keep[1], far
        diameters[i] = 2 * np.sqrt(radius2)
    return diameters


@numba.njit(cache=True, nogil=True)
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@numba.njit(cache=True, nogil=True)
def _least_circle(a: complex, b: complex, c: complex) -> tuple[complex, float]:
    """Return the centre and the squared radius of the least circle round three points."""
    for p, q, other in ((a, b, c), (a, c, b), (b, c, a)):
        if ((p - other) * (q - other).conjugate()).real <= 0:  # no acute angle at `other`
            return (p + q) * 0.5, _square(p - q) / 4
    u, v = b - a, c - a
    offset = (_square(u) * v - _square(v) * u) * -1j * (0.5 / (u.conjugate() * v).imag)
    return a + offset, _square(offset)
