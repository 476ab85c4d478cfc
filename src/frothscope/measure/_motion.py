"""Froth velocity, and the air that it carries over the lip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frothscope import imaging
from frothscope.core import Clip, Flag, Measured, Picture, Quantity, Recipe, View
from frothscope.measure._following import Step, follow
from frothscope.measure._mask import FrothMask, froth_mask
from frothscope.measure._pairs import Part, pixels
from frothscope.measure._timeline import UNSTEADY, Moment, timeline

REVISION = 1
VOIDED_BY = frozenset({Flag.DARK, Flag.BURNT_OUT, Flag.FROZEN, Flag.OBSCURED, Flag.LITTLE_FROTH})
# A scraper pushes the froth that it leaves in sight.
DOUBTED_BY = UNSTEADY | {Flag.PASSING_OBJECT, Flag.DIRTY_WINDOW}

#: With less of a clip's time measured, the rest may well have been its fastest part.
_LEAST_MEASURED_SHARE = 0.7
_KEYPOINT_PAIRS = 3
_LEAST_FROTH_IN_PART = 0.25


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
        Quantity(
            "velocity_x_px_s",
            "Velocity, right",
            "The froth's mean velocity toward the right of the picture.",
        ),
        Quantity(
            "velocity_y_px_s",
            "Velocity, down",
            "The froth's mean velocity toward the bottom of the picture.",
        ),
        Quantity("speed_px_s", "Speed", "How fast the froth moves, in whatever direction."),
        Quantity(
            "direction_deg",
            "Direction",
            "Where the froth moves: 0 is right, 90 is down.",
            model_input=False,
        ),
        *(
            [
                Quantity(
                    "lip_velocity_px_s",
                    "Lip velocity",
                    "How fast the froth moves toward the lip; negative away from it.",
                )
            ]
            if view.lip_deg is not None
            else []
        ),
        *(
            [
                Quantity(
                    "air_recovery_pct",
                    "Air recovery",
                    "Share of the cell's air that overflows in unburst bubbles.",
                )
            ]
            if view.lip_length_mm
            else []
        ),
    )


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure the mean velocity over the clip, or since the picture before if it has only one."""
    if recipe.motion == "none":
        return Measured()
    mask = froth_mask(clip, recipe)
    line = clip.derived(timeline, mask.match)
    if not line.runs:
        return Measured(flags=line.flags)
    travels = [t for run in line.runs for t in _travels(_own_part(run, clip), recipe, mask)]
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
    values = _values(x, y, speed, view)
    if values.get("air_recovery_pct", 0) > 100:  # more air would leave the cell than enters it
        del values["air_recovery_pct"]
        return Measured(values, line.flags | {Flag.IMPOSSIBLE})
    return Measured(values, line.flags)


def velocity_field(clip: Clip, recipe: Recipe, across: int, down: int) -> NDArray[np.float64]:
    """Return (down, across, 2): the froth's velocity in pixels a second in each part of the view.

    It is read from the matches that give the whole view's, and is NaN in a part with little froth.
    """
    mask = froth_mask(clip, recipe)
    runs = clip.derived(timeline, mask.match).runs
    legs = (leg for run in runs for leg in follow(run, mask.match, leg_s=recipe.stability_lag_s))
    travel_px, time_s = np.zeros((down, across, 2)), np.zeros((down, across, 1))
    for step in chain.from_iterable(legs):
        if isinstance(found := step.found, Flag):
            continue
        rows, columns = (
            np.array_split(np.arange(size), count)
            for size, count in zip(found.froth.shape, (down, across), strict=True)
        )
        shifts_px = found.blocks * mask.reduced(step.before.picture).scale
        for row, column in np.ndindex(down, across):
            part = np.ix_(rows[row], columns[column])
            if (froth := found.froth[part]).sum() > _LEAST_FROTH_IN_PART * froth.size:
                travel_px[row, column] += np.median(shifts_px[part][froth], axis=0)
                time_s[row, column] += step.duration_s
    return travel_px / np.where(time_s > 0, time_s, np.nan)


def _own_part(run: Sequence[Moment], clip: Clip) -> Sequence[Moment]:
    """Return the run from the last new picture before the clip's own, and at least one step."""
    return run[-max(2, 1 + sum(moment.picture in clip.pictures for moment in run)) :]


def _travels(run: Sequence[Moment], recipe: Recipe, mask: FrothMask) -> list[_Travel]:
    if recipe.motion == "keypoints":
        # A few steps in the middle: they share their pictures' keypoints.
        start = max(0, (len(run) - 1 - _KEYPOINT_PAIRS) // 2)
        pairs = pairwise(run[start : start + _KEYPOINT_PAIRS + 1])
        return [_by_keypoints(before, after, recipe.detector, mask) for before, after in pairs]
    legs = follow(run, mask.match, leg_s=recipe.stability_lag_s)
    return [_by_flow(step) for leg in legs for step in leg]


def _by_flow(step: Step) -> _Travel:
    if isinstance(step.found, Flag):
        return _Travel(step.before, step.after, step.found)
    x, y = step.found.shift_px
    return _Travel(step.before, step.after, (x, y, math.hypot(x, y)))


def _by_keypoints(before: Moment, after: Moment, detector: str, mask: FrothMask) -> _Travel:
    first, second = before.picture, after.picture
    motion = imaging.keypoint_motion(
        first.grey,
        first.derived(_keypoints, detector, mask.part(first)),
        second.grey,
        second.derived(_keypoints, detector, mask.part(second)),
    )
    return _Travel(
        before, after, (*motion.shift_px, motion.distance_px) if motion else Flag.NO_MATCH
    )


def _keypoints(picture: Picture, detector: Any, part: Part | None) -> imaging.Keypoints:
    return imaging.detect_keypoints(picture.grey, detector=detector, mask=pixels(picture, part))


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
    if view.mm_per_px and view.overflow_height_mm and view.air_rate_m3_h:
        lip_mm_s = values["lip_velocity_px_s"] * view.mm_per_px
        values["air_recovery_pct"] = float(view.air_recovery_pct(lip_mm_s))
    return values
