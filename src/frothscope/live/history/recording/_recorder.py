"""Storing each reading at once, or keeping it in the reserve until the store takes it."""

import base64
import json
import logging
import math
import sqlite3
import threading
import time
from collections import deque
from dataclasses import fields, replace
from functools import cache
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from frothscope.live.history._readings import Batch, insert
from frothscope.live.history._store import BRIEF_S, Store, StoreError
from frothscope.live.history.recording._reserve import Reserve

_log = logging.getLogger(__name__)

_MOST_WAITING_BYTES = 100_000_000
#: A store that is merely busy, as with an import, is no fault.
_GRACE_S = 3.0
_ROWS_PER_WRITE = 50


class Recorder:
    """Takes one reading after another, and never keeps its caller waiting for the store."""

    def __init__(self, store: Store) -> None:
        self._store, self.reserve = store, Reserve(store.path)
        self._lock = threading.Lock()
        #: Each with whether the reserve holds it.
        self._waiting = deque((batch, True) for batch in _reserved(self.reserve))
        self._waiting_bytes = sum(batch.size_bytes for batch, _ in self._waiting)
        self._error, self._failing_s = "", math.inf
        self.lost = 0

    @property
    def unsaved(self) -> int:
        return len(self._waiting)

    @property
    def fault(self) -> str:
        """Why readings are not being stored."""
        return self._error if time.monotonic() - self._failing_s > _GRACE_S else ""

    def add(self, batch: Batch) -> None:
        with self._lock:
            if not self._waiting and self._write([batch]):
                return
            if self._waiting_bytes > _MOST_WAITING_BYTES:
                self.lost += 1
                return
            self._waiting.append((batch, self.reserve.append(_record(batch))))
            self._waiting_bytes += batch.size_bytes

    def flush(self) -> bool:
        """Store the readings that wait, and return whether that worked."""
        while True:
            with self._lock:
                if not self._waiting:
                    self.reserve.clear()
                    return True
                count = min(len(self._waiting), _ROWS_PER_WRITE)
                if not self._write([self._waiting[i][0] for i in range(count)]):
                    return False
                for _ in range(count):
                    self._waiting_bytes -= self._waiting.popleft()[0].size_bytes
            time.sleep(0.005)  # new readings pass meanwhile

    def close(self) -> None:
        """Leave all that still waits in the reserve, or count it as lost."""
        if self.flush():
            return
        kept = sum(is_kept or self.reserve.append(_record(one)) for one, is_kept in self._waiting)
        if kept:
            _log.warning("%d readings stay in %s until the next start.", kept, self.reserve.path)
        self.lost += len(self._waiting) - kept

    def _write(self, batches: list[Batch]) -> bool:
        try:
            with self._store.writing(BRIEF_S) as db:
                for batch in batches:
                    _insert_once(db, batch)
        except StoreError as error:
            self._error, self._failing_s = error.message, min(self._failing_s, time.monotonic())
            return False
        self._failing_s = math.inf
        return True


def store_reserved(store: Store, *, clear: bool = False) -> None:
    """Store the readings that a monitor has left in the reserve. To `clear`, claim the store."""
    if batches := _reserved(reserve := Reserve(store.path)):
        with store.writing() as db:
            for batch in batches:
                _insert_once(db, batch)
        if clear:
            reserve.clear()


def _insert_once(db: sqlite3.Connection, batch: Batch) -> None:
    """A reading may come twice, after a crash; and so may a time, after a step of the clock."""
    query = "SELECT frame, numbers FROM readings WHERE camera = ? AND time_ms = ?"
    own = (batch.frame, batch.numbers.astype("<f8").tobytes())
    camera, is_reading = batch.layout.camera, len(batch.numbers)
    while is_reading and (there := db.execute(query, (camera, batch.times_ms.item())).fetchone()):
        if there == own:
            return
        batch = replace(batch, times_ms=batch.times_ms + 1)
    insert(db, batch)


def _record(batch: Batch) -> bytes:
    def plain(name: str, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            data = base64.b64encode(value.tobytes()).decode()
            return {"dtype": value.dtype.str, "shape": value.shape, "base64": data}
        return _adapter(name).dump_python(value, mode="json")

    names = [field.name for field in fields(batch)]
    return json.dumps({name: plain(name, getattr(batch, name)) for name in names}).encode()


def _reserved(reserve: Reserve) -> list[Batch]:
    def typed(name: str, value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"dtype", "shape", "base64"}:
            data = base64.b64decode(value["base64"])
            return np.frombuffer(data, value["dtype"]).reshape(value["shape"])
        return _adapter(name).validate_python(value)

    records = map(json.loads, reserve.read())
    return [Batch(**{name: typed(name, value) for name, value in r.items()}) for r in records]


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(Batch)[name])
