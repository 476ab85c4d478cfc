"""The ash paper's bubble outlines."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image
from frothscope.imaging._checks import checked_grey
from frothscope.imaging._kernels import watershed as kernels
from frothscope.imaging._kernels.bits import true_places

SMOOTHING_PX = 2
#: Grey levels by which a bubble's top must stand above the way to any brighter one.
MIN_PROMINENCE = 20


def watershed_bubbles(enhanced: Image) -> NDArray[np.int32]:
    """Divide a picture into bubbles along its dark valleys.

    The picture is opened (3 x 3) and smoothed, and its h-maxima are the markers from which it is
    flooded. Each bright patch makes a bubble, so one that mirrors two lamps may be cut in two.

    Parameters
    ----------
    enhanced : (rows, columns) uint8
        From `enhance`.

    Returns
    -------
    (rows, columns) int32
        Labels from 1 without gaps, including bubbles that the border cuts. All are 0 if the
        picture is too flat to hold a marker.
    """
    opened = cv2.morphologyEx(checked_grey(enhanced), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    smooth = cv2.GaussianBlur(opened, (0, 0), SMOOTHING_PX)
    if np.ptp(smooth) < MIN_PROMINENCE:
        return np.zeros(smooth.shape, np.int32)
    heights = cv2.copyMakeBorder(smooth, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    hills, peaks = _hills(heights)
    saddles = _saddles(heights, hills, len(peaks))
    marked = kernels.prominences(peaks, saddles) >= MIN_PROMINENCE
    markers = np.cumsum(marked, dtype=np.int32) * marked
    kernels.flood(markers, saddles)
    # The labels take the hills' memory: fresh pages would cost more than the painting.
    labels = hills.ravel()[: smooth.size].reshape(smooth.shape)
    kernels.paint(hills, markers, labels)
    return labels


def _hills(heights: NDArray) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return minus the number of each pixel's hill, and the height of each hill's peak."""
    stride = heights.shape[1]
    links = np.empty(heights.shape, np.int32)
    links[[0, -1]] = links[:, [0, -1]] = kernels.FRAME
    kernels.link_uphill(heights, links)
    level = true_places(links == kernels.LEVEL)
    queue = np.empty(len(level) + 1, level.dtype)
    kernels.cross_plateaus(heights.ravel(), links.ravel(), stride, level, queue)
    count = kernels.number_peaks(links.ravel(), stride, level, queue)
    kernels.climb(links.ravel())
    return links, np.append(0, heights.ravel()[level[:count]]).astype(np.int32)


def _saddles(heights: NDArray, hills: NDArray[np.int32], count: int) -> NDArray[np.int32]:
    """Return rows of (hill, hill, height), highest first."""
    stride, flat = hills.shape[1], hills.ravel()
    borders = true_places(kernels.spans_hills(flat, stride))
    saddles = np.empty((3 * len(borders), 3), np.int32)
    found = kernels.find_saddles(heights.ravel(), flat, stride, borders, count, saddles)
    return saddles.take(np.argsort(~saddles[:found, 2].astype(np.uint8), kind="stable"), axis=0)
