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
    #: (width, height) of the picture in whose pixels the readings were taken, where that is known.
    size_px: tuple[int, int] | None = None

    def sized(self, view: View) -> View:
        """Return a view for further readings: of this size, unless it has its own scale."""
        is_own = view.size_px or view.mm_per_px != self.view.mm_per_px
        return view if is_own else view.replace(size_px=self.view.size_px or self.size_px)

    def size_conflict(self, other: "Setup") -> str:
        """Name the two sizes if one scale, or none, stands for both; else return ""."""
        sizes = [one.view.size_px or one.size_px for one in (self, other)]
        if None in sizes or sizes[0] == sizes[1] or self.view.mm_per_px != other.view.mm_per_px:
            return ""
        return " and ".join("{} x {}".format(*size) for size in sizes if size)
