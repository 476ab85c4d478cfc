"""Looking at a picture at whichever scales its bubbles need."""

from enum import IntEnum
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.imaging.segmentation._network import (
    BUBBLE,
    FROTH,
    PULL_X,
    PULL_Y,
    SIZE,
    STRIDE_PX,
    Maps,
    run_network,
)
from frothscope.imaging.segmentation._outlines import Outlines

#: The picture is first seen with the area of a square of this side, where a bubble of half the
#: frame is as large as the network knows. Every scale follows from this one, and not from the
#: camera's pixels, so a picture gives the same bubbles at any resolution.
OVERVIEW_SIDE_PX = 224
ZOOM_STEP = 2.6
#: Enlarging the camera's pixels by more than this shows nothing new.
MOST_ZOOM = 2.0
#: Bubbles smaller than this, in the network's input, are taken from the next scale.
HANDOVER_PX = 36
#: Bubbles smaller than this, in the network's input, cannot be outlined.
UNRESOLVED_PX = 7
#: The logit below which the closer view begins to give way to the wider.
UNDOUBTED_FROTH = 3.0
#: A picture is froth if bubbles cover this share of it.
LEAST_FROTH_SHARE = 0.12
#: The logit and the pull above which a pixel counts towards that share.
SURE_FROTH, CLEAR_PULL = 1.5, 0.5


class PixelClass(IntEnum):
    """What a pixel shows."""

    BUBBLES = 0
    FINE = 1
    PULP = 2
    OTHER = 3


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
        while self._zooms[-1] * 1.3 < MOST_ZOOM:
            self._zooms.append(min(self._zooms[-1] * ZOOM_STEP, MOST_ZOOM))
        self._overview = run_network(_resized(self._grey, self._zooms[0]))

    def is_froth(self) -> bool:
        """Return False for a wall, a floor or anything else with next to no bubbles."""
        if _share(_surely_bubbles(self._overview), self._mask) >= LEAST_FROTH_SHARE:
            return True
        # Very fine froth is mere grain in the overview.
        return any(self._fine_share(*step) >= LEAST_FROTH_SHARE for step in pairwise(self._zooms))

    def chances(self) -> Maps:
        """Return the chance of each `PixelClass`, as (4, rows, columns) at the overview's size."""
        froth = 0.5 + np.tanh(self._overview[FROTH] / 2) / 2
        return np.stack([froth, 0 * froth, 0 * froth, 1 - froth])

    def outlines(self) -> Outlines:
        """Find the bubbles, each at the scale that suits its size."""
        maps, steps = self._overview, list(pairwise(self._zooms))
        for level, (wider, zoom) in enumerate(steps):
            if level == 0:
                wanted = self._unresolved_share(maps, HANDOVER_PX) > 0.02
            else:  # each further scale costs seven times the last, so samples are tried first
                wanted = self._unresolved_share(maps, UNRESOLVED_PX) > 0.5 and any(
                    self._fine_share(*step) >= LEAST_FROTH_SHARE for step in steps[level:]
                )
            if not wanted:
                break
            maps = _blended(maps, run_network(_resized(self._grey, zoom)), zoom / wider)
        return Outlines(maps)

    def _unresolved_share(self, maps: Maps, diameter_px: float) -> float:
        return _share((maps[SIZE] < np.log2(diameter_px)) | (maps[FROTH] < SURE_FROTH), self._mask)

    def _fine_share(self, wider: float, zoom: float) -> float:
        """Return the share of the picture's middle that holds bubbles too fine for `wider`.

        Larger ones that only the closer view finds are blotches, as the wider would have seen them.
        """
        half = round(OVERVIEW_SIDE_PX / zoom / 2)
        middle = tuple(slice(max(n // 2 - half, 0), n // 2 + half) for n in self._grey.shape)
        maps = run_network(_resized(self._grey[middle], zoom))
        fine = _surely_bubbles(maps) & (maps[SIZE] < np.log2(UNRESOLVED_PX * zoom / wider))
        return _share(fine, None if self._mask is None else self._mask[middle])


def segment_bubbles(picture: Image) -> NDArray[np.int32]:
    """Return one positive number for each bubble, and 0 elsewhere, at the picture's size.

    `picture` is 8-bit grey or RGB. Bubbles that the border cuts are included.
    """
    return Survey(picture).outlines().labels((picture.shape[0], picture.shape[1]))


def resized_mask(mask: NDArray[np.bool_], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Return the mask at another size."""
    plane = np.ascontiguousarray(mask).view(np.uint8)
    return cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0


def _resized(grey: NDArray, zoom: float) -> Image:
    """Resize by about `zoom`, to sides that the network accepts."""
    rows, columns = (STRIDE_PX * max(1, round(side * zoom / STRIDE_PX)) for side in grey.shape)
    while grey.shape[0] >= 2 * rows and grey.shape[1] >= 2 * columns:  # halving is much quicker
        grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    method = cv2.INTER_AREA if grey.size > 2 * rows * columns else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(grey, (columns, rows), interpolation=method), np.uint8)


def _share(chosen: NDArray[np.bool_], mask: NDArray[np.bool_] | None) -> float:
    """Return the share of the masked part of a map that is chosen."""
    if mask is not None:
        chosen = chosen[resized_mask(mask, chosen.shape)]
    return np.count_nonzero(chosen) / max(chosen.size, 1)


def _surely_bubbles(maps: Maps) -> NDArray[np.bool_]:
    is_pulled = cv2.magnitude(maps[PULL_X], maps[PULL_Y]) > CLEAR_PULL
    return (maps[FROTH] > SURE_FROTH) & (maps[BUBBLE] > 0) & is_pulled


def _blended(coarse: Maps, fine: Maps, zoom: float) -> Maps:
    """Return maps at the finer scale, with the coarser one's answer where bubbles are large."""
    coarse = np.stack([cv2.resize(plane, fine.shape[:0:-1]) for plane in coarse])
    weight = np.clip(0.5 + (coarse[SIZE] - np.log2(HANDOVER_PX).item()) / 1.5, 0, 1)
    # Seen closely, the blocks of heavy compression look like no froth at all. If much does, the
    # closer view's other bubbles are blocks too.
    doubt = np.clip(1 - fine[FROTH] / UNDOUBTED_FROTH, 0, 1)
    wanted = (1 - weight) * (coarse[FROTH] > SURE_FROTH)
    doubted_share = np.vdot(wanted, doubt) / (wanted.sum() + 1)
    weight = np.maximum(weight, np.clip(doubt + max(doubted_share / 0.15 - 1, 0), 0, 1))
    weight *= np.clip(0.5 + coarse[FROTH] / 4, 0, 1)
    coarse[SIZE] += np.log2(zoom)
    maps = fine + weight * (coarse - fine)
    # The wider view has the better eye for walls, unless the bubbles are too fine for it.
    resolved = np.clip(fine[SIZE] - np.log2(UNRESOLVED_PX * zoom).item(), 0, 1)
    maps[FROTH] += resolved * np.minimum(coarse[FROTH] - maps[FROTH], 0) / 2
    return maps
