"""16-bit pixels, of which a camera may fill only the lower 10, 12 or 14."""

import logging
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError, SourceError

log = logging.getLogger(__name__)


def check_bit_depth(bits: int | None) -> None:
    if bits is not None and bits not in range(8, 17):
        raise InputError(f"A bit depth is from 8 to 16, not {bits}.", parameter="bit_depth")


def likely_bits(samples: Sequence[NDArray[Any]]) -> int:
    """Return the bits that a recording's camera fills, from some of its pictures."""
    peak = max(int(sample.max()) for sample in samples)
    if not any((sample & 15).any() for sample in samples):  # it fills the upper bits
        return 16
    # Froth has highlights, so they reach the upper half of the range. Dark pictures say little.
    return {10: 10, 13: 14, 14: 14}.get(peak.bit_length(), 12 if peak < 2**12 else 16)


def note_bits(name: str, bits: int, source: str | None) -> None:
    """Say which depth is taken. Without a `source` that states it, it is judged from the pixels."""
    if source or bits == 16:
        log.info("%s is read with %d bits a pixel, as %s.", name, bits, source or "its values need")
        return
    note = "%s is read with %d bits a pixel, judging by its brightest. If not, state the depth."
    log.warning(note, name, bits, extra={"parameter": "bit_depth"})


def to_8_bits(pixels: NDArray[Any], bits: int) -> Image:
    """Return pixels on a scale of 0 to 255."""
    white = 2**bits - 1
    if pixels.max() > white or pixels.min() < 0:
        value = pixels.max() if pixels.max() > white else pixels.min()
        message = f"a pixel of {value} is beyond the {bits} bits that the recording is read with."
        raise SourceError(message, parameter="bit_depth")
    return np.asarray(cv2.convertScaleAbs(pixels.astype(np.uint16), alpha=255 / white), np.uint8)
