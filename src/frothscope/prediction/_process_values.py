"""Inputs that do not come from the picture: when each was known, and for how long it holds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope.labels import JoinRule, Samples, listed, read_times, row_times, sample_numbers
from frothscope.models import Delay, Floats, Sensor
from frothscope.tables import Table

# A value from the label sheet stands for this many of the periods between a model's labels.
_FRESH_PERIODS = 1.5
# A delayed input stands through two results that fail to come.
_DELAYED_PERIODS = 3
# For a model whose labels had no times.
_USUAL_PERIOD_S = 3600.0


def delay_of(
    table: Table, samples: Samples, names: Sequence[str], delay_s: float, period_s: float
) -> Delay:
    """Return the delay of these inputs. Each may be as old as its own rhythm suggests."""
    most_ages_s = {}
    for name in names:
        spacings_s = np.diff(_given(table, samples, samples.row_times_s, name).index)
        spacing_s = np.median(spacings_s) if len(spacings_s) else 0
        most_ages_s[name] = _DELAYED_PERIODS * max(period_s, spacing_s)
    return Delay(delay_s=delay_s, most_ages_s=most_ages_s)


def arrived(
    table: Table, samples: Samples | None, times_s: Floats, name: str, delay: Delay
) -> Floats:
    """Return, for each row, the latest value of a delayed input that had arrived by its time."""
    given = _given(table, samples, times_s, name)
    known_s = times_s - delay.delay_s
    latest = np.searchsorted(given.index, known_s, "right") - 1
    ages_s = known_s - np.append(given.index, np.nan)[latest]
    return np.where(ages_s <= delay.most_ages_s[name], np.append(given, np.nan)[latest], np.nan)


def _given(table: Table, samples: Samples | None, times_s: Floats | None, name: str) -> pd.Series:
    """Return a column's values by the time of their samples."""
    if samples and not table.has(name):
        values, times_s = sample_numbers(samples, name), samples.times_s
    else:
        values = table.numbers(name)
    if times_s is None:
        return pd.Series([], index=np.empty(0), dtype=float)
    return pd.Series(values).groupby(times_s).mean().dropna()


def expiries(
    table: Table, samples: Samples | None, rule: JoinRule, sensor: Sensor
) -> NDArray[np.object_]:
    """Return, per row, that the values it takes from the sheet are too old; "" if they are not."""
    doubts = np.full(len(table), "", object)
    names = [n for n in sensor.inputs.names if not (table.has(n) or n in sensor.inputs.delayed)]
    if not names or samples is None or samples.times_s is None:
        return doubts
    taken_s = np.append(samples.times_s, np.nan)
    if samples.how == "time" and samples.row_times_s is not None:
        latest = np.searchsorted(samples.times_s, samples.row_times_s, "right") - 1
        ages_s = np.where(samples.of_row < 0, samples.row_times_s - taken_s[latest], 0)
    else:  # a camera's name may join one row to days of readings
        seen = row_times(table, rule)
        if (
            not seen
            or seen.zoned != read_times(samples.sheet, rule.time or "", rule.time_zone).zoned
        ):
            return doubts
        ages_s = seen.seconds - taken_s[samples.of_row]
    most_s = _FRESH_PERIODS * _period_s(sensor)
    age = f"{most_s / 3600:.2g} h" if most_s >= 3600 else f"{most_s / 60:.2g} min"
    doubts[ages_s > most_s] = f"the last value of {listed(names, 4)} is over {age} old"
    return doubts


def _period_s(sensor: Sensor) -> float:
    """Return the usual time between the labels that trained a model."""
    if sensor.inputs.history:
        return sensor.inputs.history.period_s
    times_s = sensor.record.times_s
    spacings_s = np.empty(0) if times_s is None else np.diff(np.unique(times_s))
    return float(np.median(spacings_s)) if len(spacings_s) else _USUAL_PERIOD_S
