"""The report of `identify`: step responses, the record, and air recovery against air rate."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from frothscope.advice.dynamics import AirCurve, Effect, Identified, Signal, duration, number
from frothscope.analysis import describe
from frothscope.reports._canvas import ACCENT, INK, MUTED, Illustration, plot
from frothscope.reports._pages import PageSection, page

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 1500


def response_page(found: Identified) -> str:
    """Return the HTML of the page."""
    effects, target = found.response.effect, found.fitted.target
    good = [effect.input for effect in effects if effect.status == "good"]
    verdict = f"The record settles the effect of {', '.join(good) or 'no setting'}."
    headings = ["setting", "gain", "90 % interval", "delay", "time constant", "status"]
    sections = [
        PageSection(
            "Step responses",
            verdict=(verdict, bool(good)),
            grid=[headings, *map(_row, effects)],
            illustrations=[_step(found, e) for e in effects if e.input in found.fitted.draws],
            notes=[f"{effect.input}: {effect.reason}" for effect in effects if effect.reason],
        )
    ]
    if air := found.air:
        sections.append(
            PageSection(
                "Air recovery",
                verdict=(air.verdict, bool(air.peak)),
                illustrations=[_air(air)],
                notes=["The feed moves the peak. Confirm it by stepping the air to either side."],
            )
        )
    record = [_record(found), *(_setting(found, name) for name in found.settings)]
    sections.append(PageSection("The record", illustrations=record, notes=found.notes))
    lead = f"From {len(target)} values over {duration(target.span_s)}."
    return page(f"How {found.response.target} responds", sections, lead=lead)


def _row(effect: Effect) -> list[str]:
    if np.isnan(effect.gain):
        return [effect.input, *[""] * 4, effect.status]
    interval = f"{number(effect.gain_lower or 0)} to {number(effect.gain_upper or 0)}"
    timing = [duration(effect.delay_s), duration(effect.time_constant_s)]
    shown = timing if effect.status == "good" else ["", ""]
    return [effect.input, number(effect.gain), interval, *shown, effect.status]


def _step(found: Identified, effect: Effect) -> Illustration:
    span_s = 1.3 * max(effect.settling_s, 2 * found.fitted.target.period_s)
    times_s = np.linspace(0, span_s, 200)
    unit, unit_s = ("h", 3600) if span_s > 14_400 else ("min", 60) if span_s > 300 else ("s", 1)
    step = Signal(np.array([-1.0, 0]), np.array([0.0, 1]))
    drawn = zip(*found.fitted.draws[effect.input], strict=True)
    curves = [gain * step.lagged(times_s, delay_s, lag_s) for gain, delay_s, lag_s in drawn]
    lower, middle, upper = np.quantile(curves, [0.05, 0.5, 0.95], axis=0)
    colour, setting = ACCENT if effect.status == "good" else MUTED, describe(effect.input)
    target = describe(found.response.target)

    def draw(axes: "Axes") -> None:
        axes.axhline(0, color=INK, linewidth=0.6)
        axes.fill_between(times_s / unit_s, lower, upper, color=colour, alpha=0.25, linewidth=0)
        axes.plot(times_s / unit_s, middle, color=colour)
        axes.set(xlabel=f"Time after the step ({unit})", ylabel=f"Change in {target.title}")

    size = f"1 {setting.unit}".strip()
    caption = f"{setting.label} raised by {size}, with the 90 % interval: {effect.status}."
    return plot(caption, draw)


def _air(air: AirCurve) -> Illustration:
    def draw(axes: "Axes") -> None:
        shown = slice(None, None, len(air.rates) // _POINTS + 1)
        axes.plot(air.rates[shown], air.recoveries_pct[shown], ".", color=MUTED, markersize=3)
        rates = np.linspace(air.rates.min(), air.rates.max(), 100)
        axes.plot(rates, air.at(rates), color=ACCENT, label="Fit")
        if air.peak:
            axes.axvspan(air.peak[0], air.peak[2], color=INK, alpha=0.12, linewidth=0)
            axes.axvline(air.peak[1], color=INK, linewidth=0.8, label="Peak")
        axes.set(xlabel=describe(air.rate_name).title, ylabel=describe("air_recovery_pct").title)
        axes.legend()

    return plot("Air recovery against air rate, with the other settings at their means.", draw)


def _record(found: Identified) -> Illustration:
    target = found.fitted.target

    def draw(axes: "Axes") -> None:
        shown = slice(None, None, len(target) // _POINTS + 1)
        moments = pd.to_datetime(target.times_s[shown], unit="s")
        axes.plot(moments, target.values[shown], ".", color=MUTED, markersize=3, label="Measured")
        explained = found.fitted.explained[shown] + target.values.mean()
        axes.plot(moments, explained, color=ACCENT, linewidth=0.9, label="Due to the settings")
        _time_axis(axes, found)
        axes.set(ylabel=describe(found.response.target).title)
        axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1))

    caption = "The rest is disturbance. Under feedback the settings' part mirrors it."
    return plot(caption, draw, is_wide=True, height_in=2.6)


def _setting(found: Identified, name: str) -> Illustration:
    def draw(axes: "Axes") -> None:
        first_s, last_s = found.fitted.target.times_s[[0, -1]]
        times_s = np.linspace(first_s, last_s, _POINTS)
        values = found.settings[name].held(times_s)
        axes.step(pd.to_datetime(times_s, unit="s"), values, where="post", color=INK, linewidth=0.8)
        _time_axis(axes, found)
        axes.set(ylabel=describe(name).unit)

    return plot(describe(name).title, draw, is_wide=True, height_in=1.7)


def _time_axis(axes: "Axes", found: Identified) -> None:
    axes.set_xlim(*pd.to_datetime(found.fitted.target.times_s[[0, -1]], unit="s"))
    axes.set_xlabel("Time (UTC)" if found.is_zoned else "Time")
