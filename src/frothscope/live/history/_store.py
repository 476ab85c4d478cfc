"""The SQLite file: one writing connection, and short-lived reading ones."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from frothscope.core import FrothscopeError, InputError
from frothscope.live.history._schema import (
    APPLICATION_ID,
    HISTORY_FORMAT,
    JSON_COLUMNS,
    LARGE_TABLES,
    format_held,
    format_tables,
    migrate,
    table_names,
)

_BUSY_S = 5.0
#: How long a write may wait for another, where live values or alarms wait for it in turn.
BRIEF_S = 0.1
#: A check of every page is given up after this long. Damage beyond shows when it is read.
_CHECK_S = 5.0
#: Of each table, the texts of this many of the latest rows are checked.
_CHECKED_ROWS = 10_000
#: A higher number in the header is damage, and no format that is yet to come.
_LAST_FORMAT = 255
_HINTS = {
    sqlite3.SQLITE_BUSY: " Another program is writing to it.",
    sqlite3.SQLITE_FULL: " Free some space on its disk.",
    sqlite3.SQLITE_IOERR: " Is its disk full?",
}


class StoreError(FrothscopeError):
    """The history cannot be written or read, as when its disk is full."""


class StoreDamaged(StoreError):
    """The file is no longer a sound database."""


class Store:
    """An open store, which is made if need be. Other processes may have it open too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        #: Whether a read or a write has met damage.
        self.is_damaged = False
        self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.close()

    def close(self) -> None:
        self._db.close()
        self.is_open = False

    @property
    def is_in_place(self) -> bool:
        """Whether the open files still have their names. If not, what is written will vanish."""
        try:
            is_same = (os.path.samestat(path.stat(), own) for path, own in self._files.items())
            return all(is_same) and self.path.stat().st_size > 0
        except OSError:
            return False

    @contextmanager
    def writing(self, patience_s: float = _BUSY_S) -> Iterator[sqlite3.Connection]:
        """Yield the connection for one transaction, which is on the disk when the block ends."""
        if not self._lock.acquire(timeout=patience_s if patience_s < _BUSY_S else 6 * _BUSY_S):
            raise StoreError(
                f"The store {self.path.name} is busy. Another program may be writing to it."
            )
        try:
            with self._explained("written"), self._db as db:
                db.execute(f"PRAGMA busy_timeout = {round(patience_s * 1000)}").close()
                db.execute("BEGIN IMMEDIATE")
                yield db
        finally:
            self._lock.release()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection of its own, which never holds up a writer."""
        with self._explained("read"), closing(self._connect()) as db:
            yield db

    def rows(self, query: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self.reading() as db:
            return db.execute(query, parameters).fetchall()

    def size_bytes(self) -> int:
        files = (self.path, self.path.with_name(f"{self.path.name}-wal"))
        return sum(file.stat().st_size for file in files if file.exists())

    def check(self) -> None:
        """Raise `StoreDamaged` if a page is unsound, or a row that a start would read."""
        with self.reading() as db:
            if not all(_is_sound(db, table) for table in format_tables()):
                raise _damaged(self.path)
            (timer := threading.Timer(_CHECK_S, db.interrupt)).start()
            try:
                [verdict] = db.execute("PRAGMA quick_check(1)").fetchone()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                    raise
                return
            finally:
                timer.cancel()
                timer.join()
        if verdict != "ok":
            raise _damaged(self.path)

    def copy_to(self, path: Path) -> None:
        """Copy the open file, even if it has been deleted. Call it within `reopening`."""
        with _explained(self.path, "copied"), closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy)

    @contextmanager
    def reopening(self) -> Iterator[None]:
        """Hold back all use while the block puts another file in place."""
        with self._lock, _explained(self.path, "restored"):
            self.is_damaged = True
            yield
            self.close()
            self._open()
            self.is_damaged = False

    def _open(self) -> None:
        with _explained(self.path, "opened"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = self._connect("rwc")
            try:
                self._migrate()
                self._db.execute("PRAGMA schema_version").fetchall()  # which opens the log
                paths = (Path(f"{self.path}{ending}") for ending in ("", "-wal", "-shm"))
                self._files = {path: path.stat() for path in paths if path.exists()}
                self.is_open = True
            except BaseException:
                self._db.close()
                raise

    def _connect(self, mode: str = "rw") -> sqlite3.Connection:
        address = f"{file_uri(self.path)}?mode={mode}"
        return sqlite3.connect(
            address, _BUSY_S, isolation_level=None, check_same_thread=False, uri=True
        )

    def _migrate(self) -> None:
        found = self._format()
        for setting in ("journal_mode = WAL", "synchronous = FULL", "journal_size_limit = 8000000"):
            self._db.execute(f"PRAGMA {setting}").close()
        if found < HISTORY_FORMAT:
            # A monitor of the earlier release could not go on with the new tables.
            with claimed(self.path) if found else nullcontext(), self._db as db:
                db.execute("BEGIN IMMEDIATE")
                migrate(db)

    def _format(self) -> int:
        """Return the format on which the header and the tables agree; 0 for a new file."""
        with self._db as db:
            db.execute("BEGIN")  # another process may be making the tables
            [stated] = db.execute("PRAGMA user_version").fetchone()
            is_marked = db.execute("PRAGMA application_id").fetchone() == (APPLICATION_ID,)
            try:
                has_tables, held = bool(table_names(db)), format_held(db)
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_ERROR:
                    raise
                raise _damaged(self.path) from error  # SQLite's own format number is garbage
        if (has_tables or stated) and not (is_marked or held):
            raise InputError(f"{self.path} is some other program's database. Name another store.")
        if is_marked and HISTORY_FORMAT < stated <= _LAST_FORMAT:
            raise InputError(f"{self.path} comes from a newer frothscope. Upgrade to open it.")
        if stated != held or (has_tables and not (is_marked and held)):
            raise _damaged(self.path)
        return held

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        if self.is_damaged or not self.is_in_place:
            fault = "it is damaged" if self.is_in_place else "it has been deleted"
            raise StoreError(f"The store {self.path.name} cannot be {action}: {fault}.")
        try:
            with _explained(self.path, action):
                yield
        except StoreDamaged:
            self.is_damaged = True
            raise


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keep a second monitor out. SQLite's lock works on every system, and ends with a crash."""
    with _explained(path, "claimed"):
        lock = sqlite3.connect(f"{path}-lock", 0, check_same_thread=False)
    with closing(lock):
        with _explained(path, "claimed"):
            try:
                lock.execute("PRAGMA journal_mode = OFF").close()  # so it needs no disk space
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                raise InputError(f"Another monitor is running on {path}.") from None
        yield


def _is_sound(db: sqlite3.Connection, table: str) -> bool:
    """Look for garbage within rows and indexes, which SQLite's quick check passes."""
    for name in (name for name, kind in format_tables()[table].items() if kind in ("TEXT", "")):
        query = f"SELECT {name} FROM {table} ORDER BY rowid DESC LIMIT {_CHECKED_ROWS}"
        for [text] in db.execute(query).fetchall():
            if name in JSON_COLUMNS:
                json.loads(str(text))
    if table in LARGE_TABLES:
        return True
    return db.execute(f"PRAGMA integrity_check({table})").fetchall() == [("ok",)]


def _damaged(path: Path) -> StoreDamaged:
    return StoreDamaged(f"The store {path.name} is damaged. A monitor salvages it when it starts.")


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def file_uri(path: Path) -> str:
    """Unlike `Path.as_uri`, it keeps the server of a Windows share in the path, as SQLite needs."""
    return f"file://{'/' * (os.name == 'nt')}{quote(os.fsencode(path.absolute().as_posix()))}"


@contextmanager
def _explained(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    # SQLite's complaint may quote a damaged list of tables.
    except (UnicodeDecodeError, json.JSONDecodeError) as error:
        raise _damaged(path) from error
    except (sqlite3.Error, OSError) as error:
        code = _code(error)
        if isinstance(error, sqlite3.OperationalError) and not code:  # a text is not UTF-8
            raise _damaged(path) from error
        told = f"The store {path.name} cannot be {action}: {error}."
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise StoreDamaged(f"{told} A monitor salvages it when it starts.") from error
        raise StoreError(told + _HINTS.get(code, "")) from error
