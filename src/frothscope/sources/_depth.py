"""16-bit pixels, of which a camera may fill only the lower 10, 12 or 14."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, SourceError


def full_scale(samples: Sequence[NDArray[Any]]) -> int:
    """Return the value of white in a recording, from some of its pictures."""
    peak = max(int(sample.max()) for sample in samples)
    # 10 and 14 bits look just like a dim 12 and 16, unless a highlight reaches their ceiling.
    if peak in (2**10 - 1, 2**14 - 1):
        return peak
    fills_low_bits = any((sample & 15).any() for sample in samples)
    return 2**12 - 1 if peak < 2**12 and fills_low_bits else 2**16 - 1


def to_8_bits(pixels: NDArray[Any], scale: int) -> Image:
    """Return pixels on a scale of 0 to 255."""
    if pixels.max() > scale or pixels.min() < 0:
        raise SourceError(f"its values pass the {scale.bit_length()} bits of the other frames.")
    return np.asarray(cv2.convertScaleAbs(pixels.astype(np.uint16), alpha=255 / scale), np.uint8)
