"""What a page keeps with the folder: its form as the user left it, and its last result."""

import json
import secrets
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from frothscope.core import InputError, atomic_path, write_text
from frothscope.web._workbench._folder import Folder

_FORMAT = 1
_RESULT = "result.json"


@dataclass(frozen=True)
class Kept:
    """One page's files in the folder's hidden part. A damaged one counts as none."""

    folder: Folder
    page: str

    def form(self) -> dict[str, Any]:
        try:
            kept = json.loads(self._path("json").read_bytes())
            return kept["form"] if kept["format"] == _FORMAT else {}
        except (OSError, ValueError, LookupError, TypeError):
            return {}

    def save_form(self, form: dict[str, Any]) -> None:
        write_text(self._path("json"), json.dumps({"format": _FORMAT, "form": form}))

    def versions(self, names: Iterable[str]) -> dict[str, list[int] | None]:
        """Return what tells, later, whether these files of the folder are still the same."""
        versions: dict[str, list[int] | None] = {}
        for name in names:
            try:
                status = self.folder.file(name).stat()
                versions[name] = [status.st_mtime_ns, status.st_size]
            except (InputError, OSError):
                versions[name] = None
        return versions

    def save_result(
        self, shown: dict[str, Any], inputs: Mapping[str, object], files: Iterable[Path]
    ) -> None:
        """Replace the result and its downloads at once, so that they always belong together."""
        files = list(files)
        result = shown | {
            "format": _FORMAT,
            "id": secrets.token_hex(8),
            "made": datetime.now().astimezone().isoformat(timespec="seconds"),
            "inputs": inputs,
            "files": [path.name for path in files],
        }
        with atomic_path(self._path("zip")) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(_RESULT, json.dumps(result))
            for path in files:
                archive.write(path, path.name)

    def result(self) -> dict[str, Any] | None:
        """Return the last result, with the inputs that have `changed` since."""
        try:
            with zipfile.ZipFile(self._path("zip")) as archive:
                result = json.loads(archive.read(_RESULT))
            now = self.versions(result["inputs"])
            changed = [name for name, then in result["inputs"].items() if now[name] != then]
            return result | {"changed": changed} if result["format"] == _FORMAT else None
        except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile):
            return None

    def file(self, result_id: str, name: str) -> bytes:
        """Return a download of the result that the page shows."""
        result = self.result()
        if not result or result["id"] != result_id or name not in result["files"]:
            raise InputError("A newer result has replaced this one. Reload the page.")
        with zipfile.ZipFile(self._path("zip")) as archive:
            return archive.read(name)

    def _path(self, suffix: str) -> Path:
        return self.folder.root / ".frothscope" / f"{self.page}.{suffix}"
