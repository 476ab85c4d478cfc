import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from frothscope.core import InputError
from frothscope.simulate import random_still, random_wall

SIDES = st.integers(16, 120)


@given(seed=st.integers(0, 10**6), width=SIDES, height=SIDES, clutter=st.sampled_from([0.45, 1]))
def test_stills_repeat_and_their_masks_agree(seed, width, height, clutter):
    still, again = (random_still(seed, size_px=(width, height), clutter=clutter) for _ in range(2))
    assert still.rgb.shape == (height, width, 3)
    assert np.array_equal(still.rgb, again.rgb)
    assert not (still.froth & still.pulp).any()
    assert not still.labels[still.pulp].any()
    assert np.isfinite(still.blur_px).all()


@given(seed=st.integers(0, 10**6), width=SIDES, height=SIDES)
def test_walls_have_no_froth(seed, width, height):
    wall = random_wall(seed, size_px=(width, height))
    assert wall.rgb.shape == (height, width, 3)
    assert not wall.labels.any()
    assert not (wall.froth | wall.pulp).any()


def test_clutter_decides_whether_other_things_are_in_view():
    def other_shares(clutter):
        stills = (random_still(seed, size_px=(96, 96), clutter=clutter) for seed in range(40))
        return [1 - (still.froth | still.pulp).mean() for still in stills]

    assert max(other_shares(0)) == 0
    assert 0.15 < np.mean(other_shares(1)) < 0.5


def test_the_stated_blur_follows_the_loss_of_detail():
    stills = [
        random_still(seed, size_px=(96, 96), diameter_px=24, kind="rushing", clutter=0)
        for seed in range(60)
    ]

    def sharpness(still):
        grey = cv2.GaussianBlur(still.rgb[..., 1].astype(float), (0, 0), 1)
        detail = [np.diff(grey, 2, axis).std() for axis in (0, 1)]
        return np.log(min(detail) / grey.std())

    blurs = [np.log(still.blur_px.mean()) for still in stills]
    assert np.corrcoef(blurs, [sharpness(still) for still in stills])[0, 1] < -0.4


@pytest.mark.parametrize("kind", ["glossy", "rushing", "pale", "watery", "flat", "fine", "milky"])
def test_no_bubble_wraps_round_the_picture(kind):
    diameter_px = 6 if kind in ("fine", "milky") else 20
    labels = random_still(
        3, size_px=(200, 200), diameter_px=diameter_px, kind=kind, clutter=0
    ).labels
    spans = [span for span in ndimage.find_objects(labels) if span]
    assert len(spans) > 20
    assert max(side.stop - side.start for span in spans for side in span) < 150


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="glossy"):
        random_still(0, kind="fizzy")
