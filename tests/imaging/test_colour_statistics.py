from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from skimage.color import rgb2lab

from frothscope.core import InputError
from frothscope.imaging import circular_hue_deg, colour_means, histogram_moments, lab_means

SHAPE = (5, 7)
colour_pictures = arrays(np.uint8, (*SHAPE, 3), fill=st.nothing())
optional_masks = st.none() | arrays(bool, SHAPE).filter(np.any)


def within(picture, mask):
    return picture[np.ones(SHAPE, bool) if mask is None else mask]


def hsi_of_pixel(red, green, blue):
    intensity = (red + green + blue) / 3
    if red == green == blue:
        return 0, 0, intensity
    root = np.sqrt((red - green) ** 2 + (red - blue) * (green - blue))
    angle = np.degrees(np.arccos(np.clip((2 * red - green - blue) / (2 * root), -1, 1)))
    return angle if green >= blue else 360 - angle, 1 - min(red, green, blue) / intensity, intensity


@given(colour_pictures, optional_masks)
def test_means_follow_the_papers_formulas(rgb, mask):
    pixels = within(rgb, mask).tolist()
    expected = np.mean([(*pixel, *hsi_of_pixel(*pixel)) for pixel in pixels], axis=0)
    assert astuple(colour_means(rgb, mask=mask)) == pytest.approx(expected, abs=1e-4)


@given(colour_pictures, optional_masks)
def test_circular_hue_is_the_angle_of_saturation_vectors(rgb, mask):
    hues, saturations, _ = np.transpose([hsi_of_pixel(*p) for p in within(rgb, mask).tolist()])
    total = np.sum(saturations * np.exp(1j * np.radians(hues)))
    found = np.exp(1j * np.radians(circular_hue_deg(rgb, mask=mask)))
    assert found * abs(total) == pytest.approx(total, abs=1e-4)


def test_reds_on_both_sides_of_zero_stay_red_only_round_the_circle():
    rgb = np.array([[[200, 110, 100], [200, 100, 105]]], np.uint8)
    assert colour_means(rgb).hue_deg == pytest.approx(181, abs=1)
    assert circular_hue_deg(rgb) == pytest.approx(1.4, abs=0.2)


@given(colour_pictures, optional_masks)
def test_lab_equals_scikit_images(rgb, mask):
    expected = within(rgb2lab(rgb), mask).mean(axis=0)
    assert lab_means(rgb, mask=mask) == pytest.approx(expected, abs=0.02)


@given(arrays(np.uint8, SHAPE, fill=st.nothing()), optional_masks)
def test_moments_equal_those_of_the_pixels(grey, mask):
    values = np.sort(within(grey, mask)).astype(float)
    shape = (stats.skew(values), stats.kurtosis(values)) if values.var() else (0, 0)
    expected = (values.mean(), values[(len(values) - 1) // 2], values.var(), *shape)
    assert astuple(histogram_moments(grey, mask=mask)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("statistic", [colour_means, circular_hue_deg, lab_means])
@pytest.mark.parametrize("shape", [(4, 4), (4, 4, 4), (0, 4, 3)])
def test_only_rgb_pictures_are_taken(statistic, shape):
    with pytest.raises(InputError, match="RGB"):
        statistic(np.zeros(shape, np.uint8))
