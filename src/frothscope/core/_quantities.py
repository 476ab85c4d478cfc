"""What a measurement returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from frothscope.core._flags import Flag


@dataclass(frozen=True)
class Quantity:
    """One column of the readings.

    A length is measured and named in pixels (`d32_px`, `speed_px_s`); with a scale in the view,
    the analysis converts and renames it (`d32_mm`, `speed_mm_s`).
    """

    name: str
    #: Changes when the lamp dims or the exposure changes, though the froth does not.
    follows_exposure: bool = False
    #: False where a model should not use it: an angle that wraps, or a restatement of another.
    model_input: bool = True


@dataclass(frozen=True)
class Measured:
    """Values by quantity name. One that could not be measured is left out, and a flag says why."""

    values: Mapping[str, float] = field(default_factory=dict)
    flags: frozenset[Flag] = frozenset()
