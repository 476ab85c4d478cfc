"""How far the froth moved between two pictures."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Flag
from frothscope.motion._kernels import PITCH, WINDOW, refine_blocks, search_blocks
from frothscope.motion._reduce import Floats, Mask, Reduced, gradient_energy, local_mean, quantile

Vectors = NDArray[np.float64]

_SEEDS = 12
#: Less of the view than this that changes, such as a clock or one burst, is not the froth moving.
_LEAST_MOVING_SHARE = 0.1
_LEAST_MATCHED_SHARE = 0.2
#: Of the longer side. Further shifts are found, but not trusted.
_LONGEST_SHIFT = 0.3
_LEAST_OVERLAP = 0.5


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

    Correlating the whole pictures suggests a few shifts. From these, each of about 200 blocks
    finds its own, which Lucas-Kanade refines. Blocks count if they match and agree with their
    neighbours, and are not standing still while others move.
    """
    usable = before.inside & ~_fixed(before, after)
    step = before.coarse_step
    weight = usable[::step, ::step].astype(np.float32)
    shifts, scores = _search(before.coarse * weight, after.coarse * weight)
    blocks = (shifts * step).astype(np.float64)
    centres = (np.dstack(np.indices(scores.shape)[::-1]) * PITCH + PITCH // 2) * step
    cover = local_mean(usable, WINDOW)
    seen = _at(cover, centres) > 0.3
    fits = np.zeros((*scores.shape, 2))
    found = seen & (scores > 0.35) & (_at(cover, centres + shifts * step) > 0.3)
    blocks[found], fits[found] = _refine(before, after, usable, centres[found], blocks[found])
    correlation, unshifted = np.moveaxis(fits, -1, 0)

    matched = found & (correlation > 0.4)
    matched &= _agrees_with_neighbours(blocks, matched, tolerance=3 * step)
    counted = matched & ~_left_standing(blocks, matched, correlation, unshifted)
    if counted.sum() < 3:
        return Flag.NO_MATCH

    blocks = _filled(blocks, counted)
    energy = _at(local_mean(before.energy, WINDOW), centres)
    froth = counted | (seen & ~matched & (energy > 0.1 * quantile(energy[counted], 0.5)))
    stays_in_view = _at(cover, centres + blocks) > 0.3
    share = counted.sum() / (counted | (froth & stays_in_view)).sum()
    if share < _LEAST_MATCHED_SHARE:
        return Flag.NO_MATCH
    shift = _middle(blocks[froth], energy[froth] ** 0.25)
    size = np.array(usable.shape[::-1])
    overlap = np.prod(1 - abs(shift) / size)
    if abs(shift).max() > _LONGEST_SHIFT * size.max() or overlap < _LEAST_OVERLAP:
        return Flag.TOO_FAST
    return Match(shift * before.scale, blocks, PITCH * step, share, froth, usable)


def _fixed(before: Reduced, after: Reduced) -> Mask:
    """Return the pixels whose detail stays put, if the rest of the picture plainly changes."""
    energy = before.energy + after.energy
    floor = np.float32(0.02 * cv2.mean(energy)[0] + 1e-3)
    change = gradient_energy(before.smooth - after.smooth) / (energy + floor)
    sample = change[::4, ::4][before.inside[::4, ::4]]
    level = quantile(sample, 1 - _LEAST_MOVING_SHARE) if sample.size else 0
    if level < 0.1:
        return np.zeros(change.shape, bool)
    return cv2.dilate((change < 0.08 * level).view(np.uint8), np.ones((3, 3), np.uint8)) > 0


def _seeds(before: Floats, after: Floats) -> NDArray[np.int64]:
    """Return the (x, y) shifts at the highest peaks of the pictures' cross-correlation."""
    rows, columns = before.shape
    size = np.array([cv2.getOptimalDFTSize(side * 3 // 2) for side in (columns, rows)])
    spectra = [
        cv2.dft(cv2.copyMakeBorder(image, 0, size[1] - rows, 0, size[0] - columns, 0))
        for image in (after, before)
    ]
    surface = cv2.idft(cv2.mulSpectrums(*spectra, 0, conjB=True), flags=cv2.DFT_REAL_OUTPUT)
    peaks = np.flatnonzero(surface == cv2.dilate(surface, np.ones((5, 5), np.uint8)))
    highest = peaks[np.argsort(-surface.ravel()[peaks], kind="stable")[:_SEEDS]]
    seeds = np.column_stack(np.divmod(highest, size[0])[::-1])
    return (seeds + size // 2) % size - size // 2


def _search(before: Floats, after: Floats) -> tuple[NDArray[np.int64], Floats]:
    grid = tuple((side + PITCH // 2 - 1) // PITCH for side in before.shape)
    shifts, scores = np.zeros((*grid, 2), np.int64), np.zeros(grid, np.float32)
    search_blocks(_strips(before), _strips(after), _seeds(before, after), shifts, scores)
    return shifts, scores


def _strips(coarse: Floats) -> NDArray[np.int8]:
    near = (WINDOW - PITCH) // 2
    levels = (np.clip(coarse, -3, 3) * 40).astype(np.int8)
    padded = cv2.copyMakeBorder(levels, near, PITCH, near, PITCH, cv2.BORDER_CONSTANT)
    # Each window's row is copied as one item, which is several times faster than byte by byte.
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=1).view(f"V{WINDOW}")
    return np.ascontiguousarray(windows[..., 0].T).view(np.int8)


def _refine(
    before: Reduced, after: Reduced, usable: Mask, centres: NDArray[np.int64], shifts: Vectors
) -> tuple[Vectors, Vectors]:
    pad = 2 * WINDOW
    images = before.detail, after.detail, usable.astype(np.float32)
    padded = [cv2.copyMakeBorder(image, pad, pad, pad, pad, 0) for image in images]
    fits = np.zeros((len(shifts), 2))
    refine_blocks(*padded, centres + (pad - WINDOW // 2), shifts, fits)
    return shifts, fits


def _at(image: Floats, points: NDArray[np.number]) -> Floats:
    """Return the values at (x, y) points; zero outside the picture."""
    return np.asarray(cv2.remap(image, points.astype(np.float32), None, cv2.INTER_NEAREST))


def _agrees_with_neighbours(blocks: Vectors, matched: Mask, *, tolerance: float) -> Mask:
    rows, columns = matched.shape
    field = np.full((rows + 2, columns + 2), np.nan, complex)
    field[1:-1, 1:-1][matched] = blocks[matched] @ (1, 1j)
    around = np.lib.stride_tricks.sliding_window_view(field, (rows, columns))
    agreeing = (abs(around - field[1:-1, 1:-1]) < tolerance).sum(axis=(0, 1)) - 1
    return np.asarray(agreeing >= min(4, min(rows, columns) - 1))


def _left_standing(blocks: Vectors, matched: Mask, shifted: Vectors, unshifted: Vectors) -> Mask:
    """Return the blocks that stand while the froth moves, from their correlations."""
    length = np.hypot(blocks[..., 0], blocks[..., 1])
    standing = (length < 0.5) & (1 - unshifted < 1.5 * (1 - shifted) + 1e-6)
    moving = matched & ~standing
    if moving.sum() < max(3, _LEAST_MOVING_SHARE * matched.sum()):
        return np.zeros_like(matched)
    return standing & (length < np.hypot(*(quantile(c, 0.5) for c in blocks[moving].T)) / 2)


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
