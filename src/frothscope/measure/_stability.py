"""How long the froth keeps its pattern, and how fast it bursts."""

import math

import numpy as np

from frothscope.core import Clip, Flag, Measured, Quantity, Recipe, View
from frothscope.measure._following import follow, reduced
from frothscope.measure._timeline import timeline
from frothscope.motion import Match, compare

REVISION = 1
VOIDED_BY = frozenset({Flag.DARK, Flag.BURNT_OUT, Flag.FROZEN, Flag.OBSCURED})


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the stability columns."""
    return (Quantity("stability"), Quantity("burst_area_pct_s")) if recipe.stability else ()


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Compare pictures that lie `recipe.stability_lag_s` apart."""
    if not recipe.stability:
        return Measured()
    line = timeline(clip)
    if not line.runs:
        return Measured(flags=line.flags)
    lag_s = recipe.stability_lag_s
    found, reasons = [], set()
    for leg in (leg for run in line.runs for leg in follow(run, leg_s=lag_s)):
        first, last = leg[0].before, leg[-1].after
        duration_s = last.time_s - first.time_s
        path = [step.found for step in leg if isinstance(step.found, Match)]
        if not 0.6 < duration_s / lag_s < 1.7:
            continue
        if len(path) < len(leg):
            reasons |= {step.found for step in leg if isinstance(step.found, Flag)}
        elif change := compare(first.picture.derived(reduced), last.picture.derived(reduced), path):
            rate = -math.log(1.001 - change.burst_share) / duration_s
            found.append((change.likeness ** (lag_s / duration_s), max(0, 100 * rate)))
        else:
            reasons.add(Flag.TOO_FAST)
    if not found:
        return Measured(flags=line.flags | (reasons or {Flag.TOO_FEW_FRAMES}))
    stability, burst = np.mean(found, axis=0).tolist()
    return Measured({"stability": stability, "burst_area_pct_s": burst}, line.flags)
