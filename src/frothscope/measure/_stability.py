"""How long the froth keeps its pattern, and how fast it bursts."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby, islice

import numpy as np

from frothscope.core import Clip, Flag, Measured, Quantity, Recipe, View
from frothscope.imaging.motion import Match, Overlay, burst_share, likeness, overlay
from frothscope.measure._following import Step, follow, spread_over
from frothscope.measure._mask import froth_mask
from frothscope.measure._timeline import UNSTEADY, Moment, timeline

REVISION = 1
VOIDED_BY = frozenset(
    {Flag.DARK, Flag.BURNT_OUT, Flag.FROZEN, Flag.OBSCURED, Flag.LITTLE_FROTH, Flag.WINDOW_FILM}
)
DOUBTED_BY = UNSTEADY | {Flag.PASSING_OBJECT, Flag.DIRTY_WINDOW, Flag.BLURRED}

#: Frames seldom lie exactly one lag apart. Within these ratios, an exponential decay converts.
_SHORTEST_LAG, _LONGEST_LAG = 0.55, 1.7
#: Comparisons are costly, so stability takes every other lag, and bursts this many steps in each.
_BURST_STEPS_PER_LAG = 2


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the stability columns."""
    return (
        (
            Quantity(
                "stability",
                "Stability",
                "How well the froth keeps its pattern. 1 is rigid froth.",
                "of 1",
            ),
            Quantity(
                "burst_area_pct_s", "Bursting", "Share of the froth's area that bursts each second."
            ),
        )
        if recipe.stability
        else ()
    )


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Compare pictures one lag apart for stability, and close together for bursts.

    A burst is sudden, so it shows between any two frames, while slow wear adds up over the lag.
    """
    if not recipe.stability:
        return Measured()
    mask = froth_mask(clip, recipe)
    line = clip.derived(timeline, mask.match)
    if not line.runs:
        return Measured(flags=line.flags)
    lag_s, is_single = recipe.stability_lag_s, len(clip.pictures) == 1
    runs = [_last_lag(run, lag_s) for run in line.runs] if is_single else line.runs
    # Readings of single frames share their steps with each other, so skipping would save nothing.
    legs = [leg for run in runs for leg in follow(run, mask.match, leg_s=lag_s, skip=not is_single)]
    steps = [step for leg in legs for step in leg]
    unbroken = [list(part) for leg in legs for ok, part in groupby(leg, _is_matched) if ok]
    whole = [leg for leg in unbroken if _SHORTEST_LAG < _duration_s(leg) / lag_s < _LONGEST_LAG]
    whole = [leg for leg in whole if leg[-1] is steps[-1]] if is_single else whole

    brief = [step for step in steps if step.duration_s < _LONGEST_LAG * lag_s]
    brief = brief[-1:] if is_single else brief

    reasons = {step.found for step in steps if isinstance(step.found, Flag)}

    @cache  # A leg may be a single step.
    def overlay_of(*leg: Step) -> Overlay | None:
        path = [step.found for step in leg if isinstance(step.found, Match)]
        first, last = leg[0].before.picture, leg[-1].after.picture
        found = overlay(mask.reduced(first), mask.reduced(last), path)
        if isinstance(found, Overlay):
            return found
        reasons.add(found)
        return None

    values = {}
    stabilities = (
        likeness(pair) ** (lag_s / _duration_s(leg))
        for leg in whole[::2] + whole[1::2]
        if (pair := overlay_of(*leg))
    )
    if kept := list(islice(stabilities, math.ceil(len(whole) / 2))):
        values["stability"] = float(np.mean(kept))
    matched = list(filter(_is_matched, brief))
    if len(matched) > len(brief) / 2:
        chosen = spread_over(matched, _BURST_STEPS_PER_LAG * max(len(whole), 1))
        if pairs := {step: pair for step in chosen if (pair := overlay_of(step))}:
            values["burst_area_pct_s"] = _burst_pct_s(pairs)
    if len(values) == 2:
        return Measured(values, line.flags)
    return Measured(values, line.flags | (reasons or {Flag.TOO_FEW_FRAMES}))


def _last_lag(run: Sequence[Moment], lag_s: float) -> Sequence[Moment]:
    return run[int(np.argmin([abs(run[-1].time_s - m.time_s - lag_s) for m in run[:-1]])) :]


def _is_matched(step: Step) -> bool:
    return isinstance(step.found, Match)


def _duration_s(leg: Sequence[Step]) -> float:
    return leg[-1].after.time_s - leg[0].before.time_s


def _burst_pct_s(pairs: Mapping[Step, Overlay]) -> float:
    # A place that bursts twice between two pictures shows once; the logarithm restores it.
    bursts = sum(-math.log1p(-min(burst_share(pair), 0.99)) for pair in pairs.values())
    return 100 * bursts / sum(step.duration_s for step in pairs)
