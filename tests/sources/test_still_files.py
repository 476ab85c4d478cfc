import struct
import zlib
from datetime import datetime

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from frothscope.core import Flag, SourceError
from frothscope.sources import find_recordings

RGB = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.swapaxes(0, 1),
    6: np.rot90(RGB, 1),
    7: RGB[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(RGB, -1),
}


def write_numbered(folder, numbers, suffix="png"):
    for number in numbers:
        Image.fromarray(RGB // 2 + number % 100).save(folder / f"frame_{number}.{suffix}")


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "16.tif"])
def test_exif_orientation(tmp_path, read_recording, orientation, suffix):
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[274] = orientation
    if suffix == "16.tif":
        tags = [(274, "H", 1, orientation)]
        tifffile.imwrite(path, STORED[orientation] * np.uint16(257), extratags=tags)
    else:
        best = {"jpg": {"quality": 100, "subsampling": 0}, "webp": {"lossless": True}}
        Image.fromarray(STORED[orientation]).save(path, exif=exif, **best.get(suffix, {}))
    (frame,), _ = read_recording(path)
    assert frame.size_px == (32, 24)
    assert np.abs(frame.to_rgb().astype(int) - RGB).max() <= (5 if suffix == "jpg" else 0)


@pytest.mark.parametrize("mode", ["RGBA", "P", "LA", "L", "1", "CMYK"])
def test_picture_modes(tmp_path, read_recording, mode):
    image = Image.fromarray(RGB).convert(mode)
    image.save(path := tmp_path / ("a.TIF" if mode == "CMYK" else "a.PNG"))
    (frame,), _ = read_recording(path)
    assert np.array_equal(frame.to_rgb(), image.convert("RGB"))
    assert frame.to_luma().shape == (24, 32)


@pytest.mark.parametrize("white", [1023, 4095, 16383, 65535])
@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("truth", [RGB, RGB[..., [1, 1, 1]]], ids=["colour", "grey"])
def test_bit_depth_is_decided_once(tmp_path, read_recording, white, suffix, truth):
    for number, gain in enumerate([0.04, 1, 0.04]):
        stored = np.rint(truth * (gain * white / 255)).astype(np.uint16)
        stored = stored[..., ::-1] if truth is RGB else stored[..., 0]
        cv2.imwrite(str(tmp_path / f"{number}.{suffix}"), stored)
    frames, _ = read_recording(tmp_path)
    for frame, gain in zip(frames, [0.04, 1, 0.04], strict=True):
        assert np.abs(frame.to_rgb() - truth * float(gain)).max() < 0.7


@pytest.mark.parametrize("gain", [np.uint8(1), np.uint16(257)])
def test_a_tiff_stack_is_a_recording(tmp_path, read_recording, gain):
    stack = np.stack([np.roll(RGB, i, 1) for i in range(5)])
    for name in ("a.tif", "b.tif"):
        tifffile.imwrite(tmp_path / name, stack * gain, photometric="rgb")
    recordings = find_recordings(tmp_path)
    assert [(r.name, r.is_still, r.probe().frame_count) for r in recordings] == [
        ("a.tif", False, 5),
        ("b.tif", False, 5),
    ]
    frames, _ = read_recording(tmp_path / "a.tif", fps=10)
    assert np.array_equal([frame.to_rgb() for frame in frames], stack)
    assert frames[-1].time_us == 400_000


def test_a_preview_page_is_no_frame(tmp_path, read_recording):
    Image.fromarray(RGB).save(tmp_path / "a.tif", append_images=[Image.fromarray(RGB[::4, ::4])])
    assert len(read_recording(tmp_path / "a.tif")[0]) == 1
    assert find_recordings(tmp_path / "a.tif")[0].is_still


def test_natural_order_and_no_made_up_rate(tmp_path, read_recording):
    write_numbered(tmp_path, range(1, 13))
    frames, _ = read_recording(tmp_path)
    assert [f.to_rgb()[0, 0, 0] - RGB[0, 0, 0] // 2 for f in frames] == list(range(1, 13))
    assert {(frame.time_us, frame.flags) for frame in frames} == {(None, frozenset())}


@pytest.mark.parametrize(
    ("numbers", "slots"),
    [
        ([1, 2, 3, 6, 7], [0, 1, 2, 5, 6]),
        ([0, 5, 10, 15], [0, 1, 2, 3]),
        ([93058, 93059, 93100, 93101], [0, 1, 2, 3]),
    ],
)
def test_a_missing_number_is_a_gap(tmp_path, read_recording, numbers, slots):
    write_numbered(tmp_path, numbers)
    frames, _ = read_recording(tmp_path, fps=10)
    assert [frame.time_us // 100_000 for frame in frames] == slots
    assert [Flag.DROPPED_FRAMES in f.flags for f in frames[1:]] == list(np.diff(slots) > 1)


def test_bad_stills_are_named_after_the_good_ones(tmp_path, read_recording):
    write_numbered(tmp_path, range(6), "jpg")
    (tmp_path / "frame_2.jpg").write_bytes(b"no picture")
    last = tmp_path / "frame_5.jpg"
    last.write_bytes(last.read_bytes()[:-200])
    frames, error = read_recording(tmp_path, fps=1)
    assert [frame.time_us // 10**6 for frame in frames] == [0, 1, 3, 4]
    assert frames[2].flags == {Flag.DROPPED_FRAMES}
    assert error.startswith("frame_2.jpg: damaged")
    assert "2 stills" in error


def test_half_a_picture_is_never_measured(tmp_path, read_recording):
    Image.fromarray(RGB).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(SourceError, match="cut short"):
        read_recording(path)[0][0].to_rgb()


def test_a_change_of_size(tmp_path, read_recording):
    for number, scale in enumerate([1, 2, 2]):
        Image.fromarray(RGB.repeat(scale, 0).repeat(scale, 1)).save(tmp_path / f"{number}.png")
    frames, _ = read_recording(tmp_path)
    assert [set(frame.flags) for frame in frames] == [set(), {Flag.SIZE_CHANGED}, set()]
    assert np.array_equal(frames[2].to_rgb(), RGB)


@pytest.mark.parametrize("side", [9_100, 60_000])
def test_a_huge_still_is_refused(tmp_path, read_recording, side):
    Image.fromarray(RGB).save(path := tmp_path / "a.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    assert "80 megapixels" in read_recording(path)[1]


@pytest.mark.parametrize(
    ("tags", "start"),
    [
        ({0x9003: "2024:03:14 09:30:00"}, "2024-03-14T09:30:00"),
        (
            {0x9003: "2024:03:14 09:30:00", 0x9291: "25", 0x9011: "+08:00"},
            "2024-03-14T09:30:00.25+08",
        ),
        ({0x9003: "0000:00:00 00:00:00"}, None),
    ],
)
def test_exif_start(tmp_path, tags, start):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update(tags)
    Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=exif)
    assert find_recordings(tmp_path)[0].probe().start == (start and datetime.fromisoformat(start))
