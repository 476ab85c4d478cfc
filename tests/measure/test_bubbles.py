import av
import numpy as np
import pytest

from frothscope.core import PRESETS, Clip, Flag, Frame, Picture, Recipe, View
from frothscope.imaging.segmentation import bubble_sizes
from frothscope.measure import _bubbles as bubbles
from frothscope.measure._survey import picture_survey
from frothscope.simulate import Foam, Scene, write_conditions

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
    truth = bubble_sizes(medium_froth.labels(0))
    assert values["d32_px"] == pytest.approx(medium_froth.d32_px(0), rel=0.06)
    assert values["d50_area_px"] == pytest.approx(truth.by_area_px(0.5), rel=0.08)
    assert values["d90_px"] == pytest.approx(truth.by_number_px(0.9), rel=0.12)
    assert values["bubble_count"] == pytest.approx(len(truth.labels), rel=0.2)
    assert values["bubble_cover_pct"] == pytest.approx(100 * truth.cover, abs=4)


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
    diameters, weights = bubbles.diameters_px(Clip((picture,)), recipe)
    assert labels.shape == picture.shape
    assert not labels[~picture.mask].any()
    assert values["bubble_count"] == len(np.unique(labels)) - 1
    assert weights[diameters <= values["d80_px"]].sum() / weights.sum() == pytest.approx(
        0.8, abs=0.03
    )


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
