"""Which of a sheet's columns were set, and which came from the laboratory."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from frothscope.core import InputError
from frothscope.labels import (
    MAX_CLASSES,
    interval_columns,
    is_bookkeeping,
    mass_columns,
    one_spelling,
)
from frothscope.tables import Table, column_names, fold

_DOSE = re.compile(
    r"frother|collector|depress|activator|reagent|dos(e|age|is)|mibc|diesel|kerosene|xanthate|"
    r"\bair|\bph\b|[_ (\[](ul|µl|μl|g/t|g_t|kg/t|kg_t)\b|"
    r"espumante|colector|起泡剂|捕收剂|собират|вспенив"
)
_ASSAY = re.compile(
    r"(?<!w)ash|grade|assay|yield|recover|ceniza|\bley\b|灰分|品位|产率|回收率|зол[аь]|выход|"
    # A metal with its unit: "Au (g/t)" is no dose, and neither is "Cu sulphate (g/t)" an assay.
    r"(?<![^\W_])(au|ag|pt|pd|cu|pb|zn|ni|co|mo|fe|sio2|p2o5)[ _,(\[]*(%|pct|ppm|g[/_]t|$)"
)
_MOST_GUESSED_ASSAYS, _MOST_GUESSED_DOSES = 2, 6


@dataclass(frozen=True)
class Roles:
    """A sheet's columns, by what they hold."""

    doses: tuple[str, ...]
    #: Numbers, such as ash and yield.
    assays: tuple[str, ...]
    #: Names, such as the working condition.
    classes: tuple[str, ...]

    @property
    def first(self) -> str:
        """The column of most interest."""
        return (*self.assays, *self.classes, *self.doses)[0]


def guess_roles(
    sheet: Table, *, targets: Sequence[str] = (), vary: Sequence[str] = (), key: str | None = None
) -> Roles:
    """Return the named targets and doses. Where none is named, guess them.

    A dose is named like a reagent, or takes a few values again and again. Of the other numbers,
    the first that are named like an assay are taken, or else simply the first.
    """
    results, doses = (
        [sheet.find(name) for name in column_names(n, [sheet])] for n in (targets, vary)
    )
    if both := set(results) & set(doses):
        raise InputError(
            f"{min(both)!r} cannot be both a dose and a result.", parameter=("target", "vary")
        )
    taken = {*results, *doses, key, *(interval_columns(sheet) or ()), *mass_columns(sheet)}
    free = [name for name in sheet.columns if name not in taken]
    numeric = [name for name in free if _holds_amounts(sheet, name)]
    if not doses:
        unassayed = [name for name in numeric if not _ASSAY.search(fold(name))]
        doses = [n for n in unassayed if _DOSE.search(fold(n)) or _has_levels(sheet, n)]
        doses = doses[:_MOST_GUESSED_DOSES]
    if not results:
        rest = [name for name in numeric if name not in doses]
        named = [name for name in rest if _ASSAY.search(fold(name))]
        classes = [name for name in free if _holds_classes(sheet, name)]
        results = named[:_MOST_GUESSED_ASSAYS] or classes[:1] or rest[:_MOST_GUESSED_ASSAYS]
    assays = [name for name in results if sheet.kind(name) == "number"]
    for name in (*doses, *assays):
        sheet.numbers(name)  # a slip of the pen shows now, not after the measuring
    return Roles(tuple(doses), tuple(assays), tuple(n for n in results if n not in assays))


def _holds_amounts(sheet: Table, name: str) -> bool:
    if sheet.kind(name) != "number" or is_bookkeeping(name):
        return False
    return len(set(sheet.text(name)) - {""}) > 1 and not re.search(
        "order|replicate|repeat", fold(name)
    )


def _has_levels(sheet: Table, name: str) -> bool:
    """Whether each of a few values stands in several rows, as in a designed campaign."""
    counts = np.unique([cell for cell in sheet.text(name) if cell], return_counts=True)[1]
    return bool(
        len(counts) <= 7 and np.median(counts) >= 2 and counts.max() <= 2 * np.median(counts)
    )


def _holds_classes(sheet: Table, name: str) -> bool:
    if sheet.kind(name) != "text":
        return False
    texts = [text for text in one_spelling(sheet.text(name)) if text]
    return 1 < len(set(texts)) <= min(len(texts) // 2, MAX_CLASSES)
