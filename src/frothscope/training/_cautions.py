"""Ways of training that are allowed, but seldom what a user means."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from frothscope.labels import JoinRule, Samples, dated_columns, listed
from frothscope.prediction import Truth
from frothscope.tables import Table

# A repeated hour when the clocks change, or a few repeated assays, stay below this share of rows.
_MOST_SHARED_TIMES = 0.25
# The share of the labels' variance that a line in time may explain unremarked.
_MOST_TREND = 0.6


def cautions(table: Table, samples: Samples, rule: JoinRule, group: str | None) -> Iterator[str]:
    if (rule.lag_s or rule.sample_window_s) and samples.how in ("name", "row"):
        yield f"The labels join by {samples.how}, so the lag and sample window do not move them."
    if samples.how == "row" and not (rule.time or group or table.has("source")):
        for column in dated_columns(table)[:1]:
            yield (
                "The folds also learn from later rows, as a model in use cannot. "
                f"To validate forward, name {column!r} as the time."
            )
    cameras = sorted(set(table.text("camera"))) if table.has("camera") else []
    if cameras[1:] and samples.how in ("time", "interval") and not samples.named:
        yield f"The cameras {listed(cameras)} all get the same labels. Train each on its own."
    if samples.how == "row" and samples.row_times_s is not None:
        times_s = samples.row_times_s[np.isfinite(samples.row_times_s)]
        if (shared := len(times_s) - len(np.unique(times_s))) > _MOST_SHARED_TIMES * len(times_s):
            yield (
                f"{shared} rows repeat the time of another, yet all are taken as one series. "
                "If they come from several cells, train each on its own."
            )


def steady_trend(truth: Truth, target: str) -> Iterator[str]:
    """No split tells a dose that was raised test by test from a lamp that aged meanwhile."""
    if truth.seen_s is None or truth.classes:
        return
    rows = pd.DataFrame({"time": truth.seen_s, "label": truth.values})
    tests = rows.dropna().groupby(truth.group_names[rows.notna().all(axis=1)]).mean()
    share = tests.assign(time=tests["time"].rank()).corr().to_numpy()[0, 1] ** 2
    if share > _MOST_TREND:
        yield (
            f"Time alone explains {share:.0%} of {target!r}, so anything that drifted meanwhile "
            "scores as well as the froth would. Validate on tests that were run in another order."
        )
