"""Under an assay delay, which inputs wait for the laboratory.

Another assay of the same sample tells the target almost exactly, and in a historian's table it
looks like any tag. So every column waits, unless the user says that it is known at once.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from frothscope.core import InputError
from frothscope.labels import JoinRule, Samples, listed
from frothscope.models import Floats
from frothscope.prediction import Rows
from frothscope.tables import Table, fold
from frothscope.training._dataset import Dataset
from frothscope.training._plan import TrainingPlan
from frothscope.training._sensor import ridge_scores

_log = logging.getLogger(__name__)

_LEAST_ROWS = 5
# The rank correlation of two columns' changes, above which one may restate the other.
_CLOSE = 0.7


def delayed_inputs(plan: TrainingPlan, names: Sequence[str], tables: Sequence[Table]) -> list[str]:
    """Return those of the inputs `names` that wait for the assay."""
    waiting = list(names) if plan.assay_delay_s else []
    columns = [column for table in tables for column in table.columns]
    for pattern in plan.known_at_once:
        named = {table.find(pattern) for table in tables if table.has(pattern)}
        glob = fold(pattern).replace("[", "[[]").replace("?", "[?]")  # only * is special
        named |= {name for name in (*names, *columns) if fnmatchcase(fold(name), glob)}
        if not named:
            raise InputError(
                f"{pattern!r} is said to be known at once, but is none of the inputs: "
                f"{listed(names)}.",
                parameter="known_at_once",
            )
        waiting = [name for name in waiting if name not in named]
    return waiting


def delay_notes(
    dataset: Dataset,
    build: Callable[..., Dataset],
    plan: TrainingPlan,
    rows: Rows,
    samples: Samples,
    rule: JoinRule,
    target: str,
) -> Iterator[str]:
    """List both kinds of input, question the doubtful, and say what the delay costs.

    `build` makes the dataset again, with other inputs `delayed`.
    """
    names, delayed = dataset.process_inputs, dataset.inputs.delayed
    if not (names and plan.assay_delay_s and samples.row_times_s is not None):
        return
    told = dataset.truth.values[:, None] if dataset.truth.classes else None
    values = rows.values(
        names if told is not None else [*names, target], samples, rule, None
    ).array()
    marks = _in_step(values if told is None else np.c_[values, told], samples.row_times_s)
    suspect = [name for name, mark in zip(names, marks, strict=True) if mark]

    at_once = ["the froth's readings"] * rows.is_readings + [n for n in names if n not in delayed]
    yield f"Known at once: {listed(at_once, 60) or 'none'}."
    if doubtful := [name for name in suspect if name not in delayed]:
        yield (
            f"Said to be known at once, yet changing in step with {target!r}: {listed(doubtful)}. "
            "Is that from the laboratory too? Then no plant can reach this score."
        )
    if not delayed:
        return
    yield f"Delayed by {plan.assay_delay_s / 3600:.3g} h, like the assay: {listed(delayed, 60)}."
    assays = [name for name in delayed if name in suspect]

    def score(one: Dataset) -> str:
        scores = ridge_scores(one, folds=plan.folds, seed=plan.seed)
        if one.truth.classes:
            return f"accuracy {scores['accuracy']:.1%}"
        return f"RMSE {scores['rmse']:.3g}"

    with suppress(InputError):  # without the delay, too many of them may be empty
        now = score(dataset)
        if assays:
            yield (
                f"Changing in step with {target!r}, so perhaps assays of the same sample: "
                f"{listed(assays)}."
            )
        gains = [f"{score(build(delayed=[]))} with all delayed inputs known at once"]
        if 0 < len(assays) < len(delayed):
            gains.insert(0, f"{score(build(delayed=assays))} with only those in step delayed")
        yield (
            f"A ridge model reaches {now}; it would reach {', and '.join(gains)}. "
            "A gain is real only for columns that need no laboratory."
        )
    if not plan.known_at_once:
        _log.warning(
            "Columns wait for the assay, unless you name them as known at once.",
            extra={"parameter": "known_at_once"},
        )


def _in_step(values: Floats, times_s: Floats) -> list[bool]:
    """Return, per column but the last, whether it changes only when that does, or as it does."""
    rows = pd.DataFrame(values).groupby(times_s).mean().dropna(how="all")
    steps = rows.ffill().diff()[1:].to_numpy()
    moves = np.abs(steps) > 1e-9 * rows.abs().max().to_numpy()
    is_new = moves[:, -1]
    if is_new.sum() < _LEAST_ROWS:
        return [False] * (values.shape[1] - 1)
    at_results = rows.ffill()[1:][is_new].diff()
    is_close = at_results.rank().corr().iloc[:-1, -1].abs().to_numpy() > _CLOSE
    is_close = is_close & (is_new.sum() >= 4 * _LEAST_ROWS)
    if (~is_new).sum() >= _LEAST_ROWS:
        with_results, between = (moves[side, :-1].mean(axis=0) for side in (is_new, ~is_new))
        is_close = (is_close | (with_results >= 0.6)) & (between <= 0.25)
    return is_close.tolist()
