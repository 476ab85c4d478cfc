"""Froth motion and change between pictures: arrays in, pixels out, with no notion of time."""

from frothscope.imaging.motion._change import Overlay, burst_share, likeness, overlay
from frothscope.imaging.motion._match import Match, match
from frothscope.imaging.motion._passing import passage
from frothscope.imaging.motion._reduce import (
    Floats,
    Mask,
    Reduced,
    enlarged,
    gradient_energy,
    grown,
    halved,
    local_mean,
    quantile,
    reduce_picture,
    shrink,
    shrink_mask,
)
from frothscope.imaging.motion._window import film_share, fixed_parts

__all__ = [
    "Floats",
    "Mask",
    "Match",
    "Overlay",
    "Reduced",
    "burst_share",
    "enlarged",
    "film_share",
    "fixed_parts",
    "gradient_energy",
    "grown",
    "halved",
    "likeness",
    "local_mean",
    "match",
    "overlay",
    "passage",
    "quantile",
    "reduce_picture",
    "shrink",
    "shrink_mask",
]
