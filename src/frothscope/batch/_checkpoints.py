"""Finished chunks on disk, so that a run holds few readings and can resume.

Each run appends to a file of its own. A record is a line of JSON, and then the rows as an Arrow
stream. A crash can tear only the last one, and a checksum shows it.
"""

import hashlib
import json
import logging
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from frothscope.batch._chunks import ChunkResult, Visit
from frothscope.core import InputError
from frothscope.sources import Recording

_log = logging.getLogger(__name__)

#: Files of any other format are passed over.
_SUFFIX = ".v2"
#: Parquet keeps a note of each column of each block, so a block of wide rows is larger.
_BLOCK_BYTES, _FEWEST_BLOCK_ROWS = 8_000_000, 1500
#: A table of one short recording takes many times the memory of its rows.
_MOST_PIECES = 200


@dataclass(frozen=True, slots=True)
class _Place:
    """Where a chunk's rows are."""

    path: Path
    offset: int
    size_bytes: int
    count: int

    def __len__(self) -> int:
        return self.count


class Checkpoints:
    """A folder of finished chunks. `method` is all that they depend on besides the recording."""

    def __init__(
        self, folder: Path, method: object, pack: Callable[[list[Visit]], pa.Table]
    ) -> None:
        self.folder, self._pack = folder, pack
        self._method = repr((version("frothscope"), method))
        self._path = folder / f"part-{time.time_ns()}{_SUFFIX}"
        self._keys: dict[str, str] = {}
        self._earlier: dict[str, list[ChunkResult]] = {}
        self._has_resumed = False
        for path in sorted(folder.glob(f"part-*{_SUFFIX}")):
            self._load(path)

    def recall(self, recording: Recording) -> list[ChunkResult]:
        """Return what earlier runs finished of a recording, if it is still the same."""
        files: list[tuple[Path, int, int]] = []
        for file in recording.files:
            with suppress(OSError):
                status = file.stat()
                files.append((file, status.st_size, status.st_mtime_ns))
        facts = (self._method, replace(recording, files=()), files)
        key = self._keys[recording.name] = hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]
        if key in self._earlier and not self._has_resumed:
            _log.info("Resuming from %s.", self.folder)
            self._has_resumed = True
        return self._earlier.pop(key, [])

    def keep(self, recording: Recording, result: ChunkResult) -> ChunkResult:
        """Store a result's readings, and return it with their place in their stead."""
        if not result.visits:
            return result
        rows, sink = self._pack(result.visits), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema) as stream:
            stream.write_table(rows)
        data = sink.getvalue()
        key = None if result.failure else self._keys[recording.name]  # a failure may pass
        head = [key, len(data), zlib.crc32(data), astuple(replace(result, visits=len(rows)))]
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(json.dumps(head).encode() + b"\n")
                place = _Place(self._path, file.tell(), len(data), len(rows))
                file.write(data)
        except OSError as error:
            raise InputError(f"Cannot write in {self.folder}: {error.strerror}.") from error
        return replace(result, visits=place)

    def blocks(self, results: Iterable[ChunkResult]) -> Iterator[pa.Table]:
        """Yield the results' packed rows in order, a few megabytes at a time."""
        tables: list[pa.Table] = []
        size_bytes = row_count = 0
        for place in (result.visits for result in results if result.visits):
            tables.append(_read(place))
            if len(tables) > _MOST_PIECES:
                tables = [pa.concat_tables(tables).combine_chunks()]
            size_bytes, row_count = size_bytes + place.size_bytes, row_count + place.count
            if size_bytes > _BLOCK_BYTES and row_count >= _FEWEST_BLOCK_ROWS:
                yield pa.concat_tables(tables)
                tables, size_bytes, row_count = [], 0, 0
        if tables:
            yield pa.concat_tables(tables)

    def remove(self) -> None:
        """Delete the files, and the folder unless it holds something else."""
        with suppress(OSError):
            for path in list(self.folder.glob("part-*")):
                path.unlink()
            self.folder.rmdir()

    def _load(self, path: Path) -> None:
        # The work from a damaged record on is simply done again.
        with suppress(OSError, ValueError, TypeError), path.open("rb") as file:
            for line in file:
                key, size_bytes, checksum, (*fields, count) = json.loads(line)
                place = _Place(path, file.tell(), size_bytes, count)
                if zlib.crc32(file.read(size_bytes)) != checksum:
                    return
                self._earlier.setdefault(key, []).append(ChunkResult(*fields, place))  # type: ignore[call-arg]


def _read(place: _Place) -> pa.Table:
    try:
        with place.path.open("rb") as file:
            file.seek(place.offset)
            return pa.ipc.open_stream(file.read(place.size_bytes)).read_all()
    except (pa.ArrowException, OSError):
        raise InputError(f"{place.path} is damaged or gone. Run the command again.") from None
