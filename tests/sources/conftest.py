import subprocess
import sys
from fractions import Fraction
from shutil import which

import av
import cv2
import numpy as np
import pytest

from frothscope.core import SourceError
from frothscope.sources import find_recordings


@pytest.fixture(scope="session")
def awkward_folder(shared_tools, tmp_path_factory):
    if not which("ffmpeg") or sys.platform == "win32":
        pytest.skip("needs ffmpeg, and a file system that takes a colon in a name")
    folder = tmp_path_factory.mktemp("awkward")
    subprocess.run([sys.executable, shared_tools / "awkward_videos.py", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def read_recording():
    """Returns the frames of one recording, and the error that ended it, if any."""

    def read(path, **options):
        (recording,) = find_recordings(path)
        frames = []
        try:
            for frame in recording.frames(**options):
                frames.append(frame)
        except SourceError as error:
            return frames, str(error)
        return frames, None

    return read


@pytest.fixture(scope="session")
def make_video():
    """Writes a drifting texture, or given frames. Stamps count in `tick`s, or else in frames."""
    noise = np.random.default_rng(0).normal(size=(64, 400, 3)).astype(np.float32)
    texture = np.clip(128 + 200 * cv2.GaussianBlur(noise, (0, 0), 2), 0, 255).astype(np.uint8)

    def make(
        path,
        *,
        stamps=range(30),
        rate=25,
        tick=None,
        codec="libx264",
        layout="yuv420p",
        pictures=None,
        options=None,
        muxer=None,
        tags=None,
        sound_s=0,
    ):
        pictures = pictures or [
            av.VideoFrame.from_ndarray(np.ascontiguousarray(texture[:, i : i + 96]), "rgb24")
            for i in range(len(stamps))
        ]
        if options is None and codec == "libx264":
            options = {"g": "10", "sc_threshold": "0", "crf": "16"}
        with av.open(str(path), "w", container_options=muxer) as container:
            container.metadata.update(tags or {})
            stream = container.add_stream(codec, rate, options=options)
            stream.cctx.width, stream.cctx.height = pictures[0].width, pictures[0].height
            stream.cctx.pix_fmt, stream.cctx.thread_count = layout, 1
            stream.cctx.time_base = tick = tick or 1 / Fraction(rate)
            sound = container.add_stream("aac", 8000, layout="mono") if sound_s else None
            for stamp, picture in zip(stamps, pictures, strict=False):
                picture.pts, picture.time_base = stamp, tick
                container.mux(stream.encode(picture))
            container.mux(stream.encode())
            if sound:
                samples = np.zeros((1, 8000 * sound_s), np.float32)
                silence = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
                silence.sample_rate, silence.pts = 8000, 0
                container.mux(sound.encode(silence) + sound.encode())
        return path

    return make
