"""How far the froth moved between two pictures."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Flag
from frothscope.imaging.motion import _fixed
from frothscope.imaging.motion._blocks import search
from frothscope.imaging.motion._kernels import (
    PAD,
    PITCH,
    WINDOW,
    agreeing,
    filled,
    is_motion,
    left_standing,
    median,
    middle,
    refine_blocks,
)
from frothscope.imaging.motion._reduce import (
    Floats,
    Mask,
    Reduced,
    Vectors,
    enlarged,
    gradient_energy,
    local_mean,
    pixel_grid,
    read_at,
)

#: Of the longer side. Further shifts are found, but not trusted.
_LONGEST_SHIFT = 0.3
_LEAST_OVERLAP = 0.5
#: In working pixels. Froth that moves further is out of the reach of fixed specks.
_HELD_BACK_BELOW = 6
#: Correlations that a block needs in the search, and once refined.
_ROUGH_FIT, _EXACT_FIT = 0.45, 0.5
#: So few blocks may all agree by chance, so each must be beyond doubt.
_FEW_BLOCKS, _CERTAIN_FIT = 20, 0.9


@dataclass(frozen=True, eq=False)
class Match:
    """The motion from one picture to the next."""

    #: Median (x, y) displacement of the moving froth, in picture pixels.
    shift_px: Vectors
    #: (rows, columns, 2): each block's shift in working pixels; a burst takes its neighbours'.
    blocks: Vectors
    #: Working pixels between blocks.
    pitch_px: int
    #: Share of the froth in view whose blocks matched.
    matched_share: float
    #: The blocks that show froth.
    froth: Mask
    #: Working pixels that belong neither to a fixed part of the picture nor to the outside.
    usable: Mask


def match(before: Reduced, after: Reduced) -> Match | Flag:
    """Return the motion between two pictures, or `Flag.NO_MATCH` or `Flag.TOO_FAST`.

    Each of about 200 blocks finds its own shift. It counts if it matches, agrees with its
    neighbours, and is not standing still while others move.
    """
    change = gradient_energy(before.smooth - after.smooth)
    usable = before.inside & after.inside & ~_fixed.unchanged(before, after, change)
    centres, shifts, scores = search(before, after, usable)
    pair = _Pair(before, after, centres, usable)
    found = pair.fit(usable, shifts, scores > _ROUGH_FIT)
    if found is None:
        return Flag.NO_MATCH
    if found.matched_share < 0.95:
        # Blocks that the search lost, where the froth shears, start again from their neighbours.
        found = pair.fit(usable, found.blocks, found.froth & ~pair.counted) or found

    size_px = usable.shape[::-1] * before.scale
    overlap = np.prod(1 - abs(found.shift_px) / size_px)
    if abs(found.shift_px).max() > _LONGEST_SHIFT * size_px.max() or overlap < _LEAST_OVERLAP:
        return Flag.TOO_FAST
    is_slow = np.hypot(*found.shift_px / before.scale) < _HELD_BACK_BELOW
    for _ in range(3 if is_slow and is_motion(found.blocks, found.froth) else 0):
        places = pixel_grid(usable.shape) + enlarged(found.blocks, found.pitch_px, usable.shape)
        froth = usable & (enlarged(found.froth, found.pitch_px, usable.shape) > 0.9)
        spots = _fixed.spots(before, read_at(after.smooth, places), change, froth)
        if spots is None:
            break
        found = pair.fit(usable & ~spots, found.blocks, found.froth) or found
    return found


class _Pair:
    """Two pictures, and how well their blocks have fitted so far."""

    def __init__(
        self, before: Reduced, after: Reduced, centres: NDArray[np.int64], usable: Mask
    ) -> None:
        self._before, self._centres = before, centres
        self._details = _padded(before.detail), _padded(after.detail)
        #: The usable share of a block centred on each pixel.
        self._cover = local_mean(usable, WINDOW)
        self._seen = self._in_view(0)
        # Running sums leave a burnt-out patch a trace below zero.
        self._energy = np.abs(_at(local_mean(before.energy, WINDOW), centres), dtype=np.float64)
        self._fits = np.zeros(centres.shape)
        #: The blocks that the last consensus rests on.
        self.counted = np.zeros_like(self._seen)

    def fit(self, usable: Mask, rough: Vectors, hopeful: Mask) -> Match | None:
        """Refine the hopeful blocks' rough shifts, and take the consensus of all."""
        seen, energy, step = self._seen, self._energy, self._before.coarse_step
        blocks, fits = rough.copy(), self._fits * (self.counted & ~hopeful)[..., None]
        tried = hopeful & seen & self._in_view(rough)
        weights = _padded(usable.view(np.uint8))
        refine_blocks(*self._details, weights, self._centres, tried, blocks, fits)
        is_few = np.count_nonzero(seen) <= _FEW_BLOCKS
        matched = fits[..., 0] > (_CERTAIN_FIT if is_few else _EXACT_FIT)
        matched = agreeing(blocks, matched, 3.0 * step)
        counted = matched & ~left_standing(blocks, matched, fits)
        if (count := np.count_nonzero(counted)) < 3:
            return None

        # Blocks fail most where the froth is fastest, so leaving them out would read low.
        blocks = filled(blocks, counted)
        froth = counted | (seen & ~matched & (energy > 0.1 * median(energy, counted)))
        possible = np.count_nonzero(counted | (froth & self._in_view(blocks)))
        # Unrelated pictures reach about half of this by chance.
        if count < 0.05 * possible + possible**0.5:
            return None
        shift = _middle(blocks, froth * energy**0.25)
        if np.hypot(*shift) < 0.5:
            # So small a step is lost in the rounding of smooth areas.
            shift = _middle(blocks, counted * energy**2)
        self._fits, self.counted = fits, counted
        shift_px = shift * self._before.scale
        return Match(shift_px, blocks, PITCH * step, count / possible, froth, usable)

    def _in_view(self, shifts: Vectors | int) -> Mask:
        return _at(self._cover, self._centres + shifts) > 0.3


def _at(image: Floats, points: NDArray[np.number]) -> Floats:
    """Return the values at (x, y) points; zero outside the picture."""
    return np.asarray(cv2.remap(image, points.astype(np.float32), None, cv2.INTER_NEAREST))


def _padded(image: NDArray) -> NDArray:
    return cv2.copyMakeBorder(image, PAD, PAD, PAD, PAD, cv2.BORDER_CONSTANT)


def _middle(blocks: Vectors, weights: Vectors) -> Vectors:
    """Return the mean of each component's middle fifth: a median with less jitter."""
    return np.array([middle(blocks[..., axis].copy(), weights, 0.2) for axis in (0, 1)])
