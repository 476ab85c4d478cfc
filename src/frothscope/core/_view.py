"""Facts about one camera's view of the froth."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from frothscope.core._errors import InputError, SourceError
from frothscope.core._settings import Settings

MIN_SIDE_PX = 16
_MM3_S_PER_M3_H = 1e9 / 3600

_Number = Annotated[float, Field(strict=True)]
_Positive = Annotated[_Number, Field(gt=0)]
_Offset = Annotated[int, Field(ge=0, le=100_000)]
_Side = Annotated[int, Field(ge=MIN_SIDE_PX, le=100_000)]
_PatchSide = Annotated[int, Field(ge=4, le=100_000)]
#: Codecs round a picture's sides, which changes its shape this little.
_SHAPE_TOLERANCE = 0.015


class View(Settings):
    """Where the froth is in the picture, its scale, and where it overflows.

    Coordinates are pixels of the upright picture, x to the right and y down.

    Parameters
    ----------
    region : (x, y, width, height), optional
        The rectangle to measure, as x, y, width and height. Without it, the whole picture.
    polygon : sequence of (x, y), optional
        Corners of the measured area, in place of `region`.
    mm_per_px : float, optional
        The scale at the froth's height. Without it, lengths stay in pixels.
    lip_deg : float, optional
        Direction of the overflow lip: 0 is right, 90 is down.
    lip_length_mm : float, optional
        For air recovery, which also needs the scale, the lip's direction and the next two.
    overflow_height_mm : float, optional
        The froth's height above the lip. A tag of this name takes its place.
    air_rate_m3_h : float, optional
        The air that enters the cell. A tag of this name takes its place.
    reference_patch : (x, y, width, height), optional
        A grey card under the froth's lamp. Colour is corrected by it.
    size_px : (width, height), optional
        Width and height of the picture that the view was drawn on. Another size is refused.
    same_scene : bool
        Pictures of another size show the same scene, so the view is rescaled to fit them.
    """

    #: What air recovery takes from tags of these names, where there are any.
    AIR_TAGS: ClassVar[tuple[str, str]] = ("overflow_height_mm", "air_rate_m3_h")

    region: tuple[_Offset, _Offset, _Side, _Side] | None = None
    polygon: Annotated[tuple[tuple[_Offset, _Offset], ...], Field(min_length=3)] | None = None
    mm_per_px: _Positive | None = None
    lip_deg: Annotated[_Number, Field(ge=-360, le=360)] | None = None
    lip_length_mm: _Positive | None = None
    overflow_height_mm: _Positive | None = None
    air_rate_m3_h: _Positive | None = None
    reference_patch: tuple[_Offset, _Offset, _PatchSide, _PatchSide] | None = None
    size_px: tuple[_Side, _Side] | None = None
    same_scene: bool = False

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.region and self.polygon:
            raise InputError("Give either a region or a polygon, not both.", parameter="polygon")
        if self.polygon and cv2.contourArea(np.array(self.polygon, np.int32)) < MIN_SIDE_PX**2:
            raise InputError(
                f"The polygon must enclose at least {MIN_SIDE_PX**2} pixels.", parameter="polygon"
            )
        air = ("lip_length_mm", *self.AIR_TAGS)
        missing = [key for key in (air[0], "mm_per_px", "lip_deg") if getattr(self, key) is None]
        if missing and any(getattr(self, key) for key in air):
            raise InputError(
                "Air recovery also needs the lip's length, its direction and the scale.",
                parameter=tuple(missing),
            )
        return self

    def air_recovery_pct(
        self, lip_velocity_mm_s: ArrayLike, tags: Mapping[str, ArrayLike] | None = None
    ) -> NDArray[np.float64]:
        """Return air recovery, NaN where a part of it is unknown. `tags` overrule the view."""
        height_mm, air_m3_h = (
            np.asarray((tags or {}).get(key, getattr(self, key) or np.nan), float)
            for key in self.AIR_TAGS
        )
        # Froth that moves away from the lip carries no air over it.
        overflow_mm3_s = np.maximum(lip_velocity_mm_s, 0.0) * (self.lip_length_mm or np.nan)
        overflow_mm3_s = overflow_mm3_s * np.where(height_mm >= 0, height_mm, np.nan)
        return 100 * overflow_mm3_s / (np.where(air_m3_h > 0, air_m3_h, np.nan) * _MM3_S_PER_M3_H)

    def fitted(self, size_px: tuple[int, int]) -> "View":
        """Return the view in the pixels of a (width, height) picture, or refuse that size."""
        if self.size_px in (None, size_px):
            return self
        told = "the picture is {} x {}, but the view is for {} x {}".format(*size_px, *self.size_px)
        across, down = (new / old for new, old in zip(size_px, self.size_px, strict=True))
        if abs(across / down - 1) > _SHAPE_TOLERANCE:
            raise SourceError(f"{told}, which is another shape. Give it a view of its own.")
        if not self.same_scene:
            raise SourceError(
                f"{told}. Give it a view of its own, or say that it is the same scene.",
                parameter="same_scene",
            )

        def point(x: int, y: int) -> tuple[int, int]:
            return round(x * across), round(y * down)

        def rectangle(x: int, y: int, width: int, height: int) -> tuple[int, ...]:
            (left, top), (right, bottom) = point(x, y), point(x + width, y + height)
            return left, top, max(right - left, 1), max(bottom - top, 1)

        rescaled = {
            "size_px": size_px,
            "mm_per_px": self.mm_per_px and self.mm_per_px / across,
            "region": self.region and rectangle(*self.region),
            "polygon": self.polygon and tuple(point(*corner) for corner in self.polygon),
            "reference_patch": self.reference_patch and rectangle(*self.reference_patch),
        }
        return self.model_copy(update=rescaled)

    def length_per_px(self, size_px: tuple[int, int]) -> float:
        """Return a pixel of such a picture in millimetres, or else in the view's pixels."""
        return (self.mm_per_px or 1) * (self.size_px or size_px)[0] / size_px[0]

    def box(self, size_px: tuple[int, int]) -> tuple[int, int, int, int]:
        """Return (x, y, width, height) of the measured area in a (width, height) picture."""
        view = self.fitted(size_px)
        x, y, width, height = view.region or (0, 0, *size_px)
        if view.polygon:
            xs, ys = zip(*view.polygon, strict=True)
            x, y, width, height = min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
        for left, top, across, down in filter(None, [(x, y, width, height), view.reference_patch]):
            if left + across > size_px[0] or top + down > size_px[1]:
                raise SourceError(
                    f"the view reaches ({left + across}, {top + down}), "
                    f"outside the {size_px[0]} x {size_px[1]} picture."
                )
        if min(width, height) < MIN_SIDE_PX:
            raise SourceError(f"{width} x {height} is too small; {MIN_SIDE_PX} px is the least.")
        return x, y, width, height

    def mask(self, size_px: tuple[int, int]) -> NDArray[np.bool_] | None:
        """Return the polygon within `box`, less the reference patch; None for all of the box."""
        view = self.fitted(size_px)
        if not (view.polygon or view.reference_patch):
            return None
        x, y, width, height = view.box(size_px)
        inside = np.full((height, width), not view.polygon, np.uint8)
        if view.polygon:
            cv2.fillPoly(inside, [np.array(view.polygon, np.int32)], [1], offset=(-x, -y))
        if view.reference_patch:
            left, top, across, down = view.reference_patch
            cv2.rectangle(inside, (left - x, top - y, across, down), (0,), cv2.FILLED)
        return None if inside.all() else inside.view(np.bool_)
