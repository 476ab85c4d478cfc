import os
import shutil
import socket
from pathlib import Path

import pandas as pd
import pytest

import frothscope
from frothscope import measure
from frothscope.analysis import SourceOptions
from frothscope.core import InputError, Setup
from frothscope.sources import Recording, find_recordings

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

SETUP = Setup(every_s=0.3)
CONNECT_TIMEOUT = "distributed.comm.timeouts.connect"


def loopback_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        # One death is enough to give up on a task, which spares the tests three restarts.
        scheduler_kwargs={"dashboard": False, "allowed_failures": 0},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    scratch = str(tmp_path_factory.mktemp("dask"))
    with (
        dask.config.set({CONNECT_TIMEOUT: "120s", "temporary-directory": scratch}),
        loopback_cluster(2) as cluster,
    ):
        yield cluster.scheduler_address


@pytest.fixture(scope="module")
def videos(tmp_path_factory, film):
    folder = tmp_path_factory.mktemp("videos")
    film(folder / "a_long.mp4", range(250), preset="ultrafast")
    shutil.copy(film(folder / "b.mp4", range(20)), folder / "c.mp4")
    return folder


def test_a_cluster_gives_the_readings_of_a_local_run(
    run, scheduler, videos, cheap_recipe, tmp_path
):
    (broken := tmp_path / "broken.mp4").write_bytes(b"not a video")
    command = ["analyze", videos, broken, "--recipe", cheap_recipe, "--every", 0.4]
    command += ["--name-time", "%Y%m%d"]
    here, there = tmp_path / "here.csv", tmp_path / "there.csv"
    assert run(*command, "-o", here)[0] == 1
    status, _, messages = run(*command, "-o", there, "--scheduler", scheduler)
    assert status == 1
    assert "broken.mp4: not a video" in messages
    assert "b.mp4 holds no time" in messages
    assert there.read_bytes() == here.read_bytes()


def test_train_measures_and_validates_on_the_cluster(scheduler, lab, cheap_recipe, monkeypatch):
    options = {"labels": lab / "assays.csv", "target": "ash_pct", "method": "ridge"}
    videos = sorted(lab.glob("*.mp4"))
    here = frothscope.train(videos, recipe=cheap_recipe, **options)
    monkeypatch.delattr("frothscope.analysis.Meter.measure")
    monkeypatch.delattr("frothscope.models.Method.fit")
    there = frothscope.train(videos, recipe=cheap_recipe, scheduler=scheduler, **options)
    scores = [pd.Series(model.metrics()["validation"]) for model in (here, there)]
    pd.testing.assert_series_equal(*scores)


def test_a_worker_that_cannot_see_a_file_says_so(scheduler, videos, describe_clip, monkeypatch):
    monkeypatch.chdir(videos)  # the workers stay where they are
    unseen = Recording("b.mp4", Path("b.mp4"), (Path("b.mp4"),))
    schedule = SourceOptions(scheduler=scheduler).schedule(
        [unseen, *find_recordings("c.mp4")], SETUP
    )
    assert {v.source for v in schedule.visit(describe_clip, "Testing", is_pure=True)} == {"c.mp4"}
    assert "cannot see b.mp4" in schedule.failures["b.mp4"]


def test_another_version_is_refused(scheduler, videos, tmp_path, monkeypatch):
    (about := tmp_path / "frothscope-99.dist-info").mkdir()
    (about / "METADATA").write_text("Name: frothscope\nVersion: 99\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"Worker .* has frothscope .* this computer 99"):
        frothscope.analyze(videos, scheduler=scheduler)


def test_another_way_of_measuring_is_refused(scheduler, videos, monkeypatch):
    monkeypatch.setattr(measure.FAMILIES["colour"], "REVISION", -1)
    with pytest.raises(InputError, match="would measure by default:"):
        frothscope.analyze(videos, scheduler=scheduler)


def test_a_worker_that_dies_midway_changes_nothing(
    scheduler, videos, describe_clip, one_pass, tmp_path
):
    has_died = tmp_path / "has_died"

    def work(recording, clip):
        if clip.still.frame.index == 150 and not has_died.exists():
            has_died.touch()
            os._exit(1)
        return describe_clip(recording, clip)

    recordings = find_recordings(videos / "a_long.mp4")
    schedule = SourceOptions(scheduler=scheduler).schedule(recordings, SETUP)
    clips = [(v.file_flags, v.result) for v in schedule.visit(work, "Testing", is_pure=True)]
    assert has_died.exists()
    assert (clips, schedule.failures) == one_pass(recordings, SETUP)


def test_a_file_that_kills_workers_does_not_cost_the_others(scheduler, videos):
    def work(recording, clip):
        return os._exit(1) if recording.name == "b.mp4" else None

    schedule = SourceOptions(scheduler=scheduler).schedule(find_recordings(videos), SETUP)
    visits = schedule.visit(work, "Testing", is_pure=True)
    assert [visit.source for visit in visits] == ["a_long.mp4"] * 34 + ["c.mp4"] * 3
    assert list(schedule.failures) == ["b.mp4"]
    assert "died" in schedule.failures["b.mp4"]


def test_a_scheduler_that_does_not_answer_is_named(run, videos, tmp_path):
    with socket.socket() as closed, dask.config.set({CONNECT_TIMEOUT: "0.3s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        status, _, messages = run(
            "analyze", videos, "--scheduler", address, "-o", tmp_path / "r.csv"
        )
    assert status == 2
    assert f"No Dask scheduler answers at {address}" in messages
    assert not list(tmp_path.iterdir())


def test_a_scheduler_without_workers_is_named(videos, monkeypatch):
    connect = distributed.Client
    # Connecting may take long on a busy computer; only the wait for workers is cut short.
    monkeypatch.setattr(distributed, "Client", lambda *a, **k: connect(*a, timeout=120, **k))
    with (
        loopback_cluster(0) as cluster,
        dask.config.set({CONNECT_TIMEOUT: "0.3s"}),
        pytest.raises(InputError, match=r"no workers .* dask worker tcp://127"),
    ):
        frothscope.analyze(videos, scheduler=cluster.scheduler_address)
