"""How far the froth moved between two pictures."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Flag
from frothscope.imaging.motion import _fixed
from frothscope.imaging.motion._blocks import refine, search
from frothscope.imaging.motion._kernels import PITCH, WINDOW
from frothscope.imaging.motion._reduce import (
    Floats,
    Mask,
    Reduced,
    Vectors,
    enlarged,
    gradient_energy,
    local_mean,
    pixel_grid,
    quantile,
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
    pair = _Pair(before, after, centres, local_mean(usable, WINDOW))
    found = pair.fit(usable, shifts, scores > _ROUGH_FIT)
    if found is None:
        return Flag.NO_MATCH
    if found.matched_share < 0.95:
        # Blocks that the search lost, where the froth shears, start again from their neighbours.
        found = pair.fit(usable, found.blocks, found.froth) or found

    size_px = usable.shape[::-1] * before.scale
    overlap = np.prod(1 - abs(found.shift_px) / size_px)
    if abs(found.shift_px).max() > _LONGEST_SHIFT * size_px.max() or overlap < _LEAST_OVERLAP:
        return Flag.TOO_FAST
    is_slow = np.hypot(*found.shift_px / before.scale) < _HELD_BACK_BELOW
    for _ in range(3 if is_slow and _is_motion(found.blocks[found.froth]) else 0):
        places = pixel_grid(usable.shape) + enlarged(found.blocks, found.pitch_px, usable.shape)
        froth = usable & (enlarged(found.froth, found.pitch_px, usable.shape) > 0.9)
        spots = _fixed.spots(before, read_at(after.smooth, places), change, froth)
        if spots is None:
            break
        found = pair.fit(usable & ~spots, found.blocks, found.froth) or found
    return found


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two pictures and their blocks."""

    before: Reduced
    after: Reduced
    centres: NDArray[np.int64]
    #: The usable share of a block centred on each pixel.
    cover: Floats

    def fit(self, usable: Mask, rough: Vectors, hopeful: Mask) -> Match | None:
        """Refine the hopeful blocks' rough shifts, and take their consensus."""
        seen = self._in_view(0)
        tried = hopeful & seen & self._in_view(rough)
        blocks, fits = rough.copy(), np.zeros(rough.shape)
        blocks[tried], fits[tried] = refine(
            self.before, self.after, usable, self.centres[tried], rough[tried]
        )
        correlation, unshifted = np.moveaxis(fits, -1, 0)
        step = self.before.coarse_step
        matched = correlation > (_EXACT_FIT if seen.sum() > _FEW_BLOCKS else _CERTAIN_FIT)
        matched &= _agrees_with_neighbours(blocks, matched, tolerance=3 * step)
        counted = matched & ~_left_standing(blocks, matched, correlation, unshifted)
        if counted.sum() < 3:
            return None

        # Blocks fail most where the froth is fastest, so leaving them out would read low.
        blocks = _filled(blocks, counted)
        energy = _at(local_mean(self.before.energy, WINDOW), self.centres)
        froth = counted | (seen & ~matched & (energy > 0.1 * quantile(energy[counted], 0.5)))
        possible = (counted | (froth & self._in_view(blocks))).sum()
        # Unrelated pictures reach about half of this by chance.
        if counted.sum() < 0.05 * possible + possible**0.5:
            return None
        shift = _middle(blocks[froth], energy[froth] ** 0.25)
        if np.hypot(*shift) < 0.5:
            # So small a step is lost in the rounding of smooth areas.
            shift = _middle(blocks[counted], energy[counted] ** 2)
        share = counted.sum() / possible
        return Match(shift * self.before.scale, blocks, PITCH * step, share, froth, usable)

    def _in_view(self, shifts: Vectors | int) -> Mask:
        return _at(self.cover, self.centres + shifts) > 0.3


def _at(image: Floats, points: NDArray[np.number]) -> Floats:
    """Return the values at (x, y) points; zero outside the picture."""
    return np.asarray(cv2.remap(image, points.astype(np.float32), None, cv2.INTER_NEAREST))


def _agrees_with_neighbours(blocks: Vectors, matched: Mask, *, tolerance: float) -> Mask:
    rows, columns = matched.shape
    field = np.full((rows + 2, columns + 2), np.nan, complex)
    field[1:-1, 1:-1][matched] = blocks[matched] @ (1, 1j)
    around = np.lib.stride_tricks.sliding_window_view(field, (rows, columns))
    agreeing = (abs(around - field[1:-1, 1:-1]) < tolerance).sum(axis=(0, 1)) - 1
    return np.asarray(agreeing >= (4 if min(rows, columns) > 2 else 3))


def _left_standing(blocks: Vectors, matched: Mask, shifted: Vectors, unshifted: Vectors) -> Mask:
    """Return the blocks that stand while the froth moves, from their correlations."""
    length = np.hypot(blocks[..., 0], blocks[..., 1])
    standing = (length < 0.5) & (1 - unshifted < 1.5 * (1 - shifted) + 1e-6)
    moving = matched & ~standing & (shifted > 0.7)
    enough = max(3, _fixed.LEAST_MOVING_SHARE * matched.sum())
    if moving.sum() < enough or not _is_motion(blocks[moving]):
        return np.zeros_like(matched)
    return standing & (length < quantile(length[moving], 0.5) / 2)


def _is_motion(shifts: Vectors) -> bool:
    """Return whether shifts are too long, or too much alike, to be noise."""
    typical = np.array([quantile(component, 0.5) for component in shifts.T])
    scatter = quantile(np.hypot(*(shifts - typical).T), 0.5)
    return bool(np.hypot(*typical) > 1.5 * scatter or quantile(np.hypot(*shifts.T), 0.5) > 0.5)


def _filled(blocks: Vectors, known: Mask) -> Vectors:
    """Give each unknown block the motion of the nearest known ones."""
    weighted = np.dstack([blocks, np.ones(known.shape)]) * known[..., None]
    near, far = (cv2.GaussianBlur(weighted, (0, 0), sigma) for sigma in (0.8, 3))
    spread = near + 0.01 * far + 1e-11 * weighted.sum(axis=(0, 1))
    return np.where(known[..., None], blocks, spread[..., :2] / spread[..., 2:])


def _middle(vectors: Vectors, weights: NDArray[np.floating]) -> Vectors:
    """Return the mean of each component's middle fifth: a median with less jitter."""
    order = np.argsort(vectors, axis=0)
    ranks = np.cumsum(weights[order], axis=0) / weights.sum()
    shares = np.diff(ranks.clip(0.4, 0.6), axis=0, prepend=0.4)
    return np.average(np.take_along_axis(vectors, order, 0), axis=0, weights=shares)
