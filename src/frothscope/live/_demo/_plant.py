"""The demo's plant file and models."""

import logging
import socket
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from frothscope.analysis import Meter, Provenance
from frothscope.core import PathLike, Setup, View, parallel_map
from frothscope.live._camera_setup import arrange
from frothscope.live._config import Plant
from frothscope.live._demo._history import FilmedTests, invent_history
from frothscope.live._simulated_bank import NAMESPACE
from frothscope.live.cameras import filmed
from frothscope.live.history import Choices, Store
from frothscope.live.processes import clip_timing, cut_raw_clip
from frothscope.simulate import CELL_SETTINGS, LIVE_SPEED, random_froths
from frothscope.training import train

_log = logging.getLogger(__name__)

_SETUP = Setup(view=View(mm_per_px=0.8, lip_deg=90.0), every_s=5)
_LIP = {"lip_length_mm": 6000.0, "overflow_height_mm": 120.0}
_TESTS = 60
#: Where the first cells start. Froth slows down a bank, and the first is overdosed.
_STARTS = (
    {"collector_g_t": 180.0, "air_rate_m3_h": 440.0},
    {"air_rate_m3_h": 400.0},
    {"collector_g_t": 130.0, "frother_g_t": 27.0, "air_rate_m3_h": 360.0},
    {"collector_g_t": 120.0, "frother_g_t": 24.0, "air_rate_m3_h": 330.0},
)
_ALARMS = [
    {"name": "High ash", "value": "ash_pct", "above": 9.5, "hysteresis": 0.2, "delay_s": 5},
    {"name": "Overloaded", "value": "condition", "classes": ["overloaded"], "delay_s": 60},
]
#: As step tests on the simulated cell give them: gain, delay and time constant.
_EFFECTS = {
    "collector_g_t": (0.04, 900, 1150),
    "frother_g_t": (0.03, 330, 520),
    "air_rate_m3_h": (0.003, 50, 310),
}
_ADVICE = {
    "response": {
        "target": "ash_pct",
        "effect": [
            {
                "input": name,
                "gain": gain,
                "delay_s": delay_s / LIVE_SPEED,
                "time_constant_s": lag_s / LIVE_SPEED,
            }
            for name, (gain, delay_s, lag_s) in _EFFECTS.items()
        ],
    },
    "between": (7.7, 8.3),
    "limits": {"collector_g_t": {"least": 60, "most": 200, "step": 20}},
    "actions": {"overloaded": "Check the feed density, and the collector pump's stroke."},
}


def demo_plant(folder: PathLike, *, cells: int = 4, history_days: float = 2) -> Plant:
    """Return a plant of simulated cells, `rougher-1` onwards, that keeps its files in `folder`.

    Each estimates `ash_pct` and `condition`, and advises on collector. Its settings are tags, from
    an OPC UA server on loopback if the `plant` extra is installed. `rougher-1` starts overdosed,
    which trips the alarm "High ash". The store is given `history_days` of invented history, enough
    to retrain on. A folder that was used before keeps its models and its history.
    """
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    port = _free_port() if find_spec("asyncua") else None
    starts = {f"rougher-{i + 1}": _STARTS[i % len(_STARTS)] for i in range(cells)}
    examples = None if (folder / "history.db").exists() else _train_models(folder)
    plant = Plant.model_validate(
        {
            "store": folder / "history.db",
            "camera": [_camera(name, seed, folder, port) for seed, name in enumerate(starts)],
            "history": {"evidence_gb": 0.1},
            "simulation": {"opcua_port": port, "cells": starts},
        }
    )
    if examples:
        with Store(plant.store) as store:
            for seed, camera in enumerate(plant.camera):
                camera_setup = arrange(plant, camera, Choices())
                invent_history(plant, store, camera_setup, examples, history_days * 86_400, seed)
    return plant


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _camera(name: str, seed: int, folder: Path, port: int | None) -> dict[str, Any]:
    source = f"opc.tcp://127.0.0.1:{port}" if port else "simulator:"
    node = f"nsu={NAMESPACE};s={name}." if port else ""
    return {
        "name": name,
        "source": f"simulator:{seed}",
        "every_s": _SETUP.every_s,
        "view": _SETUP.view.replace(**_LIP),
        "models": [folder / "ash.froth", folder / "condition.froth"],
        "alarm": _ALARMS,
        "tag": [{"name": tag, "source": source, "address": node + tag} for tag in CELL_SETTINGS],
        "advice": _ADVICE,
    }


def _train_models(folder: Path) -> FilmedTests:
    """Film the cell at random settings, and learn its ash and condition from that."""
    _log.info("Training two small models on simulated froth.")
    rng, meter = np.random.default_rng(0), Meter(_SETUP.recipe, _SETUP.view)
    froths = random_froths(rng, _TESTS)

    def measure(test: int) -> np.ndarray:
        raw_clip = filmed(froths[test].scene(test), 0, clip_timing(_SETUP))
        return meter.measure(cut_raw_clip(raw_clip, _SETUP).clip).values

    names = [f"test{test:02d}" for test in range(_TESTS)]
    places = {"source": names, "recipe": meter.label, "setup": Provenance.today(_SETUP).to_cell()}
    values = pd.DataFrame(list(parallel_map(measure, range(_TESTS))), columns=meter.columns)
    truth = pd.DataFrame(map(asdict, froths))
    sheet = truth[["ash_pct"]].assign(video=names, condition=[one.condition for one in froths])
    for target, method in (("ash_pct", "elastic-net"), ("condition", "gaussian-process")):
        model = train(
            pd.DataFrame(places).join(values),
            labels=sheet,
            target=target,
            method=method,
            progress=False,
        )
        model.save(folder / f"{target.removesuffix('_pct')}.froth")
    return FilmedTests(truth, values)
