"""Colour and brightness, taken before any enhancement."""

import math

from frothscope.core import Clip, Flag, Measured, Picture, Quantity, Recipe, View
from frothscope.imaging import circular_hue_deg, colour_means, histogram_moments, lab_means

REVISION = 1
VOIDED_BY: frozenset[Flag] = frozenset()

#: Lab and the circular hue come from an even sample of at least this many pixels.
SAMPLE_PIXELS = 20_000

_PAPER = (
    Quantity("red_mean", follows_exposure=True),
    Quantity("green_mean", follows_exposure=True),
    Quantity("blue_mean", follows_exposure=True),
    Quantity("hue_deg"),
    Quantity("saturation"),
    Quantity("intensity", follows_exposure=True),
    Quantity("grey_mean", follows_exposure=True),
    Quantity("grey_median", follows_exposure=True),
    Quantity("grey_variance", follows_exposure=True),
    Quantity("grey_skewness"),
    Quantity("grey_kurtosis"),
)
_ADDITIONS = (
    Quantity("lab_l", follows_exposure=True),
    Quantity("lab_a", follows_exposure=True),
    Quantity("lab_b", follows_exposure=True),
    Quantity("circular_hue_deg", model_input=False),
    Quantity("red_share"),
    Quantity("blue_share"),
)


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the colour columns."""
    return {"none": (), "paper": _PAPER, "full": _PAPER + _ADDITIONS}[recipe.colour]


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure the clip's still, inside its mask."""
    if recipe.colour == "none":
        return Measured()
    still = clip.still
    means = colour_means(still.rgb, mask=still.mask)
    moments = histogram_moments(still.grey, mask=still.mask)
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
        values |= _sampled(still)
        total = 3 * means.intensity
        # Black is as neutral as any grey.
        values["red_share"] = means.red / total if total else 1 / 3
        values["blue_share"] = means.blue / total if total else 1 / 3
    return Measured(values)


def _sampled(picture: Picture) -> dict[str, float]:
    rgb, mask = picture.rgb, picture.mask
    area_px2 = math.prod(picture.shape) if mask is None else int(mask.sum())
    # An odd step does not lock on to a codec's blocks or a sensor's colour mosaic.
    step = max(0, math.isqrt(area_px2 // SAMPLE_PIXELS) - 1) | 1
    if mask is None:
        sample = rgb[step // 2 :: step, step // 2 :: step].copy()
    else:
        sample = rgb.reshape(1, -1, 3)[:, mask.ravel().nonzero()[0][:: step * step]]
    lab = dict(zip(("lab_l", "lab_a", "lab_b"), lab_means(sample), strict=True))
    return lab | {"circular_hue_deg": circular_hue_deg(sample)}
