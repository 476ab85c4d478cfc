"""The SQLite file: its schema, one writing connection, and short-lived reading ones."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from frothscope.core import FrothscopeError, InputError

_APPLICATION_ID = int.from_bytes(b"frth")
_BUSY_S = 5.0

#: Each script raises the store's format by one; a released one never changes. Times are
#: milliseconds since 1970, and numbers are little-endian arrays in the order of their layout.
_MIGRATIONS = (
    """
    CREATE TABLE layouts (id INTEGER PRIMARY KEY, content TEXT NOT NULL UNIQUE);
    CREATE TABLE readings (
        id INTEGER PRIMARY KEY, camera TEXT NOT NULL, time_ms INTEGER NOT NULL,
        layout INTEGER NOT NULL, is_usable INTEGER NOT NULL, flags TEXT NOT NULL,
        frame INTEGER NOT NULL, time_s REAL NOT NULL, estimates TEXT NOT NULL,
        numbers BLOB NOT NULL, UNIQUE (camera, time_ms));
    CREATE TABLE descriptors (
        id INTEGER PRIMARY KEY, camera TEXT NOT NULL, time_ms INTEGER NOT NULL,
        numbers BLOB NOT NULL, UNIQUE (camera, time_ms));
    CREATE TABLE rollups (
        id INTEGER PRIMARY KEY, camera TEXT NOT NULL, step_s INTEGER NOT NULL,
        time_ms INTEGER NOT NULL, layout INTEGER NOT NULL, numbers BLOB NOT NULL,
        UNIQUE (camera, step_s, time_ms, layout));
    CREATE TABLE labels (
        id INTEGER PRIMARY KEY AUTOINCREMENT, camera TEXT NOT NULL, target TEXT NOT NULL,
        value NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER, entered_ms INTEGER NOT NULL,
        entered_by TEXT NOT NULL, UNIQUE (camera, target, start_ms));
    CREATE TABLE alarms (
        id INTEGER PRIMARY KEY, camera TEXT, is_standing INTEGER NOT NULL, content TEXT NOT NULL);
    CREATE TABLE choices (camera TEXT PRIMARY KEY, content TEXT NOT NULL);
    CREATE TABLE sizes (
        camera TEXT PRIMARY KEY, view TEXT NOT NULL, width INTEGER NOT NULL,
        height INTEGER NOT NULL)
    """,
)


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
        if pragma("user_version") > len(_MIGRATIONS):
            raise InputError(f"{self.path} comes from a newer frothscope. Upgrade to open it.")
        for setting in ("journal_mode = WAL", "synchronous = FULL", "journal_size_limit = 8000000"):
            self._db.execute(f"PRAGMA {setting}").close()
        if pragma("user_version") < len(_MIGRATIONS):
            with self.writing() as db:
                for script in _MIGRATIONS[pragma("user_version") :]:
                    for statement in script.split(";"):
                        db.execute(statement)
                db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                db.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"The store {self.path.name} cannot be {action}: {error}.") from error
