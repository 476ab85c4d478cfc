import zlib
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from frothscope.core import SourceError


@pytest.fixture(scope="session")
def film():
    """Writes tiny froth that drifts. Stamps count in `tick`s, or else in frames."""
    from frothscope.simulate import Foam, Scene

    strip = Scene((480, 64), foam=Foam(diameter_px=14)).rgb(0)

    def write(path, stamps=range(250), *, rate=25, tick=None, codec="libx264", **options):
        options = {"g": "12"} | {key.replace("_", "-"): text for key, text in options.items()}
        with av.open(str(path), "w") as container:
            stream = container.add_stream(codec, rate, options=options)
            stream.cctx.width, stream.cctx.height, stream.cctx.thread_count = 96, 64, 1
            stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            stream.cctx.time_base = tick = tick or 1 / Fraction(rate)
            for number, stamp in enumerate(stamps):
                rgb = cv2.add(strip[:, number % 380 :][:, :96], (number % 7,) * 4)
                picture = av.VideoFrame.from_ndarray(rgb, "rgb24")
                picture.pts, picture.time_base = stamp, tick
                container.mux(stream.encode(picture))
            container.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def describe_clip():
    """Work that tells all that a measurement could know of a clip, and can go to a worker."""

    def describe(recording, clip):
        frames = [picture.frame for picture in clip.span]
        sums = [zlib.crc32(np.ascontiguousarray(frame.to_luma())) for frame in frames]
        around = clip.surroundings and [p.frame.index for p in clip.surroundings.pictures]
        return len(clip.lead), around, [(f.index, f.time_us, f.flags) for f in frames], sums

    return describe


@pytest.fixture(scope="session")
def one_pass(describe_clip):
    """The oracle: each recording from its first frame to its last, on this thread."""
    from frothscope.sources import cut_clips

    def read(recordings, setup, fps=None):
        clips, failures = [], {}
        for recording in recordings:
            try:
                for cut in cut_clips(recording.frames(fps=fps), setup):
                    clips.append((cut.file_flags, describe_clip(recording, cut.clip)))
            except SourceError as error:
                failures[recording.name] = str(error)
        return clips, failures

    return read


@pytest.fixture(scope="session")
def cheap_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "cheap.toml"
    path.write_text('bubbles = "none"\nmotion = "none"\nstability = false\ntexture = false\n')
    return path
