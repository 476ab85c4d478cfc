import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, special

from frothscope.core import InputError
from frothscope.imaging import enhance, fractional_minimum, sobel_count, watershed_bubbles

small_greys = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12))


def filter_by_sorting(grey, order):
    windows = sliding_window_view(np.pad(grey, (2, 1), mode="edge"), (4, 4))
    weights = (-1.0) ** np.arange(4) * special.binom(order, np.arange(4))
    return np.sort(windows.reshape(*grey.shape, 16))[..., :4] @ weights / weights.sum()


@given(small_greys, st.floats(0, 0.9))
def test_filter_weighs_the_four_darkest(grey, order):
    filtered = fractional_minimum(grey, order=order)
    assert filtered.dtype == np.float32
    np.testing.assert_allclose(filtered, filter_by_sorting(grey, order), rtol=1e-5, atol=1e-3)


def test_sorting_network_is_right_for_every_window_of_two_levels():
    # A network that sorts all zeros and ones sorts anything.
    windows = (np.arange(2**16)[:, None] >> np.arange(16) & 1).astype(np.uint8)
    grey = 200 * windows.reshape(256, 256, 4, 4).transpose(0, 2, 1, 3).reshape(1024, 1024)
    np.testing.assert_allclose(fractional_minimum(grey), filter_by_sorting(grey, 0.2), atol=1e-3)


@pytest.mark.parametrize(
    ("darkest", "expected"), [((10, 20, 30, 40), 2.5), ((0, 255, 255, 255), -124.464)]
)
def test_worked_examples(darkest, expected):
    grey = np.full((4, 4), 255, np.uint8)
    grey[[3, 0, 1, 2], [0, 2, 3, 1]] = darkest
    assert fractional_minimum(grey)[2, 2] == pytest.approx(expected, abs=1e-3)


@given(small_greys)
def test_order_zero_is_a_minimum_filter(grey):
    expected = ndimage.minimum_filter(grey, size=4, mode="nearest")
    np.testing.assert_array_equal(fractional_minimum(grey, order=0), expected)


def test_enhance_equalises_filters_and_clips():
    grey = np.random.default_rng(0).integers(40, 90, (90, 140), np.uint8)[::-1, ::2]
    expected = filter_by_sorting(cv2.equalizeHist(grey), 0.2)
    assert expected.min() < -1
    enhanced = enhance(grey)
    assert enhanced.dtype == np.uint8
    assert np.abs(enhanced - expected.clip(0, 255)).max() <= 0.501


@pytest.mark.parametrize("order", [-0.1, 1, float("nan")])
def test_impossible_orders_are_refused(order):
    with pytest.raises(InputError, match="order"):
        fractional_minimum(np.zeros((8, 8), np.uint8), order=order)


@pytest.mark.parametrize("step", [fractional_minimum, enhance, watershed_bubbles, sobel_count])
@pytest.mark.parametrize(
    "picture", [np.zeros((8, 8)), np.zeros((8, 8, 3), np.uint8), np.zeros((0, 8), np.uint8)]
)
def test_only_grey_pictures_are_taken(step, picture):
    with pytest.raises(InputError, match="uint8 grey"):
        step(picture)
