import gc
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope.core import Flag, InputError
from frothscope.sources import find_recordings

CONTAINERS = ["mp4", "mkv", "avi", "ts", "mov", "flv"]
QUIET_HEVC = {"x265-params": "log-level=none:pools=none:frame-threads=1:keyint=10:scenecut=0"}


def steps_us(frames):
    return np.diff([frame.time_us for frame in frames])


def flat_yuv(y, u, v, size=(64, 48)):
    planes = np.empty((3, size[1], size[0]), np.uint8)
    planes[:] = np.reshape([y, u, v], (3, 1, 1))
    return av.VideoFrame.from_ndarray(planes, "yuv444p")


def video_packets(path):
    with av.open(str(path)) as container:
        return [(p.pos, p.size) for p in container.demux(video=0) if p.size]


@pytest.mark.parametrize("rate", [30, 60, 240, Fraction(30000, 1001), Fraction(60000, 1001)])
@pytest.mark.parametrize("suffix", ["mkv", "flv"])
def test_a_millisecond_clock_leaves_no_jitter(tmp_path, make_video, read_recording, rate, suffix):
    frames, _ = read_recording(make_video(tmp_path / f"a.{suffix}", rate=rate, stamps=range(90)))
    assert steps_us(frames) == pytest.approx(1e6 / rate, rel=0.003)
    assert not any(frame.flags for frame in frames)


def test_a_truly_uneven_rate_is_kept(tmp_path, make_video, read_recording):
    stamps = np.cumsum([0, *np.random.default_rng(1).integers(3000, 4000, 29)]).tolist()
    path = make_video(tmp_path / "a.mp4", stamps=stamps, tick=Fraction(1, 90000))
    frames, error = read_recording(path)
    assert [f.time_us for f in frames] == pytest.approx(np.array(stamps) / 0.09, abs=15)
    assert error is None
    assert not any(frame.flags for frame in frames)


def test_a_lasting_change_of_rate_is_no_lasting_gap(tmp_path, make_video, read_recording):
    frames, _ = read_recording(
        make_video(tmp_path / "a.mp4", stamps=[*range(70), *range(70, 130, 2)])
    )
    assert not any(frame.flags for frame in frames[-20:])
    assert set(steps_us(frames[-20:])) == {80_000}


@given(st.sets(st.integers(1, 38), max_size=8), st.sampled_from(["mp4", "mkv", "ts"]))
def test_dropped_frames_keep_their_times(
    tmp_path_factory, make_video, read_recording, lost, suffix
):
    kept = [i for i in range(40) if i not in lost]
    path = make_video(tmp_path_factory.mktemp("gaps") / f"a.{suffix}", stamps=kept, rate=30)
    for fps in (None, 50):
        frames, error = read_recording(path, fps=fps)
        assert error is None
        assert [f.time_us for f in frames] == pytest.approx(
            np.array(kept) * 1e6 / (fps or 30), abs=50
        )
        assert [Flag.DROPPED_FRAMES in f.flags for f in frames] == [i - 1 in lost for i in kept]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mjpeg", {"codec": "mjpeg", "layout": "yuvj420p"}),
        (
            "a.hevc",
            {"codec": "libx265", "options": {"x265-params": "log-level=none:vui-timing-info=0"}},
        ),
    ],
)
def test_no_rate_is_made_up(tmp_path, make_video, read_recording, name, how):
    path = make_video(tmp_path / name, stamps=range(5), rate=10, **how)
    assert [frame.time_us for frame in read_recording(path)[0]] == [None] * 5
    assert set(steps_us(read_recording(path, fps=8)[0])) == {125_000}


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf")])
def test_an_impossible_rate_is_refused(tmp_path, make_video, fps):
    (recording,) = find_recordings(make_video(tmp_path / "a.mp4", stamps=range(2)))
    with pytest.raises(InputError, match="fps"):
        recording.frames(fps=fps)


@pytest.mark.parametrize("suffix", CONTAINERS)
def test_longer_sound_is_not_cut_short(tmp_path, make_video, read_recording, suffix):
    frames, error = read_recording(make_video(tmp_path / f"a.{suffix}", sound_s=4))
    assert (len(frames), error) == (30, None)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_b_frames_stamped_in_decoding_order(tmp_path, make_video, read_recording, suffix):
    original, copy = make_video(tmp_path / "a.mp4"), tmp_path / f"b.{suffix}"
    with av.open(str(original)) as source, av.open(str(copy), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(p for p in source.demux() if p.size):
            packet.pts = packet.dts = number * packet.duration
            packet.stream = stream
            target.mux(packet)
    frames, _ = read_recording(copy)
    assert [(f.time_us, f.flags) for f in frames] == [(i * 40_000, set()) for i in range(30)]


def test_an_edit_list_is_not_cut_short(tmp_path, make_video, read_recording):
    frames, error = read_recording(make_video(tmp_path / "a.mp4", stamps=range(-5, 25)))
    assert (len(frames), error) == (25, None)
    assert not any(frame.flags for frame in frames)


@pytest.mark.parametrize(
    ("name", "muxer"),
    [("a.mkv", {"live": "1"}), ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}), ("a.m2ts", {})],
)
def test_a_live_recorders_file_is_whole(tmp_path, make_video, read_recording, name, muxer):
    frames, error = read_recording(make_video(tmp_path / name, muxer=muxer))
    assert (len(frames), error) == (30, None)


@pytest.mark.parametrize("suffix", CONTAINERS)
@pytest.mark.parametrize("share", [0.55, 0.7, 0.85])
def test_a_cut_file_gives_true_frames_then_an_error(
    tmp_path, make_video, read_recording, suffix, share
):
    muxer = {"movflags": "faststart"} if suffix in ("mp4", "mov") else None
    path = make_video(tmp_path / f"a.{suffix}", muxer=muxer)
    whole = [frame.to_luma().tobytes() for frame in read_recording(path)[0]]
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    frames, error = read_recording(path)
    assert "cut short" in error
    assert 0 < len(frames) <= 30
    for frame in frames:
        if Flag.DAMAGED not in frame.flags:
            assert frame.to_luma().tobytes() == whole[frame.time_us // 40_000]


def test_a_cut_between_two_frames_is_noticed(tmp_path, make_video, read_recording):
    path = make_video(tmp_path / "a.mp4", muxer={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: video_packets(path)[20][0]])
    frames, error = read_recording(path)
    assert (len(frames), error) == (20, "the file is cut short after 20 frames.")


@pytest.mark.parametrize(
    "how", [{}, {"codec": "libx265", "options": QUIET_HEVC}], ids=["h264", "hevc"]
)
@pytest.mark.parametrize("suffix", ["ts", "mp4"])
def test_every_spoilt_frame_is_flagged(tmp_path, make_video, read_recording, how, suffix):
    path = make_video(tmp_path / f"a.{suffix}", stamps=range(40), **how)
    whole = [frame.to_luma().tobytes() for frame in read_recording(path)[0]]
    data = path.read_bytes()
    for position, size in video_packets(path)[8:22]:
        if suffix == "ts":
            path.write_bytes(data[:position] + data[position + 188 :])
        else:
            path.write_bytes(data[:position] + b"\xff" * size + data[position + size :])
        frames, _ = read_recording(path)
        sound = [frame for frame in frames if Flag.DAMAGED not in frame.flags]
        assert len(sound) >= 15
        assert all(f.to_luma().tobytes() == whole[round(f.time_us / 40_000)] for f in sound)


@given(st.integers(0, 2**32), st.sampled_from(CONTAINERS))
def test_random_damage_ends_in_our_own_errors(
    tmp_path_factory, make_video, read_recording, seed, suffix
):
    rng = np.random.default_rng(seed)
    path = make_video(tmp_path_factory.mktemp("fuzz") / f"a.{suffix}", stamps=range(12))
    data = np.fromfile(path, np.uint8)
    data[rng.integers(len(data), size=12)] = rng.integers(256, size=12)
    data.tofile(path)
    frames, error = read_recording(path)
    assert frames or error
    assert all(frame.to_rgb().shape[1::-1] == frames[0].size_px for frame in frames)
    assert frames[:1] == [] or frames[0].time_us is None or (steps_us(frames) > 0).all()


@pytest.mark.parametrize(
    ("size", "codec", "red", "blue"),
    [
        ((1280, 720), "libx264", 0.2126, 0.0722),
        ((800, 600), "libx264", 0.299, 0.114),
        ((1280, 720), "mpeg4", 0.299, 0.114),
    ],
)
@pytest.mark.parametrize("deep", [False, True])
def test_untagged_colour(tmp_path, make_video, read_recording, size, codec, red, blue, deep):
    layout = "yuv420p10le" if deep and codec == "libx264" else "yuv420p"
    pictures = [flat_yuv(120, 90, 160, size)]
    path = make_video(tmp_path / "a.mp4", pictures=pictures, codec=codec, layout=layout)
    y, u, v = (120 - 16) / 219, (90 - 128) / 224, (160 - 128) / 224
    r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
    g = (y - red * r - blue * b) / (1 - red - blue)
    (frame,), _ = read_recording(path)
    assert frame.to_rgb().mean((0, 1)) == pytest.approx(np.array([r, g, b]) * 255, abs=1.5)


@pytest.mark.parametrize("white", [4095, 65535])
def test_16_bit_grey_video(tmp_path, make_video, read_recording, white):
    ramp = np.tile(np.arange(0, 256, 4), (48, 1))
    pictures = [av.VideoFrame.from_ndarray((ramp * white // 255).astype(np.uint16), "gray16le")]
    path = make_video(tmp_path / "a.mkv", pictures=pictures, codec="ffv1", layout="gray16le")
    (frame,), _ = read_recording(path)
    assert np.array_equal(frame.to_rgb(), np.dstack([ramp] * 3))


def test_uncompressed_bottom_up_colour(tmp_path, make_video, read_recording):
    rgb = np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8)
    pictures = [av.VideoFrame.from_ndarray(rgb, "rgb24")]
    path = make_video(tmp_path / "a.avi", pictures=pictures, codec="rawvideo", layout="bgr24")
    (frame,), _ = read_recording(path)
    assert np.array_equal(frame.to_rgb(), rgb)
    assert frame.to_luma() == pytest.approx(rgb @ [0.299, 0.587, 0.114], abs=2)


@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le"])
def test_pixels_outlive_the_file_on_any_thread(tmp_path, make_video, read_recording, layout):
    path = make_video(tmp_path / "a.mp4", layout=layout)
    (recording,) = find_recordings(path)
    at_once = [(f.to_rgb().tobytes(), f.to_luma().tobytes()) for f in recording.frames()]
    frames = [frame for frame in recording.frames() for _ in range(4)]
    path.unlink()
    gc.collect()
    with ThreadPoolExecutor(4) as pool:
        later = list(pool.map(lambda f: (f.to_rgb().tobytes(), f.to_luma().tobytes()), frames))
    assert later == [pair for pair in at_once for _ in range(4)]


def test_luma_cannot_spoil_the_decoders_picture(tmp_path, make_video, read_recording):
    frames, _ = read_recording(make_video(tmp_path / "a.mp4", stamps=range(2)))
    assert not frames[0].to_luma().flags.writeable


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8", "a.ffconcat"])
@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1.2,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, make_video, read_recording, name, script):
    make_video(tmp_path / "other.ts")
    (tmp_path / name).write_text(script)
    frames, error = read_recording(tmp_path / name)
    assert not frames
    assert "not a video" in error


@pytest.mark.parametrize("size", ["W16400 H16", "W10000 H9000"])
def test_a_huge_picture_is_refused(tmp_path, read_recording, size):
    (tmp_path / "a.y4m").write_bytes(f"YUV4MPEG2 {size} F25:1 Cmono\nFRAME\n".encode() + bytes(99))
    frames, error = read_recording(tmp_path / "a.y4m")
    assert not frames
    assert "80 megapixels" in error


@pytest.mark.parametrize(
    ("tags", "start"),
    [
        ({"creation_time": "2024-03-14T09:30:00Z"}, datetime(2024, 3, 14, 9, 30, tzinfo=UTC)),
        ({"creation_time": "1970-01-01T00:00:05Z"}, None),
        ({"creation_time": "2000-01-01T00:10:00Z"}, None),
        ({}, None),
        (
            {"com.apple.quicktime.creationdate": "2024-03-14T17:30:00+0800"},
            datetime(2024, 3, 14, 17, 30, tzinfo=timezone(timedelta(hours=8))),
        ),
    ],
)
def test_the_containers_start(tmp_path, make_video, tags, start):
    muxer = {"movflags": "use_metadata_tags"}
    path = make_video(tmp_path / "a.mov", stamps=range(3), tags=tags, muxer=muxer)
    probe = find_recordings(path)[0].probe()
    assert (probe.start, probe.frame_count) == (start, 3)


def test_the_option_beats_the_name_which_beats_the_container(tmp_path, make_video):
    tags = {"creation_time": "2024-03-14T09:30:00Z"}
    path = make_video(tmp_path / "cell12_20250102_030405.mp4", stamps=range(2), tags=tags)

    def start(**options):
        return find_recordings(path, **options)[0].probe().start

    assert start(name_time="%Y%m%d_%H%M%S") == datetime(2025, 1, 2, 3, 4, 5)
    assert start(name_time="%Y%m%d_%H%M%S", start="2026-05-06 07:08") == datetime(2026, 5, 6, 7, 8)
    assert start(name_time="%Y-%m-%d").year == 2024
