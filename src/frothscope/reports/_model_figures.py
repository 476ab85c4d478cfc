"""The figures of a model's report."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from frothscope.labels import zone_of
from frothscope.models import NRBO_CNN_LSTM, Record, Sensor, confusion
from frothscope.reports._canvas import ACCENT, INK, MUTED, WARM, WIDE_IN, Illustration, plot
from frothscope.reports._marks import dots, name_points, name_ticks, with_breaks
from frothscope.reports._words import shortened, title, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_INPUTS = 12
_MOST_SAMPLES = 200


def model_figures(sensor: Sensor, time_zone: str | None) -> list[Illustration]:
    record, figures = sensor.record, []

    def add(name: str, caption: str, draw: Callable[..., object], **size: Any) -> None:
        name = f"{sensor.target} {name}"
        figures.append(plot(caption, partial(draw, sensor=sensor), name=name, **size))

    if sensor.classes:
        add("confusion", "Confusion matrix of the held-out labels.", _confusion)
    else:
        add("parity", "Parity of the held-out labels.", _parity, height_in=3.8)
        add("residuals", "Residuals of the held-out labels.", _residuals, height_in=3.8)
    if record.importance:
        caption = "The inputs that matter. Inputs that move together share their credit."
        add("importance", caption, _importance)
    if record.effects:
        caption = (
            "How the estimate moves when one input goes from its lower to its upper quartile. "
            "This describes the model, and shows no cause."
        )
        add("effects", caption, _effects)
    if _has_improved(record):
        add("search", f"{_search(record)} convergence, in the fit to all labels.", _convergence)
    if record.times_s is not None:
        clock = f"Times are in {time_zone}" if time_zone else "Times with a zone are shown in UTC"
        draw = partial(_over_time, time_zone=time_zone)
        add("over time", f"Held-out estimates over time. {clock}.", draw, is_wide=True)
    elif not sensor.classes and len(record.names) <= _MOST_SAMPLES:
        caption = "Actual and predicted values of each sample while held out, and their errors."
        draw = partial(_by_sample, sensor=sensor)
        figures.append(Illustration(f"{sensor.target} by sample", caption, draw, (WIDE_IN, 4.2)))
    return figures


def search_note(record: Record) -> list[str]:
    """Say in words what a flat line of convergence would show."""
    if not record.convergence or _has_improved(record):
        return []
    return [f"{_search(record)} found nothing better than its best starting point."]


def _search(record: Record) -> str:
    return "NRBO" if record.method == NRBO_CNN_LSTM else "PSO"


def _has_improved(record: Record) -> bool:
    return len(set(record.convergence)) > 1


def _held_out(record: Record) -> pd.DataFrame:
    columns = {"sample": record.names, "actual": record.truth, "predicted": record.estimates}
    return pd.DataFrame(columns | {"error": record.estimates - record.truth})


def _parity(axes: "Axes", sensor: Sensor) -> pd.DataFrame:
    truth, estimates = sensor.record.truth, sensor.record.estimates
    ends = np.array([min(truth.min(), estimates.min()), max(truth.max(), estimates.max())])
    ends = ends + 0.08 * (np.ptp(ends) or 1) * np.array([-1, 1])
    margin = sensor.main.calibration.margins[1]
    band: dict[str, Any] = {"color": MUTED, "alpha": 0.2, "linewidth": 0, "label": "90 % interval"}
    axes.fill_between(ends, ends - margin, ends + margin, **band)
    axes.plot(ends, ends, color=MUTED, linewidth=1, label="no error")
    axes.scatter(truth, estimates, **dots(len(truth)))
    name = title(sensor.target)
    axes.set(xlabel=wrapped(f"{name}, actual", 50), ylabel=wrapped(f"{name}, predicted", 40))
    axes.set(xlim=ends, ylim=ends)
    axes.legend(loc="upper left")
    name_points(axes, truth, estimates, sensor.record.names)
    return _held_out(sensor.record)


def _residuals(axes: "Axes", sensor: Sensor) -> pd.DataFrame:
    samples = _held_out(sensor.record)
    axes.axhline(0, color=MUTED, linewidth=1)
    axes.scatter(samples["predicted"], samples["error"], **dots(len(samples)))
    name = title(sensor.target)
    axes.set_xlabel(wrapped(f"{name}, predicted", 50))
    axes.set_ylabel(wrapped(f"{name}, predicted minus actual", 40))
    name_points(axes, samples["predicted"], samples["error"], sensor.record.names)
    return samples


def _by_sample(figure: "Figure", sensor: Sensor) -> pd.DataFrame:
    from natsort import natsort_keygen

    samples = _held_out(sensor.record).sort_values("sample", key=natsort_keygen())
    upper, lower = figure.subplots(2, sharex=True, height_ratios=[5, 2])
    places, style = np.arange(len(samples)), {"linewidth": 0.8, "markersize": 4.5}
    upper.plot(places, samples["actual"], "o-", color=INK, label="actual", **style)
    upper.plot(places, samples["predicted"], "s--", color=WARM, label="predicted", mfc="w", **style)
    upper.set_ylabel(wrapped(title(sensor.target), 30))
    upper.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    lower.bar(places, samples["error"], color=WARM, width=0.6)
    lower.axhline(0, color=MUTED, linewidth=1)
    lower.set(xlabel="Sample", ylabel="Predicted\nminus actual")
    name_ticks(lower, samples["sample"].tolist())
    return samples


def _confusion(axes: "Axes", sensor: Sensor) -> pd.DataFrame:
    classes = list(sensor.classes or ())
    names = [shortened(name, 16) for name in classes]
    counts = confusion(sensor.record.truth, sensor.record.estimates, len(names))
    axes.imshow(counts, cmap="Blues", vmin=0, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        if count:
            colour = "white" if count > counts.max() / 2 else INK
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="Labelled")
    table = pd.DataFrame(counts, classes, [f"predicted {name}" for name in classes])
    return table.reset_index(names="labelled")


def _bars(axes: "Axes", values: pd.Series, colours: Any) -> None:
    axes.barh(range(len(values)), values, color=colours, height=0.6)
    names = [shortened(title(name), 34) for name in values.index]
    axes.set_yticks(range(len(values)), names, fontsize=8)
    axes.set_ylim(max(len(values), 4) - 0.5, -0.5)


def _importance(axes: "Axes", sensor: Sensor) -> pd.DataFrame:
    growths = 100 * pd.Series(sensor.record.importance).iloc[:_MOST_INPUTS].clip(0)
    _bars(axes, growths, ACCENT)
    axes.set_xlabel("More squared error\nif scrambled (%)")
    return growths.rename_axis("input").reset_index(name="more_squared_error_pct")


def _effects(axes: "Axes", sensor: Sensor) -> pd.DataFrame:
    effects = pd.Series(sensor.record.effects).sort_values(key=abs, ascending=False)
    shown = effects.iloc[:_MOST_INPUTS]
    _bars(axes, shown, np.where(shown > 0, WARM, ACCENT))
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.locator_params("x", nbins=4)
    axes.set_xlabel(wrapped(f"Change in {title(sensor.target)}", 28))
    return effects.rename_axis("input").reset_index(name="effect")


def _convergence(axes: "Axes", sensor: Sensor) -> pd.DataFrame:
    history = sensor.record.convergence
    axes.plot(history, color=ACCENT, marker="o" if len(history) < 30 else None, markersize=4)
    axes.locator_params("x", integer=True)
    axes.set(xlabel="Iteration", ylabel="Best RMSE")
    return pd.DataFrame({"iteration": range(len(history)), "best_rmse": history})


def _over_time(axes: "Axes", sensor: Sensor, time_zone: str | None) -> pd.DataFrame:
    samples = _held_out(sensor.record).assign(time=sensor.record.times_s).sort_values("time")
    series = with_breaks(samples, "time")
    if samples["time"].min() > 1e8:  # a column in plain seconds is no date
        moments = pd.to_datetime(series["time"], unit="s", utc=True)
        series["time"] = moments.dt.tz_convert(zone_of(time_zone or "UTC")).dt.tz_localize(None)
    moments, estimates = series["time"], series["predicted"]
    if sensor.classes:
        axes.set_yticks(range(len(sensor.classes)), [shortened(n, 16) for n in sensor.classes])
    else:
        margin = sensor.main.calibration.margins[1]
        band: dict[str, Any] = {"color": ACCENT, "alpha": 0.12, "linewidth": 0}
        axes.fill_between(
            moments, estimates - margin, estimates + margin, label="90 % interval", **band
        )
        axes.set_ylabel(wrapped(title(sensor.target), 36))
    axes.plot(moments, estimates, color=ACCENT, linewidth=0.9, label="predicted")
    axes.scatter(moments, series["actual"], label="actual", **dots(len(series), INK))
    axes.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1))
    return series.dropna(subset="actual")
