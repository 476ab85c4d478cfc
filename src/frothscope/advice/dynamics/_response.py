"""The response file: how a target answers to each setting."""

import math
from typing import Annotated, Literal, Self

import tomli_w
from pydantic import Field, model_validator

from frothscope.core import PathLike, Section, Settings, write_text

#: An uncertain effect has NaN where the record gave no number at all.
_Number = Annotated[float, Field(allow_inf_nan=True, strict=True)]
_LONGEST_S = 7 * 86_400


class Effect(Section):
    """A step of the input changes nothing for `delay_s`. The target then moves toward `gain`
    times the step, and is 63 % of the way after `time_constant_s`. Intervals are of 90 %.
    """

    #: The setting, as its tag is named.
    input: Annotated[str, Field(min_length=1)]
    #: The settled change of the target, per unit of the input.
    gain: _Number
    #: The gain's interval, from `identify`.
    gain_lower: _Number | None = None
    #: Its upper end.
    gain_upper: _Number | None = None
    #: Until anything changes.
    delay_s: _Number
    #: The delay's interval.
    delay_lower_s: _Number | None = None
    #: Its upper end.
    delay_upper_s: _Number | None = None
    #: From then until 63 % of the change.
    time_constant_s: _Number
    #: The time constant's interval.
    time_constant_lower_s: _Number | None = None
    #: Its upper end.
    time_constant_upper_s: _Number | None = None
    #: An uncertain effect is never used.
    status: Literal["good", "uncertain"] = "good"
    #: Why it is uncertain.
    reason: str = ""

    @property
    def settling_s(self) -> float:
        """The time until 95 % of a move has taken effect."""
        return self.delay_s + 3 * self.time_constant_s

    @model_validator(mode="after")
    def _check_usable(self) -> Self:
        if self.status == "good":
            if not (math.isfinite(self.gain) and self.gain):
                raise ValueError(f"the gain of {self.input} must be a number other than 0")
            if not (0 <= self.delay_s <= _LONGEST_S and 0 <= self.time_constant_s <= _LONGEST_S):
                raise ValueError(
                    f"delay_s and time_constant_s of {self.input} must be from 0 to a week"
                )
            lower, upper = (self.gain if end is None else end for end in self._interval)
            if not lower <= self.gain <= upper or lower * upper <= 0:
                raise ValueError(
                    f"the interval of {self.input} must hold its gain and not 0, "
                    'unless its status is "uncertain"'
                )
        return self

    @property
    def _interval(self) -> tuple[float | None, float | None]:
        return self.gain_lower, self.gain_upper


class ResponseFile(Settings):
    """A response file, from `identify` or typed by an engineer."""

    #: The version of this kind of file.
    format: Annotated[int, Field(ge=1)] = 1
    #: An estimate or a measured quantity.
    target: Annotated[str, Field(min_length=1)]
    effect: Annotated[tuple[Effect, ...], Field(min_length=1)]

    def save(self, path: PathLike) -> None:
        """Write the file, as TOML."""
        head = tomli_w.dumps({"format": self.format, "target": self.target})
        effects = (one.model_dump(exclude_none=True) for one in self.effect)
        write_text(path, "\n[[effect]]\n".join([head, *map(tomli_w.dumps, effects)]))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.format > 1:
            raise ValueError("it comes from a newer frothscope. Upgrade to open it")
        names = [self.target, *(effect.input for effect in self.effect)]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]} stands twice")
        return self
