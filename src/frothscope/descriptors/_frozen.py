"""VGG16's first blocks, convolved by Winograd's method, which ONNX Runtime does not use.

Unlike 8-bit arithmetic, it gains on every processor, and changes the result only by rounding.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from frothscope.descriptors._kernels import convolution as kernels
from frothscope.descriptors._kernels.lanes import LANES
from frothscope.descriptors._vgg_graph import POOLED
from frothscope.descriptors._weights import Layer

Floats = NDArray[np.float32]

_CACHE_LINE_BYTES = 64
#: More tiles at a time would fall out of the cache; with fewer, the weights are read more often.
_BATCH = kernels.GROUP * math.ceil(49 / kernels.GROUP)


class FrozenBlocks:
    """Convolutions with their ReLUs and maxima, ready to run on any number of threads."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._channels = len(layers[-1][1])
        self._biases = [_filled_up(bias, 0) for _, bias in layers]
        first = layers[0][0].transpose(1, 2, 3, 0)
        self._for_colour = _in_blocks(first.reshape(27, -1))
        self._for_grey = _in_blocks(first.sum(axis=0).reshape(9, -1))
        self._weights = [_term_weights(weight) for weight, _ in layers[1:]]

    def __call__(self, band: Floats) -> Floats:
        """Return each channel's four quarter means for (3, size, size), a multiple of 32."""
        is_grey = (band[1:] == band[0]).all()
        planes, weights = (band[:1], self._for_grey) if is_grey else (band, self._for_colour)
        planes = np.pad(np.ascontiguousarray(planes), [(0, 0), (1, 1), (1, 1)])
        maps = _maps(len(weights), band.shape[-1])
        kernels.convolve_planes(planes, weights, self._biases[0], maps)
        for index, weights in enumerate(self._weights, start=1):
            maps = _convolve(maps, weights, self._biases[index], pool=2 if index in POOLED else 1)
        blocks, half = len(maps), maps.shape[1] // 2
        sums = maps.reshape(blocks, 2, half, -1).sum(axis=2)
        sums = sums.reshape(blocks, 4, half, LANES).sum(axis=2).swapaxes(1, 2)
        return sums.ravel()[: 4 * self._channels] / np.float32((half - 1) ** 2)


def _convolve(maps: Floats, weights: Floats, biases: Floats, *, pool: int) -> Floats:
    size = maps.shape[1] - 2
    out, tiles = _maps(weights.shape[1], size // pool), (size // kernels.TILE) ** 2
    room = _aligned(_BATCH, max(len(maps), len(out)), kernels.PLACES, LANES)
    scratch = _aligned(2, kernels.PLACES, LANES)
    for first in range(0, tiles, _BATCH):
        # The product works on whole groups, so it may run past these tiles, within the room.
        terms = room[: tiles - first]
        kernels.window_terms(maps, first, terms, scratch)
        kernels.multiply(terms, weights)
        kernels.tile_pixels(terms, first, biases, pool, out, scratch)
    return out


def _maps(blocks: int, size: int) -> Floats:
    maps = _aligned(blocks, size + 2, size + 2, LANES)
    maps[:, :: size + 1] = maps[:, :, :: size + 1] = 0
    return maps


def _aligned(*shape: int) -> Floats:
    """Return an empty array in which no vector straddles two cache lines."""
    length = 4 * math.prod(shape)
    memory = np.empty(length + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    return memory[start : start + length].view(np.float32).reshape(shape)


def _filled_up(array: Floats, axis: int) -> Floats:
    """Fill up the last block of channels with zeros."""
    widths = np.zeros((array.ndim, 2), int)
    widths[axis, 1] = -array.shape[axis] % LANES
    return np.pad(array, widths)


def _in_blocks(matrix: Floats) -> Floats:
    """Return (..., inputs, channels) as (..., blocks, inputs, LANES)."""
    blocks = _filled_up(matrix, -1).reshape(*matrix.shape[:-1], -1, LANES).swapaxes(-3, -2)
    packed = _aligned(*blocks.shape)
    packed[:] = blocks
    return packed


def _term_weights(weight: Floats) -> Floats:
    """Return the matrix of each of Winograd's terms: the kernels' values at Toom-Cook's points."""
    points = np.append(0, np.outer(kernels.PAIRS, [1, -1]))
    scales = (points[:, None] - points + np.eye(len(points))).prod(axis=1)
    values = np.vstack([np.vander(points, 3, increasing=True) / scales[:, None], [0, 0, 1]])
    taps = _in_blocks(_filled_up(weight, 1).transpose(2, 3, 1, 0))
    terms = _aligned(len(values) ** 2, *taps.shape[2:])
    both_ways = np.kron(values, values).astype(np.float32)
    np.matmul(both_ways, taps.reshape(9, -1), out=terms.reshape(len(terms), -1))
    return terms
