from itertools import islice

import cv2
import numpy as np
import pytest

from frothscope.core import UNUSABLE, Clip, Flag, Picture, Recipe, View
from frothscope.measure import FAMILIES, picture_flags
from frothscope.simulate import LOOKS, Camera, Foam, Scene, write_video
from frothscope.sources import find_recordings

QUALITY = FAMILIES["quality"]


def with_clock(rgb, tick):
    text = f"12:00:{tick:02d}"
    return cv2.putText(rgb.copy(), text, (5, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3, 2)


def clip_from(path, count=13):
    frames = islice(find_recordings([path])[0].frames(fps=None), count)
    return Clip(tuple(Picture(frame, View()) for frame in frames))


@pytest.mark.parametrize(
    ("level", "flag"),
    [(0, Flag.DARK), (10, Flag.DARK), (140, Flag.OBSCURED), (255, Flag.BURNT_OUT)],
)
def test_blank_video_is_flagged_even_with_noise_and_a_clock(film, level, flag):
    rng = np.random.default_rng(0)
    blank = rng.normal(level, 2, (6, 240, 320, 3)).clip(0, 255).astype(np.uint8)
    clip = film(with_clock(rgb, i) for i, rgb in enumerate(blank))
    assert picture_flags(clip) == {flag}
    assert flag in FAMILIES["motion"].VOIDED_BY
    assert "sharpness" not in QUALITY.measure(clip, Recipe(), View()).values


def test_a_cover_obscures_only_when_it_hides_most_of_the_view(film, drifting):
    def covered(share):
        return np.where((np.arange(320) < 320 * share)[:, None], 150, drifting.rgb(0))

    assert Flag.OBSCURED not in picture_flags(film([covered(0.5)]))
    assert picture_flags(film([covered(0.85)])) == {Flag.OBSCURED, Flag.LITTLE_FROTH}
    beside = View(polygon=((280, 0), (319, 0), (319, 239), (280, 239)))
    assert not picture_flags(film([covered(0.85)], view=beside))


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("camera", [Camera(exposure=0.5), Camera(defocus_px=4), Camera(steam=0.5)])
def test_dim_defocused_or_misty_froth_is_usable(film, look, camera):
    scene = Scene((320, 240), foam=Foam(diameter_px=30), look=look, camera=camera, burst_pct_s=0)
    assert not picture_flags(film(scene.frames(count=6))) & UNUSABLE


def test_blur_lowers_sharpness_and_is_flagged(film, drifting):
    sharp, soft = film([drifting.rgb(0)]), film([cv2.GaussianBlur(drifting.rgb(0), (0, 0), 4)])
    assert (picture_flags(sharp), picture_flags(soft)) == (set(), {Flag.BLURRED})
    high, low = (QUALITY.measure(c, Recipe(), View()).values["sharpness"] for c in (sharp, soft))
    assert high > 2 * low
    assert all(Flag.BLURRED not in family.VOIDED_BY for family in FAMILIES.values())


def test_glare_is_the_white_share(film, drifting):
    rgb = drifting.rgb(0) // 2
    rgb[:60] = 255
    assert QUALITY.measure(film([rgb]), Recipe(), View()).values["glare_pct"] == pytest.approx(25)


def test_frozen_video_is_flagged_behind_a_clock_and_compression(drifting, tmp_path):
    frames = (with_clock(drifting.rgb(0), tick) for tick in range(13))
    assert picture_flags(clip_from(write_video(tmp_path / "a.mp4", frames, crf=26))) == {
        Flag.FROZEN
    }


def test_a_still_a_slow_camera_and_standing_froth_are_not_frozen(film, drifting):
    standing = Scene((320, 240), foam=Foam(diameter_px=24), velocity_px_s=(0, 0), burst_pct_s=0)
    assert not picture_flags(film([drifting.rgb(0)]))
    assert not picture_flags(film([drifting.rgb(0)] * 2))
    assert not picture_flags(film(drifting.rgb(i // 5 / 5) for i in range(6)))
    assert not picture_flags(film(standing.frames(count=6)))


@pytest.mark.parametrize(
    "name", ["compressed/compressed.avi", "tracked/tracked.mp4", "grades/clip01.mp4"]
)
def test_real_froth_has_no_flag(shared_data, name):
    assert not picture_flags(clip_from(shared_data / name))


def test_a_frozen_picture_that_the_encoder_refines_is_frozen_but_bursting_froth_is_not(tmp_path):
    scene = Scene((192, 144), foam=Foam(diameter_px=20), velocity_px_s=(0, 0), burst_pct_s=10)
    frozen = write_video(tmp_path / "frozen.mp4", [scene.rgb(0)] * 13)
    standing = write_video(tmp_path / "standing.mp4", scene.frames(count=13))
    assert picture_flags(clip_from(frozen)) == {Flag.FROZEN}
    assert not picture_flags(clip_from(standing))
