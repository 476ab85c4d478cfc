"""What stays in place while the froth moves: fixtures, and dirt on the window."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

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

#: Grey levels. Froth that changes less in a clip stands too still to show what is fixed.
_LEAST_CHANGE = 6
#: Bounds on the change that counts as none, as shares of the froth's. Between them, noise decides.
_NONE_LEAST, _NONE_MOST = 0.03, 0.1
#: Grey levels. Compression may hold back a smaller change.
_LEAST_DUE = 6
_LEAST_AREA_PX = 5
#: Clipped highlights do not change either.
_CLIPPED_LEVEL = 230
#: Of the whole misfit, between two steps.
_ALIKE_BY_CHANCE = 0.09
#: Of the detail. With less change in a step, compression would pass for a film.
_LEAST_CHANGED = 0.1


def fixed_parts(first: Reduced, later: Sequence[Reduced], travel: Floats) -> Mask:
    """Return the pixels that never change, though the moving froth should have changed them.

    `travel` is the froth's (x, y) way at each pixel, from `first` to the last of the `later`.
    """
    seen = np.zeros_like(first.smooth)
    for picture in later:
        # A lamp's flicker reaches a wall, but hardly dirt.
        gain = quantile((first.smooth[::4, ::4] + 1) / (picture.smooth[::4, ::4] + 1), 0.5)
        plain, levelled = (cv2.absdiff(picture.smooth * g, first.smooth) for g in (1, gain))
        seen = np.maximum(seen, np.minimum(plain, levelled))
    # Where froth comes from beyond the view, look at where it goes.
    grid = pixel_grid(seen.shape)
    way = np.where(holds_at(np.ones(seen.shape, bool), grid - travel)[..., None], -travel, travel)
    due = np.maximum(
        *(cv2.absdiff(read_at(first.smooth, grid + way / n), first.smooth) for n in (1, 2))
    )
    seen = local_mean(seen, 3)
    sample = seen[::3, ::3][first.inside[::3, ::3]]
    if not sample.size or (usual := quantile(sample, 0.9)) < _LEAST_CHANGE:
        return np.zeros(seen.shape, bool)
    none = max(min(2.5 * quantile(sample, 0.02), _NONE_MOST * usual), _NONE_LEAST * usual, 1)
    unchanged = (seen < none) & (first.smooth < _CLIPPED_LEVEL)
    count, parts = cv2.connectedComponents(unchanged.view(np.uint8), connectivity=4)
    # The smooth top of a large bubble is unchanged too, but no change is due even at its edge.
    edge = unchanged & grown(~unchanged, 3)
    is_due = np.bincount(parts[edge], due[edge] - max(3 * none, _LEAST_DUE), count) > 0
    areas = np.bincount(parts[unchanged], minlength=count)
    return np.asarray((is_due & (areas >= _LEAST_AREA_PX)).take(np.asarray(parts, np.int32)))


def film_share(steps: Sequence[tuple[Reduced, Reduced, Match]]) -> tuple[float, float]:
    """Return how much of the detail, and of each step's change, is a film's or fine specks'.

    Once the motion is undone, bursts leave a misfit in another place at each step, and a pattern
    on the window leaves the same one. It takes two steps or more, which share no picture and so
    no noise.
    """
    misfits, detail, change = [], 0.0, 0.0
    for before, after, found in steps:
        shape = before.inside.shape
        places = pixel_grid(shape) + enlarged(found.blocks, found.pitch_px, shape)
        held = ~grown(~(before.inside & holds_at(after.inside, places)), 5)
        # Linear interpolation would blur slow froth alike at each step, as a film does.
        moved_back = read_at(after.smooth, places, cv2.INTER_CUBIC)
        first, last = _pattern(before.smooth), _pattern(moved_back)
        misfits.append((last - first) * held)
        # A short step changes little of the froth, and shows as little of a film.
        changed = cv2.norm((_pattern(after.smooth) - first) * held, cv2.NORM_L2SQR)
        most = 2 * cv2.norm(first * held, cv2.NORM_L2SQR)
        detail += most / len(steps)
        change += min(max(changed, _LEAST_CHANGED * most), most) / len(steps)
    if not detail:
        return 0.0, 0.0
    alike = np.mean([np.vdot(a, b) for a, b in combinations(misfits, 2)])
    whole = np.mean([np.vdot(a, a) for a in misfits])
    sure = float(alike - _ALIKE_BY_CHANCE * whole / (len(misfits) - 1))
    return sure / detail, sure / change


def _pattern(smooth: Floats) -> Floats:
    """Return detail as ratios of brightness, in which a film is the same over any froth."""
    logs = cv2.log(smooth + np.float32(10))
    return np.clip(logs - local_mean(logs, 7), -0.15, 0.15)
