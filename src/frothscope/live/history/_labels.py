"""Assays and labelled periods in the store."""

import math
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

import pandas as pd

from frothscope.core import InputError
from frothscope.labels import JoinRule
from frothscope.live._values import Label, from_ms, to_ms
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._store import Store, StoreError
from frothscope.live.history._windows import froth_span_ms, join_rules
from frothscope.tables import fold

#: The user's clock may be this far ahead.
_AHEAD_MS = 120_000
_YEAR_2000_MS = 946_684_800_000
_LONGEST_TEXT = 100
_SHEET_COLUMNS = ("camera", "time", "start", "end")
_NEVER = 2**62
_INSERT = "INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"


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


class LabelConflict(InputError):
    """Something else is stored for that time, and nobody has said what should become of it."""


@dataclass
class Written:
    """What came of some entries."""

    new: list[Label] = field(default_factory=list)
    #: The stored ones that equal an entry.
    known: list[Label] = field(default_factory=list)
    replaced: int = 0


def add_labels(
    store: Store,
    evidence: Evidence,
    entries: Sequence[LabelEntry],
    by: str,
    replace: bool | None = None,
) -> list[Label]:
    """Store all entries or none, and return them as they are now stored. See `write_labels`."""
    with store.writing() as db:
        written = write_labels(db, entries, by, replace)
    keep_evidence(store, evidence, written.new)
    return written.new + written.known


def write_labels(
    db: sqlite3.Connection,
    entries: Sequence[LabelEntry],
    by: str,
    replace: bool | None,
    import_id: int | None = None,
) -> Written:
    """Add the entries that are not stored yet. Assays of one time among them are repeats.

    A different stored value is replaced if `replace`, and kept as a repeat if that is False.
    With None, `LabelConflict` is raised.
    """
    samples: dict[tuple[object, ...], list[LabelEntry]] = {}
    for entry in entries:
        with _placed(entry):
            entry = _checked(entry)
        sample = (entry.camera, entry.target.lower(), entry.start, entry.end)
        samples.setdefault((*sample, entry.end and entry.value), []).append(entry)
    written, own_ids, now_ms = Written(), set[int](), round(time.time() * 1000)
    conflicts: list[str] = []
    for first, *repeats in samples.values():
        lacking, others = [first] if first.end else [first, *repeats], []
        with _placed(first):
            for stored in _meeting(db, first):
                if same := next((one for one in lacking if _is_same(one, stored)), None):
                    lacking.remove(same)
                    written.known.append(stored)
                    own_ids.add(stored.id)
                else:
                    others.append(stored)
            if own := next((stored for stored in others if stored.id in own_ids), None):
                raise InputError(f"The period overlaps the one labelled {_told(own, first)}.")
        if others and lacking and (replace is None or (first.end and not replace)):
            conflicts.append(_conflict(lacking[0], others))
            continue
        for other in others if lacking and replace else ():
            _set_aside(db, other.id, import_id)
            written.replaced += 1
        for one in lacking:
            times_ms = to_ms(one.start), one.end and to_ms(one.end), now_ms
            row = (one.camera, one.target, one.value, *times_ms, by[:_LONGEST_TEXT], import_id)
            written.new.append(label_of((db.execute(_INSERT, row).lastrowid, *row)))
            own_ids.add(written.new[-1].id)
    if conflicts:
        more = f" {len(conflicts) - 1} more differ from what is stored." if conflicts[1:] else ""
        raise LabelConflict(conflicts[0] + more, parameter="replace")
    return written


def restore_labels(db: sqlite3.Connection, import_id: int) -> None:
    """Bring back what an import replaced, but for periods whose place has been taken since."""
    query = "SELECT * FROM replaced_labels WHERE replaced_by = ?"
    for row in db.execute(query, [import_id]).fetchall():
        if not ((label := label_of(row)).end and _meeting(db, label)):
            db.execute(_INSERT, row[1:])
    db.execute("DELETE FROM replaced_labels WHERE replaced_by = ?", [import_id])


def keep_evidence(store: Store, evidence: Evidence, labels: Sequence[Label]) -> None:
    """Keep the clips of the labels' froth."""
    for camera in {label.camera for label in labels}:
        rules = [JoinRule()]
        with suppress(StoreError):  # the labels are stored, and must not be called refused
            rules = join_rules(store, camera)
        own = [
            (to_ms(one.start), to_ms(one.end) if one.end else None)
            for one in labels
            if one.camera == camera
        ]
        evidence.keep(camera, [froth_span_ms(rule, *times) for times in own for rule in rules])


@contextmanager
def _placed(entry: LabelEntry) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise (error.at(entry.place) if entry.place else error) from None


def _checked(entry: LabelEntry) -> LabelEntry:
    start_ms, end_ms = to_ms(entry.start), to_ms(entry.end) if entry.end else None
    target = _text(entry.target, "target")
    if fold(target) in _SHEET_COLUMNS:
        raise InputError(f"A target cannot be called {target}.")
    if max(start_ms, end_ms or 0) > time.time() * 1000 + _AHEAD_MS:
        latest = max(entry.start, entry.end or entry.start)
        raise InputError(f"{_when(latest)} is in the future. Check the time and zone.")
    if start_ms < _YEAR_2000_MS:
        raise InputError(f"{_when(entry.start)} is too long ago. Check the year.")
    value: float | str
    if end_ms is None:
        if isinstance(entry.value, str) or not math.isfinite(entry.value):
            raise InputError(f"An assay must be a number, not {entry.value!r:.60}.")
        value = float(entry.value)
        if target.lower().endswith("_pct") and not 0 <= value <= 100:
            raise InputError(f"{target} must be from 0 to 100, not {value:g}.")
    else:
        value = _text(str(entry.value), "label")
        if end_ms <= start_ms:
            raise InputError("The period must end after it starts.")
    start = from_ms(start_ms, entry.start.tzinfo or UTC)  # messages speak in the user's zone
    end = None if end_ms is None else from_ms(end_ms)
    return LabelEntry(entry.camera, target, value, start, end, entry.place)


def _meeting(db: sqlite3.Connection, entry: LabelEntry | Label) -> list[Label]:
    """Return the stored assays of the same time, or the stored periods that overlap."""
    own = "SELECT * FROM labels WHERE camera = ?1 AND target = ?2"
    key = (entry.camera, entry.target)
    first = db.execute(f"{own} LIMIT 1", key).fetchone()
    if first and (label_of(first).end is None) != (entry.end is None):
        raise InputError(f"{entry.target} already holds {'numbers' if entry.end else 'classes'}.")
    if entry.end is None:
        rows = db.execute(f"{own} AND start_ms = ?3", (*key, to_ms(entry.start)))
        return list(map(label_of, rows))
    # Periods never overlap, so that their ends are in the order of their starts.
    rows = db.execute(f"{own} AND start_ms < ?3 ORDER BY start_ms DESC", (*key, to_ms(entry.end)))
    with closing(rows):
        return list(
            takewhile(lambda one: (one.end or one.start) > entry.start, map(label_of, rows))
        )


def _is_same(entry: LabelEntry, stored: Label) -> bool:
    return (entry.value, entry.start, entry.end) == (stored.value, stored.start, stored.end)


def _conflict(entry: LabelEntry, others: list[Label]) -> str:
    place = f"{entry.place}: " if entry.place else ""
    if entry.end:
        told = " and ".join(_told(other, entry) for other in others[:3])
        told += " and more" * (len(others) > 3)
        return f"{place}The period overlaps {told}. Replace that whole, or change the times."
    values = " and ".join(f"{other.value:g}" for other in others)
    return (
        f"{place}{entry.target} of that sample time is already stored as {values}. Replace that, "
        f"or keep {entry.value:g} beside it as a repeat."
    )


def _told(period: Label, entry: LabelEntry) -> str:
    return f"{period.value!r} from {_when(period.start.astimezone(entry.start.tzinfo))}"


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} (UTC{moment.isoformat()[-6:]})"


def _set_aside(db: sqlite3.Connection, label_id: int, import_id: int | None) -> None:
    row = db.execute("SELECT * FROM labels WHERE id = ?", [label_id]).fetchone()
    db.execute("DELETE FROM labels WHERE id = ?", [label_id])
    if import_id:
        db.execute(f"INSERT INTO replaced_labels VALUES (?{', ?' * 8})", (import_id, *row[1:]))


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
        "AND coalesce(end_ms, start_ms) >= ?3 AND start_ms < ?4 "
        "ORDER BY start_ms DESC, id DESC LIMIT ?5",
        (camera, target, start_ms, end_ms, max(most, 0)),
    )
    return [label_of(row) for row in reversed(rows)]


def labels_table(store: Store, camera: str) -> pd.DataFrame:
    """Return all of a camera's labels, oldest first. `label_of` takes one of its rows."""
    rows = store.rows("SELECT * FROM labels WHERE camera = ? ORDER BY start_ms, id", [camera])
    columns = [
        "id",
        "camera",
        "target",
        "value",
        "start_ms",
        "end_ms",
        "entered_ms",
        "by",
        "import",
    ]
    return pd.DataFrame(rows, columns=columns, dtype=object)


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


def label_of(row: Sequence[Any]) -> Label:
    number, camera, target, value, start_ms, end_ms, entered_ms, by, import_id = row
    return Label(
        id=number,
        camera=camera,
        target=target,
        value=value,
        start=from_ms(start_ms),
        end=end_ms and from_ms(end_ms),
        entered=from_ms(entered_ms),
        by=by,
        import_id=import_id,
    )
