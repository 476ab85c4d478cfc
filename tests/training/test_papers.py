"""Both papers from video to estimate. Random weights stand in for ImageNet's."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

import frothscope
from frothscope.core import PRESETS
from frothscope.estimators import NRBO_BUDGETS
from frothscope.training._band_training import _ITERATIONS

SMALL = PRESETS["condition-paper"].replace(
    name="small", nsst_cnn={"size_px": 32}, lbp_top={"colour": False}
)

# Runs the command in a process where torch cannot be imported and nothing can be downloaded.
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = sys.modules["huggingface_hub"] = None
from frothscope.cli import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def weights(tmp_path):
    rng = np.random.default_rng(0)
    layers = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)
    widths = (3, 64, 64, 128, 128, 256, 256, 256, *[512] * 6)
    tensors = {}
    for layer, before, after in zip(layers, widths, widths[1:], strict=False):
        weight = rng.normal(0, np.sqrt(2 / (9 * before)), (after, before, 3, 3))
        tensors[f"features.{layer}.weight"] = weight.astype(np.float32)
        tensors[f"features.{layer}.bias"] = np.zeros(after, np.float32)
    (tmp_path / "vgg").mkdir()
    save_file(tensors, tmp_path / "vgg" / "model.safetensors")
    return tmp_path / "vgg"


def predicted_without_torch(model, video, folder):
    model.save(folder / "m.froth")
    arguments = ["predict", folder / "m.froth", video, "-o", folder / "e.csv"]
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *arguments], check=True)
    return pd.read_csv(folder / "e.csv")


def test_the_ash_paper_with_a_window(lab, tmp_path, monkeypatch):
    monkeypatch.setitem(NRBO_BUDGETS, "quick", {"agents": 2, "iterations": 1, "epochs": 60})
    model = frothscope.train(
        lab,
        labels=lab / "assays.csv",
        target="ash_pct",
        method="nrbo-cnn-lstm",
        budget="quick",
        window=2,
        folds=2,
        jobs=1,
    )
    names = model.sensors[0].inputs.names
    assert (len(names), names[0], names[-1]) == (14, "enclosing_diameter_px", "speed_px_s")
    assert model.measuring.recipe_label.startswith("ash-paper:")
    assert model.record.convergence
    estimates = predicted_without_torch(model, lab / "test7.mp4", tmp_path)["estimate"]
    np.testing.assert_allclose(estimates, model.predict(lab / "test7.mp4")["estimate"])
    assert estimates.mean() > model.predict(lab / "test0.mp4")["estimate"].mean() + 0.5


@pytest.mark.parametrize("train_network", [False, True])
def test_the_condition_paper(lab, tmp_path, weights, monkeypatch, train_network):
    monkeypatch.setitem(_ITERATIONS, "quick", 1)
    frozen = frothscope.analyze(lab / "test7.mp4", recipe=SMALL, weights=weights)
    model = frothscope.train(
        lab,
        labels=lab / "assays.csv",
        target="condition",
        method="pso-rvfln",
        recipe=SMALL,
        weights=weights,
        budget="quick",
        train_network=train_network,
        folds=2,
        jobs=1,
    )
    assert len(model.sensors[0].inputs.names) == 4096 + 708
    assert model.record.validation["accuracy"] == 1
    shutil.rmtree(weights)
    assert set(predicted_without_torch(model, lab / "test7.mp4", tmp_path)["estimate"]) == {
        "coarse"
    }
    assert (model.measuring.recipe_label == frozen["recipe"][0]) is not train_network


def test_the_cnn_lstm_is_compared_with_and_without_its_search(make_readings, monkeypatch):
    monkeypatch.setitem(NRBO_BUDGETS, "quick", {"agents": 2, "iterations": 1, "epochs": 25})
    readings, assays = make_readings(recordings=8)
    options = {"labels": assays, "target": "ash_pct", "budget": "quick", "folds": 2, "jobs": 1}
    plain = frothscope.train(readings, method="cnn-lstm", **options).record
    assert (plain.convergence, plain.choices["hidden_units"]) == ((), "70")
    both = frothscope.train(readings, method=["nrbo-cnn-lstm", "cnn-lstm"], **options).record
    scores = both.rivals | {both.method: both.validation}
    assert set(scores) == {"nrbo-cnn-lstm", "cnn-lstm"}
    assert scores["cnn-lstm"]["rmse"] == pytest.approx(plain.validation["rmse"])
