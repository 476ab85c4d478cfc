"""The names under which the history holds cameras, and carrying a history over to a new name."""

import json
import sqlite3

from frothscope.core import InputError
from frothscope.live._config import Plant
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._store import Store, claimed
from frothscope.live.history.recording import store_reserved


def stored_cameras(store: Store) -> list[str]:
    """Return each camera that has given readings or has labels, in the plant file or not."""
    query = "SELECT json_extract(content, '$[0]') FROM layouts UNION SELECT camera FROM labels"
    return [name for [name] in store.rows(query)]


def former_cameras(plant: Plant, store: Store) -> list[str]:
    present = {camera.name for camera in plant.camera}
    return [name for name in stored_cameras(store) if name not in present]


def rename_camera(plant: Plant, old: str, new: str) -> int:
    """Give a former camera's history to one of the plant file, and return its count of readings.

    That is its readings, trends, assays, labels, alarms, evidence clips, and the view and models
    that were set in the app. What `new` has gathered so far stays. The monitor must be stopped.
    """
    plant.named(new)
    if not plant.store.is_file():
        raise InputError(f"{plant.store} does not exist. The monitor has not run yet.")
    with Store(plant.store) as store, claimed(plant.store):
        store_reserved(store, clear=True)
        if old not in (former := former_cameras(plant, store)):
            raise InputError(
                f"{old!r:.60} is no camera that has left the plant file. "
                f"Of those, the history holds {', '.join(former) or 'none'}."
            )
        with store.writing() as db:
            [count] = db.execute("SELECT count(*) FROM readings WHERE camera = ?", [old]).fetchone()
            _settle_doubles(db, old, new)
            _rename_within_texts(db, old, new)
            for [table] in db.execute(
                "SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c "
                "WHERE t.type = 'table' AND c.name = 'camera'"
            ).fetchall():
                db.execute(f"UPDATE OR IGNORE {table} SET camera = ? WHERE camera = ?", (new, old))
                db.execute(f"DELETE FROM {table} WHERE camera = ?", [old])
            Evidence(plant).rename(old, new)
    return count


def _settle_doubles(db: sqlite3.Connection, old: str, new: str) -> None:
    """Where only one of two rows can stay, the new name's does, but for an empty choice."""
    names = {"old": old, "new": new}
    if db.execute(
        "SELECT 1 FROM readings AS a JOIN readings AS b USING (time_ms) "
        "WHERE a.camera = :old AND b.camera = :new",
        names,
    ).fetchone():
        raise InputError(f"{old} and {new} have readings of the same moment: they are two cameras.")
    db.execute(
        "DELETE FROM choices WHERE camera = :new AND json_extract(content, '$.choices.view') "
        "IS NULL AND json_extract(content, '$.choices.models') = '{}' "
        "AND json_extract(content, '$.choices.stopped[0]') IS NULL",
        names,
    )
    db.execute(
        "DELETE FROM labels WHERE camera = :old AND (target, value, start_ms) IN "
        "(SELECT target, value, start_ms FROM labels WHERE camera = :new)",
        names,
    )


def _rename_within_texts(db: sqlite3.Connection, old: str, new: str) -> None:
    contents = dict(db.execute("SELECT id, content FROM layouts"))
    for number, content in contents.items():
        camera, *rest = json.loads(content)
        if camera == old:
            renamed = json.dumps([new, *rest])
            while renamed in contents.values():  # it stays apart, so no roll-ups need merging
                renamed += " "
            contents[number] = renamed
            db.execute("UPDATE layouts SET content = ? WHERE id = ?", (renamed, number))
    db.execute(
        "UPDATE alarms SET content = json_set(content, '$.camera', ?) WHERE camera = ?", (new, old)
    )
