"""From a sheet of tests to the settings to use."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from threadpoolctl import threadpool_limits

from frothscope.advice.doses._design import Design
from frothscope.advice.doses._goal import CONFIDENCE, Goal, Limit
from frothscope.advice.doses._search import Search
from frothscope.advice.doses._surface import Floats, KnownSetting, Response
from frothscope.advice.doses._tests import (
    MOST_SETTINGS,
    Fitted,
    fit_response,
    read_tests,
    tested_design,
)
from frothscope.core import InputError, PathLike
from frothscope.labels import is_bookkeeping
from frothscope.tables import SheetOptions, Table, column_names, read_table

_log = logging.getLogger(__name__)

_MOST_NEXT_TESTS = 12
#: Settings that are less likely than this to keep the limits are no advice at all.
_LEAST_CHANCE = 0.5
#: A limit this many times the largest result may be per cent, for a sheet of fractions.
_OTHER_UNIT = 20
_CHANCE = "p_within_limits"


@dataclass(frozen=True, repr=False)
class DoseAdvice:
    """The answer of `advise`.

    Attributes
    ----------
    table : DataFrame
        The row of `kind` "best", then those of the tests to run "next".
    tests : DataFrame
        The tests that it rests on, by their position in the sheet.
    notes : list of str
        Rows that were left out, and what else a reader should know.
    """

    table: pd.DataFrame
    tests: pd.DataFrame
    notes: list[str]
    #: The settings that were only varied together.
    together: list[str]
    sheet: Table
    #: The sheet's file, if it has one.
    inputs: list[Path]
    fits: dict[str, Fitted]
    search: Search

    @property
    def goal(self) -> Goal:
        return self.search.goal

    @property
    def best(self) -> pd.Series:
        """The settings to use, if its `status` allows."""
        return self.table.iloc[0]

    @property
    def test_names(self) -> pd.Series:
        """Each test's name from the sheet's first column that has them, or else its row."""
        sheet, rows = self.sheet, self.tests.index
        for column in sheet.columns:
            if sheet.kind(column) == "text" or is_bookkeeping(column):
                names = pd.Series(sheet.text(column))[rows]
                if names.is_unique and names.all():
                    return names
        return pd.Series([f"row {number}" for number in sheet.row_numbers[rows]], rows)

    def trade_off(self, limit: Limit) -> pd.DataFrame:
        """Return the best settings and objective for each value that a one-sided limit could take.

        The other limits stay as they are. It is empty where there is nothing to trade.
        """
        goal, objective, column = self.goal, self.goal.objective, limit.column
        is_one_sided = np.isinf([limit.least, limit.most]).any()
        if not (objective and objective != column and column in self.fits and is_one_sided):
            return pd.DataFrame()
        others = tuple(other for other in goal.limits if other != limit)
        search = replace(self.search, goal=replace(goal, limits=others))
        best = search.design.scaled(self.table[list(goal.settings)][:1].dropna().to_numpy())
        outlook = search.outlook(np.vstack([search.among_tests(), best]))
        side = 1 if np.isfinite(limit.most) else -1
        with np.errstate(divide="ignore"):
            margins = stdtrit(search.surfaces[column].freedom, CONFIDENCE / outlook.chances)
        front = pd.DataFrame(search.design.settings(outlook.points), columns=list(goal.settings))
        front[column], front[objective] = outlook.means[column], outlook.means[objective]
        front.insert(0, "limit", outlook.means[column] + side * margins * outlook.errors[column])
        front = front[outlook.chances > CONFIDENCE].sort_values("limit", ascending=side > 0)
        merits = goal.sign * front[objective]
        return front[merits >= merits.cummax()].reset_index(drop=True)

    def predict(self, settings: pd.DataFrame) -> pd.DataFrame:
        """Return the responses at any settings, with their intervals; empty outside the tests."""
        design, values = self.search.design, settings[list(self.goal.settings)].to_numpy(float)
        expected = _expected(self.search, design.scaled(values)).set_axis(settings.index)
        expected[~design.surrounds(design.scaled(values))] = np.nan
        return expected

    def __repr__(self) -> str:
        return repr(self.table)


def advise(
    tests: PathLike | pd.DataFrame,
    *,
    vary: str | Sequence[str],
    maximise: str | None = None,
    minimise: str | None = None,
    limit: str | Sequence[str] = (),
    next_tests: int = 3,
    **options: Unpack[SheetOptions],
) -> DoseAdvice:
    """Find the best settings that keep the limits with 90 % probability, and the tests to run next.

    Parameters
    ----------
    tests : path or DataFrame
        One row per test, with its settings and results. `summarize` adds the froth's quantities.
    vary : str or sequence of str
        The columns of one to six settings.
    maximise, minimise : str, optional
        One column: a response, or a setting such as a costly reagent.
    limit : str or sequence of str
        Such as "ash_pct<=8" or "7.5<=ash_pct<=8".
    next_tests : int
        How many further tests to propose.
    **options
        `sheet`, `decimal`, `encoding` and the like, for a file that leaves them unclear.
    """
    if maximise and minimise:
        raise InputError(
            "Only one column can be at its best. Give the other a limit.",
            parameter=("maximise", "minimise"),
        )
    if not 0 <= next_tests <= _MOST_NEXT_TESTS:
        raise InputError(f"Ask for 0 to {_MOST_NEXT_TESTS} further tests.", parameter="next_tests")
    objective = maximise or minimise or None
    limits = [Limit.parse(text) for text in ([limit] if isinstance(limit, str) else limit)]
    asked = [*filter(None, [objective]), *(limit.column for limit in limits)]
    # "Air, m3/h" may be one column or two, which only the sheet can tell.
    plain = [text for text in ([vary] if isinstance(vary, str) else vary) if ", " not in text]
    sheet = read_table(tests, wanted=[*asked, *column_names(plain, [])], **options)
    settings = column_names(vary, [sheet])
    goal = Goal.on(sheet, settings, objective, -1 if minimise else 1, limits)
    _check_goal(goal)
    # On a busy computer, BLAS's threads wait for each other far longer than these small sums take.
    with threadpool_limits(1):
        advice = _advise(
            sheet, goal, next_tests, [] if isinstance(tests, pd.DataFrame) else [Path(tests)]
        )
    for note in advice.notes:
        _log.warning("%s", note)
    return advice


def _check_goal(goal: Goal) -> None:
    if not 0 < len(goal.settings) <= MOST_SETTINGS:
        raise InputError(f"Name 1 to {MOST_SETTINGS} settings.", parameter="vary")
    if not goal.responses:
        raise InputError(
            "Name a result to improve or to limit, which is not one of the settings.",
            parameter=("maximise", "minimise", "limit"),
        )
    ends = [f"{name}_{end}" for name in goal.responses for end in ("lower", "upper")]
    for name in {*goal.settings, *goal.responses} & {*ends, "kind", _CHANCE, "status", "reason"}:
        raise InputError(f"The advice has a column {name!r} of its own. Rename the sheet's.")


def _advise(sheet: Table, goal: Goal, next_tests: int, inputs: list[Path]) -> DoseAdvice:
    tests, notes = read_tests(sheet, goal)
    design = tested_design(sheet, tests, goal)
    fits = {name: fit_response(sheet, tests, goal, design, name) for name in goal.responses}
    surfaces: dict[str, Response] = {name: fit.surface for name, fit in fits.items()}
    for axis, name in enumerate(goal.settings):
        if name in goal.columns:
            surfaces[name] = KnownSetting(axis, design.centre[axis], design.half_range[axis])
    search = Search(design, goal, surfaces)

    best = search.best()
    together = [goal.settings[axis] for axis in design.varied_together()]
    unexplained = [name for name, fit in fits.items() if not fit.surface.is_explained]
    explains_nothing = len(unexplained) == len(fits)
    further = search.next_tests(best, next_tests, explore=explains_nothing or bool(together))
    points = np.vstack([best, further])
    settings = design.settings(points)
    settings[0] = _as_tested(design, best, settings[0])
    table = pd.DataFrame(settings, columns=list(goal.settings)).join(_expected(search, points))

    doubts = []
    if unexplained:
        doubts.append(f"the settings explain nothing of {' or '.join(unexplained)} beyond noise")
    if (chance := table.loc[0, _CHANCE]) < CONFIDENCE:
        doubts.append(_limits_not_kept(goal, table.iloc[0]))
    if together:
        doubts.append(
            f"{' and '.join(together)} were only varied together, so their effects cannot be told "
            "apart, and the advice keeps to the tested combinations"
        )
    doubts += [sentence for fit in fits.values() for sentence in fit.wild]
    doubts += [
        f"the limit {limit} is far above every result, as if it were in another unit"
        for limit in goal.limits
        if 0 < _OTHER_UNIT * tests[limit.column].abs().max() < limit.most < np.inf
    ]
    is_bad = explains_nothing or chance < _LEAST_CHANCE
    if is_bad:
        table.iloc[0] = np.nan
    else:
        notes += _edges(goal, design, best)
    notes += [
        f"Every test keeps {limit}. Check that the limit is in the sheet's unit."
        for limit in goal.limits
        if tests[limit.column].dropna().between(limit.least, limit.most).all()
    ]
    status = "bad" if is_bad else "uncertain" if doubts else "good"
    purposes = _purposes(search, points, together, explains_nothing)
    table.insert(0, "kind", ["best"] + ["next"] * len(further))
    # A test to run is no setting to use, however likely it is to keep the limits.
    table["status"] = [status] + ["uncertain"] * len(further)
    table["reason"] = ["; ".join(doubts), *purposes]
    return DoseAdvice(table, tests, notes, together, sheet, inputs, fits, search)


def _as_tested(design: Design, point: Floats, rounded: Floats) -> Floats:
    """Return a test's own settings if the point is that test, which rounding would move."""
    same = np.flatnonzero((design.points == point).all(axis=1))
    return design.values[same[0]] if len(same) else rounded


def _expected(search: Search, points: Floats) -> pd.DataFrame:
    outlook = search.outlook(points)
    columns: dict[str, Floats] = {}
    for name in search.goal.responses:
        mean = outlook.means[name]
        margin = stdtrit(search.surfaces[name].freedom, (1 + CONFIDENCE) / 2) * outlook.errors[name]
        columns |= {name: mean, f"{name}_lower": mean - margin, f"{name}_upper": mean + margin}
    return pd.DataFrame(columns | {_CHANCE: outlook.chances})


def _limits_not_kept(goal: Goal, likeliest: pd.Series) -> str:
    def values(names: Sequence[str]) -> str:
        return ", ".join(f"{name} {likeliest[name]:.4g}" for name in names)

    return (
        f"no setting in the tested range keeps {' and '.join(map(str, goal.limits))} with "
        f"{100 * CONFIDENCE:.0f} % probability; the likeliest, "
        f"at {int(100 * likeliest[_CHANCE])} %, is {values(goal.settings)}, "
        f"with {values(goal.responses)}"
    )


def _edges(goal: Goal, design: Design, best: Floats) -> list[str]:
    return [
        f"The advised {name} is the {'highest' if place > 0 else 'lowest'} that was tested. "
        "A better one may lie beyond it."
        for name, place, tested in zip(goal.settings, best, design.values.T, strict=True)
        if abs(place) > 0.999 and set(tested) != {0, 1}
    ]


def _purposes(
    search: Search, points: Floats, together: list[str], explains_nothing: bool
) -> list[str]:
    """Say what each test is for. The first point is the best so far."""
    outlook, objective = search.outlook(points), search.goal.objective
    hopes = outlook.merits + (2 * outlook.errors[objective] if objective else 0)
    purposes = []
    for chance, hope in zip(outlook.chances[1:], hopes[1:], strict=True):
        if together:
            purpose = f"tells the effects of {' and '.join(together)} apart"
        elif explains_nothing:
            purpose = "shows whether the settings matter at all"
        elif outlook.chances[0] < CONFIDENCE:
            purpose = "shows whether the limits can be kept"
        elif chance < CONFIDENCE:
            purpose = "shows where the limits are reached"
        else:
            purpose = "may prove better" if hope > outlook.merits[0] else "narrows the intervals"
        purposes.append(f"a test to run: it {purpose}")
    return purposes
