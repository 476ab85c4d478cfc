import os
import shutil
import subprocess
import sys
import time

import pandas as pd
import pytest

import frothscope
from frothscope.analysis import Meter
from frothscope.batch import _checkpoints, _chunks
from frothscope.core._progress import progress_listener
from frothscope.tables import write_table

#: The command, except that measuring hangs near the end of the video.
HANGING_COMMAND = """
import sys, time
from frothscope.analysis import Meter
from frothscope.batch import _chunks
from frothscope.cli import main
_chunks._MOST_PERIODS = 8
measure = Meter.measure
Meter.measure = lambda s, c: time.sleep(600) if c.still.frame.index > 200 else measure(s, c)
main(sys.argv[1:])
"""
CRASHING_DECODER = """
import os, av
opened = av.open
av.open = lambda file, *a, **k: os.abort() if "b.mp4" in str(file) else opened(file, *a, **k)
"""


@pytest.fixture(scope="module")
def long_video(tmp_path_factory, film):
    return film(tmp_path_factory.mktemp("long") / "long.mp4", range(240), preset="ultrafast")


@pytest.fixture
def command(tmp_path, long_video, cheap_recipe, monkeypatch):
    """Measures 24 periods in three chunks."""
    monkeypatch.setattr(_chunks, "_MOST_PERIODS", 8)
    video = shutil.copy(long_video, tmp_path)
    output = tmp_path / "out" / "r.parquet"
    return ["analyze", video, "--recipe", cheap_recipe, "--every", 0.4, "--jobs", 1, "-o", output]


@pytest.fixture
def measured(monkeypatch):
    """The first frame of each clip that is measured."""
    frames, measure = [], Meter.measure
    monkeypatch.setattr(
        Meter, "measure", lambda s, clip: frames.append(clip.still.frame.index) or measure(s, clip)
    )
    return frames


@pytest.fixture(scope="module")
def uninterrupted(long_video, cheap_recipe):
    return frothscope.analyze(long_video, recipe=cheap_recipe, every_s=0.4, jobs=2)


@pytest.fixture
def interrupted(run, command, measured):
    """Stops the command as Ctrl-C does, once a chunk is saved, and returns the folder."""
    folder = command[-1].with_name("r.parquet.unfinished")

    def listen(description, share):
        if share > 0.8:
            raise KeyboardInterrupt

    token = progress_listener.set(listen)
    try:
        status, _, messages = run(*command)
    finally:
        progress_listener.reset(token)
    assert status not in (0, 2)
    assert str(folder) in messages
    assert not command[-1].exists()
    measured.clear()
    return folder


def saved_frames(folder):
    saved = _checkpoints.Checkpoints(folder, None, None)
    results = [result for results in saved._earlier.values() for result in results]
    return {frame for rows in saved.blocks(results) for frame in rows["frame"].to_pylist()}


def assert_same_readings(path, expected):
    pd.testing.assert_frame_equal(pd.read_parquet(path), expected, check_exact=True)


def test_ctrl_c_resumes_without_redoing_work_on_other_cores(
    run, command, uninterrupted, interrupted, measured
):
    saved = saved_frames(interrupted)
    status, _, messages = run(*command, "--jobs", 5)
    assert (status, "Resuming" in messages) == (0, True)
    assert saved
    assert sorted(measured) == sorted(set(uninterrupted["frame"]) - saved)
    assert_same_readings(command[-1], uninterrupted)
    assert os.listdir(command[-1].parent) == ["r.parquet"]  # noqa: PTH208


def test_a_killed_run_resumes(run, command, uninterrupted, measured):
    folder = command[-1].with_name("r.parquet.unfinished")
    process = subprocess.Popen([sys.executable, "-c", HANGING_COMMAND, *map(str, command)])
    try:
        deadline = time.monotonic() + 500
        while not saved_frames(folder):
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        process.kill()
        process.wait()
    saved = saved_frames(folder)
    assert run(*command)[0] == 0
    assert sorted(measured) == sorted(set(uninterrupted["frame"]) - saved)
    assert_same_readings(command[-1], uninterrupted)
    assert not folder.exists()


def test_a_torn_record_costs_only_its_own_chunk(run, command, uninterrupted, interrupted, measured):
    (part,), before = interrupted.iterdir(), saved_frames(interrupted)
    part.write_bytes(part.read_bytes()[:-20])
    assert set() < (saved := saved_frames(interrupted)) < before
    assert run(*command)[0] == 0
    assert sorted(measured) == sorted(set(uninterrupted["frame"]) - saved)
    assert_same_readings(command[-1], uninterrupted)


def test_a_file_that_crashes_the_decoder_is_listed_as_failed(tmp_path, film, cheap_recipe):
    (tmp_path / "sitecustomize.py").write_text(CRASHING_DECODER)
    (videos := tmp_path / "videos").mkdir()
    for name in "abc":
        film(videos / f"{name}.mp4", range(30))
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    output = tmp_path / "r.parquet"
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "frothscope",
            "analyze",
            videos,
            "--recipe",
            cheap_recipe,
            "-o",
            output,
        ],
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Failed or cut short: b.mp4." in done.stderr) == (1, True), done.stderr
    assert "Fatal Python error" not in done.stderr
    sound = [videos / "a.mp4", videos / "c.mp4"]
    assert_same_readings(output, frothscope.analyze(sound, recipe=cheap_recipe))


@pytest.mark.parametrize("change", ["file", "view", "recipe", "period", "fps", "start", "part"])
def test_a_change_is_measured_again(run, command, interrupted, measured, tmp_path, change):
    (recipe := tmp_path / "other.toml").write_text(command[3].read_text() + 'colour = "paper"')
    if change == "file":
        os.utime(command[1], (1e9, 1e9))
    if change == "part":
        for part in interrupted.iterdir():
            part.write_bytes(part.read_bytes()[:200])
    options = {
        "view": ["--region", "0,0,64,64"],
        "recipe": ["--recipe", recipe],
        "period": ["--every", 0.41],
        "fps": ["--fps", 24],
        "start": ["--start", "2026-03-01T08:00"],
    }
    assert run(*command, *options.get(change, []))[0] == 0
    assert sorted(measured) == pd.read_parquet(command[-1])["frame"].tolist()
    assert not interrupted.exists()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_many_parts_and_blocks_make_the_same_table(
    run, tmp_path, film, cheap_recipe, monkeypatch, suffix
):
    for name, value in {
        "_BLOCK_BYTES": 1,
        "_FEWEST_BLOCK_ROWS": 5,
    }.items():
        monkeypatch.setattr(_checkpoints, name, value)
    (videos := tmp_path / "videos").mkdir()
    first = film(videos / "0.mp4", range(30))
    for name in [*"123456", "пена 2026-03-01"]:
        shutil.copy(first, videos / f"{name}.mp4")
    (videos / "3.mp4").write_bytes(b"not a video")
    streamed, whole = tmp_path / f"streamed.{suffix}", tmp_path / f"whole.{suffix}"
    status, _, messages = run(
        "analyze", videos, "--recipe", cheap_recipe, "--name-time", "%Y-%m-%d", "-o", streamed
    )
    assert (status, "3.mp4: not a video" in messages, "14 readings" in messages) == (1, True, True)
    write_table(frothscope.analyze(videos, recipe=cheap_recipe, name_time="%Y-%m-%d"), whole)
    if suffix == "csv":
        assert streamed.read_bytes() == whole.read_bytes()
    else:
        assert_same_readings(streamed, pd.read_parquet(whole))
    assert set(tmp_path.iterdir()) == {videos, streamed, whole}


def test_a_refused_run_leaves_nothing(run, command):
    assert run(*command, "--region", "0,0,900,900")[0] == 2
    assert not command[-1].parent.exists()
