"""Compiled loops."""

from frothscope.imaging.motion._kernels._blocks import (
    PAD,
    PITCH,
    WINDOW,
    refine_blocks,
    search_blocks,
)
from frothscope.imaging.motion._kernels._consensus import (
    LEAST_MOVING_SHARE,
    agreeing,
    filled,
    is_motion,
    left_standing,
    median,
    middle,
)
from frothscope.imaging.motion._kernels._slopes import squared_slopes

__all__ = [
    "LEAST_MOVING_SHARE",
    "PAD",
    "PITCH",
    "WINDOW",
    "agreeing",
    "filled",
    "is_motion",
    "left_standing",
    "median",
    "middle",
    "refine_blocks",
    "search_blocks",
    "squared_slopes",
]
