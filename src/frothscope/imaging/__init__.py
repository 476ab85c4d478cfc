"""The two papers' operations on pixels: arrays in, arrays out, with no time and no files."""

from frothscope.imaging._enhance import enhance, fractional_minimum
from frothscope.imaging._keypoints import (
    KeypointMotion,
    Keypoints,
    detect_keypoints,
    keypoint_motion,
)
from frothscope.imaging._sobel import sobel_count
from frothscope.imaging._surf import SurfFeatures, surf
from frothscope.imaging._watershed import watershed_bubbles

__all__ = [
    "KeypointMotion",
    "Keypoints",
    "SurfFeatures",
    "detect_keypoints",
    "enhance",
    "fractional_minimum",
    "keypoint_motion",
    "sobel_count",
    "surf",
    "watershed_bubbles",
]
