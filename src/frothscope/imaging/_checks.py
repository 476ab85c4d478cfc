"""Argument checks. The compiled loops do not check bounds, so nothing reaches them unchecked."""

import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError

Mask = NDArray[np.bool_]


def checked_grey(grey: Image) -> Image:
    """Return a grey picture as a contiguous array."""
    grey = np.asarray(grey)
    if grey.dtype != np.uint8 or grey.ndim != 2 or not grey.size:
        raise InputError(f"Expected a uint8 grey picture, not {grey.dtype} {grey.shape}.")
    return np.ascontiguousarray(grey)


def checked_rgb(rgb: Image) -> Image:
    """Return an RGB picture as a contiguous array."""
    rgb = np.asarray(rgb)
    if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not rgb.size:
        raise InputError(f"Expected a uint8 RGB picture, not {rgb.dtype} {rgb.shape}.")
    return np.ascontiguousarray(rgb)


def checked_mask(mask: Mask | None, picture: Image) -> Image | None:
    """Return a picture's mask as contiguous zeros and ones, which is how OpenCV takes it."""
    if mask is None:
        return None
    mask, shape = np.asarray(mask), picture.shape[:2]
    if mask.dtype != np.bool_ or mask.shape != shape:
        raise InputError(f"Expected a boolean {shape} mask, not {mask.dtype} {mask.shape}.")
    if not mask.any():
        raise InputError("The mask holds no pixel.")
    return np.ascontiguousarray(mask).view(np.uint8)
