import itertools
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import frothscope
from frothscope.analysis import Meter
from frothscope.core import Recipe, Setup
from frothscope.live._camera_setup import clip_timing
from frothscope.live.cameras import ClipTiming, Source, _raw_clip, _stream
from frothscope.live.cameras._raw_clip import CameraFault, Item, runs
from frothscope.live.processes._frames import cut_raw_clip

FORMS = {
    "b-frames.mp4": "-c:v libx264 -bf 3 -g 25 -sc_threshold 0",
    "long-gop.mp4": "-c:v libx264 -bf 2 -g 60 -colorspace bt709 -color_range pc",
    "ntsc.mkv": "-vf setpts=N*1001/30000/TB -r 30000/1001 -c:v libx264 -g 13",
    "open-gop.mp4": "-c:v libx265 -x265-params keyint=25:log-level=0",
    "stream.ts": "-c:v libx264 -g 10",
    "slow.mp4": "-r 4 -c:v libx264",
    "gaps.mp4": "-vf select=mod(n\\,11) -fps_mode passthrough -c:v libx264 -bf 0",
    "wide.mp4": "-vf setsar=2 -c:v libx264",
    "turned.mp4": "-c copy -metadata:s:v rotate=90",
    "webcam.avi": "-c:v mjpeg -q:v 3",
    "raw.avi": "-c:v rawvideo -pix_fmt yuyv422",
}


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(_stream, "time", SimpleNamespace(monotonic=time.monotonic, sleep=abs))


def test_a_cameras_process_needs_none_of_the_large_libraries():
    code = (
        "import sys, frothscope.live.cameras, frothscope.live.processes._child; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cv2", "pandas", "numba", "pydantic"} & set(loaded)


@pytest.mark.parametrize("name", FORMS)
def test_takes_give_the_readings_of_analyze(name, froth_video, tmp_path, program, no_waiting):
    path = tmp_path / name
    command = [program("ffmpeg"), "-v", "error", "-i", froth_video, *FORMS[name].split(), path]
    subprocess.run(command, check=True)
    setup = Setup(recipe=Recipe(bubbles="none", texture=False), every_s=1.5)
    expected = frothscope.analyze(path, recipe=setup.recipe, every_s=setup.every_s)
    meter, raw_clips = (
        Meter(setup.recipe, setup.view),
        Source("file", str(path), {}).raw_clips(clip_timing(setup)),
    )
    # One more than the file holds, which is its first again.
    for row, raw_clip in zip([*range(len(expected)), 0], raw_clips, strict=False):
        clip = cut_raw_clip(raw_clip, setup).clip
        assert clip.still.frame.index == expected["frame"][row]
        wanted = expected[meter.columns].iloc[row]
        np.testing.assert_allclose(
            meter.measure(clip).values, wanted, rtol=1e-3 * ("ntsc" in name) + 1e-9
        )


def stream_items(count, *, key_every=25):
    return (Item(n, n / 25, n / 25, n % key_every == 0) for n in range(count))


def test_a_take_holds_only_what_its_clip_needs():
    timing = ClipTiming(every_s=5, span_s=0.5, frames=3)
    found = [
        [i.content for i in run.items] for run in runs(stream_items(300), timing, is_live=True)
    ]
    assert found == [list(range(first, first + 14)) for first in (0, 125, 250)]
    _, second, _ = runs(stream_items(300, key_every=60), timing, is_live=True)
    assert (second.items[0].content, second.first_s, second.index) == (120, 5, 120)


def test_a_stream_without_key_frames_is_a_fault():
    with pytest.raises(CameraFault, match="key frames"):
        list(runs(stream_items(2000, key_every=9999), ClipTiming(5, 0.5, 3), is_live=False))


def test_a_stream_that_falls_behind_is_a_fault(monkeypatch):
    clock = itertools.count(step=2 / 25)
    monkeypatch.setattr(_raw_clip, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with pytest.raises(CameraFault, match="fallen behind"):
        list(runs(stream_items(2000), ClipTiming(5, 0.5, 3), is_live=True))


def test_a_refused_connection_does_not_tell_the_password(port):
    source = Source("rtsp", f"rtsp://viewer:hunter2@127.0.0.1:{port}/a", {})
    with pytest.raises(CameraFault, match="Connection refused") as caught:
        next(source.raw_clips(ClipTiming(1, 0.5, 3)))
    assert "hunter2" not in f"{caught.value!r} {source!r}"
    assert caught.value.__context__ is None


def test_a_silent_server_is_given_up(monkeypatch):
    monkeypatch.setattr(_stream, "_OPEN_TIMEOUT_S", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = Source("rtsp", f"rtsp://127.0.0.1:{server.getsockname()[1]}/a", {})
        with pytest.raises(CameraFault, match="answer"):
            next(source.raw_clips(ClipTiming(1, 0.5, 3)))


def test_a_missing_usb_camera_is_a_fault(tmp_path):
    with pytest.raises(CameraFault, match="cannot be read"):
        next(Source("usb", f"usb:{tmp_path / 'video9'}", {}).raw_clips(ClipTiming(1, 0.5, 3)))


def test_the_genicam_simulator_gives_clips():
    genicam = pytest.importorskip("genicam")
    driver, setup = str(Path(genicam.__file__).with_name("viky.cti")), Setup(every_s=60)
    with pytest.raises(CameraFault, match="finds only") as caught:
        next(Source("genicam", "genicam:none", {}, driver).raw_clips(clip_timing(setup)))
    address = "genicam:" + str(caught.value).split(": ")[1].split(", ")[0]
    with pytest.raises(CameraFault, match="does not take NoSuchFeature"):
        next(Source("genicam", address, {"NoSuchFeature": 1}, driver).raw_clips(clip_timing(setup)))
    raw_clips = Source("genicam", address, {"PixelFormat": "Mono8"}, driver).raw_clips(
        clip_timing(setup)
    )
    clip = cut_raw_clip(next(raw_clips), setup).clip
    raw_clips.close()
    assert len(clip.pictures) >= 3
    assert clip.still.rgb.shape == (400, 400, 3)
