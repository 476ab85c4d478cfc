"""Which labelled rows are not independent of each other, and so stay on one side of a split."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope import labels
from frothscope.core import InputError
from frothscope.labels import JoinRule, Samples
from frothscope.models import Floats
from frothscope.prediction._rows import Rows
from frothscope.tables import fold

MIN_GROUPS = 4

Texts = NDArray[np.object_]

# test07_a, test07b, test07 (2), test07_rep2; but not normal07.
_MARKED_ENDING = re.compile(
    r"(.*\d.*?)(?:[ _.-]*(?:rep(?:licate|eat)?|dup|take|part|clip|video)[ _.-]*\d{0,3}"
    r"|[ _.-]+r\d{1,2}|[ _.-]*\(\d{1,2}\)|(?:[ _.-]+|(?<=\d))[a-z])"
)
# test07-2, test07_left; but not test_07. It may as well be a dose, as in c20_10.
_ANY_ENDING = re.compile(r"(.*\d.*?)[ _.-]+[^\W_]+")
_WORD = re.compile(r"\d+|[^\W\d_]+")
_TEST_HEADER = re.compile(
    r"(test|run|sample|batch|trial|experiment)[ _]?(id|no\.?|nr|number|name|#)?"
)
_ORDER_HEADER = re.compile(r"(.*[ _])?(order|sequence)")
_CLOCK_HEADER = re.compile(r"(elapsed|time|hour|minute|day)s?([ _]\W*[a-z]{1,7}\W*)?")


@dataclass(frozen=True)
class Groups:
    """A name for each row, and what the names stand for."""

    names: Texts
    by: str
    note: str = ""


class _Sign(NamedTuple):
    """Something that may tell one test from another."""

    words: str
    #: Per recording or label; "" where it has none.
    keys: list[str]
    #: Whether people write this to mean replicates, and seldom anything else.
    is_plain: bool = False


def times_seen_s(rows: Rows, samples: Samples, rule: JoinRule, values: Floats) -> Floats | None:
    """Return when each row's froth was seen, or its place in time, if most labelled rows tell."""
    table, sheet = rows.table, samples.sheet

    def per_row(of_sheet: Floats) -> Floats:
        firsts = pd.Series(of_sheet).groupby(samples.of_sheet_row).min()
        return firsts.drop(-1, errors="ignore").reindex(samples.of_row).to_numpy()

    def own() -> Floats | None:
        times = labels.row_times(table, rule)
        return times.seconds if times else None

    def dated() -> Floats | None:
        column = next(iter(labels.dated_columns(sheet)), None)
        return per_row(labels.read_times(sheet, column, rule.time_zone).seconds) if column else None

    def numbered() -> Floats | None:
        column = next((c for c in sheet.columns if _ORDER_HEADER.fullmatch(fold(c))), None)
        return per_row(sheet.numbers(column)) if column else None

    def clocked() -> Floats | None:
        """The rows of a few long recordings, or of a log, stand in order of time."""
        column = next((c for c in table.columns if _CLOCK_HEADER.fullmatch(fold(c))), None)
        steps = np.diff(table.numbers(column)) if column else np.empty(0)
        is_log = (steps < 0).sum() + 1 < MIN_GROUPS <= (steps > 0).sum()
        return np.arange(len(table), dtype=float) if is_log else None

    known = np.isfinite(values)
    for read in (own, dated, numbered, clocked):
        with suppress(InputError):  # nobody asked for these times, so they need not be readable
            if (times_s := read()) is not None:
                told_s = times_s[known & np.isfinite(times_s)]
                if 2 * len(told_s) > known.sum() and np.ptp(told_s) > 0:
                    return np.nan_to_num(times_s, nan=told_s.max())
    return None


def named_groups(rows: Rows, samples: Samples, column: str, values: Floats) -> Groups:
    """Return the groups of a column that the user named."""
    names = _column_texts(rows, samples, column)
    if (empty := np.flatnonzero(np.isfinite(values) & (names == ""))).size:
        sheet_row = np.argmax(samples.of_sheet_row == samples.of_row[empty[0]])
        raise InputError(f"{samples.sheet.place(int(sheet_row))} has a label but no {column!r}.")
    return Groups(names, column)


def found_groups(
    rows: Rows,
    samples: Samples,
    values: Floats,
    label_names: Texts,
    seen_s: Floats | None,
    *,
    is_class: bool,
) -> Groups:
    """Return the recordings, or else the labels, with the replicates of one test put together.

    Splitting replicates would score memory, not skill.
    """
    known, is_series = np.isfinite(values), samples.times_s is not None
    if is_series and samples.how != "name":
        return Groups(label_names, "label")
    sources = rows.sources
    if sources is None or (samples.how == "interval" and len(set(sources[known])) < MIN_GROUPS):
        names, unit = label_names, "label"
    else:
        names, unit = sources, "recording"
    if not known.any():
        return Groups(names, unit)

    table = pd.DataFrame({"value": values, "seen_s": 0.0 if seen_s is None else seen_s})
    units = (
        table[known]
        .reset_index(names="row")
        .groupby(names[known], sort=False)
        .agg(
            row=("row", "first"),
            value=("value", "first"),
            values=("value", "nunique"),
            seen_s=("seen_s", "min"),
        )
        .sort_values("seen_s", kind="stable")
    )
    heads = np.arange(len(units))
    causes: list[str] = []
    for sign in _signs(rows, samples, units, unit):
        joined = _joined(heads, sign.keys)
        if _is_of_tests(joined, heads, units["value"], is_class=is_class, is_plain=sign.is_plain):
            heads, causes = joined, [*causes, sign.words]
    if not is_class and (units["values"] == 1).all():
        equal = _value_keys(units["value"].to_numpy(), seen_s is not None, is_series=is_series)
        if MIN_GROUPS <= len(set(joined := _joined(heads, equal))) < len(set(heads)):
            heads, causes = joined, [*causes, "the same target value"]
    if not causes:
        return Groups(names, unit)
    tests = pd.Series(units.index[heads], units.index)
    what = "Recordings" if unit == "recording" else "Rows"
    return Groups(
        np.where(known, tests.reindex(names).to_numpy(object), names),
        "test",
        f"{what} with {' or '.join(dict.fromkeys(causes))} stay together, unless you name a group.",
    )


def _signs(rows: Rows, samples: Samples, units: pd.DataFrame, unit: str) -> Iterator[_Sign]:
    if unit == "recording":
        yield from _signs_in_names(units["seen_s"])
    for column in samples.sheet.columns:
        if _TEST_HEADER.fullmatch(fold(column)):
            with suppress(InputError):  # it differs within a recording, so it names no test
                keys = _column_texts(rows, samples, column)[units["row"]]
                yield _Sign(f"one {column!r}", list(keys))


def _signs_in_names(seen_s: pd.Series) -> Iterator[_Sign]:
    """`seen_s` is each recording's time by its name, or zero."""
    names = list(seen_s.index)
    paths = [re.sub(r"\.[a-z]\w{1,4}$", "", fold(name).replace("\\", "/")) for name in names]
    parts = [path.rpartition("/") for path in paths]
    for ending in (_MARKED_ENDING, _ANY_ENDING):
        keys = [
            f"{folder}/{found[1] if (found := ending.fullmatch(stem)) else stem}"
            for folder, _, stem in parts
        ]
        yield _Sign("one name but for its ending", keys, is_plain=ending is _MARKED_ENDING)
    yield _Sign("one folder", [folder for folder, _, _ in parts])
    words = [_WORD.findall(path) for path in paths]
    for place in range(max(map(len, words))):
        keys = [" ".join(own[:place] + own[place + 1 :]) for own in words]
        offsets_s = seen_s - seen_s.groupby(np.array(keys)).transform("mean")
        if offsets_s.var() <= 0.1 * seen_s.var():  # the same hour of another day is no replicate
            yield _Sign("one name but for a word or number", keys)


def _is_of_tests(
    heads: NDArray[np.intp],
    before: NDArray[np.intp],
    values: pd.Series,
    *,
    is_class: bool,
    is_plain: bool,
) -> bool:
    """Whether these larger groups are tests, and not days, doses or classes."""
    count = len(set(heads))
    if not (2 if is_plain else MIN_GROUPS) <= count < len(set(before)):
        return False
    # A few groups may be the levels of a dose, and holding those out would be unfair.
    are_few = count < (MIN_GROUPS if is_plain else 2 * MIN_GROUPS)
    if is_class:
        groups_before, groups = (
            pd.Series(names).groupby(values.to_numpy()).nunique() for names in (before, heads)
        )
        is_pure = values.groupby(heads).nunique().max() == 1
        return bool(is_pure and (groups >= groups_before.clip(upper=3)).all())
    scatter = ((values - values.groupby(heads).transform("mean")) ** 2).sum() / (len(heads) - count)
    return bool(scatter <= (0.1 if are_few else 0.75 if is_plain else 0.5) * values.var())


def _value_keys(values: Floats, is_in_order: bool, *, is_series: bool) -> Floats:
    """Return keys that equal labels share. A label that wanders meets its old values by chance."""
    is_new = np.diff(values, prepend=np.nan) != 0
    centred = values[is_new] - values[is_new].mean()
    wanders = centred[1:] @ centred[:-1] > 1.5 * centred @ centred / np.sqrt(len(centred))
    if is_series or (is_in_order and wanders):
        return np.cumsum(is_new, dtype=float)
    return values


def _joined(heads: NDArray[np.intp], keys: list[str] | Floats) -> NDArray[np.intp]:
    """Return each unit's first relative, once those with a key in common are related as well."""
    shared = pd.Series(keys).replace("", None)
    while True:
        by_key = pd.Series(heads).groupby(shared).transform("min").fillna(pd.Series(heads))
        joined = by_key.groupby(heads).transform("min").to_numpy(np.intp)
        if np.array_equal(joined, heads):
            return heads
        heads = joined


def _column_texts(rows: Rows, samples: Samples, column: str) -> Texts:
    if rows.table.has(column):
        return labels.one_spelling(rows.table.text(column))
    return np.append(labels.sample_texts(samples, column), "")[samples.of_row]
