"""The froth of each test, laid out on the grid of doses."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from frothscope.analysis import Portrait, describe
from frothscope.campaigns import Campaign
from frothscope.reports._canvas import WIDE_IN, Illustration
from frothscope.reports._marks import scale_bar, show_froth
from frothscope.reports._words import shortened, title

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LEVELS, _COLUMNS = 8, 5


def gallery(campaign: Campaign, portraits: Mapping[str, Portrait]) -> list[Illustration]:
    """Return one picture for each test: on a grid if two doses form one, else by the result."""
    roles, sources = campaign.roles, campaign.about["source"]
    tests = campaign.labels[sources.isin(list(portraits)) & ~sources.duplicated()]
    if tests.empty:
        return []
    # The first concentrate's assay is not that of the test.
    results = [*roles.assays, *roles.classes][: not sources.duplicated().any()]
    doses = list(roles.doses)
    places = tests[doses].dropna().drop_duplicates()
    levels = places.nunique()
    is_grid = (
        len(doses) == 2 and levels.max() <= _MOST_LEVELS and 2 * len(places) >= levels.prod() > 0
    )
    if is_grid:
        rows, columns = (places[dose].rank(method="dense").astype(int) - 1 for dose in doses)
        cells = pd.DataFrame({"row": rows.max() - rows, "column": columns})
        caption = "The froth early in each test, on the grid of doses."
        if len(places) < len(tests):
            caption += " Of tests with the same doses, the first is shown."
    else:
        by = [*results, *doses][:1]
        order = tests.sort_values(by, kind="stable").index
        rows, columns = np.divmod(np.arange(len(order)), _COLUMNS)
        cells = pd.DataFrame({"row": rows, "column": columns}, order)
        in_order = "".join(f", in order of {title(name, campaign.sheet)}" for name in by)
        caption = f"The froth early in {len(order)} tests{in_order}."
    height, width = next(iter(portraits.values())).rgb.shape[:2]
    cell_in = min((WIDE_IN - 0.6 * is_grid) / (cells["column"].max() + 1), 2.6 * width / height)
    size_in = WIDE_IN, (cell_in * height / width + 0.2) * (cells["row"].max() + 1) + 0.5 * is_grid
    draw = partial(
        _laid_out,
        campaign=campaign,
        portraits=portraits,
        cells=cells,
        results=results,
        doses=doses * bool(is_grid),
    )
    return [Illustration("froth by test", caption, draw, size_in)]


def _laid_out(
    figure: "Figure",
    campaign: Campaign,
    portraits: Mapping[str, Portrait],
    cells: pd.DataFrame,
    results: list[str],
    doses: list[str],
) -> pd.DataFrame:
    labels, about = campaign.labels.loc[cells.index], campaign.about.loc[cells.index]
    grid = figure.subplots(*(cells.max() + 1), squeeze=False)
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for sample, (row, column) in cells.iterrows():
        axes, source = grid[row, column], about.loc[sample, "source"]
        portrait = portraits[source]
        show_froth(axes, portrait.rgb, portrait.width_px)
        scale_bar(axes, portrait.mm_per_px, size_pt=6)
        words = [shortened(source.rpartition(".")[0] or source, 14)]
        for name in results:
            if not pd.isna(value := labels.loc[sample, name]):
                text = value if isinstance(value, str) else f"{value:.4g} {describe(name).unit}"
                words.append(shortened(text.strip(), 12))
        axes.set_title(": ".join(words), fontsize=8, pad=2, y=1)
        if doses:
            grid[row, 0].set_ylabel(f"{labels.loc[sample, doses[0]]:g}")
            grid[-1, column].set_xlabel(f"{labels.loc[sample, doses[1]]:g}")
    if doses:
        figure.supylabel(title(doses[0], campaign.sheet), fontsize=10)
        figure.supxlabel(title(doses[1], campaign.sheet), fontsize=10)
    return pd.concat([about["source"], cells + 1, labels], axis=1)
