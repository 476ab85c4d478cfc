"""Bringing a history to today's format is all or nothing."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from frothscope import InputError
from frothscope.live.history import Store, StoreError, _schema, _store

DUMP = Path(__file__).parents[1] / "stored" / "history-1.sql"


@pytest.fixture
def old(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript(DUMP.read_text(encoding="utf-8"))
    return tmp_path / "old.db"


def content(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


def test_an_old_history_ends_with_the_tables_of_a_new_one(old, tmp_path):
    def schema(path):
        with Store(path) as store:
            rows = store.rows("SELECT sql FROM sqlite_master WHERE sql NOT NULL ORDER BY name")
            return store.rows("PRAGMA user_version"), [sql.split() for [sql] in rows]

    assert schema(old) == schema(tmp_path / "new.db")


def test_a_migration_that_fails_changes_nothing(old, monkeypatch):
    before = content(old)
    monkeypatch.setattr(_store, "migrate", lambda db: (_schema.migrate(db), db.execute("nonsense")))
    with pytest.raises(StoreError):
        Store(old)
    assert content(old) == before


def test_a_history_is_not_migrated_under_a_running_monitor(old):
    before = content(old)
    with closing(sqlite3.connect(f"{old}-lock")) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="monitor is running"):
            Store(old)
    assert content(old) == before
