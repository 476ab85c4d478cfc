"""An import is stored whole or not at all, with all that is needed to undo it."""

import json
import logging
import sqlite3
import time
from collections import Counter
from typing import Any, Unpack

import pandas as pd

from frothscope.core import InputError, PathLike
from frothscope.live._config import Plant
from frothscope.live._values import Label, LabelImport, from_ms
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._labels import keep_evidence, restore_labels, write_labels
from frothscope.live.history._store import Store
from frothscope.live.history.imports._sheets import ImportOptions, read_labels
from frothscope.live.history.imports._targets import TargetNames
from frothscope.prediction import load_model

_log = logging.getLogger(__name__)


def import_labels(
    plant: Plant,
    source: PathLike | pd.DataFrame,
    /,
    *,
    replace: bool | None = None,
    **options: Unpack[ImportOptions],
) -> list[Label]:
    """Store all of a sheet's assays or periods, or none. A running monitor takes them up.

    Parameters
    ----------
    source : path or DataFrame
        With one column of times, each numeric column is a target's assays. With `start` and
        `end`, each other column is a target's classes. Times without a zone are in the plant's
        `time_zone`.
    replace : bool, optional
        What becomes of a different value that is stored for the same time: it is replaced, or
        kept beside the new one as a repeat. By default, the sheet is then refused.
    **options
        See `ImportOptions`.

    Returns
    -------
    list of Label
        Those that are new. Their `import_id` is for `undo_import`.
    """
    estimated = {
        camera.name: {
            sensor.target: bool(sensor.classes)
            for path in camera.models
            for sensor in load_model(path).sensors
        }
        for camera in plant.camera
    }
    with Store(plant.store) as store:
        names = TargetNames(plant, store, estimated)
        return import_sheet(
            plant, store, Evidence(plant), names, source, "import", replace, **options
        )


def import_sheet(
    plant: Plant,
    store: Store,
    evidence: Evidence,
    names: TargetNames,
    source: PathLike | pd.DataFrame,
    by: str,
    replace: bool | None,
    /,
    **options: Unpack[ImportOptions],
) -> list[Label]:
    sheet = read_labels(plant, names, source, **options)
    with store.writing() as db:
        row = (sheet.name, round(time.time() * 1000), by)
        number = db.execute("INSERT INTO imports VALUES (NULL, ?, ?, ?, '[]')", row).lastrowid
        written = write_labels(db, sheet.entries, by, replace, number)
        notes = [f"{c!r} numbers the samples, and is not stored." for c in sheet.left_out]
        if written.known:
            notes.append(f"Stored before, and left alone: {len(written.known)}.")
        if written.replaced:
            notes.append(f"Earlier values replaced: {written.replaced}.")
        for camera, target in dict.fromkeys((one.camera, one.target) for one in written.new):
            if (own := names.estimated.get(camera)) and target not in own:
                notes.append(f"No model of {camera} estimates {target}.")
        db.execute("UPDATE imports SET content = ? WHERE id = ?", (json.dumps(notes), number))
        if not written.new:
            db.rollback()
    keep_evidence(store, evidence, written.new)
    for note in notes:
        _log.info("%s: %s", sheet.name, note)
    return written.new


def find_imports(store: Store, most: int = 100) -> list[LabelImport]:
    """Return the latest imports, newest first."""
    with store.reading() as db:
        rows = db.execute("SELECT * FROM imports ORDER BY id DESC LIMIT ?", [most]).fetchall()
        return [_import(db, row) for row in rows]


def undo_import(plant: Plant, number: int | None = None) -> LabelImport:
    """Remove what an import added, and bring back what it replaced. By default, the latest."""
    with Store(plant.store) as store:
        if number is None and not (latest := find_imports(store, 1)):
            raise InputError("The history holds no import to undo.")
        return remove_import(store, latest[0].id if number is None else number)


def remove_import(store: Store, number: int) -> LabelImport:
    with store.writing() as db:
        key = [number if abs(number) < 2**63 else 0]
        if not (row := db.execute("SELECT * FROM imports WHERE id = ?", key).fetchone()):
            raise InputError(f"There is no import {number}, or it has been undone.")
        query = "SELECT max(replaced_by) FROM replaced_labels WHERE import_id = ?"
        if later := db.execute(query, key).fetchone()[0]:
            raise InputError(f"Import {later} replaced some of it. Undo that one first.")
        undone = _import(db, row)
        db.execute("DELETE FROM labels WHERE import_id = ?", key)
        db.execute("DELETE FROM imports WHERE id = ?", key)
        restore_labels(db, number)
    return undone


def _import(db: sqlite3.Connection, row: Any) -> LabelImport:
    number, sheet, entered_ms, by, content = row
    stored: dict[str, dict[str, int]] = {}
    found = db.execute("SELECT camera, target FROM labels WHERE import_id = ?", [number])
    for (camera, target), count in Counter(found).items():
        stored.setdefault(camera, {})[target] = count
    notes = json.loads(content)
    return LabelImport(
        id=number, sheet=sheet, entered=from_ms(entered_ms), by=by, stored=stored, notes=notes
    )
