import cv2
import numpy as np
import pytest

from frothscope.core import Flag, Recipe, View
from frothscope.measure import FAMILIES
from frothscope.simulate import Camera, Foam, Scene

STABILITY = FAMILIES["stability"]


def stability_of(clip, **settings):
    return STABILITY.measure(clip, Recipe(**settings), clip.still.view)


def bursting(**settings):
    foam = Foam(diameter_px=24)
    return Scene((400, 300), foam=foam, velocity_px_s=(10, 30), **{"burst_pct_s": 40} | settings)


@pytest.mark.parametrize("lead", [False, True])
def test_rigid_motion_with_noise_is_stable(film, lead):
    scene = bursting(burst_pct_s=0, camera=Camera(noise=5))
    values = stability_of(film(scene.frames(count=6), lead=lead)).values
    assert values["stability"] > 0.95
    assert values["burst_area_pct_s"] < 0.5


def test_burst_rate_is_true_and_both_ignore_frame_rate_and_exposure(film):
    truth = 100 * bursting().burst_share(0, 0.8) / 0.8
    stabilities = []
    for fps, exposure in [(10, 1), (25, 1), (60, 1), (25, 0.75), (25, 1.25)]:
        frames = bursting(camera=Camera(exposure=exposure)).frames(
            fps=fps, count=int(0.8 * fps) + 1
        )
        values = stability_of(film(frames, fps=fps)).values
        assert values["burst_area_pct_s"] == pytest.approx(truth, rel=0.15)
        stabilities.append(values["stability"])
    assert max(stabilities) < 0.97
    assert np.ptp(stabilities) < 0.01


def test_stability_falls_with_the_lag(film):
    clip = film(bursting().frames(fps=10, count=9), fps=10)
    short, long = (
        stability_of(clip, stability_lag_s=lag).values["stability"] for lag in (0.2, 0.8)
    )
    assert long < short - 0.05


def test_a_wall_does_not_dilute_the_burst_rate(film):
    scene = bursting()
    frames = list(scene.frames(fps=10, count=9))
    walled = [np.hstack([frame, frames[0][::-1, :200]]) for frame in frames]
    found = stability_of(film(walled, fps=10)).values["burst_area_pct_s"]
    assert found == pytest.approx(100 * scene.burst_share(0, 0.8) / 0.8, rel=0.2)


def test_drift_that_bends_the_froth_is_not_bursting(film):
    scene = bursting(burst_pct_s=0)
    y, x = np.indices((300, 400), np.float32)
    frames = [
        cv2.remap(rgb, x + i * np.sin(y / 30), y + i * np.cos(x / 40), cv2.INTER_CUBIC)[
            20:-20, 20:-20
        ]
        for i, rgb in enumerate(scene.frames(count=11))
    ]
    values = stability_of(film(frames)).values
    assert values["burst_area_pct_s"] < 1
    assert values["stability"] > 0.93


def test_values_are_missing_with_their_reason(film, drifting):
    frames = list(drifting.frames(count=6))
    for clip, flag in [
        (film(frames, fps=None), Flag.NO_FRAME_RATE),
        (film(frames[:1]), Flag.TOO_FEW_FRAMES),
        (film(frames[:3], fps=1), Flag.TOO_FEW_FRAMES),
        (film([frames[0], frames[1][::-1], frames[2][:, ::-1]], fps=10), Flag.NO_MATCH),
    ]:
        measured = stability_of(clip)
        assert (measured.values, measured.flags) == ({}, {flag})


def test_bursts_need_less_than_the_lag_and_less_froth_in_view(film, drifting):
    short = stability_of(film(drifting.frames(count=2)))
    fast = stability_of(film(drifting.frames(fps=1.6, count=6)))
    assert (set(short.values), short.flags) == ({"burst_area_pct_s"}, {Flag.TOO_FEW_FRAMES})
    assert (set(fast.values), fast.flags) == ({"burst_area_pct_s"}, {Flag.TOO_FAST})


def test_the_recipe_can_leave_it_out():
    assert not STABILITY.quantities(Recipe(stability=False), View())
