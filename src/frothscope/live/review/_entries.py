"""Finding assays and labelled periods among all that are stored, and the outliers among them."""

import re
from functools import lru_cache
from typing import TypedDict

import numpy as np
import pandas as pd

from frothscope.core import Quantity
from frothscope.labels import usual_of_outliers, zone_of
from frothscope.live._values import LabelPage
from frothscope.live.history import Store, label_of, labels_revision, labels_table


class LabelSearch(TypedDict, total=False):
    #: Words that must all occur in the time, target, value or author.
    text: str
    #: In which `text` gives times.
    time_zone: str
    only_outliers: bool
    skip: int
    most: int


def search_labels(
    store: Store,
    camera: str,
    *,
    text: str = "",
    time_zone: str = "UTC",
    only_outliers: bool = False,
    skip: int = 0,
    most: int = 50,
) -> LabelPage:
    labels, numbers, usual = _examined(store, camera, labels_revision(store, camera))
    is_found = usual.notna() | (not only_outliers)
    if words := text.casefold().split():
        texts = _texts(labels, time_zone)
        for word in words:
            is_found &= _holds(word, texts, numbers)
    found = labels[is_found].iloc[::-1]
    skip = min(skip, max(len(found) - 1, 0) // most * most)  # the last page may have gone
    page = found.iloc[skip : skip + most]
    return LabelPage(
        labels=[label_of(row) for row in page.to_numpy().tolist()],
        total=len(found),
        skipped=skip,
        usual={page["id"][row]: value for row, value in usual[page.index].dropna().items()},
        outliers=usual.groupby(labels["target"]).count().to_dict(),
    )


@lru_cache(8)
def _examined(store: Store, camera: str, _: object) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Kept for each revision: open pages ask every few seconds, and an analyser stores many."""
    labels = labels_table(store, camera)
    numbers = labels["value"].where(labels["end_ms"].isna()).astype(float)
    return labels, numbers, numbers.groupby(labels["target"]).transform(usual_of_outliers)


def _texts(labels: pd.DataFrame, time_zone: str) -> pd.Series:
    def local(times_ms: pd.Series) -> pd.Series:
        times = pd.to_datetime(times_ms.astype(float), unit="ms", utc=True)
        local = times.dt.tz_convert(zone_of(time_zone)).dt.tz_localize(None)
        return pd.Series(np.datetime_as_string(local.to_numpy(), "m"), labels.index)

    periods = local(labels["end_ms"]) + " " + labels["value"].astype(str)
    names = labels["target"].map({t: f"{t} {Quantity(t).label}" for t in set(labels["target"])})
    parts = [names, labels["by"], periods.where(labels["end_ms"].notna(), "")]
    return local(labels["start_ms"]).str.cat([p.astype(str) for p in parts], sep=" ").str.casefold()


def _holds(word: str, texts: pd.Series, numbers: pd.Series) -> pd.Series:
    """A number finds the assays that start with its digits: 9,1 finds 9.1 and 9.14, but not 91."""
    if number := re.fullmatch(r"\d{1,15}(?:[.,](\d{0,9}))?", word):
        least, step = float(word.replace(",", ".")), 10.0 ** -len(number[1] or "")
        is_whole_word = texts.str.contains(rf"(?:^| ){re.escape(word)}(?:[ -]|$)")
        return is_whole_word | numbers.between(least, least + step * (1 - 1e-6))
    return texts.str.contains(word, regex=False)
