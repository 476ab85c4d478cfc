"""A historian's exports, in which each tag has times of its own, as one row for each time."""

import logging
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from frothscope.core import InputError
from frothscope.tables._cells.column import Column, Header, Rows, Sheet
from frothscope.tables._cells.quality import QUALITY_HEADER, bad_rows, holds_qualities
from frothscope.tables._cells.text import clean, fold
from frothscope.tables._layout import is_counter
from frothscope.tables._limits import check_shape
from frothscope.tables._moments import read_moments
from frothscope.tables._table import Table

log = logging.getLogger(__name__)

_MOST_LONG_COLUMNS = 30
_TAG = re.compile(
    r"(pi ?|data ?)?(tag|point|item|variable|var[ _]?name|parameter|par[aá]metro|signal|sensor|"
    r"channel|attribute|metric|_?field|analyte|element|component|node)s?[ _.]?(name|id|path)?|"
    r"name|path|messstelle|тег|параметр|位号|点名|测点|标签"
)
_VALUE = re.compile(
    r"((tag|var|numeric|float|raw|avg|average|mean|reported)[ _]?)?"
    r"_?(v?value|val|result|reading|pv|(mess)?wert|valor|valeur|resultado|значение|数?值)s?"
)
_UNITS = re.compile(r"(eng(ineering)?\.?[ _]?)?units?|uom|einheit|unidad(es?)?|unité|ед.*|单位")
_DESCRIPTION = re.compile(r"desc(r.*)?|beschreibung|описание|描述")
_TIME_WORDS = re.compile(
    r"time ?stamp|date|time|zeit|fecha|hora|время|时间|(?<![^\W_])ts(?![^\W_])"
)


class _Tag(NamedTuple):
    header: Header
    cells: Column
    #: Its positions in `cells`, which are also the rows of the export.
    rows: Rows


def join_tags(table: Table, wanted: Collection[str]) -> Sheet | None:
    """Return a column for each tag, if the table is in long form or has times for each tag."""
    if len(table) < 2:
        return None
    return _from_groups(table) or _from_long_form(table, wanted) or _with_qualities(table)


def _from_long_form(table: Table, wanted: Collection[str]) -> Sheet | None:
    if not 3 <= len(table.columns) <= _MOST_LONG_COLUMNS or not (roles := _roles(table, wanted)):
        return None
    tag, value, time = roles
    names = _tag_names(table.stored(tag))
    qualities = _quality_columns(table)
    units, description = (
        next((c for c in table.columns if c != tag and pattern.fullmatch(fold(c))), None)
        for pattern in (_UNITS, _DESCRIPTION)
    )
    moments = read_moments(table, time) if time else None
    taken = {tag, value, *qualities, units, description, *(moments.columns if moments else ())}
    others = pd.DataFrame({c: table.text(c) for c in table.columns if c not in taken}, names.index)
    keys = pd.DataFrame({time: moments.times} if moments else {}, names.index)
    for name in others:  # a stream or a sample's name tells rows of one time apart
        repeats = pd.concat([keys, names], axis=1).duplicated()
        trial = pd.concat([keys, others[name], names], axis=1)
        if trial.duplicated().sum() < repeats.sum() and others[name].duplicated().any():
            keys[name] = others[name]
    if keys.empty or not (time or keys.duplicated().any()):
        return None

    def said(column: str | None, row: int) -> str:
        return table.stored(column).text_at(row) if column else ""

    cells = _without_bad(table, value, qualities)
    tags = [
        _Tag(Header(name, (said(description, rows[0]),), said(units, rows[0]) or None), cells, rows)
        for name, rows in names.groupby(names, sort=False).indices.items()
    ]
    log.info("%s is in long form: each name in %r becomes a column.", table.name, tag)
    every = np.concatenate([found.rows for found in tags])
    carried = others.drop(columns=keys.columns, errors="ignore")
    return _joined(
        table, tags, keys.iloc[every], carried.iloc[every], Header(time) if time else None
    )


def _tag_names(cells: Column) -> pd.Series:
    """Return each row's tag in its first spelling. A name may be written once for many rows."""
    texts, codes = cells.distinct()
    spellings: dict[str, str | None] = {"": None}
    return pd.Series(
        np.array([spellings.setdefault(fold(t), clean(t)) for t in texts])[codes]
    ).ffill()


def _roles(table: Table, wanted: Collection[str]) -> tuple[str, str, str | None] | None:
    """Return the columns of names, values and times, if the table is in long form."""
    tags = [c for c in table.columns if _TAG.fullmatch(fold(c)) and table.kind(c) != "empty"]
    values = [c for c in table.columns if _VALUE.fullmatch(fold(c))]
    lacking = {fold(name) for name in wanted if not table.has(name)}
    if not (values or lacking or len(table.columns) == 3):
        return None
    qualities = _quality_columns(table)
    kinds = {c: _kind(table, c) for c in table.columns if c not in qualities}
    texts, numbers, times = (
        [c for c in kinds if kinds[c] == k] for k in ("text", "number", "time")
    )
    texts = [c for c in texts if not table.holds_clocks(c)]
    holding = [
        c for c in texts if lacking and lacking & set(map(fold, table.stored(c).distinct()[0]))
    ]
    if not values and (holding or not table.sheet.has_header) and len(numbers) == 1:
        values = numbers
    if not tags and len(texts) == 1 and times and _repeats(table, times[0]):
        tags = texts
    tags = tags or holding
    tags.sort(key=lambda name: (name not in holding and name not in texts, fold(name) == "name"))
    if not (
        tags and values and (_repeats(table, tags[0]) or (times and _repeats(table, times[0])))
    ):
        return None
    if {fold(tags[0]), fold(values[0])} & set(map(fold, wanted)):  # it is asked for as it stands
        return None
    return tags[0], values[0], next(iter(times), None)


def _kind(table: Table, column: str) -> str:
    """As `Table.kind`, but Unix times and Excel's day numbers are times, if the header says so."""
    if (kind := table.kind(column)) == "number" and _TIME_WORDS.search(fold(column)):
        with suppress(InputError):
            table.times(column)
            return "time"
    return kind


def _repeats(table: Table, column: str) -> bool:
    return 1.5 * len(table.stored(column).distinct()[0]) <= len(table)


def _quality_columns(table: Table) -> list[str]:
    if table.sheet.has_header:
        return [c for c in table.columns if QUALITY_HEADER.fullmatch(fold(c))]
    return [c for c in table.columns if holds_qualities(table.stored(c))]


def _without_bad(table: Table, value: str, qualities: Sequence[str]) -> Column:
    """Return the values, with a word in place of those whose quality is not good."""
    is_bad = np.zeros(len(table), np.bool_)
    for quality in qualities:
        is_bad |= bad_rows(quality, table.stored(quality))
    cells = table.stored(value)
    return cells.with_text(is_bad, "bad quality") if is_bad.any() else cells


def _values_with_qualities(names: Sequence[str]) -> dict[str, list[str]]:
    """Return each column of values, with the columns of qualities that follow it."""
    found: dict[str, list[str]] = {}
    for name in names:
        if found and QUALITY_HEADER.fullmatch(fold(name)):
            found[next(reversed(found))].append(name)
        else:
            found[name] = []
    return found


def _with_qualities(table: Table) -> Sheet | None:
    """Read one column of times, and a value and a quality for each of several tags."""
    tags = {c: own for c, own in _values_with_qualities(table.columns).items() if own}
    # A single column such as "froth quality" is more likely a class to be learnt.
    if len(tags) < 2 or _kind(table, table.columns[0]) != "time":
        return None
    tags = {c: own for c, own in tags.items() if all(_speaks_of(q, c) for q in own)}
    columns = [_without_bad(table, name, tags.get(name, [])) for name in table.columns]
    return replace(table.sheet, columns=columns) if len(tags) > 1 else None


def _speaks_of(quality: str, value: str) -> bool:
    named = QUALITY_HEADER.fullmatch(fold(quality))
    return bool(named and fold(value).startswith(named["tag"] or ""))


def _from_groups(table: Table) -> Sheet | None:
    """Read groups of columns: a time, and the values and perhaps qualities of its tags."""
    names = table.columns
    if names[3:] and is_counter(table.stored(names[0])):
        names = names[1:]
    if len(names) < 4 or _kind(table, names[0]) not in ("time", "empty"):
        return None
    kinds = [_kind(table, name) for name in names]
    starts: list[int] = []
    for i, kind in enumerate(kinds):  # a tag that was never logged leaves both its columns empty
        is_unlogged = kinds[i : i + 2] == ["empty", "empty"] and i - 1 not in starts[-1:]
        if kind == "time" or is_unlogged or not i:
            starts.append(i)
    groups = {
        names[a]: _values_with_qualities(names[a + 1 : b])
        for a, b in pairwise([*starts, len(names)])
    }
    if len(groups) < 2 or not all(groups.values()):
        return None
    # "sampled, ash, reported, sulphur" is one sample's row, not two tags.
    is_repeated = len({re.sub(r"[\W\d_]", "", fold(time)) for time in groups}) == 1
    if names != table.columns and not is_repeated:
        return None
    tags, times, aliases = [], [], ["time"]
    for time, values in groups.items():
        stem, when = _stem(time), time
        if is_repeated and table.holds_clocks(first := next(iter(values))):
            when = first  # a date, and then its time of day
            del values[first]
        if not values or (len(values) > 1 and "text" in map(table.kind, values)):
            return None
        for value, qualities in values.items():
            is_nameless = _VALUE.fullmatch(_stem(value) or "value")
            if not (is_repeated or (len(values) == 1 and (stem in fold(value) or is_nameless))):
                return None
            header = table.header(time if is_nameless and stem else value)
            bare = re.sub(r"(?i)[ _.]value$", "", header.name)
            header = Header(header.name, (*header.aliases, bare), table.unit(value))
            cells = _without_bad(table, value, qualities)
            rows = np.flatnonzero(cells.filled)
            tags.append(_Tag(header, cells, rows))
            times.append(_group_times(table, time, when).iloc[rows] if len(rows) else None)
        aliases += [time, *table.header(time).aliases]
    of_tags = {fold(alias) for tag in tags for alias in tag.header.aliases}
    aliases = [alias for alias in aliases if fold(alias) not in of_tags]
    zones = {found.dt.tz is None for found in times if found is not None}
    if len(zones) != 1:
        return None
    log.info("%s has times for each tag, which are gathered in one column.", table.name)
    every = pd.to_datetime(pd.concat(times), utc=zones == {False})
    keys = every.to_frame("time")
    return _joined(table, tags, keys, keys[[]], Header("time", tuple(aliases)))


def _group_times(table: Table, first: str, last: str) -> pd.Series:
    """Return a group's own times, without the help of another group's columns."""
    return table.times(first) if first == last else read_moments(table, last).times


def _stem(header: str) -> str:
    """Return a header without words for time, and without the numbers given to repeated ones."""
    return _TIME_WORDS.sub("", re.sub(r"^column \d+$|\(\d+\)$|\.\d+$", "", fold(header))).strip(
        " _.-:()"
    )


def _joined(
    table: Table,
    tags: Sequence[_Tag],
    keys: pd.DataFrame,
    others: pd.DataFrame,
    time: Header | None,
) -> Sheet:
    """Give each tag a column. `keys` and `others` have a row for each tag's cells in turn."""
    samples = pd.DataFrame(
        {
            "tag": np.repeat(np.arange(len(tags)), [len(tag.rows) for tag in tags]),
            "row": np.concatenate([tag.rows for tag in tags]),
            "key": keys.groupby(list(keys), sort=time is not None).ngroup().to_numpy(),
        }
    )
    if lost := int(samples["key"].isna().sum()):
        table.note(None, f"has {lost} values without a time, which are left out.")
    samples = samples.dropna()
    # Overlapping exports repeat a sample. A second value at one time gets a second row.
    twice = samples[samples.duplicated(["tag", "key"], keep=False)]
    texts = [tags[t].cells.text_at(r) for t, r in zip(twice["tag"], twice["row"], strict=True)]
    samples = samples.drop(twice.index[twice.assign(row=texts).duplicated()])
    samples["turn"] = samples.groupby(["tag", "key"]).cumcount()
    samples["at"] = samples.groupby(["key", "turn"]).ngroup()
    firsts = samples.drop_duplicates("at").sort_values("at")
    check_shape(f"With a column for each tag, {table.name}", len(firsts), len(tags))

    shared = [c for c in others if _agrees(others[c].iloc[samples.index], samples["at"])]
    front = pd.concat([keys, others[shared if len(firsts) < len(samples) / 1.5 else []]], axis=1)
    headers = [Header(name) for name in front]
    columns = [Column(cells.iloc[firsts.index]) for _, cells in front.items()]
    by_tag = samples.groupby("tag").indices
    for number, tag in enumerate(tags):
        own = samples.iloc[by_tag.get(number, [])]
        picked = np.full(len(firsts), -1)
        picked[own["at"]] = own["row"]
        columns.append(column := tag.cells.pick(picked))
        column.row_numbers = pd.Series(table.row_numbers[own["row"]], own["at"])
        headers.append(tag.header)
    return replace(
        table.sheet,
        headers=[time or headers[0], *headers[1:]],
        columns=columns,
        row_numbers=table.row_numbers[firsts["row"]],
        is_joined=time is not None and len(keys.columns) == 1,
    )


def _agrees(cells: pd.Series, rows: pd.Series) -> bool:
    """Whether the samples that share a row also share a column's cell, which varies."""
    return bool(cells.groupby(rows.to_numpy()).nunique().max() == 1 < cells.nunique())
