import io
import json
import pickle
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import frothscope
from frothscope import InputError
from frothscope.models import _stored
from frothscope.reports import summary


@pytest.fixture(scope="module")
def saved(make_readings, tmp_path_factory):
    readings, assays = make_readings(recordings=8)
    model = frothscope.train(readings, labels=assays, target="ash_pct", method="trees", folds=2)
    path = tmp_path_factory.mktemp("model") / "ash.froth"
    model.save(path)
    return model, readings, path


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members["model.json"])
    change(index, members)
    with zipfile.ZipFile(path.with_name("changed.froth"), "w") as archive:
        for name, content in (members | {"model.json": json.dumps(index)}).items():
            archive.writestr(name, content)
    return path.with_name("changed.froth")


def test_a_loaded_model_is_the_saved_one(saved):
    model, readings, path = saved
    loaded = frothscope.load_model(path)
    pd.testing.assert_frame_equal(
        loaded.predict(readings), model.predict(readings), check_exact=True
    )
    assert loaded.metrics() == model.metrics()


def test_a_pickle_is_never_run(saved, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    array = io.BytesIO()
    np.save(array, np.array([Touch()], object), allow_pickle=True)
    (tmp_path / "foreign.froth").write_bytes(pickle.dumps(Touch()))
    inside = rewritten(saved[2], lambda _, members: members.update({"1.npy": array.getvalue()}))
    for path in (inside, tmp_path / "foreign.froth"):
        with pytest.raises(InputError, match="not a frothscope model"):
            frothscope.load_model(path)
    assert not (tmp_path / "ran").exists()


def test_a_graph_that_points_at_another_file_is_refused(saved):
    tensor = onnx.numpy_helper.from_array(np.zeros(4, np.float32), "w")
    onnx.external_data_helper.set_external_data(tensor, "other.bin")
    graph = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [], [tensor]))

    def plant(index, members):
        members["x.onnx"] = graph.SerializeToString()
        index["model"]["measuring"]["network"] = "x.onnx"

    with pytest.raises(InputError) as refusal:
        frothscope.load_model(rewritten(saved[2], plant))
    assert "not self-contained" in str(refusal.value.__cause__)


@given(st.integers(6, 127), st.sampled_from(b"\0 ([{'\"-9e"))
def test_a_damaged_array_header_gives_our_error(saved, place, byte):
    def damage(_, members):
        members["1.npy"] = members["1.npy"][:place] + bytes([byte]) + members["1.npy"][place + 1 :]

    with suppress(InputError):
        frothscope.load_model(rewritten(saved[2], damage))


def test_an_interval_that_is_no_number_is_damage(saved):
    def damage(index, _):
        index["model"]["sensors"][0]["main"]["calibration"]["margins"] = [np.nan, np.nan]

    with pytest.raises(InputError, match="damaged"):
        frothscope.load_model(rewritten(saved[2], damage))


def test_a_newer_or_an_oversized_file_says_so(saved, monkeypatch):
    with pytest.raises(InputError, match="newer frothscope"):
        frothscope.load_model(rewritten(saved[2], lambda index, _: index.update(version=99)))
    monkeypatch.setattr(_stored, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        frothscope.load_model(saved[2])


@settings(max_examples=150)
@given(st.data())
def test_damaged_bytes_give_our_error_or_the_same_model(saved, data):
    model, _, path = saved
    content = bytearray(path.read_bytes())
    place = data.draw(st.integers(-2000, 2000))  # the zip's headers are at its two ends
    content[place] ^= data.draw(st.integers(1, 255))
    path.with_name("fuzz.froth").write_bytes(content)
    try:
        loaded = frothscope.load_model(path.with_name("fuzz.froth"))
    except InputError:
        return
    assert loaded.metrics() == model.metrics()


@settings(max_examples=150)
@given(st.randoms(), st.sampled_from([None, -1, 1e300, "", "2.npy", "../x", [], {}]))
def test_a_changed_index_gives_our_error_or_a_model_that_runs(saved, random, junk):
    def change(index, _):
        parent, key = index, "model"
        while isinstance(node := parent[key], dict | list) and node and random.random() < 0.9:
            parent, key = (
                node,
                random.choice(list(node) if isinstance(node, dict) else range(len(node))),
            )
        parent[key] = junk

    try:
        model = frothscope.load_model(rewritten(saved[2], change))
        summary(model)
        estimates = model.predict(saved[1])
    except InputError:
        return
    assert len(estimates) == len(saved[1])
