"""Outlines and the froth's mask, drawn on a frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope import measure
from frothscope.core import Clip, Flag, Image, Recipe
from frothscope.imaging.segmentation import resized_mask

_OUTLINE_RGB = (255, 214, 0)
_PULP_RGB, _OTHER_RGB = (0, 114, 255), (255, 40, 90)
_OUTSIDE_GAIN = 0.45
_STRIPES_ACROSS = 70


def frame_labels(clip: Clip, recipe: Recipe, flags: frozenset[Flag]) -> NDArray[np.int32]:
    """Return the still's labels at the size of the whole frame; all zero if `flags` void them."""
    labels = np.zeros(clip.still.frame.size_px[::-1], np.int32)
    if not _voiding(flags, recipe):
        labels[clip.still.window] = measure.bubble_labels(clip, recipe)
    return labels


def size_faults(clip: Clip, recipe: Recipe, flags: frozenset[Flag]) -> frozenset[Flag]:
    """Return why a still with these picture flags gives no sizes; nothing if it gives them."""
    return _voiding(flags, recipe) or frozenset(filter(None, [measure.size_flag(clip, recipe)]))


def _voiding(flags: frozenset[Flag], recipe: Recipe) -> frozenset[Flag]:
    return measure.voiding(flags, recipe) & measure.FAMILIES["bubbles"].VOIDED_BY


def overlay(
    clip: Clip, recipe: Recipe, labels: NDArray[np.int32], *, width_px: int | None = None
) -> Image:
    """Return the still in RGB: bubbles outlined, what is not froth hatched, the outside dimmed."""
    picture, (rows, columns) = clip.still, labels.shape
    rgb = picture.rgb if picture.shape == labels.shape else picture.frame.to_rgb()
    width = min(width_px or columns, columns)
    size = (width, max(1, round(width * rows / columns)))
    drawn = np.array(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), np.uint8)

    def placed(part: NDArray[np.bool_] | None) -> NDArray[np.bool_]:
        whole = np.zeros(labels.shape, bool)
        whole[picture.window] = True if part is None else resized_mask(part, picture.shape)
        return resized_mask(whole, drawn.shape[:2])

    if picture.shape != labels.shape or picture.mask is not None:
        dimmed = cv2.convertScaleAbs(drawn, alpha=_OUTSIDE_GAIN)
        drawn = np.where(placed(picture.mask)[..., None], drawn, dimmed)
    shown, pitch = measure.contents(clip, recipe), max(width // _STRIPES_ACROSS, 6)
    for part, colour, slant in ((shown.pulp, _PULP_RGB, -1), (shown.other, _OTHER_RGB, 1)):
        if part.any():
            y, x = np.ogrid[: size[1], : size[0]]
            drawn[placed(part) & ((x + slant * y) % pitch < pitch / 4)] = colour
    labels = np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT), np.int32)
    edges = np.zeros(labels.shape, bool)
    edges[1:] = labels[1:] != labels[:-1]
    edges[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    drawn[edges] = _OUTLINE_RGB
    return drawn


def encoded(image: NDArray, suffix: str) -> bytes:
    """Return an RGB or a one-channel image as the bytes of a `.png` or `.jpg` file."""
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(suffix, pixels, [cv2.IMWRITE_JPEG_QUALITY, 85] if suffix == ".jpg" else [])[
        1
    ].tobytes()
