"""Physical quantities of a clip.

Each module is one family of values, and offers the same five names:

REVISION
    Raised whenever the values change, so that older models know.
VOIDED_BY
    Picture flags under which the family is not measured at all.
DOUBTED_BY
    Flags under which the values that it does give are uncertain.
quantities(recipe, view)
    Its columns, in order; none if the recipe leaves the family out.
measure(clip, recipe, view)
    A `Measured`. It is pure, and runs on several threads at once.
"""

from types import ModuleType

from frothscope.imaging.segmentation import network_digest
from frothscope.measure import _bubbles, _colour, _motion, _quality, _shares, _stability, _texture
from frothscope.measure._bubbles import bubble_labels, diameters_px, size_flag, sizes_of
from frothscope.measure._mask import contents, froth_mask, is_hidden, voiding
from frothscope.measure._motion import velocity_field
from frothscope.measure._quality import picture_flags

#: Raised whenever the same clip gets other flags. No model depends on it.
FLAGS_REVISION = 2

#: In the order of the readings' columns.
FAMILIES: dict[str, ModuleType] = {
    "bubbles": _bubbles,
    "motion": _motion,
    "stability": _stability,
    "colour": _colour,
    "texture": _texture,
    "quality": _quality,
    "mask": _shares,
}

__all__ = [
    "FAMILIES",
    "FLAGS_REVISION",
    "bubble_labels",
    "contents",
    "diameters_px",
    "froth_mask",
    "is_hidden",
    "network_digest",
    "picture_flags",
    "size_flag",
    "sizes_of",
    "velocity_field",
    "voiding",
]
