"""What the labels say of each row, and which rows belong together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope import labels
from frothscope.core import InputError
from frothscope.labels import Samples
from frothscope.models import Floats
from frothscope.prediction._rows import Rows

MIN_GROUPS = 4
# An input that is missing from more of the labelled rows than this is left out.
_MOST_MISSING = 0.3

Texts = NDArray[np.object_]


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


def read_truth(
    rows: Rows, samples: Samples, target: str, *, is_class: bool, group: str | None
) -> Truth:
    """Give each row its label, and decide which rows are one label and which one group."""
    notes = []
    classes = None
    if is_class:
        texts = labels.sample_texts(samples, target)
        classes = tuple(sorted(set(texts[samples.of_row[samples.of_row >= 0]]) - {""}))
        values = pd.Series(texts).map({name: i for i, name in enumerate(classes)}).to_numpy(float)
    else:
        values = labels.sample_numbers(samples, target)
        if samples.times_s is not None and samples.how != "name":
            held = labels.is_held(values, samples.times_s)
            values = np.where(held, np.nan, values)
            notes += [
                f"{held.sum()} values only repeat the assay before them, and are not labels."
            ] * bool(held.any())
    values = np.append(values, np.nan)[samples.of_row]

    sheet_rows = pd.Series(np.arange(len(samples.sheet))).groupby(samples.of_sheet_row).min()
    places = sheet_rows.map(samples.sheet.place).reindex(samples.of_row).to_numpy(object)
    sources = rows.sources
    label_names = sources if samples.how == "name" and sources is not None else places
    known = np.isfinite(values)
    if samples.how == "name" and sources is not None:
        if blank := sorted(set(sources[(samples.of_row >= 0) & ~known])):
            notes.append(f"The sheet has no {target!r} for {labels.listed(blank)}.")
        repeats = np.bincount(samples.of_sheet_row[samples.of_sheet_row >= 0]) > 1
        if not is_class and (twice := sorted(set(sources[known & repeats[samples.of_row]]))):
            notes.append(f"Repeated rows are averaged for {labels.listed(twice)}.")
    if group:
        group_names, grouped_by = _named_groups(rows, samples, group, known), group
    elif samples.times_s is not None:
        group_names, grouped_by = label_names, "label"
    elif sources is not None and (
        samples.how != "interval" or len(set(sources[known])) >= MIN_GROUPS
    ):
        group_names, grouped_by = sources, "recording"
    elif (
        samples.how == "row"
        and not is_class
        and MIN_GROUPS <= len(set(values[known])) < known.sum()
    ):
        # Frames of one test share its assay. Splitting them would score memory, not skill.
        group_names, grouped_by = values.astype(str).astype(object), "target value"
        notes.append("Rows with the same target value stay together, unless you name a group.")
    else:
        group_names, grouped_by = label_names, "label"
    if samples.how == "row" and samples.times_s is None:
        # A label that is copied down the rows of its group counts once.
        keys = pd.DataFrame({"group": group_names, "value": values})
        if grouped_by == "target value" and (np.diff(values[known]) == 0).mean() < 0.5:
            keys["run"] = np.cumsum(np.diff(values, prepend=np.nan) != 0)
        label_names = (
            pd.Series(places)
            .groupby([keys[c] for c in keys], dropna=False)
            .transform("first")
            .to_numpy(object)
        )
    return Truth(values, classes, label_names, group_names, grouped_by, notes)


def _named_groups(rows: Rows, samples: Samples, column: str, known: NDArray[np.bool_]) -> Texts:
    if rows.table.has(column):
        names = labels.one_spelling(rows.table.text(column))
    else:
        names = np.append(labels.sample_texts(samples, column), "")[samples.of_row]
    if (empty := np.flatnonzero(known & (names == ""))).size:
        sheet_row = np.argmax(samples.of_sheet_row == samples.of_row[empty[0]])
        raise InputError(f"{samples.sheet.place(int(sheet_row))} has a label but no {column!r}.")
    return names
