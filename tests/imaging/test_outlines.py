import runpy

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage import measure, morphology, segmentation

from frothscope.core import InputError
from frothscope.imaging import enhance, sobel_count, watershed_bubbles

SQUARE = np.ones((3, 3), np.uint8)
REAL_VIDEOS = ["tracked/tracked.mp4", "grades/clip02.mp4", "compressed/compressed.avi"]


def lumpy_picture(seed, shape, blur_px, levels=256):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur_px)
    unit = (0.5 + field / (3 * field.std() + 1e-9)).clip(0, 1)
    return (np.rint(unit * (levels - 1)) * (255 // (levels - 1))).astype(np.uint8)


lumpy_pictures = st.builds(
    lumpy_picture,
    st.integers(0, 999),
    st.tuples(st.integers(1, 110), st.integers(1, 110)),
    st.sampled_from([0.7, 2, 5]),
    st.sampled_from([2, 4, 256]),
)


def heights_and_markers(enhanced):
    smooth = cv2.GaussianBlur(cv2.morphologyEx(enhanced, cv2.MORPH_OPEN, SQUARE), (0, 0), 2)
    return smooth, ndimage.label(morphology.h_maxima(smooth, 20))[0]


def count_by_tracing(enhanced, mask):
    edges = np.hypot(*(cv2.Sobel(enhanced, cv2.CV_64F, *axis) for axis in ((1, 0), (0, 1))))
    edges = np.rint(edges / 4).clip(0, 255).astype(np.uint8)
    threshold, _ = cv2.threshold(edges[mask][None], 0, 1, cv2.THRESH_OTSU)
    closed = cv2.morphologyEx(np.uint8(mask & (edges > threshold)), cv2.MORPH_CLOSE, SQUARE)
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return sum(cv2.contourArea(contour) >= 10 for contour in contours)


@settings(max_examples=150)
@given(lumpy_pictures)
def test_each_h_maximum_gets_one_bubble(enhanced):
    _, markers = heights_and_markers(enhanced)
    labels = watershed_bubbles(enhanced)
    assert labels.dtype == np.int32
    np.testing.assert_array_equal(labels[markers > 0], markers[markers > 0])
    assert measure.label(labels, return_num=True)[1] == labels.max() == markers.max()
    assert labels.all() or not markers.any()


@pytest.mark.parametrize("blur_px", [1, 3, 8])
def test_outlines_follow_a_flood_of_pixels(blur_px):
    enhanced = lumpy_picture(1, (200, 260), blur_px)
    smooth, markers = heights_and_markers(enhanced)
    expected = segmentation.watershed(255 - smooth, markers)
    assert (watershed_bubbles(enhanced) == expected).mean() > 0.95


def test_a_flat_valley_is_shared_evenly():
    enhanced = np.zeros((40, 200), np.uint8)
    enhanced[:, :20] = enhanced[:, -20:] = 200
    assert np.bincount(watershed_bubbles(enhanced).ravel()).tolist() == [0, 4000, 4000]


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_picture_has_no_bubbles(level):
    flat = np.full((30, 40), level, np.uint8)
    assert not watershed_bubbles(flat).any()
    assert sobel_count(flat) == 0


@settings(max_examples=100)
@given(lumpy_pictures, st.booleans())
def test_count_equals_that_of_traced_contours(enhanced, masked):
    mask = np.tri(*enhanced.shape, 10, bool) if masked else np.ones(enhanced.shape, bool)
    assert sobel_count(enhanced, mask=mask if masked else None) == count_by_tracing(enhanced, mask)


def test_count_finds_each_disc_in_the_mask_but_nothing_within_one():
    picture = np.zeros((100, 200), np.uint8)
    for x in (30, 80, 130, 175):
        cv2.circle(picture, (x, 50), 18, 220, -1)
    cv2.circle(picture, (30, 50), 5, 0, -1)
    assert sobel_count(picture) == 4
    assert sobel_count(picture, mask=np.broadcast_to(np.arange(200) < 105, (100, 200))) == 2


@pytest.mark.parametrize("mask", [np.ones((8, 9), bool), np.ones((8, 8)), np.zeros((8, 8), bool)])
def test_unusable_masks_are_refused(mask):
    with pytest.raises(InputError, match="mask"):
        sobel_count(np.zeros((8, 8), np.uint8), mask=mask)


@pytest.mark.parametrize("video", REAL_VIDEOS)
def test_real_froth_gives_the_stock_values(shared_data, shared_tools, video):
    stock = runpy.run_path(str(shared_tools / "stock.py"))
    grey = stock["grey_of"](next(stock["frames"](str(shared_data / video), 1)))
    diameter_px, count = stock["bubble_values"](stock["enhance"](grey))
    whole = measure.regionprops(segmentation.clear_border(watershed_bubbles(enhance(grey))))
    radii = [cv2.minEnclosingCircle(bubble.coords.astype(np.int32))[1] for bubble in whole]
    assert 2 * np.mean(radii) == pytest.approx(diameter_px, rel=0.03)
    assert sobel_count(enhance(grey)) == pytest.approx(count, rel=0.02)
