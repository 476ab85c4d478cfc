from dataclasses import asdict
from itertools import product

import cv2
import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from frothscope.core import Flag, Recipe, View
from frothscope.measure import FAMILIES
from frothscope.simulate import Foam, Scene

TEXTURE = FAMILIES["texture"]


def texture_of(clip):
    values = TEXTURE.measure(clip, Recipe(), clip.still.view).values
    assert list(values) == [quantity.name for quantity in TEXTURE.quantities(Recipe(), View())]
    return np.array(list(values.values()))


def froth_still(diameter_px):
    return Scene((640, 480), foam=Foam(diameter_px=diameter_px), burst_pct_s=0).rgb(0)


@pytest.fixture(scope="module")
def fine():
    return froth_still(30)


def test_cooccurrence_is_scikit_images():
    rng = np.random.default_rng(0)
    levels = (np.cumsum(rng.integers(0, 2, (30, 40)), axis=1) % 8).astype(np.uint8)
    inside = rng.random(levels.shape) < 0.8
    # A ninth level stands for the outside, and its pairs are dropped.
    counts = graycomatrix(np.where(inside, levels, 8), [2], [0, np.pi / 2], 9, symmetric=True)
    counts = counts[:8, :8].sum(axis=3, keepdims=True)
    for name, value in asdict(TEXTURE.cooccurrence(levels, inside, distance_px=2)).items():
        assert value == pytest.approx(graycoprops(counts, name).item())


def test_patterns_match_a_plain_loop():
    rng = np.random.default_rng(0)
    image, inside = rng.integers(0, 9, (20, 25)).astype(np.float32), rng.random((20, 25)) < 0.7
    ring = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
    counts = np.zeros(10)
    for y, x in product(range(1, 19), range(1, 24)):
        bits = [image[y + dy, x + dx] > image[y, x] for dy, dx in ring]
        changes = sum(bits[i] != bits[i - 1] for i in range(8))
        counts[sum(bits) if changes <= 2 else 9] += inside[y, x]
    assert TEXTURE.pattern_shares(image, inside) == pytest.approx(counts / counts.sum())


@pytest.mark.parametrize("change", ["darker", "brighter", "turned", "enlarged"])
def test_the_camera_matters_far_less_than_the_froth(film, fine, change):
    changed = {
        "darker": fine * 0.75,
        "brighter": fine * 1.25,
        "turned": np.rot90(fine),
        "enlarged": cv2.resize(fine, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
    }[change]
    own, same, other = (texture_of(film([image])) for image in (fine, changed, froth_still(45)))
    assert np.median(abs(same - own) / abs(other - own)) < 0.15


def test_what_lies_outside_the_polygon_is_ignored(film, fine):
    view = View(polygon=((0, 0), (639, 0), (0, 479)))
    y, x = np.indices(fine.shape[:2])
    painted = np.where((x / 640 + y / 480 > 1.03)[..., None], 255, fine)
    assert texture_of(film([painted], view=view)) == pytest.approx(
        texture_of(film([fine], view=view))
    )


@pytest.mark.parametrize(
    "view",
    [
        View(region=(0, 0, 16, 16)),
        View(region=(0, 0, 640, 16)),
        View(polygon=((0, 0), (600, 400), (600, 403))),
    ],
)
def test_small_views_give_numbers(film, fine, view):
    assert np.isfinite(texture_of(film([fine], view=view))).all()


def test_damaged_frames_are_left_out(film, fine):
    clip = film([fine, fine[::2, ::2].repeat(2, 0).repeat(2, 1)], flags={1: [Flag.DAMAGED]})
    assert texture_of(clip) == pytest.approx(texture_of(film([fine])))
    measured = TEXTURE.measure(film([fine], flags={0: [Flag.DAMAGED]}), Recipe(), View())
    assert (measured.values, measured.flags) == ({}, {Flag.DAMAGED})
