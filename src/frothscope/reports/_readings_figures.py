"""The figures and the table of a report on readings."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from frothscope.analysis import Snapshot
from frothscope.labels import JoinRule, row_times
from frothscope.reports._canvas import ACCENT, MUTED, Illustration, data_uri, plot, shortened
from frothscope.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEADLINES = {
    "d32_{}": "d32 ({})",
    "d50_{}": "d50 ({})",
    "bubble_count": "bubbles in view",
    "speed_{}_s": "speed ({}/s)",
    "lip_velocity_{}_s": "lip velocity ({}/s)",
    "air_recovery_pct": "air recovery (%)",
    "stability": "stability",
    "burst_area_pct_s": "bursting (% of area/s)",
    "grey_mean": "grey level",
}
_MOST_NAMED_LINES = 8
_MOST_COMPARED = 80
_MOST_POINTS = 1500


def headline_values(table: Table) -> pd.DataFrame:
    """Return the main quantities that the readings hold, under their headings, by recording."""
    columns = {
        heading.format(unit): table.numbers(name.format(unit))
        for name, heading in _HEADLINES.items()
        for unit in ("px", "mm")
        if table.has(name.format(unit))
    }
    return pd.DataFrame(columns, index=pd.Index(table.text("source"), name="source"))


def side_by_side(table: Table, values: pd.DataFrame) -> list[list[str]]:
    """Return a heading row, then each recording's count of readings, medians and flags."""
    flags = pd.Series(table.text("flags") if table.has("flags") else "", values.index).groupby(
        level=0, sort=False
    )
    medians = values.groupby(level=0, sort=False).median()
    rows = [["recording", "readings", *values.columns, "flags"]]
    for (source, cells), numbers in zip(flags, medians.to_numpy(), strict=True):
        counts = Counter(" ".join(cells).split()).most_common()
        shown = [
            "-" if np.isnan(x) else f"{x:.3g}" if abs(x) < 100 else f"{x:.0f}" for x in numbers
        ]
        rows.append(
            [str(source), str(len(cells)), *shown, ", ".join(f"{flag} ({n})" for flag, n in counts)]
        )
    return rows


def snapshot_figures(snapshots: Sequence[Snapshot]) -> list[Illustration]:
    return [
        Illustration(" · ".join([s.source, *sorted(s.flags)]), data_uri(s.jpeg, "image/jpeg"))
        for s in snapshots
    ]


def size_figures(table: Table, snapshots: Sequence[Snapshot]) -> list[Illustration]:
    """Return the size distributions: whole where frames were seen, else from percentiles."""
    unit = "mm" if table.has("d50_mm") else "px"
    illustrations = []
    for by, infix, power in (("number", "", 0), ("area", "area_", 2)):
        curves = {
            s.source: (
                np.sort(s.diameters),
                100 * np.cumsum(mass[np.argsort(s.diameters)]) / mass.sum(),
            )
            for s in snapshots
            if (mass := s.weights * s.diameters**power).size
        }
        origin = "in the frames above"
        percents = np.array([10, 50, 80, 90])
        names = [f"d{percent}_{infix}{unit}" for percent in percents]
        if not curves and all(map(table.has, names)):
            medians = (
                pd.DataFrame(table.number_block(names))
                .groupby(table.text("source"), sort=False)
                .median()
                .dropna()
            )
            curves = {str(source): (row.to_numpy(), percents) for source, row in medians.iterrows()}
            origin = "from each recording's median percentiles"
        if curves:
            draw = partial(
                _lines,
                curves=curves,
                xlabel=f"equal-area diameter ({unit})",
                ylabel=f"% by {by} below",
            )
            illustrations.append(plot(f"Bubble sizes by {by}, {origin}.", draw))
    return illustrations


def trend_figures(table: Table, values: pd.DataFrame) -> list[Illustration]:
    times = table.numbers("time_s") if table.has("time_s") else np.full(len(table), np.nan)
    xlabel = "time into the recording (s)"
    if np.isnan(times).all() and (stamps := row_times(table, JoinRule())):  # a camera's history
        times, xlabel = (
            (stamps.seconds - np.nanmin(stamps.seconds)) / 3600,
            "hours from the first reading",
        )
    elif np.isnan(times).all() and table.has("frame"):
        times, xlabel = table.numbers("frame"), "frame"
    recordings = [
        (str(source), rows)
        for source, rows in values.assign(x=times).groupby(level=0, sort=False)
        if len(rows) > 2
    ]
    illustrations = []
    for heading in values.dropna(axis=1, how="all") if recordings else ():
        curves = {}
        for source, rows in recordings[:_MOST_COMPARED]:
            steps = (
                rows[["x", heading]]
                .groupby(np.arange(len(rows)) // -(-len(rows) // _MOST_POINTS))
                .mean()
            )
            curves[source] = (steps["x"].to_numpy(), steps[heading].to_numpy())
        draw = partial(_lines, curves=curves, xlabel=xlabel, ylabel=heading)
        illustrations.append(
            plot(next(iter(curves)) if len(curves) == 1 else "", draw, height_in=2.6)
        )
    return illustrations


def comparison_figures(values: pd.DataFrame) -> list[Illustration]:
    if not 1 < values.index.nunique() <= _MOST_COMPARED:
        return []
    return [
        plot(
            "",
            partial(_ranges, values=values[heading]),
            is_wide=values.index.nunique() > 12,
            height_in=2.7,
        )
        for heading in values.dropna(axis=1, how="all")
    ]


def _lines(
    axes: "Axes", *, curves: dict[str, tuple[np.ndarray, np.ndarray]], xlabel: str, ylabel: str
) -> None:
    is_named = len(curves) <= _MOST_NAMED_LINES
    style: dict = (
        {"linewidth": 1.3} if is_named else {"linewidth": 0.7, "color": ACCENT, "alpha": 0.45}
    )
    lines = [
        axes.plot(x, y, marker="." if len(x) < 12 else None, **style)[0] for x, y in curves.values()
    ]
    axes.set(xlabel=xlabel, ylabel=ylabel)
    if is_named and len(curves) > 1:
        axes.legend(
            lines,
            [shortened(name, 20) for name in curves],
            loc="upper left",
            bbox_to_anchor=(1, 1),
            handlelength=1,
        )


def _ranges(axes: "Axes", *, values: pd.Series) -> None:
    spread = (
        values.groupby(level=0, sort=False)
        .quantile([0.1, 0.5, 0.9])
        .unstack()
        .reindex(values.index.unique())
    )
    places = np.arange(len(spread))
    axes.vlines(places, spread[0.1], spread[0.9], color=MUTED, linewidth=2)
    axes.scatter(places, spread[0.5], color=ACCENT, s=20, zorder=3)
    axes.set_xticks(
        places,
        [shortened(name, 18) for name in spread.index],
        rotation=30 if len(spread) <= 30 else 60,
        ha="right",
        rotation_mode="anchor",
        fontsize=7.5,
    )
    axes.set(ylabel=values.name, xlim=(-0.7, len(spread) - 0.3))
