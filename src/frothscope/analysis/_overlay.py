"""Outlines drawn on a frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope import measure
from frothscope.core import Flag, Image, Picture, Recipe

_OUTLINE_RGB = (255, 214, 0)
_OUTSIDE_GAIN = 0.45


def frame_labels(picture: Picture, recipe: Recipe, flags: frozenset[Flag]) -> NDArray[np.int32]:
    """Return the bubbles' labels at the size of the whole frame; all zero if `flags` void them."""
    labels = np.zeros(picture.frame.size_px[::-1], np.int32)
    if not flags & measure.FAMILIES["bubbles"].VOIDED_BY:
        labels[picture.window] = measure.bubble_labels(picture, recipe)
    return labels


def overlay(picture: Picture, labels: NDArray[np.int32], *, width_px: int | None = None) -> Image:
    """Return the frame in RGB with its bubbles outlined, and dimmed outside the view."""
    is_whole = picture.shape == labels.shape
    rgb = picture.rgb if is_whole else picture.frame.to_rgb()
    if not is_whole or picture.mask is not None:
        inside = np.zeros(labels.shape, bool)
        inside[picture.window] = True if picture.mask is None else picture.mask
        rgb = np.where(inside[..., None], rgb, cv2.convertScaleAbs(rgb, alpha=_OUTSIDE_GAIN))
    drawn: NDArray = rgb.copy()
    if width_px and width_px < labels.shape[1]:
        size = (width_px, max(1, round(width_px * labels.shape[0] / labels.shape[1])))
        drawn = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
        labels = np.asarray(
            cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT), np.int32
        )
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
