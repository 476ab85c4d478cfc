import numpy as np
import pytest
from scipy import ndimage
from skimage.feature import local_binary_pattern

from frothscope.core import InputError
from frothscope.imaging import lbp_bin_count, lbp_top, rotation_invariant_lbp

CIRCLES = [(4, 1), (6, 2), (8, 1), (8, 3), (16, 2), (16, 4)]


def speckled(shape, levels=256, dtype=np.uint8):
    return np.random.default_rng(0).integers(levels, size=shape, dtype=dtype)


def codes_by_interpolation(volume, plane, points, radius):
    """Return the code of every voxel; those near the edges are meaningless."""
    codes, centres = np.zeros(volume.shape, int), np.indices(volume.shape)
    for p in range(points):
        sin, cos = np.sin(2 * np.pi * p / points), np.cos(2 * np.pi * p / points)
        x, y = radius * cos, -radius * sin
        places = centres + np.reshape([(0, y, x), (sin, 0, x), (cos, y, 0)][plane], (3, 1, 1, 1))
        neighbours = ndimage.map_coordinates(volume, places, float, order=1, mode="nearest")
        codes += (neighbours - volume >= -1e-8) << p
    return codes


def histograms_by_counting(volume, points, radius):
    words = [f"{code:0{points}b}" for code in range(2**points)]
    uniform = [int(word, 2) for word in words if (word + word[0]).count("01") <= 1]
    histograms = []
    for plane in range(3):
        codes = codes_by_interpolation(volume, plane, points, radius)
        codes = codes[1:-1, radius:-radius, radius:-radius]
        for half in np.split(codes, [codes.shape[1] // 2], axis=1):
            for block in np.split(half, [codes.shape[2] // 2], axis=2):
                shares = [(block == code).mean() for code in uniform]
                histograms.append([*shares, 1 - sum(shares)])
    return np.ravel(histograms)


@pytest.mark.parametrize(("points", "radius"), CIRCLES)
@pytest.mark.parametrize(("levels", "dtype"), [(3, np.uint8), (256, np.uint8), (2**16, np.uint16)])
def test_histograms_equal_a_plain_count(points, radius, levels, dtype):
    volume = np.iinfo(dtype).max - speckled((4, 77, 45), levels, dtype)
    found = lbp_top(volume, points=points, radius_px=radius)
    assert found.shape == (12 * lbp_bin_count(points),)
    np.testing.assert_allclose(found, histograms_by_counting(volume, points, radius), atol=1e-6)


def test_colour_is_laid_out_by_plane_and_then_channel():
    volume = speckled((3, 12, 14, 3))
    found = lbp_top(volume)
    assert (found.shape, found.dtype) == ((2124,), np.float32)
    for channel in range(3):
        expected = lbp_top(volume[..., channel])
        np.testing.assert_array_equal(found.reshape(3, 3, 236)[:, channel].ravel(), expected)


def test_every_flat_volume_fills_the_last_uniform_bin():
    for level in range(256):
        assert (lbp_top(np.full((3, 8, 8), level, np.uint8)).reshape(12, 59)[:, 57] == 1).all()


def test_brightness_and_contrast_change_nothing():
    volume = speckled((5, 20, 20), 20)
    np.testing.assert_array_equal(lbp_top(volume), lbp_top(9 * volume + 70))


@pytest.mark.parametrize(("points", "radius"), CIRCLES)
def test_rotation_invariant_codes_equal_scikit_images_but_for_ties(points, radius):
    grey = speckled((60, 90))
    expected = local_binary_pattern(grey, points, radius, "ror")[radius:-radius, radius:-radius]
    found = rotation_invariant_lbp(grey, points=points, radius_px=radius)
    assert (found == expected).mean() > 0.998


def test_rotation_invariant_codes_turn_with_the_picture():
    grey = speckled((60, 90), 6)
    codes = rotation_invariant_lbp(grey)
    np.testing.assert_array_equal(rotation_invariant_lbp(np.rot90(grey)), np.rot90(codes))
    assert len(np.unique(codes)) == 36


@pytest.mark.parametrize(
    ("shape", "options", "reason"),
    [
        ((2, 20, 20), {}, "3 frames"),
        ((3, 7, 20), {}, "too small"),
        ((20, 20), {}, "frames"),
        ((3, 20, 20, 4), {}, "RGB"),
        ((3, 20, 20), {"points": 5}, "points"),
        ((3, 20, 20), {"radius_px": 0}, "radius_px"),
    ],
)
def test_unusable_volumes_and_settings_are_refused(shape, options, reason):
    with pytest.raises(InputError, match=reason):
        lbp_top(np.zeros(shape, np.uint8), **options)
