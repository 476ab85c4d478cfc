"""Froth motion and change between pictures: arrays in, pixels out, with no notion of time."""

from frothscope.motion._change import Change, compare
from frothscope.motion._match import Match, match
from frothscope.motion._reduce import (
    Reduced,
    gradient_energy,
    local_mean,
    reduce_picture,
    shrink,
    shrink_mask,
)

__all__ = [
    "Change",
    "Match",
    "Reduced",
    "compare",
    "gradient_energy",
    "local_mean",
    "match",
    "reduce_picture",
    "shrink",
    "shrink_mask",
]
