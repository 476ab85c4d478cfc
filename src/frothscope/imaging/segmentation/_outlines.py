"""Turning the network's maps into separate bubbles."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging.segmentation import _kernels
from frothscope.imaging.segmentation._network import BUBBLE, FROTH, PULL_X, PULL_Y, SIZE, Maps

#: Pixels that come to rest within this share of a radius of each other belong to one bubble.
SINK_REACH = 0.35
#: The pull is near 1 in a clear bubble, and near 0 where the network cannot tell which way to go.
LEAST_MEAN_PULL = 0.3
#: In pixels of the maps.
LEAST_AREA = 4
#: A pixel belongs to a bubble only if it is pulled this plainly towards its centre...
SURE_PULL = 0.45
#: ...and by this much more for each octave by which the network expects a smaller bubble there.
PULL_PER_OCTAVE = 0.2


class Outlines:
    """The bubbles of one picture, which can be drawn at any size."""

    def __init__(self, maps: Maps) -> None:
        logit = np.minimum(maps[BUBBLE], maps[FROTH] + 1)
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
        kept = (areas >= LEAST_AREA) & (pulls >= LEAST_MEAN_PULL * areas)
        kept[0] = False
        labels = (np.cumsum(kept) * kept).astype(np.int32).take(labels)
        self._labels = labels + _holes(labels) * (maps[FROTH] > 0)
        # A pixel that an outline crosses has little pull, and so little say in where it runs.
        self._votes = np.minimum(np.abs(np.tanh(logit / 2)), np.where(inside, pull + 0.05, 1))

    @property
    def working_area_px2(self) -> int:
        """Pixels in the closest view that the network had. More in `labels` add no detail."""
        return 4 * self._labels.size

    def labels(self, shape: tuple[int, int]) -> NDArray[np.int32]:
        """Return (rows, columns) with one positive number for each bubble, and 0 elsewhere."""
        return _kernels.enlarge_labels(self._labels, self._votes, *shape)


def _holes(labels: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the gaps that lie within one bubble, under its label."""
    count, gaps = cv2.connectedComponents((labels == 0).view(np.uint8), connectivity=4)
    owners = _kernels.sole_neighbours(labels, gaps, count)
    # The open pulp round a lone bubble is no hole in it.
    owners *= np.bincount(gaps.ravel()) < np.bincount(labels.ravel()).take(owners) / 2
    return owners.take(gaps)


def _sure_pixels(labels: NDArray[np.int32], count: int, maps: Maps) -> NDArray:
    """Return 1 but for blurred fines and open pulp, which would swell the nearest large bubble."""
    inward = _kernels.inward_pull(labels, count, maps[PULL_X], maps[PULL_Y])
    # The maps have half the size of the input, in whose pixels SIZE is given.
    sizes = np.log2(4 * np.sqrt(np.bincount(labels.ravel(), minlength=count) / np.pi) + 1e-3)
    octaves = np.maximum(sizes.take(labels) - maps[SIZE], 0)
    sure = (inward > SURE_PULL + PULL_PER_OCTAVE * octaves) & (labels > 0)
    return cv2.morphologyEx(sure.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
