"""A sheet's tests, and a surface for each response."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from frothscope.advice.doses._design import Design
from frothscope.advice.doses._goal import Goal
from frothscope.advice.doses._surface import Floats, ResponseSurface
from frothscope.core import InputError
from frothscope.labels import interval_columns, listed
from frothscope.tables import Table

MOST_SETTINGS, MOST_TESTS = 6, 500

#: A result is wild if the other tests miss it by this many standard errors and this share of
#: their range, as they would a misplaced decimal point. A sharp peak meets only one of the two.
_WILD_ERRORS, _WILD_SHARE = 6, 0.4
_MOST_WILD = 2
_FEWEST_TO_JUDGE = 9


@dataclass(frozen=True)
class Fitted:
    """One response's surface, and the tests behind it."""

    surface: ResponseSurface
    #: The results that it was fitted to, by their position in the sheet.
    results: pd.Series
    #: A sentence for each result that was left out as wild.
    wild: list[str]


def read_tests(sheet: Table, goal: Goal) -> tuple[pd.DataFrame, list[str]]:
    """Return the settings and results of each test that was run, and what was left out."""
    names = [*goal.settings, *goal.responses]
    tests = pd.DataFrame(sheet.number_block(names), columns=names)
    has_settings = tests[list(goal.settings)].notna().all(axis=1)
    has_result = tests[goal.responses].notna().any(axis=1)
    gaps = {
        "A setting": ~has_settings,
        **{name: has_settings & tests[name].isna() for name in goal.responses},
    }
    notes = [
        f"{gap} is missing in {sheet.name} row "
        f"{listed([str(number) for number in sheet.row_numbers[rows]])}."
        for gap, rows in gaps.items()
        if rows.any()
    ]
    tests = tests[has_settings & has_result]
    _refuse_timed_concentrates(sheet, tests[list(goal.settings)])
    if (copies := tests.duplicated()).any():
        notes.append(f"{copies.sum()} rows only repeat another's values, and count once.")
    tests = tests[~copies]
    if len(tests) > MOST_TESTS:
        raise InputError(
            f"{sheet.name} has {len(tests)} tests, and {MOST_TESTS} is the most. Give one row per "
            "test, as `summarize` writes it. For a plant's history, use `identify`."
        )
    for name in goal.responses:
        _check_enough(sheet, tests.loc[tests[name].notna(), list(goal.settings)], name)
    return tests, notes


def tested_design(sheet: Table, tests: pd.DataFrame, goal: Goal) -> Design:
    """Return the settings at which every response is known. Elsewhere one would be a guess."""
    settings = list(goal.settings)
    counts = tests.groupby(settings)[goal.responses].transform("count")
    complete = tests.loc[counts.all(axis=1), settings]
    _check_enough(sheet, complete, " with ".join(goal.responses))
    return Design(complete.to_numpy())


def fit_response(
    sheet: Table, tests: pd.DataFrame, goal: Goal, design: Design, name: str
) -> Fitted:
    """Fit one response, without the results that cannot be right."""
    # An assay that is copied beside each video of its test is one result.
    results = tests[[*goal.settings, name]].dropna().drop_duplicates()[name]

    def points(rows: pd.Index) -> Floats:
        return design.scaled(tests.loc[rows, list(goal.settings)].to_numpy())

    surface = ResponseSurface.fit(points(results.index), results.to_numpy(), design.evened)
    wild: list[str] = []
    while len(results) >= _FEWEST_TO_JUDGE and len(wild) < _MOST_WILD:
        worst = np.abs(surface.surprises).argmax()
        row, value = results.index[worst], results.iloc[worst]
        others = results.drop(row)
        least_miss = _WILD_SHARE * np.ptp(others)
        if abs(value - surface.held_out[worst]) <= least_miss / 2:
            break
        without = ResponseSurface.fit(points(others.index), others.to_numpy(), design.evened)
        (expected,), (error,) = without.predict(points(pd.Index([row])))
        if abs(value - expected) <= max(least_miss, _WILD_ERRORS * np.hypot(error, without.noise)):
            break
        wild.append(
            f"{sheet.place(row)} is left out: its {name} is {value:g}, "
            f"where the other tests give {expected:.3g}"
        )
        surface, results = without, others
    return Fitted(surface, results, wild)


def _check_enough(sheet: Table, settings: pd.DataFrame, response: str) -> None:
    count, fewest = len(settings.drop_duplicates()), settings.shape[1] + 2
    for name in settings.columns[settings.nunique() == 1] if len(settings) > 1 else ():
        raise InputError(
            f"Every test with a {response!r} has the same {name!r}, so its effect is unknown. "
            "Leave it out.",
            parameter="vary",
        )
    if count < fewest:
        raise InputError(
            f"{sheet.name} has {response!r} at {count} different settings, and {fewest} are needed."
        )


def _refuse_timed_concentrates(sheet: Table, settings: pd.DataFrame) -> None:
    """They would pass for repeats of their test, and their plain mean is no product's grade."""
    interval = interval_columns(sheet)
    if not interval or sheet.kind(interval[0]) != "number":
        return
    starts = pd.Series(sheet.numbers(interval[0]))[settings.index]
    if starts.groupby([settings[name] for name in settings]).nunique().gt(1).any():
        raise InputError(
            f"The rows of {sheet.name} are timed concentrates. Give one row per test, "
            "with its cumulative grade and yield."
        )
