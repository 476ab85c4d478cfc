"""A thing that moves across the froth, found by its motion whatever it looks like."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging.motion._blocks import likely_shifts
from frothscope.imaging.motion._match import Match
from frothscope.imaging.motion._reduce import (
    Floats,
    Mask,
    Reduced,
    Vectors,
    enlarged,
    grown,
    holds_at,
    pixel_grid,
    quantile,
    read_at,
)

#: A pixel has changed beyond this many grey levels, and this many times the usual change.
_LEAST_CHANGE, _STANDS_OUT = 6, 5
#: Of the view.
_LEAST_TRACE = 0.005
#: Of each interval's change, this much must recur in the others.
_RECURRING = 0.3
#: Of the thing, this much must look the same in all pictures.
_RIGID = 0.6
#: In half-size pixels, in one interval. A slower thing may be fixed, or carried by the froth.
_LEAST_SHIFT_PX = 2.5
_SHIFTS_TRIED = 3


@dataclass(frozen=True, eq=False)
class Passage:
    """A thing's way through four pictures."""

    #: What it sweeps between the second picture and the third, in working pixels.
    swept: Mask
    #: Its (x, y) way from each picture to the next.
    shift: Vectors

    def at(self, picture: float) -> Mask:
        """Return where the thing is. The pictures count from 0, and times between them too."""
        before, after = (_moved(self.swept, self.shift * (picture - n)) for n in (2, 1))
        return before & after


def passage(
    pictures: Sequence[Reduced], path: Sequence[Match], shares: Sequence[Sequence[float]]
) -> Passage | None:
    """Return the thing that crosses four evenly spaced pictures, if any does.

    `shares` says how much of each match in `path` falls in each interval. Once the froth's motion
    is undone, bursts leave another pattern in each, and a thing leaves the same one, further along.
    """
    halves = [np.asarray(cv2.pyrDown(picture.smooth), np.float32) for picture in pictures]
    inside = pictures[0].inside[::2, ::2] & (np.ptp(halves, axis=0) > _LEAST_CHANGE)  # not fixed
    ways = np.tensordot(shares, [_froth_way(step, pictures[0]) for step in path], 1) / 2
    changes = []
    for (before, after), way in zip(pairwise(halves), ways, strict=True):
        places = pixel_grid(inside.shape) + enlarged(way, path[0].pitch_px // 2, inside.shape)
        change, both = abs(before - read_at(after, places)), inside & holds_at(inside, places)
        least = max(_LEAST_CHANGE, _STANDS_OUT * quantile(change[::2, ::2], 0.5))
        changes.append(_shrunk(grown(both & (change > least), 3), 3))
    areas = [np.count_nonzero(change) for change in changes]
    if min(areas) < _LEAST_TRACE * inside.size:
        return None
    froth_shift = ways[1].mean(axis=(0, 1))
    shifts = likely_shifts(changes[0].astype(np.float32), changes[2].astype(np.float32)) / 2
    for shift in shifts[:_SHIFTS_TRIED]:
        if min(np.hypot(*shift), np.hypot(*(shift - froth_shift))) < _LEAST_SHIFT_PX:
            continue
        first, second, third = (_moved(change, shift * (1 - n)) for n, change in enumerate(changes))
        trace = grown(_shrunk(second & grown(first, 3) & grown(third, 3), 3), 3)
        least_area = max(_RECURRING * np.mean(areas), _LEAST_TRACE * inside.size)
        # An edge that only trembles would seem to slide along itself.
        in_place = trace & grown(changes[0], 3) & grown(changes[2], 3)
        if np.count_nonzero(trace) < max(least_area, 2 * np.count_nonzero(in_place)):
            continue
        found = Passage(_hull(trace), shift)
        if _is_rigid(halves, found):
            swept = cv2.resize(found.swept.view(np.uint8), pictures[0].smooth.shape[::-1])
            return Passage(swept > 0, 2 * shift)
    return None


def _froth_way(step: Match, picture: Reduced) -> Vectors:
    """Return the blocks' shifts, but for those that go with a thing and would hide its edges."""
    usual = step.shift_px / picture.scale
    is_astray = np.linalg.norm(step.blocks - usual, axis=2, keepdims=True) > np.hypot(*usual) / 3
    return np.where(is_astray, usual, step.blocks)


def _is_rigid(pictures: Sequence[Floats], found: Passage) -> bool:
    places = pixel_grid(found.swept.shape) + found.shift.astype(np.float32)
    stays = _moved(np.ones_like(found.swept), -found.shift)
    things = np.array([_shrunk(found.at(n) & stays, 3) for n in range(len(pictures) - 1)])
    changes = np.array([before - read_at(after, places) for before, after in pairwise(pictures)])
    same = np.count_nonzero(things & (abs(changes) < 2 * _LEAST_CHANGE))
    return bool(same > max(_RIGID * things.sum(), _LEAST_TRACE * found.swept.size))


def _moved(mask: Mask, shift: NDArray) -> Mask:
    return holds_at(mask, pixel_grid(mask.shape) - np.asarray(shift, np.float32))


def _shrunk(mask: Mask, side_px: int) -> Mask:
    return ~grown(~mask, side_px)


def _hull(mask: Mask) -> Mask:
    hull = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), hull, (1,)) > 0
