"""From a decoded frame to the picture that a player shows."""

import threading
from dataclasses import dataclass
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from frothscope.core import Image
from frothscope.sources._limits import check_size

_UNSPECIFIED = 2
#: Codecs whose HD pictures are BT.709 by convention. The older ones are BT.601 at any size.
_HD_CODECS = frozenset({"h264", "hevc", "vvc", "vp9", "av1", "mpeg2video", "prores", "dnxhd"})
#: Without these flags, colours come out up to 2.3 levels too dark.
_ACCURATE = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_per_thread = threading.local()


@dataclass(frozen=True)
class Display:
    """How one recording's stored pictures are shown."""

    #: With square pixels, before turning.
    stretched_px: tuple[int, int]
    transposed: bool
    flip_x: bool
    flip_y: bool
    untagged_is_709: bool

    @classmethod
    def of(cls, first: av.VideoFrame, aspect: Fraction | None, codec: str) -> "Display":
        width = max(round(first.width * (aspect or 1)), 1)
        check_size(width, first.height)
        matrix = first.side_data.get("DISPLAYMATRIX")
        # A stored point (p, q) is shown at (a p + c q, b p + d q).
        a, b, _, c, d = (
            np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        )
        transposed = abs(b) > abs(a)
        flip_x, flip_y = (c < 0, b < 0) if transposed else (a < 0, d < 0)
        is_hd = max(first.width, first.height) >= 1280 or min(first.width, first.height) >= 720
        return cls((width, first.height), transposed, flip_x, flip_y, is_hd and codec in _HD_CODECS)

    @property
    def size_px(self) -> tuple[int, int]:
        width, height = self.stretched_px
        return (height, width) if self.transposed else (width, height)

    def show(self, stored: Image) -> Image:
        shown = resized(stored, self.stretched_px)
        if self.transposed:
            shown = np.asarray(cv2.transpose(shown), np.uint8)
        if self.flip_x or self.flip_y:
            shown = np.asarray(
                cv2.flip(shown, self.flip_x - (self.flip_x and self.flip_y) * 2), np.uint8
            )
        return shown


class Pixels:
    """A decoded frame, converted when asked and on any thread."""

    def __init__(self, frame: av.VideoFrame, display: Display) -> None:
        self._frame = frame
        self._display = display
        self._lock = threading.Lock()  # PyAV changes a frame's tags while it converts it

    def rgb(self) -> Image:
        return self._display.show(self._converted("rgb24"))

    def luma(self) -> Image:
        layout = self._frame.format
        if layout.name in ("gray", "nv12", "nv21") or (
            layout.name.startswith("yuv") and layout.is_planar and layout.components[0].bits == 8
        ):
            return self._display.show(_plane(self._frame, 0))
        return self._display.show(self._converted("gray"))

    def _converted(self, layout: str) -> Image:
        # Setting a converter up costs more than using it, and it serves one thread at a time.
        converter = vars(_per_thread).setdefault(layout, VideoReformatter())
        with self._lock:
            assume_709 = self._frame.colorspace == _UNSPECIFIED and self._display.untagged_is_709
            converted = converter.reformat(
                self._frame,
                format=layout,
                src_colorspace="ITU709" if assume_709 else None,
                interpolation=_ACCURATE,
                threads=1,
            )
            return np.asarray(converted.to_ndarray(), np.uint8)


def resized(pixels: Image, size_px: tuple[int, int]) -> Image:
    """Return `pixels` at (width, height)."""
    if pixels.shape[1::-1] == size_px:
        return pixels
    method = cv2.INTER_AREA if pixels.shape[1] > size_px[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size_px, interpolation=method), np.uint8)


def _plane(frame: av.VideoFrame, index: int) -> Image:
    """Return a read-only view: the decoder may still predict later frames from it."""
    plane = frame.planes[index]
    rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)  # type: ignore[call-overload]
    rows.flags.writeable = False
    return rows[:, : plane.width]
