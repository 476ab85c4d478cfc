"""From a decoded frame to the picture that a player shows."""

import logging
import threading
from dataclasses import dataclass
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from frothscope.core import Flag, Frame, Image
from frothscope.sources._decode import Decoded, fraction
from frothscope.sources._depth import likely_bits, to_8_bits
from frothscope.sources._limits import check_size

log = logging.getLogger(__name__)

# Colour spaces, as ITU-T H.273 numbers them, and their weights of red and blue in luma.
_BT709, _UNSPECIFIED, _BT601 = 1, 2, 6
_WEIGHTS = {_BT709: (0.2126, 0.0722), 5: (0.299, 0.114), _BT601: (0.299, 0.114)}
#: Codecs whose HD pictures are BT.709 by convention. The older ones are BT.601 at any size.
_HD_CODECS = frozenset({"h264", "hevc", "vvc", "vp9", "av1", "mpeg2video", "prores", "dnxhd"})
_PLANAR_8_BIT = frozenset(f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (420, 422, 444))
#: Without these flags, colours come out up to 2.3 levels too dark.
_ACCURATE = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}
_per_thread = threading.local()


@dataclass(frozen=True)
class Display:
    """How one recording's stored pictures are shown."""

    #: With square pixels, before turning.
    stretched_px: tuple[int, int]
    transposed: bool
    #: For `cv2.flip`, after transposing.
    flip_code: int | None
    untagged_space: int
    #: The bits in use, in 16-bit grey video.
    bits: int | None

    @classmethod
    def of(
        cls, first: av.VideoFrame, stream: av.VideoStream, bit_depth: int | None = None
    ) -> "Display":
        aspect, codec = fraction(stream.sample_aspect_ratio), stream.cctx.codec.canonical_name
        width = max(round(first.width * (aspect or 1)), 1)
        check_size(width, first.height)
        # A stored point (p, q) is shown at (a p + c q, b p + d q).
        a, b, c, d = 1, 0, 0, 1
        if matrix := first.side_data.get("DISPLAYMATRIX"):
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        flip_code = _FLIP_CODES.get((c < 0, b < 0) if transposed else (a < 0, d < 0))
        is_hd = max(first.width, first.height) >= 1280 or min(first.width, first.height) >= 720
        space = _BT709 if is_hd and codec in _HD_CODECS else _BT601
        if first.colorspace == _UNSPECIFIED and codec in _HD_CODECS and "yuv" in first.format.name:
            _note_untagged(709 if space == _BT709 else 601)
        is_deep = first.format.name.startswith("gray16")
        bits = (bit_depth or likely_bits([first.to_ndarray()])) if is_deep else None
        return cls((width, first.height), transposed, flip_code, space, bits)

    @property
    def size_px(self) -> tuple[int, int]:
        width, height = self.stretched_px
        return (height, width) if self.transposed else (width, height)

    def show(self, stored: Image) -> Image:
        shown = resized(stored, self.stretched_px)
        turned = cv2.transpose(shown) if self.transposed else shown
        flipped = turned if self.flip_code is None else cv2.flip(turned, self.flip_code)
        return np.asarray(flipped, np.uint8)


def as_frame(
    decoded: Decoded, display: Display, index: int, time_us: int | None, *step_flags: Flag | None
) -> Frame:
    """Return a decoded frame as measurements see it, with what the file shows to be wrong."""
    flags = (
        *step_flags,
        Flag.DAMAGED if decoded.is_damaged else None,
        Flag.INTERLACED if decoded.frame.interlaced_frame else None,
        Flag.SIZE_CHANGED if decoded.is_resized else None,
    )
    pixels, found = _Pixels(decoded.frame, display), frozenset(filter(None, flags))
    return Frame(index, time_us, display.size_px, pixels.rgb, pixels.luma, found)


class _Pixels:
    """A decoded frame, converted when asked and on any thread."""

    def __init__(self, frame: av.VideoFrame, display: Display) -> None:
        self._frame = frame
        self._display = display
        self._layout = frame.format.name
        self._space = frame.colorspace
        self._is_full_range = frame.color_range == ColorRange.JPEG or "yuvj" in self._layout
        self._lock = threading.Lock()  # PyAV changes a frame's tags while it converts it

    def rgb(self) -> Image:
        frame = self._frame
        space = self._display.untagged_space if self._space == _UNSPECIFIED else self._space
        if self._layout == "gray" or self._display.bits:
            return np.asarray(cv2.cvtColor(self.luma(), cv2.COLOR_GRAY2RGB), np.uint8)
        is_even = not (frame.width % 2 or frame.height % 2)
        if not (
            self._layout in _PLANAR_8_BIT and space in _WEIGHTS and is_even and self._is_top_down
        ):
            return self._display.show(self._converted("rgb24"))
        # For the common layouts, OpenCV is as exact as FFmpeg's accurate mode in half the time.
        size_px = (frame.width, frame.height)
        planes = [self._plane(0), *(cv2.resize(self._plane(i), size_px) for i in (1, 2))]
        rgb = cv2.transform(cv2.merge(planes), _yuv_to_rgb(space, self._is_full_range))
        return self._display.show(np.asarray(rgb, np.uint8))

    def luma(self) -> Image:
        if self._display.bits:
            return self._display.show(to_8_bits(self._frame.to_ndarray(), self._display.bits))
        if (
            self._layout in _PLANAR_8_BIT or self._layout in ("gray", "nv12")
        ) and self._is_top_down:
            return self._display.show(self._plane(0))
        return self._display.show(self._converted("gray"))

    @property
    def _is_top_down(self) -> bool:
        return self._frame.planes[0].line_size > 0

    def _plane(self, index: int) -> Image:
        """Return a read-only view: the decoder may still predict later frames from it."""
        plane = self._frame.planes[index]
        rows = np.frombuffer(memoryview(plane).toreadonly(), np.uint8)
        return rows.reshape(plane.height, -1)[:, : plane.width]

    def _converted(self, layout: str) -> Image:
        # A converter is slow to set up, and serves one thread at a time.
        converter = vars(_per_thread).setdefault(layout, VideoReformatter())
        assume_709 = self._space == _UNSPECIFIED and self._display.untagged_space == _BT709
        with self._lock:
            converted = converter.reformat(
                self._frame,
                format=layout,
                src_colorspace="ITU709" if assume_709 else None,
                interpolation=_ACCURATE,
                threads=1,
            )
            pixels = converted.to_ndarray()
        return np.array(
            pixels, np.uint8, order="C", copy=True if converted is self._frame else None
        )


def resized(pixels: Image, size_px: tuple[int, int]) -> Image:
    """Return `pixels` at (width, height)."""
    if pixels.shape[1::-1] == size_px:
        return pixels
    method = cv2.INTER_AREA if pixels.shape[1] > size_px[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size_px, interpolation=method), np.uint8)


@cache
def _note_untagged(standard: int) -> None:
    """Say it once, not for each of a camera's files."""
    log.warning(
        "Video that states no colour space is read as BT.%d, as usual at its size.", standard
    )


@cache
def _yuv_to_rgb(space: int, is_full_range: bool) -> NDArray[np.float64]:
    """Return the 3 x 4 matrix that takes (Y, Cb, Cr, 1) to RGB."""
    red, blue = _WEIGHTS[space]
    luma = np.array([red, 1 - red - blue, blue])
    from_rgb = np.array(
        [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    )
    black, spans = (0, (255, 255, 255)) if is_full_range else (16, (219, 224, 224))
    to_rgb = np.linalg.inv(from_rgb) * 255 / spans
    return np.column_stack([to_rgb, -to_rgb @ [black, 128, 128]])
