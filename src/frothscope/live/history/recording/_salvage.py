"""Copying what can still be read out of a damaged SQLite file."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from frothscope.live.history._schema import (
    HISTORY_FORMAT,
    JSON_COLUMNS,
    LARGE_TABLES,
    format_tables,
    migrate,
    table_names,
)
from frothscope.live.history._store import file_uri

_HEADER_BYTES, _PAGE_BYTES = 100, 4096
_TYPES = {"INTEGER": int, "REAL": float, "TEXT": str, "BLOB": bytes}
_ROWS_PER_READ = 500
_LAST_ROW = 2**48


def salvage(damaged: Path, new: Path) -> dict[str, int]:
    """Make a store at `new` of each row of `damaged` that is whole. Count each table's rows."""
    with ExitStack() as stack:
        target = stack.enter_context(closing(sqlite3.connect(new, isolation_level=None)))
        scratch = stack.enter_context(TemporaryDirectory(prefix=".salvage-", dir=new.parent))
        for path in _attempts(damaged, Path(scratch)):
            with closing(_opened(path)) as source:
                if version := _version(source):
                    migrate(target, version)
                    _copy(source, target, version)
                    break
        migrate(target)
        count = "SELECT count(*) FROM {}".format
        return {table: target.execute(count(table)).fetchone()[0] for table in format_tables()}


def _opened(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(f"{file_uri(path)}?mode=ro", uri=True)
    db.execute("PRAGMA writable_schema = ON")  # it then reads a file that was cut short
    return db


def _version(db: sqlite3.Connection) -> int | None:
    """Return the format whose tables the file has. The number in its header may be lost."""
    try:
        found = set(table_names(db))
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return None
    for version in range(HISTORY_FORMAT, 0, -1):
        if found & (format_tables(version).keys() - format_tables(version - 1).keys()):
            return version
    return None


def _attempts(damaged: Path, folder: Path) -> Iterator[Path]:
    """Yield the file; then a copy with an empty store's header; then with its whole first page.

    That page leads to the tables, which begin on the same pages in all stores made in one format.
    """
    yield damaged
    try:
        copy = Path(shutil.copyfile(damaged, folder / "copy.db"))
    except OSError:  # no room
        return
    pages = [(version, _PAGE_BYTES) for version in range(HISTORY_FORMAT, 0, -1)]
    for version, size in [(HISTORY_FORMAT, _HEADER_BYTES), *pages]:
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as empty:
            migrate(empty, version)
            start = bytearray(empty.serialize()[:size])
        start[28:32] = bytes(4)  # the count of pages, which then follows from the file's size
        with copy.open("r+b") as file:
            file.write(start)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{damaged}-wal", f"{copy}-wal")
        if size == _HEADER_BYTES or version == 1 or _leads_to_labels(copy):
            yield copy


def _leads_to_labels(path: Path) -> bool:
    query = "SELECT typeof(target), typeof(entered_by) FROM labels NOT INDEXED LIMIT 1"
    with suppress(sqlite3.DatabaseError), closing(_opened(path)) as db:
        return db.execute(query).fetchone() in (None, ("text", "text"))
    return False


def _copy(source: sqlite3.Connection, target: sqlite3.Connection, version: int) -> None:
    tables = format_tables(version)
    # A disk without room for all should keep what people entered.
    small = [table for table in tables if table not in LARGE_TABLES]
    for table in [*small, *(table for table in LARGE_TABLES if table in tables)]:
        columns = {name: _TYPES.get(kind, object) for name, kind in tables[table].items()}
        insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
        layouts = {number for [number] in target.execute("SELECT id FROM layouts")}
        for rows in _readable(source, table):  # by position, as a column's name may be damaged
            named = (dict(zip(columns, row, strict=False)) for row in rows)
            whole = [tuple(row.values()) for row in named if _is_whole(row, columns, layouts)]
            try:
                with target:
                    target.execute("BEGIN")
                    target.executemany(insert, whole)
            except sqlite3.OperationalError as error:
                if table not in LARGE_TABLES or error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                    raise
                return


def _readable(db: sqlite3.Connection, table: str) -> Iterator[list[Any]]:
    """Yield a table's rows, and step over those on damaged pages in ever longer strides."""
    query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY 1 LIMIT ?"
    last, count, missed = 0, _ROWS_PER_READ, 0
    while last < _LAST_ROW:
        try:
            rows = db.execute(query, (last, count)).fetchall()
        except sqlite3.DatabaseError:
            if count == 1:
                stride = 1 + missed // 16
                last, missed = last + stride, missed + stride
            count = 1
            continue
        if not rows:
            return
        yield [row[1:] for row in rows]
        last = max(rows[-1][0], last + 1)
        count, missed = min(2 * count, _ROWS_PER_READ), 0


def _is_whole(row: dict[str, Any], types: dict[str, type], layouts: set[int]) -> bool:
    if len(row) < len(types):
        return False
    if not all(value is None or isinstance(value, types[name]) for name, value in row.items()):
        return False
    try:
        for column in row.keys() & JSON_COLUMNS:
            json.loads(row[column])
    except (TypeError, ValueError):
        return False
    return "layout" not in row or row["layout"] in layouts
