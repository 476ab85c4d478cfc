"""Froth motion and change between pictures: arrays in, pixels out, with no notion of time."""

from frothscope.imaging.motion._change import Overlay, burst_share, likeness, overlay
from frothscope.imaging.motion._match import Match, match
from frothscope.imaging.motion._reduce import (
    Reduced,
    gradient_energy,
    local_mean,
    quantile,
    reduce_picture,
    shrink,
    shrink_mask,
)

__all__ = [
    "Match",
    "Overlay",
    "Reduced",
    "burst_share",
    "gradient_energy",
    "likeness",
    "local_mean",
    "match",
    "overlay",
    "quantile",
    "reduce_picture",
    "shrink",
    "shrink_mask",
]
