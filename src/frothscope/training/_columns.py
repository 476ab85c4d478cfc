"""Which columns a model may learn from."""

from collections.abc import Sequence

import numpy as np

from frothscope.analysis import descriptor_columns, quantities
from frothscope.core import InputError, Setup
from frothscope.labels import is_bookkeeping
from frothscope.models import Floats
from frothscope.tables import Table

#: The ash paper's 14 values, in its order: the convolution runs along them.
_ASH_PAPER_ORDER = (
    "enclosing_diameter_{}", "bubble_count", "red_mean", "green_mean", "blue_mean", "hue_deg",
    "saturation", "intensity", "grey_mean", "grey_median", "grey_variance", "grey_skewness",
    "grey_kurtosis", "speed_{}_s",
)  # fmt: skip


def froth_inputs(
    table: Table, setup: Setup, *, as_ash_paper: bool, is_class: bool
) -> dict[str, bool]:
    """Return the readings' inputs, each with whether it changes with the lamp.

    A slight change cannot move a picture into another class, but it does move a number.
    """
    if vectors := descriptor_columns(setup.recipe):
        return dict.fromkeys(vectors, False)
    known = {q.name: q for q in quantities(setup.recipe, setup.view) if table.has(q.name)}
    names = [name.format("mm" if setup.view.mm_per_px else "px") for name in _ASH_PAPER_ORDER]
    if not (as_ash_paper and known.keys() >= set(names)):
        names = [name for name, quantity in known.items() if quantity.model_input]
    # A reference patch corrects the tint along with the brightness.
    slight = not is_class and any(quantity.follows_exposure for quantity in known.values())
    return {
        name: known[name].follows_exposure or (slight and known[name].follows_lamp_slightly)
        for name in names
    }


def own_inputs(table: Table, *, besides: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the columns that may be inputs, and those that only count or date rows."""
    taken = {table.find(name) for name in besides if table.has(name)}
    numeric = [c for c in table.columns if c not in taken and table.kind(c) in ("number", "empty")]
    counting = [
        c
        for c in numeric
        if (table.sheet.has_header and is_bookkeeping(c)) or _counts_rows(table.numbers(c))
    ]
    if len(counting) == len(numeric):
        raise InputError(
            f"{table.name} has no numeric column to learn from. Name the inputs.",
            parameter="inputs",
        )
    return [column for column in numeric if column not in counting], counting


def _counts_rows(values: Floats) -> bool:
    """Whether a column is a counter or a clock: in even steps, or whole numbers that only rise."""
    if len(values) < 5 or not np.isfinite(values).all():
        return False
    steps, sorted_steps = np.diff(values), np.diff(np.sort(values))
    one_way = (steps > 0).all() or (steps < 0).all()
    even = np.isclose(steps, np.median(steps), rtol=0.01).mean() > 0.8
    whole = (values == values.round()).all()
    return bool((one_way and (even or whole)) or (whole and (sorted_steps == 1).all()))
