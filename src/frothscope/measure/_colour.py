"""Colour and brightness, taken before any enhancement."""

import math
from dataclasses import replace

import cv2
import numpy as np

from frothscope.core import Clip, Flag, Image, Measured, Picture, Quantity, Recipe, View
from frothscope.imaging import circular_hue_deg, colour_means, histogram_moments, lab_means
from frothscope.imaging.motion import Mask
from frothscope.measure._mask import froth_mask

REVISION = 1
VOIDED_BY = frozenset({Flag.LITTLE_FROTH, Flag.WINDOW_FILM})
DOUBTED_BY = frozenset({Flag.DAMAGED, Flag.DIRTY_WINDOW})

#: Lab and the circular hue come from an even sample of at least this many pixels.
SAMPLE_PIXELS = 20_000
#: Inside the froth's mask, so do the other values, from this many. The papers take every pixel.
_FROTH_SAMPLE_PIXELS = 200_000
#: The level that a reference patch is brought to: that of an 18 % grey card in sRGB.
REFERENCE_LEVEL = 118
#: A patch must lie between these levels, and vary within itself and in a clip by less than this.
_PATCH_LEVELS, _PATCH_UNEVENNESS = (20, 245), 0.12

_PAPER = (
    Quantity("red_mean", "Red", "The froth's mean red level.", "of 255", follows_exposure=True),
    Quantity(
        "green_mean", "Green", "The froth's mean green level.", "of 255", follows_exposure=True
    ),
    Quantity("blue_mean", "Blue", "The froth's mean blue level.", "of 255", follows_exposure=True),
    Quantity(
        "hue_deg",
        "Hue",
        "The mean of each pixel's hue, which wraps at red.",
        follows_lamp_slightly=True,
    ),
    Quantity(
        "saturation",
        "Saturation",
        "How strong the colour is. 0 is grey.",
        "of 1",
        follows_lamp_slightly=True,
    ),
    Quantity(
        "intensity",
        "Intensity",
        "The mean of red, green and blue.",
        "of 255",
        follows_exposure=True,
    ),
    Quantity(
        "grey_mean", "Grey level", "The froth's mean brightness.", "of 255", follows_exposure=True
    ),
    Quantity(
        "grey_median",
        "Median grey level",
        "The brightness that half of the froth exceeds.",
        "of 255",
        follows_exposure=True,
    ),
    Quantity(
        "grey_variance", "Grey variance", "How widely the brightness varies.", follows_exposure=True
    ),
    # A longer exposure cuts off the highlights, which make up most of these two.
    Quantity(
        "grey_skewness",
        "Grey skewness",
        "High where a few bright highlights lie on dark froth.",
        follows_exposure=True,
    ),
    Quantity(
        "grey_kurtosis",
        "Grey kurtosis",
        "How extreme the highlights and shadows are.",
        follows_exposure=True,
    ),
)
_ADDITIONS = (
    Quantity(
        "lab_l",
        "Lightness L*",
        "The froth's mean CIELAB lightness.",
        "of 100",
        follows_exposure=True,
    ),
    Quantity(
        "lab_a", "Redness a*", "CIELAB: positive is red, negative is green.", follows_exposure=True
    ),
    Quantity(
        "lab_b",
        "Yellowness b*",
        "CIELAB: positive is yellow, negative is blue.",
        follows_exposure=True,
    ),
    Quantity(
        "circular_hue_deg",
        "Main hue",
        "The mean direction of hue, weighted by saturation.",
        model_input=False,
    ),
    Quantity(
        "red_share",
        "Red share",
        "Red over the sum of red, green and blue.",
        "of 1",
        follows_lamp_slightly=True,
    ),
    Quantity(
        "blue_share",
        "Blue share",
        "Blue over the sum of red, green and blue.",
        "of 1",
        follows_lamp_slightly=True,
    ),
)


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the colour columns."""
    own = {"none": (), "paper": _PAPER, "full": _PAPER + _ADDITIONS}[recipe.colour]
    return tuple(replace(q, follows_exposure=False) for q in own) if view.reference_patch else own


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure the clip's still, inside its mask."""
    if recipe.colour == "none":
        return Measured()
    rgb = clip.still.rgb
    if not recipe.is_whole_view:
        step = _sample_step(math.prod(clip.still.shape), _FROTH_SAMPLE_PIXELS)
        size_px = [side // step for side in clip.still.shape[::-1]]
        rgb = np.asarray(cv2.resize(rgb, size_px, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
    mask = froth_mask(clip, recipe).pixels(clip.still, rgb.shape[:2])
    if view.reference_patch:
        if (table := _correction(clip)) is None:
            return Measured(flags=frozenset({Flag.NO_REFERENCE}))
        rgb = np.asarray(cv2.LUT(rgb, table), np.uint8)
    grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
    means = colour_means(rgb, mask=mask)
    moments = histogram_moments(grey, mask=mask)
    values = {
        "red_mean": means.red,
        "green_mean": means.green,
        "blue_mean": means.blue,
        "hue_deg": means.hue_deg,
        "saturation": means.saturation,
        "intensity": means.intensity,
        "grey_mean": moments.mean,
        "grey_median": moments.median,
        "grey_variance": moments.variance,
        "grey_skewness": moments.skewness,
        "grey_kurtosis": moments.kurtosis,
    }
    if recipe.colour == "full":
        values |= _sampled(rgb, mask)
        total = 3 * means.intensity
        # Black is as neutral as any grey.
        values["red_share"] = means.red / total if total else 1 / 3
        values["blue_share"] = means.blue / total if total else 1 / 3
    return Measured(values)


def _correction(clip: Clip) -> Image | None:
    """Return the table that makes the reference patch grey; None if it is hidden or badly lit."""
    patch = _patch(clip.still, clip.still.frame.to_rgb())
    levels = patch.mean(axis=(0, 1))
    ends = [_patch(p, p.frame.to_luma()).mean() for p in (clip.span[0], clip.span[-1])]
    unevenness = max(patch.mean(axis=2).std() / (levels.mean() + 1), np.ptp(ends) / (ends[0] + 1))
    darkest, brightest = _PATCH_LEVELS
    if levels.min() < darkest or levels.max() > brightest or unevenness > _PATCH_UNEVENNESS:
        return None
    table = np.arange(256)[:, None, None] * REFERENCE_LEVEL / levels
    return np.asarray(table.round().clip(0, 255), np.uint8)


def _patch(picture: Picture, whole: Image) -> Image:
    x, y, width, height = picture.view.reference_patch or (0, 0, 0, 0)
    return whole[y : y + height, x : x + width]


def _sample_step(area_px2: int, least_count: int) -> int:
    # An odd step does not lock on to a codec's blocks or a sensor's colour mosaic.
    return max(0, math.isqrt(area_px2 // least_count) - 1) | 1


def _sampled(rgb: Image, mask: Mask | None) -> dict[str, float]:
    area_px2 = math.prod(rgb.shape[:2]) if mask is None else int(np.count_nonzero(mask))
    step = _sample_step(area_px2, SAMPLE_PIXELS)
    if mask is None:
        sample = rgb[step // 2 :: step, step // 2 :: step].copy()
    else:
        sample = rgb.reshape(1, -1, 3)[:, mask.ravel().nonzero()[0][:: step * step]]
    lab = dict(zip(("lab_l", "lab_a", "lab_b"), lab_means(sample), strict=True))
    return lab | {"circular_hue_deg": circular_hue_deg(sample)}
