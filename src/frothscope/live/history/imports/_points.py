"""Which stream each row of an assay sheet was taken from."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import permutations

import numpy as np
import pandas as pd

from frothscope.core import InputError
from frothscope.labels import one_spelling
from frothscope.live._config import Plant
from frothscope.tables import Table, fold

_POINT_HEADER = re.compile(
    r"(sampl(e|ing)[ _]?)?(stream|point|location|product|source|position)([ _]?(name|id))?|"
    r"sample[ _]?type|strom|corriente|flujo|punto( de muestreo)?|取样点|产品"
)
#: A part of the plant. One camera sees only one.
PLACE_HEADER = re.compile(r"(cell|bank|line|circuit|module)([ _]?(name|no|nr|id|number)\.?)?")
_REPEAT_HEADER = re.compile(
    r"rep(eat|licate)?\b.*|dup.*|analyst|operator|by|shift|notes?|comments?|remarks?"
)
_OTHER_WORDS = (
    r"feed|heads?|raw coal|tails?|tailings?|middlings?|rejects?|refuse|discards?|waste|underflow|"
    r"aliment\w*|cabeza|relaves?|colas?|"
    r"rejeitos?|aufgabe|berge|abgang|хвост\w*|питание"
)
_OTHER_STREAM = re.compile(rf"{_OTHER_WORDS}|原|尾|入")
_POINT_WORD = re.compile(
    rf"\b({_OTHER_WORDS}|conc?|concentr\w+|konzentrat|clean|product|standard|blank)\b|"
    r"[原尾精][矿煤]"
)
#: Streams that are sampled side by side differ by more than this; repeats and shifts do not.
_LEAST_STREAM_RATIO = 1.3
_MOST_POINTS = 50


def point_column(
    table: Table,
    columns: Sequence[str],
    chosen: str | None,
    cameras: Sequence[str],
    times: Sequence[datetime | None],
) -> str | None:
    """Return the column that tells feed from concentrate. Where that is unclear, ask."""
    if chosen:
        return None if fold(chosen) == "none" and not table.has(chosen) else table.find(chosen)
    texts = [
        c for c in columns if table.kind(c) == "text" and not _REPEAT_HEADER.fullmatch(fold(c))
    ]
    cells = {c: [fold(cell) for cell in table.text(c)] for c in columns}
    worded = [c for c in texts if all(_POINT_WORD.search(cell) for cell in cells[c] if cell)]
    headed = [c for c in columns if _POINT_HEADER.fullmatch(fold(c)) and table.kind(c) != "empty"]
    found = [c for c in worded if c in headed] or headed or worded
    samples = list(zip(cameras, times, strict=True))

    def has_several_places(column: str) -> bool:
        places = {pair for pair in zip(cameras, cells[column], strict=True) if pair[1]}
        return len(places) > len({camera for camera, _ in places})

    def may_name_points(column: str) -> bool:
        words = {word[0] for cell in cells[column] for word in _POINT_WORD.finditer(cell)}
        return (
            len(set(zip(samples, cells[column], strict=True))) > len(set(samples))
            or len(words) > 1
            or any(
                _parts_levels(table.numbers(assays), cells[column], cameras, times)
                for assays in columns
                if table.kind(assays) == "number"
            )
        )

    places = [c for c in columns if PLACE_HEADER.fullmatch(fold(c)) and c not in found]
    unclear = found[1:] or list(filter(has_several_places, places))
    if unclear := unclear or [c for c in texts if not found and may_name_points(c)]:
        raise InputError(
            f"In {table.name}, {unclear[0]!r} may tell sample points apart. Name the column of "
            'sample points, or "none" if all rows are of this froth.',
            parameter="point",
        )
    return found[0] if found else None


def _parts_levels(
    values: np.ndarray,
    names: Sequence[str],
    cameras: Sequence[str],
    times: Sequence[datetime | None],
) -> bool:
    """Whether two names recur over the same hours, and one's values lie far above the other's."""
    rows = pd.DataFrame({"camera": cameras, "name": names, "time": times, "value": values}).dropna()
    for _, own in rows[rows["name"] != ""].groupby("camera"):
        spans = own.groupby("name").agg(
            rows=("value", "size"),
            least=("value", "min"),
            most=("value", "max"),
            first=("time", "min"),
            last=("time", "max"),
        )
        recurring = spans[spans["rows"] > 1].nlargest(_MOST_POINTS, "rows").to_dict("records")
        for low, high in permutations(recurring, 2):
            is_alongside = low["first"] < high["last"] and high["first"] < low["last"]
            if is_alongside and high["least"] > _LEAST_STREAM_RATIO * abs(low["most"]):
                return True
    return False


def row_points(
    plant: Plant, table: Table, column: str, cameras: Sequence[str]
) -> Sequence[str | None]:
    """Return each row's sample point: "" for its camera's only one, and None if it lacks one."""
    cells = pd.Series(one_spelling(table.text(column)))
    points: list[str | None] = [cell or None for cell in cells]
    for camera, own in cells.groupby(np.array(cameras)):
        first, *others = sorted(set(own) - {""}) or [""]
        if not (
            others or plant.named(str(camera)).sample_point or _OTHER_STREAM.search(fold(first))
        ):
            for row in own.index:
                points[row] = ""
    return points
