"""The next setting: the least move that brings a target into its band."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from frothscope.advice.dynamics._response import Effect, ResponseFile
from frothscope.advice.dynamics._signal import Signal
from frothscope.advice.dynamics._wording import duration, number
from frothscope.core import Section

#: A move aims this share of the band's width inside it. At the edge, half of all noise is outside.
_INSIDE = 1 / 3
#: The target is averaged with a time constant of this share of the delay and lag of its effects.
_AVERAGING = 0.1


class SettingLimits(Section):
    """How far one setting may go, and how far at a time."""

    #: The lowest setting that may be advised.
    least: float
    #: The highest.
    most: float
    #: The largest single move.
    step: Annotated[float, Field(gt=0)]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.least >= self.most:
            raise ValueError("least must be below most")
        return self


@dataclass(frozen=True)
class Move:
    """The settings to use, moved or not, and why. Without any, `reason` says why there are none."""

    settings: dict[str, float]
    reason: str
    #: Those of the settings that differ from their present values.
    moved: tuple[str, ...] = ()


@dataclass(frozen=True)
class Adviser:
    """Advises on settings with limits and a good effect, and allows for all good effects."""

    response: ResponseFile
    between: tuple[float, float]
    limits: Mapping[str, SettingLimits]

    @property
    def effects(self) -> list[Effect]:
        return [effect for effect in self.response.effect if effect.status == "good"]

    @property
    def averaging_s(self) -> float:
        spans_s = [e.delay_s + e.time_constant_s for e in self.effects if e.input in self.limits]
        return max(_AVERAGING * max(spans_s, default=0.0), 1.0)

    @property
    def memory_s(self) -> float:
        """How much of the past `next_move` needs."""
        return 5 * self.averaging_s + 2 * max((e.settling_s for e in self.effects), default=0.0)

    def next_move(self, target: Signal, inputs: Mapping[str, Signal]) -> Move:
        """Advise from the target's recent good values, and the input of each of `effects`."""
        usable = [effect for effect in self.effects if effect.input in self.limits]
        if not usable:
            return Move({}, f"the effect of {', '.join(self.limits)} is uncertain")
        now = {effect.input: float(inputs[effect.input].values[-1]) for effect in usable}
        for name, value in now.items():
            limits = self.limits[name]
            if not limits.least - limits.step <= value <= limits.most + limits.step:
                ends = f"{number(limits.least, 5)} to {number(limits.most, 5)}"
                return Move({}, f"{name} is {number(value, 4)}, far outside its limits of {ends}")
        for effect in usable:
            if self._is_recovering(effect, inputs[effect.input], target.times_s[-1]):
                return Move(
                    {}, f"{effect.input} was far outside its limits, and that has not worn off"
                )
        level, settled = self._level(target, inputs)
        low, high = self.between
        inside = _INSIDE * (high - low)
        aim = settled if low <= settled <= high else np.clip(settled, low + inside, high - inside)
        settings, left = dict(now), float(aim - settled)
        # The strongest setting first, so that the fewest steps are taken.
        for effect in sorted(usable, key=lambda e: -abs(e.gain) * self.limits[e.input].step):
            name = effect.input
            # Once the band is reached, no further setting is touched.
            wanted = 0.0 if low <= aim - left <= high else left / effect.gain
            settings[name] = _within(now[name], wanted, self.limits[name])
            left -= effect.gain * (settings[name] - now[name])
        moved = tuple(name for name in now if settings[name] != now[name])
        reason = self._state(level, settled) + " " + self._action(settled, now, settings, moved)
        return Move(settings, reason, moved)

    def _is_recovering(self, effect: Effect, setting: Signal, now_s: float) -> bool:
        """Whether over a step's effect remains of values at which the gain does not hold."""
        limits = self.limits[effect.input]
        near = setting.values.clip(limits.least - limits.step, limits.most + limits.step)
        beyond = Signal(setting.times_s, np.abs(setting.values - near))
        at_s = np.linspace(now_s, max(now_s, setting.times_s[-1]) + effect.delay_s, 10)
        return bool(beyond.lagged(at_s, effect.delay_s, effect.time_constant_s).max() > limits.step)

    def _level(self, target: Signal, inputs: Mapping[str, Signal]) -> tuple[float, float]:
        """Return where the target is, and where it will be once all moves have taken effect.

        Only what the settings do not explain is averaged, so that averaging delays no move.
        """
        target = target[target.times_s > target.times_s[-1] - 5 * self.averaging_s]
        done, whole = np.zeros(len(target)), 0.0
        for effect in self.effects:
            signal = inputs[effect.input]
            done += effect.gain * signal.lagged(
                target.times_s, effect.delay_s, effect.time_constant_s
            )
            whole += effect.gain * signal.values[-1]
        weights = np.exp((target.times_s - target.times_s[-1]) / self.averaging_s)
        rest = float(np.average(target.values - done, weights=weights))
        return rest + done[-1], rest + whole

    def _state(self, level: float, settled: float) -> str:
        low, high = self.between
        place = "below" if level < low else "above" if level > high else "within"
        places = max(1 - math.floor(math.log10(high - low)), 0)
        now, later = (f"{value:.{places}f}" for value in (level, settled))
        band = f"{number(low, 6)} to {number(high, 6)}"
        state = f"{self.response.target} averages {now}, {place} {band}."
        if abs(settled - level) > 0.05 * (high - low) and later != now:
            state += f" Moves already made will bring it to {later}."
        return state

    def _action(
        self,
        settled: float,
        now: Mapping[str, float],
        settings: Mapping[str, float],
        moved: tuple[str, ...],
    ) -> str:
        if moved:
            moves = (
                f"{'raise' if settings[name] > now[name] else 'lower'} {name} "
                f"from {number(now[name], 4)} to {number(settings[name], 6)}"
                for name in moved
            )
            wait_s = max(effect.settling_s for effect in self.effects if effect.input in moved)
            text = " and ".join(moves)
            return f"{text[0].upper()}{text[1:]}; the full effect takes {duration(wait_s)}."
        if self.between[0] <= settled <= self.between[1]:
            return "No move is needed."
        return f"No move helps: {' and '.join(now)} can go no further within the limits."


def _within(now: float, wanted: float, limits: SettingLimits) -> float:
    """Return a round setting near `now + wanted` that keeps the limits and the step."""
    least, most = max(limits.least, now - limits.step), min(limits.most, now + limits.step)
    if not wanted:
        return min(max(now, least), most)
    places = 1 - math.floor(math.log10(min(limits.step, abs(wanted)) / 3))
    unit = 10.0**-places
    inner = math.ceil(least / unit - 1e-6) * unit, math.floor(most / unit + 1e-6) * unit
    value = round(min(max(now + wanted, inner[0]), inner[1]), places)
    return min(max(value, least), most)
