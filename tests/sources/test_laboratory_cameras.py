"""TIFF in its many forms, bit depths, phones' photos and slow motion, and the order of names."""

import av
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from frothscope.core import InputError, SourceError
from frothscope.sources import find_recordings

RGB = np.random.default_rng(0).integers(256, size=(5, 24, 32, 3), dtype=np.uint8)
GREY, PLANES = RGB[..., 0], np.ascontiguousarray(RGB.transpose(0, 3, 1, 2))
DEEP = GREY * np.uint16(257)
RAMPS = np.eye(3, dtype=np.uint8)[:, :, None] * np.arange(256, dtype=np.uint8)


def imagej(axes, **more):
    return {"imagej": True, "metadata": {"axes": axes, **more}}


TIFFS = {
    "planes": (PLANES * np.uint16(257), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
    "above 4 GB": (GREY, imagej("TYX") | {"truncate": True}, GREY),
    "above 4 GB, big-endian": (DEEP, imagej("ZYX") | {"truncate": True, "byteorder": ">"}, GREY),
    "above 4 GB, channels": (PLANES, imagej("TCYX") | {"truncate": True}, RGB),
    "channels": (PLANES, imagej("TCYX", mode="composite"), RGB),
    "blue first": (PLANES[:, ::-1], imagej("TCYX", mode="composite", LUTs=list(RAMPS[::-1])), RGB),
    "one composite": (PLANES[0], imagej("CYX", mode="composite"), RGB[:1]),
    "frames as channels": (GREY, {"imagej": True}, GREY),
    "OME": (
        PLANES.swapaxes(0, 1),
        {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CTYX"}},
        RGB,
    ),
    "white is zero": (255 - GREY, {"photometric": "miniswhite"}, GREY),
    "white is zero, 16 bits": (65535 - DEEP, {"photometric": "miniswhite"}, GREY),
    "LZW, BigTIFF": (RGB, {"compression": "lzw", "bigtiff": True}, RGB),
    "tiles": (DEEP, {"tile": (16, 16), "compression": "zlib"}, GREY),
    "12 bits, packed": (DEEP >> 4, {"bitspersample": 12}, GREY),
    "10 bits in 16": (np.minimum(DEEP >> 6, 1010), {}, np.minimum(GREY, 252)),
}


def pixels(path, **options):
    (recording,) = find_recordings(path, **options)
    return np.array([frame.to_rgb() for frame in recording.frames()], int)


@pytest.mark.parametrize("kind", TIFFS)
def test_tiff_kinds(tmp_path, kind):
    stored, options, truth = TIFFS[kind]
    tifffile.imwrite(path := tmp_path / "a.tif", stored, **options)
    assert np.abs(pixels(path) - truth.reshape(*truth.shape[:3], -1)).max() <= 1
    assert find_recordings(path)[0].probe().frame_count == len(truth)


def test_pages_that_were_added_one_by_one(tmp_path):
    for frame in RGB:
        tifffile.imwrite(tmp_path / "a.tif", frame, append=True)
    assert np.array_equal(pixels(tmp_path / "a.tif"), RGB)


def test_jpeg_in_tiff(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", np.full((32, 32, 3), (170, 120, 60), "u1"), compression="jpeg"
    )
    assert np.abs(pixels(tmp_path / "a.tif") - (170, 120, 60)).max() <= 2


@pytest.mark.parametrize(
    ("shape", "axes", "cause"),
    [((5, 2), "TCYX", "2 channels"), ((5, 2), "TZYX", "5 x 2 planes, in no single order")],
)
def test_hyperstacks_that_are_no_recording(tmp_path, shape, axes, cause):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((*shape, 8, 8), "u1"), **imagej(axes))
    with pytest.raises(SourceError, match=cause):
        pixels(tmp_path / "a.tif")


@pytest.mark.parametrize(
    "options",
    [imagej("TYX"), imagej("TYX") | {"truncate": True}, {"compression": "lzw", "metadata": None}],
)
def test_a_stack_that_is_cut_short_gives_its_whole_frames(tmp_path, read_recording, options):
    tifffile.imwrite(path := tmp_path / "a.tif", GREY, **options)
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        end = (
            tiff.pages[3].offset
            if "compression" in options
            else page.dataoffsets[0] + 3 * page.nbytes + 9
        )
    path.write_bytes(path.read_bytes()[:end])
    frames, error = read_recording(path)
    assert np.array_equal([frame.to_luma() for frame in frames], GREY[:3])
    assert "cut short after 3 frames" in error


def write_video(path, frames, *, layout, codec, rate=30, tags=None):
    options = {"movflags": "use_metadata_tags"} if tags else {}
    with av.open(path, "w", options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate, width=32, height=24, options={"g": "4"})
        stream.cctx.pix_fmt = "yuv420p" if codec == "libx264" else layout
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, layout)))
        container.mux(stream.encode())


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.mkv"])
def test_the_bit_depth_is_said_and_can_be_stated(tmp_path, caplog, name):
    path, dim = tmp_path / name, DEEP[0] >> 6
    if name == "a.mkv":
        write_video(path, [dim], layout="gray16le", codec="ffv1")
    else:
        Image.fromarray(dim).save(path)
    assert np.abs(pixels(path)[0, ..., 0] - GREY[0]).max() <= 1
    assert f"{name} is read with 10 bits" in caplog.text
    assert np.abs(pixels(path, bit_depth=12)[0, ..., 0] - GREY[0] / 4).max() <= 1
    with pytest.raises(SourceError, match=r"beyond the 8 bits.*`bit_depth`"):
        pixels(path, bit_depth=8)
    with pytest.raises(InputError, match="from 8 to 16"):
        pixels(path, bit_depth=4096)


def test_a_heic_photo_is_read_whole_and_upright(tmp_path):
    down, across = np.mgrid[:192, :256]
    truth = np.dstack([down, across, (down + across) // 2]).astype(np.uint8)
    exif = Image.Exif()
    exif[274] = 6
    stored = pillow_heif.from_pillow(Image.fromarray(np.rot90(truth)))
    stored.save(path := tmp_path / "IMG_1.HEIC", quality=95, tile_size=64, exif=exif.tobytes())
    assert b"grid" in path.read_bytes()
    assert np.abs(pixels(path) - truth).mean() < 2
    with pytest.raises(SourceError, match="HEIC or AVIF photo"):
        pixels(path.rename(tmp_path / "IMG_1"))


@pytest.mark.parametrize(
    ("stated", "given", "fps"),
    [
        ("120.000000", None, 120),
        ("2", None, 2),
        ("120", 50, 50),
        ("30", None, 30),
        ("60", None, 30),
        ("?", None, 30),
    ],
)
def test_slow_motion_goes_by_the_capture_rate(tmp_path, caplog, stated, given, fps):
    tags = {"com.android.capture.fps": stated}
    write_video(tmp_path / "a.mp4", [*RGB] * 12, layout="rgb24", codec="libx264", tags=tags)
    (recording,) = find_recordings(tmp_path)
    times_us = [frame.time_us for frame in recording.frames(fps=given)]
    assert times_us == pytest.approx(np.arange(60) * 1e6 / fps, abs=1)
    assert ("filmed at" in caplog.text) == (stated not in ("30", "?") and not given)
    entry = next(recording.entries(10, fps=given))
    assert [f.time_us for f in recording.frames(fps=given, entry=entry)] == times_us[entry.index :]


def frames_named(folder, names, fps=25):
    for number, name in enumerate(names):
        Image.new("L", (8, 8), number).save(
            folder / (name if name[-4:] == ".jpg" else f"{name}.png")
        )
    return list(find_recordings(folder)[0].frames(fps=fps))


@pytest.mark.parametrize(
    "names",
    [
        [f"img_{n}" for n in range(-11, 3)],
        [f"img_{n}" for n in range(-11, -7)],
        [f"img{n:07}" for n in range(-2, 3)],
        [f"img-{n}" for n in range(8, 12)],
        [f"test3_{n}_of_12" for n in range(-2, 2)],
        ["t0.04", "t0.08", "t0.12", "t0.2", "t1.0"],
        [
            "2026-03-14_09-30-59_1",
            "2026-03-14_09-30-59_2",
            "2026-03-14_09-30-59_3",
            "2026-03-14_09-31-00_1",
        ],
        ["frame_a", "frame_b", "frame_c"],
    ],
    ids=lambda names: names[0],
)
def test_names_that_give_one_order(tmp_path, names):
    frames = frames_named(tmp_path, names)
    assert [frame.to_luma()[0, 0] for frame in frames] == list(range(len(names)))
    assert [frame.time_us for frame in frames] == [40_000 * n for n in range(len(names))]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["run_001_a", "run_001_b", "run_002_a", "run_002_b"], "run_001_a.png and run_001_b.png"),
        (["left_1", "left_2", "right_1", "right_2"], "two series"),
        (["run_1_1", "run_1_2", "run_2_1", "run_2_2"], "run_1_2.png and run_2_1.png count"),
        (["cam1_01", "cam1_02", "cam1_03", "cam2_01", "cam2_02"], "several cameras"),
        (["1", "1.jpg", "2", "2.jpg"], "one picture twice"),
        (["wet", "coarse", "fine"], "not numbered"),
    ],
)
def test_names_that_give_none_are_refused_with_a_frame_rate(tmp_path, names, cause):
    assert len(frames_named(tmp_path, names, fps=None)) == len(names)
    with pytest.raises(SourceError, match=f"no single order.*{cause}"):
        frames_named(tmp_path, names)
