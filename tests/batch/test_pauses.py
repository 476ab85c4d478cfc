from fractions import Fraction

import pytest

from frothscope.core import Pause, Setup
from frothscope.sources import cut_clips, find_recordings

PLAIN = {"bf": "0"}
#: Per file: how it is filmed, and whether frames can be passed over.
FILMS = {
    "second.mp4": (PLAIN | {"g": "25"}, True),
    "odd.mkv": (PLAIN | {"g": "17"}, True),
    "stream.ts": (PLAIN, True),
    "short-end.mp4": (PLAIN | {"g": "25", "stamps": range(228)}, True),
    "ntsc.mkv": (PLAIN | {"rate": Fraction(30000, 1001)}, True),
    "gaps.mp4": (PLAIN | {"stamps": [i for i in range(260) if i % 50 != 45]}, True),
    "hevc.mp4": ({"codec": "libx265", "x265_params": "bframes=0:log-level=0"}, True),
    "mjpeg.avi": ({"codec": "mjpeg"}, True),
    "mpeg4.avi": ({"codec": "mpeg4"}, True),
    "b-frames.mp4": ({"bf": "3"}, False),
    "rolling.mp4": (PLAIN | {"intra_refresh": "1"}, False),
}


@pytest.mark.parametrize("every_s", [1, 3])
@pytest.mark.parametrize("name", FILMS)
def test_passing_over_frames_changes_no_clip(name, every_s, film, describe_clip, tmp_path):
    options, can_pass = FILMS[name]
    (recording,) = find_recordings([film(tmp_path / name, **options)])

    def read(pause):
        seen = []
        frames = (seen.append(frame) or frame for frame in recording.frames(pause=pause))
        clips = []
        for cut in cut_clips(frames, Setup(every_s=every_s), pause):
            lead, _, places, sums = describe_clip(recording, cut.clip)
            clips.append((lead, [place[:2] for place in places], sums, cut.file_flags))
        return clips, len(seen)

    whole, count = read(None)
    paused, fewer = read(Pause(round(recording.probe().duration_s * 1e6)))
    assert paused == whole
    assert fewer < 0.8 * count if can_pass else fewer == count
