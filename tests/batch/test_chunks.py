import threading
from fractions import Fraction

import av
import numpy as np
import pytest

from frothscope.analysis import SourceOptions
from frothscope.core import PRESETS, Setup
from frothscope.sources import find_recordings

SETUPS = {
    "periods": Setup(every_s=0.3, recipe=PRESETS["default"].replace(clip_s=0.1)),
    "leads": Setup(every_s=None),
}
MILLISECOND = Fraction(1, 1000)
FORMS = {
    "b_frames.mp4": {},
    "open_groups.mp4": {"x264_params": "open-gop=1:b-adapt=0:scenecut=0"},
    "hevc.mkv": {"codec": "libx265", "x265_params": "log-level=none:pools=none:frame-threads=1"},
    "stream.ts": {},
    "old.avi": {"codec": "mpeg4"},
    "pictures.mov": {"codec": "mjpeg"},
    "rounded.mkv": {"rate": Fraction(30000, 1001)},
    "gaps.mp4": {"stamps": [i for i in range(290) if i % 17 > 1 and not 100 < i < 130]},
    "uneven.mp4": {
        "stamps": np.cumsum(np.random.default_rng(0).integers(25, 75, 250)).tolist(),
        "tick": MILLISECOND,
    },
}


@pytest.fixture
def chunks_checked(describe_clip, one_pass):
    """Checks a run against one pass, and returns how many chunks it was joined from."""

    def check(path, setup, fps=None):
        recordings = find_recordings(path)
        schedule = SourceOptions(fps=fps, jobs=4).schedule(recordings, setup)
        outcomes = schedule.outcomes(describe_clip, "Testing", is_pure=True)
        clips = [(v.file_flags, v.result) for outcome in outcomes for v in outcome.visits]
        assert (clips, schedule.failures) == one_pass(recordings, setup, fps)
        return len(outcomes)

    return check


@pytest.mark.parametrize("name", FORMS)
def test_chunks_give_exactly_the_clips_of_one_pass(tmp_path, film, chunks_checked, name):
    path = film(tmp_path / name, **FORMS[name])
    for setup in SETUPS.values():
        assert chunks_checked(path, setup) >= 3


@pytest.mark.parametrize("name", ["b_frames.mp4", "gaps.mp4", "uneven.mp4"])
def test_chunks_keep_each_frames_surroundings(tmp_path, film, chunks_checked, name):
    setup = Setup(every_s=None, recipe=PRESETS["ash-paper"])
    assert chunks_checked(film(tmp_path / name, **FORMS[name]), setup) >= 3


@pytest.mark.parametrize("name", ["gaps.mp4", "uneven.mp4"])
def test_chunks_keep_a_given_frame_rate(tmp_path, film, chunks_checked, name):
    assert chunks_checked(film(tmp_path / name, **FORMS[name]), SETUPS["periods"], fps=21) >= 3


def test_a_bare_stream_stays_whole(tmp_path, film, chunks_checked):
    assert chunks_checked(film(tmp_path / "bare.h264"), SETUPS["periods"]) == 1


def test_a_stream_that_begins_between_key_frames_is_cut(tmp_path, film, chunks_checked):
    path = film(tmp_path / "late.ts")
    data = path.read_bytes()
    path.write_bytes(data[len(data) // 188 // 13 * 188 :])
    assert chunks_checked(path, SETUPS["periods"]) >= 3


def test_a_clock_that_steps_back_is_not_cut_beyond_the_step(tmp_path, film, chunks_checked):
    path = film(tmp_path / "twice.ts")
    path.write_bytes(path.read_bytes() * 2)
    for setup in SETUPS.values():
        chunks_checked(path, setup)


def test_a_file_that_is_cut_short_fails_as_in_one_pass(tmp_path, film, chunks_checked):
    path = film(tmp_path / "short.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    assert chunks_checked(path, SETUPS["periods"]) >= 2


def test_after_a_frame_that_cannot_be_decoded_the_rest_is_one_piece(tmp_path, film, chunks_checked):
    path = film(tmp_path / "damaged.mov", codec="mjpeg")
    with av.open(path) as container:
        position, size = [(packet.pos, packet.size) for packet in container.demux()][100]
    with path.open("r+b") as file:
        file.seek(position)
        file.write(bytes(size))
    assert chunks_checked(path, SETUPS["periods"]) == 2


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_recording_in_one_piece_uses_just_the_cores_that_it_is_given(tmp_path, film, jobs):
    lock, all_in, counts = threading.Lock(), threading.Event(), [0]

    def work(recording, clip):
        with lock:
            counts.append(counts[-1] + 1)
            if counts[-1] == jobs:
                all_in.set()
        assert all_in.wait(120)
        with lock:
            counts.append(counts[-1] - 1)

    recordings = find_recordings(film(tmp_path / "a.mp4", range(40)))
    schedule = SourceOptions(jobs=jobs).schedule(recordings, SETUPS["leads"])
    assert [visit.frame for visit in schedule.visit(work, "Testing")] == list(range(40))
    assert max(counts) == jobs


def test_a_fault_in_the_work_ends_the_run_and_names_the_file(tmp_path, film):
    def work(recording, clip):
        return 1 / (clip.still.frame.index - 20)

    schedule = SourceOptions(jobs=3).schedule(
        find_recordings(film(tmp_path / "a.mp4")), SETUPS["leads"]
    )
    with pytest.raises(ZeroDivisionError, match=r"a\.mp4"):
        list(schedule.visit(work, "Testing"))
