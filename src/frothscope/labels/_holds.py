"""A historian writes the last assay again until the next. A laboratory may truly get it twice."""

import numpy as np
from numpy.typing import NDArray

from frothscope.labels._join import Floats

Marks = NDArray[np.bool_]

# Equal results in a row are a hold if chance would give so many less often than this.
_RARE = 0.001
_LAST_DIGITS = [step * 10.0**power for power in range(1, -7, -1) for step in (1, 0.5)]


def repeats_last(values: Floats, times_s: Floats) -> Marks:
    """Mark the values that equal the one before them in time."""
    order = _in_order(values, times_s)
    repeats = np.zeros(len(values), bool)
    # Averaging a held value leaves differences in the last digits.
    repeats[order[1:]] = np.isclose(values[order[1:]], values[order[:-1]], rtol=1e-9, atol=0)
    return repeats


def is_held(values: Floats, times_s: Floats) -> Marks:
    """Mark the values that are no new result, judged by the pattern of the whole column.

    Rounding makes some results equal the one before, about as often as they differ by one in the
    last digit. If that explains the repeats of every row, the sheet is a list of results. If it
    explains them only at the usual time between changes, a historian wrote the rows in between.
    """
    held = repeats_last(values, times_s)
    order = _in_order(values, times_s)
    repeats, times_s = held[order], times_s[order]
    starts = np.flatnonzero(~repeats)
    if len(starts) < 3 or not repeats.any():
        return held
    runs = np.cumsum(~repeats) - 1
    expected = _repeats_by_chance(values[order][starts])
    chance = (expected + 0.5) / (expected + len(starts))
    readings = [_due(times_s, starts, runs) & repeats]
    if (np.diff(starts) == 1).mean() >= 0.25:  # a historian seldom writes a value only once
        readings.insert(0, repeats)
    for results in readings:
        counts = np.bincount(runs, results)
        believable = len(starts) * chance**counts >= _RARE
        most = 1.3 * expected + 3 * np.sqrt(expected + 1)
        if believable.mean() >= 0.9 and counts[believable].sum() <= most:
            held[order] = repeats & ~(results & believable[runs])
            break
    return held


def _due(times_s: Floats, starts: NDArray[np.intp], runs: NDArray[np.intp]) -> Marks:
    """Mark the rows at which a result was due, if results come at a steady period."""
    lengths_s = np.diff(times_s[starts])
    period_s = max(np.quantile(lengths_s, 0.25, method="lower"), 1e-9)
    half_row_s = np.median(np.diff(times_s)) / 2
    off_s = np.abs(lengths_s - period_s * np.round(lengths_s / period_s))
    is_steady = (off_s <= max(half_row_s, 0.05 * period_s)).mean() >= 0.9
    periods = np.floor((times_s - times_s[starts][runs] + half_row_s) / period_s)
    return is_steady & (np.diff(periods, prepend=0) > 0)


def _in_order(values: Floats, times_s: Floats) -> NDArray[np.intp]:
    known = np.flatnonzero(np.isfinite(values + times_s))
    return known[np.argsort(times_s[known], kind="stable")]


def _repeats_by_chance(results: Floats) -> float:
    """Return how many steps of zero go with these steps of one and two in the last digit."""
    # Most, not all: an averaged or interpolated value has more digits than the rest.
    fitting = (
        unit
        for unit in _LAST_DIGITS
        if np.isclose(results / unit, np.round(results / unit), rtol=0, atol=1e-3).mean() > 0.8
        and np.ptp(results) > unit / 2
    )
    if (unit := next(fitting, None)) is None:
        return 0.0
    steps = np.round(np.abs(np.diff(results)) / unit)
    ones, twos = (steps == 1).sum(), (steps == 2).sum()
    return float(ones / 2 * np.sqrt(np.clip((ones + 1) / (twos + 1), 1, 9)))
