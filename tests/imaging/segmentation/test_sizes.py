import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage
from skimage.measure import regionprops

from frothscope.core import InputError
from frothscope.imaging.segmentation import bubble_sizes
from frothscope.simulate import Foam, Scene

LABELS = arrays(
    np.int32, st.tuples(st.integers(1, 14), st.integers(1, 14)), elements=st.integers(0, 9)
)


def assert_agrees_with_plain_geometry(labels, mask=None):
    sizes = bubble_sizes(labels, mask=mask)
    within = np.ones(labels.shape, bool) if mask is None else mask
    regions = regionprops(labels * within)
    interior = ndimage.binary_erosion(within)
    assert sizes.labels.tolist() == [region.label for region in regions]
    for i, region in enumerate(regions):
        assert sizes.areas_px2[i] == region.area
        assert (sizes.y_px[i], sizes.x_px[i]) == pytest.approx(region.centroid)
        assert sizes.whole[i] == interior[tuple(region.coords.T)].all()
        radius = cv2.minEnclosingCircle(region.coords.astype(np.float32))[1]
        assert sizes.enclosing_diameters_px[i] == pytest.approx(2 * radius, abs=0.01)
        major, minor = np.add(region.inertia_tensor_eigvals, 1 / 12)
        assert sizes.elongations[i] == pytest.approx(np.sqrt(major / minor))
        if sizes.whole[i]:
            assert sizes.diameters_px[i] == pytest.approx(region.equivalent_diameter_area)
        else:
            assert sizes.diameters_px[i] >= region.equivalent_diameter_area - 1e-9


@given(LABELS)
def test_scattered_regions_agree_with_plain_geometry(labels):
    assert_agrees_with_plain_geometry(labels)


@pytest.fixture(scope="module")
def wide_froth():
    return Scene((900, 900), foam=Foam(diameter_px=36, spread=0.45), burst_pct_s=0).labels(0)


def disc_mask(side):
    y, x = np.indices((side, side)) - (side - 1) / 2
    return np.hypot(x, y) < side / 2


@pytest.mark.parametrize("mask", [None, disc_mask(150)], ids=["box", "disc"])
def test_bubbles_agree_with_plain_geometry(wide_froth, mask):
    assert_agrees_with_plain_geometry(wide_froth[:150, :150], mask)


@pytest.mark.parametrize("mask", [None, disc_mask(150)], ids=["box", "disc"])
def test_small_windows_give_the_sizes_of_the_whole_froth(wide_froth, mask):
    areas = np.bincount(wide_froth.ravel())[1:]
    diameters = 2 * np.sqrt(areas / np.pi)
    seen = np.unique(wide_froth[75:-75, 75:-75], return_counts=True)
    true_d32 = np.average(diameters[seen[0][1:] - 1], weights=seen[1][1:])
    windows = [
        bubble_sizes(wide_froth[y : y + 150, x : x + 150], mask=mask)
        for y in range(75, 700, 75)
        for x in range(75, 700, 75)
    ]
    whole = np.concatenate([window.diameters_px[window.whole] for window in windows])
    weights = np.concatenate([window.number_weights[window.whole] for window in windows])
    assert np.average(whole, weights=whole**2) < 0.87 * true_d32, "too easy a test"
    assert np.mean([window.d32_px for window in windows]) == pytest.approx(true_d32, rel=0.05)
    assert np.average(whole, weights=weights * whole**2) == pytest.approx(true_d32, rel=0.08)


@pytest.mark.parametrize("hidden_px", [10, 30, 50, 65])
@pytest.mark.parametrize("angle", [0, 0.5, 2.4])
def test_a_cut_disc_is_completed_from_its_cut(hidden_px, angle):
    y, x = np.indices((140, 140)) - 70
    mask = np.cos(angle) * x + np.sin(angle) * y < 50 - hidden_px
    sizes = bubble_sizes((np.hypot(x, y) < 50).astype(np.int32), mask=mask, are_round=True)
    assert sizes.diameters_px == pytest.approx([100], rel=0.04 if hidden_px < 60 else 0.08)


def test_quantiles_by_number_and_by_area():
    labels = np.zeros((2000, 2000), np.int32)
    for i, radius in enumerate([5] * 7 + [20] * 3, 1):
        cv2.circle(labels, (100 * i, 100), radius, i, -1)
    sizes = bubble_sizes(labels, pixel_px=2)
    assert sizes.by_number_px([0.5, 0.9]) == pytest.approx([20, 80], rel=0.03)
    assert sizes.by_area_px([0.05, 0.5]) == pytest.approx([20, 80], rel=0.03)
    assert sizes.circularities == pytest.approx(1, abs=0.02)
    assert sizes.cover == pytest.approx((labels > 0).mean())


@pytest.mark.parametrize(
    ("labels", "mask"),
    [(np.zeros((4, 4)), None), (np.zeros(4, int), None), (np.zeros((4, 4), int), disc_mask(5))],
)
def test_what_is_no_label_image_is_refused(labels, mask):
    with pytest.raises(InputError):
        bubble_sizes(labels, mask=mask)


def test_bubbles_under_the_least_diameter_count_by_area_but_not_by_number():
    labels = np.zeros((200, 400), np.int32)
    radii = [3, 3, 3, 3, 10, 12, 14]
    for i, radius in enumerate(radii, 1):
        cv2.circle(labels, (50 * i, 100), radius, i, -1)
    every, large = bubble_sizes(labels), bubble_sizes(labels, least_diameter_px=12)
    assert (every.count, large.count) == (7, 3)
    assert every.by_number_px(0.5) < 12
    assert large.by_number_px(0.5) == pytest.approx(24, abs=0.5)
    assert large.d32_px == every.d32_px
