"""Whether the picture shows anything that can be measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from frothscope.core import Clip, Flag, Measured, Picture, Quantity, Recipe, View
from frothscope.imaging.motion import (
    gradient_energy,
    local_mean,
    quantile,
    shrink,
    shrink_mask,
)
from frothscope.measure._pairs import (
    NOISELESS,
    STANDING_PX,
    distance_between,
    only_sharpens,
    step_changes,
)

REVISION = 1
VOIDED_BY: frozenset[Flag] = frozenset()

_WORKING_AREA_PX = 400 * 300
_DARK_LEVEL, _DARK_SHARE = 20, 0.9
_WHITE_LEVEL, _BURNT_OUT_SHARE = 245, 0.5
#: Detail below this share of the brightness, or below this many grey levels, counts as none.
_FAINT_CONTRAST, _FAINT_LEVELS = 0.008, 0.4
_OBSCURED_SHARE = 2 / 3
_BLURRED_BELOW = 0.27
#: A shorter stand-still may be a slow camera whose frames are repeated.
_FROZEN_AFTER_US = 190_000
_FROZEN_AFTER_FRAMES = 3
_FRAMES_PER_VERDICT = 5


@dataclass(frozen=True)
class _Look:
    """Shares of one picture, and its sharpness."""

    dark: float
    white: float
    featureless: float
    sharpness: float


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the picture-quality columns. They describe the camera, so no model uses them."""
    return (
        Quantity("sharpness", model_input=False),
        Quantity("glare_pct", follows_exposure=True, model_input=False),
    )


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure the clip's still, inside its mask."""
    look = judged_picture(clip, recipe).derived(_look)
    values = {"glare_pct": 100 * look.white}
    if fault := _blindness(look):
        return Measured(values, frozenset({fault}))
    return Measured({"sharpness": look.sharpness, **values})


def judged_picture(clip: Clip, recipe: Recipe) -> Picture:
    """Return the picture whose quality stands for the reading's.

    Judging costs more than matching, so per-frame readings of motion alone share a recent verdict.
    """
    if len(clip.pictures) > 1 or not recipe.is_motion_alone:
        return clip.still
    recent = (p for p in clip.span[::-1] if p.frame.index % _FRAMES_PER_VERDICT == 0)
    return next(recent, clip.still)


def picture_flags(clip: Clip, judged: Picture | None = None) -> frozenset[Flag]:
    """Return which of dark, burnt out, obscured, blurred and frozen the clip's picture is."""
    look = (judged or clip.still).derived(_look)
    if fault := _blindness(look):
        return frozenset({fault})
    found = {Flag.BLURRED: look.sharpness < _BLURRED_BELOW, Flag.FROZEN: _is_frozen(clip.span)}
    return frozenset(flag for flag, holds in found.items() if holds)


def _blindness(look: _Look) -> Flag | None:
    if look.dark > _DARK_SHARE:
        return Flag.DARK
    if look.white > _BURNT_OUT_SHARE:
        return Flag.BURNT_OUT
    return Flag.OBSCURED if look.featureless > _OBSCURED_SHARE else None


def _look(picture: Picture) -> _Look:
    step = max(1, math.isqrt(picture.grey.size // 20_000))
    levels = picture.grey[::step, ::step]
    if picture.mask is not None:
        levels = levels[picture.mask[::step, ::step]]

    image = shrink(picture.grey, area_px=_WORKING_AREA_PX)
    inside = shrink_mask(picture.mask, image.shape, margin_px=2)[::2, ::2]
    half = np.asarray(cv2.pyrDown(image), np.float32)
    smooth = cv2.GaussianBlur(half, (5, 5), 1)
    detail = local_mean(abs(smooth - local_mean(smooth, 9)), 11)
    featureless = detail < np.maximum(_FAINT_CONTRAST * local_mean(smooth, 11), _FAINT_LEVELS)
    if not inside.any():
        return _Look(0, 0, 1, 0)
    # Blurring a blurred picture takes little from its steepest slopes.
    sharp, soft = (
        quantile(gradient_energy(version)[::2, ::2][inside], 0.95)
        for version in (image, np.asarray(cv2.GaussianBlur(image, (0, 0), 2), np.float32))
    )
    return _Look(
        dark=float(np.mean(levels <= _DARK_LEVEL)),
        white=float(np.mean(levels >= _WHITE_LEVEL)),
        featureless=float(featureless[inside].mean()),
        sharpness=1 - math.sqrt(min((soft + 1e-6) / (sharp + 1e-6), 1)),
    )


def _is_frozen(pictures: Sequence[Picture]) -> bool:
    first, last = pictures[0], pictures[-1]
    if first.frame.time_us is None or last.frame.time_us is None:
        is_long = len(pictures) >= _FROZEN_AFTER_FRAMES
    else:
        is_long = last.frame.time_us - first.frame.time_us >= _FROZEN_AFTER_US
    if not (
        is_long and (np.median(step_changes(pictures)) <= NOISELESS or only_sharpens(pictures))
    ):
        return False
    # A few steps may still change: a key frame is coded afresh, or the camera is slow.
    return distance_between(first, last) < STANDING_PX
