"""Keeping a monitor's store usable: room on its disk, and a sound file under its name."""

import logging
import shutil
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from frothscope.live.history._evidence import Evidence
from frothscope.live.history._store import Store, StoreDamaged, StoreError, claimed
from frothscope.live.history.recording._clock import HistoryClock
from frothscope.live.history.recording._recorder import Recorder
from frothscope.live.history.recording._reserve import Reserve
from frothscope.live.history.recording._salvage import salvage

_log = logging.getLogger(__name__)

#: Evidence clips are deleted to keep this much of the disk free.
_LEAST_FREE_BYTES = 50_000_000
_MEND_AGAIN_S = 10.0


class StoreKeeper:
    """Enter it to open and claim the store, and call `tend` every second or so."""

    def __init__(self, path: Path, evidence: Evidence) -> None:
        self._path, self._evidence = path, evidence
        self._new = path.with_name(f"{path.name}-new")
        self._mend_at_s = 0.0
        #: The name and the message of each alarm that is yet to be raised.
        self.events: deque[tuple[str, str]] = deque()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.store = stack.enter_context(self._opened())
            stack.enter_context(claimed(self._path))
            self.recorder = Recorder(self.store)
            stack.callback(self._close)
            self.clock = HistoryClock(self.store, lambda text: self.events.append(("clock", text)))
            self.tend()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def tend(self) -> None:
        self._make_room()
        if time.monotonic() >= self._mend_at_s:
            self._mend()
        self.clock.check()
        if self.recorder.flush():
            self.recorder.reserve.fill()

    def _opened(self) -> Store:
        reserve = Reserve(self._path)
        if reserve.path.exists() and not (self._path.exists() and self._path.stat().st_size):
            self._tell(f"{self._path.name} was deleted or emptied, so the history starts anew")
        while True:
            try:
                with ExitStack() as stack:
                    (store := stack.enter_context(Store(self._path))).check()
                    stack.pop_all()
                    return store
            except StoreDamaged:
                if not may_be_history(self._path):
                    raise StoreError(f"{self._path} is no history. Name another store.") from None
                with claimed(self._path):
                    self._make_room()
                    self._salvage()
            except StoreError:
                with claimed(self._path):
                    reserve.read()
                    if not (self._make_room() or (self._is_disk_full() and reserve.release())):
                        raise

    def _close(self) -> None:
        self._make_room()
        if not self.store.is_in_place:
            self._mend()
        while (
            not self.recorder.flush() and self._is_disk_full() and self.recorder.reserve.release()
        ):
            pass
        self.recorder.close()

    def _free_bytes(self) -> float:
        try:
            return shutil.disk_usage(self._path.parent).free
        except OSError:
            return float("inf")

    def _is_disk_full(self) -> bool:
        return self._free_bytes() < _LEAST_FREE_BYTES

    def _make_room(self) -> bool:
        lacking = _LEAST_FREE_BYTES - self._free_bytes()
        if count := lacking > 0 and self._evidence.give_up(lacking):
            _log.warning("The disk is nearly full, so %d evidence clips were deleted.", count)
        return bool(count)

    def _mend(self) -> None:
        store = self.store
        if store.is_in_place and not store.is_damaged:
            return
        try:
            with store.reopening():
                if store.is_in_place:
                    store.close()
                    self._salvage()
                elif store.is_open:
                    self._restore()
        except StoreError as error:
            _log.error("%s", error.message)
            self._mend_at_s = time.monotonic() + _MEND_AGAIN_S

    def _restore(self) -> None:
        """A deleted file lives on for as long as it is open."""

        def copy(new: Path) -> None:
            with suppress(StoreDamaged):
                self.store.copy_to(new)
            self.store.close()

        aside = self._put_in_place(copy, "replaced")
        is_whole = self._path.stat().st_size > 0
        self._tell(
            f"{self._path.name} was deleted or replaced while the monitor ran"
            + (", and has been written again from the open file" if is_whole else ", and is lost")
            + (f". The file in its place is now {aside.name}" if aside else "")
        )

    def _salvage(self) -> None:
        counts: dict[str, int] = {}
        aside = self._put_in_place(lambda new: counts.update(salvage(self._path, new)), "damaged")
        self._tell(
            f"{self._path.name} was damaged, and is set aside as {aside and aside.name}. Salvaged: "
            f"{counts['readings']:,} readings, and {counts['labels']:,} assays and labels"
        )

    def _put_in_place(self, make: Callable[[Path], None], why: str) -> Path | None:
        """Make a new store, and return where the file that had its name is now."""
        path, new = self._path, self._new
        aside = path.with_stem(f"{path.stem}-{why}-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _remove(new)
            make(new)
            is_there = path.exists()
            for ending in ("-wal", "-shm", "") if is_there else ():
                with suppress(FileNotFoundError):
                    Path(f"{path}{ending}").rename(f"{aside}{ending}")
            _remove(path)
            new.rename(path)
        except (sqlite3.Error, OSError) as error:
            with suppress(OSError):
                _remove(new)
            raise StoreError(f"The store {path.name} cannot be made anew: {error}.") from error
        return aside if is_there else None

    def _tell(self, message: str) -> None:
        self.events.append(("history", message))


def may_be_history(path: Path) -> bool:
    """Whether a file that is no database could be a damaged history, not a slip in its name."""
    return path.suffix.lower().startswith((".db", ".sqlite")) or Reserve(path).path.exists()


def _remove(database: Path) -> None:
    for ending in ("", "-wal", "-shm", "-journal"):
        Path(f"{database}{ending}").unlink(missing_ok=True)
