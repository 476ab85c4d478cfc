"""Disjoint sets, each a tree in an array of parents."""

import numba
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def root(parents: NDArray, member: int) -> int:
    """Return the member that stands for this one's set, and shorten the way there."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member
