"""From a file's timestamps to times that velocities can rest on."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from statistics import fmean, median_low

from frothscope.core import Flag

#: A step this many times the usual one has lost a frame.
_GAP_RATIO = 1.6
_RECENT_STEPS = 15


@dataclass(frozen=True)
class Pace:
    """The rhythm of a file's timestamps."""

    step_s: float
    #: How far rounding may have moved one timestamp against another.
    rounding_s: float = 0.0
    #: Whether every step is a whole number of frames.
    is_regular: bool = True


def find_pace(stamps: Sequence[int | None], tick_s: Fraction, rate: Fraction | None) -> Pace | None:
    """Return the pace of the first packets' timestamps. `rate` is the one that the file states."""
    known = {number: stamp for number, stamp in enumerate(stamps) if stamp is not None}
    steps = [b - a for a, b in pairwise(sorted(set(known.values())))]
    if not steps:
        return None
    if len(known) < len(stamps) - 1:  # MPEG program streams stamp only some frames
        mean_s = float(sum(steps) * tick_s / (max(known) - min(known)))
        return Pace(float(1 / rate) if rate and abs(mean_s * rate - 1) < 0.2 else mean_s)
    usual, grain = median_low(steps), math.gcd(*steps)
    rounding = grain if grain < usual / 2 else 0
    single = [step for step in steps if abs(step - usual) <= rounding]
    step = fmean(single)
    if rate and abs(1 / rate / tick_s - step) <= rounding * max(2 / len(single), 0.1):
        step = float(1 / rate / tick_s)
    slack = max(rounding, step / 10)
    is_regular = all(abs(s - max(round(s / step), 1) * step) <= slack for s in steps)
    return Pace(step * tick_s, float(rounding * tick_s), is_regular)


class Clock:
    """Gives each frame in turn a strictly later time, and says what is wrong with the step."""

    def __init__(self, pace: Pace, fps: float | None) -> None:
        self._pace = pace
        self._fps = fps
        self._recent_s = deque([pace.step_s] * _RECENT_STEPS, _RECENT_STEPS)
        self._time_us = -1
        self._elapsed_s = 0.0
        #: The last frame's time on the file's own clock.
        self._position_s: float | None = None

    def tick(self, stamp_s: float | None) -> tuple[int, Flag | None]:
        """Return the next frame's time in microseconds, and a flag for the step to it."""
        if self._time_us < 0:
            self._time_us, self._position_s = 0, stamp_s
            return 0, None
        step_s, flag = self._step(stamp_s)
        if self._fps and self._pace.is_regular and flag is Flag.DROPPED_FRAMES:
            step_s = round(step_s / self._pace.step_s) / self._fps
        elif self._fps:
            step_s, flag = 1 / self._fps, flag if self._pace.is_regular else None
        self._elapsed_s += step_s
        self._time_us = max(round(self._elapsed_s * 1e6), self._time_us + 1)
        return self._time_us, flag

    def _step(self, stamp_s: float | None) -> tuple[float, Flag | None]:
        # The usual step follows the file, as a phone lowers its rate in dim light.
        usual_s = median_low(self._recent_s)
        last_s = self._position_s
        if stamp_s is None or last_s is None:
            self._position_s = stamp_s if last_s is None else last_s + usual_s
            return usual_s, None
        step_s = stamp_s - last_s
        if step_s < usual_s / 10:
            self._position_s = stamp_s
            return usual_s, Flag.CLOCK_JUMP
        # Keep to whole frames for as long as rounding explains the difference.
        rounding_s = self._pace.rounding_s
        whole_s = max(round(step_s / self._pace.step_s), 1) * self._pace.step_s
        if self._pace.is_regular and abs(whole_s - step_s) <= 2 * rounding_s:
            step_s = min(max(whole_s, step_s - rounding_s), step_s + rounding_s)
        self._position_s = last_s + step_s
        self._recent_s.append(step_s)
        return step_s, Flag.DROPPED_FRAMES if step_s > _GAP_RATIO * usual_s else None
