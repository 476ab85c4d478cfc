"""The shipped network: what it is given, and what it answers."""

import hashlib
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, onnx_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Maps = NDArray[np.float32]

#: The network's maps, which have half the width and height of its input. PULL is a unit vector
#: towards the centre of the pixel's bubble, and BUBBLE the logit that there is one. SIZE is log2 of
#: its diameter in input pixels, and LEAST of the least diameter that shows through the blur there.
PULL_X, PULL_Y, BUBBLE, SIZE, LEAST = range(5)
#: The chance of each `PixelClass`.
CHANCES = np.s_[5:9]
#: The least diameter that can be outlined in a sharp input.
SHARP_LEAST_PX = 6.0
#: Both sides of the input are multiples of this.
STRIDE_PX = 32
# A large input is run in strips, which bounds the memory that the layers take.
_STRIP_PX, _OVERLAP_PX = 640, 64


class PixelClass(IntEnum):
    """What a pixel shows. The first two are froth, with the narrow gaps between its bubbles."""

    BUBBLES = 0
    #: Too fine to outline, at this scale and with this blur.
    FINE = 1
    PULP = 2
    OTHER = 3


def froth_chance(maps: Maps) -> Maps:
    """Return the chance that each pixel is froth of either class."""
    return maps[CHANCES][PixelClass.BUBBLES] + maps[CHANCES][PixelClass.FINE]


def network_input(grey: Image) -> Maps:
    """Return the (2, rows, columns) planes that the network sees, in training and in use.

    The first is brightness, standardised over the picture. The second is contrast, standardised
    locally, which makes froth in shadow look like froth under the lamp.
    """
    mean, deviation = (float(value[0, 0]) for value in cv2.meanStdDev(grey))
    levels, planes = np.arange(256, dtype=np.float32), np.empty((2, *grey.shape), np.float32)
    cv2.LUT(grey, (levels - mean) / (deviation + 3), planes[0])
    cv2.LUT(grey, np.log(levels + (0.1 * mean + 2)), detail := planes[1])
    detail -= _local_mean(detail)
    detail /= cv2.sqrt(_local_mean(detail * detail, 0.03**2))
    return planes


def run_network(grey: Image) -> Maps:
    """Return the maps of a picture whose sides are multiples of `STRIDE_PX`."""
    planes = network_input(grey)
    strips = []
    for top in range(0, len(grey), _STRIP_PX):
        start = max(top - _OVERLAP_PX, 0)
        strip = planes[None, :, start : top + _STRIP_PX + _OVERLAP_PX]
        maps = _session().run(None, {"planes": np.ascontiguousarray(strip)})[0][0]
        strips.append(maps[:, (top - start) // 2 :][:, : _STRIP_PX // 2])
    maps = np.concatenate(strips, axis=1) if strips[1:] else strips[0]
    odds = maps[CHANCES]
    np.exp(odds - odds.max(axis=0), out=odds)
    odds /= odds.sum(axis=0)
    return maps


def _local_mean(plane: NDArray, added: float = 0) -> NDArray:
    rows, columns = plane.shape
    small = cv2.resize(cv2.resize(plane, (columns // 2, rows // 2)), (columns // 4, rows // 4))
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 4) + added, (columns, rows))


@cache
def network_digest() -> str:
    """Return the start of the weights' SHA-256, which readings record as their revision."""
    return hashlib.sha256(_graph()).hexdigest()[:12]


@cache
def _session() -> "InferenceSession":
    return onnx_session(_graph())


def _graph() -> bytes:
    return (files(__package__) / "bubbles.onnx").read_bytes()
