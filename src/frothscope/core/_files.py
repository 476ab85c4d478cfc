"""Writing files without ever leaving half of one, or losing an input."""

import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from frothscope.core._errors import InputError

PathLike = str | os.PathLike[str]

_KINDS = {
    "a MATLAB file": ".mat .fig",
    "an HDF5 or NetCDF file": ".h5 .hdf5 .nc",
    "a NumPy or pickle file": ".npy .npz .pkl .pickle",
    "a statistics program's own file": ".rds .rdata .sav .dta .sas7bdat .jmp .mpx .opj .opju",
    "a document": ".pdf .doc .docx .odt .rtf .ppt .pptx",
    "an Apple Numbers file": ".numbers",
    "an archive, not yet unpacked": ".zip .7z .rar .gz .tar",
    "a database": ".db .sqlite .mdb .accdb",
    "a frothscope model": ".froth",
    "a settings or JSON file": ".toml .json",
    "a sheet": ".csv .tsv .xlsx .xlsm .xls .ods .parquet",
    "a video or a picture": ".mp4 .mov .avi .mkv .png .jpg .jpeg .tif .tiff .heic",
    "a camera's raw photo": ".cr2 .cr3 .nef .arw .dng",
}


def kind_of_file(path: PathLike) -> str | None:
    """Return what a file is by its suffix, such as "a MATLAB file", to say so when refusing it."""
    suffix = Path(path).suffix.lower()
    return next((kind for kind, suffixes in _KINDS.items() if suffix in suffixes.split()), None)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    path = Path(path)
    scratch = _scratch_for(path)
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
    try:  # os.access ignores Windows' access lists
        (trial := _scratch_for(folder / path.name)).touch(exist_ok=False)
        trial.unlink()
    except OSError:
        message = f"Cannot write {path}: {folder} is not a folder that may be written to."
        raise InputError(message) from None
    if sys.platform == "win32" and path.is_file():
        try:  # neither changes the file, and each needs one of the rights to replace it
            path.open("r+b").close()
            path.replace(path)
        except OSError:
            raise InputError(
                f"Cannot write {path}: it is open in another program, such as Excel, or read-only. "
                "Close it, or choose another name."
            ) from None


def _scratch_for(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.partial{path.suffix}")


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def require_suffix(path: PathLike, suffix: str, what: str) -> None:
    """Raise unless `path` ends in `suffix`, so that a slip cannot replace a video or a sheet."""
    if Path(path).suffix.lower() != suffix:
        raise InputError(f"The name of {what} must end in {suffix}, which {path} does not.")
