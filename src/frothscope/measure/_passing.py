"""Objects that pass through a clip, and that looks alone miss wholly or in part."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from frothscope.core import Picture
from frothscope.imaging.motion import Floats, Mask, Match, grown, local_mean, passage
from frothscope.measure._following import Step
from frothscope.measure._looks import Looks, looks, patches
from frothscope.measure._pairs import Part, reduced
from frothscope.measure._timeline import Moment

#: A look belongs to an object if it is this many times as common there as in the froth.
_TELLING = 2.5
_INTERVALS = 3
#: Steam lifts the dark seams between bubbles by these shares of the brightness: surely, and at all.
_THICK_STEAM, _THIN_STEAM = 0.25, 0.1
#: It leaves at most this share of the contrast. A brighter lamp raises the contrast.
_DULLED = 0.9
#: Of the view's brightness. Coarse froth that only moves on may add nearly as much.
_LEAST_PALING = 0.05
#: Half-size pixels. It spans the highlight of a giant bubble.
_SEAMS_APART_PX = 21


def moving_object(run: Sequence[Moment], steps: Sequence[Step]) -> dict[Picture, Mask]:
    """Return where each picture shows a thing that moves across the froth; empty if none does."""
    matches = [step.found for step in steps if isinstance(step.found, Match)]
    if len(run) <= _INTERVALS or len(matches) < len(steps):
        return {}
    chosen = run[:: (len(run) - 1) // _INTERVALS][: _INTERVALS + 1]
    shares = [[_share_within(step, *ends) for step in steps] for ends in pairwise(chosen)]
    found = passage([reduced(moment.picture) for moment in chosen], matches, shares)
    if found is None:
        return {}
    start_s, interval_s = run[0].time_s, (chosen[-1].time_s - run[0].time_s) / _INTERVALS
    return {moment.picture: found.at((moment.time_s - start_s) / interval_s) for moment in run}


def drifting_steam(
    judged: Picture, looked_at: Sequence[Picture], span: Sequence[Picture]
) -> dict[Picture, Mask]:
    """Return where each picture shows steam; empty unless some pales the judged one."""
    inside = reduced(judged).inside
    lifts = [_lift(judged, other)[inside[::2, ::2]] for other in looked_at if other is not judged]
    if not any(lift[lift > _THICK_STEAM].sum() > _LEAST_PALING * lift.size for lift in lifts):
        return {}
    steam = {}
    for picture in span:
        lift = np.max([_lift(picture, other) for other in looked_at], axis=0)
        steam[picture] = cv2.resize(lift, inside.shape[::-1]) > _THIN_STEAM
    return steam


def with_whole_objects(picture: Picture, moving: Mask | None = None) -> Looks:
    """Return the looks with each object spread over what adjoins it and looks the same.

    Beside giant bubbles, the network may take much of a smooth object for one more of them.
    """
    return picture.derived(_spread) if moving is None else _spread(picture, moving)


def _share_within(step: Step, start: Moment, end: Moment) -> float:
    shared_s = min(step.after.time_s, end.time_s) - max(step.before.time_s, start.time_s)
    return max(shared_s, 0) / step.duration_s


def _lift(picture: Picture, other: Picture) -> Floats:
    """Return how much paler the seams are than in another picture, where they are duller too."""
    seams, contrast = picture.derived(_seams_and_contrast)
    seams_then, contrast_then = other.derived(_seams_and_contrast)
    lift = (seams - seams_then) / (cv2.mean(reduced(other).smooth)[0] + 1)
    return np.asarray(lift * (contrast < _DULLED * contrast_then), np.float32)


def _seams_and_contrast(picture: Picture) -> tuple[Floats, Floats]:
    small, square = reduced(picture), np.ones((_SEAMS_APART_PX,) * 2, np.uint8)
    seams = cv2.morphologyEx(cv2.pyrDown(small.smooth), cv2.MORPH_OPEN, square)
    return local_mean(seams, _SEAMS_APART_PX), local_mean(abs(small.detail[::2, ::2]), 15)


def _spread(picture: Picture, moving: Mask | None = None) -> Looks:
    seen = looks(picture)
    known = seen.other if moving is None else seen.other | (moving & seen.view & ~seen.pulp)
    froth = seen.view & ~(known | seen.pulp)
    if not (known.any() and froth.any()):
        return seen
    look = [seen.smooth, cv2.log(reduced(picture).energy + np.float32(0.1))]
    axes, spans = [0, 1], [0, 256, -3, 9]
    in_object, in_froth = (
        cv2.calcHist(look, axes, part.view(np.uint8), [32, 12], spans) / part.sum()
        for part in (known, froth)
    )
    telling = (in_object > _TELLING * in_froth).astype(np.float32)
    alike = known | (local_mean(cv2.calcBackProject(look, axes, telling, spans, 1), 5) > 0.5)
    pieces = cv2.connectedComponents(alike.view(np.uint8))[1]
    missed = np.isin(pieces, np.unique(pieces[known])) & ~(seen.other | seen.pulp)
    # An object's edge is unlike the rest of it.
    other = known | (grown(patches(missed, seen.view), 7) & froth)
    return replace(seen, other=other, froth=Part(froth & ~other))
