"""Facts about one camera's view of the froth."""

from typing import Annotated, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from frothscope.core._errors import SourceError
from frothscope.core._settings import Settings

MIN_SIDE_PX = 16

_Number = Annotated[float, Field(strict=True)]
_Positive = Annotated[_Number, Field(gt=0)]
_Offset = Annotated[int, Field(ge=0, le=100_000)]
_Side = Annotated[int, Field(ge=MIN_SIDE_PX, le=100_000)]


class View(Settings):
    """Where the froth is in the picture, its scale, and where it overflows.

    Coordinates are pixels of the upright picture, x to the right and y down.

    Parameters
    ----------
    region : (x, y, width, height), optional
    polygon : sequence of (x, y), optional
        Corners of the measured area, in place of `region`.
    mm_per_px : float, optional
        Without it, lengths stay in pixels.
    lip_deg : float, optional
        Direction of the overflow lip: 0 is right, 90 is down.
    lip_length_mm, overflow_height_mm, air_rate_m3_h : float, optional
        Together with the scale and the lip direction, these give air recovery.
    """

    region: tuple[_Offset, _Offset, _Side, _Side] | None = None
    polygon: Annotated[tuple[tuple[_Offset, _Offset], ...], Field(min_length=3)] | None = None
    mm_per_px: _Positive | None = None
    lip_deg: Annotated[_Number, Field(ge=-360, le=360)] | None = None
    lip_length_mm: _Positive | None = None
    overflow_height_mm: _Positive | None = None
    air_rate_m3_h: _Positive | None = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.region and self.polygon:
            raise ValueError("give either region or polygon, not both")
        if self.polygon and cv2.contourArea(np.array(self.polygon, np.int32)) < MIN_SIDE_PX**2:
            raise ValueError(f"polygon must enclose at least {MIN_SIDE_PX**2} pixels")
        air = ("lip_length_mm", "overflow_height_mm", "air_rate_m3_h")
        missing = [key for key in (*air, "mm_per_px", "lip_deg") if getattr(self, key) is None]
        if missing and not set(air) <= set(missing):
            raise ValueError(f"air recovery also needs {', '.join(missing)}")
        return self

    def box(self, size_px: tuple[int, int]) -> tuple[int, int, int, int]:
        """Return (x, y, width, height) of the measured area in a (width, height) picture."""
        x, y, width, height = self.region or (0, 0, *size_px)
        if self.polygon:
            xs, ys = zip(*self.polygon, strict=True)
            x, y, width, height = min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
        if x + width > size_px[0] or y + height > size_px[1]:
            raise SourceError(
                f"the view reaches ({x + width}, {y + height}), "
                f"outside the {size_px[0]} x {size_px[1]} picture."
            )
        if min(width, height) < MIN_SIDE_PX:
            raise SourceError(f"{width} x {height} is too small; {MIN_SIDE_PX} px is the least.")
        return x, y, width, height

    def mask(self, size_px: tuple[int, int]) -> NDArray[np.bool_] | None:
        """Return the polygon's pixels within `box`, or None if all of the box is measured."""
        if not self.polygon:
            return None
        x, y, width, height = self.box(size_px)
        inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(inside, [np.array(self.polygon, np.int32)], [1], offset=(-x, -y))
        return inside.view(np.bool_)
