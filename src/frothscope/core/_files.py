"""Writing files without ever leaving half of one, or losing an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from frothscope.core._errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    path = Path(path)
    scratch = path.with_name(f".{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise if `output` is one of `inputs`, under whatever name."""
    output = Path(output)
    if output.exists() and any(Path(p).exists() and output.samefile(p) for p in inputs):
        raise InputError(f"{output} is also an input. Choose another name for the output.")


def check_writable(path: PathLike) -> None:
    """Raise now if a file could not be written at `path` after the work is done."""
    path = Path(path)
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write {path}: {folder} is not a folder that may be written to.")


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def require_suffix(path: PathLike, suffix: str, what: str) -> None:
    """Raise unless `path` ends in `suffix`, so that a slip cannot replace a video or a sheet."""
    if Path(path).suffix.lower() != suffix:
        raise InputError(f"The name of {what} must end in {suffix}, which {path} does not.")
