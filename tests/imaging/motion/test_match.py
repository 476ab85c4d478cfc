import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from frothscope.core import Flag
from frothscope.imaging.motion import (
    Match,
    gradient_energy,
    match,
    quantile,
    reduce_picture,
    shrink,
)


def pattern(shape=(300, 400), seed=0, grain_px=3):
    field = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=shape), grain_px, mode="wrap"
    )
    return 128 + 35 * field / field.std()


def slid(image, x, y):
    return np.fft.ifft2(ndimage.fourier_shift(np.fft.fft2(image), (y, x))).real


def matched(before, after, mask=None, noise=1.0):
    rng = np.random.default_rng(1)
    pictures = [np.rint(i + rng.normal(0, noise, i.shape)).clip(0, 255) for i in (before, after)]
    return match(*(reduce_picture(picture.astype(np.uint8), mask=mask) for picture in pictures))


def relative_error(found, x, y):
    return np.hypot(*(found.shift_px - (x, y))) / np.hypot(x, y)


WORLD, WALL = pattern((600, 800)), pattern(seed=1)
FROTH = WORLD[:300, :400]


def after_step(x, y):
    return slid(WORLD, x, y)[:300, :400]


@given(octaves=st.floats(0, np.log2(400)), angle=st.floats(0, 2 * np.pi))
def test_steps_from_a_fifth_of_a_pixel_to_a_fifth_of_the_width(octaves, angle):
    x, y = 0.2 * 2**octaves * np.array([np.cos(angle), np.sin(angle)])
    assert relative_error(matched(FROTH, after_step(x, y)), x, y) < 0.02


@pytest.mark.parametrize("x", [110, 150, 190, 250, 330])
def test_longer_steps_are_right_or_flagged(x):
    found = matched(FROTH, after_step(x, 0))
    assert found in (Flag.TOO_FAST, Flag.NO_MATCH) or relative_error(found, x, 0) < 0.02


@pytest.mark.parametrize("shape", [(40, 48), (72, 96), (120, 160), (40, 700), (300, 400)])
def test_pictures_of_any_shape_match_themselves_and_no_other(shape):
    own = pattern(shape, grain_px=2)
    assert relative_error(matched(own, slid(own, 2, -1)), 2, -1) < 0.02
    for seed in range(1, 9):
        assert matched(own, pattern(shape, seed, grain_px=2)) is Flag.NO_MATCH


@pytest.mark.parametrize("shape", [(16, 16), (16, 3000), (3000, 16), (17, 33)])
def test_the_smallest_views_are_right_or_flagged(shape):
    own = pattern(shape, grain_px=1.5)
    found = matched(own, slid(own, 1, 1))
    assert found is Flag.NO_MATCH or relative_error(found, 1, 1) < 0.05


@pytest.mark.parametrize("step", [0.5, 3, 30])
@pytest.mark.parametrize("fixture", ["wall", "plain wall", "specks"])
def test_fixed_parts_do_not_hold_the_froth_back(fixture, step):
    most = np.broadcast_to(np.arange(400) < 280, FROTH.shape)
    covered, shown = {
        "wall": (most, WALL),
        "plain wall": (most, 90),
        "specks": (pattern(seed=2, grain_px=4) > 180, 20),
    }[fixture]
    pair = [np.where(covered, shown, image) for image in (FROTH, after_step(0, step))]
    assert relative_error(matched(*pair), 0, step) < 0.03


def test_a_burnt_out_band_does_not_spoil_the_shift():
    glare = 400 * np.exp(-(((np.arange(400) - 200) / 90) ** 2))
    assert relative_error(matched(FROTH + glare, after_step(0, 3) + glare), 0, 3) < 0.02


def test_a_wall_beside_unrelated_froth_is_not_standing_froth():
    most = np.arange(400) < 260
    pair = [np.where(most, WALL, pattern(seed=seed)) for seed in (3, 4)]
    assert matched(*pair) is Flag.NO_MATCH


@pytest.mark.parametrize("noise", [0, 2, 8])
def test_standing_froth_reads_zero_despite_noise_and_a_burst(noise):
    after = FROTH.copy()
    after[100:170, 100:170] = WALL[:70, :70]
    assert np.hypot(*matched(FROTH, after, noise=noise).shift_px) < 0.03


def test_a_change_of_exposure_is_not_motion():
    assert relative_error(matched(FROTH, 0.7 * after_step(0.5, 0)), 0.5, 0) < 0.02


def test_only_the_mask_is_measured():
    mask = np.zeros(FROTH.shape, bool)
    mask[:, 250:] = True
    after = np.where(mask, after_step(0, 4), after_step(-9, 0))
    assert relative_error(matched(FROTH, after, mask), 0, 4) < 0.02
    assert matched(FROTH, after, np.zeros_like(mask)) is Flag.NO_MATCH


def test_shear_gives_the_middle_speed():
    y, x = np.indices(FROTH.shape, np.float32)
    after = cv2.remap(WORLD.astype(np.float32), x, y + 4 + x / 25, cv2.INTER_CUBIC)
    assert relative_error(matched(FROTH, after), 0, -12) < 0.03


def test_blank_pictures_do_not_match():
    blank = np.full((120, 160), 77.0)
    assert not isinstance(matched(blank, blank, noise=0), Match)


def test_shrinking_leaves_no_false_pattern():
    stripes = np.broadcast_to(128 + 100 * np.cos(2.5 * np.arange(1200)), (900, 1200))
    small = shrink(stripes.astype(np.uint8), area_px=200 * 150)
    assert small.shape == (150, 200)
    assert small[:, 5:-5].std() < 1


def test_gradient_energy_is_the_local_mean_of_sobels_squares():
    image = pattern((20, 31)).astype(np.float32)
    squares = sum((ndimage.sobel(image, axis, mode="mirror") / 8) ** 2 for axis in (0, 1))
    expected = ndimage.uniform_filter(squares, 5, mode="mirror")
    assert gradient_energy(image) == pytest.approx(expected, rel=1e-4)


@given(st.lists(st.integers(-99, 99), min_size=1), st.floats(0, 1))
def test_quantile_is_numpys_nearest(values, share):
    assert quantile(np.array(values), share) == np.quantile(values, share, method="nearest")
