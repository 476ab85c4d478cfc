"""Looking at a picture at whichever scales its bubbles need."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.imaging.segmentation._network import (
    CHANCES,
    LEAST,
    SHARP_LEAST_PX,
    SIZE,
    STRIDE_PX,
    Maps,
    PixelClass,
    froth_chance,
    run_network,
)
from frothscope.imaging.segmentation._outlines import Outlines, resized_mask

#: The picture is first seen with the area of a square of this side, where a bubble of half the
#: frame is as large as the network knows. Every scale follows from this one, and not from the
#: camera's pixels, so a picture gives the same bubbles at any resolution.
OVERVIEW_SIDE_PX = 224
ZOOM_STEP, _LEAST_STEP = 2.6, 1.3
#: Enlarging the camera's pixels by more than this shows nothing new.
MOST_ZOOM = 2.0
#: Bubbles smaller than this, in the network's input, are taken from the next scale.
HANDOVER_PX, HANDOVER_OCTAVES = 36, 3
#: A picture is froth if this share of it surely is.
LEAST_FROTH_SHARE, SURE_FROTH = 0.04, 0.8
#: A further scale is used if this share of the froth is too fine without it, or if the median
#: bubble is under this size in the network's input: unseen fines then swell their neighbours.
MOSTLY_FINE, SMALL_MEDIAN_PX = 0.4, 14
#: For such small bubbles it is only as close as makes their median this large.
GOOD_MEDIAN_PX = 21
#: With it, `MOSTLY_FINE` of a sample must have this chance to be bubbles.
SURE_BUBBLES = 0.6
#: The overview alone tells what is froth if clear bubbles fill this share of it, and of its froth.
CLEAR_SHARE, CLEAR_FROTH_SHARE = 0.1, 0.25
#: Bubbles smaller than this, in the network's input, leave no trace.
UNSEEN_PX = 1.3


class Survey:
    """A first, cheap look at a picture, from which closer ones follow.

    Parameters
    ----------
    picture : uint8 ndarray of shape (rows, columns) or (rows, columns, 3)
        Grey or RGB.
    mask : bool ndarray of shape (rows, columns), optional
        The part whose content decides the scale, and whether this is froth.
    """

    def __init__(self, picture: Image, *, mask: NDArray[np.bool_] | None = None) -> None:
        if picture.dtype != np.uint8 or picture.shape[2:] not in ((), (3,)) or picture.ndim < 2:
            raise InputError(f"Expected 8-bit grey or RGB, not {picture.dtype} {picture.shape}.")
        if min(picture.shape[:2]) < 16:
            raise InputError(f"A picture of {picture.shape} is too small; 16 px is the least.")
        self._grey = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        self._mask = mask
        self._zooms = [min(OVERVIEW_SIDE_PX / np.sqrt(self._grey.size), MOST_ZOOM)]
        while self._zooms[-1] * _LEAST_STEP < MOST_ZOOM:
            self._zooms.append(min(self._zooms[-1] * ZOOM_STEP, MOST_ZOOM))
        self._overview = run_network(_resized(self._grey, self._zooms[0]))
        self._second: Maps | None = None

    def chances(self) -> Maps:
        """Return the chance of each `PixelClass`, as (4, rows, columns) at the network's size."""
        bubbles, fine = (self._share(chance) for chance in self._overview[CHANCES][:2])
        # Fine froth is mere grain in the overview, and so are sand, print and rough walls.
        if bubbles > max(CLEAR_SHARE, CLEAR_FROTH_SHARE * (bubbles + fine)):
            return self._overview[CHANCES]
        closer = self._closer()
        if self._shows_froth(closer[CHANCES]) and not self._shows_froth(self._overview[CHANCES]):
            # One view's word for it is not enough: the grain must turn out to be bubbles.
            samples = (self._sampled_bubbles(closer, zoom) for zoom in self._zooms[:0:-1])
            if not any(share > CLEAR_FROTH_SHARE for share in samples):
                return self._overview[CHANCES]
        return closer[CHANCES]

    def is_froth(self) -> bool:
        """Return False for a wall, a floor, bare pulp or anything else with next to no froth."""
        return self._shows_froth(self.chances())

    def outlines(self) -> Outlines:
        """Find the bubbles, each at the scale that suits its size."""
        maps, zoom = self._closer(), self._zooms[:2][-1]
        while further := [each for each in self._zooms if each > _LEAST_STEP * zoom]:
            froth, fine = froth_chance(maps), maps[CHANCES][PixelClass.FINE]
            median_px = 2 ** self._median_size(maps[SIZE], froth > 0.5)
            is_fine = self._share(fine) > MOSTLY_FINE * self._share(froth)
            # A further scale costs up to seven times the last, so samples are tried first.
            if not (is_fine or median_px < SMALL_MEDIAN_PX) or not any(
                self._sampled_bubbles(maps, each) > MOSTLY_FINE for each in further
            ):
                break
            wanted = ZOOM_STEP if is_fine else min(GOOD_MEDIAN_PX / median_px, ZOOM_STEP)
            step = min(wanted, MOST_ZOOM / zoom)
            maps, zoom = self._zoomed(maps, zoom, zoom * step), zoom * step
            # The least size falls only as the bubbles do, or counts would jump with the scale.
            floor_px = SHARP_LEAST_PX * step * min(median_px / SMALL_MEDIAN_PX, 1)
            np.maximum(maps[LEAST], math.log2(floor_px), out=maps[LEAST])
        return Outlines(maps)

    def _shows_froth(self, chances: Maps) -> bool:
        return self._share(chances[: PixelClass.PULP].sum(axis=0) > SURE_FROTH) >= LEAST_FROTH_SHARE

    def _closer(self) -> Maps:
        if self._second is None:
            has_more = len(self._zooms) > 1
            self._second = (
                self._zoomed(self._overview, *self._zooms[:2]) if has_more else self._overview
            )
        return self._second

    def _zoomed(self, maps: Maps, wider: float, zoom: float) -> Maps:
        return _blended(maps, run_network(_resized(self._grey, zoom)), zoom / wider)

    def _sampled_bubbles(self, maps: Maps, zoom: float) -> float:
        """Return the share that can be outlined at `zoom`, of a sample of the finest froth."""
        side, fine = round(OVERVIEW_SIDE_PX / zoom), maps[CHANCES][PixelClass.FINE]
        if self._mask is not None:
            fine = fine * resized_mask(self._mask, fine.shape)
        pixel_px = len(self._grey) / len(fine)
        near = cv2.blur(fine, (math.ceil(side / pixel_px),) * 2, borderType=cv2.BORDER_CONSTANT)
        middle = np.multiply(np.unravel_index(near.argmax(), near.shape), self._grey.shape)
        top, left = np.maximum(middle // near.shape - side // 2, 0)
        sample = run_network(_resized(self._grey[top : top + side, left : left + side], zoom))
        return float(np.mean(sample[CHANCES][PixelClass.BUBBLES] > SURE_BUBBLES))

    def _median_size(self, sizes: Maps, froth: NDArray[np.bool_]) -> float:
        if self._mask is not None:
            froth = froth & resized_mask(self._mask, froth.shape)
        return float(np.median(sizes[froth][::7])) if froth.any() else math.inf

    def _share(self, plane: NDArray) -> float:
        """Return the mean of a map within the mask."""
        if self._mask is not None:
            plane = plane[resized_mask(self._mask, plane.shape)]
        return float(plane.sum()) / max(plane.size, 1)


def segment_bubbles(picture: Image) -> NDArray[np.int32]:
    """Return one positive number for each bubble, and 0 elsewhere, at the picture's size.

    `picture` is 8-bit grey or RGB. Bubbles that the border cuts are included.
    """
    return Survey(picture).outlines().labels((picture.shape[0], picture.shape[1]))


def _resized(grey: NDArray, zoom: float) -> Image:
    """Resize by about `zoom`, to sides that the network accepts."""
    rows, columns = (STRIDE_PX * max(1, round(side * zoom / STRIDE_PX)) for side in grey.shape)
    while grey.shape[0] >= 2 * rows and grey.shape[1] >= 2 * columns:  # halving is much quicker
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    method = cv2.INTER_AREA if grey.size > 2 * rows * columns else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(grey, (columns, rows), interpolation=method), np.uint8)


def _blended(coarse: Maps, fine: Maps, zoom: float) -> Maps:
    """Return maps at the finer scale, with the coarser one's answer where bubbles are large."""
    wider, coarse = coarse, np.empty_like(fine)
    for plane, enlarged in zip(wider, coarse, strict=True):
        cv2.resize(plane, enlarged.shape[::-1], enlarged)
    weight = np.clip(0.5 + (coarse[SIZE] - math.log2(HANDOVER_PX)) / HANDOVER_OCTAVES, 0, 1)
    coarse[SIZE] += math.log2(zoom)
    coarse[LEAST] = fine[LEAST]
    maps = coarse - fine
    maps *= weight
    maps += fine
    # Both views have a say in what is no froth at all, unless it is too fine for the wider one.
    say = np.clip(fine[SIZE] - math.log2(UNSEEN_PX * zoom), 0, 0.5)
    chances = maps[CHANCES]
    near, far = (_logit(view[PixelClass.OTHER]) for view in (chances, coarse[CHANCES]))
    odds = np.exp(near + say * (far - near))
    chances[: PixelClass.OTHER] /= (1 + odds) * (chances[: PixelClass.OTHER].sum(axis=0) + 1e-30)
    chances[PixelClass.OTHER] = odds / (1 + odds)
    return maps


def _logit(chance: Maps) -> NDArray:
    return np.log((chance + 1e-4) / (1.0001 - chance))
