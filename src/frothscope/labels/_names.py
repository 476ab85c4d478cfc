"""Finding the recording that a sheet's cell names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.tables import Table, fold

_SUFFIX = re.compile(r"\.(?=\d*[a-z])[a-z\d]{2,5}$")
# Between a word and its number. Zeros after a digit's dot or dash may be decimals, and so stay.
_PADDING = re.compile(r"(?<=[^\W\d_])[ _-]*0*(?=\d)")
# Among files named 1, 2, 3, a row counter finds a few more than a true column with gaps.
_RIVAL_SHARE = 0.75


@dataclass(frozen=True)
class NameColumn:
    """A sheet's column, read as names of recordings."""

    column: str
    #: Per sheet row, the recording that it names, or -1.
    recordings: NDArray[np.intp]
    #: Bare numbers may be a row counter that happens to fit files named 1, 2, 3.
    is_numbers: bool
    #: Why the column cannot be used as it stands.
    fault: str | None

    @property
    def found(self) -> int:
        return len(set(self.recordings.tolist()) - {-1})


def find_name_column(
    sheet: Table, sources: Sequence[str], *, key: str | None, skip: Sequence[str]
) -> NameColumn | None:
    """Return the column that names the most of `sources`, or None if none names any."""
    index = _Index(sources)
    skipped = {fold(name) for name in skip}
    columns = [sheet.find(key)] if key else [c for c in sheet.columns if fold(c) not in skipped]
    readings = [index.read(sheet, column) for column in columns]
    readings.sort(key=lambda reading: (-reading.found, reading.is_numbers))
    if not readings or not (readings[0].found or readings[0].fault):
        return None
    rivals = [r for r in readings if r.found >= _RIVAL_SHARE * readings[0].found]
    spelt_out = [r for r in readings if not r.is_numbers and 2 * r.found >= readings[0].found > 0]
    best = next(iter(spelt_out), readings[0])
    if best.fault:
        raise InputError(best.fault)
    for other in rivals:
        both = (other.recordings >= 0) & (best.recordings >= 0)
        if (
            other.is_numbers == best.is_numbers
            and (other.recordings != best.recordings)[both].any()
        ):
            raise InputError(
                f"In {sheet.name}, both {best.column!r} and {other.column!r} could name the "
                "recordings. Choose one.",
                parameter="key",
            )
    return best


class _Index:
    """Recordings by whole name, by name without suffix, and unpadded: 7 for 007, T 7 for t07."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.sources = sources
        self.paths = [_parts(source) for source in sources]
        self.forms: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(3)]
        for number, path in enumerate(self.paths):
            stem = _SUFFIX.sub("", path[-1])
            for form, spelling in zip(self.forms, (path[-1], stem, _unpadded(stem)), strict=True):
                form[spelling].append(number)

    def read(self, sheet: Table, column: str) -> NameColumn:
        recordings = np.full(len(sheet), -1, np.intp)
        folders: dict[int, list[str]] = {}
        fault = None
        cells = sheet.text(column)
        for row, cell in enumerate(cells):
            path = _parts(cell)
            found = self._find(path) if cell else []
            if len(found) > 1:
                names = " or ".join(self.sources[number] for number in found[:3])
                fault = fault or f"{sheet.place(row)}: {cell!r} could be {names}. Write which."
            elif found:
                recordings[row] = found[0]
                if not _same_tail(folders.setdefault(found[0], path[:-1]), path[:-1]):
                    fault = fault or (
                        f"{sheet.place(row)}: {self.sources[found[0]]} is named in two folders. "
                        "Give the recordings of both, or keep one of the rows."
                    )
        is_numbers = all(cell.isdigit() for cell in cells[recordings >= 0])
        return NameColumn(column, recordings, is_numbers, fault)

    def _find(self, path: list[str]) -> list[int]:
        for form, spelling in zip(
            self.forms, (path[-1], path[-1], _unpadded(path[-1])), strict=True
        ):
            found = [n for n in form.get(spelling, ()) if _same_tail(self.paths[n][:-1], path[:-1])]
            if found:
                return [n for n in found if len(self.paths[n]) == len(path)] or found
        return []


def _parts(name: str) -> list[str]:
    return [
        part for part in re.split(r"[\\/]", fold(name).strip('"')) if part not in ("", ".")
    ] or [""]


def _same_tail(first: list[str], second: list[str]) -> bool:
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def _unpadded(name: str) -> str:
    return name.lstrip("0") or "0" if name.isdigit() else _PADDING.sub("", name)
