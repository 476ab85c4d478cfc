"""Readings in the store: writing them with their roll-ups, and finding them again."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.analysis import Provenance, descriptor_columns
from frothscope.core import UNUSABLE, Flag
from frothscope.live._values import Advice, Estimate, from_ms
from frothscope.live.history._store import Store

#: Roll-ups hold, for each number, its count, mean, least and greatest in steps of these lengths.
ROLLUP_STEPS_S = (60, 600, 3600, 21600)
#: These wrap at 360, so the mean of 359 and 1 is 0.
_ANGLES = ("direction_deg", "circular_hue_deg")


@dataclass(frozen=True)
class Layout:
    """What the numbers of some readings mean. That of tags has no recipe and no setup."""

    camera: str
    recipe: str
    setup: str
    columns: Sequence[str]
    #: The numbers of the estimates, or the advised settings, which follow those of the columns.
    estimated: Sequence[str]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.columns, *self.estimated)

    @cached_property
    def content(self) -> str:
        return json.dumps(astuple(self))

    @cached_property
    def provenance(self) -> Provenance:
        return Provenance.from_cell(self.setup, self.recipe)

    @cached_property
    def descriptors(self) -> list[str]:
        return descriptor_columns(self.provenance.setup.recipe) if self.recipe else []


@dataclass(frozen=True)
class Batch:
    """Readings in order of time, alike but for their times and numbers.

    While a camera gives no readings, `numbers` has no rows, and only the tags are stored.
    """

    layout: Layout
    times_ms: NDArray[np.int64]
    numbers: NDArray[np.float64]
    flags: frozenset[Flag] = frozenset()
    frame: int = 0
    time_s: float = 0.0
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    descriptors: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    tag_layout: Layout | None = None
    tag_numbers: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    advice: Advice | None = None

    @property
    def size_bytes(self) -> int:
        arrays = (self.numbers, self.descriptors, self.tag_numbers)
        return sum(array.nbytes for array in arrays) + 3000  # with Python's own objects


def layouts(db: sqlite3.Connection) -> dict[int, Layout]:
    return {
        number: Layout(*json.loads(text)) for number, text in db.execute("SELECT * FROM layouts")
    }


def insert(db: sqlite3.Connection, *batches: Batch) -> None:
    """Add readings and their tags, and fold the usable ones into the roll-ups.

    The batches share their layouts, and come in order of time.
    """
    layout, tag_layout = batches[0].layout, batches[0].tag_layout
    if tag_layout:
        number = _layout_id(db, tag_layout)
        new = [one for one in batches if _insert_tags(db, one, number)]
        _roll_up(db, tag_layout, [(one.times_ms, one.tag_numbers) for one in new])
    if readings := [one for one in batches if len(one.numbers)]:
        number = _layout_id(db, layout)
        for batch in readings:
            _insert_readings(db, batch, number)
        usable = (one for one in readings if not one.flags & UNUSABLE)
        _roll_up(db, layout, [(one.times_ms, one.numbers) for one in usable])


def _insert_readings(db: sqlite3.Connection, batch: Batch, layout: int) -> None:
    camera, is_usable = batch.layout.camera, not batch.flags & UNUSABLE
    estimates = {name: e.model_dump(exclude_defaults=True) for name, e in batch.estimates.items()}
    flags = " ".join(sorted(batch.flags))
    shared = (layout, is_usable, flags, batch.frame, batch.time_s, json.dumps(estimates))
    times_ms = batch.times_ms.tolist()
    db.executemany(
        "INSERT OR IGNORE INTO readings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (camera, time_ms, *shared, numbers.tobytes())
            for time_ms, numbers in zip(times_ms, batch.numbers.astype("<f8"), strict=True)
        ),
    )
    if np.isfinite(batch.descriptors).any():
        db.executemany(
            "INSERT OR IGNORE INTO descriptors VALUES (NULL, ?, ?, ?)",
            ((camera, time_ms, batch.descriptors.astype("<f4").tobytes()) for time_ms in times_ms),
        )


def _insert_tags(db: sqlite3.Connection, batch: Batch, layout: int) -> bool:
    """Return whether they were new."""
    advice = batch.advice and batch.advice.model_dump_json(exclude_defaults=True)
    rows = batch.tag_numbers.astype("<f8")
    added = db.executemany(
        "INSERT OR IGNORE INTO tags VALUES (NULL, ?, ?, ?, ?, ?)",
        (
            (batch.layout.camera, time_ms, layout, advice, numbers.tobytes())
            for time_ms, numbers in zip(batch.times_ms.tolist(), rows, strict=True)
        ),
    )
    return added.rowcount > 0


def _layout_id(db: sqlite3.Connection, layout: Layout) -> int:
    db.execute("INSERT OR IGNORE INTO layouts (content) VALUES (?)", [layout.content])
    return db.execute("SELECT id FROM layouts WHERE content = ?", [layout.content]).fetchone()[0]


def _roll_up(db: sqlite3.Connection, of: Layout, parts: Sequence[tuple[NDArray, NDArray]]) -> None:
    """Fold in rows, which come as parts of (times, numbers)."""
    if not (parts and of.names):
        return
    times_ms, numbers = map(np.concatenate, zip(*parts, strict=True))
    camera, names, layout = of.camera, of.names, _layout_id(db, of)
    for step_s in ROLLUP_STEPS_S:
        steps, folded = merged(times_ms // (step_s * 1000), summaries(numbers), names)
        for step, summary in zip(steps.tolist(), folded, strict=True):
            key = (camera, step_s, step * step_s * 1000, layout)
            where = "camera = ? AND step_s = ? AND time_ms = ? AND layout = ?"
            if old := db.execute(f"SELECT numbers FROM rollups WHERE {where}", key).fetchone():
                both = np.stack([np.frombuffer(old[0], "<f4").reshape(4, -1), summary])
                summary = merged(np.zeros(2, np.int64), both, names)[1][0]
            db.execute(
                "INSERT INTO rollups VALUES (NULL, ?, ?, ?, ?, ?) "
                "ON CONFLICT (camera, step_s, time_ms, layout) DO UPDATE SET numbers = ?5",
                (*key, summary.astype("<f4").tobytes()),
            )


def summaries(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return single readings as (rows, 4, numbers): count, mean, least and greatest."""
    return np.stack([np.isfinite(numbers), numbers, numbers, numbers], axis=1)


def merged(
    steps: NDArray[np.int64], parts: NDArray[Any], names: Sequence[str]
) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Merge the summaries of each step. `steps` must be sorted."""
    distinct, firsts = np.unique(steps, return_index=True)
    counts, means, lows, highs = parts.astype(float).transpose(1, 0, 2)
    total = np.add.reduceat(counts, firsts)
    with np.errstate(invalid="ignore"):
        mean = np.add.reduceat(np.nan_to_num(means) * counts, firsts) / total
    angles = [i for i, name in enumerate(names) if name in _ANGLES]
    arrows = np.exp(1j * np.radians(np.nan_to_num(means[:, angles]))) * counts[:, angles]
    turned = np.angle(np.add.reduceat(arrows, firsts), deg=True) % 360
    mean[:, angles] = np.where(total[:, angles] > 0, turned, np.nan)
    extremes = np.fmin.reduceat(lows, firsts), np.fmax.reduceat(highs, firsts)
    return distinct, np.stack([total, mean, *extremes], axis=1)


def reading_ids(
    db: sqlite3.Connection, camera: str, start_ms: int, end_ms: int, every_ms: int, most: int
) -> list[int]:
    """Return up to `most` readings from `start_ms` up to `end_ms`: the first in each `every_ms`."""
    rows = db.execute(
        "SELECT id, min(time_ms) FROM readings WHERE camera = ? AND time_ms >= ? AND time_ms < ? "
        "GROUP BY time_ms / ? LIMIT ?",
        (camera, start_ms, end_ms, max(every_ms, 1), most),
    )
    return [row[0] for row in rows]


def readings_table(db: sqlite3.Connection, ids: Iterable[int]) -> pd.DataFrame:
    """Return readings as `analyze` lays them out, with `camera` first and as their `source`.

    Each has the tags that its models were given.
    """
    rows = db.execute(
        "SELECT r.layout, time_ms, frame, time_s, flags, r.numbers, d.numbers, t.layout, t.numbers "
        "FROM readings AS r LEFT JOIN descriptors AS d USING (camera, time_ms) "
        "LEFT JOIN tags AS t USING (camera, time_ms) "
        "WHERE r.id IN (SELECT value FROM json_each(?))",
        [json.dumps(list(ids))],
    )
    groups: dict[int, list[Any]] = {}
    for row in rows:
        groups.setdefault(row[0], []).append(row[1:])
    known = layouts(db)
    parts = [_table(known, known[number], members) for number, members in groups.items()]
    table = pd.concat(parts).sort_values(["camera", "timestamp"], ignore_index=True)
    return table[[*table.columns.drop("setup"), "setup"]]


def _table(known: Mapping[int, Layout], layout: Layout, rows: list[Any]) -> pd.DataFrame:
    times_ms, frames, times_s, flags, numbers, descriptors, *tags = zip(*rows, strict=True)
    tagged = (row for row in zip(range(len(rows)), *tags, strict=True) if row[1])
    places = {
        "camera": layout.camera,
        "source": layout.camera,
        "recipe": layout.recipe,
        "frame": frames,
        "time_s": times_s,
        "timestamp": [timestamp_text(time_ms) for time_ms in times_ms],
        "flags": flags,
        "setup": layout.setup,
    }
    values = np.frombuffer(b"".join(numbers), "<f8").reshape(len(rows), -1)
    absent = np.full(len(layout.descriptors), np.nan, "<f4").tobytes()
    vectors = np.frombuffer(b"".join(blob or absent for blob in descriptors), "<f4")
    parts = [
        pd.DataFrame(places),
        pd.DataFrame(values[:, : len(layout.columns)], columns=layout.columns),
        named_numbers(known, tagged).reindex(range(len(rows))),
        pd.DataFrame(vectors.reshape(len(rows), len(absent) // 4), columns=layout.descriptors),
    ]
    return pd.concat(parts, axis=1)


def named_numbers(
    known: Mapping[int, Layout],
    rows: Iterable[tuple[int, int, bytes]],
    names: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Return rows of (key, layout, numbers) by their keys: their layouts' columns, or `names`."""
    parts = []
    for number, run in groupby(rows, itemgetter(1)):
        layout = known[number]
        wanted = [name for name in layout.columns if names is None or name in names]
        places = np.array([layout.columns.index(name) for name in wanted], np.intp)
        picked = {key: np.frombuffer(blob, "<f8")[places] for key, _, blob in run}
        parts.append(pd.DataFrame(np.array(list(picked.values())), list(picked), wanted))
    table = pd.concat(parts) if parts else pd.DataFrame(index=np.empty(0, np.int64))
    return table if names is None else table.reindex(columns=names)


def tags_at(db: sqlite3.Connection, camera: str, time_ms: int) -> dict[str, float]:
    """Return the tags of the reading of that time."""
    row = db.execute(
        "SELECT content, numbers FROM tags JOIN layouts ON layout = layouts.id "
        "WHERE camera = ? AND time_ms = ?",
        (camera, time_ms),
    ).fetchone()
    names = Layout(*json.loads(row[0])).columns if row else ()
    return dict(zip(names, np.frombuffer(row[1] if row else b"", "<f8"), strict=False))


def timestamp_text(time_ms: int) -> str:
    return from_ms(time_ms).isoformat(timespec="milliseconds")


def reading_before(
    db: sqlite3.Connection, camera: str, time_ms: float
) -> tuple[int, int, bool, bytes] | None:
    """Return the time, layout, usability and numbers of the last reading up to a time."""
    return db.execute(
        "SELECT time_ms, layout, is_usable, numbers FROM readings "
        "WHERE camera = ? AND time_ms <= ? ORDER BY time_ms DESC LIMIT 1",
        (camera, time_ms),
    ).fetchone()


def stored_estimates(store: Store, camera: str, start_ms: int, end_ms: int) -> list[dict]:
    """Return each reading's estimates, by target."""
    rows = store.rows(
        "SELECT estimates FROM readings WHERE camera = ? AND time_ms BETWEEN ? AND ?",
        (camera, start_ms, end_ms),
    )
    return [json.loads(text) for [text] in rows]
