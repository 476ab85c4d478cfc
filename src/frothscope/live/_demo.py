"""A simulated bank of cells, with models trained on the spot and some history."""

import logging
import time
from pathlib import Path

import numpy as np
import pandas as pd

from frothscope.analysis import Meter, Provenance
from frothscope.core import PathLike, Setup, View, parallel_map
from frothscope.live._camera_setup import CameraSetup, arrange, clip_timing
from frothscope.live._config import Plant
from frothscope.live._values import from_ms
from frothscope.live.cameras import STATE_COUNT, simulated_raw_clip
from frothscope.live.history import (
    Batch,
    Choices,
    Evidence,
    LabelEntry,
    Layout,
    Store,
    add_labels,
    insert,
)
from frothscope.live.processes import cut_raw_clip
from frothscope.prediction import Model
from frothscope.training import train

_log = logging.getLogger(__name__)

_EVERY_S = 5
_SETUP = Setup(view=View(mm_per_px=0.8, lip_deg=90.0), every_s=_EVERY_S)
_CLIPS_PER_STATE = 3
_ASSAY_EVERY_S, _ASSAY_NOISE_PCT = 2 * 3600, 0.08
_DAY_S = 86400
#: Up to each age, the spacing of the invented readings: enough to fill any trend's steps.
_SPACINGS_S = ((17 * 3600, _EVERY_S), (7 * _DAY_S, 60), (42 * _DAY_S, 600), (np.inf, 3600))
_ALARMS = [
    {"name": "High ash", "value": "ash_pct", "above": 9.8, "hysteresis": 0.2, "delay_s": 5},
    {"name": "Overloaded", "value": "condition", "classes": ["overloaded"], "delay_s": 60},
]


def demo_plant(folder: PathLike, *, cells: int = 4, history_days: float = 2) -> Plant:
    """Return a plant of simulated cells, `rougher-1` onwards, that keeps its files in `folder`.

    Each estimates `ash_pct` and `condition`. Its froth coarsens and fines again every few minutes,
    which trips the alarm "High ash"; in `rougher-1` that happens within the first minute. The
    store is given `history_days` of invented readings, assays and labelled periods, enough to
    retrain on. A folder that was used before keeps its models and its history.
    """
    folder = Path(folder).absolute()
    models = [folder / "ash.froth", folder / "condition.froth"]
    is_new = not (folder / "history.db").exists()
    if is_new:
        _log.info("Training two small models on simulated froth.")
        readings = _measure_states()
        sheet = pd.DataFrame({"video": readings["source"].unique()})
        sheet = sheet.assign(ash_pct=_ash_pct(sheet.index), condition=_condition(sheet.index))
        trained = [
            train(readings, labels=sheet, target=target, progress=False)
            for target in ("ash_pct", "condition")
        ]
        for model, path in zip(trained, models, strict=True):
            model.save(path)
    cameras = [
        {"name": f"rougher-{i + 1}", "source": f"simulator:{i}", "every_s": _EVERY_S}
        | {"view": _SETUP.view, "models": models, "alarm": _ALARMS}
        for i in range(cells)
    ]
    plant = Plant.model_validate(
        {"store": folder / "history.db", "camera": cameras, "history": {"evidence_gb": 0.1}}
    )
    if is_new:
        with Store(plant.store) as store:
            for seed, camera in enumerate(plant.camera):
                camera_setup = arrange(plant, camera, Choices())
                numbers = _numbers(camera_setup.layout, readings, trained)
                _invent_history(plant, store, camera_setup, numbers, history_days * _DAY_S, seed)
    return plant


def _ash_pct(states: np.ndarray | pd.Index) -> np.ndarray:
    return np.round(6.5 + 4 * np.asarray(states) / (STATE_COUNT - 1), 2)


def _condition(states: np.ndarray | pd.Index) -> np.ndarray:
    return np.array(["underloaded", "normal", "normal", "overloaded"])[states * 4 // STATE_COUNT]


def _measure_states() -> pd.DataFrame:
    meter = Meter(_SETUP.recipe, _SETUP.view)

    def measure(state: int) -> list[np.ndarray]:
        raw_clips = (
            simulated_raw_clip(state, i * 7, clip_timing(_SETUP)) for i in range(_CLIPS_PER_STATE)
        )
        return [meter.measure(cut_raw_clip(raw_clip, _SETUP).clip).values for raw_clip in raw_clips]

    values = np.concatenate(list(parallel_map(measure, range(STATE_COUNT))))
    names = np.repeat([f"state{state:02d}" for state in range(STATE_COUNT)], _CLIPS_PER_STATE)
    places = pd.DataFrame(
        {"source": names, "recipe": meter.label, "setup": Provenance.today(_SETUP).to_cell()}
    )
    return places.join(pd.DataFrame(values, columns=meter.columns))


def _numbers(layout: Layout, readings: pd.DataFrame, models: list[Model]) -> np.ndarray:
    """Return the readings with their estimates, in the order in which the store keeps them."""
    estimates = [m.predict(readings).add_prefix(f"{m.sensors[0].target}_") for m in models]
    table = pd.concat([readings, *estimates], axis=1)
    return table.rename(columns={"ash_pct_estimate": "ash_pct"})[list(layout.names)].to_numpy(float)


def _invent_history(
    plant: Plant,
    store: Store,
    camera_setup: CameraSetup,
    numbers: np.ndarray,
    span_s: float,
    seed: int,
) -> None:
    rng, now_s, name = np.random.default_rng(seed), time.time() - _EVERY_S, camera_setup.camera.name

    def states(ages_s: np.ndarray) -> np.ndarray:
        waves = [(0.25, 0.37), (0.14, 1.7), (0.1, 43)]
        swing = sum(a * np.sin(2 * np.pi * ages_s / (d * _DAY_S) + 2 * seed) for a, d in waves)
        return np.asarray((0.5 + swing) * STATE_COUNT, int)

    limits_s = [0, *(min(age_s, span_s) for age_s, _ in _SPACINGS_S)]
    ages_s = np.concatenate(
        [np.arange(limits_s[i], limits_s[i + 1], step) for i, (_, step) in enumerate(_SPACINGS_S)]
    )[::-1]
    rows = states(ages_s) * _CLIPS_PER_STATE + rng.integers(_CLIPS_PER_STATE, size=len(ages_s))
    times_ms = ((now_s - ages_s) * 1000).astype(np.int64)
    with store.writing() as db:
        insert(db, Batch(camera_setup.layout, times_ms, numbers[rows]))

    entries = []
    for age_s in np.arange(_ASSAY_EVERY_S, span_s, _ASSAY_EVERY_S):
        state = states(np.array([age_s]))
        start, end = (from_ms(round(now_s - age_s + after_s) * 1000) for after_s in (0, 600))
        ash_pct = round(float(_ash_pct(state)[0] + rng.normal(0, _ASSAY_NOISE_PCT)), 2)
        entries.append(LabelEntry(name, "ash_pct", ash_pct, start))
        if age_s < 7 * _DAY_S:
            entries.append(LabelEntry(name, "condition", str(_condition(state)[0]), start, end))
    add_labels(store, Evidence(plant), entries, "simulator")
