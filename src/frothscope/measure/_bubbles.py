"""Number, sizes and shapes of the bubbles."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Clip, Flag, Image, Measured, Picture, Quantity, Recipe, View
from frothscope.imaging import enhance, sobel_count, watershed_bubbles
from frothscope.imaging.motion import grown
from frothscope.imaging.segmentation import (
    BubbleSizes,
    Outlines,
    bubble_sizes,
    resized_mask,
)
from frothscope.measure._mask import contents, froth_mask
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
#: Sizes are given if bubbles above the least diameter cover this share of the froth.
LEAST_RESOLVED_SHARE = 0.4
#: Outlines stop short of an object, so that a half-hidden bubble would pass for a whole, small
#: one. Sizes are taken from the froth that is this many Sauter diameters clear of it.
_CLEARANCE = 0.3
#: With more of the froth within one Sauter diameter of an object, its large bubbles are all cut.
_MOST_NEAR_OBJECT = 0.55
#: A half-hidden giant is often left unoutlined. A gap beside an object that is this many Sauter
#: diameters wide is taken for one. If such guesses raise d32 by this factor, there are no sizes.
_REMNANT_WIDTH, _MOST_GUESSED = 0.3, 1.12
#: Of the view. Less hides few bubbles, and is often only a dull part of a giant one.
_LEAST_OBJECT = 0.05

_PERCENTILES = (10, 50, 80, 90)
_COUNT = Quantity(
    "bubble_count", "Bubble count", "Bubbles above the least size in the froth that is in sight."
)
_BY_NUMBER = tuple(
    Quantity(
        f"d{percent}_px",
        f"d{percent} by number",
        f"{percent} % of the bubbles above the least size are smaller than this.",
    )
    for percent in _PERCENTILES
)
_BY_AREA = tuple(
    Quantity(
        f"d{percent}_area_px",
        f"d{percent} by area",
        f"{percent} % of the bubbles' area lies in smaller ones.",
    )
    for percent in _PERCENTILES
)
_SIZES = (
    *_BY_NUMBER,
    Quantity("d32_px", "Sauter diameter", "Mean bubble size, by area. The steadiest size."),
    Quantity(
        "enclosing_diameter_px",
        "Enclosing diameter",
        "Mean diameter of the least circle round each whole bubble.",
    ),
    *_BY_AREA,
    Quantity("circularity", "Circularity", "1 for discs, and less for other shapes.", "0 to 1"),
    Quantity("elongation", "Elongation", "A bubble's long axis over its short axis."),
    Quantity("bubble_cover_pct", "Bubble cover", "Share of the froth that is outlined as bubbles."),
)
_LEAST = Quantity(
    "least_diameter_px",
    "Least size",
    "The smallest bubble that this picture resolves. Counts and sizes by number start here.",
    model_input=False,
)


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the columns that the recipe asks for."""
    if recipe.bubbles == "none":
        return (_COUNT,) if recipe.count == "sobel" else ()
    return (_COUNT, *_SIZES, _LEAST) if recipe.bubbles == "network" else (_COUNT, *_SIZES)


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure the bubbles in the clip's first picture."""
    values: dict[str, float] = {}
    if recipe.count == "sobel":
        enhanced = clip.derived(_enhanced, recipe.fractional_order)
        mask = froth_mask(clip, recipe).pixels(clip.still)
        values["bubble_count"] = sobel_count(enhanced, mask=mask)
    if recipe.bubbles == "none":
        return Measured(values)

    sizes, flag = clip.derived(_sizes, recipe), size_flag(clip, recipe)
    values["bubble_cover_pct"] = 100 * sizes.cover
    if sizes.least_diameter_px > 0:
        values["least_diameter_px"] = sizes.least_diameter_px
    if flag != Flag.FINE_FROTH:
        values.setdefault("bubble_count", sizes.count)
    if flag:
        return Measured(values, frozenset({flag}))
    sizes = clip.derived(_clear_sizes, recipe)
    shares = np.array(_PERCENTILES) / 100
    values |= zip((q.name for q in _BY_NUMBER), sizes.by_number_px(shares).tolist(), strict=True)
    values |= zip((q.name for q in _BY_AREA), sizes.by_area_px(shares).tolist(), strict=True)
    values["d32_px"] = sizes.d32_px
    values["enclosing_diameter_px"] = float(sizes.enclosing_diameters_px[sizes.weighed].mean())
    # By area, since the shape of a bubble of a few pixels is mostly that of the pixels.
    by_area = sizes.number_weights * sizes.areas_px2
    values["circularity"] = float(np.average(sizes.circularities, weights=by_area))
    values["elongation"] = float(np.average(sizes.elongations, weights=by_area))
    return Measured(values)


def size_flag(clip: Clip, recipe: Recipe) -> Flag | None:
    """Return why the clip's bubbles give no sizes, or None if they do or none are asked for."""
    if recipe.bubbles == "none":
        return None
    sizes = clip.derived(_sizes, recipe)
    if sizes.least_diameter_px > 0 and sizes.resolved_cover < LEAST_RESOLVED_SHARE:
        return Flag.FINE_FROTH
    clear = clip.derived(_clear_sizes, recipe)
    if clear.weighed.sum() < LEAST_WHOLE_BUBBLES:
        return Flag.FEW_BUBBLES
    distances_px = clip.derived(_object_distances_px, recipe)
    if distances_px is None:
        return None
    is_near = distances_px[contents(clip, recipe).froth] < sizes.d32_px
    if is_near.sum() > _MOST_NEAR_OBJECT * is_near.size:
        return Flag.FEW_BUBBLES
    outlined = clip.derived(_clear_sizes, recipe, False)
    return Flag.FEW_BUBBLES if clear.d32_px > _MOST_GUESSED * outlined.d32_px else None


def bubble_labels(clip: Clip, recipe: Recipe) -> NDArray[np.int32]:
    """Return one positive number for each bubble, at the still's shape; 0 on other things."""
    picture = clip.still
    if recipe.bubbles == "none":
        return np.zeros(picture.shape, np.int32)
    if recipe.bubbles == "watershed":
        labels = clip.derived(_watershed, recipe.fractional_order)
    else:
        labels = picture.derived(_outlines).labels(picture.shape)
    in_sight = _in_sight(clip, recipe, picture.shape)
    return labels if in_sight is None else labels * in_sight


def sizes_of(
    labels: NDArray[np.int32], clip: Clip, recipe: Recipe, within: NDArray[np.bool_] | None = None
) -> BubbleSizes:
    """Measure labels of the clip's still. They, and `within`, may be drawn at a smaller size."""
    picture, froth = clip.still, froth_mask(clip, recipe).pixels(clip.still, labels.shape)
    if recipe.bubbles != "network":
        return bubble_sizes(labels, mask=froth)
    mask = _in_sight(clip, recipe, labels.shape)
    if within is not None:
        mask = resized_mask(within, labels.shape) & (True if mask is None else mask)
    return bubble_sizes(
        labels,
        mask=mask,
        froth=froth,
        pixel_px=_pixel_px(picture, labels),
        least_diameter_px=picture.derived(_outlines).least_diameter_px(picture.shape, froth),
        are_round=True,
    )


def diameters_px(clip: Clip, recipe: Recipe) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the diameters and the visible areas that the sizes by area are taken from.

    Both arrays are empty where `measure` gives no sizes.
    """
    if recipe.bubbles == "none" or size_flag(clip, recipe):
        return np.empty(0), np.empty(0)
    sizes = clip.derived(_clear_sizes, recipe)
    return sizes.diameters_px, sizes.areas_px2


def _in_sight(clip: Clip, recipe: Recipe, shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
    """Return where nothing hides the cell. Unlike other things, open pulp cuts no bubble."""
    in_sight = froth_mask(clip, recipe).pixels(clip.still, shape)
    if in_sight is None:
        return None
    if not recipe.is_whole_view and (pulp := contents(clip, recipe).pulp).any():
        in_sight = in_sight | resized_mask(grown(pulp, 3), shape)
        if clip.still.mask is not None:
            in_sight &= resized_mask(clip.still.mask, shape)
    return in_sight


def _sizes(clip: Clip, recipe: Recipe) -> BubbleSizes:
    picture = clip.still
    if recipe.bubbles == "watershed":
        return sizes_of(clip.derived(_watershed, recipe.fractional_order), clip, recipe)
    return sizes_of(picture.derived(_working_labels), clip, recipe)


def _clear_sizes(clip: Clip, recipe: Recipe, with_remnants: bool = True) -> BubbleSizes:
    """Return the bubbles that sizes and shapes are taken from."""
    sizes, distances_px = clip.derived(_sizes, recipe), clip.derived(_object_distances_px, recipe)
    if distances_px is None or not sizes.labels.size:
        return sizes
    labels, is_clear = clip.still.derived(_working_labels), distances_px > _CLEARANCE * sizes.d32_px
    if with_remnants:
        width = _REMNANT_WIDTH * sizes.d32_px / _pixel_px(clip.still, is_clear)
        outlines, froth = clip.still.derived(_outlines), contents(clip, recipe).froth
        gaps = outlines.wide_gaps(froth, ~is_clear, width)
        if not gaps.any():
            return clip.derived(_clear_sizes, recipe, False)
        gaps = np.asarray(cv2.resize(gaps, labels.shape[::-1], interpolation=cv2.INTER_NEAREST))
        labels = np.where(labels > 0, labels, gaps)
    return sizes_of(labels, clip, recipe, is_clear)


def _object_distances_px(clip: Clip, recipe: Recipe) -> NDArray[np.floating] | None:
    """Return how far each pixel of the mask lies from what hides the froth; None if none does."""
    if recipe.bubbles != "network" or recipe.is_whole_view:
        return None
    shown = contents(clip, recipe)
    other, (_, _, share) = shown.other, shown.shares
    if share < _LEAST_OBJECT:
        return None
    distances = cv2.distanceTransform((~other).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    return np.asarray(distances, np.float32) * _pixel_px(clip.still, other)


def _pixel_px(picture: Picture, reduced: NDArray) -> float:
    return math.sqrt(math.prod(picture.shape) / reduced.size)


def _working_labels(picture: Picture) -> NDArray[np.int32]:
    outlines, (rows, columns) = picture.derived(_outlines), picture.shape
    zoom = min(1, math.sqrt(outlines.working_area_px2 / (rows * columns)))
    return outlines.labels((round(rows * zoom), round(columns * zoom)))


def _outlines(picture: Picture) -> Outlines:
    return picture_survey(picture).outlines()


def _enhanced(clip: Clip, order: float) -> Image:
    return enhance(clip.still.grey, order=order)


def _watershed(clip: Clip, order: float) -> NDArray[np.int32]:
    return watershed_bubbles(clip.derived(_enhanced, order))
