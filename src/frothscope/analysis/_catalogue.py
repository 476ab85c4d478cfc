"""The words for any column: a measured quantity's own, or else what its name says."""

from functools import cache

from frothscope.analysis._meter import quantities
from frothscope.core import PRESETS, Quantity, View

_IN_PIXELS = View(lip_deg=90)
_IN_MILLIMETRES = _IN_PIXELS.replace(
    mm_per_px=1, lip_length_mm=1, overflow_height_mm=1, air_rate_m3_h=1
)


@cache
def catalogue() -> dict[str, Quantity]:
    """Return every quantity that can be measured, by its column's name in pixels and in mm."""
    return {
        quantity.name: quantity
        for view in (_IN_PIXELS, _IN_MILLIMETRES)
        for quantity in quantities(PRESETS["default"], view)
    }


def describe(column: str) -> Quantity:
    """Return a column's label, unit and meaning."""
    known = catalogue().get(column)
    return known if known and known.label else Quantity.from_name(column)
