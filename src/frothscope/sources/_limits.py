"""What is checked before any pixel is decoded."""

import stat
from pathlib import Path

from frothscope.core import SourceError

MAX_PIXELS = 80_000_000
MAX_SIDE_PX = 16_384
TOO_LARGE = f"the limit is {MAX_PIXELS // 10**6} megapixels, and {MAX_SIDE_PX:,} px a side."


def check_size(width: int, height: int) -> None:
    """Refuse a picture beyond the limits."""
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise SourceError(f"the picture is {width} x {height}; {TOO_LARGE}")


def check_file(path: Path) -> None:
    """Refuse what is missing, empty, or no ordinary file (a pipe would never answer)."""
    try:
        status = path.stat()
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}.") from None
    if not stat.S_ISREG(status.st_mode):
        raise SourceError("not an ordinary file.")
    if not status.st_size:
        raise SourceError("the file is empty.")
