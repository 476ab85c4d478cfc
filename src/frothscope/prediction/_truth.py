"""What the labels say of each row, and which rows belong together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from frothscope import labels
from frothscope.labels import JoinRule, Samples
from frothscope.models import Floats
from frothscope.prediction._groups import Texts, found_groups, named_groups, times_seen_s
from frothscope.prediction._rows import Rows


@dataclass(frozen=True)
class Truth:
    """What the labels say of each row."""

    #: The number, or the class's code; NaN where a row has no label.
    values: Floats
    classes: tuple[str, ...] | None
    #: Rows of one label share a name; so do rows that a split must keep together.
    label_names: Texts
    group_names: Texts
    grouped_by: str
    notes: list[str]
    #: When each row was seen, where the labels are no time series and yet have times.
    seen_s: Floats | None = None


def read_truth(
    rows: Rows, samples: Samples, rule: JoinRule, target: str, *, is_class: bool, group: str | None
) -> Truth:
    """Give each row its label, and decide which rows are one label and which one group."""
    notes: list[str] = []
    classes = None
    if is_class:
        texts = labels.sample_texts(samples, target)
        classes = tuple(sorted(set(texts[samples.of_row[samples.of_row >= 0]]) - {""}))
        values = pd.Series(texts).map({name: i for i, name in enumerate(classes)}).to_numpy(float)
    else:
        values = labels.sample_numbers(samples, target)
        notes += labels.suspect_assays(samples, target)
        if samples.times_s is not None and samples.how != "name":
            held = labels.is_held(values, samples.times_s)
            values = np.where(held, np.nan, values)
            notes += [
                f"{held.sum()} values only repeat the assay before them, and are not labels."
            ] * bool(held.any())
    values = np.append(values, np.nan)[samples.of_row]

    sheet_rows = pd.Series(np.arange(len(samples.sheet))).groupby(samples.of_sheet_row).min()
    places = sheet_rows.map(samples.sheet.place).astype(object).reindex(samples.of_row).to_numpy()
    sources = rows.sources
    label_names = sources if samples.how == "name" and sources is not None else places
    known = np.isfinite(values)
    if samples.how == "name" and sources is not None:
        if blank := sorted(set(sources[(samples.of_row >= 0) & ~known])):
            notes.append(f"The sheet has no {target!r} for {labels.listed(blank)}.")
        repeats = np.bincount(samples.of_sheet_row[samples.of_sheet_row >= 0]) > 1
        if not is_class and (twice := sorted(set(sources[known & repeats[samples.of_row]]))):
            notes.append(f"Repeated rows are averaged for {labels.listed(twice)}.")
    notes += _without_time(samples, target)
    is_series = samples.times_s is not None
    seen_s = samples.row_times_s if is_series else times_seen_s(rows, samples, rule, values)
    groups = (
        named_groups(rows, samples, group, values)
        if group
        else found_groups(rows, samples, values, label_names, seen_s, is_class=is_class)
    )
    notes += filter(None, [groups.note])
    if samples.how == "row" and not is_series:
        # A label that is copied down the rows of its group counts once.
        keys = [groups.names if group or sources is None else sources, values]
        if (
            not group
            and sources is None
            and 2 * (np.diff(values[known]) == 0).sum() < known.sum() - 1
        ):
            keys.append(np.cumsum(np.diff(values, prepend=np.nan) != 0))
        firsts = pd.Series(places).groupby(keys, dropna=False).transform("first")
        label_names = firsts.to_numpy(object)
    return Truth(
        values, classes, label_names, groups.names, groups.by, notes, None if is_series else seen_s
    )


def _without_time(samples: Samples, target: str) -> list[str]:
    """Count the labels that a time series cannot place."""
    if samples.times_s is None:
        return []
    sheet = samples.sheet
    is_timed = np.isfinite(np.append(samples.times_s, np.nan)[samples.of_sheet_row])
    is_lost = ~is_timed & (sheet.text(sheet.find(target)) != "")
    if samples.how == "name":  # a row that names no recording has a note of its own
        is_lost &= samples.of_sheet_row >= 0
    if not is_lost.any():
        return []
    numbers = labels.listed([str(number) for number in sheet.row_numbers[is_lost]], 6)
    return [f"{is_lost.sum()} labels have no time, and are left out: {sheet.name} row {numbers}."]
