import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from frothscope.core import InputError
from frothscope.simulate import random_still, random_wall

SIDES = st.integers(16, 120)


@given(seed=st.integers(0, 10**6), width=SIDES, height=SIDES)
def test_stills_repeat_and_have_no_bubbles_on_fixtures(seed, width, height):
    still, again = (random_still(seed, size_px=(width, height)) for _ in range(2))
    assert still.rgb.shape == (height, width, 3)
    assert np.array_equal(still.rgb, again.rgb)
    assert not still.labels[~still.froth].any()


@given(seed=st.integers(0, 10**6), width=SIDES, height=SIDES)
def test_walls_have_no_froth(seed, width, height):
    wall = random_wall(seed, size_px=(width, height))
    assert wall.rgb.shape == (height, width, 3)
    assert not wall.labels.any()
    assert not wall.froth.any()


@pytest.mark.parametrize("kind", ["glossy", "rushing", "pale", "watery", "flat"])
def test_no_bubble_wraps_round_the_picture(kind):
    labels = random_still(3, size_px=(200, 200), diameter_px=20, kind=kind).labels
    spans = [span for span in ndimage.find_objects(labels) if span]
    assert len(spans) > 20
    assert max(side.stop - side.start for span in spans for side in span) < 150


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="glossy"):
        random_still(0, kind="fizzy")
