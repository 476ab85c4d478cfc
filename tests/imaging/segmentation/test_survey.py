from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from skimage import data

from frothscope.core import InputError
from frothscope.imaging.segmentation import PixelClass, Survey, bubble_sizes, segment_bubbles
from frothscope.simulate import LOOKS, Camera, Dirt, Foam, Look, Scene, Scraper, behind


def matched_area_share(found, truth):
    """The share of the true bubbles' area that lies in bubbles found with IoU above 0.5."""
    matched = 0
    for label in np.unique(truth[truth > 0]):
        bubble = truth == label
        best = np.bincount(found[bubble]).argmax()
        if best and (bubble & (found == best)).sum() > 0.5 * (bubble | (found == best)).sum():
            matched += bubble.sum()
    return matched / (truth > 0).sum()


@pytest.mark.parametrize("look", LOOKS)
def test_bubbles_of_every_look_are_found(look):
    scene = Scene((256, 192), foam=Foam(diameter_px=36), look=look, burst_pct_s=0, seed=4)
    assert matched_area_share(segment_bubbles(scene.rgb(0)), scene.labels(0)) > 0.8


@pytest.mark.parametrize(
    ("size_px", "diameter_px"),
    [((320, 240), 6), ((800, 600), 7), ((640, 480), 60), ((640, 480), 220)],
)
def test_the_working_scale_is_found(size_px, diameter_px):
    foam = Foam(
        diameter_px=diameter_px, spread=0.2, cover=1.3, finest=0.6 if diameter_px < 9 else 0.2
    )
    scene = Scene(size_px, foam=foam, camera=Camera(defocus_px=0.5), burst_pct_s=0)
    survey = Survey(scene.rgb(0))
    assert survey.is_froth()
    found = bubble_sizes(survey.outlines().labels(size_px[::-1]))
    assert found.d32_px == pytest.approx(bubble_sizes(scene.labels(0)).d32_px, rel=0.1)


@pytest.mark.parametrize(
    "video", ["tracked/tracked.mp4", "grades/clip02.mp4", "compressed/compressed.avi"]
)
def test_real_froth_has_one_size_at_any_resolution(shared_data, video):
    capture = cv2.VideoCapture(str(shared_data / video))
    grey = cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2GRAY)
    capture.release()
    assert Survey(grey).is_froth()
    half, full, twice = (
        bubble_sizes(segment_bubbles(cv2.resize(grey, None, fx=zoom, fy=zoom))).d32_px / zoom
        for zoom in (0.5, 1, 2)
    )
    assert (half, twice) == pytest.approx((full, full), rel=0.1)


def blotches(sigma_px):
    field = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(360, 480)), (0, 0), sigma_px)
    return (120 + 30 * field / field.std()).clip(0, 255).astype(np.uint8)


NOT_FROTH = {
    "plain": lambda: np.full((240, 320), 120, np.uint8),
    "grain": lambda: blotches(0.5),
    "blotches": lambda: blotches(4),
    "dust": data.moon,
    "brick": data.brick,
    "grass": data.grass,
    "person": data.camera,
}


@pytest.mark.parametrize("name", NOT_FROTH)
def test_other_things_are_not_froth(name):
    assert not Survey(NOT_FROTH[name]()).is_froth()


@pytest.mark.parametrize(
    "intruder",
    [
        Scraper(width=0.3),
        Scraper(width=0.5, length=0.5, rgb=(90, 90, 90), wear=0),
        Dirt(cover=0.3, patch=0.3),
    ],
    ids=["paddle", "glove", "mud"],
)
def test_what_hides_the_froth_is_neither_froth_nor_outlined(intruder):
    rgb = behind(Scene((400, 300), foam=Foam(diameter_px=30)).rgb(0), [intruder], 0.3)
    seen = intruder.layer((300, 400), 0.3)[0] < 0.05
    hidden = cv2.erode((~seen).view(np.uint8), np.ones((9, 9))) > 0
    froth = cv2.resize(Survey(rgb).chances()[: PixelClass.PULP].sum(0), (400, 300)) > 0.5
    assert froth[seen].mean() > 0.95
    assert froth[hidden].mean() < 0.1
    assert (segment_bubbles(rgb)[hidden] > 0).mean() < 0.1


def test_calm_open_pulp_is_told_from_froth_and_from_other_things():
    foam = Foam(diameter_px=24, cover=0.3, finest=1, clustering=1)
    scene = Scene((320, 240), foam=foam, look=Look(pulp_gloss=0.1))
    open_pulp = cv2.erode((scene.labels(0) == 0).view(np.uint8), np.ones((15, 15))) > 0
    chances = cv2.resize(Survey(scene.rgb(0)).chances().transpose(1, 2, 0), (320, 240))
    assert (chances.argmax(2)[open_pulp] == PixelClass.PULP).mean() > 0.8


def test_the_mask_decides_what_is_judged():
    grey = Scene((320, 240)).rgb(0)[..., 1].copy()
    grey[:, :160] = blotches(1)[:240, :160] // 4 + 80
    left = np.indices(grey.shape)[1] < 140
    assert not Survey(grey, mask=left).is_froth()
    assert Survey(grey, mask=left[:, ::-1]).is_froth()
    assert (segment_bubbles(grey)[left] > 0).mean() < 0.05


@pytest.mark.parametrize("shape", [(16, 16), (17, 301), (301, 17)])
def test_any_shape_of_picture_is_labelled(shape):
    labels = segment_bubbles(Scene(shape[::-1], foam=Foam(diameter_px=8)).rgb(0))
    assert labels.shape == shape
    assert labels.dtype == np.int32


def test_threads_give_the_same_labels():
    pictures = list(Scene((128, 96), foam=Foam(diameter_px=16)).frames(count=4))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(segment_bubbles, pictures))
    assert np.array_equal(together, [segment_bubbles(picture) for picture in pictures])


@pytest.mark.parametrize(
    "picture", [np.zeros((64, 64)), np.zeros((64, 64, 4), np.uint8), np.zeros((8, 64), np.uint8)]
)
def test_what_is_no_picture_is_refused(picture):
    with pytest.raises(InputError):
        segment_bubbles(picture)


def test_heavy_compression_leaves_the_froth_covered(shared_data):
    with av.open(shared_data / "compressed/compressed.avi") as container:
        frames = islice(container.decode(video=0), 75, None, 200)
        covers = [(segment_bubbles(f.to_ndarray(format="rgb24")) > 0).mean() for f in frames]
    assert min(covers) > 0.6
