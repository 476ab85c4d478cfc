"""The one folder that the workbench sees."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from fastapi import HTTPException
from natsort import natsorted, ns

from frothscope.core import InputError, PathLike, View, check_writable, refuse_overwrite
from frothscope.prediction import Rows
from frothscope.sources import Recording, find_recordings
from frothscope.tables import is_table, read_table

# Besides what some system forbids: hidden files, and Excel's lock files.
_PLAIN_NAME = re.compile(r'(?![.~ ])[^\x00-\x1f\ud800-\udfff/\\:*?"<>|]{1,120}(?<![. ])')


class Folder:
    """Files by their path below the root, with forward slashes. No name or link leads outside."""

    def __init__(self, root: PathLike) -> None:
        self.root = Path(root).resolve()
        if not self.root.is_dir():
            raise InputError(f"{root} is not a folder.")
        self._recordings: dict[str, Recording] = {}

    def listing(self) -> dict[str, Any]:
        """Return the recordings, views, readings, sheets and models that are there now."""
        kinds: dict[str, list[Any]] = {"views": [], "readings": [], "sheets": [], "models": []}
        for path in natsorted(self._files(), alg=ns.PATH | ns.IGNORECASE):
            with suppress(OSError):  # a broken link, or a file that has just gone
                status = path.stat()
                if kind := _kind(path, status.st_mtime_ns, status.st_size):
                    kinds[kind].append(self._name(path))
        return {"name": self.root.name, "recordings": list(self._find_recordings()), **kinds}

    def recording(self, name: str) -> Recording:
        """Return a recording of the listing."""
        found = self._recordings.get(name) or self._find_recordings().get(name)
        if found is None or not self._holds_all(found.files):
            raise InputError(f"The folder has no recording {name!r}.")
        return found

    def sources(self, names: Iterable[str]) -> list[Path]:
        """Return recordings as paths, for a library call that will search them again."""
        paths = [self.recording(name).path for name in names]
        if not all(self._holds_all(found.files) for found in find_recordings(paths)):
            raise InputError("A folder of stills holds a link that leads out of the folder.")
        return paths

    def file(self, name: str) -> Path:
        """Return the path of a file that exists."""
        path = self._path(name)
        if not path.is_file():
            raise InputError(f"The folder has no file {name!r}.")
        return path

    def view(self, name: str | None) -> View | None:
        return View.from_toml(self.file(name)) if name else None

    def output(self, name: str, *suffixes: str, replace: bool, inputs: Iterable[Path] = ()) -> Path:
        """Return where to write a file. One that exists is given up only if `replace` says so."""
        if not _PLAIN_NAME.fullmatch(last := name.rpartition("/")[2]) or len(last.encode()) > 240:
            raise InputError(f"{name!r} cannot be a file's name. Use letters, digits and hyphens.")
        if suffixes and not name.lower().endswith(suffixes):
            raise InputError(f"The name {name!r} must end in {' or '.join(suffixes)}.")
        path = self._path(name)
        check_writable(path)
        refuse_overwrite(path, inputs)
        if os.path.lexists(path) and not replace:
            raise HTTPException(409, f"{name} is already in the folder.")
        return path

    def _path(self, name: str) -> Path:
        parts = PurePosixPath(name).parts
        path = self.root.joinpath(*parts)
        is_plain = parts and not any(
            part.startswith((".", "/")) or "\\" in part or "\0" in part or len(part) > 255
            for part in parts
        )
        if not (is_plain and self._holds_all([path])):
            raise InputError(f"{name!r:.80} is not in the workbench's folder.")
        return path

    def _holds_all(self, paths: Iterable[Path]) -> bool:
        return all(Path(os.path.realpath(path)).is_relative_to(self.root) for path in paths)

    def _name(self, path: Path) -> str:
        return os.fsencode(path.relative_to(self.root).as_posix()).decode(errors="backslashreplace")

    def _files(self) -> Iterator[Path]:
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if not name.startswith(".")]
            paths = (Path(folder, name) for name in files if not name.startswith((".", "~$")))
            yield from (path for path in paths if _is_ours(path) and self._holds_all([path]))

    def _find_recordings(self) -> dict[str, Recording]:
        try:
            found = find_recordings([self.root])
        except InputError:
            found = []
        self._recordings = {self._name(r.path): r for r in found if self._holds_all(r.files)}
        return self._recordings


def _is_ours(path: Path) -> bool:
    return is_table(path) or path.suffix.lower() in (".toml", ".froth")


@lru_cache(maxsize=4096)
def _kind(path: Path, *_version: int) -> str | None:
    suffix = path.suffix.lower()
    if not path.is_file():
        return None
    if suffix == ".froth":
        return "models"
    try:
        if suffix == ".toml":
            View.from_toml(path)
            return "views"
        return "readings" if Rows(read_table(path), {}).recipe_label else "sheets"
    except InputError:  # a sheet's fault is told when it is chosen
        return None if suffix == ".toml" else "sheets"
