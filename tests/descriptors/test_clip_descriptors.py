import cv2
import numpy as np
import pytest

from frothscope.core import Clip, Frame, LbpTopSettings, NsstCnnSettings, Picture, View
from frothscope.descriptors import lbp_top_descriptor, lbp_top_length, nsst_bands
from frothscope.imaging import lbp_top, nsst, rotation_invariant_lbp

RGBS = np.random.default_rng(0).integers(120, size=(20, 64, 64, 3), dtype=np.uint8)
TRIANGLE = View(polygon=((0, 0), (64, 0), (0, 64)))
PLAIN = LbpTopSettings(rotation_invariant=False, frames=3)
SMALL = NsstCnnSettings(size_px=64)


def pictures_at(indices, *, rgbs=RGBS, view=None, timed=True):
    frames = [Frame.of(rgbs[i], index=i, time_us=40_000 * i if timed else None) for i in indices]
    return tuple(Picture(frame, view or View()) for frame in frames)


def bands_of(rgb, settings=SMALL, view=None):
    return nsst_bands(Picture(Frame.of(rgb), view or View()), settings)


def test_the_default_is_lbp_top_of_nine_rotation_invariant_colour_frames():
    codes = [np.dstack([rotation_invariant_lbp(rgb[..., c]) for c in range(3)]) for rgb in RGBS[:9]]
    found = lbp_top_descriptor(Clip(pictures_at(range(12))), LbpTopSettings())
    assert (found.shape, found.dtype) == ((2124,), np.float32)
    np.testing.assert_array_equal(found, lbp_top(np.stack(codes)))


@pytest.mark.parametrize("points", [4, 6, 8, 16])
@pytest.mark.parametrize("colour", [False, True])
def test_the_length_is_known_beforehand(points, colour):
    settings = LbpTopSettings(points=points, colour=colour, frames=3)
    found = lbp_top_descriptor(Clip(pictures_at(range(3))), settings)
    assert len(found) == lbp_top_length(settings)


@pytest.mark.parametrize(
    ("lead", "indices", "spacing_s", "chosen"),
    [
        ([], range(10), None, [0, 1, 2]),
        (range(9), [9], None, [7, 8, 9]),
        ([], range(2, 20), 0.2, [2, 7, 12]),
        ([], range(20), 0.13, [0, 3, 6]),
        (range(19), [19], 0.2, [9, 14, 19]),
        ([], [0, 1, 6, 7, 9, 12], 0.2, [0, 6, 9]),
        ([], range(2), None, None),
        ([0], [1], None, None),
        ([], range(7), 0.2, None),
        ([], [0, 1, 9, 10], 0.2, None),
        ([], range(20), 0.01, None),
    ],
)
def test_which_frames_are_taken(lead, indices, spacing_s, chosen):
    settings = PLAIN.model_copy(update={"spacing_s": spacing_s})
    found = lbp_top_descriptor(Clip(pictures_at(indices), pictures_at(lead)), settings)
    np.testing.assert_array_equal(found, chosen and lbp_top(RGBS[chosen]))


def test_only_spacing_needs_times():
    clip = Clip(pictures_at(range(20), timed=False))
    assert lbp_top_descriptor(clip, PLAIN) is not None
    assert lbp_top_descriptor(clip, LbpTopSettings(frames=3, spacing_s=0.04)) is None


def test_nothing_outside_a_polygon_counts():
    changed = np.where(TRIANGLE.mask((64, 64))[..., None], RGBS, 255 - RGBS)
    one, other = (Clip(pictures_at(range(3), rgbs=r, view=TRIANGLE)) for r in (RGBS, changed))
    np.testing.assert_array_equal(lbp_top_descriptor(one, PLAIN), lbp_top_descriptor(other, PLAIN))
    np.testing.assert_array_equal(nsst_bands(one.still, SMALL), nsst_bands(other.still, SMALL))


def test_a_polygon_adds_no_edge_of_its_own():
    flat = np.full((64, 64, 3), (90, 70, 40), np.uint8)
    np.testing.assert_allclose(bands_of(flat, view=TRIANGLE), bands_of(flat), atol=1e-4)


def test_bands_are_the_low_band_and_each_levels_energy():
    bands = bands_of(RGBS[0], NsstCnnSettings(size_px=64, even_exposure=False))
    assert (bands.shape, bands.dtype) == ((4, 3, 64, 64), np.float32)
    mirrored = np.pad(RGBS[0], [(56, 56), (56, 56), (0, 0)], mode="symmetric")
    red = nsst(mirrored[..., 0]).low[56:-56, 56:-56]
    np.testing.assert_allclose(bands[0, 0], (red / 255 - 0.485) / 0.229, atol=1e-4)
    levels = nsst(mirrored @ [0.299, 0.587, 0.114]).details
    for band, wedges, typical in zip(bands[1:], levels, (6, 12, 18), strict=True):
        energy = np.linalg.norm(wedges, axis=0)[56:-56, 56:-56]
        np.testing.assert_allclose(band, [energy / typical - 1] * 3, atol=1e-4)


def test_even_exposure_hides_a_dim_lamp_but_not_a_loss_of_focus():
    np.testing.assert_allclose(bands_of(RGBS[0]), bands_of(2 * RGBS[0]), atol=1e-4)
    blurred = cv2.GaussianBlur(RGBS[0], (0, 0), 2)
    assert (bands_of(blurred)[1] + 1).mean() < 0.1 * (bands_of(RGBS[0])[1] + 1).mean()


def test_a_black_picture_has_finite_bands():
    assert np.isfinite(bands_of(np.zeros((16, 40, 3), np.uint8))).all()
