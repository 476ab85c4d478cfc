"""The shift report. All times are already in the plant's zone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

import pandas as pd

from frothscope.advice.dynamics import duration, number
from frothscope.analysis import describe
from frothscope.reports._canvas import ACCENT, INK, MUTED, Illustration, plot
from frothscope.reports._pages import PageSection
from frothscope.reports._report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 200
_ADVISED = "#c2570c"


@dataclass(frozen=True)
class ShiftNumber:
    """A grade or a froth quantity through a shift."""

    name: str
    #: By time, the columns `good` and `uncertain`; empty through gaps.
    values: pd.DataFrame
    #: Each assay's `time`, `assay`, and the mean `estimate` of its froth.
    assays: pd.DataFrame
    band: tuple[float, float] | None
    #: The shares of the shift `below`, `within` and `above` the band, and `unknown`.
    shares: dict[str, float]


@dataclass(frozen=True)
class ShiftSetting:
    """A setting that was advised on."""

    name: str
    #: By time, the columns `actual` and `advised`.
    values: pd.DataFrame
    #: Each call for a move: its `time`, `lasted_s`, `before`, `advised`, `after` and `outcome`.
    calls: pd.DataFrame
    unadvised_moves: int


@dataclass(frozen=True)
class ShiftCell:
    name: str
    #: The share of the shift with a usable reading, and the stretches without, longest first.
    availability: float
    gaps: list[tuple[datetime, float]]
    numbers: list[ShiftNumber] = field(default_factory=list)
    #: By target, each class's share of the shift, and that of `unknown`.
    conditions: dict[str, dict[str, float]] = field(default_factory=dict)
    settings: list[ShiftSetting] = field(default_factory=list)


def shift_page(
    cells: Sequence[ShiftCell], alarms: pd.DataFrame, span: tuple[datetime, datetime], zone: str
) -> Report:
    """`alarms` has the fields of the monitor's alarms, one to a row."""
    heading = f"{span[0]:%Y-%m-%d %H:%M} to {span[1]:%Y-%m-%d %H:%M}, {zone}."
    rows = [_overview(cell, alarms) for cell in cells]
    headings = ["cell", "camera available", "in the band", "advice followed", "alarms", "condition"]
    sections = [PageSection("The shift", [heading], grid=[headings, *rows]), _alarms(alarms)]
    for cell in cells:
        sections += [_number(cell.name, one, span) for one in cell.numbers]
        sections += [_setting(cell.name, one, span) for one in cell.settings]
        sections.append(_camera(cell))
    origin = ["From the monitor's history. Bands are those of the plant file as it is now."]
    return Report("Shift report", sections, origin)


def _share(share: float) -> str:
    return f"{100 * share:.1f} %".replace(".0 ", " ")


def _clock(moment: datetime) -> str:
    return "" if pd.isna(moment) else f"{moment:%d %b %H:%M}"


def _value(value: float, digits: int = 3) -> str:
    return "" if pd.isna(value) else number(value, digits)


def _overview(cell: ShiftCell, alarms: pd.DataFrame) -> list[str]:
    outcomes = [outcome for one in cell.settings for outcome in one.calls["outcome"]]
    usual = (max(shares.items(), key=lambda item: item[1]) for shares in cell.conditions.values())
    return [
        cell.name,
        _share(cell.availability),
        ", ".join(_share(one.shares["within"]) for one in cell.numbers if one.band),
        f"{outcomes.count('followed')} of {len(outcomes)}" if cell.settings else "",
        str((alarms["camera"] == cell.name).sum()),
        ", ".join(f"{name} ({_share(share)})" for name, share in usual),
    ]


def _alarms(alarms: pd.DataFrame) -> PageSection:
    if alarms.empty:
        return PageSection("Alarms", ["There were none."])
    rows = [
        [
            f"{one['camera'] or 'monitor'}: {one['name']}",
            _clock(one["raised"]),
            _clock(one["cleared"]) or "still active",
            f"{_clock(one['acknowledged'])} {one['acknowledged_by'] or ''}".strip() or "no",
            one["message"],
        ]
        for one in alarms.to_dict("records")
    ]
    return PageSection(
        "Alarms", **_listed(["alarm", "raised", "cleared", "acknowledged", "cause"], rows)
    )


def _listed(headings: list[str], rows: list[list[str]]) -> dict:
    more = [f"The last {_MOST_ROWS} of {len(rows)} are listed."] * (len(rows) > _MOST_ROWS)
    return {"grid": [headings, *rows[-_MOST_ROWS:]] if rows else [], "notes": more}


def _number(cell: str, one: ShiftNumber, span: tuple[datetime, datetime]) -> PageSection:
    quantity, errors = describe(one.name), (one.assays["estimate"] - one.assays["assay"]).dropna()
    text = [f"Mean of the good values: {_value(one.values['good'].mean()) or 'none'}."]
    if one.band:
        shares = ", ".join(f"{place} {_share(share)}" for place, share in one.shares.items())
        text.append(f"Time against the band of {one.band[0]:g} to {one.band[1]:g}: {shares}.")
    if len(errors):
        text.append(
            f"Estimate less assay, over {len(errors)} samples: mean {errors.mean():+.2g}, "
            f"RMSE {(errors**2).mean() ** 0.5:.2g}."
        )
    places = 2 if one.assays["assay"].abs().max() >= 1 else 4

    def fixed(value: float) -> str:
        return "" if pd.isna(value) else f"{value:.{places}f}"

    rows = [
        [_clock(time), *(fixed(value) for value in (assay, estimate, estimate - assay))]
        for time, assay, estimate in one.assays.itertuples(index=False)
    ]

    def draw(axes: "Axes") -> None:
        if one.band:
            axes.axhspan(*one.band, color=ACCENT, alpha=0.12, linewidth=0, label="Band")
        for status, colour in (("good", ACCENT), ("uncertain", MUTED)):
            if one.values[status].notna().any():
                axes.plot(one.values[status], color=colour, linewidth=0.9, label=status.title())
        if len(one.assays):
            axes.plot(one.assays["time"], one.assays["assay"], "o", color=INK, label="Assay")
        axes.set_ylabel(quantity.title)

    figure = _through(span, f"{cell} {one.name}", draw)
    listed = _listed(["sampled", "assay", "estimate", "difference"], rows)
    return PageSection(f"{cell}: {quantity.label}", text, illustrations=[figure], **listed)


def _setting(cell: str, one: ShiftSetting, span: tuple[datetime, datetime]) -> PageSection:
    quantity = describe(one.name)
    rows = [
        [_clock(time), duration(lasted_s), *(_value(value, 4) for value in values), outcome]
        for time, lasted_s, *values, outcome in one.calls.itertuples(index=False)
    ]
    counts = "".join(
        f"; {outcome}: {n}" for outcome, n in one.calls["outcome"].value_counts().items()
    )
    text = [
        f"Calls for a move: {len(rows)}{counts}. Moves made without one: {one.unadvised_moves}.",
        f"There was advice for {_share(one.values['advised'].notna().mean())} of the shift.",
    ]

    def draw(axes: "Axes") -> None:
        axes.plot(one.values["advised"], color=_ADVISED, linewidth=0.8, label="Advised")
        axes.plot(one.values["actual"], color=INK, linewidth=1.2, label="Actual")
        axes.set_ylabel(quantity.title)

    return PageSection(
        f"{cell}: advice on {quantity.label}",
        text,
        illustrations=[_through(span, f"{cell} {one.name}", draw)],
        **_listed(["advised at", "for", "from", "to", "then set to", "outcome"], rows),
    )


def _camera(cell: ShiftCell) -> PageSection:
    text = [f"The camera gave usable readings for {_share(cell.availability)} of the shift."]
    for target, shares in cell.conditions.items():
        told = ", ".join(f"{name} {_share(share)}" for name, share in shares.items())
        text.append(f"Time by {target}: {told}.")
    gaps = [f"No usable reading from {_clock(at)}, for {duration(s)}." for at, s in cell.gaps[:10]]
    return PageSection(f"{cell.name}: camera and condition", text, notes=gaps)


def _through(
    span: tuple[datetime, datetime], name: str, draw: Callable[["Axes"], None]
) -> Illustration:
    def with_axes(axes: "Axes") -> None:
        from matplotlib.dates import date2num

        axes.xaxis_date(span[0].tzinfo)
        draw(axes)
        axes.set_xlim(*date2num(span))
        if axes.get_legend_handles_labels()[0]:
            axes.legend(ncols=4, loc="lower right", bbox_to_anchor=(1, 1))

    return plot("", with_axes, name=name, is_wide=True, height_in=2.4)
