"""Slopes of a picture."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def squared_slopes(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the squared length of Sobel's gradient. The picture is mirrored at its edges."""
    rows, columns = image.shape
    squares = np.empty_like(image)
    for y in range(rows):
        above, below = image[abs(y - 1)], image[y + 1 if y + 1 < rows else y - 1]
        level, out = image[y], squares[y]
        for x in range(columns - 2):
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            right, down = level[x + 2] - level[x], below[x + 1] - above[x + 1]
            right, down = falling + rising + right + right, falling - rising + down + down
            out[x + 1] = (right * right + down * down) / np.float32(64)
        for x, beside in ((0, 1), (columns - 1, columns - 2)):
            out[x] = (below[x] - above[x] + below[beside] - above[beside]) ** 2 / 16
    return squares
