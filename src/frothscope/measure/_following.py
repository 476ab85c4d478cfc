"""Following the froth through a run of pictures, for velocity and stability alike."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from frothscope.core import Flag
from frothscope.imaging.motion import Match, quantile
from frothscope.measure._pairs import Matcher
from frothscope.measure._timeline import Moment

#: Frames are skipped while the fastest froth would move less than this between those that remain.
#: Long steps cost less, and noise and compression weigh less on them.
_STRIDE_WORKING_PX = 8.0
#: Over longer, bursts would run together.
_LONGEST_STRIDE_S = 0.125
#: Froth of which this share matches holds its shape, and is followed in longer steps.
_RIGID_SHARE = 0.97

_T = TypeVar("_T")


@dataclass(frozen=True)
class Step:
    """The motion between two moments, or why there is none."""

    before: Moment
    after: Moment
    found: Match | Flag

    @property
    def duration_s(self) -> float:
        return self.after.time_s - self.before.time_s


def follow(
    run: Sequence[Moment], match: Matcher, *, leg_s: float, skip: bool = True
) -> Iterator[list[Step]]:
    """Yield the steps through a run, in legs that each last as nearly `leg_s` as they can."""
    times_s = np.array([moment.time_s for moment in run])
    here, stride_s = 0, 0.0
    while here < len(run) - 1:
        end = max(here + 1, int(abs(times_s - times_s[here] - leg_s).argmin()))
        leg = []
        while here < end:
            reach = int(np.searchsorted(times_s, times_s[here] + stride_s, side="right")) - 1
            there = min(max(reach, here + 1), end)
            before, after = run[here], run[there]
            step = Step(before, after, match(before.picture, after.picture))
            stride_s = min(_stride_s(step), _LONGEST_STRIDE_S) if skip else 0.0
            if isinstance(step.found, Match) or there == here + 1:
                leg.append(step)
                here = there
        yield leg


def spread_over(items: Sequence[_T], count: float) -> list[_T]:
    """Return `count` items, rounded up, evenly spaced from the first to the last."""
    chosen = np.linspace(0, len(items) - 1, math.ceil(count)).round().astype(int)
    return [items[index] for index in np.unique(chosen)]


def _stride_s(step: Step) -> float:
    if not isinstance(step.found, Match):
        return 0.0
    fastest_px = quantile(np.hypot(*step.found.blocks[step.found.froth].T), 0.9)
    reach_px = _STRIDE_WORKING_PX * (3 if step.found.matched_share > _RIGID_SHARE else 1)
    return float(step.duration_s * reach_px / (fastest_px + 1e-3))
