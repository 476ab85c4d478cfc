"""A plant's stored model and history, after an upgrade that changes its measurements."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope import View
from frothscope.core import PRESETS, Setup
from frothscope.live import Monitor, export
from frothscope.live._camera_setup import arrange
from frothscope.live._retrain import _readings, _retrainer
from frothscope.live._values import to_ms
from frothscope.live.history import (
    Batch,
    Choices,
    Evidence,
    LabelEntry,
    Store,
    add_labels,
    insert,
)
from frothscope.simulate import Foam, Scene, write_video

STORED = Path(__file__).parents[1] / "stored"
MODEL = STORED / "model-1-gaussian-process.froth"
START = datetime.now(UTC).replace(microsecond=250_000) - timedelta(hours=40)


def restore(name, path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript((STORED / name).read_text(encoding="utf-8"))


def keep_clip(video, path):
    """Copy the packets of a video's first reading, as the monitor does."""
    with av.open(str(video)) as source, av.open(str(path), "w") as clip:
        stream = clip.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(video=0), 14):
            packet.stream = stream
            clip.mux(packet)


def record(plant, lab, hours, *, with_clips=(), choices=None):
    """Store the laboratory's tests in turn, one an hour, as a camera's readings with assays."""
    camera = arrange(plant, plant.camera[0], choices or Choices())
    setup, layout, assays = camera.setup, camera.layout, pd.read_csv(lab / "assays.csv")
    readings = frothscope.analyze(lab, recipe=setup.recipe, view=setup.view, every_s=2)
    numbers = readings.reindex(columns=layout.names).to_numpy(float)
    with Store(plant.store) as store:
        for hour in hours:
            moment, test = START + timedelta(hours=hour), hour * 3 % 8
            with store.writing() as db:
                insert(db, Batch(layout, np.array([to_ms(moment)]), numbers[[test]]))
            if hour in with_clips:
                folder = plant.folder("evidence") / "cell" / "kept"
                folder.mkdir(parents=True, exist_ok=True)
                keep_clip(lab / f"test{test}.mp4", folder / f"{moment:%Y%m%dT%H%M%SZ}.mkv")
            entry = LabelEntry("cell", "ash_pct", assays["ash_pct"][test], moment)
            add_labels(store, Evidence(plant), [entry], "lab")


def retrained(plant):
    """Retrain as the control room does, but in this process."""
    camera, path = arrange(plant, plant.camera[0], Choices()), plant.store.with_suffix(".froth")
    clips = Evidence(plant).clips("cell")
    _retrainer._records(
        _retrainer._Order(plant.store, camera.layout, camera.spec, clips, "ash_pct", None, path)
    )
    return frothscope.load_model(path)


@pytest.mark.parametrize("families", [["colour"], None], ids=["one family", "all"])
def test_the_stored_model_goes_on_and_retraining_brings_back_good(
    families, make_plant, lab, until, raise_revisions
):
    video, plant = lab / "test5.mp4", make_plant(source=str(lab / "test5.mp4"), plant={"jobs": 1})
    restore("history-1.sql", plant.store)
    plant.folder("models").mkdir()
    shutil.copy(MODEL, plant.folder("models") / "new.froth")  # which that history has chosen
    with Store(plant.store) as store:
        choices = Choices.load(store, plant.camera[0])
    record(plant, lab, range(24), with_clips=range(8, 24), choices=choices)
    before = frothscope.load_model(MODEL).predict(video)
    raise_revisions(families)

    offline = frothscope.load_model(MODEL).predict(video)
    assert offline["estimate"].tolist() == before["estimate"].tolist()
    assert set(offline["status"]) == {"uncertain"}
    assert all(words in offline["reason"][0] for words in ("red_mean", "retrain"))
    assert ("speed_mm_s" in offline["reason"][0].partition(";")[0]) is (families is None)
    new = frothscope.retrain(MODEL, lab, labels=lab / "assays.csv")
    assert new.predict(video)["status"][0] == "good"

    with Monitor(plant) as monitor:

        def estimate(model):
            found = monitor.latest("cell").estimates["ash_pct"]
            return found.model.startswith(model) and found.status != "bad" and found

        monitor.retrain("cell", "ash_pct")
        live = until(lambda: estimate("new.froth"))
        assert live.status == "uncertain"
        assert live.reason.split(";")[:2] == offline["reason"][0].split(";")[:2]
        until(lambda: monitor.retraining("cell").state != "running", timeout_s=900)
        done = monitor.retraining("cell")
        assert (done.state, done.reason, done.new.method) == ("done", "", "gaussian-process")
        assert done.new.label_count == 24
        assert done.new.times_s.min() >= (START + timedelta(hours=8)).timestamp()
        assert done.running_on_history.names == done.new.names
        monitor.switch_model("cell", "ash_pct")
        live = until(lambda: estimate(done.model))
        assert (live.status, live.reason) == ("good", "")
        assert live.estimate == pytest.approx(8.6, abs=0.2)


def test_an_evidence_clip_is_measured_where_its_reading_was(tmp_path):
    """The frames from the key frame on, which show other froth here, only lead up to it."""
    frames = [
        rgb
        for size_px, count in ((12, 25), (28, 14))
        for rgb in Scene((192, 144), foam=Foam(diameter_px=size_px)).frames(fps=25, count=count)
    ]
    path = write_video(tmp_path / "clip.mkv", frames, fps=25)
    expected = frothscope.analyze(path).iloc[1]
    found = _readings._reading(path, Setup(every_s=5), None).iloc[0]
    names = ["d32_px", "speed_px_s", "grey_mean"]
    assert found[names].tolist() == pytest.approx(expected[names].tolist())


def test_a_new_name_or_scale_hides_no_history(make_plant, lab):
    recipe = PRESETS["default"].replace(texture=False, stability=False)
    record(make_plant(recipe=recipe), lab, range(16))
    model = retrained(make_plant(recipe=recipe.replace(name="ours"), view={"mm_per_px": 0.5}))
    assert (model.record.label_count, model.view) == (16, View(mm_per_px=0.5))
    assert model.measuring.recipe_label.startswith("ours:")
    sizes_px = frothscope.analyze(lab / "test7.mp4", recipe=recipe)["d32_px"]
    sensor = model.sensors[0]
    assert sensor.known_range.highs[sensor.inputs.names.index("d32_mm")] == sizes_px[0] / 2


def test_no_model_is_offered_that_nothing_of_today_has_scored(make_plant, lab, raise_revisions):
    plant = make_plant(recipe=PRESETS["default"].replace(bubbles="none", texture=False))
    record(plant, lab, range(8), with_clips=[3])
    raise_revisions()
    [clip] = Evidence(plant).clips("cell").values()
    clip.write_bytes(b"damaged")
    with pytest.raises(frothscope.InputError, match="Enter some new ones"):
        retrained(plant)


@pytest.mark.parametrize("what", ["readings", "estimates", "assays", "labels"])
def test_a_history_of_format_2_opens_whole(what, make_plant, tmp_path, raise_revisions):
    raise_revisions()
    restore("history-2.sql", (plant := make_plant()).store)
    export(plant, tmp_path / "found.csv", what=what)
    expected = pd.read_csv(STORED / f"history-2-{what}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "found.csv")[expected.columns], expected)


def test_a_model_in_pixels_that_a_scale_stopped_is_retrained(make_plant, lab, lab_models):
    plant = make_plant(models=[lab_models["ash"]])
    record(plant, lab, range(16))
    scaled = Choices(view=frothscope.View(mm_per_px=0.5))
    camera = arrange(plant, plant.camera[0], scaled, may_stop=["ash_pct"])
    path = plant.store.with_suffix(".froth")
    order = (plant.store, camera.layout, camera.spec, {}, "ash_pct", lab_models["ash"], path)
    new, old = _retrainer._records(_retrainer._Order(*order))
    assert (new.method, new.label_count, old) == ("ridge", 16, None)
    assert not camera.changed(plant, camera.switched("ash_pct", path)).models["ash_pct"].is_stopped
