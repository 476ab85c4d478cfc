"""The two papers' operations on pixels: arrays in, arrays out, with no time and no files."""

from frothscope.imaging._colour import (
    ColourMeans,
    HistogramMoments,
    circular_hue_deg,
    colour_means,
    histogram_moments,
    lab_means,
)
from frothscope.imaging._enhance import enhance, fractional_minimum
from frothscope.imaging._keypoints import (
    KeypointMotion,
    Keypoints,
    detect_keypoints,
    keypoint_motion,
)
from frothscope.imaging._lbp import lbp_bin_count, lbp_top, rotation_invariant_lbp
from frothscope.imaging._shearlet import (
    NSST_REACH_PX,
    Shearlets,
    inverse_nsst,
    nsst,
    nsst_energies,
    nsst_low,
)
from frothscope.imaging._sobel import sobel_count
from frothscope.imaging._surf import SurfFeatures, surf
from frothscope.imaging._watershed import watershed_bubbles

__all__ = [
    "NSST_REACH_PX",
    "ColourMeans",
    "HistogramMoments",
    "KeypointMotion",
    "Keypoints",
    "Shearlets",
    "SurfFeatures",
    "circular_hue_deg",
    "colour_means",
    "detect_keypoints",
    "enhance",
    "fractional_minimum",
    "histogram_moments",
    "inverse_nsst",
    "keypoint_motion",
    "lab_means",
    "lbp_bin_count",
    "lbp_top",
    "nsst",
    "nsst_energies",
    "nsst_low",
    "rotation_invariant_lbp",
    "sobel_count",
    "surf",
    "watershed_bubbles",
]
