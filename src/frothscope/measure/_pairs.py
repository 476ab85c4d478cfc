"""Comparisons of two pictures, made once however many clips and measurements ask."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from statistics import median
from typing import Any
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Flag, Picture
from frothscope.imaging.motion import (
    Mask,
    Match,
    Reduced,
    local_mean,
    match,
    quantile,
    reduce_picture,
)
from frothscope.imaging.segmentation import resized_mask

#: Grey levels. Any sensor's noise changes a picture by more.
NOISELESS = 0.15
#: Working pixels. Compression alone can shift a picture by nearly this much.
STANDING_PX = 0.04

_SAMPLES = 96 * 72
_TILE = 8
#: Grey levels, in a usual step.
_MOST_REFINEMENT = 2.0
_NOISE_UNDOES = 0.04
#: As a share of the picture's detail.
_PLAIN_CHANGE = 0.6

Matcher = Callable[[Picture, Picture], Match | Flag]


@dataclass(frozen=True, eq=False)
class Part:
    """Some of the pixels of a reduced picture. Unlike an array, it can be a key."""

    pixels: Mask


def pixels(
    picture: Picture, part: Part | None, shape: tuple[int, ...] | None = None
) -> Mask | None:
    """Return the pixels to measure, at `shape` or the picture's own; None for all."""
    if part is None and shape is None:
        return picture.mask
    return picture.derived(_pixels, part, shape or picture.shape)


def reduced(picture: Picture, part: Part | None = None) -> Reduced:
    """Return the picture as motion is measured on it."""
    return picture.derived(_reduced, part)


def match_between(
    before: Picture, after: Picture, part_before: Part | None = None, part_after: Part | None = None
) -> Match | Flag:
    """Return the motion from one picture to another."""
    known = after.derived(_by_earlier, match, part_before, part_after)
    if before not in known:
        known[before] = match(reduced(before, part_before), reduced(after, part_after))
    return known[before]


def distance_between(before: Picture, after: Picture, *, match: Matcher = match_between) -> float:
    """Return how many working pixels the froth moved; NaN if that is unknown."""
    found = match(before, after)
    return (
        math.nan if isinstance(found, Flag) else math.hypot(*found.shift_px / reduced(before).scale)
    )


def step_changes(pictures: Sequence[Picture]) -> NDArray[np.float64]:
    """Return how much each picture differs from the one before, in grey levels.

    It is the change that a tenth of the view exceeds, so a burnt-in clock does not count.
    """
    return np.array([_step_change(before, after) for before, after in pairwise(pictures)])


def most_unlike_ends(pictures: Sequence[Picture]) -> Picture:
    """Return the picture most unlike the first and the last: there, a quick object would be.

    On churning froth, brightness differs everywhere. A thing as bright as the froth still differs
    in its roughness, so that counts for more.
    """
    samples = [picture.derived(_samples) for picture in pictures]
    levels = np.array([_tile_means(one) for one in samples])
    roughness = np.log1p([_tile_means(_slopes(one)) for one in samples])
    in_level, in_roughness = (
        (np.minimum(abs(tiles - tiles[0]), abs(tiles - tiles[-1])) ** 2).sum(axis=1)
        for tiles in (levels, roughness)
    )
    return pictures[int((in_level * in_roughness**2).argmax())]


def only_sharpens(pictures: Sequence[Picture]) -> bool:
    """Return whether the changes are those of an encoder that refines one picture step by step.

    A sensor's noise differs in that each step partly undoes the last, and froth in that some
    place changes plainly.
    """
    samples = [picture.derived(_samples) for picture in pictures]
    if (
        median(cv2.norm(a, b, cv2.NORM_L1) / a.size for a, b in pairwise(samples))
        > _MOST_REFINEMENT
    ):
        return False
    steps = [b - a for a, b in pairwise(samples)]
    undone = [-np.vdot(a, b) / (np.vdot(a, a) + 1e-6) for a, b in pairwise(steps)]
    if not undone or np.median(undone) > _NOISE_UNDOES:
        return False
    first, last = reduced(pictures[0]), reduced(pictures[-1])
    change = local_mean(abs(last.detail - first.detail), 5)[first.inside]
    return bool(change.size and quantile(change, 0.995) < _PLAIN_CHANGE * abs(first.detail).mean())


def _step_change(before: Picture, after: Picture) -> float:
    known = after.derived(_by_earlier, _step_change)
    if before not in known:
        change = cv2.absdiff(before.derived(_samples), after.derived(_samples))
        tiles = _tile_means(np.asarray(change))
        if after.mask is not None:
            cover = _tile_means(_sampled(after.mask))
            tiles = tiles[cover >= cover.max() / 2]
        known[before] = quantile(tiles, 0.9)
    return known[before]


def _sampled(image: NDArray[np.generic]) -> NDArray[np.float32]:
    # Single pixels, not averages: only they keep the sensor's noise, which shows a live camera.
    step = max(1, min(math.isqrt(image.size // _SAMPLES), min(image.shape) // _TILE))
    return image[::step, ::step].astype(np.float32)


def _samples(picture: Picture) -> NDArray[np.float32]:
    samples = _sampled(picture.luma)
    return samples if picture.mask is None else samples * _sampled(picture.mask)


def _slopes(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    slopes = np.zeros_like(samples)
    slopes[1:, 1:] = cv2.absdiff(samples[1:, 1:], samples[:-1, :-1])
    return slopes


def _tile_means(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    rows, columns = (side // _TILE for side in samples.shape)
    whole = samples[: rows * _TILE, : columns * _TILE]
    return np.asarray(
        cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.float32
    ).ravel()


def _pixels(picture: Picture, part: Part | None, shape: tuple[int, ...]) -> Mask | None:
    given = picture.mask, part.pixels if part else None
    masks = [resized_mask(mask, shape) for mask in given if mask is not None]
    return reduce(np.logical_and, masks) if masks else None


def _reduced(picture: Picture, part: Part | None) -> Reduced:
    if part:
        return reduced(picture).within(part.pixels)
    return reduce_picture(picture.luma, mask=picture.mask)


def _by_earlier(picture: Picture, *kind: Hashable) -> WeakKeyDictionary[Picture, Any]:
    """Return a store for one kind of the picture's comparisons with earlier ones."""
    # Weak, or each picture would keep all those before it alive.
    return WeakKeyDictionary()
