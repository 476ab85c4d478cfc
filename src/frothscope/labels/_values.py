"""One value per sample, from the sheet rows that speak of it."""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.core import InputError
from frothscope.labels._join import Floats, Samples
from frothscope.tables import Table, fold

MAX_CLASSES = 50
_NO_CLASS = {"", "n/a", "na", "nan", "-", "?"}


def sample_numbers(samples: Samples, column: str) -> Floats:
    """Return each sample's value: the mean of repeated assays, and NaN where there is none."""
    values = pd.Series(samples.sheet.numbers(samples.sheet.find(column)))
    return values.groupby(samples.of_sheet_row).mean().reindex(range(samples.count)).to_numpy()


def sample_texts(samples: Samples, column: str) -> NDArray[np.object_]:
    """Return each sample's class or group, "" for none, in the column's commonest spelling."""
    sheet = samples.sheet
    texts = np.full(samples.count, "", object)
    for row, text in enumerate(one_spelling(sheet.text(sheet.find(column)))):
        sample = samples.of_sheet_row[row]
        if sample >= 0 and text:
            if texts[sample] not in ("", text):
                raise InputError(
                    f"{sheet.place(row)}: {column} is {text!r} here, but {texts[sample]!r} in an "
                    "earlier row for the same readings. For parts of a recording, add the "
                    "columns start_s and end_s."
                )
            texts[sample] = text
    return texts


def one_spelling(texts: NDArray[np.object_]) -> NDArray[np.object_]:
    """Spell alike the texts that differ only in letter case or spaces."""
    counts = Counter(texts)
    spelling = dict.fromkeys(_NO_CLASS, "")
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        spelling.setdefault(fold(text), " ".join(text.split()))
    return pd.Series(texts).map({text: spelling[fold(text)] for text in counts}).to_numpy(object)


def row_numbers(samples: Samples, column: str) -> Floats:
    """Return a process input for each row. Between timed samples, the last value holds."""
    values = np.append(sample_numbers(samples, column), np.nan)
    of_row = samples.of_row
    if samples.how == "time" and samples.times_s is not None and samples.row_times_s is not None:
        latest = np.searchsorted(samples.times_s, samples.row_times_s, "right") - 1
        of_row = np.where((of_row < 0) & np.isfinite(samples.row_times_s), latest, of_row)
    return values[of_row]


def holds_classes(sheet: Table, column: str) -> bool:
    """Tell classes, also when numbered 1, 2, 3, from measured numbers."""
    column = sheet.find(column)
    if sheet.kind(column) != "number":
        return True
    values = sheet.numbers(column)
    values = values[np.isfinite(values)]
    codes = np.unique(values)
    counted_from_start = codes[0] in (0, 1) and np.array_equal(
        codes, codes[0] + np.arange(len(codes))
    )
    return bool(counted_from_start and len(codes) <= 12 and len(values) >= 2 * len(codes))
