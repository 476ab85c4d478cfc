"""Assays and labelled periods in the store."""

import math
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from frothscope.core import InputError
from frothscope.live._values import Label, from_ms, to_ms
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._store import Store
from frothscope.live.history._windows import join_rules, widest_span_ms
from frothscope.tables import fold

#: The user's clock may be this far ahead.
_AHEAD_MS = 120_000
_YEAR_2000_MS = 946_684_800_000
_LONGEST_TEXT = 100
_SHEET_COLUMNS = ("camera", "time", "start", "end")
_NEVER = 2**62


@dataclass(frozen=True)
class LabelEntry:
    """An assay, or with `end` a labelled period, before it is checked."""

    camera: str
    target: str
    value: float | str
    start: datetime
    end: datetime | None = None
    #: Where it stands in a sheet.
    place: str = ""


def add_labels(
    store: Store, evidence: Evidence, entries: Sequence[LabelEntry], by: str
) -> list[Label]:
    """Store all entries or none, and keep the evidence clips of their times."""
    labels = []
    with store.writing() as db:
        for entry in entries:
            try:
                labels.append(_add(db, entry, by))
            except InputError as error:
                raise (error.at(entry.place) if entry.place else error) from None
    for camera in {label.camera for label in labels}:
        rules = join_rules(store, camera)
        own = [
            (to_ms(one.start), one.end and to_ms(one.end)) for one in labels if one.camera == camera
        ]
        evidence.keep(camera, [widest_span_ms(rules, *times_ms) for times_ms in own])
    return labels


def _add(db: sqlite3.Connection, entry: LabelEntry, by: str) -> Label:
    now_ms, start_ms = round(time.time() * 1000), to_ms(entry.start)
    end_ms = to_ms(entry.end) if entry.end else None
    target = _text(entry.target, "target")
    if fold(target) in _SHEET_COLUMNS:
        raise InputError(f"A target cannot be called {target}.")
    if max(start_ms, end_ms or 0) > now_ms + _AHEAD_MS:
        raise InputError(f"{entry.end or entry.start} is in the future. Check the time and zone.")
    if start_ms < _YEAR_2000_MS:
        raise InputError(f"{entry.start} is too long ago. Check the year.")
    value: float | str
    if end_ms is None:
        if isinstance(entry.value, str) or not math.isfinite(entry.value):
            raise InputError(f"An assay must be a number, not {entry.value!r:.60}.")
        value = float(entry.value)
        if target.endswith("_pct") and not 0 <= value <= 100:
            raise InputError(f"{target} must be from 0 to 100, not {value:g}.")
    else:
        value = _text(str(entry.value), "label")
        if end_ms <= start_ms:
            raise InputError("The period must end after it starts.")
        if other := db.execute(
            "SELECT value, start_ms FROM labels WHERE camera = ?1 AND target = ?2 "
            "AND start_ms < ?4 AND end_ms > ?3 AND start_ms != ?3",
            (entry.camera, target, start_ms, end_ms),
        ).fetchone():
            since = from_ms(other[1]).isoformat(timespec="minutes")
            raise InputError(f"The period overlaps the one labelled {other[0]!r} from {since}.")
    own = db.execute(
        "SELECT end_ms FROM labels WHERE camera = ? AND target = ? LIMIT 1", (entry.camera, target)
    ).fetchone()
    if own and (own[0] is None) != (end_ms is None):
        raise InputError(f"{target} already holds {'classes' if own[0] else 'numbers'}.")
    row = (entry.camera, target, value, start_ms, end_ms, now_ms, by[:_LONGEST_TEXT])
    cursor = db.execute("REPLACE INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
    return _label((cursor.lastrowid, *row))


def _text(text: str, what: str) -> str:
    text = " ".join(text.split())
    if not (0 < len(text) <= _LONGEST_TEXT and text.isprintable()):
        raise InputError(f"A {what} has 1 to {_LONGEST_TEXT} printable characters.")
    return text


def find_labels(
    store: Store,
    camera: str,
    *,
    target: str | None = None,
    start_ms: int = 0,
    end_ms: int = _NEVER,
    most: int = _NEVER,
) -> list[Label]:
    """Return the last `most` labels that touch a range, oldest first."""
    rows = store.rows(
        "SELECT * FROM labels WHERE camera = ?1 AND (?2 IS NULL OR target = ?2) "
        "AND coalesce(end_ms, start_ms) >= ?3 AND start_ms < ?4 ORDER BY start_ms DESC LIMIT ?5",
        (camera, target, start_ms, end_ms, max(most, 0)),
    )
    return [_label(row) for row in reversed(rows)]


def label_spans_ms(store: Store, camera: str, since_ms: int) -> list[tuple[int, int | None]]:
    query = (
        "SELECT start_ms, end_ms FROM labels WHERE camera = ? AND coalesce(end_ms, start_ms) > ?"
    )
    return store.rows(query, (camera, since_ms))


def labels_revision(store: Store, camera: str) -> tuple[int, int]:
    """Return something that changes whenever the camera's labels do, in any process."""
    return store.rows("SELECT count(*), max(id) FROM labels WHERE camera = ?", [camera])[0]


def remove_label(store: Store, label_id: int) -> None:
    with store.writing() as db:
        if not (
            0 < label_id < _NEVER
            and db.execute("DELETE FROM labels WHERE id = ?", [label_id]).rowcount
        ):
            raise InputError(f"There is no assay or label {label_id}.")


def _label(row: Sequence[Any]) -> Label:
    number, camera, target, value, start_ms, end_ms, entered_ms, by = row
    return Label(
        id=number,
        camera=camera,
        target=target,
        value=value,
        start=from_ms(start_ms),
        end=end_ms and from_ms(end_ms),
        entered=from_ms(entered_ms),
        by=by,
    )
