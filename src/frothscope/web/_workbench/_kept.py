"""What the workbench keeps with the folder, in its hidden part. A damaged file counts as none."""

import json
import secrets
import threading
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from frothscope.core import InputError, atomic_path, write_text

_FORMAT = 1
_RESULT = "result.json"
_DAMAGE = OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile


class Kept:
    def __init__(self, root: Path) -> None:
        self.path = root / ".frothscope"
        self._lock = threading.Lock()

    def read(self, name: str) -> dict[str, Any]:
        with suppress(*_DAMAGE):
            return _unpacked((self.path / f"{name}.json").read_bytes())
        return {}

    def write(self, name: str, content: Mapping[str, Any]) -> None:
        write_text(self.path / f"{name}.json", _packed(content))

    def choices(self) -> dict[str, Any]:
        """Return all that the user has chosen, typed or drawn on the pages."""
        with self._lock:  # Windows cannot replace a file that is being read
            return self.read("choices")

    def choose(self, changes: Mapping[str, Any]) -> None:
        """Change some choices, and leave those of other tabs. None forgets one."""
        with self._lock:
            merged = self.read("choices") | dict(changes)
            self.write("choices", {key: one for key, one in merged.items() if one is not None})

    def save_report(self, page: str, shown: dict[str, Any], files: Iterable[Path]) -> None:
        """Replace a page's report and its downloads at once, so that they belong together."""
        files = list(files)
        result = shown | {"id": secrets.token_hex(8), "files": [path.name for path in files]}
        with atomic_path(self._archive(page)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(_RESULT, _packed(result))
            for path in files:
                archive.write(path, path.name)

    def report(self, page: str) -> dict[str, Any]:
        with suppress(*_DAMAGE), zipfile.ZipFile(self._archive(page)) as archive:
            return _unpacked(archive.read(_RESULT))
        return {}

    def report_file(self, page: str, report_id: str, name: str) -> bytes:
        """Return a download of the report that the page shows."""
        report = self.report(page)
        if report.get("id") != report_id or name not in report["files"]:
            raise InputError("A newer result has replaced this one. Reload the page.")
        with zipfile.ZipFile(self._archive(page)) as archive:
            return archive.read(name)

    def _archive(self, page: str) -> Path:
        return self.path / f"{page}.zip"


def _packed(content: Mapping[str, Any]) -> str:
    return to_json({"format": _FORMAT, "content": content}, inf_nan_mode="null").decode()


def _unpacked(data: bytes) -> dict[str, Any]:
    kept = json.loads(data)
    return dict(kept["content"]) if kept["format"] == _FORMAT else {}
