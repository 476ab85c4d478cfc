"""How a set of readings was taken, in the form that travels with them."""

import json
from typing import Annotated, Any, Self

from pydantic import Field

from frothscope.core._errors import InputError
from frothscope.core._recipe import PRESETS, Recipe
from frothscope.core._settings import Settings
from frothscope.core._view import View

READINGS_FORMAT = 1


class Setup(Settings):
    """Recipe, view and period: all that is needed to measure another recording the same way."""

    recipe: Recipe = PRESETS["default"]
    view: View = View()
    #: None gives one reading per frame.
    every_s: Annotated[float, Field(ge=0.001, le=1e7)] | None = 1.0

    def to_cell(self) -> str:
        """Return the short JSON text of the readings' `setup` column."""
        cell: dict[str, Any] = {"format": READINGS_FORMAT, "every_s": self.every_s}
        cell["view"] = self.view.model_dump(exclude_none=True)
        is_preset = PRESETS.get(self.recipe.name) == self.recipe
        cell["recipe"] = self.recipe.name if is_preset else self.recipe.model_dump()
        return json.dumps(cell, separators=(",", ":"), ensure_ascii=False)

    @classmethod
    def from_cell(cls, text: str) -> Self:
        """Read what `to_cell` wrote."""
        try:
            cell = json.loads(text)
            if cell.pop("format") != READINGS_FORMAT:
                raise InputError("These readings come from a newer frothscope. Upgrade it.")
            if isinstance(cell["recipe"], str):
                cell["recipe"] = PRESETS[cell["recipe"]]
        except (json.JSONDecodeError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(f"The readings' setup column is damaged: {text!r:.60}") from None
        return cls(**cell)
