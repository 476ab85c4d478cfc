"""Froth velocity, and the air that it carries over the lip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from frothscope import imaging
from frothscope.core import Clip, Flag, Measured, Picture, Quantity, Recipe, View
from frothscope.measure._following import Step, follow
from frothscope.measure._timeline import Moment, timeline

REVISION = 1
VOIDED_BY = frozenset({Flag.DARK, Flag.BURNT_OUT, Flag.FROZEN, Flag.OBSCURED})

#: With less of a clip's time measured, the rest may well have been its fastest part.
_LEAST_MEASURED_SHARE = 0.7
_KEYPOINT_PAIRS = 3
_MM3_S_PER_M3_H = 1e9 / 3600


@dataclass(frozen=True)
class _Travel:
    """Where the froth went in one step: x, y and distance in pixels, or why that is unknown."""

    before: Moment
    after: Moment
    found: tuple[float, float, float] | Flag

    @property
    def duration_s(self) -> float:
        return self.after.time_s - self.before.time_s


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the motion columns."""
    if recipe.motion == "none":
        return ()
    return (
        Quantity("velocity_x_px_s"),
        Quantity("velocity_y_px_s"),
        Quantity("speed_px_s"),
        Quantity("direction_deg", model_input=False),
        *([Quantity("lip_velocity_px_s")] if view.lip_deg is not None else []),
        *([Quantity("air_recovery_pct")] if view.air_rate_m3_h else []),
    )


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure the mean velocity over the clip, or since the picture before if it has only one."""
    if recipe.motion == "none":
        return Measured()
    line = timeline(clip)
    if not line.runs:
        return Measured(flags=line.flags)
    travels = [t for run in line.runs for t in _travels(_own_part(run, clip), recipe)]
    good = [t for t in travels if not isinstance(t.found, Flag)]
    measured_s = sum(t.duration_s for t in good)
    # Failing across a gap says nothing about the froth's speed.
    failed_s = sum(
        t.duration_s
        for t in travels
        if isinstance(t.found, Flag) and Flag.DROPPED_FRAMES not in t.after.picture.frame.flags
    )
    if measured_s <= _LEAST_MEASURED_SHARE * (measured_s + failed_s):
        return Measured(flags=line.flags | {t.found for t in travels if isinstance(t.found, Flag)})
    x, y, distance = (np.sum([t.found for t in good], axis=0) / measured_s).tolist()
    speed = distance if recipe.motion == "keypoints" else math.hypot(x, y)
    return Measured(_values(x, y, speed, view), line.flags)


def _own_part(run: Sequence[Moment], clip: Clip) -> Sequence[Moment]:
    """Return the run from the last new picture before the clip's own, and at least one step."""
    return run[-max(2, 1 + sum(moment.picture in clip.pictures for moment in run)) :]


def _travels(run: Sequence[Moment], recipe: Recipe) -> list[_Travel]:
    if recipe.motion == "keypoints":
        # A few steps in the middle: they share their pictures' keypoints.
        start = max(0, (len(run) - 1 - _KEYPOINT_PAIRS) // 2)
        pairs = pairwise(run[start : start + _KEYPOINT_PAIRS + 1])
        return [_by_keypoints(before, after, recipe.detector) for before, after in pairs]
    return [_by_flow(step) for leg in follow(run, leg_s=recipe.stability_lag_s) for step in leg]


def _by_flow(step: Step) -> _Travel:
    if isinstance(step.found, Flag):
        return _Travel(step.before, step.after, step.found)
    x, y = step.found.shift_px
    return _Travel(step.before, step.after, (x, y, math.hypot(x, y)))


def _by_keypoints(before: Moment, after: Moment, detector: str) -> _Travel:
    first, second = before.picture, after.picture
    motion = imaging.keypoint_motion(
        first.grey,
        first.derived(_keypoints, detector),
        second.grey,
        second.derived(_keypoints, detector),
    )
    return _Travel(
        before, after, (*motion.shift_px, motion.distance_px) if motion else Flag.NO_MATCH
    )


def _keypoints(picture: Picture, detector: Any) -> imaging.Keypoints:
    return imaging.detect_keypoints(picture.grey, detector=detector, mask=picture.mask)


def _values(x: float, y: float, speed: float, view: View) -> dict[str, float]:
    values = {
        "velocity_x_px_s": x,
        "velocity_y_px_s": y,
        "speed_px_s": speed,
        "direction_deg": math.degrees(math.atan2(y, x)) % 360,
    }
    if view.lip_deg is not None:
        lip = math.radians(view.lip_deg)
        values["lip_velocity_px_s"] = x * math.cos(lip) + y * math.sin(lip)
    if view.mm_per_px and view.lip_length_mm and view.overflow_height_mm and view.air_rate_m3_h:
        # Froth that moves away from the lip carries no air over it.
        lip_mm_s = max(values["lip_velocity_px_s"], 0.0) * view.mm_per_px
        overflow_mm3_s = lip_mm_s * view.lip_length_mm * view.overflow_height_mm
        values["air_recovery_pct"] = 100 * overflow_mm3_s / (view.air_rate_m3_h * _MM3_S_PER_M3_H)
    return values
