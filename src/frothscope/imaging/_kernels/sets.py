"""Disjoint sets, each a tree in an array of parents."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def root(parents: NDArray, member: int | np.intp) -> int | np.intp:
    """Return the member that stands for this one's set, and shorten the way there."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member
