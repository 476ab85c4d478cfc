"""Number, sizes and shapes of the bubbles."""

import numpy as np
from numpy.typing import NDArray

from frothscope.core import Clip, Flag, Image, Measured, Picture, Quantity, Recipe, View
from frothscope.imaging import enhance, sobel_count, watershed_bubbles
from frothscope.imaging.segmentation import (
    BubbleSizes,
    Outlines,
    bubble_sizes,
    resized_mask,
)
from frothscope.measure._mask import froth_mask
from frothscope.measure._survey import picture_survey

REVISION = 1
VOIDED_BY = frozenset(
    {
        Flag.DARK,
        Flag.BURNT_OUT,
        Flag.OBSCURED,
        Flag.NOT_FROTH,
        Flag.LITTLE_FROTH,
        Flag.WINDOW_FILM,
        Flag.DAMAGED,
    }
)
DOUBTED_BY = frozenset({Flag.BLURRED, Flag.DIRTY_WINDOW, Flag.INTERLACED, Flag.SIZE_CHANGED})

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
    picture, mask = clip.still, froth_mask(clip, recipe).pixels(clip.still)
    values: dict[str, float] = {}
    if recipe.count == "sobel":
        enhanced = picture.derived(_enhanced, recipe.fractional_order)
        values["bubble_count"] = sobel_count(enhanced, mask=mask)
    if recipe.bubbles == "none":
        return Measured(values)

    sizes = clip.derived(_sizes, recipe)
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


def bubble_labels(clip: Clip, recipe: Recipe) -> NDArray[np.int32]:
    """Return one positive number for each bubble, at the still's shape; 0 outside the froth."""
    picture, mask = clip.still, froth_mask(clip, recipe).pixels(clip.still)
    if recipe.bubbles == "none":
        return np.zeros(picture.shape, np.int32)
    if recipe.bubbles == "watershed":
        labels = picture.derived(_watershed, recipe.fractional_order)
    else:
        labels = picture.derived(_outlines).labels(picture.shape)
    return labels if mask is None else labels * mask


def diameters_px(clip: Clip, recipe: Recipe) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the whole bubbles' diameters, and how many bubbles each stands for.

    For a distribution by area, multiply the weights by the squared diameters. Both arrays are
    empty where `measure` gives no sizes.
    """
    if recipe.bubbles == "none" or not _enough(sizes := clip.derived(_sizes, recipe)):
        return np.empty(0), np.empty(0)
    return sizes.diameters_px[sizes.whole], sizes.number_weights[sizes.whole]


def _enough(sizes: BubbleSizes) -> bool:
    return int(sizes.whole.sum()) >= LEAST_WHOLE_BUBBLES


def _sizes(clip: Clip, recipe: Recipe) -> BubbleSizes:
    picture, mask = clip.still, froth_mask(clip, recipe).pixels(clip.still)
    if recipe.bubbles == "watershed":
        return bubble_sizes(picture.derived(_watershed, recipe.fractional_order), mask=mask)
    outlines = picture.derived(_outlines)
    rows, columns = picture.shape
    zoom = min(1, np.sqrt(outlines.working_area_px2 / (rows * columns)))
    labels = outlines.labels((round(rows * zoom), round(columns * zoom)))
    mask = None if mask is None else resized_mask(mask, labels.shape)
    return bubble_sizes(labels, mask=mask, pixel_px=float(np.sqrt(rows * columns / labels.size)))


def _outlines(picture: Picture) -> Outlines:
    return picture_survey(picture).outlines()


def _enhanced(picture: Picture, order: float) -> Image:
    return enhance(picture.grey, order=order)


def _watershed(picture: Picture, order: float) -> NDArray[np.int32]:
    return watershed_bubbles(picture.derived(_enhanced, order))
