import av
import cv2
import numpy as np
import pytest

from frothscope.core import InputError
from frothscope.simulate import LOOKS, Camera, Dirt, Foam, Scene, Scraper, write_video

CLEAN = Camera(noise=0, vignette=0, uneven=0)


def small_scene(**settings):
    return Scene((160, 120), **({"foam": Foam(diameter_px=20), "camera": CLEAN} | settings))


def test_the_seed_and_the_time_alone_decide_a_picture():
    first, again, other = (small_scene(seed=seed, camera=Camera()) for seed in (1, 1, 2))
    first.rgb(5.0)
    assert np.array_equal(first.rgb(0.2), again.rgb(0.2))
    assert not np.array_equal(first.rgb(0.2), other.rgb(0.2))


@pytest.mark.parametrize("start_s", [0, 3, 86_400])
def test_picture_and_labels_move_at_the_stated_velocity(start_s):
    scene = small_scene(velocity_px_s=(7, -4), burst_pct_s=0)
    before, after = scene.rgb(start_s), scene.rgb(start_s + 1)
    assert np.array_equal(before[14:-10, 10:-17], after[10:-14, 17:-10])
    assert np.array_equal(scene.labels(start_s)[4:, :-7], scene.labels(start_s + 1)[:-4, 7:])


def test_steps_of_a_fraction_of_a_pixel_are_true():
    scene = small_scene(velocity_px_s=(0.3, -0.6), burst_pct_s=0)
    before, after = (scene.rgb(t)[10:-10, 10:-10, 1].astype(np.float32) for t in (0, 1))
    _, warp = cv2.findTransformECC(
        before, after, np.eye(2, 3, dtype=np.float32), cv2.MOTION_TRANSLATION
    )
    assert warp[:, 2] == pytest.approx([0.3, -0.6], abs=0.03)


def test_burst_share_is_the_area_whose_bubbles_changed():
    scene = small_scene(velocity_px_s=(0, 0), burst_pct_s=30)
    changed = scene.labels(1.0) != scene.labels(1.3)
    assert changed.mean() > 0.02
    assert scene.burst_share(1.0, 1.3) == pytest.approx(changed.mean())
    difference = np.abs(scene.rgb(1.0).astype(int) - scene.rgb(1.3)).max(axis=2)
    assert difference[changed].mean() > 15
    assert np.median(difference[~changed]) == 0


def test_bursts_keep_their_rate_for_ever():
    scene = small_scene(burst_pct_s=12)
    assert 100 * scene.burst_share(5000, 5100) / 100 == pytest.approx(12, rel=0.1)


def test_true_d32_agrees_with_the_labels():
    scene = Scene((480, 360), foam=Foam(diameter_px=14))
    areas = np.bincount(scene.labels(0.5).ravel())[1:]
    diameters = 2 * np.sqrt(areas / np.pi)
    assert scene.d32_px(0.5) == pytest.approx(np.average(diameters, weights=areas), rel=0.04)


def test_a_fixture_stays_still_and_holds_no_bubbles():
    scene = small_scene(camera=Camera(noise=0, fixture="port"))
    still = (scene.rgb(0) == scene.rgb(1)).all(axis=2) & (scene.rgb(0) == scene.rgb(2)).all(axis=2)
    assert still.mean() > 0.1
    assert (scene.labels(1)[still] == 0).mean() > 0.95


def test_the_shutter_blurs_along_the_motion_only():
    def roughness(shutter_s, axis):
        grey = small_scene(velocity_px_s=(0, 200), shutter_s=shutter_s).rgb(0)[..., 1]
        return np.abs(np.diff(grey.astype(float), axis=axis)).mean()

    along, across = (roughness(0.04, axis) / roughness(0, axis) for axis in (0, 1))
    assert along < 0.7 * across


def test_looks_have_their_brightness():
    means = {name: small_scene(look=name).rgb(0).mean() for name in LOOKS}
    assert means["coal"] < means["metallic"] < means["pale"]


@pytest.mark.parametrize(
    "settings", [{"look": "tartan"}, {"burst_pct_s": -1}, {"camera": Camera(fixture="door")}]
)
def test_impossible_scenes_are_refused(settings):
    with pytest.raises(InputError):
        small_scene(**settings)


def test_a_video_keeps_its_frames_times_and_colours(tmp_path):
    colours = [(200, 40, 40), (30, 180, 60), (20, 50, 220)]
    frames = (np.full((32, 48, 3), colour, np.uint8) for colour in colours)
    with av.open(write_video(tmp_path / "colours.mp4", frames, fps=12.5)) as container:
        read = list(container.decode(video=0))
    assert [frame.time for frame in read] == pytest.approx([0, 0.08, 0.16])
    assert {frame.colorspace for frame in read} == {1}
    for frame, (red, green, blue) in zip(read, colours, strict=True):
        luma = 16 + 219 * (0.2126 * red + 0.7152 * green + 0.0722 * blue) / 255
        assert frame.to_ndarray()[:32].mean() == pytest.approx(luma, abs=1.5)


@pytest.mark.parametrize("frames", [[], [np.zeros((31, 48, 3), np.uint8)]])
def test_a_video_that_cannot_be_made_leaves_no_file(tmp_path, frames):
    with pytest.raises(InputError):
        write_video(tmp_path / "bad.mp4", frames)
    assert not list(tmp_path.iterdir())


def test_a_scraper_crosses_once_in_each_period_and_hides_its_width():
    scraper = Scraper(period_s=2, crossing_s=0.5, start_s=1, width=0.25, direction_deg=0)
    bare, scraped = small_scene(), small_scene(intruders=[scraper])
    assert np.array_equal(scraped.rgb(1.6), bare.rgb(1.6))
    for time_s in (1.25, 3.25):
        changed = np.flatnonzero((scraped.rgb(time_s) != bare.rgb(time_s)).any(axis=(0, 2)))
        assert (changed[0], changed[-1]) == pytest.approx((60, 99), abs=2)
        assert not scraped.labels(time_s)[:, 60:100].any()


def test_dirt_stays_put_and_covers_its_share():
    bare, dirty = small_scene(), small_scene(intruders=[Dirt(cover=0.3, blur_px=0)])
    first, later = ((dirty.rgb(t) != bare.rgb(t)).any(axis=2) for t in (0, 1))
    assert first.mean() == pytest.approx(0.3, abs=0.01)
    assert (first != later).mean() < 0.01
