"""The one folder that the workbench sees."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace as renamed
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from fastapi import HTTPException
from natsort import natsorted, ns

from frothscope.core import (
    InputError,
    PathLike,
    Recipe,
    View,
    check_writable,
    kind_of_file,
    refuse_overwrite,
)
from frothscope.prediction import Rows
from frothscope.sources import Recording, find_recordings
from frothscope.tables import is_table, read_table

CONDITION_COLUMNS = ["video", "condition"]

_KINDS = "views", "readings", "sheets", "conditions", "models"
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
        """Return the recordings, views, readings, sheets and models that are there now.

        `conditions` are the sheets that the page of conditions can edit. `stamp` changes whenever
        one of the files does.
        """
        kinds: dict[str, list[str]] = {kind: [] for kind in _KINDS}
        versions = []
        for path in natsorted(self._files(), alg=ns.PATH | ns.IGNORECASE):
            with suppress(OSError):  # a broken link, or a file that has just gone
                status = path.stat()
                versions.append((status.st_mtime_ns, status.st_size))
                for kind in _kinds(path, *versions[-1]):
                    kinds[kind].append(self.name(path))
        recordings, stamp = list(self._find_recordings()), str(hash(tuple(versions)))
        return {"name": self.root.name, "recordings": recordings, "stamp": stamp, **kinds}

    def is_recording(self, name: str) -> bool:
        return name in self._recordings or (
            not _is_ours(Path(name)) and name in self._find_recordings()
        )

    def namesakes(self, name: str) -> list[str]:
        """Return the other recordings that a sheet could mean by this one's file name."""
        stem = PurePosixPath(name).stem.casefold()
        return [
            n for n in self._recordings if n != name and PurePosixPath(n).stem.casefold() == stem
        ]

    def filmed(self, readings: Path) -> list[Recording]:
        """Return the recordings behind a table of readings, under the names that it gives them."""
        table, recordings, found = read_table(readings), self._find_recordings(), []
        for source in dict.fromkeys(table.text("source") if table.has("source") else ()):
            # The command line names a recording by no more of its path than it needs.
            fits = [r for r in recordings.values() if r.path.as_posix().endswith(f"/{source}")]
            if recording := recordings.get(source) or (fits[0] if len(fits) == 1 else None):
                found.append(renamed(recording, name=source))
        return found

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
        """Return where to write a file. One that exists is given up only if `replace` says so.

        A name without a suffix gets the first of `suffixes`.
        """
        name = name.strip() if suffixes else name
        if not _PLAIN_NAME.fullmatch(last := name.rpartition("/")[2]) or len(last.encode()) > 240:
            why = f"{name!r} cannot be a file's name. Use letters, digits and hyphens."
            raise InputError(why, parameter="output")
        if suffixes and not name.lower().endswith(suffixes):
            if kind_of_file(name):
                why = f"The name {name!r} must end in {' or '.join(suffixes)}."
                raise InputError(why, parameter="output")
            name += suffixes[0]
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

    def name(self, path: Path) -> str:
        return os.fsencode(path.relative_to(self.root).as_posix()).decode(errors="backslashreplace")

    def _files(self) -> Iterator[Path]:
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if not name.startswith(".")]
            paths = (Path(folder, name) for name in files if not name.startswith((".", "~$")))
            yield from (path for path in paths if _is_ours(path) and self._holds_all([path]))

    def _find_recordings(self) -> dict[str, Recording]:
        try:
            found = find_recordings([self.root], root=self.root)
        except InputError:
            found = []
        self._recordings = {r.name: r for r in found if self._holds_all(r.files)}
        return self._recordings


def _is_ours(path: Path) -> bool:
    return is_table(path) or path.suffix.lower() in (".toml", ".froth")


@lru_cache(maxsize=4096)
def _kinds(path: Path, *_version: int) -> tuple[str, ...]:
    """A faulty view or sheet is listed too. Its fault is told when it is chosen."""
    suffix = path.suffix.lower()
    if not path.is_file():
        return ()
    if suffix == ".froth":
        return ("models",)
    if suffix == ".toml":
        return ("views",) if _is_meant_as_view(path) else ()
    with suppress(InputError):
        table = read_table(path)
        if Rows(table, {}).recipe_label:
            return ("readings",)
        if table.columns == CONDITION_COLUMNS:
            return "sheets", "conditions"
    return ("sheets",)


def _is_meant_as_view(path: Path) -> bool:
    """Other settings are recipes, or have tables such as [[camera]], which no view has."""
    with suppress(InputError):
        return bool(View.from_toml(path))
    with suppress(InputError):
        return not Recipe.from_toml(path)
    with path.open("rb") as file:
        return not re.search(rb"(?m)^\s*\[+[a-z]", file.read(100_000))
