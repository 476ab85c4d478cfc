"""Loops on 64 bits at a time."""

import numba
import numpy as np
from numpy.typing import NDArray

_ONE = np.uint64(1)
_PAIRS, _FOURS = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
_EIGHTS, _BYTES = np.uint64(0x0F0F0F0F0F0F0F0F), np.uint64(0x0101010101010101)


@numba.njit(cache=True, nogil=True)
def _bit_count(word: np.uint64) -> np.uint64:
    """The compiler knows this sum, and puts the processor's own instruction in its place."""
    word -= (word >> _ONE) & _PAIRS
    word = (word & _FOURS) + ((word >> np.uint64(2)) & _FOURS)
    return (((word + (word >> np.uint64(4))) & _EIGHTS) * _BYTES) >> np.uint64(56)


@numba.njit(cache=True, nogil=True)
def _set_bits(words: NDArray) -> NDArray:
    count = np.uint64(0)
    for word in words:
        count += _bit_count(word)
    places, found = np.empty(count, np.int64), np.uint64(0)
    for i, word in enumerate(words):
        while word:
            places[found] = 64 * i + np.int64(_bit_count(~word & (word - _ONE)))
            word &= word - _ONE
            found += _ONE
    return places


def true_places(mask: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return `np.flatnonzero(mask)`, in a third of the time where outlines are true."""
    packed = np.packbits(mask, bitorder="little")
    return _set_bits(np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8"))


@numba.njit(cache=True, nogil=True)
def two_nearest(rows: NDArray, columns: NDArray) -> tuple[NDArray, NDArray]:
    """Return the Hamming distances and the numbers of the two columns most like each row.

    Rows and columns are four words long, and there are two columns or more.
    """
    best = np.empty((len(rows), 2), np.int64)
    keys = np.empty(columns.shape[1], np.int64)
    for i in range(len(rows)):
        a, b, c, d = rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3]
        first = second = np.int64(2**62)
        for j in range(len(keys)):
            distance = _bit_count(a ^ columns[0, j]) + _bit_count(b ^ columns[1, j])
            distance += _bit_count(c ^ columns[2, j]) + _bit_count(d ^ columns[3, j])
            keys[j] = (np.int64(distance) << 32) + j
            first = min(first, keys[j])
        for j in range(len(keys)):
            second = min(second, keys[j] + (np.int64(keys[j] == first) << 62))
        best[i, 0], best[i, 1] = first, second
    return best >> 32, best & 0xFFFFFFFF
