"""One picture in a file, whichever library reads it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frothscope.core import SourceError
from frothscope.sources._limits import check_file
from frothscope.sources._start import stated_time

FLOATING_POINT = "its pixels are floating-point; save it with 8 or 16 bits."
#: For each EXIF orientation: whether to transpose, then the step along rows and along columns.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True)
class StoredPicture:
    """What a header says of a picture, and the way to its pixels."""

    path: Path
    #: Its place in a stack.
    number: int
    #: Upright.
    size_px: tuple[int, int]
    #: Returns upright grey or RGB pixels.
    decode: Callable[[], NDArray[Any]]
    #: Whether they have more than 8 bits, and how many the file says are in use.
    is_deep: bool
    stated_bits: int | None = None
    white_is_zero: bool = False


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file, which is a dozen kinds, into a message."""
    check_file(path)
    try:
        yield
    except SourceError:
        raise
    except PermissionError as error:
        raise SourceError(f"cannot be read: {error.strerror}.") from None
    except Exception as error:
        cause = " ".join(str(error).split())
        raise SourceError(f"the picture is damaged or cut short ({cause}).") from None


def upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    transposed, down, across = _TURNS.get(orientation, (False, 1, 1))
    return np.ascontiguousarray((pixels.swapaxes(0, 1) if transposed else pixels)[::down, ::across])


def upright_size(width: int, height: int, orientation: int) -> tuple[int, int]:
    return (height, width) if _TURNS.get(orientation, (False,))[0] else (width, height)


def exif_time(tags: Mapping[str, Any]) -> datetime | None:
    """Return when a picture was taken, from its EXIF tags by name."""
    time, fraction, zone = (
        str(tags.get(key, "")).strip("\0 :")
        for key in ("DateTimeOriginal", "SubsecTimeOriginal", "OffsetTimeOriginal")
    )
    return stated_time(f"{time.replace(':', '-', 2)}.{fraction or 0}{zone}")
