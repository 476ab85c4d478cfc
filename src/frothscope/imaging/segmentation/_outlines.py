"""Turning the network's maps into separate bubbles."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging.segmentation import _kernels
from frothscope.imaging.segmentation._network import (
    BUBBLE,
    CHANCES,
    LEAST,
    PULL_X,
    PULL_Y,
    SIZE,
    Maps,
    PixelClass,
    froth_chance,
)

#: Pixels that come to rest within this share of a radius of each other belong to one bubble.
SINK_REACH = 0.2
#: The pull is near 1 in a clear bubble, and near 0 where the network cannot tell which way to go.
LEAST_MEAN_PULL = 0.4
#: The chance of froth, over a whole bubble. Specks on the window may hide a part of it.
LEAST_MEAN_FROTH = 0.4
#: In pixels of the maps.
LEAST_AREA = 5
#: A pixel belongs to a bubble only if it is pulled this plainly towards its centre. In a small
#: bubble most pixels are near the outline, where the pull is weak anyway.
SURE_PULL, SURE_PULL_AT_PX = (0.3, 0.7), (16, 32)
#: It needs this much more for each octave by which the network expects a smaller bubble there.
PULL_PER_OCTAVE = 0.1
#: The seam between two bubbles is shared out, unless fines hide in it with this chance.
FINES_IN_SEAMS = 0.08
#: With this chance of fines a wide gap is blurred froth, as at the lip, and no large bubble's wall.
FINES_IN_GAPS = 0.05
#: The least diameter is that of this share of the froth, times a margin.
LEAST_HOLDS_FOR, LEAST_MARGIN = 0.6, 1.75


class Outlines:
    """The bubbles of one picture, which can be drawn at any size."""

    def __init__(self, maps: Maps) -> None:
        logit, froth = maps[BUBBLE], froth_chance(maps)
        inside = logit > 0
        ends = _kernels.follow_pull(maps[PULL_X], maps[PULL_Y])
        arrivals = np.bincount(ends[inside.ravel()], minlength=ends.size).reshape(inside.shape)
        sinks = _kernels.mark_sinks(arrivals, SINK_REACH)
        count, seeds = cv2.connectedComponents(sinks, connectivity=8)
        labels = _kernels.flood_from_sinks(seeds.take(ends).reshape(inside.shape) * inside, seeds)
        labels = _kernels.flood_from_sinks(labels * _sure_pixels(labels, count, maps), seeds)

        pull = cv2.magnitude(maps[PULL_X], maps[PULL_Y])
        areas = np.bincount(labels.ravel(), minlength=count)
        pulls = np.bincount(labels.ravel(), pull.ravel(), minlength=count)
        on_froth = np.bincount(labels.ravel(), froth.ravel(), minlength=count)
        kept = (areas >= LEAST_AREA) & (pulls >= LEAST_MEAN_PULL * areas)
        kept &= on_froth >= LEAST_MEAN_FROTH * areas
        kept[0] = False
        labels = (np.cumsum(kept) * kept).astype(np.int32).take(labels)
        self._labels = labels + _holes(labels) * (froth > 0.5)
        self._fine = maps[CHANCES][PixelClass.FINE].copy()
        self._least = np.where(froth > 0.5, maps[LEAST], np.nan)
        # A pixel that an outline crosses has little pull, and so little say in where it runs.
        self._votes = np.minimum(np.abs(np.tanh(logit / 2)), np.where(inside, pull + 0.05, 1))

    @property
    def working_area_px2(self) -> int:
        """Pixels in the closest view that the network had. More in `labels` add no detail."""
        return 4 * self._labels.size

    def least_diameter_px(self, shape: tuple[int, int], mask: NDArray[np.bool_] | None) -> float:
        """Return the diameter above which most bubbles are found, in a picture of that shape.

        It is 0 if there is no froth in `mask`.
        """
        least = self._least if mask is None else self._least[resized_mask(mask, self._least.shape)]
        least = least[~np.isnan(least)]
        octaves = float(np.quantile(least[::7], LEAST_HOLDS_FOR)) if least.size else -math.inf
        return LEAST_MARGIN * 2**octaves * math.sqrt(math.prod(shape) / self.working_area_px2)

    def labels(self, shape: tuple[int, int]) -> NDArray[np.int32]:
        """Return (rows, columns) with one positive number for each bubble, and 0 elsewhere."""
        return _kernels.enlarge_labels(self._labels, self._votes, *shape)

    def wide_gaps(
        self, froth: NDArray[np.bool_], near: NDArray[np.bool_], width: float
    ) -> NDArray[np.int32]:
        """Return labels for the froth's gaps that are so wide, reach `near`, and hold no fines.

        Their numbers follow the bubbles'. They have the masks' size, in whose pixels `width` is.
        """
        gaps = froth & resized_mask(self._labels == 0, froth.shape)
        rounded = _depths(_depths(gaps) <= width / 2) < 0.65 * width
        count, wide = cv2.connectedComponents((gaps & rounded).view(np.uint8))
        fines = np.bincount(wide.ravel(), cv2.resize(self._fine, wide.shape[::-1]).ravel())
        kept = fines < FINES_IN_GAPS * np.bincount(wide.ravel())
        kept &= np.bincount(wide[near & (wide > 0)], minlength=count) > 0
        return ((np.arange(count, dtype=np.int32) + self._labels.max()) * kept).take(wide)


def resized_mask(mask: NDArray[np.bool_], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Return the mask at another size."""
    plane = np.ascontiguousarray(mask).view(np.uint8)
    return cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0


def _depths(mask: NDArray[np.bool_]) -> NDArray:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)


def _holes(labels: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the gaps that lie within one bubble, under its label."""
    count, gaps = cv2.connectedComponents((labels == 0).view(np.uint8), connectivity=4)
    owners = _kernels.sole_neighbours(labels, gaps, count)
    # The open pulp round a lone bubble is no hole in it.
    owners *= np.bincount(gaps.ravel()) < np.bincount(labels.ravel()).take(owners) / 2
    return owners.take(gaps)


def _sure_pixels(labels: NDArray[np.int32], count: int, maps: Maps) -> NDArray[np.bool_]:
    """Return all but blurred fines and open pulp, which would swell the nearest larger bubble."""
    inward = _kernels.inward_pull(labels, count, maps[PULL_X], maps[PULL_Y])
    # The maps have half the size of the input, in whose pixels SIZE is given.
    areas = np.bincount(labels.ravel(), minlength=count).astype(np.float32)
    sizes = np.log2(4 * np.sqrt(areas / np.pi) + 1e-3)
    needed = np.interp(sizes, np.log2(SURE_PULL_AT_PX), SURE_PULL).astype(np.float32)
    octaves = np.maximum(sizes.take(labels) - maps[SIZE], 0)
    sure = (inward > needed.take(labels) + PULL_PER_OCTAVE * octaves) & (labels > 0)
    seams = cv2.morphologyEx(sure.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0
    return sure | (seams & (maps[CHANCES][PixelClass.FINE] < FINES_IN_SEAMS))
