"""3 x 3 convolutions with their ReLU, on `LANES` channels at a time.

Maps are (channel blocks, size + 2, size + 2, LANES), with a frame of zeros. Winograd's
method turns each 10 x 10 window into 100 terms, multiplies each term's channels by a matrix, and
turns the products into an 8 x 8 tile: 100 multiplications for a pair of channels in place of 576.
"""

import numba
import numpy as np
from numpy.polynomial.polynomial import polyfromroots
from numpy.typing import NDArray

from frothscope.descriptors._kernels.lanes import (
    LANES,
    Lanes,
    add_scaled,
    larger,
    load,
    prefetch,
    store,
    zeros,
)

#: The polynomials are evaluated at 0, at plus and minus each of these, and at infinity.
PAIRS = np.array([1, 2, 1 / 2, 4 / 3])
WINDOW, TILE = 10, 8
#: The tiles whose sums the registers hold. VGG16's maps have multiples of seven.
GROUP = 7 if LANES > 16 else 6
#: Terms are (tiles, channel blocks, PLACES, LANES). They start one place late, so that each product
#: can take the place of the term before, which is spent and still in the cache.
PLACES = WINDOW**2 + 1

# A pair of points shares the even and the odd half of each polynomial.
_SQUARES = PAIRS**2
_ALL_ROOTS = polyfromroots(_SQUARES).astype(np.float32)
_OTHER_ROOTS = np.array([polyfromroots(np.delete(_SQUARES, i)) for i in range(4)], np.float32)
_POWERS = np.vander(PAIRS, TILE, increasing=True).astype(np.float32)
#: Floats in a cache line, in a row of a window, and in all the places.
_LINE, _ROW, _PITCH = 16, WINDOW * LANES, PLACES * LANES

_Sums = tuple[Lanes, ...]
#: Without reference counts, which cost more than these small steps do.
_inner = numba.njit(nogil=True, forceinline=True, _nrt=False)  # type: ignore[call-overload]


@_inner
def _weighed(factors: NDArray, a: Lanes, b: Lanes, c: Lanes, rest: Lanes) -> Lanes:
    """Return `a`, `b` and `c` times the first three factors, plus `rest`."""
    return add_scaled(add_scaled(add_scaled(rest, factors[2], c), factors[1], b), factors[0], a)


@_inner
def _to_terms(source: NDArray, at: int, step: int, out: NDArray, to: int, gap: int) -> None:
    """Turn ten pixels, `step` apart, into ten terms, `gap` apart."""
    d0, d9 = load(source, at), load(source, at + 9 * step)
    d1, d2 = load(source, at + step), load(source, at + 2 * step)
    d3, d4 = load(source, at + 3 * step), load(source, at + 4 * step)
    d5, d6 = load(source, at + 5 * step), load(source, at + 6 * step)
    d7, d8 = load(source, at + 7 * step), load(source, at + 8 * step)
    store(out, to, _weighed(_ALL_ROOTS, d0, d2, d4, add_scaled(d8, _ALL_ROOTS[3], d6)))
    store(out, to + 9 * gap, _weighed(_ALL_ROOTS, d1, d3, d5, add_scaled(d9, _ALL_ROOTS[3], d7)))
    for pair in range(4):
        evens = _weighed(_OTHER_ROOTS[pair], d2, d4, d6, d8)
        odds = _weighed(_OTHER_ROOTS[pair], d1, d3, d5, d7)
        store(out, to + (2 * pair + 1) * gap, add_scaled(evens, _POWERS[pair, 1], odds))
        store(out, to + (2 * pair + 2) * gap, add_scaled(evens, -_POWERS[pair, 1], odds))


@_inner
def _paired(source: NDArray, at: int, step: int, sign: int) -> Lanes:
    return add_scaled(load(source, at), sign, load(source, at + step))


@_inner
def _to_pixels(source: NDArray, at: int, step: int, out: NDArray, to: int, gap: int) -> None:
    """Turn ten products, `step` apart, into eight pixels, `gap` apart."""
    for odd in range(2):
        sign, end = 1 - 2 * odd, load(source, at + 9 * odd * step)
        a, b = _paired(source, at + step, step, sign), _paired(source, at + 3 * step, step, sign)
        c, d = (
            _paired(source, at + 5 * step, step, sign),
            _paired(source, at + 7 * step, step, sign),
        )
        for half in range(4):
            power = 2 * half + odd
            pixel = _weighed(_POWERS[1:, power], b, c, d, a)
            store(out, to + power * gap, add_scaled(pixel, 1, end) if power == 7 * odd else pixel)


@_inner
def _accumulate(
    sums: _Sums, values: NDArray, at: int, step: int, weights: NDArray, start: int, count: int
) -> _Sums:
    """Add to each sum a run of `count` values times the weights. The runs are `step` apart."""
    s0, s1, s2, s3, s4, s5, s6 = sums
    for i in range(count):
        weight = load(weights, start + i * LANES)
        s0 = add_scaled(s0, values[np.uintp(at + i)], weight)
        s1 = add_scaled(s1, values[np.uintp(at + i + step)], weight)
        s2 = add_scaled(s2, values[np.uintp(at + i + 2 * step)], weight)
        s3 = add_scaled(s3, values[np.uintp(at + i + 3 * step)], weight)
        s4 = add_scaled(s4, values[np.uintp(at + i + 4 * step)], weight)
        s5 = add_scaled(s5, values[np.uintp(at + i + 5 * step)], weight)
        # In a group of six this repeats the last sum, and the compiler drops it.
        s6 = add_scaled(s6, values[np.uintp(at + i + (GROUP - 1) * step)], weight)
    return s0, s1, s2, s3, s4, s5, s6


@numba.njit(cache=True, nogil=True)
def convolve_planes(planes: NDArray, weights: NDArray, biases: NDArray, out: NDArray) -> None:
    """Convolve a few framed planes directly. Weights are (blocks, planes * 3 * 3, LANES)."""
    count, side, _ = planes.shape
    values = planes.ravel()
    for block in range(len(weights)):
        bias = load(biases, block * LANES)
        for y in range(side - 2):
            for group in range(0, side - 2, GROUP):
                x = min(group, side - 2 - GROUP)
                sums = (bias, bias, bias, bias, bias, bias, bias)
                for plane in range(count):
                    for row in range(3):
                        at = (plane * side + y + row) * side + x
                        start = ((block * count + plane) * 3 + row) * 3 * LANES
                        sums = _accumulate(sums, values, at, 1, weights, start, 3)
                to = ((block * side + y + 1) * side + x + 1) * LANES
                for i in range(GROUP):
                    store(out, to + i * LANES, larger(sums[i], zeros()))


@_inner
def _corner(maps: NDArray, tile: int, size: int, block: int) -> int:
    """Return the flat index of a tile's window, where tiles have `size` pixels to a side."""
    side = maps.shape[1]
    row, column = divmod(tile, (side - 2) // size)
    return ((block * side + row * size) * side + column * size) * LANES


@_inner
def _fetch(array: NDArray, at: int, count: int) -> None:
    """Start `count` vectors on their way into the cache."""
    for line in range(count * LANES // _LINE):
        prefetch(array, at + line * _LINE)


@numba.njit(cache=True, nogil=True)
def window_terms(maps: NDArray, first: int, terms: NDArray, scratch: NDArray) -> None:
    """Fill `terms` for the tiles from `first` on."""
    blocks, side, _, _ = maps.shape
    count, pitch = len(terms), terms.shape[1] * _PITCH
    for block in range(blocks):
        for tile in range(count):
            at = _corner(maps, first + tile, TILE, block)
            after = _corner(maps, first + tile + 1, TILE, block)
            to = tile * pitch + block * _PITCH + LANES
            for y in range(WINDOW):
                _fetch(terms, to + pitch + y * _ROW, WINDOW)
                _to_terms(maps, at + y * side * LANES, LANES, scratch, y * _ROW, LANES)
            for x in range(WINDOW):
                _fetch(maps, after + x * side * LANES, WINDOW)
                _to_terms(scratch, x * LANES, _ROW, terms, to + x * LANES, _ROW)


@numba.njit(cache=True, nogil=True)
def multiply(terms: NDArray, weights: NDArray) -> None:
    """Replace the terms by their products. Weights are (100, blocks, channels, LANES)."""
    _, after, channels, _ = weights.shape
    count, pitch, values = len(terms), terms.shape[1] * _PITCH, terms.reshape(-1)
    before, size = channels // LANES, after * channels * LANES
    # While one term is multiplied, the next one's weights are fetched bit by bit.
    share = -(-channels * GROUP // (count * before))
    for term in range(WINDOW**2):
        ahead = (term + 1) * size
        for tile in range(0, count, GROUP):
            at = tile * pitch + (term + 1) * LANES
            following = at + GROUP * pitch if tile + GROUP < count else (term + 2) * LANES
            for made in range(after):
                sums = (zeros(), zeros(), zeros(), zeros(), zeros(), zeros(), zeros())
                for i in range(GROUP):
                    _fetch(values, following + i * pitch + made * _PITCH, 1)
                for block in range(before):
                    _fetch(weights, ahead, share)
                    ahead += share * LANES
                    start = term * size + (made * before + block) * LANES**2
                    sums = _accumulate(
                        sums, values, at + block * _PITCH, pitch, weights, start, LANES
                    )
                for i in range(GROUP):
                    store(values, at - LANES + i * pitch + made * _PITCH, sums[i])


@numba.njit(cache=True, nogil=True)
def tile_pixels(
    products: NDArray, first: int, biases: NDArray, pool: int, out: NDArray, scratch: NDArray
) -> None:
    """Write the tiles from `first` on to `out`, as the largest of each `pool` x `pool` pixels."""
    blocks, side, _, _ = out.shape
    pitch, size = products.shape[1] * _PITCH, TILE // pool
    for block in range(blocks):
        bias = load(biases, block * LANES)
        for tile in range(len(products)):
            at = tile * pitch + block * _PITCH
            to = _corner(out, first + tile, size, block) + (side + 1) * LANES
            for y in range(WINDOW):
                _fetch(products, at + pitch + y * _ROW, WINDOW)
                _to_pixels(products, at + y * _ROW, LANES, scratch, y * _ROW, LANES)
            for x in range(TILE):
                _fetch(out, to + (x // pool * side + size) * LANES, size)
                _to_pixels(scratch, x * LANES, _ROW, scratch, _PITCH + x * LANES, _ROW)
            for y in range(size):
                for x in range(size):
                    at = _PITCH + (y * _ROW + x * LANES) * pool
                    top = load(scratch, at)
                    if pool > 1:
                        top = larger(top, load(scratch, at + LANES))
                        top = larger(top, load(scratch, at + _ROW))
                        top = larger(top, load(scratch, at + _ROW + LANES))
                    top = larger(add_scaled(top, 1, bias), zeros())
                    store(out, to + (y * side + x) * LANES, top)
