"""The figures and the table of a report on readings."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from frothscope.analysis import Portrait
from frothscope.campaigns import usable_values
from frothscope.labels import JoinRule, row_times
from frothscope.prediction import Rows
from frothscope.reports._canvas import ACCENT, MUTED, NARROW_IN, Illustration, plot
from frothscope.reports._marks import Colouring, name_ticks, scale_bar, show_froth, with_breaks
from frothscope.reports._words import digits, shortened, title, wrapped
from frothscope.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_HEADLINES = (
    "d32_{}", "d50_{}", "bubble_count", "speed_{}_s", "lip_velocity_{}_s", "air_recovery_pct",
    "stability", "burst_area_pct_s", "grey_mean",
)  # fmt: skip
_PERCENTS = (10, 50, 80, 90)
_MOST_NAMED_LINES = 8
_MOST_COMPARED = 80
_MOST_POINTS = 1500

#: Each line's x and y, by its name.
Curves = Mapping[Any, tuple[Any, Any]]


def headline_columns(table: Table) -> list[str]:
    """Return the main quantities that the readings hold."""
    names = dict.fromkeys(name.format(unit) for name in _HEADLINES for unit in ("px", "mm"))
    return list(filter(table.has, names))


def headline_values(rows: Rows) -> pd.DataFrame:
    """Return the main quantities' usable values under their headings, by recording."""
    values = usable_values(rows, headline_columns(rows.table)).rename(columns=title)
    return values.set_axis(pd.Index(rows.table.text("source"), name="source"))


def side_by_side(table: Table, values: pd.DataFrame) -> list[list[str]]:
    """Return a heading row, then each recording's count of readings, medians and flags."""
    flags = pd.Series(table.text("flags") if table.has("flags") else "", values.index).groupby(
        level=0, sort=False
    )
    medians = values.groupby(level=0, sort=False).median()
    rows = [["Recording", "Readings", *values.columns, "Flags"]]
    for (source, cells), numbers in zip(flags, medians.to_numpy(), strict=True):
        counts = Counter(" ".join(cells).split()).most_common()
        tally = ", ".join(f"{flag} ({n})" for flag, n in counts)
        rows.append([str(source), str(len(cells)), *map(digits, numbers), tally])
    return rows


def outline_figures(portraits: Mapping[str, Portrait]) -> list[Illustration]:
    figures = []
    for source, portrait in portraits.items():
        height, width = portrait.outlined.shape[:2]
        caption = " · ".join([source, *sorted(portrait.flags)])
        size_in = NARROW_IN * min(1, width / height), NARROW_IN * min(1, height / width)
        draw = partial(_outlined, portrait=portrait)
        figures.append(Illustration(f"outlines {source}", caption, draw, size_in, is_photo=True))
    return figures


def size_figures(medians: pd.DataFrame, colouring: Colouring | None = None) -> list[Illustration]:
    """Return a size curve for each row of median readings, so that it agrees with the tables."""
    figures = []
    for unit, (by, infix) in product(("mm", "px"), (("number", ""), ("area", "area_"))):
        sizes = medians.reindex(columns=[f"d{p}_{infix}{unit}" for p in _PERCENTS]).dropna()
        if curves := {name: (row.to_numpy(), _PERCENTS) for name, row in sizes.iterrows()}:
            labels: dict[str, Any] = {
                "xlabel": f"Equal-area diameter ({unit})",
                "ylabel": f"Share below, by {by} (%)",
            }
            draw = partial(lines, curves=curves, colouring=colouring, **labels)
            which = " above the least size" if by == "number" else ""
            caption = f"Sizes of the bubbles{which}, by {by}: the medians of d10, d50, d80 and d90."
            figures.append(plot(caption, draw, name=f"sizes by {by}"))
    return figures


def trend_figures(rows: Rows, colouring: Colouring | None = None) -> list[Illustration]:
    values = headline_values(rows)
    times, xlabel = _times(rows.table)
    by_source = values.assign(x=times).dropna(subset="x").groupby(level=0, sort=False)
    recordings = [(source, own) for source, own in by_source if len(own) > 2][:_MOST_COMPARED]
    figures = []
    for heading in values.dropna(axis=1, how="all") if recordings else ():
        curves = {}
        for source, own in recordings:
            course = _thinned(own[["x", heading]].dropna().sort_values("x"))
            x = pd.to_datetime(course["x"], unit="s") if xlabel.startswith("Clock") else course["x"]
            curves[source] = x, course[heading]
        draw = partial(lines, curves=curves, xlabel=xlabel, ylabel=heading, colouring=colouring)
        caption = (
            f"{heading} through {next(iter(curves)) if len(curves) == 1 else 'each recording'}."
        )
        figures.append(plot(caption, draw, name=f"trend {heading}", height_in=2.8))
    return figures


def comparison_figures(values: pd.DataFrame) -> list[Illustration]:
    if not 1 < values.index.nunique() <= _MOST_COMPARED:
        return []
    return [
        plot(
            f"{heading} by recording: the median, and the middle 80 % of the readings.",
            partial(ranges, values=values[heading]),
            name=f"by recording {heading}",
            is_wide=values.index.nunique() > 25,
            height_in=2.7,
        )
        for heading in values.dropna(axis=1, how="all")
    ]


def lines(
    axes: "Axes", *, curves: Curves, xlabel: str, ylabel: str, colouring: Colouring | None = None
) -> pd.DataFrame:
    is_named = len(curves) <= _MOST_NAMED_LINES and not colouring
    drawn = []
    for name, (x, y) in curves.items():
        style: dict[str, Any] = {"linewidth": 1.3}
        if colouring:
            style = {"linewidth": 1, "color": colouring.of(name), "alpha": 0.85}
        elif not is_named:
            style = {"linewidth": 0.7, "color": ACCENT, "alpha": 0.45}
        # A line leaves out a value between two gaps, so that one gets a dot.
        known = np.pad(np.isfinite(np.asarray(y, float)), 1)
        dotted = (~known[:-2] & ~known[2:]) | (len(x) < 12)
        drawn += axes.plot(x, y, marker=".", markersize=4, markevery=dotted, **style)
    axes.set(xlabel=xlabel, ylabel=wrapped(ylabel, 30))
    if colouring:
        colouring.add_key(axes)
    elif is_named and len(curves) > 1:
        names = [shortened(name, 20) for name in curves]
        axes.legend(drawn, names, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    return pd.concat(
        pd.DataFrame({"recording": name, xlabel: np.asarray(x), ylabel: np.asarray(y)})
        for name, (x, y) in curves.items()
    ).dropna()


def ranges(axes: "Axes", *, values: pd.Series, most_names: int | None = None) -> pd.DataFrame:
    """Draw the median and the middle 80 % of the values under each name of their index."""
    grouped = values.groupby(level=0, sort=False)
    spread = pd.DataFrame({f"p{share}": grouped.quantile(share / 100) for share in (10, 50, 90)})
    places = np.arange(len(spread))
    axes.vlines(places, spread["p10"], spread["p90"], color=MUTED, linewidth=2)
    axes.scatter(places, spread["p50"], color=ACCENT, s=14, zorder=3)
    name_ticks(axes, spread.index.tolist(), most=most_names or (25 if len(spread) <= 25 else 60))
    axes.set_ylabel(wrapped(str(values.name), 24))
    return spread.reset_index(names="recording")


def _outlined(figure: "Figure", portrait: Portrait) -> None:
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    show_froth(axes, portrait.outlined, portrait.frame_width_px)
    scale_bar(axes, portrait.mm_per_px, size_pt=11)


def _times(table: Table) -> tuple[np.ndarray, str]:
    """Return where each reading lies along a trend, and that axis's label."""
    times_s = table.numbers("time_s") if table.has("time_s") else np.full(len(table), np.nan)
    # A camera's time_s starts again whenever its stream reopens.
    restarts = pd.Series(times_s).groupby(table.text("source")).diff().le(0).any()
    is_live = table.has("camera") or restarts or np.isnan(times_s).all()
    if is_live and (stamps := row_times(table, JoinRule())):
        return stamps.seconds, "Clock time (UTC)" if stamps.zoned else "Clock time"
    if np.isnan(times_s).all() and table.has("frame"):
        return table.numbers("frame"), "Frame"
    return times_s, "Time into the recording (s)"


def _thinned(readings: pd.DataFrame) -> pd.DataFrame:
    """Return means over few enough steps to draw, with a break at each long silence."""
    if len(readings) > _MOST_POINTS:
        readings = readings.groupby(
            pd.cut(readings["x"].to_numpy(), _MOST_POINTS), observed=True
        ).mean()
    return with_breaks(readings.reset_index(drop=True), "x")
