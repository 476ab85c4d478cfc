from itertools import islice

import av
import cv2
import numpy as np
import pytest

from frothscope.core import PRESETS, Clip, Flag, Frame, Picture, Recipe, View
from frothscope.imaging.segmentation import bubble_sizes, segment_bubbles
from frothscope.measure import _bubbles as bubbles
from frothscope.measure._survey import picture_survey
from frothscope.simulate import Camera, Foam, Scene, Scraper, behind, random_still, write_conditions

WHOLE = View()
TRIANGLE = View(polygon=((10, 10), (310, 30), (120, 230)))


@pytest.fixture(scope="module")
def medium_froth():
    return Scene((320, 240), foam=Foam(diameter_px=36, finest=0.3), burst_pct_s=0)


def bubble_values(rgb, recipe=PRESETS["default"], view=WHOLE):
    return bubbles.measure(Clip((Picture(Frame.of(rgb), view),)), recipe, view)


@pytest.mark.parametrize(
    "recipe",
    [*PRESETS.values(), Recipe(bubbles="none", count="sobel"), Recipe(bubbles="watershed")],
)
def test_every_column_gets_a_value(medium_froth, recipe):
    measured = bubble_values(medium_froth.rgb(0), recipe)
    assert set(measured.values) == {quantity.name for quantity in bubbles.quantities(recipe, WHOLE)}
    assert all(value > 0 for value in measured.values.values())
    assert not measured.flags


def test_values_agree_with_the_truth(medium_froth):
    values = bubble_values(medium_froth.rgb(0)).values
    truth = bubble_sizes(medium_froth.labels(0), least_diameter_px=values["least_diameter_px"])
    assert values["d32_px"] == pytest.approx(medium_froth.d32_px(0), rel=0.06)
    assert values["d50_area_px"] == pytest.approx(truth.by_area_px(0.5), rel=0.08)
    assert values["d90_px"] == pytest.approx(truth.by_number_px(0.9), rel=0.12)
    assert values["bubble_count"] == pytest.approx(truth.count, rel=0.1)
    assert values["bubble_cover_pct"] == pytest.approx(100 * truth.cover, abs=4)


@pytest.mark.parametrize(
    ("diameter_px", "look", "defocus_px"),
    [
        (9, "copper", 0.7),
        (12, "pale", 0.7),
        (30, "metallic", 0.7),
        (30, "watery", 2.5),
        (80, "pale", 0.7),
    ],
)
def test_count_and_d50_are_right_above_the_least_size(diameter_px, look, defocus_px):
    foam = Foam(diameter_px=diameter_px, finest=max(0.18, 4 / diameter_px))
    scene = Scene(foam=foam, look=look, camera=Camera(defocus_px=defocus_px), burst_pct_s=0)
    values = bubble_values(scene.rgb(0)).values
    truth = bubble_sizes(scene.labels(0), least_diameter_px=values["least_diameter_px"])
    assert values["least_diameter_px"] < 8 + 6 * defocus_px
    assert values["bubble_count"] == pytest.approx(truth.count, rel=0.15)
    assert values["d50_px"] == pytest.approx(truth.by_number_px(0.5), rel=0.15)
    assert values["d32_px"] == pytest.approx(scene.d32_px(0), rel=0.1)


@pytest.mark.parametrize(
    ("name", "start_s"), [("clip02", -0.8), ("clip17", -0.8), ("clip05", -0.6)]
)
def test_a_half_hidden_giant_does_not_lower_d32(shared_data, name, start_s):
    with av.open(shared_data / f"grades/{name}.mp4") as container:
        rgb = next(container.decode(video=0)).to_ndarray(format="rgb24")[40:520, 60:700].copy()
    paddle = Scraper(period_s=9, crossing_s=2, start_s=start_s, width=0.33, direction_deg=270)
    labels = segment_bubbles(rgb)
    diameters_px = np.r_[0, bubble_sizes(labels, are_round=True).diameters_px]
    in_sight = labels[(paddle.layer(labels.shape, 0)[0] < 0.05) & (labels > 0)]
    measured = bubble_values(behind(rgb, [paddle], 0))
    is_empty = "d32_px" not in measured.values
    assert is_empty == (Flag.FEW_BUBBLES in measured.flags)
    assert is_empty or measured.values["d32_px"] == pytest.approx(
        diameters_px[in_sight].mean(), rel=0.1
    )


@pytest.mark.parametrize("seed", range(3))
def test_froth_too_fine_to_outline_is_froth_without_sizes(seed):
    rgb = random_still(seed, size_px=(480, 360), diameter_px=5, kind="milky", clutter=0).rgb
    measured = bubble_values(rgb)
    assert picture_survey(Picture(Frame.of(rgb), WHOLE)).is_froth()
    assert measured.flags == {Flag.FINE_FROTH}
    assert set(measured.values) == {"bubble_cover_pct", "least_diameter_px"}


@pytest.mark.parametrize("view", [WHOLE, View(region=(100, 50, 900, 950))], ids=["all", "froth"])
def test_real_fine_froth_gives_no_size_from_its_glints(shared_data, view):
    with av.open(shared_data / "fine/fine.mp4") as container:
        rgb = next(islice(container.decode(video=0), 90, None)).to_ndarray(format="rgb24")
    assert picture_survey(Picture(Frame.of(rgb), view)).is_froth()
    assert bubble_values(rgb, view=view).flags == {Flag.FINE_FROTH}


@pytest.mark.parametrize(("camera", "lip_row"), [("f1111", 460), ("f4111", 290), ("f5231", 405)])
def test_nothing_past_a_real_lip_is_outlined(shared_data, camera, lip_row):
    rgb = cv2.imread(shared_data / f"lip/{camera}_07.jpg", cv2.IMREAD_COLOR_RGB)
    picture = Picture(Frame.of(rgb), WHOLE)
    labels = bubbles.bubble_labels(Clip((picture,)), PRESETS["default"])
    assert picture_survey(picture).is_froth()
    assert (labels[lip_row:] > 0).mean() < 0.02
    whole, above = (bubble_values(rgb, view=v) for v in (WHOLE, View(region=(0, 0, 800, lip_row))))
    assert whole.values.get("d32_px", 0) == pytest.approx(above.values.get("d32_px", 0), rel=0.08)


def test_lengths_are_in_the_pixels_of_a_large_picture(medium_froth):
    large = medium_froth.rgb(0).repeat(5, axis=0).repeat(5, axis=1)
    assert bubble_values(large).values["d32_px"] == pytest.approx(
        5 * medium_froth.d32_px(0), rel=0.08
    )


def test_stretched_bubbles_read_as_stretched(medium_froth):
    stretched = Scene((320, 240), foam=Foam(diameter_px=36, stretch=0.6), burst_pct_s=0)
    long, plain = (bubble_values(scene.rgb(0)).values for scene in (stretched, medium_froth))
    assert long["elongation"] > plain["elongation"] + 0.3
    assert long["circularity"] < plain["circularity"] - 0.05


@pytest.mark.parametrize("name", ["default", "ash-paper"])
def test_labels_histogram_and_values_tell_one_story_in_a_polygon(medium_froth, name):
    recipe = PRESETS[name].replace(count="segments")
    picture = Picture(Frame.of(medium_froth.rgb(0)), TRIANGLE)
    labels = bubbles.bubble_labels(Clip((picture,)), recipe)
    values = bubbles.measure(Clip((picture,)), recipe, TRIANGLE).values
    diameters, areas = bubbles.diameters_px(Clip((picture,)), recipe)
    assert labels.shape == picture.shape
    assert not labels[~picture.mask].any()
    drawn_px = 2 * np.sqrt(np.bincount(labels.ravel())[1:] / np.pi)
    assert values["bubble_count"] == (drawn_px > values.get("least_diameter_px", 0)).sum()
    below = areas[diameters <= values["d80_area_px"]].sum() / areas.sum()
    assert below == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("name", ["default", "ash-paper"])
def test_no_bubbles_give_a_flag_and_no_size(name):
    plain = np.full((120, 160, 3), 110, np.uint8)
    measured = bubble_values(plain, PRESETS[name])
    assert measured.flags == {Flag.FEW_BUBBLES}
    assert not [column for column in measured.values if column.endswith("_px")]
    picture = Picture(Frame.of(plain), WHOLE)
    assert not picture_survey(picture).is_froth()
    assert bubbles.diameters_px(Clip((picture,)), PRESETS[name])[0].size == 0


def test_all_six_conditions_are_froth(tmp_path):
    write_conditions(tmp_path, clips_per_condition=2, duration_s=0.04)
    for video in tmp_path.glob("*.mp4"):
        with av.open(video) as container:
            rgb = next(container.decode(video=0)).to_ndarray(format="rgb24")
        assert picture_survey(Picture(Frame.of(rgb), WHOLE)).is_froth(), video.name
