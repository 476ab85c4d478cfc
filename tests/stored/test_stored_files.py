"""Files that released versions wrote, from simulated data. They are never written again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import frothscope
from frothscope.analysis import Provenance

HERE = Path(__file__).parent
MODELS, READINGS = sorted(HERE.glob("model-*.froth")), sorted(HERE.glob("readings-*"))
#: By format.
ASSAYS = {"1": HERE / "assays.csv", "2": HERE / "assays-2.csv"}


def format_of(path):
    return path.stem.split("-")[1]


def data_of(path):
    return HERE / ("series.csv" if "series" in path.stem else f"readings-{format_of(path)}.parquet")


def assert_estimates_as_it_did(model, path):
    expected = pd.read_csv(path.with_suffix(".csv")).filter(regex="estimate|lower|upper|^p_|status")
    found = model.predict(data_of(path))[expected.columns]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_stored_model_estimates_as_it_did(path, tmp_path, raise_revisions):
    assert_estimates_as_it_did(frothscope.load_model(path), path)
    frothscope.load_model(path).save(tmp_path / "again.froth")
    for families in (["colour"], None):
        raise_revisions(families)
        for file in (path, tmp_path / "again.froth"):
            assert_estimates_as_it_did(frothscope.load_model(file), path)


@pytest.mark.parametrize("path", READINGS, ids=lambda path: path.name)
def test_stored_readings_train_a_model_with_their_view(path, raise_revisions):
    raise_revisions()
    labels = ASSAYS[format_of(path)]
    model = frothscope.train(path, labels=labels, target="ash_pct", method="ridge")
    assert model.record.label_count == 25
    assert model.record.validation["r2"] > 0.7
    assert (model.view.mm_per_px, model.view.lip_deg) == (0.5, 90)
    assert "the estimates will be uncertain" in " ".join(model.record.notes)


def test_an_outdated_model_still_reports(tmp_path, raise_revisions):
    raise_revisions()
    files = [HERE / "model-1-auto.froth", HERE / "readings-1.csv"]
    frothscope.report(files, tmp_path / "page.html")
    assert "ash-paper:1e6de5086f" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("auto", {"targets": ["ash_pct"], "methods": ["auto"], "inputs": [], "group": None}),
        ("nrbo-cnn-lstm", {"methods": ["nrbo-cnn-lstm"], "budget": "quick", "folds": 5}),
        ("pso-rvfln", {"targets": ["level"], "kind": "class", "budget": "quick"}),
        ("series", {"methods": ["ridge"], "inputs": ["air"], "assay_delay_s": 7200}),
    ],
)
def test_format_1_gives_up_its_options(name, options):
    found = frothscope.load_model(HERE / f"model-1-{name}.froth").options
    assert {key: found[key] for key in options} == options


@pytest.mark.parametrize("name", ["1-gaussian-process", "1-series", "2-ridge"])
def test_a_stored_model_is_retrained_by_the_command(name, run, tmp_path):
    path = Path(shutil.copy(HERE / f"model-{name}.froth", tmp_path))
    labels = (
        ["--known-at-once", "air"] if "series" in name else ["--labels", ASSAYS[format_of(path)]]
    )
    assert run("retrain", path, data_of(path), *labels, "-o", path)[0] == 2
    assert run("retrain", path, data_of(path), *labels, "-o", tmp_path / "new.froth")[0] == 0
    old, new = (frothscope.load_model(file) for file in (path, tmp_path / "new.froth"))
    assert (new.record.method, new.rule, new.view) == (old.record.method, old.rule, old.view)
    assert new.record.validation["r2"] > 0.7


def test_the_presets_of_format_1_do_not_follow_todays(monkeypatch):
    cell = pd.read_csv(HERE / "readings-1.csv").loc[0, ["setup", "recipe"]]
    changed = frothscope.core.PRESETS["ash-paper"].replace(detector="sift")
    monkeypatch.setitem(frothscope.core.PRESETS, "ash-paper", changed)
    assert Provenance.from_cell(*cell).setup.recipe.detector == "orb"
