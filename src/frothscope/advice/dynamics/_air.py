"""Air recovery against air rate, and the rate at which it peaks.

The rows of one air rate share that time's feed and settings, so the evidence is the number of
steps, not of rows. The interval comes from leaving out one stretch of steps at a time.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import stdtrit

from frothscope.advice.dynamics._signal import Floats, Signal
from frothscope.advice.dynamics._wording import number

_MOST_ROWS, _MOST_STRETCHES = 2000, 20
#: The air has taken a step once it is this share of its range from where it was.
_STEP = 0.08
#: A step lasts at least this share of a usual one.
_LEAST_HELD = 0.1
#: The first of so many parts of each step is not fitted.
_SETTLING_PART = 3
#: With this many stretches to spare, the curve may be lopsided, and the others' effects curved.
_SPARE_FOR_BENDS = 6


@dataclass(frozen=True)
class AirCurve:
    """Air recovery against air rate, with the other settings at their means."""

    rate_name: str
    rates: Floats
    recoveries_pct: Floats
    #: Of the recovery's logarithm, since the other settings scale the curve and do not shift it.
    polynomial: Polynomial
    #: The rate at the peak with its 90 % interval, as (lower, rate, upper), if the record holds it.
    peak: tuple[float, float, float] | None
    verdict: str

    def at(self, rates: Floats) -> Floats:
        """Return the fitted recovery in per cent."""
        return np.exp(self.polynomial(rates))


def air_curve(rate_name: str, settings: Mapping[str, Signal], recovery: Signal) -> AirCurve | str:
    """Return the curve, or why the record gives none. `settings` are the air and the others."""
    rates, *others = (
        Signal(recovery.times_s, settings[name].held(recovery.times_s)).averaged(_MOST_ROWS).values
        for name in dict.fromkeys([rate_name, *settings])
    )
    values = recovery.averaged(_MOST_ROWS).values
    others = [(one - one.mean()) / one.std() for one in others if np.ptp(one) > 0]
    least, most = np.quantile(rates, [0.02, 0.98])
    steps, levels = (_steps(one, _STEP * (most - least)) for one in (rates, np.sort(rates)))
    count, needed = steps[-1] + 1, 4 + len(others)
    if levels[-1] < 2 or least == most:
        return f"It takes three clearly different values of {rate_name}, and there are fewer."
    if np.median(values) <= 0:
        return "Most of the time, no froth goes over the lip."
    if count < needed:
        moved = ", as other settings moved too" * bool(others)
        return f"It takes {needed} steps of {rate_name}{moved}, and there are {count}."
    stretches = steps * min(count, _MOST_STRETCHES) // count
    spare = stretches[-1] + 1 - needed
    degree = 3 if spare >= _SPARE_FOR_BENDS and levels[-1] >= 3 else 2
    if spare >= _SPARE_FOR_BENDS + len(others):  # or their bends would pass for the air's
        others += [one**2 - 1 for one in others]
    scaled = (2 * rates - least - most) / (most - least)
    columns = np.column_stack([np.vander(scaled, degree + 1, increasing=True), *others])
    fit, *partial = _fits(columns, values, steps, stretches)
    curve = Polynomial(fit[: degree + 1], domain=[least, most])

    grid = np.linspace(least, most, 1001)
    slopes = curve.deriv()(grid)
    left_out = [Polynomial(one[: degree + 1], domain=curve.domain).deriv()(grid) for one in partial]
    errors = np.sqrt(((left_out - slopes) ** 2).mean(axis=0) * (len(partial) - 1))
    reach = errors * stdtrit(len(partial) - columns.shape[1], 0.95)
    peak, verdict = _judged(rate_name, grid, curve(grid), slopes > reach, slopes < -reach)
    alone = values / np.exp(columns[:, degree + 1 :] @ fit[degree + 1 :])
    return AirCurve(rate_name, rates, alone, curve, peak, verdict)


def _steps(rates: Floats, least_move: float) -> np.ndarray:
    """Number the rows by the step that they belong to."""
    numbers, level = np.zeros(len(rates), np.intp), rates[0]
    for row in range(1, len(rates)):
        if has_moved := abs(rates[row] - level) > least_move:
            level = rates[row]
        numbers[row] = numbers[row - 1] + has_moved
    lengths = np.bincount(numbers)
    # What the air passes on its way to the next rate belongs to that.
    is_held = lengths >= _LEAST_HELD * np.median(lengths[numbers])
    return np.minimum(np.cumsum(is_held) - is_held, is_held.sum() - 1)[numbers]


def _fits(columns: Floats, values: Floats, steps: np.ndarray, stretches: np.ndarray) -> Floats:
    """Return the fit of the values' logarithms to all rows, and then of all but each stretch."""
    lengths = np.bincount(steps)
    # A long step says little more than a usual one.
    weights = np.minimum(np.median(lengths[steps]) / lengths[steps], 1) ** 0.5
    # Early in a step, the froth still answers to the one before.
    weights *= np.arange(len(steps)) - steps.searchsorted(steps) >= lengths[steps] // _SETTLING_PART
    # The logarithm of a recovery near zero is mostly noise.
    weights *= np.clip(values / np.median(values), 0, 1)
    logs = np.log(values, out=np.zeros(len(values)), where=values > 0)
    kept = (weights * (stretches != left_out) for left_out in range(-1, stretches[-1] + 1))
    return np.array([np.linalg.lstsq(columns * w[:, None], logs * w)[0] for w in kept])


def _judged(
    name: str, rates: Floats, recoveries: Floats, rises: np.ndarray, falls: np.ndarray
) -> tuple[tuple[float, float, float] | None, str]:
    """Return the peak and the verdict. `rises` and `falls` mark where that is beyond chance."""
    top, tried = int(recoveries.argmax()), f"from {number(rates[0])} to {number(rates[-1])}"
    if rises[:top].any() and falls[top:].any():
        lower, upper = rates[:top][rises[:top]][-1], rates[top:][falls[top:]][0]
        interval = f"90 %: {number(lower)} to {number(upper)}"
        verdict = f"Air recovery peaks at {name} = {number(rates[top])} ({interval})."
        return (float(lower), float(rates[top]), float(upper)), verdict
    for verb, side, own, other in (
        ("rises", "more", rises, falls),
        ("falls", "less", falls, rises),
    ):
        if own.any() and not other.any():
            shown = f"from {number(rates[own][0])} to {number(rates[own][-1])}"
            return None, f"Air recovery {verb} with {name} {shown}. Any peak is at {side} air."
    return None, f"The record shows no clear peak of air recovery with {name} {tried}."
