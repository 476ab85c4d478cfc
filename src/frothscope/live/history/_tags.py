"""Tags and advice in the store. A reading's own stand under its time; more stand between."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Literal

import pandas as pd

from frothscope.live._values import Advice
from frothscope.live.history._readings import layouts, named_numbers, timestamp_text


def numbers_table(
    db: sqlite3.Connection,
    table: Literal["readings", "tags"],
    camera: str,
    span_ms: tuple[int, int],
    *,
    names: Sequence[str] | None = None,
    every_ms: int = 0,
    most: int = -1,
) -> pd.DataFrame:
    """Return tags, or the quantities of usable readings, by their time in milliseconds."""
    usable = "AND is_usable" if table == "readings" else ""
    rows = db.execute(
        f"SELECT min(time_ms), layout, numbers FROM {table} WHERE camera = ? AND time_ms >= ? "
        f"AND time_ms < ? {usable} GROUP BY time_ms / ? LIMIT ?",
        (camera, *span_ms, max(every_ms, 1), most),
    )
    return named_numbers(layouts(db), rows, names)


def stored_span_ms(
    db: sqlite3.Connection, camera: str, span_ms: tuple[int, int]
) -> tuple[int, int]:
    """Return a range, narrowed to the times at which tags were stored."""
    first_ms, last_ms = db.execute(
        "SELECT min(time_ms), max(time_ms) FROM tags "
        "WHERE camera = ? AND time_ms >= ? AND time_ms < ?",
        (camera, *span_ms),
    ).fetchone()
    return span_ms if first_ms is None else (first_ms, last_ms + 1)


def tags_table(
    db: sqlite3.Connection, camera: str, span_ms: tuple[int, int], every_ms: int, most: int
) -> pd.DataFrame:
    table = numbers_table(db, "tags", camera, span_ms, every_ms=every_ms, most=most)
    places = {"camera": camera, "timestamp": list(map(timestamp_text, table.index))}
    return pd.DataFrame(places).join(table.reset_index(drop=True))


def stored_advice(
    db: sqlite3.Connection, camera: str, span_ms: tuple[int, int], every_ms: int = 0, most: int = -1
) -> dict[int, Advice]:
    """Return the advice as it was served, by its time in milliseconds."""
    rows = db.execute(
        "SELECT min(time_ms), advice FROM tags WHERE camera = ? AND time_ms >= ? AND time_ms < ? "
        "AND advice IS NOT NULL GROUP BY time_ms / ? LIMIT ?",
        (camera, *span_ms, max(every_ms, 1), most),
    )
    return {time_ms: Advice(**json.loads(text)) for time_ms, text in rows}


def advice_table(
    db: sqlite3.Connection, camera: str, span_ms: tuple[int, int], every_ms: int, most: int
) -> pd.DataFrame:
    return pd.DataFrame(
        {"camera": camera, "timestamp": timestamp_text(time_ms)}
        | advice.model_dump(include={"status", "reason", "action"})
        | {Advice.series(name): value for name, value in advice.settings.items()}
        for time_ms, advice in stored_advice(db, camera, span_ms, every_ms, most).items()
    )
