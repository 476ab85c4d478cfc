"""Every kind of still but TIFF, through Pillow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from frothscope.core import SourceError
from frothscope.sources._limits import TOO_LARGE, check_size
from frothscope.sources._stills._picture import (
    FLOATING_POINT,
    StoredPicture,
    exif_time,
    reading,
    upright,
    upright_size,
)


def pictures(path: Path) -> Iterator[StoredPicture]:
    with _opened(path) as image:
        if image.mode == "F":
            raise SourceError(FLOATING_POINT)
        size_px = upright_size(*image.size, _orientation(image))
        picture = StoredPicture(path, 0, size_px, partial(_decode, path), _is_deep(image))
    yield picture


def taken_at(path: Path) -> datetime | None:
    with _opened(path) as image:
        tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    return exif_time({ExifTags.TAGS.get(code, ""): value for code, value in tags.items()})


@cache
def _formats() -> tuple[str, ...]:
    """Pillow goes by content, and some of its other readers start outside programs."""
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return ("PNG", "JPEG", "BMP", "WEBP", "PPM", "HEIF", "AVIF")


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with reading(path):
        try:
            with Image.open(path, formats=_formats()) as image:
                check_size(*image.size)
                yield image
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise SourceError(f"the picture is too large; {TOO_LARGE}") from None
        except UnidentifiedImageError:
            kinds = "PNG, JPEG, TIFF, HEIC, AVIF, BMP, WebP or PNM"
            raise SourceError(f"damaged, or not a {kinds} picture.") from None


def _orientation(image: Image.Image) -> int:
    # A PNG's own method would decode every pixel, to look for a late EXIF block.
    return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))


def _is_deep(image: Image.Image) -> bool:
    tiles = getattr(image, "tile", ())
    return image.mode.startswith("I") or any(re.search(";16[BLN]", str(t.args)) for t in tiles)


def _decode(path: Path) -> NDArray[Any]:
    with _opened(path) as image:
        orientation, is_deep = _orientation(image), _is_deep(image)
        if image.mode.startswith("I") or (image.mode in ("L", "RGB") and not is_deep):
            return upright(np.array(image), orientation)
        if not is_deep:
            return upright(np.array(image.convert("RGBA"))[..., :3], orientation)
        # Pillow keeps only the high byte of 16-bit colour, but it notices a file cut short.
        image.load()
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
        bgr: Any = cv2.imdecode(np.fromfile(path, np.uint8), flags)
        return upright(bgr[..., ::-1], orientation)
