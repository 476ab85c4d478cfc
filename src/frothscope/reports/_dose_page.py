"""Advice on doses, in words and on a page."""

import pandas as pd

from frothscope.advice import DoseAdvice
from frothscope.reports._dose_figures import check_figures, surface_figures, trade_off_figures
from frothscope.reports._pages import PageSection
from frothscope.reports._words import digits, title


def dose_verdict(advice: DoseAdvice) -> str:
    """Return the settings to use and what to expect of them, or why there are none."""
    best, goal = advice.best, advice.goal
    if best["status"] == "bad":
        return f"No settings can be advised: {best['reason']}."
    settings = _settings(advice, best)
    expected = " and ".join(
        f"{title(name, advice.sheet)} {_with_interval(best, name)}" for name in goal.responses
    )
    chance = f" The limits are kept with {_percent(best)} probability." if goal.limits else ""
    if best["status"] == "good":
        return f"Use {settings}. Expect {expected}.{chance}"
    return f"Uncertain: {best['reason']}. The best guess is {settings}, with {expected}.{chance}"


def dose_summary(advice: DoseAdvice) -> str:
    """Return the verdict, and a line for each test to run next."""
    further = [f"Next test: {_settings(advice, row)}." for _, row in advice.table[1:].iterrows()]
    return "\n".join([dose_verdict(advice), *further])


def dose_sections(advice: DoseAdvice) -> list[PageSection]:
    goal, sheet = advice.goal, advice.sheet
    headings = [title(name, sheet) for name in (*goal.settings, *goal.responses)]
    grid = [["", *headings, *["Keeps the limits"] * bool(goal.limits), "Why"]]
    for number, row in advice.table.dropna(subset=list(goal.settings)).iterrows():
        grid.append(
            [
                f"Next test {number}"
                if number
                else "Use"
                if row["status"] == "good"
                else "Best guess",
                *(f"{row[name]:g}" for name in goal.settings),
                *(_with_interval(row, name) for name in goal.responses),
                *[_percent(row)] * bool(goal.limits),
                row["reason"].removeprefix("a test to run: "),
            ]
        )
    scatter = ", ".join(
        f"{title(name, sheet)} {digits(fit.surface.noise, 2)}" for name, fit in advice.fits.items()
    )
    question = (
        f"The question: {goal}, from {len(advice.tests)} tests of {sheet.name}. The intervals "
        "(90 %) and the probability speak of the mean of many tests at the same settings. Single "
        f"tests scatter around it, with a standard deviation of about: {scatter}."
    )
    return [
        PageSection(
            "The doses to use",
            [question],
            (dose_verdict(advice), advice.best["status"] == "good"),
            grid=grid if grid[1:] else [],
            illustrations=trade_off_figures(advice),
            notes=advice.notes,
        ),
        PageSection(
            "Response surfaces", illustrations=surface_figures(advice) + check_figures(advice)
        ),
    ]


def _settings(advice: DoseAdvice, row: pd.Series) -> str:
    return ", ".join(
        f"{title(name, advice.sheet)} = {row[name]:g}" for name in advice.goal.settings
    )


def _with_interval(row: pd.Series, name: str) -> str:
    """Show as many decimals as the interval's width can bear."""
    width = digits(row[f"{name}_upper"] - row[f"{name}_lower"], 2)
    decimals = min(len(width.partition(".")[2]), 6)
    mean, low, high = (f"{row[name + end]:z.{decimals}f}" for end in ("", "_lower", "_upper"))
    return f"{mean} ({low} to {high})"


def _percent(row: pd.Series) -> str:
    percent = int(100 * row["p_within_limits"])
    return "over 99 %" if percent >= 99 else f"{percent} %"
