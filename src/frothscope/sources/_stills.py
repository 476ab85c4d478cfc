"""Stills, stacks and folders of them, as frames."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, ImageOps, UnidentifiedImageError
from PIL import Image as Pillow

from frothscope.core import Flag, Frame, Image, SourceError
from frothscope.sources._depth import full_scale, to_8_bits
from frothscope.sources._limits import TOO_LARGE, check_file, check_size
from frothscope.sources._pixels import resized
from frothscope.sources._probe import Probe
from frothscope.sources._start import stated_time

STILL_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm", ".pnm"}
)
# Pillow goes by content, and some of its other readers start outside programs.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "PPM")
_DEPTH_SAMPLES = 5


class _Page(NamedTuple):
    path: Path
    number: int
    size_px: tuple[int, int]
    is_deep: bool


def is_stack(path: Path) -> bool:
    """Whether this is a TIFF that holds several frames."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return False
    try:
        with _opened(path) as image:
            size = image.size
            image.seek(1)
            return image.size == size  # a smaller page is a preview
    except SourceError:
        return False


def probe_stills(files: Sequence[Path]) -> Probe:
    """Return the first picture's EXIF time and size, and the number of frames."""
    try:
        with _opened(files[0]) as image:
            pixels = image.width * image.height
            exif = image.getexif().get_ifd(ExifTags.IFD.Exif)
            pages = getattr(image, "n_frames", 1) if is_stack(files[0]) else 1
    except SourceError:
        if len(files) == 1:
            raise
        return Probe(None, len(files))
    tag = ExifTags.Base
    time, fraction, zone = (
        str(exif.get(key, "")).strip("\0 :")
        for key in (tag.DateTimeOriginal, tag.SubsecTimeOriginal, tag.OffsetTimeOriginal)
    )
    start = stated_time(f"{time.replace(':', '-', 2)}.{fraction or 0}{zone}")
    return Probe(start, pages * len(files), frame_pixels=pixels)


def still_frames(files: Sequence[Path], fps: float | None) -> Iterator[Frame]:
    """Yield a frame for each picture. One that cannot be read leaves a gap, and an error last."""
    faults: list[str] = []
    first: _Page | None = None
    scale = index = 0
    last_slot = origin = 0
    for slot, page in _readable_pages(files, faults):
        if first is None:
            first, last_size, origin, last_slot = page, page.size_px, slot, slot - 1
        if page.is_deep and not scale:
            scale = full_scale(_depth_samples(files, page))
        flags = {Flag.DROPPED_FRAMES} if slot - last_slot > 1 else set()
        if page.size_px != last_size:
            flags.add(Flag.SIZE_CHANGED)
        time_us = None if fps is None else round((slot - origin) * 1e6 / fps)
        yield _frame(page, index, time_us, first.size_px, scale, frozenset(flags))
        index, last_slot, last_size = index + 1, slot, page.size_px
    if faults:
        more = f" {len(faults)} stills cannot be read in all." if faults[1:] else ""
        raise SourceError(faults[0] + more)


def _readable_pages(files: Sequence[Path], faults: list[str]) -> Iterator[tuple[int, _Page]]:
    for slot, path in zip(_slots(files), files, strict=True):
        try:
            for page in _pages(path):
                if path == files[-1] and len(files) > 1:
                    _decode(page)  # a recording that breaks off leaves half of its last picture
                yield slot + page.number, page
        except SourceError as error:
            faults.append(f"{path.name}: {error}" if len(files) > 1 else str(error))


def _slots(files: Sequence[Path]) -> list[int]:
    """Return each file's place in time: frame_7 after frame_5 shows that one is missing."""
    names = [re.fullmatch(r"(.*?)(\d{1,9})(\D*)", path.stem) for path in files]
    if len(files) > 2 and all(names) and len({name.group(1, 3) for name in names if name}) == 1:
        numbers = [int(name[2]) for name in names if name]
        steps = [b - a for a, b in pairwise(numbers)]
        is_clock = any(a % 100 == 59 and b % 100 == 0 for a, b in pairwise(numbers))
        if median_low(steps) == min(steps) == 1 and not is_clock:
            return numbers
    return list(range(len(files)))


@contextmanager
def _opened(path: Path) -> Iterator[Pillow.Image]:
    check_file(path)
    try:
        with Pillow.open(path, formats=_FORMATS) as image:
            check_size(*image.size)
            yield image
    except SourceError:
        raise
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning):
        raise SourceError(f"the picture is too large; {TOO_LARGE}") from None
    except UnidentifiedImageError:
        raise SourceError("damaged, or not a PNG, JPEG, TIFF, BMP, WebP or PNM picture.") from None
    except PermissionError as error:
        raise SourceError(f"cannot be read: {error.strerror}.") from None
    except Exception as error:  # Pillow's readers raise a dozen kinds on damaged files
        raise SourceError(f"the picture is damaged or cut short ({error}).") from None


def _pages(path: Path) -> Iterator[_Page]:
    with _opened(path) as image:
        stored_size, number = image.size, 0
        while True:
            if image.mode == "F":
                raise SourceError("its pixels are floating-point; save it with 8 or 16 bits.")
            # Pillow turns a TIFF by itself. For a PNG's late EXIF it would decode every pixel.
            turned = image.format != "TIFF" and _orientation(image) > 4
            if image.size == stored_size:
                size_px = (image.height, image.width) if turned else image.size
                yield _Page(path, number, size_px, _is_deep(image))
            if image.format != "TIFF":
                return
            try:
                image.seek(number := number + 1)
            except EOFError:
                return


def _orientation(image: Pillow.Image) -> int:
    return int(Pillow.Image.getexif(image).get(ExifTags.Base.Orientation, 1))


def _is_deep(image: Pillow.Image) -> bool:
    tiles = getattr(image, "tile", ())
    return image.mode.startswith("I") or any(re.search(";16[BLN]", str(t.args)) for t in tiles)


def _depth_samples(files: Sequence[Path], first: _Page) -> list[NDArray[Any]]:
    pages = list(_readable_pages(files[:: max(len(files) // _DEPTH_SAMPLES, 1)], []))
    samples = [_decode(first)]
    for _, page in pages[:: max(len(pages) // _DEPTH_SAMPLES, 1)]:
        try:
            if page.is_deep and page != first:
                samples.append(_decode(page))
        except SourceError:
            continue
    return samples


def _decode(page: _Page) -> NDArray[Any]:
    """Return upright grey or RGB pixels of 8 or 16 bits."""
    with _opened(page.path) as image:
        image.seek(page.number)
        if page.is_deep and not image.mode.startswith("I"):
            # Pillow keeps only the high byte of 16-bit colour.
            image.load()
            data = np.memmap(page.path, np.uint8, "r")
            span = (page.number, page.number + 1)
            bgr = cv2.imdecodemulti(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR, None, span)[1][0]
            return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        if _orientation(image) != 1:
            ImageOps.exif_transpose(image, in_place=True)
        if page.is_deep or image.mode in ("L", "RGB"):
            return np.array(image)
        return np.array(image.convert("RGBA"))[..., :3].copy()


def _frame(
    page: _Page,
    index: int,
    time_us: int | None,
    size_px: tuple[int, int],
    scale: int,
    flags: frozenset[Flag],
) -> Frame:
    @cache
    def pixels() -> Image:
        try:
            stored = _decode(page)
            return resized(to_8_bits(stored, scale) if page.is_deep else stored, size_px)
        except SourceError as error:
            raise SourceError(f"{page.path.name}: {error}") from None

    def converted(code: int, ndim: int) -> Image:
        stored = pixels()
        return stored if stored.ndim == ndim else np.asarray(cv2.cvtColor(stored, code), np.uint8)

    return Frame(
        index,
        time_us,
        size_px,
        lambda: converted(cv2.COLOR_GRAY2RGB, 3),
        lambda: converted(cv2.COLOR_RGB2GRAY, 2),
        flags,
    )
