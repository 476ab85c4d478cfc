"""Whether the picture shows anything that can be measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from frothscope.core import (
    PRESETS,
    Clip,
    Flag,
    Measured,
    Picture,
    Quantity,
    Recipe,
    SourceError,
    View,
)
from frothscope.imaging.motion import (
    Floats,
    Mask,
    gradient_energy,
    local_mean,
    quantile,
    shrink,
    shrink_mask,
)
from frothscope.measure._looks import WHITE_LEVEL, exposure_fault, sampled_levels, share_of
from frothscope.measure._mask import Contents, contents, is_hidden, judged_picture
from frothscope.measure._pairs import (
    NOISELESS,
    STANDING_PX,
    Part,
    distance_between,
    only_sharpens,
    pixels,
    step_changes,
)

REVISION = 1
VOIDED_BY: frozenset[Flag] = frozenset()
DOUBTED_BY: frozenset[Flag] = frozenset()

_WORKING_AREA_PX = 400 * 300
_BLIND = frozenset({Flag.DARK, Flag.BURNT_OUT, Flag.OBSCURED})
#: One picture decides these, and they empty values, so other frames do not inherit them.
_MOMENTARY = _BLIND | {Flag.NOT_FROTH}
#: Judging fewer pictures together saves nothing.
_FEWEST_TOGETHER = 6
#: Detail below this share of the brightness, or below this many grey levels, counts as none.
_FAINT_CONTRAST, _FAINT_LEVELS = 0.008, 0.4
_OBSCURED_SHARE = 2 / 3
_BLURRED_BELOW = 0.27
#: A shorter stand-still may be a slow camera whose frames are repeated.
_FROZEN_AFTER_US = 190_000
_FROZEN_AFTER_FRAMES = 3


@dataclass(frozen=True)
class _Look:
    """The share of one picture that shows no detail, and its sharpness."""

    featureless: float
    sharpness: float


@dataclass(frozen=True)
class _Detail:
    """A picture at its working size. The maps hold every second row and column of that."""

    shape: tuple[int, ...]
    featureless: Mask
    #: Of the slopes in the picture, and in a blurred copy.
    energies: list[Floats]


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the picture-quality columns. They describe the camera, so no model uses them."""
    return (
        Quantity(
            "sharpness",
            "Sharpness",
            "Falls with bad focus, steam or motion blur.",
            "of 1",
            model_input=False,
        ),
        Quantity(
            "glare_pct",
            "Glare",
            "Share of the view that is burnt out to white.",
            follows_exposure=True,
            model_input=False,
        ),
    )


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure the sharpness of the froth in the clip's still, and the glare in all of it."""
    judged = judged_picture(clip, recipe)
    look = judged.derived(_look, None if recipe.is_whole_view else _judged_part(clip, recipe))
    values = {"glare_pct": 100 * judged.derived(_white_share)}
    if faults := picture_flags(clip, recipe) & _BLIND:
        return Measured(values, faults)
    return Measured({"sharpness": look.sharpness, **values})


def picture_flags(clip: Clip, recipe: Recipe = PRESETS["default"]) -> frozenset[Flag]:
    """Return what is wrong with the clip's picture, and what it shows besides froth."""
    return clip.derived(_flags, recipe) | (clip.still.frame.flags & {Flag.DAMAGED})


def _flags(clip: Clip, recipe: Recipe) -> frozenset[Flag]:
    shown = _shown(clip, recipe).flags
    if shown & _BLIND:
        return shown
    look = judged_picture(clip, recipe).derived(_look, _judged_part(clip, recipe))
    if look.featureless > _OBSCURED_SHARE:
        return shown - {Flag.NOT_FROTH} | {Flag.OBSCURED}
    found = {Flag.BLURRED: look.sharpness < _BLURRED_BELOW, Flag.FROZEN: _is_frozen(clip.span)}
    return shown | {flag for flag, holds in found.items() if holds}


def _shown(clip: Clip, recipe: Recipe) -> Contents:
    """Return what the clip shows; or what its surroundings do, if that holds for each frame."""
    around = clip.surroundings
    if around and around.derived(_is_steady, recipe) and not clip.still.derived(exposure_fault):
        return contents(around, recipe)
    return contents(clip, recipe)


def _is_steady(clip: Clip, recipe: Recipe) -> bool:
    if len(clip.pictures) < _FEWEST_TOGETHER:
        return False
    try:
        # The looks come first, since they spare the matching.
        return not (is_hidden(clip, recipe) or contents(clip, recipe).flags & _MOMENTARY)
    except SourceError:  # a still that cannot be decoded is no fault of the frames before it
        return False


def _judged_part(clip: Clip, recipe: Recipe) -> Part | None:
    """Return the froth; or None, for the whole view, if there is too little to judge by."""
    found = _shown(clip, recipe)
    if Flag.LITTLE_FROTH in found.flags:
        return None
    return found.mask.part(judged_picture(clip, recipe))


def _white_share(picture: Picture) -> float:
    return float(np.mean(sampled_levels(picture) >= WHITE_LEVEL))


def _look(picture: Picture, part: Part | None) -> _Look:
    detail = picture.derived(_detail)
    mask = picture.mask if part is None else pixels(picture, part, detail.shape)
    inside = shrink_mask(mask, detail.shape, margin_px=2)[::2, ::2].copy()
    if not inside.any():
        return _Look(1, 0)
    # Blurring a blurred picture takes little from its steepest slopes.
    sharp, soft = (quantile(energy[inside], 0.95) for energy in detail.energies)
    return _Look(
        featureless=share_of(detail.featureless & inside, inside),
        sharpness=1 - math.sqrt(min((soft + 1e-6) / (sharp + 1e-6), 1)),
    )


def _detail(picture: Picture) -> _Detail:
    image = shrink(picture.grey, area_px=_WORKING_AREA_PX)
    half = np.asarray(cv2.pyrDown(image), np.float32)
    smooth = cv2.GaussianBlur(half, (5, 5), 1)
    detail = local_mean(abs(smooth - local_mean(smooth, 9)), 11)
    featureless = detail < np.maximum(_FAINT_CONTRAST * local_mean(smooth, 11), _FAINT_LEVELS)
    versions = image, np.asarray(cv2.GaussianBlur(image, (0, 0), 2), np.float32)
    energies = [gradient_energy(version)[::2, ::2].copy() for version in versions]
    return _Detail(image.shape, featureless, energies)


def _is_frozen(pictures: Sequence[Picture]) -> bool:
    first, last = pictures[0], pictures[-1]
    if first.frame.time_us is None or last.frame.time_us is None:
        is_long = len(pictures) >= _FROZEN_AFTER_FRAMES
    else:
        is_long = last.frame.time_us - first.frame.time_us >= _FROZEN_AFTER_US
    if not (is_long and (median(step_changes(pictures)) <= NOISELESS or only_sharpens(pictures))):
        return False
    # A few steps may still change: a key frame is coded afresh, or the camera is slow.
    return distance_between(first, last) < STANDING_PX
