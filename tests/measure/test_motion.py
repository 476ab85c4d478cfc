import gc
import weakref

import numpy as np
import pandas as pd
import pytest

from frothscope.core import Clip, Flag, Picture, Recipe, View
from frothscope.measure import FAMILIES
from frothscope.simulate import Foam, Scene
from frothscope.sources import find_recordings

MOTION = FAMILIES["motion"]
both_methods = pytest.mark.parametrize("method", ["flow", "keypoints"])


def motion_of(clip, method="flow"):
    return MOTION.measure(clip, Recipe(motion=method), clip.still.view)


def assert_velocity(measured, expected=(60, -80), within=0.02):
    found = np.array([measured.values["velocity_x_px_s"], measured.values["velocity_y_px_s"]])
    assert np.hypot(*(found - expected)) < within * np.hypot(*expected)


@both_methods
@pytest.mark.parametrize(("fps", "count"), [(2, 2), (25, 13), (240, 40)])
def test_velocity_speed_and_direction_at_any_rate(film, drifting, method, fps, count):
    measured = motion_of(film(drifting.frames(fps=fps, count=count), fps=fps), method)
    assert_velocity(measured, within=0.02 if method == "flow" else 0.05)
    assert measured.values["speed_px_s"] == pytest.approx(100, rel=0.05)
    assert measured.values["direction_deg"] == pytest.approx(306.9, abs=2)
    assert not measured.flags


def test_bursts_do_not_disturb_it(film):
    scene = Scene((320, 240), foam=Foam(diameter_px=30), velocity_px_s=(60, -80), burst_pct_s=150)
    assert_velocity(motion_of(film(scene.frames(count=13))))


@pytest.mark.parametrize(("lip_deg", "lip_px_s", "recovery_pct"), [(270, 80, 36), (180, -60, 0)])
def test_lip_velocity_and_air_recovery(film, drifting, lip_deg, lip_px_s, recovery_pct):
    # 40 mm/s over a 1 m lip, 50 mm high, is 7.2 m3/h.
    view = View(
        lip_deg=lip_deg, mm_per_px=0.5, lip_length_mm=1000, overflow_height_mm=50, air_rate_m3_h=20
    )
    values = motion_of(film(drifting.frames(count=3), view=view)).values
    assert list(values) == [quantity.name for quantity in MOTION.quantities(Recipe(), view)]
    assert values["lip_velocity_px_s"] == pytest.approx(lip_px_s, rel=0.01)
    assert values["air_recovery_pct"] == pytest.approx(recovery_pct, rel=0.01)


def test_columns_follow_the_recipe_and_view():
    assert not MOTION.quantities(Recipe(motion="none"), View())
    assert len(MOTION.quantities(Recipe(), View())) == 4
    assert MOTION.quantities(Recipe(), View(lip_deg=0))[-1].name == "lip_velocity_px_s"


@both_methods
def test_no_value_without_time_or_a_second_frame_or_a_match(film, drifting, method):
    first, second = drifting.frames(count=2)
    for clip, flag in [
        (film([first, second], fps=None), Flag.NO_FRAME_RATE),
        (film([first]), Flag.TOO_FEW_FRAMES),
        (film([first, second[::-1]]), Flag.NO_MATCH),
        (film([first, second], flags={1: [Flag.CLOCK_JUMP]}, lead=True), Flag.CLOCK_JUMP),
    ]:
        measured = motion_of(clip, method)
        assert (measured.values, measured.flags) == ({}, {flag})


@both_methods
@pytest.mark.parametrize("flag", [Flag.CLOCK_JUMP, Flag.SIZE_CHANGED, Flag.DAMAGED])
def test_a_step_that_cannot_be_trusted_is_left_out(film, drifting, method, flag):
    frames = [drifting.rgb(i / 25 + 0.2 * (i >= 3)) for i in range(7)]
    assert_velocity(motion_of(film(frames, flags={3: [flag]}), method))


@pytest.mark.parametrize("gap_s", [0.3, 2.2])
def test_a_gap_is_measured_by_its_timestamps_or_left_out(film, drifting, gap_s):
    times_s = [i / 100 + gap_s * (i >= 3) for i in range(7)]
    clip = film(map(drifting.rgb, times_s), times_s=times_s, flags={3: [Flag.DROPPED_FRAMES]})
    measured = motion_of(clip)
    assert_velocity(measured)
    assert not measured.flags


def padded(scene, camera_fps, frames):
    rng = np.random.default_rng(0)
    pictures = [scene.rgb(int(i * camera_fps / 25) / camera_fps) for i in frames]
    return [picture + rng.normal(0, 0.5, picture.shape) for picture in pictures]


@both_methods
@pytest.mark.parametrize("camera_fps", [5, 12.5, 15, 20])
@pytest.mark.parametrize("start", [25, 26])
def test_a_padded_slow_camera_gives_the_true_velocity(film, drifting, method, camera_fps, start):
    clip = film(padded(drifting, camera_fps, range(start, start + 13)), start=start)
    measured = motion_of(clip, method)
    assert_velocity(measured, within=0.03)
    assert measured.flags == {Flag.REPEATED_FRAMES}


@pytest.mark.parametrize("start", [10, 11])
def test_a_padded_camera_reads_the_same_on_every_frame(film, drifting, start):
    frames = padded(drifting, 12.5, range(start, start + 6))
    measured = motion_of(film(frames, start=start, lead=True))
    assert_velocity(measured)
    assert measured.flags == {Flag.REPEATED_FRAMES}


def test_a_flash_does_not_make_repeats_of_the_other_frames(film, drifting):
    frames = [
        rgb * (1.6 if i > 3 else 1) for i, rgb in enumerate(drifting.frames(fps=200, count=8))
    ]
    measured = motion_of(film(frames, fps=200))
    assert_velocity(measured)
    assert not measured.flags


def test_a_single_frame_reads_only_its_own_step(film, drifting):
    frames = [drifting.rgb(time_s) for time_s in (0, 0.04, 0.08, 0.12, 0.2)]
    assert_velocity(motion_of(film(frames, lead=True)), (120, -160))


def test_standing_froth_reads_zero(film):
    measured = motion_of(film(Scene((320, 240), velocity_px_s=(0, 0)).frames(count=13)))
    assert measured.values["speed_px_s"] < 0.2
    assert not measured.flags


def test_a_picture_does_not_keep_earlier_ones_alive(film, drifting):
    clip = film(drifting.frames(count=2))
    motion_of(clip)
    first, last = weakref.ref(clip.pictures[0]), clip.pictures[1]
    del clip
    gc.collect()
    assert first() is None
    assert last.frame.index == 1


@pytest.mark.parametrize("corner", [(150, 80), (153, 80), (147, 78)])
def test_real_froth_agrees_with_its_tracks(shared_data, shared_tools, monkeypatch, corner):
    monkeypatch.syspath_prepend(shared_tools)
    import score

    view = View(region=(*corner, 550, 400))
    frames = find_recordings([shared_data / "tracked/tracked.mp4"])[0].frames(fps=None)
    pictures = [Picture(frame, view) for frame in frames][:33]
    rows = [
        {"frame": i, **motion_of(Clip((pictures[i],), (pictures[i - 1],))).values}
        for i in range(1, 33)
    ]
    scores = score.velocity(pd.DataFrame(rows), pd.read_csv(shared_data / "tracked/boxes.csv"))
    assert scores["error_px_per_frame"] <= (0.8 if corner == (150, 80) else 0.97)
    assert scores["bias"] <= 0.03
