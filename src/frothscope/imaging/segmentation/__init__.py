"""Finding the bubbles in a picture with the shipped network, and measuring any label image."""

from frothscope.imaging.segmentation._network import (
    SHARP_LEAST_PX,
    PixelClass,
    network_digest,
    network_input,
)
from frothscope.imaging.segmentation._outlines import Outlines, resized_mask
from frothscope.imaging.segmentation._sizes import BubbleSizes, bubble_sizes
from frothscope.imaging.segmentation._survey import Survey, segment_bubbles

__all__ = [
    "SHARP_LEAST_PX",
    "BubbleSizes",
    "Outlines",
    "PixelClass",
    "Survey",
    "bubble_sizes",
    "network_digest",
    "network_input",
    "resized_mask",
    "segment_bubbles",
]
