import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from frothscope.core import InputError
from frothscope.imaging import NSST_REACH_PX, Shearlets, inverse_nsst, nsst, nsst_energies, nsst_low


def white_noise(shape):
    return np.random.default_rng(0).uniform(0, 255, shape)


def all_bands(picture):
    bands = nsst(picture)
    return np.concatenate([bands.low[None], *bands.details])


@given(
    st.tuples(st.integers(1, 40), st.integers(1, 40)), st.sampled_from([(16, 8, 8), (4,), (2, 6)])
)
def test_the_inverse_rebuilds_the_picture(shape, directions):
    picture = white_noise(shape)
    bands = nsst(picture, directions=directions)
    assert [level.shape for level in bands.details] == [(n, *shape) for n in directions]
    assert bands.low.mean() == pytest.approx(picture.mean())
    np.testing.assert_allclose(inverse_nsst(bands), picture, rtol=0, atol=1e-10)


def test_the_pyramid_equals_convolution_with_holes():
    picture = low = white_noise((64, 75))
    bands, q = nsst(picture), np.sqrt(2)
    for level, wedges in enumerate(bands.details):
        taps = np.zeros(6 * 2**level + 1)
        taps[:: 2**level] = np.array([-1, 0, 9, 16, 9, 0, -1]) / 32
        m = [low]
        for _ in range(3):
            down = ndimage.convolve1d(m[-1], taps, axis=0, mode="wrap")
            m.append(ndimage.convolve1d(down, taps, axis=1, mode="wrap"))
        detail = m[0] + (3 - 2 * q) * m[1] + (10 * q - 16) * m[2] + (12 - 8 * q) * m[3]
        np.testing.assert_allclose(wedges.sum(axis=0), detail, atol=1e-10)
        low = (2 * q - 1) * m[1] + (2 - 2 * q) * m[2]
    np.testing.assert_allclose(bands.low, low, atol=1e-10)
    np.testing.assert_allclose(nsst_low(picture), low, atol=1e-10)


def test_a_levels_energy_is_the_root_sum_of_squares_of_its_wedges():
    picture = white_noise((37, 50))
    expected = [np.linalg.norm(wedges, axis=0) for wedges in nsst(picture).details]
    np.testing.assert_allclose(nsst_energies(picture), expected, atol=1e-10)


@pytest.mark.parametrize(("cycles", "wedge"), [((80, 10), 4), ((80, -70), 0), ((10, 80), 11)])
def test_a_grating_falls_in_one_wedge(cycles, wedge):
    y, x = np.mgrid[:224, :224]
    finest = nsst(np.cos(2 * np.pi * (cycles[0] * x + cycles[1] * y) / 224)).details[0]
    energies = (finest**2).sum(axis=(1, 2))
    assert energies[wedge] == pytest.approx(energies.sum())


def test_bands_shift_with_the_picture():
    picture = white_noise((30, 41))
    expected = np.roll(all_bands(picture), (3, 5), axis=(1, 2))
    np.testing.assert_allclose(all_bands(np.roll(picture, (3, 5), (0, 1))), expected, atol=1e-10)


def test_a_flat_picture_has_no_detail():
    np.testing.assert_allclose(all_bands(np.full((20, 31), 90, np.uint8))[1:], 0, atol=1e-10)


def test_the_pyramid_reaches_as_far_as_it_says():
    impulse = np.zeros((1, 200))
    impulse[0, 100] = 1
    coarsest = nsst(impulse).details[-1].sum(axis=0)[0]
    assert np.flatnonzero(abs(coarsest) > 1e-14).max() == 100 + NSST_REACH_PX


def test_single_precision_is_kept():
    picture = white_noise((32, 48))
    single = all_bands(picture.astype(np.float32))
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, all_bands(picture), atol=1e-3)


def test_unusable_arguments_are_refused():
    with pytest.raises(InputError, match="grey picture"):
        nsst(np.zeros((8, 8, 3)))
    with pytest.raises(InputError, match="finite"):
        nsst(np.full((8, 8), np.nan))
    with pytest.raises(InputError, match="directions"):
        nsst(np.zeros((8, 8)), directions=(8, 1))
    with pytest.raises(InputError, match="shape"):
        inverse_nsst(Shearlets(np.zeros((8, 8)), (np.zeros((4, 8, 9)),)))
