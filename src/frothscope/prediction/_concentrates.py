"""Estimates for each row of a sheet, and the cumulative grade of a batch test's concentrates."""

import numpy as np
import pandas as pd

from frothscope.core import InputError
from frothscope.labels import Samples, interval_columns, mass_columns
from frothscope.models import Floats, Observations, Sensor
from frothscope.prediction._rows import Rows
from frothscope.tables import Table

#: With readings over less of its time than this, a concentrate's estimate is in doubt.
_LEAST_FILMED_SHARE = 0.75
#: A longer pause between concentrates may hold one that the sheet lacks.
_LONGEST_PAUSE_S = 5


def estimate_labels(
    sensor: Sensor, seen: Observations, rows: Rows, samples: Samples, masses: Floats | None
) -> pd.DataFrame:
    """Return an estimate for each row of the sheet and, with masses, the cumulative grade."""
    numbers, groups = np.unique(samples.of_row, return_inverse=True)
    estimates = sensor.estimate(seen, groups=groups).set_axis(numbers).drop(-1, errors="ignore")
    estimates = _by_sheet_row(estimates, rows, samples)
    return (
        estimates
        if masses is None or sensor.classes
        else _with_cumulative(estimates, samples, masses)
    )


def _by_sheet_row(estimates: pd.DataFrame, rows: Rows, samples: Samples) -> pd.DataFrame:
    """Give each row of the sheet its sample's estimate, or the reason why it has none."""
    table = estimates.reindex(samples.of_sheet_row).reset_index(drop=True)
    sources = pd.Series(samples.sources_by_sheet_row(rows.sources))
    if (unseen := ~np.isin(samples.of_sheet_row, samples.of_row[samples.of_row >= 0])).any():
        table.loc[unseen, "status"] = "bad"
        table.loc[unseen, "reason"] = [
            rows.failures.get(name, "no readings") for name in sources[unseen]
        ]
    if (spans_s := _spans_s(samples)) is not None and rows.table.has("time_s"):
        shares = _filmed_s(rows, samples) / (spans_s[1] - spans_s[0])
        for row in np.flatnonzero((shares < _LEAST_FILMED_SHARE) & (table["status"] == "good")):
            reason = f"usable readings cover only {100 * shares[row]:.0f} % of its time"
            table.loc[row, ["status", "reason"]] = "uncertain", reason
    return table


def masses_of(samples: Samples, column: str | None) -> Floats | None:
    """Return the mass of each timed concentrate, if the sheet has them."""
    sheet = samples.sheet
    if _spans_s(samples) is None:
        if column:
            raise InputError(
                f"A cumulative grade needs timed concentrates: in {sheet.name}, a column of "
                "recordings, start_s and end_s.",
                parameter="mass",
            )
        return None
    names = [sheet.find(column)] if column else mass_columns(sheet)
    if names[1:]:
        raise InputError(
            f"In {sheet.name}, both {names[0]!r} and {names[1]!r} could hold the masses.",
            parameter="mass",
        )
    return _not_negative(sheet, names[0]) if names else None


def _with_cumulative(estimates: pd.DataFrame, samples: Samples, masses: Floats) -> pd.DataFrame:
    """Add the grade of all that a test has yielded up to the end of each concentrate.

    One model errs alike on the concentrates of a test, so the intervals do not shrink in the sum.
    After a concentrate without an estimate or a mass, the sum is unknown.
    """
    spans_s = _spans_s(samples)
    assert spans_s is not None and samples.named
    # A concentrate without times may be the first, so it leaves its whole test unknown.
    order = np.argsort(
        np.nan_to_num(np.fmin(*spans_s) + np.fmax(*spans_s), nan=-np.inf), kind="stable"
    )
    tests = samples.named.recordings[order]
    weights = pd.Series(masses)[order]
    totals = weights.groupby(tests).cumsum(skipna=False)
    added = {}
    for name in ("estimate", "lower", "upper"):
        amounts = (estimates[name][order] * weights).mask(weights == 0, 0)
        added[f"cumulative_{name}"] = amounts.groupby(tests).cumsum(skipna=False) / totals
    starts_s, ends_s = (pd.Series(times_s)[order] for times_s in spans_s)
    follows_pause = starts_s - ends_s.groupby(tests).shift() > _LONGEST_PAUSE_S
    doubted = ((estimates["status"][order] != "good") | follows_pause).groupby(tests).cummax()
    statuses = doubted.map({True: "uncertain", False: "good"})
    statuses = statuses.mask(added["cumulative_estimate"].isna(), "bad")
    cumulative = estimates.assign(**added, cumulative_status=statuses)
    return cumulative.fillna({"cumulative_status": "bad"})


def _spans_s(samples: Samples) -> Floats | None:
    """Return the starts and the ends, if the sheet's rows are parts of named recordings."""
    sheet, interval = samples.sheet, interval_columns(samples.sheet)
    if not (samples.how == "interval" and samples.named and interval):
        return None
    if sheet.kind(interval[0]) == "time":
        moments = [sheet.times(name) for name in interval]
        return np.array([(m - moments[0].min()).dt.total_seconds() for m in moments])
    return sheet.number_block(interval).T


def _filmed_s(rows: Rows, samples: Samples) -> Floats:
    """Return how much of each sample's time its usable readings span."""
    times_s = pd.Series(rows.table.numbers("time_s"))
    steps_s = times_s.groupby(rows.sources).diff()
    seen = times_s[rows.faults == ""].groupby(samples.of_row[rows.faults == ""])
    filmed_s = seen.max() - seen.min() + 2 * steps_s.median()  # either end may just miss a reading
    return filmed_s.reindex(range(samples.count)).to_numpy()


def _not_negative(sheet: Table, column: str) -> Floats:
    masses = sheet.numbers(column)
    for row in np.flatnonzero(masses < 0):
        raise InputError(f"{sheet.place(int(row))}: {column!r} is negative, which no mass is.")
    return masses
