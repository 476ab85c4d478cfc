"""What changes in the froth once its motion is taken out."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Flag
from frothscope.imaging.motion._match import Match
from frothscope.imaging.motion._reduce import (
    Floats,
    Mask,
    Reduced,
    enlarged,
    grown,
    holds_at,
    local_mean,
    pixel_grid,
    quantile,
    read_at,
)

#: With less of the froth still in view at the end, nothing is compared.
_LEAST_COMPARED_SHARE = 0.1
#: A burst shows at once if its mismatch is this many times that of the calm froth about it...
_STANDS_OUT = 7
#: ...and in churning froth only if a large patch has lost nearly all likeness.
_LARGE_PATCH_PX, _LOST = 17, 0.7
#: With more turns or less damping, the flow would bend new froth into the shape of the old.
_JOSTLE_TURNS, _DAMPING = 3, 0.05
#: The flow counts by the share of the misfit that it leaves: not at all, to fully.
_NO_BETTER, _FAR_BETTER = 0.9, 0.2


@dataclass(frozen=True, eq=False)
class Overlay:
    """Two pictures of the same froth, the later one moved back on to the earlier."""

    first: Floats
    last: Floats
    #: The froth that both show.
    compared: Mask


def overlay(first: Reduced, last: Reduced, path: Sequence[Match]) -> Overlay | Flag:
    """Lay two pictures over each other, along the matches that lead from one to the other.

    Returns `Flag.TOO_FAST` if nearly all of the froth has left the view, and `Flag.NO_MATCH` if
    fixed detail hides it.
    """
    shape = first.smooth.shape
    pitch = path[0].pitch_px
    blocks = np.zeros(path[0].blocks.shape, np.float32)
    for step in path:
        blocks += read_at(step.blocks.astype(np.float32), pixel_grid(blocks.shape) + blocks / pitch)
    places = pixel_grid(shape) + enlarged(blocks, pitch, shape)
    places += _jostle(first, last, places)

    froth = first.inside & _froth(first, path[0])
    stayed = froth & holds_at(last.inside, places)
    compared = stayed & ~_fixed(first, path[0]) & holds_at(~_fixed(last, path[-1]), places)
    for part, reason in ((stayed, Flag.TOO_FAST), (compared, Flag.NO_MATCH)):
        if np.count_nonzero(part) <= _LEAST_COMPARED_SHARE * np.count_nonzero(froth):
            return reason
    return Overlay(first.smooth, read_at(last.smooth, places, cv2.INTER_CUBIC), compared)


def _jostle(first: Reduced, last: Reduced, places: Floats) -> Floats:
    """Return the dense flow that is left within the blocks, by Lucas and Kanade's method."""
    both = first.inside & holds_at(last.inside, places)  # or an object's edge would drag it along
    size, step = both.shape[::-1], first.coarse_step
    small = [side // step for side in size]
    before, after = (
        _levelled(cv2.resize(detail * both, small), 8 // step + 1)
        for detail in (first.detail, read_at(last.detail, places))
    )
    across, down = (cv2.Sobel(before, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, yy = (_nearby(slope * slope) + np.float32(_DAMPING) for slope in (across, down))
    xy = _nearby(across * down)
    misfit = unmoved = before - after
    inverse = 1 / (xx * yy - xy * xy)
    flow, grid = np.zeros((*before.shape, 2), np.float32), pixel_grid(before.shape)
    for _ in range(_JOSTLE_TURNS):
        x, y = (_nearby(slope * misfit) * inverse for slope in (across, down))
        flow += cv2.merge([yy * x - xy * y, xx * y - xy * x])
        misfit = before - read_at(after, grid + flow)
    # A burst would otherwise drag the sound froth about it out of place.
    left = local_mean(misfit**2, 5) / (local_mean(unmoved**2, 5) + np.float32(1e-4))
    trust = step * np.clip((_NO_BETTER - left) / (_NO_BETTER - _FAR_BETTER), 0, 1)
    return np.asarray(cv2.resize(flow * cv2.merge([trust, trust]), size), np.float32)


def _nearby(image: NDArray) -> Floats:
    return np.asarray(cv2.GaussianBlur(image, (9, 9), 2), np.float32)


def likeness(pair: Overlay) -> float:
    """Return the mean local correlation of the two pictures' detail, from 0 to 1."""
    first, last = (cv2.GaussianBlur(image, (5, 5), 1) for image in (pair.first, pair.last))
    difference = _Difference(first, last, pair.compared, detail_px=9, floor=0.02)
    return float(np.clip(1 - difference.mismatch(11)[pair.compared].mean(), 0, 1))


def burst_share(pair: Overlay) -> float:
    """Return the share of the froth whose pattern has been replaced by another."""
    fine = _Difference(pair.first, pair.last, pair.compared, detail_px=5, floor=0.05)
    coarse = _Difference(pair.first, pair.last, pair.compared, detail_px=9, floor=0.1)
    small = fine.mismatch(5)
    # The upper quartile tells churning from noise, unless bursts are so many that they raise it.
    seen = small[pair.compared]
    calm = min(quantile(seen, 0.75), 2.8 * quantile(seen, 0.4))
    stands_out = 0.1 + _STANDS_OUT * np.maximum(_median_nearby(small), calm)
    near_burst = grown((small > stands_out) & (stands_out < 0.6), 9)
    near_burst |= grown(coarse.mismatch(_LARGE_PATCH_PX) > _LOST, _LARGE_PATCH_PX)

    # An outline at half the nearby peak gives small and large bursts alike their true area.
    sharp = fine.mismatch(3)
    half_peak = np.minimum(cv2.dilate(sharp, _disc(5)), 1) / 2
    burst = near_burst & (sharp > np.maximum(half_peak, min(0.13 + 3 * calm, 0.5)))
    whole = cv2.morphologyEx(burst.view(np.uint8), cv2.MORPH_CLOSE, _disc(5))
    cv2.fillPoly(
        whole, cv2.findContours(whole, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], (1,)
    )
    return cv2.mean(whole, pair.compared.view(np.uint8))[0]


def _median_nearby(mismatch: Floats) -> Floats:
    """Return the median within about a fifth of the picture's width."""
    levels = cv2.medianBlur(cv2.convertScaleAbs(mismatch[::4, ::4], alpha=255), 13)
    return np.asarray(cv2.resize(levels, mismatch.shape[::-1]), np.float32) / np.float32(255)


class _Difference:
    """The difference in detail between two pictures, whatever their exposures."""

    def __init__(
        self, first: NDArray, last: NDArray, compared: Mask, *, detail_px: int, floor: float
    ) -> None:
        a, b = ((image - local_mean(image, detail_px)) * compared for image in (first, last))
        a_power, b_power = (cv2.norm(image, cv2.NORM_L2SQR) + 1e-6 for image in (a, b))
        b *= np.float32((a_power / b_power) ** 0.5)
        self._residual = (a - b) ** 2
        # The floor keeps the noise on a bubble's smooth top from counting as change.
        self._energy = a * a + b * b + np.float32(floor * 2 * a_power / np.count_nonzero(compared))

    def mismatch(self, side_px: int) -> Floats:
        """Return one less the correlation about each pixel: 0 if alike, about 1 if unrelated."""
        return local_mean(self._residual, side_px) / local_mean(self._energy, side_px)


def _froth(picture: Reduced, step: Match) -> Mask:
    blocks = cv2.morphologyEx(step.froth.astype(np.float32), cv2.MORPH_CLOSE, _disc(3))
    return enlarged(blocks, step.pitch_px, picture.smooth.shape) > 0.5


def _fixed(picture: Reduced, step: Match) -> Mask:
    """Return fixed detail and the rim of the view. What is smooth may be a bubble's top."""
    fixed = ~step.usable & picture.inside & (picture.energy > 0.2 * cv2.mean(picture.energy)[0])
    # An edge that slides along itself also seems to stay put, but only in slivers.
    solid = cv2.erode(fixed.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return grown(solid, 9) | grown(~picture.inside, 5)


def _levelled(detail: NDArray, side_px: int) -> Floats:
    power = local_mean(detail * detail, side_px)
    return detail / np.sqrt(power + np.float32(0.1 * cv2.mean(power)[0] + 1e-3))


def _disc(side_px: int) -> NDArray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side_px, side_px))
