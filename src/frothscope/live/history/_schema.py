"""The history's tables, as the steps that lead from an empty file to each format.

A new history takes the same steps as an old one, so there is one schema. The steps of a released
format never change. Times are milliseconds since 1970, and numbers are little-endian arrays in the
order of their layout.
"""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache

from frothscope.analysis import Provenance

#: One SQL statement, or a function for what SQL cannot say.
Step = str | Callable[[sqlite3.Connection], None]

_FORMAT_1: tuple[Step, ...] = (
    "CREATE TABLE layouts (id INTEGER PRIMARY KEY, content TEXT NOT NULL UNIQUE)",
    """CREATE TABLE readings (
        id INTEGER PRIMARY KEY, camera TEXT NOT NULL, time_ms INTEGER NOT NULL,
        layout INTEGER NOT NULL, is_usable INTEGER NOT NULL, flags TEXT NOT NULL,
        frame INTEGER NOT NULL, time_s REAL NOT NULL, estimates TEXT NOT NULL,
        numbers BLOB NOT NULL, UNIQUE (camera, time_ms))""",
    """CREATE TABLE descriptors (
        id INTEGER PRIMARY KEY, camera TEXT NOT NULL, time_ms INTEGER NOT NULL,
        numbers BLOB NOT NULL, UNIQUE (camera, time_ms))""",
    """CREATE TABLE rollups (
        id INTEGER PRIMARY KEY, camera TEXT NOT NULL, step_s INTEGER NOT NULL,
        time_ms INTEGER NOT NULL, layout INTEGER NOT NULL, numbers BLOB NOT NULL,
        UNIQUE (camera, step_s, time_ms, layout))""",
    """CREATE TABLE labels (
        id INTEGER PRIMARY KEY AUTOINCREMENT, camera TEXT NOT NULL, target TEXT NOT NULL,
        value NOT NULL, start_ms INTEGER NOT NULL, end_ms INTEGER, entered_ms INTEGER NOT NULL,
        entered_by TEXT NOT NULL, UNIQUE (camera, target, start_ms))""",
    """CREATE TABLE alarms (
        id INTEGER PRIMARY KEY, camera TEXT, is_standing INTEGER NOT NULL,
        content TEXT NOT NULL)""",
    "CREATE TABLE choices (camera TEXT PRIMARY KEY, content TEXT NOT NULL)",
    """CREATE TABLE sizes (
        camera TEXT PRIMARY KEY, view TEXT NOT NULL, width INTEGER NOT NULL,
        height INTEGER NOT NULL)""",
)


def _write_out_setups(db: sqlite3.Connection) -> None:
    """Give each layout its recipe's full settings, and its revisions."""
    for number, content in db.execute("SELECT id, content FROM layouts").fetchall():
        camera, label, cell, *names = json.loads(content)
        layout = [camera, label, Provenance.from_cell(cell, label).to_cell(), *names]
        db.execute("UPDATE layouts SET content = ? WHERE id = ?", [json.dumps(layout), number])


_FORMAT_2: tuple[Step, ...] = (
    _write_out_setups,
    """CREATE TABLE sample_windows (
        camera TEXT NOT NULL, lag_s REAL NOT NULL, window_s REAL NOT NULL,
        PRIMARY KEY (camera, lag_s, window_s))""",
    # The last time at which a monitor ran, and the stretches of the clock through which none did.
    "CREATE TABLE clock (id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, content TEXT NOT NULL)",
    # Assays may now repeat. Those that an import replaced wait aside, in case it is undone.
    "ALTER TABLE labels RENAME TO labels_1",
    """CREATE TABLE labels (
        id INTEGER PRIMARY KEY AUTOINCREMENT, camera TEXT NOT NULL,
        target TEXT NOT NULL COLLATE NOCASE, value NOT NULL, start_ms INTEGER NOT NULL,
        end_ms INTEGER, entered_ms INTEGER NOT NULL, entered_by TEXT NOT NULL,
        import_id INTEGER)""",
    "INSERT INTO labels SELECT *, NULL FROM labels_1",
    "DROP TABLE labels_1",
    "CREATE INDEX labels_by_time ON labels (camera, target, start_ms)",
    "CREATE INDEX labels_by_import ON labels (import_id)",
    """CREATE TABLE replaced_labels (
        replaced_by INTEGER NOT NULL, camera TEXT NOT NULL, target TEXT NOT NULL, value NOT NULL,
        start_ms INTEGER NOT NULL, end_ms INTEGER, entered_ms INTEGER NOT NULL,
        entered_by TEXT NOT NULL, import_id INTEGER)""",
    """CREATE TABLE imports (
        id INTEGER PRIMARY KEY AUTOINCREMENT, sheet TEXT NOT NULL, entered_ms INTEGER NOT NULL,
        entered_by TEXT NOT NULL, content TEXT NOT NULL)""",
    """CREATE TABLE tags (
        id INTEGER PRIMARY KEY, camera TEXT NOT NULL, time_ms INTEGER NOT NULL,
        layout INTEGER NOT NULL, advice TEXT, numbers BLOB NOT NULL, UNIQUE (camera, time_ms))""",
)

_FORMATS = (_FORMAT_1, _FORMAT_2)
HISTORY_FORMAT = len(_FORMATS)
APPLICATION_ID = int.from_bytes(b"frth")
#: They grow with each reading. The most valuable comes first.
LARGE_TABLES = ("rollups", "readings", "tags", "descriptors")
#: In whichever table, these hold JSON.
JSON_COLUMNS = frozenset({"content", "estimates", "view"})


def migrate(db: sqlite3.Connection, to: int = HISTORY_FORMAT) -> None:
    """Bring a history to a format, within the caller's transaction."""
    [found] = db.execute("PRAGMA user_version").fetchone()
    for steps in _FORMATS[found:to]:
        for step in steps:
            if isinstance(step, str):
                db.execute(step)
            else:
                step(db)
    db.execute(f"PRAGMA user_version = {to}")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")


@cache
def format_tables(version: int = HISTORY_FORMAT) -> dict[str, dict[str, str]]:
    """Return the tables of a format, each with its columns' names and types."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as empty:
        migrate(empty, version)
        return {table: _columns(empty, table) for table in table_names(empty)}


def format_held(db: sqlite3.Connection) -> int:
    """Return the latest format whose tables and columns are all there, or 0."""
    for version in range(HISTORY_FORMAT, 0, -1):
        tables = format_tables(version).items()
        if all(columns.keys() <= _columns(db, table).keys() for table, columns in tables):
            return version
    return 0


def table_names(db: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return sorted(name for [name] in db.execute(query))


def _columns(db: sqlite3.Connection, table: str) -> dict[str, str]:
    return {name: kind for _, name, kind, *_ in db.execute(f"PRAGMA table_info({table})")}
