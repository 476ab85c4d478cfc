"""Behind an intruder, each value is that of the froth in sight, or is empty with a flag."""

import cv2
import numpy as np
import pytest

from frothscope.analysis import Meter, analyze
from frothscope.core import INTRUDING, PRESETS, Flag, View, counts_in_mean
from frothscope.imaging.segmentation import Survey
from frothscope.simulate import Camera, Dirt, Foam, Scene, Scraper, behind, write_video

SPEED_PX_S = 50
MID_STROKE = {"period_s": 10, "crossing_s": 2, "start_s": -0.8}
OBJECTS = {
    "paddle": (Scraper(**MID_STROKE, width=0.33, direction_deg=270), Flag.PASSING_OBJECT),
    "glove": (
        Scraper(**MID_STROKE, width=0.65, length=0.65, rgb=(40, 110, 190)),
        Flag.PASSING_OBJECT,
    ),
    "quick blade": (Scraper(period_s=10, crossing_s=0.3, start_s=0.1), Flag.PASSING_OBJECT),
    "mud": (Dirt(cover=0.3, patch=0.4, seed=1), Flag.DIRTY_WINDOW),
}
FILMS = {
    "specks": Dirt(cover=0.3, patch=0.03, blur_px=0.5),
    "film": Dirt(cover=0.5, patch=0.04, opacity=0.4),
    "caked": Dirt(cover=0.85, patch=0.2),
}


@pytest.fixture(scope="module")
def froth():
    foam = Foam(diameter_px=26, finest=0.3, clustering=0)
    scene = Scene((400, 300), foam=foam, velocity_px_s=(0, SPEED_PX_S), burst_pct_s=0)
    return list(scene.frames(count=13))


@pytest.fixture(scope="module")
def read(film, froth):
    def values_and_flags(*intruders, recipe="default", view=None, frames=froth):
        meter = Meter(PRESETS[recipe], view or View())
        hidden = [behind(rgb, intruders, i / 25) for i, rgb in enumerate(frames)]
        reading = meter.measure(film(hidden, view=meter.view))
        return dict(zip(meter.columns, reading.values, strict=True)), reading.flags

    return values_and_flags


@pytest.fixture(scope="module")
def clean(read):
    values, flags = read()
    assert (flags, values["froth_pct"]) == (set(), 100)
    return values


@pytest.mark.parametrize("name", OBJECTS)
def test_values_behind_one_object_are_the_froths(read, clean, name):
    intruder, flag = OBJECTS[name]
    values, flags = read(intruder)
    assert flag in flags
    assert values["speed_px_s"] == pytest.approx(SPEED_PX_S, rel=0.03)
    assert values["stability"] > 0.95
    assert values["burst_area_pct_s"] < 10
    for column in ("grey_mean", "blue_mean", "d32_px", "texture_contrast"):
        assert values[column] == pytest.approx(clean[column], rel=0.1), column
    layer = intruder.layer((300, 400), 0)
    assert values["other_pct"] == pytest.approx(100 * layer[0].mean() if layer else 0, abs=5)
    assert values["froth_pct"] + values["open_pulp_pct"] + values["other_pct"] == pytest.approx(100)


@pytest.mark.parametrize(
    "looks",
    [
        {"width": 0.25, "length": 0.3, "direction_deg": 180},
        {"width": 0.05, "direction_deg": 140},
    ],
    ids=["ball", "rod"],
)
def test_an_object_that_the_network_misses_is_found_by_its_motion(read, monkeypatch, looks):
    all_bubbles = np.float32([1, 0, 0, 0])[:, None, None] * np.ones((8, 8), np.float32)
    monkeypatch.setattr(Survey, "chances", lambda self: all_bubbles)
    thing = Scraper(period_s=10, crossing_s=1.5, start_s=-0.5, rgb=(60, 60, 60), **looks)
    values, flags = read(thing)
    assert flags == {Flag.PASSING_OBJECT}
    assert values["stability"] > 0.95
    assert values["burst_area_pct_s"] < 5
    assert 0 < values["other_pct"] - 100 * thing.layer((300, 400), 0)[0].mean() < 10


@pytest.mark.parametrize("seed", range(4))
def test_a_quick_blade_as_bright_as_racing_froth_is_found(read, seed):
    foam = Foam(diameter_px=60)
    scene = Scene((320, 240), foam=foam, velocity_px_s=(0, 400), burst_pct_s=0, seed=seed)
    frames = [rgb.copy() for rgb in scene.frames(count=13)]
    for index in (5, 6, 7):
        frames[index][:, 100 * index - 490 :][:, :60] = np.median(frames[0], axis=(0, 1))
    values, flags = read(frames=frames)
    assert Flag.PASSING_OBJECT in flags
    assert values["burst_area_pct_s"] < 10


def test_drifting_steam_does_not_pale_the_froth(read, froth, clean):
    rows, columns = np.indices((300, 400))
    frames = []
    for index, rgb in enumerate(froth):
        steam = 0.6 * np.exp(-((np.hypot(columns - 70 - 18 * index, rows - 150) / 120) ** 4))
        frames.append(rgb + steam[..., None] * (235.0 - rgb))
    assert frames[0].mean() > 1.15 * froth[0].mean()
    values, flags = read(frames=frames)
    assert flags == {Flag.PASSING_OBJECT}
    assert values["grey_mean"] == pytest.approx(clean["grey_mean"], rel=0.05)
    assert values["speed_px_s"] == pytest.approx(SPEED_PX_S, rel=0.03)


def test_a_flare_is_left_out_and_flagged(read, froth, clean):
    rows, columns = np.indices((300, 400))
    flare = 400 * np.exp(-((np.hypot(columns - 230, rows - 140) / 85) ** 2))
    values, flags = read(frames=[(rgb + flare[..., None]).clip(0, 255) for rgb in froth])
    assert Flag.DIRTY_WINDOW in flags
    assert values["other_pct"] > values["glare_pct"] > 10
    assert values["burst_area_pct_s"] < 10
    assert values["d32_px"] == pytest.approx(clean["d32_px"], rel=0.1)


def test_a_flickering_lamp_is_no_steam(read, froth):
    assert not read(frames=[rgb * (1.4, 0.7)[i % 2] for i, rgb in enumerate(froth)])[1]


def test_an_object_that_cuts_all_large_bubbles_leaves_no_sizes(read):
    foam = Foam(diameter_px=100, finest=0.3, clustering=0)
    coarse = list(Scene((400, 300), foam=foam).frames(count=1))
    assert read(frames=coarse)[0]["d32_px"] == pytest.approx(100, rel=0.15)
    values, flags = read(OBJECTS["paddle"][0], frames=coarse)
    assert Flag.FEW_BUBBLES in flags
    assert np.isnan(values["d32_px"])
    assert values["bubble_count"] > 0


@pytest.mark.parametrize("name", FILMS)
def test_froth_that_cannot_be_told_from_dirt_gives_no_values(read, name):
    values, flags = read(FILMS[name])
    assert flags & {Flag.LITTLE_FROTH, Flag.WINDOW_FILM}
    assert Flag.DIRTY_WINDOW in flags
    assert np.isnan([values[k] for k in ("grey_mean", "d32_px", "burst_area_pct_s")]).all()
    assert not abs(values["speed_px_s"] / SPEED_PX_S - 1) > 0.03


def test_a_film_over_creeping_froth_gives_no_wrong_speed(read):
    scene = Scene((400, 300), foam=Foam(diameter_px=26), velocity_px_s=(0, 5), burst_pct_s=0)
    creeping = list(scene.frames(count=13))
    values, flags = read(frames=creeping)
    assert (values["speed_px_s"], flags) == (pytest.approx(5, rel=0.03), set())
    values, flags = read(Dirt(cover=0.5, patch=0.02, opacity=0.6), frames=creeping)
    assert Flag.WINDOW_FILM in flags
    assert np.isnan(values["speed_px_s"])


@pytest.mark.parametrize("fixture", ["wall", "port", "bar"])
def test_a_fixture_is_no_dirt(read, fixture):
    scene = Scene((400, 300), foam=Foam(diameter_px=26), camera=Camera(fixture=fixture), seed=3)
    values, flags = read(frames=list(scene.frames(count=13)))
    assert not flags
    assert values["other_pct"] > 3


@pytest.mark.parametrize(
    ("intruder", "flag"),
    [
        OBJECTS["paddle"],
        (FILMS["specks"], Flag.DIRTY_WINDOW),
        (Scraper(period_s=1e5, crossing_s=1e4, start_s=-5e3), Flag.FIXED_OBJECT),
    ],
)
def test_the_ash_paper_keeps_its_whole_view_and_gets_the_flag(read, froth, intruder, flag):
    values, flags = read(intruder, recipe="ash-paper")
    assert flags & INTRUDING == {flag}
    assert values["red_mean"] == pytest.approx(behind(froth[0], [intruder], 0)[..., 0].mean())
    assert "froth_pct" not in values


def test_per_frame_the_ash_papers_flags_fall_on_the_frames_that_earn_them(tmp_path):
    scraper = Scraper(period_s=10, crossing_s=0.3, start_s=0.6, width=0.5)
    scene = Scene((320, 240), foam=Foam(diameter_px=24), intruders=[scraper])
    frames = list(scene.frames(count=50))
    frames[44] = frames[44] // 30
    video = write_video(tmp_path / "scraped.mp4", frames)
    flags = analyze(video, recipe="ash-paper", per_frame=True, progress=False)["flags"]
    assert set(range(17, 22)) <= set(np.flatnonzero(flags.str.contains("passing_object")))
    assert not any(flags[1:15].tolist() + flags[28:44].tolist())
    assert np.flatnonzero(flags.str.contains("dark")).tolist() == [44]


def test_per_frame_a_broken_still_costs_no_reading_before_it(tmp_path, froth):
    for index, rgb in enumerate(froth):
        data = cv2.imencode(".png", rgb)[1].tobytes()
        (tmp_path / f"{index:02d}.png").write_bytes(data[:2000] if index == 9 else data)
    readings = analyze(tmp_path, recipe="ash-paper", per_frame=True, fps=25, progress=False)
    assert readings.frame.tolist()[:9] == [*range(9)]
    assert "09.png" in str(readings.attrs["failures"])


def test_a_scraper_in_step_with_the_period_costs_no_reading(tmp_path):
    scraper = Scraper(period_s=1, crossing_s=0.6, width=0.8)
    scene = Scene((320, 240), foam=Foam(diameter_px=24), intruders=[scraper])
    video = write_video(tmp_path / "scraped.mp4", scene.frames(count=75))
    readings = analyze(video, progress=False)
    assert readings["flags"].tolist() == [""] * 3
    assert (readings.time_s // 1).tolist() == [0, 1, 2]
    assert (readings.time_s % 1 > 0.55).all()
    assert readings.speed_px_s.tolist() == pytest.approx([40] * 3, rel=0.03)


def test_spoilt_readings_count_in_a_mean_only_for_want_of_others():
    cells = ["", "passing_object", "dark", "passing_object", "dark passing_object", "blurred"]
    counts = counts_in_mean(cells, ["a", "a", "a", "b", "b", "c"])
    assert counts.tolist() == [True, False, False, True, False, True]


def test_a_reference_patch_takes_the_lamp_out_of_the_colour(read, froth):
    view = View(reference_patch=(364, 4, 30, 30))

    def lit(lamp, card=120):
        frames = np.array(froth[:3], float)
        frames[:, :40, 360:] = card
        return read(view=view, frames=(frames * lamp).clip(0, 255).astype(np.uint8))

    usual, dim = lit(1)[0], lit((0.88, 0.85, 0.7))[0]
    for column in ("red_mean", "blue_mean", "grey_mean", "grey_variance", "lab_l"):
        assert dim[column] == pytest.approx(usual[column], rel=0.02)
    for card in (255, np.array(froth[:3])[:, :40, 360:]):  # burnt out; fallen off
        values, flags = lit(1, card)
        assert Flag.NO_REFERENCE in flags
        assert np.isnan(values["grey_mean"])
        assert values["d32_px"] > 0


def test_more_air_than_the_cell_gets_is_impossible(read, froth):
    air = {"mm_per_px": 1.0, "lip_deg": 90, "lip_length_mm": 1000, "overflow_height_mm": 100}
    values, flags = read(view=View(**air, air_rate_m3_h=36), frames=froth[:7])
    assert (values["air_recovery_pct"], flags) == (pytest.approx(50, rel=0.02), set())
    values, flags = read(view=View(**air, air_rate_m3_h=3), frames=froth[:7])
    assert np.isnan(values["air_recovery_pct"])
    assert flags == {Flag.IMPOSSIBLE}
    assert values["lip_velocity_mm_s"] == pytest.approx(50, rel=0.02)
