"""The ash paper's bubble count."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image
from frothscope.imaging._checks import Mask, checked_grey, checked_mask
from frothscope.imaging._kernels.bits import true_places
from frothscope.imaging._kernels.sobel import edge_strength, join_runs

MIN_AREA_PX2 = 10


def sobel_count(enhanced: Image, *, mask: Mask | None = None) -> int:
    """Count the bright patches that Sobel edges enclose.

    The edge strength is cut at Otsu's threshold and closed (3 x 3), and the outer contours of
    10 square pixels or more are counted. These are highlights rather than bubbles: one bubble
    under two lamps can count twice, and bubbles whose edges touch count once.

    Parameters
    ----------
    enhanced : (rows, columns) uint8
        From `enhance`.
    mask : (rows, columns) bool, optional
        Only these pixels set the threshold and hold edges.
    """
    enhanced = checked_grey(enhanced)
    inside = checked_mask(mask, enhanced)
    strength = np.empty_like(enhanced)
    edge_strength(cv2.copyMakeBorder(enhanced, 1, 1, 1, 1, cv2.BORDER_REFLECT_101), strength)
    if inside is None:
        _, edges = cv2.threshold(strength, 0, 1, cv2.THRESH_OTSU)
    else:
        threshold, _ = cv2.threshold(strength[mask][None], 0, 1, cv2.THRESH_OTSU)
        edges = inside & (strength > int(threshold))
    edges = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    return int((_outer_areas_px2(edges) >= MIN_AREA_PX2).sum())


def _outer_areas_px2(shapes: NDArray) -> NDArray:
    """Return the area within each outer contour, among zeros.

    Working on runs of pixels is several times as quick as tracing thousands of contours.
    """
    framed = cv2.copyMakeBorder(shapes, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    stride, flat = framed.shape[1], framed.ravel()
    # Runs of background and of shape alternate between these bounds.
    bounds = np.concatenate([[0], true_places(flat[1:] != flat[:-1]) + 1, [len(flat)]])
    gaps = bounds.reshape(-1, 2)
    owners, _ = join_runs(gaps, stride, 0)
    filled = gaps.compress(owners == owners[0], axis=0).ravel()[1:-1].reshape(-1, 2)
    return np.bincount(*join_runs(filled, stride, 1))
