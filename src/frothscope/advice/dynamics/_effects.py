"""From a record to effects: the rows to fit, whether each gain can be trusted, and if not, why."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

from frothscope.advice.dynamics._disturbance import Disturbance
from frothscope.advice.dynamics._fit import Draws, LagFit, Setting, best_fit, draws
from frothscope.advice.dynamics._response import Effect
from frothscope.advice.dynamics._signal import Floats, Signal
from frothscope.advice.dynamics._wording import duration, number

_log = logging.getLogger(__name__)

#: A good gain is within this share of every value in its interval.
_GOOD_WITHIN = 0.25
_SPIKE_SD = 6.0
#: A step test is sized for a standard error of this share of the gain.
_TEST_PRECISION = 0.1
_TEST_STEPS = 8


@dataclass(frozen=True)
class Effects:
    """What a fit found, and what a report draws."""

    effects: list[Effect]
    #: The rows that were fitted, and the settings' part of them, about its mean.
    target: Signal
    explained: Floats
    #: Of the settings that moved, in their order.
    draws: dict[str, tuple[Floats, Floats, Floats]]


def find_effects(
    target: Signal, settings: Mapping[str, Signal], *, same_row: bool, mean_s: float
) -> Effects:
    """Fit all settings together. Each must be known at every time of `target`.

    `mean_s` is the time over which we have averaged the target, or 0. A move within that time may
    be an answer to the very values that were averaged, so it never counts as their cause.
    """
    target = _without_spikes(target)
    moved = {name: signal for name, signal in settings.items() if _moves(signal, target)}
    effects = {name: _never_moved(name, signal, target) for name, signal in settings.items()}
    if not moved:
        return Effects(list(effects.values()), target, np.zeros(len(target)), {})
    # Nobody switches a trial's reagent in answer to the same row's result.
    chosen = [
        Setting(
            signal,
            -target.period_s if same_row or set(np.unique(signal.values)) == {0, 1} else mean_s / 2,
        )
        for signal in moved.values()
    ]
    fit = best_fit(target, chosen)
    if not mean_s and any(quick := [_acts_within_its_row(fit, i) for i in range(len(chosen))]):
        chosen = [
            replace(setting, least_delay_s=-target.period_s) if is_quick else setting
            for setting, is_quick in zip(chosen, quick, strict=True)
        ]
        fit = best_fit(target, chosen)
    drawn, names = draws(fit), list(moved)
    effects |= {name: _effect(fit, drawn, names, i) for i, name in enumerate(names)}
    for i, name in enumerate(names):
        weight, error = _in_own_row(fit, i)
        if (
            effects[name].status != "good"
            and not chosen[i].least_delay_s
            and abs(weight) > 5 * error
        ):
            _log.warning(
                "%s moves with the target within one row. That may be a quick controller. If "
                "instead the rows are means, and nobody acts on a row within it, say so.",
                name,
                extra={"parameter": "same_row"},
            )
    by_name = {
        name: (drawn.gains[:, i], drawn.delays_s[:, i].clip(0), drawn.time_constants_s[:, i])
        for i, name in enumerate(names)
    }
    return Effects(list(effects.values()), target, fit.explained.sum(axis=0), by_name)


def _moves(setting: Signal, target: Signal) -> bool:
    changed_s = setting.changes().times_s[1:]
    return bool(((changed_s > target.times_s[0]) & (changed_s < target.times_s[-1])).any())


def _without_spikes(target: Signal) -> Signal:
    """Leave out lone values far from both neighbours, such as a mistyped assay."""
    departures = np.abs(target.values - median_filter(target.values, 5, mode="mirror"))
    steps = np.abs(np.diff(target.values))
    usual = np.quantile(steps, 0.8) / 1.28
    return target[departures <= _SPIKE_SD * usual] if usual else target


def _acts_within_its_row(fit: LagFit, i: int) -> bool:
    """Whether the target follows a move in the same row, as where rows are hourly means.

    Feedback links the two as well, but with the opposite sign: it acts against the error.
    """
    gain = fit.weights[i]
    if gain**2 < 25 * fit.variance * fit.inverse[i, i]:
        return False
    weight, error = _in_own_row(fit, i)
    return bool(weight / gain > 0.1 and abs(weight) > 3 * error)


def _in_own_row(fit: LagFit, i: int) -> tuple[float, float]:
    signal, times_s = fit.settings[i].signal, fit.target.times_s
    return fit.added(signal.held(times_s) - signal.lagged(times_s, 0, 0))


def _effect(fit: LagFit, drawn: Draws, names: list[str], i: int) -> Effect:
    parts = (drawn.gains[:, i], drawn.delays_s[:, i].clip(0), drawn.time_constants_s[:, i])
    exact, delays_s, lags_s = (np.quantile(part, [0.05, 0.5, 0.95]) for part in parts)
    gains = [float(number(gain, 4)) for gain in exact]
    doubt = _doubt(fit, names, i, gains, lags_s[2])
    return Effect(
        input=names[i],
        **dict(zip(("gain_lower", "gain", "gain_upper"), gains, strict=True)),
        **_timing("delay", delays_s),
        **_timing("time_constant", lags_s),
        status="uncertain" if doubt else "good",
        reason=doubt and f"{doubt} {_step_test(fit, i, names[i], gains)}",
    )


def _timing(name: str, quantiles_s: Floats) -> dict[str, float]:
    keys = (f"{name}_lower_s", f"{name}_s", f"{name}_upper_s")
    return dict(zip(keys, (float(number(value, 3)) for value in quantiles_s), strict=True))


def _doubt(fit: LagFit, names: list[str], i: int, gains: list[float], longest_lag_s: float) -> str:
    lower, gain, upper = gains
    is_precise = all(abs(gain - end) <= _GOOD_WITHIN * abs(end) for end in (lower, upper))
    if _turns(fit, i):
        return "The effect changes sign within the range of the record, so no one gain fits."
    if fit.settings[i].least_delay_s >= 0 and _only_follows(fit.settings[i].signal, fit.target):
        return "It only moved in answer to the target, which hides its own effect."
    if is_precise and lower * upper > 0:
        is_slow = longest_lag_s > fit.target.span_s / 8 or fit.timing_s(i)[0] > 7 * 86_400
        return "The record is too short for so slow an effect." if is_slow else ""
    if others := [j for j in range(len(names)) if j != i]:
        at_s = fit.target.times_s
        moves = np.diff([setting.signal.held(at_s) for setting in fit.settings])
        likeness = np.abs(moves @ moves[i]) / (np.linalg.norm(moves, axis=1) + 1e-300)
        twin = max(others, key=lambda j: likeness[j])
        if likeness[twin] > 0.9 * np.linalg.norm(moves[i]):
            return f"It moved together with {names[twin]}, so their effects cannot be told apart."
    if lower * upper <= 0:
        return "The record shows no clear effect."
    return "The record suggests an effect, but does not settle its size."


def _only_follows(setting: Signal, target: Signal) -> bool:
    """Whether a controller's rule gives all moves. A gain would then rest on assumptions alone."""
    values, memory = setting.held(target.times_s), 16
    moves = np.diff(values, prepend=values[0])
    rows = np.flatnonzero(moves[memory:]) + memory
    if len(rows) < 5 * memory:
        return False
    own = [np.ones(len(rows)), *(values[rows - back] for back in range(1, memory + 1))]
    seen = [target.values[rows - back] for back in range(memory + 1)]

    def unexplained(columns: list[Floats]) -> float:
        causes = np.column_stack(columns)
        left = moves[rows] - causes @ np.linalg.lstsq(causes, moves[rows])[0]
        return float(left @ left / (moves @ moves))

    # A step test's moves follow from their own past as well, but owe nothing to the target.
    return unexplained(own + seen) + 1e-6 < 0.05 * unexplained(own)


def _turns(fit: LagFit, i: int) -> bool:
    """Whether a parabola rises at one end of the setting's range and falls at the other."""
    signal = fit.settings[i].signal
    values = signal.held(fit.target.times_s)
    if len(np.unique(values)) < 3:
        return False
    # The part of the square that the straight line does not already fit.
    slope = np.polyfit(values - values.mean(), (values - values.mean()) ** 2, 1)[0]
    square = (signal.values - values.mean()) ** 2
    bend, error = fit.added(fit.lagged(i, Signal(signal.times_s, square)))
    ends = np.quantile(values, [0.1, 0.9]) - values.mean()
    slopes = fit.weights[i] + bend * (2 * ends - slope)
    return bool(abs(bend) > 5 * error and slopes.prod() < 0)


def _step_test(fit: LagFit, i: int, name: str, gains: list[float]) -> str:
    """Size a square wave by how well the fitted disturbance would let it be seen."""
    target, (lower, gain, upper) = fit.target, gains
    low, high = _test_levels(fit.settings[i].signal.held(target.times_s))
    if lower * upper > 0 and abs(upper - lower) < abs(gain):
        delay_s, lag_s = fit.timing_s(i)
    else:  # the least effect that matters, and a flotation cell's usual timing
        gain = float(np.std(target.values)) / (high - low)
        delay_s = lag_s = max(900.0, target.period_s / 2)
    hold_s = max(min(delay_s + 3 * lag_s, target.span_s / 8), 3 * target.period_s)
    hold_s = float(number(hold_s / 3600, 1)) * 3600
    times_s = np.arange(0, _TEST_STEPS * hold_s, target.period_s)
    wave = Signal(np.arange(_TEST_STEPS, dtype=float) * hold_s, np.resize([0.5, -0.5], _TEST_STEPS))
    seen = Disturbance(fit.parts[-1], times_s).errors(wave.lagged(times_s, delay_s, lag_s))
    information = (seen @ seen) * (gain * (high - low)) ** 2 / fit.variance / _TEST_STEPS
    # Twice the count for a known delay and time constant.
    steps = max(math.ceil(2 / (_TEST_PRECISION**2 * information + 1e-9)), _TEST_STEPS)
    return _worded_test(name, low, high, hold_s, steps)


def _test_levels(values: Floats) -> tuple[float, float]:
    """Return levels that the plant has often run at, but at least 5 % to either side."""
    low, high = np.quantile(values, [0.1, 0.9])
    if set(np.unique(values)) <= {0, 1}:
        return 0, 1
    middle, least = (low + high) / 2, 0.05 * abs(low + high) or 1.0
    return min(low, middle - least), max(high, middle + least)


def _worded_test(name: str, low: float, high: float, hold_s: float, steps: int) -> str:
    longer = " Larger steps, if the plant can bear them, need far fewer." * (steps > 30)
    return (
        f"Step test: switch {name} between {number(low)} and {number(high)} every "
        f"{duration(hold_s)}, {steps} times, whatever the target does. Keep the other settings "
        f"steady.{longer}"
    )


def _never_moved(name: str, setting: Signal, target: Signal) -> Effect:
    test = _worded_test(
        name, *_test_levels(setting.values), max(3600, 3 * target.period_s), 2 * _TEST_STEPS
    )
    numbers = ("gain", "gain_lower", "gain_upper", "delay_s", "time_constant_s")
    return Effect(
        input=name,
        **dict.fromkeys(numbers, math.nan),
        status="uncertain",
        reason=f"It never moved. {test}",
    )
