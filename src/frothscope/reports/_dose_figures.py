"""Response surfaces, and the trade-off between a limit and what it costs."""

from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from frothscope.advice import CONFIDENCE, DoseAdvice, Limit
from frothscope.reports._canvas import (
    ACCENT,
    INK,
    MUTED,
    NARROW_IN,
    WARM,
    WIDE_IN,
    Illustration,
    plot,
)
from frothscope.reports._marks import dots, name_points
from frothscope.reports._words import shortened, title, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STEPS = 61
_MOST_MAPPED = 3
_BEST: dict[str, Any] = {
    "marker": "*",
    "s": 190,
    "color": WARM,
    "edgecolors": "white",
    "linewidths": 0.8,
}
_NEXT: dict[str, Any] = {
    "marker": "D",
    "s": 30,
    "color": "white",
    "edgecolors": INK,
    "linewidths": 1,
}
_ON_TOP: dict[str, Any] = {"zorder": 5, "clip_on": False}


def trade_off_figures(advice: DoseAdvice) -> list[Illustration]:
    """Return the map of the whole question, and what each limit costs."""
    goal, figures = advice.goal, []
    shown = goal.objective if goal.objective in goal.responses else goal.responses[0]
    limited = [
        limit.column for limit in goal.limits if limit.column in set(goal.responses) - {shown}
    ]
    for pair in _pairs(advice):
        lines = f", and lines of {title(limited[0], advice.sheet)}" if limited else ""
        hatched = " Hatched settings keep the limits with less than 90 % probability." * bool(
            goal.limits
        )
        draw = partial(_map, advice=advice, pair=pair, filled=shown, lined=limited[:1], hatch=True)
        caption = f"Shades of {title(shown, advice.sheet)}{lines}.{hatched}{_held(advice)}"
        figures.append(plot(caption, draw, name=f"advice on {' and '.join(pair)}", height_in=4.2))
    for limit in goal.limits:
        if not (front := advice.trade_off(limit)).empty:
            caption = (
                f"The trade-off: the best {title(shown, advice.sheet)} that each limit on "
                f"{title(limit.column, advice.sheet)} allows."
            )
            draw = partial(_trade_off, advice=advice, limit=limit, front=front)
            figures.append(plot(caption, draw, name=f"trade-off {limit.column}", height_in=4.2))
    return figures


def surface_figures(advice: DoseAdvice) -> list[Illustration]:
    goal = advice.goal
    figures = [
        plot(
            f"The surface of {title(name, advice.sheet)}.{_held(advice)}",
            partial(_map, advice=advice, pair=pair, filled=name, lined=[], hatch=False),
            name=f"surface of {name} on {' and '.join(pair)}",
            height_in=4.2,
        )
        for pair in _pairs(advice)
        for name in goal.responses
    ]
    caption = f"Each response along each setting, with its 90 % interval.{_held(advice, 1)}"
    if not advice.together:
        size_in = WIDE_IN if goal.settings[1:] else NARROW_IN, 0.9 + 2 * len(goal.responses)
        figures.append(
            Illustration("profiles", caption, partial(_profiles, advice=advice), size_in)
        )
    return figures


def check_figures(advice: DoseAdvice) -> list[Illustration]:
    return [
        plot(
            f"A check: each test's {title(name, advice.sheet)} as the other tests predict it.",
            partial(_check, advice=advice, response=name),
            name=f"check of {name}",
            height_in=3.8,
        )
        for name in advice.fits
    ]


def _anchor(advice: DoseAdvice) -> pd.Series:
    """Return the settings through which the surfaces are cut."""
    names = list(advice.goal.settings)
    return advice.best[names].astype(float).fillna(advice.tests[names].mean())


def _held(advice: DoseAdvice, varied: int = 2) -> str:
    where = "mean" if advice.best["status"] == "bad" else "advised"
    return f" The other settings are at their {where} values." * (
        len(advice.goal.settings) > varied
    )


def _along(advice: DoseAdvice, *names: str) -> pd.DataFrame:
    """Return the surfaces on a grid of some settings, with the others held."""
    steps = [np.linspace(advice.tests[n].min(), advice.tests[n].max(), _STEPS) for n in names]
    varied = {name: axis.ravel() for name, axis in zip(names, np.meshgrid(*steps), strict=True)}
    settings = pd.DataFrame(_anchor(advice).to_dict() | varied)
    return settings.join(advice.predict(settings))


def _pairs(advice: DoseAdvice) -> list[tuple[str, str]]:
    """Return the pairs among the few settings that move the responses most."""
    responses, settings = advice.goal.responses, advice.goal.settings
    spreads = advice.tests[responses].std()
    sways = {name: (_along(advice, name)[responses].std() / spreads).sum() for name in settings}
    strongest = sorted(settings, key=lambda name: -sways[name])[:_MOST_MAPPED]
    return list(combinations([name for name in settings if name in strongest], 2))


def _map(
    axes: "Axes",
    advice: DoseAdvice,
    pair: tuple[str, str],
    filled: str,
    lined: list[str],
    hatch: bool,
) -> pd.DataFrame:
    from matplotlib.patches import Patch

    grid = _along(advice, *pair)
    keys: list[Any] = []

    def square(name: str) -> np.ndarray:
        return grid[name].to_numpy().reshape(_STEPS, _STEPS)

    x, y = map(square, pair)
    if not set(pair) & set(advice.together) and grid[filled].nunique() > 1:
        shades = axes.contourf(x, y, square(filled), 9, cmap="YlGnBu", alpha=0.7)
        label = wrapped(title(filled, advice.sheet), 40)
        axes.figure.colorbar(shades, ax=axes, label=label, aspect=30)
        for name in (name for name in lined if grid[name].nunique() > 1):
            lines = axes.contour(x, y, square(name), 7, colors=INK, linewidths=0.6, linestyles="-")
            axes.clabel(lines, fontsize=7.5)
            label = shortened(title(name, advice.sheet), 22)
            keys += axes.plot([], [], color=INK, linewidth=0.6, label=label)
        if hatch and (grid["p_within_limits"] < CONFIDENCE).any():
            chances = square("p_within_limits")
            axes.contourf(x, y, chances, [-1, CONFIDENCE], colors="none", hatches=["////"]).set(
                edgecolor=(WARM, 0.55), linewidth=0
            )
            if (grid["p_within_limits"] > CONFIDENCE).any():
                axes.contour(x, y, chances, [CONFIDENCE], colors=WARM, linewidths=1.4)
            keys.append(Patch(fill=False, hatch="////", color=WARM, label="may break a limit"))
    tests, table = advice.tests[list(pair)].to_numpy(), advice.table[list(pair)].to_numpy(float)
    keys.append(axes.scatter(tests[:, 0], tests[:, 1], s=9, color=INK, label="tests", **_ON_TOP))
    if len(table) > 1:
        keys.append(
            axes.scatter(table[1:, 0], table[1:, 1], label="next tests", **_NEXT, **_ON_TOP)
        )
    if np.isfinite(table[0]).all():
        keys.append(axes.scatter(table[0, 0], table[0, 1], label="advised", **_BEST, **_ON_TOP))
    xlabel, ylabel = (wrapped(title(name, advice.sheet), 40) for name in pair)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    _key_above(axes, keys)
    return grid.dropna()


def _trade_off(axes: "Axes", advice: DoseAdvice, limit: Limit, front: pd.DataFrame) -> pd.DataFrame:
    column, objective, tests = limit.column, advice.goal.objective or "", advice.tests
    bound = limit.most if np.isfinite(limit.most) else limit.least
    keys = [
        axes.scatter(tests[column], tests[objective], label="tests", **dots(len(tests), MUTED)),
        *axes.plot(front["limit"], front[objective], color=ACCENT, label="limit kept at 90 %"),
        *axes.plot(front[column], front[objective], ":", color=ACCENT, label="expected there"),
        axes.axvline(bound, color=WARM, linestyle="--", linewidth=1, label="the limit"),
    ]
    if advice.best["status"] != "bad":
        x, y = advice.best[column], advice.best[objective]
        keys.append(axes.scatter(x, y, label="advised", **_BEST, **_ON_TOP))
    xlabel, ylabel = (wrapped(title(name, advice.sheet), 44) for name in (column, objective))
    axes.set(xlabel=xlabel, ylabel=ylabel)
    name_points(axes, tests[column], tests[objective], advice.test_names.tolist())
    _key_above(axes, keys)
    return front


def _profiles(figure: "Figure", advice: DoseAdvice) -> pd.DataFrame:
    goal, numbers = advice.goal, []
    shape = len(goal.responses), len(goal.settings)
    grid = figure.subplots(*shape, sharex="col", sharey="row", squeeze=False)
    for column, setting in zip(grid.T, goal.settings, strict=True):
        numbers.append(line := _along(advice, setting).assign(along=setting))
        for axes, name in zip(column, goal.responses, strict=True):
            band = line[f"{name}_lower"], line[f"{name}_upper"]
            axes.fill_between(
                line[setting], *band, color=ACCENT, alpha=0.15, lw=0, label="90 % interval"
            )
            axes.plot(line[setting], line[name], color=ACCENT, label="expected")
            if len(goal.settings) == 1:
                axes.scatter(
                    advice.tests[setting], advice.tests[name], s=12, color=INK, label="tests"
                )
            for limit in (limit for limit in goal.limits if limit.column == name):
                for bound in filter(np.isfinite, (limit.least, limit.most)):
                    axes.axhline(bound, color=WARM, linestyle="--", linewidth=1, label="the limit")
            if advice.best["status"] != "bad":
                axes.scatter(
                    advice.best[setting], advice.best[name], label="advised", **_BEST, **_ON_TOP
                )
        column[-1].set_xlabel(wrapped(title(setting, advice.sheet), 90 // max(shape[1], 2)))
    for axes, name in zip(grid[:, 0], goal.responses, strict=True):
        axes.set_ylabel(wrapped(title(name, advice.sheet), 24))
    keys = {k.get_label(): k for axes in grid[:, 0] for k in axes.get_legend_handles_labels()[0]}
    figure.legend(
        handles=list(keys.values()), loc="outside upper center", ncols=4 if shape[1] > 1 else 3
    )
    return pd.concat(numbers).dropna()


def _check(axes: "Axes", advice: DoseAdvice, response: str) -> pd.DataFrame:
    fit, name = advice.fits[response], title(response, advice.sheet)
    names = advice.test_names[fit.results.index]
    ends = [fit.results.min(), fit.results.max()]
    axes.plot(ends, ends, color=MUTED, linewidth=1, label="no error")
    axes.scatter(fit.results, fit.surface.held_out, **dots(len(names)))
    axes.set(xlabel=wrapped(f"{name}, measured", 50), ylabel=wrapped(f"{name}, predicted", 40))
    axes.legend(loc="upper left")
    name_points(axes, fit.results, fit.surface.held_out, names.tolist())
    return pd.DataFrame({"test": names, "measured": fit.results, "predicted": fit.surface.held_out})


def _key_above(axes: "Axes", keys: list[Any]) -> None:
    figure: Any = axes.figure
    figure.legend(
        handles=keys,
        loc="outside upper center",
        ncols=3,
        markerscale=0.8,
        columnspacing=1,
        handletextpad=0.4,
        handlelength=1.5,
    )
