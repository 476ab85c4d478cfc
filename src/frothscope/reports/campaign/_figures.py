"""Quantities against a sheet's columns."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from frothscope.campaigns import Campaign
from frothscope.reports._canvas import ACCENT, INK, MUTED, panels
from frothscope.reports._marks import Colouring, dots, name_points
from frothscope.reports._words import shortened, title, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_IN_ONE_COLUMN = 14
_MOST_LEVELS = 8


def ranking_rows(ranking: pd.DataFrame) -> int:
    """Return how many quantities stand below one another."""
    return len(ranking) if len(ranking) <= _MOST_IN_ONE_COLUMN else -(-len(ranking) // 2)


def ranking(figure: "Figure", ranking: pd.DataFrame, name: str) -> pd.DataFrame:
    from matplotlib.lines import Line2D

    rows = ranking_rows(ranking)
    parts = [ranking.iloc[start : start + rows] for start in range(0, len(ranking), rows)]
    for axes, part in zip(panels(figure, len(parts), len(parts)), parts, strict=True):
        places, is_clear = np.arange(len(part)), part["beyond_chance"]
        colours = np.where(is_clear, ACCENT, MUTED)
        if "share" in part:
            axes.hlines(places, 0, part["share"], color=colours, linewidth=0.8)
            axes.set(xlim=(0, 1.03), xlabel=wrapped(f"Share explained by {name}", 32))
        else:
            axes.axvline(0, color=INK, linewidth=0.6)
            axes.hlines(places, part["lower"], part["upper"], color=colours)
            axes.set(xlim=(-1.04, 1.04), xlabel=wrapped(f"Rank correlation with {name}", 32))
        faces = np.where(is_clear, ACCENT, "white")
        axes.scatter(part.iloc[:, 0], places, 20, faces, edgecolors=colours.tolist(), zorder=3)
        axes.set_yticks(places, [shortened(title(q), 38) for q in part.index], fontsize=8)
        axes.set_ylim(rows - 0.4, -0.6)
    keys = [
        Line2D([], [], marker="o", markersize=4.5, color=colour, markerfacecolor=face)
        for colour, face in ((ACCENT, ACCENT), (MUTED, "white"))
    ]
    figure.legend(keys, ["beyond chance", "could be chance"], ncols=2, loc="outside upper right")
    return ranking.reset_index()


def close_up(axes: "Axes", campaign: Campaign, column: str, quantity: str) -> pd.DataFrame:
    x, y = _scatter(axes, campaign, column, quantity, dots(len(campaign.labels)))
    axes.set(xlabel=wrapped(title(column, campaign.sheet), 50), ylabel=wrapped(title(quantity), 36))
    axes.margins(0.07)
    if column not in campaign.roles.classes:
        found = campaign.rankings[column].loc[quantity]
        strength = f"{found['correlation']:+.2f} ({found['lower']:+.2f} to {found['upper']:+.2f})"
        axes.set_title(f"Rank correlation {strength}".replace("-", "\N{MINUS SIGN}"), loc="left")
        name_points(axes, x, y, campaign.about["name"].tolist())
    return _numbers(campaign, [column], [quantity])


def small_multiples(
    figure: "Figure", campaign: Campaign, column: str, quantities: list[str]
) -> pd.DataFrame:
    # Laid out by hand, since measuring the text of twenty panels takes seconds.
    figure.set_layout_engine("none")
    height_in = figure.get_figheight()
    margins = {"bottom": 0.55 / height_in, "top": 1 - 0.38 / height_in, "hspace": 0.62}
    margins |= {"left": 0.06, "right": 0.985, "wspace": 0.3}
    found = campaign.rankings[column]
    for axes, quantity in zip(
        panels(figure, len(quantities), 4, gridspec_kw=margins), quantities, strict=True
    ):
        colour = ACCENT if found.loc[quantity, "beyond_chance"] else "#7b8794"
        axes.locator_params(nbins=4)
        _scatter(axes, campaign, column, quantity, dots(len(campaign.labels), colour) | {"s": 11})
        axes.set_title(wrapped(title(quantity), 32), fontsize=8, loc="left", pad=4, y=1)
        axes.tick_params(labelsize=7.5)
        for axis in (axes.xaxis, axes.yaxis):  # or the ticks are measured to place an empty label
            axis.set_label_coords(0, 0)
    figure.supxlabel(shortened(title(column, campaign.sheet), 80), fontsize=9.5, y=0.08 / height_in)
    return _numbers(campaign, [column], quantities)


def against_doses(axes: "Axes", campaign: Campaign, assay: str, dose: str) -> pd.DataFrame:
    """One assay along one dose, with a line for each level of the other if they form a grid."""
    labels, sheet = campaign.labels, campaign.sheet
    others = [name for name in campaign.roles.doses if name != dose]
    if len(others) == 1 and labels[others[0]].nunique() <= min(_MOST_LEVELS, len(labels) // 2):
        colouring = Colouring("", pd.Series({level: level for level in labels[others[0]].dropna()}))
        for level, tests in labels.groupby(others[0]):
            means, colour = tests.groupby(dose)[assay].mean().dropna(), colouring.of(level)
            axes.plot(means.index, means, color=colour, linewidth=1, label=f"{level:g}")
            axes.scatter(tests[dose], tests[assay], **dots(len(labels), colour))
        heading = wrapped(title(others[0], sheet), 12)
        axes.legend(title=heading, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)
    else:
        axes.scatter(labels[dose], labels[assay], **dots(len(labels)))
        name_points(axes, labels[dose], labels[assay], campaign.about["name"].tolist())
    axes.set(xlabel=wrapped(title(dose, sheet), 44), ylabel=wrapped(title(assay, sheet), 36))
    return _numbers(campaign, [*campaign.roles.doses, assay], [])


def _scatter(
    axes: "Axes", campaign: Campaign, column: str, quantity: str, style: dict[str, Any]
) -> tuple[Any, Any]:
    x, y = campaign.labels[column], campaign.medians[quantity]
    if column in campaign.roles.classes:
        codes, classes = pd.factorize(x, sort=True)
        # Spread sideways in the sheet's order, so that equal values do not hide one another.
        x = np.where(
            codes < 0,
            np.nan,
            codes + 0.5 * (x.groupby(codes).cumcount() / x.groupby(codes).transform("size") - 0.5),
        )
        names = [shortened(name, 12) for name in classes]
        tilt: dict[str, Any] = {"rotation": 25, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(classes)), names, **(tilt if len("".join(names)) > 22 else {}))
    axes.scatter(x, y, **style)
    return x, y


def _numbers(campaign: Campaign, columns: list[str], quantities: list[str]) -> pd.DataFrame:
    parts = [campaign.about["name"], campaign.labels[columns], campaign.medians[quantities]]
    return pd.concat(parts, axis=1).rename(columns={"name": "test"})
