import numpy as np
import pytest
from skimage.color import rgb2lab

from frothscope.core import Clip, Frame, Picture, Recipe, View
from frothscope.measure import _colour


def tinted_noise(shape=(480, 640)):
    return np.random.default_rng(0).integers((90, 60, 40), (200, 140, 100), (*shape, 3), np.uint8)


def colour_of(*rgbs, colour="full", **view_settings):
    view = View(**view_settings)
    clip = Clip(tuple(Picture(Frame.of(rgb), view) for rgb in rgbs))
    measured = _colour.measure(clip, Recipe(colour=colour), view)
    assert not measured.flags
    return measured.values


@pytest.mark.parametrize(("colour", "count"), [("none", 0), ("paper", 11), ("full", 17)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_every_column_has_a_value_whatever_the_picture(colour, count, level):
    values = colour_of(np.full((16, 16, 3), level, np.uint8), colour=colour)
    assert list(values) == [q.name for q in _colour.quantities(Recipe(colour=colour), View())]
    assert np.isfinite(list(values.values())).sum() == count


def test_values_are_those_of_the_first_picture():
    rgb = tinted_noise()
    values = colour_of(rgb, 255 - rgb)
    means, grey = rgb.mean(axis=(0, 1)), rgb @ [0.299, 0.587, 0.114]
    assert [values[f"{name}_mean"] for name in ("red", "green", "blue")] == pytest.approx(means)
    assert [values["red_share"], values["blue_share"]] == pytest.approx(means[::2] / means.sum())
    assert values["grey_mean"] == pytest.approx(grey.mean(), abs=0.01)
    assert values["grey_variance"] == pytest.approx(grey.var(), rel=0.001)
    lab = [values[f"lab_{axis}"] for axis in "lab"]
    assert lab == pytest.approx(rgb2lab(rgb).mean(axis=(0, 1)), abs=0.3)


def test_nothing_outside_a_polygon_counts():
    polygon = ((0, 0), (600, 0), (0, 450))
    rgb = np.full((480, 640, 3), (0, 255, 0), np.uint8)
    rgb[:450, :600][View(polygon=polygon).mask((640, 480))] = (150, 100, 80)
    expected = colour_of(np.full((16, 16, 3), (150, 100, 80), np.uint8))
    assert colour_of(rgb, polygon=polygon) == pytest.approx(expected, abs=1e-3)


def test_follows_exposure_is_true_of_exactly_the_values_that_do():
    rgb = tinted_noise() // 2
    dim, bright = colour_of(rgb), colour_of(2 * rgb)
    for quantity in _colour.quantities(Recipe(), View()):
        steady = dim[quantity.name] == pytest.approx(bright[quantity.name], rel=0.01, abs=0.005)
        # These follow it only through clipped highlights, which this picture lacks.
        if quantity.name not in ("grey_skewness", "grey_kurtosis"):
            assert steady != quantity.follows_exposure, quantity.name
