"""What a measurement returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from frothscope.core._flags import Flag

#: The units that a column's name may end in. The longer endings come first.
UNITS = {
    "_pct_s": "%/s",
    "_mm_s": "mm/s",
    "_px_s": "px/s",
    "_m3_h": "m³/h",
    "_t_h": "t/h",
    "_g_t": "g/t",
    "_kg_t": "kg/t",
    "_l_min": "L/min",
    "_rpm": "rpm",
    "_ppm": "ppm",
    "_pct": "%",
    "_mm": "mm",
    "_px": "px",
    "_ul": "µL",
    "_ml": "mL",
    "_deg": "°",
    "_s": "s",
    "_g": "g",
}


@dataclass(frozen=True)
class Quantity:
    """One column of the readings, with the words that every interface shows for it.

    A length is measured and named in pixels (`d32_px`, `speed_px_s`); with a scale in the view,
    the analysis converts and renames it (`d32_mm`, `speed_mm_s`).
    """

    name: str
    #: What an axis or a tile is called, without the unit.
    label: str = ""
    #: One or two plain sentences.
    meaning: str = ""
    #: The range of a number without a unit, such as "of 255".
    scale: str = ""
    #: Changes when the lamp dims or the exposure changes, though the froth does not.
    follows_exposure: bool = False
    #: Changes a little then, as a tint or the finest grain does.
    follows_lamp_slightly: bool = False
    #: False where a model should not use it: an angle that wraps, or a restatement of another.
    model_input: bool = True

    @classmethod
    def from_name(cls, name: str) -> "Quantity":
        """Describe a column of the user's own, such as `ash_pct`, by its name alone."""
        words = name.removesuffix(_ending(name)).replace("_", " ")
        return cls(name, words if words.startswith("pH") else words[:1].upper() + words[1:])

    @property
    def unit(self) -> str:
        """The unit that the name ends in."""
        return UNITS.get(_ending(self.name), "")

    @property
    def title(self) -> str:
        """The label with its unit, as on an axis."""
        unit = self.unit or self.scale
        return f"{self.label} ({unit})" if unit else self.label


def _ending(name: str) -> str:
    return next((ending for ending in UNITS if name.endswith(ending)), "")


@dataclass(frozen=True)
class Measured:
    """Values by quantity name. One that could not be measured is left out, and a flag says why."""

    values: Mapping[str, float] = field(default_factory=dict)
    flags: frozenset[Flag] = frozenset()
