"""The figures of a model's report."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from frothscope.labels import zone_of
from frothscope.models import NRBO_CNN_LSTM, Sensor, confusion
from frothscope.reports._canvas import ACCENT, INK, MUTED, Illustration, plot, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_INPUTS = 12
_GAP_STEPS = 24


def model_figures(sensor: Sensor, time_zone: str | None) -> list[Illustration]:
    record = sensor.record
    if sensor.classes:
        illustrations = [
            plot("Confusion matrix of the held-out labels.", lambda axes: _confusion(axes, sensor))
        ]
    else:
        illustrations = [
            plot(
                "Parity of the held-out labels. The band is the 90 % interval.",
                lambda axes: _parity(axes, sensor),
            ),
            plot("Residuals: estimate minus assay.", lambda axes: _residuals(axes, sensor)),
        ]
    if record.importance:
        caption = "The inputs that matter. Inputs that move together share their credit."
        illustrations.append(plot(caption, lambda axes: _importance(axes, sensor)))
    if record.convergence:
        search = "NRBO" if record.method == NRBO_CNN_LSTM else "PSO"
        illustrations.append(
            plot(
                f"{search} convergence, in the fit to all labels.",
                lambda axes: _convergence(axes, sensor),
            )
        )
    if record.times_s is not None:
        clock = f"Times are in {time_zone}" if time_zone else "Times with a zone are shown in UTC"
        caption = f"Held-out estimates over time. {clock}."
        illustrations.append(
            plot(caption, lambda axes: _over_time(axes, sensor, time_zone), is_wide=True)
        )
    return illustrations


def _dots(count: int, colour: str = ACCENT) -> dict:
    return {
        "s": 26 if count < 200 else 7,
        "alpha": 0.85 if count < 200 else 0.4,
        "linewidths": 0,
        "color": colour,
        "rasterized": count > 3000,
    }


def _parity(axes: "Axes", sensor: Sensor) -> None:
    truth, estimates = sensor.record.truth, sensor.record.estimates
    ends = np.array([min(truth.min(), estimates.min()), max(truth.max(), estimates.max())])
    margin = sensor.main.calibration.margins[1]
    axes.fill_between(ends, ends - margin, ends + margin, color=MUTED, alpha=0.2, linewidth=0)
    axes.plot(ends, ends, color=MUTED, linewidth=1)
    axes.scatter(truth, estimates, **_dots(len(truth)))
    axes.set(xlabel=f"{sensor.target}, assayed", ylabel="estimated")


def _residuals(axes: "Axes", sensor: Sensor) -> None:
    truth, estimates = sensor.record.truth, sensor.record.estimates
    axes.axhline(0, color=MUTED, linewidth=1)
    axes.scatter(estimates, estimates - truth, **_dots(len(truth)))
    axes.set(xlabel=f"{sensor.target}, estimated", ylabel="residual")


def _confusion(axes: "Axes", sensor: Sensor) -> None:
    names = [shortened(name, 16) for name in sensor.classes or ()]
    counts = confusion(sensor.record.truth, sensor.record.estimates, len(names))
    axes.imshow(counts, cmap="Blues", vmin=0, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        if count:
            axes.text(
                column,
                row,
                str(count),
                ha="center",
                va="center",
                color="white" if count > counts.max() / 2 else INK,
            )
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="estimated", ylabel="labelled")


def _importance(axes: "Axes", sensor: Sensor) -> None:
    names, growth = zip(*list(sensor.record.importance.items())[:_MOST_INPUTS], strict=True)
    axes.barh(range(len(names)), 100 * np.clip(growth, 0, None), color=ACCENT, height=0.6)
    axes.set_yticks(range(len(names)), [shortened(name) for name in names])
    axes.set(xlabel="% more squared error if scrambled", ylim=(max(len(names), 4) - 0.5, -0.5))


def _convergence(axes: "Axes", sensor: Sensor) -> None:
    history = sensor.record.convergence
    axes.plot(history, color=ACCENT, marker="o" if len(history) < 30 else None, markersize=4)
    axes.locator_params("x", integer=True)
    axes.set(xlabel="iteration", ylabel="best RMSE")


def _over_time(axes: "Axes", sensor: Sensor, time_zone: str | None) -> None:
    record = sensor.record
    series = pd.DataFrame(
        {"s": record.times_s, "truth": record.truth, "estimate": record.estimates}
    ).sort_values("s")
    # An empty point before each long silence breaks the line there.
    steps_s = series["s"].diff()
    breaks = series.loc[steps_s > _GAP_STEPS * steps_s.median(), ["s"]]
    series = pd.concat([breaks, series]).sort_values("s", kind="stable")
    moments = series["s"]
    if moments.min() > 1e8:  # a column in plain seconds is no date
        moments = pd.to_datetime(moments, unit="s", utc=True)
        moments = moments.dt.tz_convert(zone_of(time_zone or "UTC")).dt.tz_localize(None)
    if sensor.classes:
        axes.set_yticks(
            range(len(sensor.classes)), [shortened(name, 16) for name in sensor.classes]
        )
    else:
        margin = sensor.main.calibration.margins[1]
        axes.fill_between(
            moments,
            series["estimate"] - margin,
            series["estimate"] + margin,
            color=ACCENT,
            alpha=0.12,
            linewidth=0,
            label="90 % interval",
        )
        axes.set_ylabel(sensor.target)
    axes.plot(moments, series["estimate"], color=ACCENT, linewidth=0.9, label="estimate")
    axes.scatter(moments, series["truth"], label="label", **_dots(len(series), INK))
    axes.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1))
