"""The SQLite file: one writing connection, and short-lived reading ones."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

from frothscope.core import FrothscopeError, InputError
from frothscope.live.history._schema import HISTORY_FORMAT, migrate

_APPLICATION_ID = int.from_bytes(b"frth")
_BUSY_S = 5.0


class StoreError(FrothscopeError):
    """The history cannot be written or read, as when its disk is full."""


class Store:
    """An open store, which is made if need be. Other processes may have it open too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        with self._explained("opened"):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = self._connect()
            try:
                self._migrate()
            except BaseException:
                self._db.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Yield the connection for one transaction, which is on the disk when the block ends."""
        with self._lock, self._explained("written"), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection of its own, which never holds up a writer."""
        with self._explained("read"), closing(self._connect()) as db:
            yield db

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep a second monitor out. SQLite's lock works on every system, and ends with a crash."""
        with self._explained("claimed"):
            lock = sqlite3.connect(f"{self.path}-lock", 0, check_same_thread=False)
        with closing(lock):
            with self._explained("claimed"):
                try:
                    lock.execute("PRAGMA journal_mode = OFF").close()  # so it needs no disk space
                    lock.execute("BEGIN EXCLUSIVE")
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                        raise
                    raise InputError(f"Another monitor is running on {self.path}.") from None
            yield

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self.reading() as db:
            return db.execute(query, parameters).fetchall()

    def size_bytes(self) -> int:
        files = (self.path, self.path.with_name(f"{self.path.name}-wal"))
        return sum(file.stat().st_size for file in files if file.exists())

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, _BUSY_S, isolation_level=None, check_same_thread=False)

    def _migrate(self) -> None:
        def pragma(name: str) -> int:
            return self._db.execute(f"PRAGMA {name}").fetchone()[0]

        if pragma("schema_version") and pragma("application_id") != _APPLICATION_ID:
            raise InputError(f"{self.path} is some other program's database. Name another store.")
        if pragma("user_version") > HISTORY_FORMAT:
            raise InputError(f"{self.path} comes from a newer frothscope. Upgrade to open it.")
        for setting in ("journal_mode = WAL", "synchronous = FULL", "journal_size_limit = 8000000"):
            self._db.execute(f"PRAGMA {setting}").close()
        if (found := pragma("user_version")) < HISTORY_FORMAT:
            # A monitor of the earlier release could not go on with the new tables.
            with self.claimed() if found else nullcontext(), self.writing() as db:
                migrate(db)
                db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"The store {self.path.name} cannot be {action}: {error}.") from error
