"""One outlined frame, for people to look at."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from frothscope import measure
from frothscope.analysis._overlay import encoded, frame_labels, overlay, size_faults
from frothscope.core import Clip, Flag, Setup

_WIDTH_PX = 800
_SIZE_BINS = 20
_LEAST_TILE_PX, _MOST_TILES_ACROSS = 160, 3


@dataclass(frozen=True)
class Snapshot:
    source: str
    jpeg: bytes
    flags: frozenset[Flag]
    #: The bubbles' diameters in the view's unit, and their visible areas.
    diameters: NDArray[np.float64]
    areas_px2: NDArray[np.float64]

    def histogram(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return each bin's percentage of the bubbles' area, and the bins' edges; or nothing."""
        if not self.diameters.size:
            return (), ()
        # Round edges, so that the bins stay put from one picture to the next.
        least = self.diameters.max() / _SIZE_BINS
        steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 2.5, 5, 10])
        edges = steps[steps >= least][0] * np.arange(_SIZE_BINS + 1)
        areas = np.histogram(self.diameters, edges, weights=self.areas_px2)[0]
        return tuple((100 * areas / areas.sum()).tolist()), tuple(edges.tolist())


def snapshot(source: str, clip: Clip, setup: Setup) -> Snapshot:
    """Outline a clip's first picture."""
    flags = measure.picture_flags(clip, setup.recipe)
    labels = frame_labels(clip, setup.recipe, flags)
    faults = size_faults(clip, setup.recipe, flags)
    diameters_px, areas_px2 = (
        np.empty((2, 0)) if faults else measure.diameters_px(clip, setup.recipe)
    )
    jpeg = encoded(overlay(clip, setup.recipe, labels, width_px=_WIDTH_PX), ".jpg")
    return Snapshot(
        source,
        jpeg,
        flags | faults,
        diameters_px * setup.view.length_per_px(clip.still.frame.size_px),
        areas_px2,
    )


def velocity_arrows(clip: Clip, setup: Setup) -> Iterator[list[float]]:
    """Yield x, y and the velocity in pixels a second, for each part of the view with froth."""
    left, top, width, height = setup.view.box(clip.still.frame.size_px)
    across, down = (min(max(s // _LEAST_TILE_PX, 1), _MOST_TILES_ACROSS) for s in (width, height))
    field = measure.velocity_field(clip, setup.recipe, across, down)
    for row, column in np.argwhere(np.isfinite(field).all(axis=2)).tolist():
        centre = left + (column + 0.5) * width / across, top + (row + 0.5) * height / down
        yield [*centre, *field[row, column].tolist()]
