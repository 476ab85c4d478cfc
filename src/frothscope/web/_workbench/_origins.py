"""Where each result came from, and whether that still holds."""

import hashlib
import textwrap
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from frothscope.core import InputError
from frothscope.reports import Report
from frothscope.web._workbench._folder import Folder
from frothscope.web._workbench._kept import Kept

_MOST_CELL_CHARACTERS = 4000


class Origin(BaseModel):
    """How a result was made."""

    #: The kind of job.
    kind: str
    made: datetime
    #: The files that it was made from, by their part: "model", "view", "sheet" or "readings".
    inputs: dict[str, str]
    #: When each of those was saved.
    saved: dict[str, datetime]
    #: Of those files and of the recordings, by name: what tells that they are still the same.
    versions: dict[str, str | None]
    #: How it was measured, in words.
    setup: list[str] = []
    #: The recordings that failed or were cut short, and what the readers warned of.
    warnings: list[str] = []

    def lines(self) -> list[str]:
        return [
            f"Made {_moment(self.made)}.",
            *(
                f"{part.capitalize()}: {name}, as saved {_moment(self.saved[name])}."
                for part, name in self.inputs.items()
            ),
            *self.setup,
        ]

    def heading(self, report: Report) -> Report:
        """Return the report with all of this among the lines that say where it came from."""
        said = {note for section in report.sections for note in section.notes}
        lines = [*self.lines(), *report.origin, *(w for w in self.warnings if w not in said)]
        return replace(report, origin=list(dict.fromkeys(lines)))

    def stamped(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with all of this in a last column, which goes wherever the file goes."""
        text = " ".join([*self.lines(), *self.warnings])
        return table.assign(made_from=textwrap.shorten(text, _MOST_CELL_CHARACTERS))

    def warned(self, warnings: Iterable[str]) -> "Origin":
        return self.model_copy(update={"warnings": [*dict.fromkeys([*self.warnings, *warnings])]})


class ResultOrigins:
    """The origins of the files that the workbench wrote. One that is edited loses its own."""

    def __init__(self, folder: Folder, kept: Kept) -> None:
        self._folder, self._kept = folder, kept

    def begin(
        self, kind: str, inputs: Mapping[str, str | None], recordings: Iterable[str] = ()
    ) -> Origin:
        """Note the inputs as they are before the work. Readings and summaries pass on warnings."""
        named = {part: name for part, name in inputs.items() if name}
        tables = [self.of(named[part]) for part in ("readings", "sheet") if part in named]
        return Origin(
            kind=kind,
            made=datetime.now().astimezone(),
            inputs=named,
            saved={
                name: datetime.fromtimestamp(self._folder.file(name).stat().st_mtime).astimezone()
                for name in named.values()
            },
            versions={name: self._version(name) for name in (*named.values(), *recordings)},
        ).warned(warning for table in tables if table for warning in table.warnings)

    def record(self, name: str, origin: Origin, shown: object = None) -> None:
        """Keep the origin of a file that has just been written, and what its page shows."""
        entry = {"version": self._version(name), "origin": origin, "shown": shown}
        self._kept.write(_entry_name(name), entry)

    def of(self, name: str) -> Origin | None:
        with suppress(ValidationError):
            return Origin.model_validate(self._entry(name).get("origin"))
        return None

    def shown(self, name: str) -> Any:
        return self._entry(name).get("shown")

    def told(self, origin: Origin | None) -> dict[str, Any] | None:
        """Return an origin for a page, with the inputs that have `changed` since."""
        if origin is None:
            return None
        changed = [name for name, then in origin.versions.items() if self._version(name) != then]
        facts = origin.model_dump(include={"inputs", "warnings"})
        return facts | {"lines": origin.lines(), "changed": changed}

    def _entry(self, name: str) -> dict[str, Any]:
        entry = self._kept.read(_entry_name(name))
        return entry if entry and entry.get("version") == self._version(name) else {}

    def _version(self, name: str) -> str | None:
        """By content, so that a copy of the folder is the same. A recording's size must do."""
        with suppress(InputError, OSError):
            if self._folder.is_recording(name):
                return str(sum(file.stat().st_size for file in self._folder.recording(name).files))
            status = (path := self._folder.file(name)).stat()
            return _digest(path, status.st_mtime_ns, status.st_size)
        return None


@lru_cache(maxsize=4096)
def _digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _entry_name(name: str) -> str:
    return f"origins/{hashlib.sha256(name.encode()).hexdigest()[:24]}"


def _moment(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}"
