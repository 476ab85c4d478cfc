"""The shift report's figures, from the history.

All is sampled on one even grid of times, so a share of its rows is a share of the shift.
"""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

import numpy as np
import pandas as pd

from frothscope.core import InputError
from frothscope.labels import JoinRule, zone_of
from frothscope.live._camera_setup import running_models
from frothscope.live._config import CameraSettings, Plant
from frothscope.live._values import FRESH_PERIODS, Advice, Alarm, to_ms
from frothscope.live.history import (
    Choices,
    Store,
    alarms_during,
    find_labels,
    froth_span_ms,
    numbers_table,
    opened_history,
    span_ms,
    stored_advice,
    timed_estimates,
)
from frothscope.reports import Report, ShiftCell, ShiftNumber, ShiftSetting, shift_page

_log = logging.getLogger(__name__)

_USUAL_MS, _LONGEST_MS = 12 * 3_600_000, 31 * 86_400_000
_GRID_ROWS, _DRAWN_ROWS = 10_000, 720
#: Calls for a move that are closer than this count as one, and an operator has this long to act.
_PATIENCE_MS = 300_000


def shift_report(
    plant: Plant,
    *,
    start: datetime | None = None,
    end: datetime | None = None,
    camera: str | None = None,
    time_zone: str | None = None,
) -> Report:
    """Return the report of a shift, by default the last twelve hours. The monitor may be running.

    Times without a zone are in `time_zone`, by default the plant's. `write` saves the page.
    """
    plant = plant.model_copy(update={"time_zone": time_zone or plant.time_zone})
    start_ms, end_ms = span_ms(plant, start, end)
    end_ms = min(end_ms, round(time.time() * 1000))
    start_ms = start_ms if start else end_ms - _USUAL_MS
    if not 0 < end_ms - start_ms <= _LONGEST_MS:
        raise InputError(
            "A shift has begun, ends after it starts, and lasts 31 days at most.",
            parameter=("start", "end"),
        )
    zone = zone_of(plant.time_zone or "UTC")
    grid = _Grid(start_ms, end_ms, zone if plant.time_zone else (start and start.tzinfo) or zone)
    cameras = [plant.named(camera)] if camera else plant.camera
    with opened_history(plant) as store:
        cells = [_cell(store, one, grid) for one in cameras]
        names = {None, *(one.name for one in cameras)}
        alarms = [one for one in alarms_during(store, start_ms, end_ms) if one.camera in names]
    table = pd.DataFrame(
        [one.model_dump() for one in alarms], columns=list(Alarm.model_fields), dtype=object
    )
    for column in ("raised", "cleared", "acknowledged"):
        table[column] = pd.to_datetime(table[column], utc=True).dt.tz_convert(grid.zone)
    first, last = grid.moments([start_ms, end_ms])
    return shift_page(cells, table, (first, last), str(grid.zone))


@dataclass(frozen=True)
class _Grid:
    start_ms: int
    end_ms: int
    zone: tzinfo

    @property
    def step_ms(self) -> int:
        return max((self.end_ms - self.start_ms) // _GRID_ROWS, 1)

    @property
    def times_ms(self) -> np.ndarray:
        return np.arange(self.start_ms, self.end_ms, self.step_ms)

    def moments(self, times_ms: object) -> pd.DatetimeIndex:
        return pd.to_datetime(np.asarray(times_ms), unit="ms", utc=True).tz_convert(self.zone)

    def sampled(self, table: pd.DataFrame, fresh_ms: int) -> pd.DataFrame:
        """Return, for each time, the last row before it while that is fresh."""
        table = table.set_axis(table.index.astype(np.int64))
        return table.reindex(self.times_ms, method="ffill", tolerance=fresh_ms + self.step_ms)

    def drawn(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the means of a sampled table, in as many steps as a figure can show."""
        rows = -(-len(table) // _DRAWN_ROWS)
        means = table.astype(float).groupby(np.arange(len(table)) // rows).mean()
        return means.set_axis(self.moments(table.index[::rows]))


def _cell(store: Store, camera: CameraSettings, grid: _Grid) -> ShiftCell:
    fresh_ms = round(FRESH_PERIODS * camera.every_s * 1000)
    span = grid.start_ms - fresh_ms, grid.end_ms
    adviser = camera.advice.adviser if camera.advice else None
    aim, band = (adviser.response.target, adviser.between) if adviser else ("", None)
    with store.reading() as db:
        readings = numbers_table(db, "readings", camera.name, span, names=[aim])
        estimates = timed_estimates(db, camera.name, span, grid.step_ms)
        names = list(adviser.limits) if adviser else []
        tags = numbers_table(db, "tags", camera.name, span, names=names, every_ms=grid.step_ms)
        advice = stored_advice(db, camera.name, span, grid.step_ms)
    cell = ShiftCell(camera.name, *_availability(readings.index.to_numpy(), fresh_ms, grid))
    targets = {
        str(target): grid.sampled(rows, fresh_ms) for target, rows in estimates.groupby("target")
    }
    if aim and aim not in targets:
        measured = readings.rename(columns={aim: "estimate"}).assign(status="good")
        targets[aim] = grid.sampled(measured, fresh_ms)
    assayed = find_labels(store, camera.name, start_ms=grid.start_ms, end_ms=grid.end_ms)
    for name in {one.target for one in assayed if not one.end} - set(targets):
        targets[name] = pd.DataFrame(np.nan, grid.times_ms, ["estimate", "status"])
    rules = _rules(store, camera)
    for name, rows in targets.items():
        good = rows["estimate"].where(rows["status"] == "good")
        if rows["estimate"].map(type).eq(str).any():
            shares = good.fillna("unknown").value_counts(normalize=True)
            cell.conditions[name] = {str(key): share for key, share in shares.items()}
        else:
            own_band = band if name == aim else None
            assays = _assays(store, camera.name, name, rules.get(name, JoinRule()), grid)
            cell.numbers.append(_number(name, rows, own_band, assays, grid))
    for name, limits in adviser.limits.items() if adviser else ():
        actual = tags[name].dropna()
        cell.settings.append(
            _setting(name, limits.step, actual, advice, max(fresh_ms, 60_000), grid)
        )
    return cell


def _rules(store: Store, camera: CameraSettings) -> dict[str, JoinRule]:
    """Return how each target's model pairs samples with froth."""
    try:
        models = running_models(camera, Choices.load(store, camera))
    except InputError as error:
        _log.warning("%s Assays are paired with the froth of their own time.", error.message)
        return {}
    return {target: running.model.rule for target, running in models.items()}


def _availability(
    times_ms: np.ndarray, fresh_ms: int, grid: _Grid
) -> tuple[float, list[tuple[datetime, float]]]:
    lost_ms = np.maximum(np.r_[grid.start_ms, times_ms + fresh_ms], grid.start_ms)
    gaps_ms = np.maximum(np.r_[times_ms, grid.end_ms] - lost_ms, 0)
    longest = np.argsort(-gaps_ms)[: np.count_nonzero(gaps_ms >= 1000)]
    gaps = list(zip(grid.moments(lost_ms[longest]), gaps_ms[longest] / 1000, strict=True))
    return 1 - gaps_ms.sum() / (grid.end_ms - grid.start_ms), gaps


def _assays(store: Store, camera: str, target: str, rule: JoinRule, grid: _Grid) -> pd.DataFrame:
    """Pair each assay with the estimates of its froth, as the camera's models join the two."""
    labels = find_labels(store, camera, target=target, start_ms=grid.start_ms, end_ms=grid.end_ms)
    rows = []
    with store.reading() as db:
        for label in labels:
            start_ms, end_ms = froth_span_ms(rule, to_ms(label.start))
            told = timed_estimates(db, camera, (start_ms, end_ms + 1), (end_ms - start_ms) // 300)
            own = pd.to_numeric(told["estimate"][told["target"] == target], errors="coerce")
            rows.append((label.start.astimezone(grid.zone), label.value, own.mean()))
    return pd.DataFrame(rows, columns=["time", "assay", "estimate"])


def _number(
    name: str,
    rows: pd.DataFrame,
    band: tuple[float, float] | None,
    assays: pd.DataFrame,
    grid: _Grid,
) -> ShiftNumber:
    estimate = rows["estimate"].astype(float)
    values = pd.DataFrame({s: estimate.where(rows["status"] == s) for s in ("good", "uncertain")})
    good, shares = values["good"], {}
    if band:
        places = good.between(*band), good < band[0], good > band[1], good.isna()
        names = ("within", "below", "above", "unknown")
        shares = {name: place.mean() for name, place in zip(names, places, strict=True)}
    return ShiftNumber(name, grid.drawn(values), assays, band, shares)


def _setting(
    name: str, step: float, actual: pd.Series, advice: dict[int, Advice], fresh_ms: int, grid: _Grid
) -> ShiftSetting:
    told = pd.DataFrame(
        [(one.settings.get(name, np.nan), name in one.moved) for one in advice.values()],
        list(advice),
        ["advised", "is_move"],
    )
    calls = list(_calls(told["advised"][told["is_move"].astype(bool)], actual))
    rows = [
        (grid.moments([first])[0], (last - first) / 1000, before, advised, after)
        for first, last, before, advised, after in calls
    ]
    table = pd.DataFrame(rows, columns=["time", "lasted_s", "before", "advised", "after"])
    done = ((table["after"] - table["before"]) / (table["advised"] - table["before"])).astype(float)
    table["outcome"] = np.select(
        [done >= 0.5, done >= 0.15, done <= -0.5],
        ["followed", "partly followed", "moved the other way"],
        "not followed",
    )
    unadvised = sum(
        not any(
            first <= at_ms <= last + _PATIENCE_MS and (advised - before) * size > 0
            for first, last, before, advised, _ in calls
        )
        for at_ms, size in _moves(actual, step / 2)
    )
    values = grid.sampled(actual.to_frame("actual"), fresh_ms)
    values["advised"] = grid.sampled(told, fresh_ms)["advised"]
    return ShiftSetting(name, grid.drawn(values), table, unadvised)


def _calls(advised: pd.Series, actual: pd.Series) -> Iterator[tuple[int, int, float, float, float]]:
    """Yield each run of advice to move one way: its times, and from, to, and what was then set."""
    if advised.empty or actual.empty:
        return
    present = actual.reindex(advised.index, method="nearest")
    is_new = (advised.index.diff() > _PATIENCE_MS) | (np.sign(advised - present).diff() != 0)
    runs = [run for _, run in advised.groupby(is_new.cumsum())]
    for run, next_ms in zip(runs, [*(run.index[0] for run in runs[1:]), np.inf], strict=True):
        first, last = run.index[[0, -1]]
        after = actual.loc[: int(min(last + _PATIENCE_MS, next_ms))].iloc[-1]
        yield first, last, present[first], run.iloc[0], after


def _moves(actual: pd.Series, least: float) -> list[tuple[int, float]]:
    """Return when a setting left its level by over `least`, and by how much. A ramp counts once."""
    moves: list[tuple[int, float]] = []
    level, last_ms = actual.iloc[0] if len(actual) else 0.0, -np.inf
    for time_ms, value in zip(actual.index.tolist(), actual, strict=True):
        if abs(value - level) > least:
            moves += [(time_ms, value - level)] * (time_ms - last_ms > _PATIENCE_MS / 5)
            level, last_ms = value, time_ms
    return moves
