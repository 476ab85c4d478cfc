"""TIFF pictures, stacks and ImageJ's hyperstacks, through tifffile."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPage

from frothscope.core import SourceError
from frothscope.sources._limits import check_size
from frothscope.sources._stills._picture import (
    FLOATING_POINT,
    StoredPicture,
    exif_time,
    reading,
    upright,
    upright_size,
)

# A damaged file gets our own message.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_PILLOW_MODES = {PHOTOMETRIC.SEPARATED: "CMYK", PHOTOMETRIC.YCBCR: "YCbCr"}
_PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE)
_MOST_CHANNELS = 4


class _Plane(NamedTuple):
    """A page, by its place in the file. Above 4 GB, ImageJ writes all pixels after one page."""

    offset: int
    planes_after: int = 0


def pictures(path: Path) -> Iterator[StoredPicture]:
    """Yield each frame. If the file is cut short, `SourceError` follows the intact ones."""
    with _opened(path) as tiff:
        page = tiff.pages.first
        _check(page)
        sizes = _stated_sizes(tiff)
        planes, is_cut = _planes(tiff, math.prod(sizes.values()))
        frames = _frames(tiff, sizes, len(planes))
        orientation = int(page.tags.valueof("Orientation", 1))
        size_px = upright_size(page.imagewidth, page.imagelength, orientation)
        is_palette = page.photometric == PHOTOMETRIC.PALETTE
        is_deep = page.dtype.itemsize > 1 and not is_palette
        facts = (is_deep, _stated_bits(tiff), page.photometric == PHOTOMETRIC.MINISWHITE)
    for number, frame in enumerate(frames):
        decode = partial(_decode, path, [planes[i] for i in frame], orientation)
        yield StoredPicture(path, number, size_px, decode, *facts)
    if is_cut:
        raise SourceError(f"the file is cut short after {len(frames)} frames.")


def taken_at(path: Path) -> datetime | None:
    with _opened(path) as tiff:
        return exif_time(tiff.pages.first.tags.valueof("ExifTag") or {})


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    # An OME file may name others, which are recordings of their own.
    with reading(path), TiffFile(path, _multifile=False) as tiff:
        yield tiff


def _check(page: Any) -> None:
    check_size(page.imagewidth, page.imagelength)
    if page.dtype is None or page.dtype.kind not in "uib":
        raise SourceError(FLOATING_POINT)
    is_known = page.photometric in _PLAIN or (
        page.photometric in _PILLOW_MODES and page.bitspersample == 8
    )
    if not is_known or page.samplesperpixel > _MOST_CHANNELS or page.imagedepth > 1:
        raise SourceError("its pixels are neither grey nor RGB; export it as one of those.")


def _stated_sizes(tiff: Any) -> dict[str, int]:
    """Return the length of each axis along which the planes lie, from the slowest."""
    if stated := tiff.imagej_metadata:
        keys = {"T": "frames", "Z": "slices", "C": "channels"}
        sizes = {axis: stated[key] for axis, key in keys.items() if stated.get(key, 1) > 1}
        return sizes or {"T": stated.get("images", 1)}
    if not (tiff.is_ome or tiff.is_shaped):
        return {}
    series = tiff.series[0]
    leading = list(zip(series.axes, series.shape, strict=True))[: -len(tiff.pages.first.shape)]
    return {axis if axis in "TZC" else str(i): n for i, (axis, n) in enumerate(leading) if n > 1}


def _planes(tiff: Any, stated: int) -> tuple[list[_Plane], bool]:
    """Return the whole planes, and whether others are lost. A smaller page is a preview."""
    first, file = tiff.pages.first, tiff.filehandle
    if stated > 1 and first.is_contiguous and not tiff.is_ome and len(tiff.pages) == 1:
        count = min((file.size - first.dataoffsets[0]) // first.nbytes, stated)
        return [_Plane(first.offset, i) for i in range(count)], count < stated
    planes: list[_Plane] = []
    for page in tiff.pages:
        if page.shape == first.shape and page.dtype == first.dtype:
            ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
            if max(ends, default=math.inf) > file.size:
                return planes, True
            planes.append(_Plane(page.offset))
    file.seek(tiff.pages.next_page_offset)
    leads_on = any(file.read(tiff.tiff.offsetsize))
    return planes, leads_on or (len(planes) < stated and not tiff.is_ome)


def _frames(tiff: Any, sizes: dict[str, int], count: int) -> list[list[int]]:
    """Return the planes of each frame: one, or its red, green and blue."""
    stated, is_grey = tiff.imagej_metadata or {}, tiff.pages.first.samplesperpixel == 1
    # Programs that are not told better store a plain stack as channels.
    is_colour = (
        is_grey and sizes.get("C") == 3 and (len(sizes) > 1 or stated.get("mode") != "grayscale")
    )
    if not is_colour and len(sizes) > 1 and "C" in sizes:
        raise SourceError(f"it has {sizes['C']} channels; export one, or red, green and blue.")
    if len(sizes) > 1 + is_colour:
        shape = " x ".join(map(str, sizes.values()))
        raise SourceError(
            f"it is a stack of {shape} planes, in no single order; export one series."
        )
    if not is_colour:
        return [[plane] for plane in range(count)]
    places = np.moveaxis(
        np.arange(math.prod(sizes.values())).reshape(*sizes.values()), list(sizes).index("C"), -1
    ).reshape(-1, 3)
    colours = [int(np.argmax(table[:, -1])) for table in stated.get("LUTs", ())]
    order = np.argsort(colours) if sorted(colours) == [0, 1, 2] else slice(None)
    return places[places.max(axis=1) < count][:, order].tolist()


def _stated_bits(tiff: Any) -> int | None:
    """Return how many bits are in use, if the file says that they are fewer than 16."""
    page = tiff.pages.first
    most = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    # Some programs put the brightest pixel there.
    bits = most.bit_length() if most in (1023, 4095, 16383) else page.bitspersample
    return bits if bits < 16 else None


def _decode(path: Path, planes: Sequence[_Plane], orientation: int) -> NDArray[Any]:
    with _opened(path) as tiff:
        pixels = [_read(tiff, plane) for plane in planes]
    return upright(np.dstack(pixels) if pixels[1:] else pixels[0], orientation)


def _read(tiff: Any, plane: _Plane) -> NDArray[Any]:
    tiff.filehandle.seek(plane.offset)
    page: Any = TiffPage(tiff, index=0)
    if plane.planes_after:
        tiff.filehandle.seek(page.dataoffsets[0] + plane.planes_after * page.nbytes)
        pixels = tiff.filehandle.read_array(tiff.byteorder + page.dtype.char, page.size)
    else:
        pixels = page.asarray(maxworkers=1)
    pixels = pixels.reshape(page.shape)
    if "S" in page.axes:
        pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
    # Palette planes in a hyperstack are channels, whose colours only tint them.
    if page.photometric == PHOTOMETRIC.PALETTE and "channels" not in (tiff.imagej_metadata or {}):
        colours = page.colormap.T
        return (colours >> 8 * (colours.max() > 255)).astype(np.uint8)[pixels.astype(np.intp)]
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    if (mode := _PILLOW_MODES.get(page.photometric)) and not (is_jpeg and mode == "YCbCr"):
        size_px = (page.imagewidth, page.imagelength)
        return np.array(Image.frombytes(mode, size_px, pixels.tobytes()).convert("RGB"))
    if page.bitspersample < 8:
        pixels = pixels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    return (
        pixels if pixels.ndim == 2 else pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0]
    )
