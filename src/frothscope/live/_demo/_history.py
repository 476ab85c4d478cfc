"""The demo's past: the simulated cell, run by an operator who mostly follows the advice."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from frothscope.advice.dynamics import Signal
from frothscope.live._camera_setup import CameraSetup
from frothscope.live._config import Plant
from frothscope.live._values import Advice, Estimate, from_ms
from frothscope.live.history import Batch, Evidence, LabelEntry, Store, add_labels, insert
from frothscope.simulate import CELL_SETTINGS, LIVE_SPEED, Froth, SimulatedCell

_HOUR_S, _DAY_S = 3600, 86_400
#: Up to each age, how often the cell is looked at: enough to fill any trend's steps.
_SPACINGS_S = ((17 * _HOUR_S, 60), (7 * _DAY_S, 120), (42 * _DAY_S, 1200), (np.inf, 3 * _HOUR_S))
_ASSAY_EVERY_S, _ASSAY_NOISE_PCT = 2 * _HOUR_S, 0.08
_TRIAL_EVERY_S, _LOOK_EVERY_S = 3 * _HOUR_S, 1500


@dataclass(frozen=True)
class FilmedTests:
    """The truth about some filmed froths, and their readings."""

    truth: pd.DataFrame
    values: pd.DataFrame

    def readings(self, froths: list[Froth], rng: np.random.Generator) -> pd.DataFrame:
        """Return what filming these would give: a regression on the truth, with real scatter."""
        known, asked = (
            np.log(table).assign(level=1).to_numpy()
            for table in (self.truth, pd.DataFrame(map(asdict, froths)))
        )
        values = self.values.fillna(self.values.median()).fillna(0).to_numpy(copy=True)
        is_positive = (values > 0).all(axis=0)
        np.log(values, where=is_positive, out=values)
        weights = np.linalg.lstsq(known, values)[0]
        found = asked @ weights + rng.choice(values - known @ weights, len(asked))
        return pd.DataFrame(
            np.exp(found, where=is_positive, out=found), columns=self.values.columns
        )


def invent_history(
    plant: Plant,
    store: Store,
    camera_setup: CameraSetup,
    examples: FilmedTests,
    span_s: float,
    seed: int,
) -> None:
    rng, now_s = np.random.default_rng(seed), round(time.time() - camera_setup.camera.every_s)
    limits_s = [0, *(min(age_s, span_s) for age_s, _ in _SPACINGS_S)]
    spans = zip(limits_s, limits_s[1:], _SPACINGS_S, strict=False)
    ages_s = np.concatenate([np.arange(a, b, step) + step for a, b, (_, step) in spans])[::-1]
    times_s = now_s - ages_s.astype(float)
    assert plant.simulation
    start = plant.simulation.cells[camera_setup.camera.name]
    froths, settings, advice = zip(*_operated(camera_setup, times_s, start, rng), strict=True)
    tags = pd.DataFrame(settings)[list(camera_setup.tags)]
    readings = examples.readings(list(froths), rng)
    readings["air_recovery_pct"] = camera_setup.setup.view.air_recovery_pct(
        readings["lip_velocity_mm_s"], dict(tags)
    )
    layout, every_s = camera_setup.layout, camera_setup.camera.every_s
    readings = readings[list(layout.columns)]
    measured = readings.assign(source="", recipe=layout.recipe, setup=layout.setup)
    estimates = {t: _estimates(camera_setup, t, measured) for t in camera_setup.models}

    def batch(row: int) -> Batch:
        # Through the last hours there is a reading each period, as in a running plant.
        offsets_s = np.arange(0, _SPACINGS_S[0][1] if ages_s[row] <= limits_s[1] else 1, every_s)
        told = {target: each[row] for target, each in estimates.items()}
        series = {k: v for target, one in told.items() for k, v in one.series(target).items()}
        numbers = np.r_[values[row], [series.get(name) for name in layout.estimated]].astype(float)
        return Batch(
            layout,
            ((times_s[row] + offsets_s) * 1000).astype(np.int64),
            np.tile(numbers, (len(offsets_s), 1)),
            estimates=told,
            tag_layout=camera_setup.tag_layout,
            tag_numbers=np.tile([*given[row], *advice[row].settings.values()], (len(offsets_s), 1)),
            advice=advice[row],
        )

    values, given = readings.to_numpy(), tags.to_numpy()
    with store.writing() as db:
        insert(db, *map(batch, range(len(times_s))))
    labels = _labels(camera_setup.camera.name, times_s, list(froths), rng)
    add_labels(store, Evidence(plant), list(labels), "simulator")


def _operated(
    camera_setup: CameraSetup,
    times_s: np.ndarray,
    start: dict[str, float],
    rng: np.random.Generator,
) -> Iterator[tuple[Froth, dict[str, float], Advice]]:
    """Yield the cell at each time. Now and then the operator tries other settings."""
    adviser = camera_setup.camera.advice and camera_setup.camera.advice.adviser
    assert adviser
    cell = SimulatedCell(int(rng.integers(2**31)), speed=LIVE_SPEED, settings=start)
    past = np.zeros((1 + len(CELL_SETTINGS), len(times_s)))
    # Counted back from the end, so that the time of day does not change what happened.
    trials = (times_s[-1] - times_s) // _TRIAL_EVERY_S
    for row, step_s in enumerate(np.diff(times_s, prepend=times_s[0])):
        cell.advance(step_s)
        if row and trials[row] != trials[row - 1]:
            for name, (least, usual, most) in CELL_SETTINGS.items():
                cell.set(name, round(np.clip(rng.normal(usual, 0.18 * usual), least, most)))
        if row >= len(times_s) - 5:  # where the running cell takes over
            for name, (_, usual, _) in CELL_SETTINGS.items():
                cell.set(name, start.get(name, usual))
        past[:, row] = cell.froth.ash_pct, *cell.settings.values()
        recent = slice(max(row - 8, 0), row + 1)
        ash, *inputs = (Signal(times_s[recent], values[recent]) for values in past)
        move = adviser.next_move(ash, dict(zip(CELL_SETTINGS, inputs, strict=True)))
        yield cell.froth, dict(cell.settings), Advice(status="good", **vars(move))
        if rng.random() < step_s / _LOOK_EVERY_S:
            for name in move.moved:
                cell.set(name, move.settings[name])


def _estimates(camera_setup: CameraSetup, target: str, readings: pd.DataFrame) -> list[Estimate]:
    running = camera_setup.models[target]
    return [running.estimate(row) for row in running.model.predict(readings).to_dict("records")]


def _labels(
    camera: str, times_s: np.ndarray, froths: list[Froth], rng: np.random.Generator
) -> Iterator[LabelEntry]:
    """Sample between the changes of the settings. The last result is for the user to enter."""
    wanted_s = np.arange(times_s[-1] - 1.5 * _HOUR_S, times_s[0], -_ASSAY_EVERY_S)
    for row in np.unique(np.searchsorted(times_s, wanted_s)):
        start, end = (from_ms(round(times_s[row] + after_s) * 1000) for after_s in (0, 300))
        ash_pct = round(froths[row].ash_pct + rng.normal(0, _ASSAY_NOISE_PCT), 2)
        yield LabelEntry(camera, "ash_pct", ash_pct, start)
        if times_s[row] > times_s[-1] - 7 * _DAY_S:
            yield LabelEntry(camera, "condition", froths[row].condition, start, end)
