"""How to take a set of readings."""

from typing import Annotated

from pydantic import Field

from frothscope.core._recipe import PRESETS, Recipe
from frothscope.core._settings import Settings
from frothscope.core._view import View


class Setup(Settings):
    """Recipe, view and period: all that is needed to measure another recording the same way."""

    recipe: Recipe = PRESETS["default"]
    view: View = View()
    #: None gives one reading per frame.
    every_s: Annotated[float, Field(ge=0.001, le=1e7)] | None = 1.0
