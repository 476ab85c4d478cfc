"""Stills, stacks and folders of them, as frames."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Flag, Frame, Image, SourceError
from frothscope.sources._depth import likely_bits, note_bits, to_8_bits
from frothscope.sources._pixels import resized
from frothscope.sources._probe import Probe
from frothscope.sources._stills._order import check_order, slots
from frothscope.sources._stills._picture import StoredPicture, reading

_TIFF_SUFFIXES = (".tif", ".tiff")
_PHOTO_SUFFIXES = ".png .jpg .jpeg .jfif .heic .heif .hif .avif .bmp .webp .pgm .ppm .pnm"
STILL_SUFFIXES = frozenset([*_TIFF_SUFFIXES, *_PHOTO_SUFFIXES.split()])
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_DEPTH_SAMPLES = 5


def is_stack(path: Path) -> bool:
    """Whether this is a TIFF that holds several frames."""
    with suppress(SourceError):
        return path.suffix.lower() in _TIFF_SUFFIXES and any(p.number for p in _pictures(path))
    return False


def probe_stills(files: Sequence[Path]) -> Probe:
    """Return the first picture's EXIF time and size, and the number of frames."""
    faults: list[str] = []
    if not (found := [picture for _, picture in _readable(files[:1], faults)]):
        if len(files) == 1:
            raise SourceError(faults[0])
        return Probe(None, len(files))
    width, height = found[0].size_px
    start = _reader(files[0]).taken_at(files[0])
    return Probe(start, len(found) * len(files), frame_pixels=width * height)


def still_frames(
    name: str, files: Sequence[Path], fps: float | None, bit_depth: int | None
) -> Iterator[Frame]:
    """Yield a frame for each picture. One that cannot be read leaves a gap, and an error last."""
    if fps is not None:
        check_order(files)
    faults: list[str] = []
    first: StoredPicture | None = None
    bits = index = last_slot = origin = 0
    for slot, picture in _readable(files, faults):
        if first is None:
            first, last_size, origin, last_slot = picture, picture.size_px, slot, slot - 1
        if picture.is_deep and not bits:
            stated = picture.stated_bits
            bits = bit_depth or stated or likely_bits(_depth_samples(files, picture))
            note_bits(name, bits, "given" if bit_depth else "the file states" if stated else None)
        flags = {Flag.DROPPED_FRAMES} if slot - last_slot > 1 else set()
        if picture.size_px != last_size:
            flags.add(Flag.SIZE_CHANGED)
        time_us = None if fps is None else round((slot - origin) * 1e6 / fps)
        yield _frame(picture, index, time_us, first.size_px, bits, frozenset(flags))
        index, last_slot, last_size = index + 1, slot, picture.size_px
    if faults:
        more = f" {len(faults)} stills cannot be read in all." if faults[1:] else ""
        raise SourceError(faults[0] + more)


def _reader(path: Path) -> ModuleType:
    """Return the module that reads a file, by its content. Each loads a library when first used."""
    with reading(path), path.open("rb") as file:
        is_tiff = file.read(4) in _TIFF_MARKS
    if is_tiff:
        from frothscope.sources._stills import _tiff

        return _tiff
    from frothscope.sources._stills import _photo

    return _photo


def _pictures(path: Path) -> Iterator[StoredPicture]:
    return _reader(path).pictures(path)


def _readable(files: Sequence[Path], faults: list[str]) -> Iterator[tuple[int, StoredPicture]]:
    for slot, path in zip(slots(files), files, strict=True):
        try:
            for picture in _pictures(path):
                if path == files[-1] and len(files) > 1:
                    picture.decode()  # a recording that breaks off leaves half of its last picture
                yield slot + picture.number, picture
        except SourceError as error:
            faults.append((error.at(path.name) if len(files) > 1 else error).message)


def _depth_samples(files: Sequence[Path], first: StoredPicture) -> list[NDArray[Any]]:
    found = list(_readable(files[:: max(len(files) // _DEPTH_SAMPLES, 1)], []))
    samples = [first.decode()]
    for _, picture in found[:: max(len(found) // _DEPTH_SAMPLES, 1)]:
        with suppress(SourceError):
            if picture.is_deep and (picture.path, picture.number) != (first.path, first.number):
                samples.append(picture.decode())
    return samples


def _frame(
    picture: StoredPicture,
    index: int,
    time_us: int | None,
    size_px: tuple[int, int],
    bits: int,
    flags: frozenset[Flag],
) -> Frame:
    @cache
    def pixels() -> Image:
        try:
            stored = to_8_bits(picture.decode(), bits) if picture.is_deep else picture.decode()
            return resized(255 - stored if picture.white_is_zero else stored, size_px)
        except SourceError as error:
            raise error.at(picture.path.name) from None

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
