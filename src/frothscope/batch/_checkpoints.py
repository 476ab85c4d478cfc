"""Finished chunks on disk, so that a run holds few readings and can resume."""

import hashlib
import json
import logging
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa

from frothscope.batch._chunks import ChunkResult, Visit
from frothscope.core import InputError, atomic_path
from frothscope.sources import Recording

_log = logging.getLogger(__name__)

#: Checkpoints in any other format are passed over.
PARTS_FORMAT = 1
_INDEX_KEY = f"frothscope.parts.{PARTS_FORMAT}".encode()
#: Work is saved this often, and more rarely as the run goes on, to keep the files few.
_SHORTEST_WAIT_S, _LONGEST_WAIT_S, _WAIT_SHARE = 2.0, 60.0, 0.01
_MOST_UNSAVED_BYTES = 8_000_000
#: Parquet keeps a note of each column of each block, so a block of wide rows is larger.
_BLOCK_BYTES, _FEWEST_BLOCK_ROWS = 8_000_000, 1500
_SLICES_MERGED = 256


@dataclass(frozen=True, slots=True)
class _Place:
    """Where a chunk's rows are."""

    part: str
    offset: int
    count: int

    def __len__(self) -> int:
        return self.count


class Checkpoints:
    """A folder of Parquet files, each with the readings of some chunks and an index of them.

    `method` is all that the readings depend on besides the recording. A run that ends within
    moments never makes the folder.
    """

    def __init__(
        self, folder: Path, method: object, pack: Callable[[list[Visit]], pa.Table]
    ) -> None:
        self.folder, self._pack = folder, pack
        self._method = repr((version("frothscope"), method))
        self._keys: dict[str, str] = {}
        self._earlier: dict[str, list[ChunkResult]] = {}
        for path in sorted(folder.glob("part-*.parquet")):
            self._load_index(path)
        self._has_resumed = False
        self._began_s = time.monotonic()
        self._begin_part()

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

    def keep(self, recording: Recording, outcome: ChunkResult) -> ChunkResult:
        """Take over an outcome's readings, and return it with their place in their stead."""
        place = _Place(self._name, self._row_count, len(outcome.visits))
        kept = replace(outcome, visits=place)
        if outcome.visits:
            self._unsaved.append(self._pack(outcome.visits))
            self._row_count += place.count
            self._unsaved_bytes += self._unsaved[-1].nbytes
        if not outcome.failure:  # a failure may have passed by the next run
            self._index.append((self._keys[recording.name], *astuple(kept)))
        return kept

    def save_if_due(self) -> None:
        now_s = time.monotonic()
        wait_s = min(max(_WAIT_SHARE * (now_s - self._began_s), _SHORTEST_WAIT_S), _LONGEST_WAIT_S)
        if now_s - self._saved_s > wait_s or self._unsaved_bytes > _MOST_UNSAVED_BYTES:
            self.save()

    def save(self) -> None:
        """Write the readings that are held here as one more part."""
        if self._unsaved:
            from pyarrow import parquet

            rows = pa.concat_tables(self._unsaved)
            rows = rows.replace_schema_metadata({_INDEX_KEY: json.dumps(self._index)})
            with atomic_path(self.folder / self._name) as scratch, scratch.open("wb") as file:
                parquet.write_table(rows, file, use_dictionary=False, write_page_checksum=True)
            self._begin_part()

    def blocks(self, outcomes: Iterable[ChunkResult]) -> Iterator[pa.Table]:
        """Yield the outcomes' packed rows in order, a few megabytes at a time."""
        read = lru_cache(maxsize=4)(self._read)
        merged: list[pa.Table] = []
        slices: list[pa.Table] = []
        size_bytes = row_count = 0
        for place in (outcome.visits for outcome in outcomes if outcome.visits):
            slices.append(read(place.part).slice(place.offset, place.count))
            size_bytes, row_count = size_bytes + slices[-1].nbytes, row_count + place.count
            if len(slices) == _SLICES_MERGED:  # a slice of one row weighs more than its row
                merged, slices = [*merged, pa.concat_tables(slices).combine_chunks()], []
            if size_bytes > _BLOCK_BYTES and row_count >= _FEWEST_BLOCK_ROWS:
                yield pa.concat_tables(merged + slices)
                merged, slices, size_bytes, row_count = [], [], 0, 0
        if merged or slices:
            yield pa.concat_tables(merged + slices)

    def remove(self) -> None:
        """Delete the parts, and the folder unless it holds something else."""
        with suppress(OSError):
            for pattern in ("part-*.parquet", ".*.partial.parquet"):
                for path in list(self.folder.glob(pattern)):
                    path.unlink()
            self.folder.rmdir()

    def _begin_part(self) -> None:
        self._name = f"part-{time.time_ns()}-{secrets.token_hex(3)}.parquet"
        self._unsaved: list[pa.Table] = []
        self._index: list[tuple[object, ...]] = []
        self._row_count = self._unsaved_bytes = 0
        self._saved_s = time.monotonic()

    def _load_index(self, path: Path) -> None:
        from pyarrow import parquet

        # The work of a part that cannot be read is simply done again.
        with suppress(pa.ArrowException, OSError, ValueError, TypeError, KeyError):
            with path.open("rb") as file:
                index = json.loads(parquet.read_metadata(file).metadata[_INDEX_KEY])
            name = path.name
            for key, *fields, (_, offset, count) in index:
                outcome = ChunkResult(*fields, _Place(name, offset, count))  # type: ignore[call-arg]
                self._earlier.setdefault(key, []).append(outcome)

    def _read(self, part: str) -> pa.Table:
        if part == self._name:
            return pa.concat_tables(self._unsaved).combine_chunks()
        from pyarrow import parquet

        path = self.folder / part
        try:
            with path.open("rb") as file:
                stored = parquet.ParquetFile(file, page_checksum_verification=True)
                return stored.read(use_threads=False).replace_schema_metadata()
        except (pa.ArrowException, OSError):
            raise InputError(
                f"{path} is damaged or gone. Delete it, and run the command again."
            ) from None
