"""Number, sizes and shapes of the bubbles, and whether the picture shows froth at all."""

import numpy as np
from numpy.typing import NDArray

from frothscope.core import Clip, Flag, Image, Measured, Picture, Quantity, Recipe, View
from frothscope.imaging import enhance, sobel_count, watershed_bubbles
from frothscope.imaging.segmentation import (
    BubbleSizes,
    Outlines,
    Survey,
    bubble_sizes,
    resized_mask,
)

REVISION = 1
VOIDED_BY = frozenset({Flag.DARK, Flag.BURNT_OUT, Flag.OBSCURED, Flag.NOT_FROTH, Flag.DAMAGED})

#: With fewer whole bubbles than this, there is no distribution to speak of.
LEAST_WHOLE_BUBBLES = 5

_PERCENTILES = (10, 50, 80, 90)
_BY_NUMBER = tuple(f"d{percent}_px" for percent in _PERCENTILES)
_BY_AREA = tuple(f"d{percent}_area_px" for percent in _PERCENTILES)
_SIZES = (
    *_BY_NUMBER,
    "d32_px",
    "enclosing_diameter_px",
    *_BY_AREA,
    "circularity",
    "elongation",
    "bubble_cover_pct",
)


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the columns that the recipe asks for."""
    if recipe.bubbles == "none":
        return (Quantity("bubble_count"),) if recipe.count == "sobel" else ()
    return tuple(Quantity(name) for name in ("bubble_count", *_SIZES))


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure the bubbles in the clip's first picture."""
    picture = clip.still
    values: dict[str, float] = {}
    if recipe.count == "sobel":
        enhanced = picture.derived(_enhanced, recipe.fractional_order)
        values["bubble_count"] = sobel_count(enhanced, mask=picture.mask)
    if recipe.bubbles == "none":
        return Measured(values)

    sizes = picture.derived(_sizes, recipe)
    values.setdefault("bubble_count", len(sizes.labels))
    values["bubble_cover_pct"] = 100 * sizes.cover
    if not _enough(sizes):
        return Measured(values, frozenset({Flag.FEW_BUBBLES}))
    shares = np.array(_PERCENTILES) / 100
    values |= zip(_BY_NUMBER, sizes.by_number_px(shares).tolist(), strict=True)
    values |= zip(_BY_AREA, sizes.by_area_px(shares).tolist(), strict=True)
    values["d32_px"] = sizes.d32_px
    values["enclosing_diameter_px"] = float(sizes.enclosing_diameters_px[sizes.whole].mean())
    # By area, since the shape of a bubble of a few pixels is mostly that of the pixels.
    by_area = sizes.number_weights * sizes.areas_px2
    values["circularity"] = float(np.average(sizes.circularities, weights=by_area))
    values["elongation"] = float(np.average(sizes.elongations, weights=by_area))
    return Measured(values)


def is_froth(picture: Picture) -> bool:
    """Return False for a wall, a floor or anything else with next to no bubbles."""
    return picture.derived(_survey).is_froth()


def bubble_labels(picture: Picture, recipe: Recipe) -> NDArray[np.int32]:
    """Return one positive number for each bubble, at `picture.shape`; 0 outside the polygon."""
    if recipe.bubbles == "none":
        return np.zeros(picture.shape, np.int32)
    if recipe.bubbles == "watershed":
        labels = picture.derived(_watershed, recipe.fractional_order)
    else:
        labels = picture.derived(_outlines).labels(picture.shape)
    return labels if picture.mask is None else labels * picture.mask


def diameters_px(
    picture: Picture, recipe: Recipe
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the whole bubbles' diameters, and how many bubbles each stands for.

    For a distribution by area, multiply the weights by the squared diameters. Both arrays are
    empty where `measure` gives no sizes.
    """
    if recipe.bubbles == "none" or not _enough(sizes := picture.derived(_sizes, recipe)):
        return np.empty(0), np.empty(0)
    return sizes.diameters_px[sizes.whole], sizes.number_weights[sizes.whole]


def _enough(sizes: BubbleSizes) -> bool:
    return int(sizes.whole.sum()) >= LEAST_WHOLE_BUBBLES


def _sizes(picture: Picture, recipe: Recipe) -> BubbleSizes:
    if recipe.bubbles == "watershed":
        return bubble_sizes(picture.derived(_watershed, recipe.fractional_order), mask=picture.mask)
    outlines = picture.derived(_outlines)
    rows, columns = picture.shape
    zoom = min(1, np.sqrt(outlines.working_area_px2 / (rows * columns)))
    labels = outlines.labels((round(rows * zoom), round(columns * zoom)))
    mask = None if picture.mask is None else resized_mask(picture.mask, labels.shape)
    return bubble_sizes(labels, mask=mask, pixel_px=float(np.sqrt(rows * columns / labels.size)))


def _survey(picture: Picture) -> Survey:
    return Survey(picture.grey, mask=picture.mask)


def _outlines(picture: Picture) -> Outlines:
    return picture.derived(_survey).outlines()


def _enhanced(picture: Picture, order: float) -> Image:
    return enhance(picture.grey, order=order)


def _watershed(picture: Picture, order: float) -> NDArray[np.int32]:
    return watershed_bubbles(picture.derived(_enhanced, order))
