import runpy
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pandas as pd
import pytest

from frothscope.core import InputError
from frothscope.imaging import detect_keypoints, keypoint_motion, surf
from frothscope.imaging._kernels.bits import true_places, two_nearest
from frothscope.imaging._keypoints import _lucas_kanade

DETECTORS = ["orb", "sift", "surf", "upright-surf"]


def mottled(seed, shape=(240, 320), blur_px=3):
    noise = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    field = cv2.GaussianBlur(noise, (0, 0), blur_px)
    return (128 + 45 * field / field.std()).clip(0, 255).astype(np.uint8)


def warped(grey, matrix):
    return cv2.warpAffine(
        grey, np.float64(matrix), grey.shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    )


def shifted(grey, dx, dy):
    return warped(grey, [[1, 0, dx], [0, 1, dy]])


def motion_of(before, after, **options):
    keypoints = [detect_keypoints(grey, **options) for grey in (before, after)]
    return keypoint_motion(before, keypoints[0], after, keypoints[1])


@pytest.mark.parametrize("shape", [(240, 320), (85, 131), (43, 42), (23, 22)])
def test_tracking_equals_opencvs_also_at_the_border_and_on_flat_parts(shape):
    before, rng = mottled(1, shape), np.random.default_rng(0)
    before[: shape[0] // 3, : shape[1] // 3] = 90
    after = shifted(before, 3.3, -1.6)
    starts = rng.uniform(-15, np.add(shape[::-1], 15), (400, 2)).astype(np.float32)
    guesses = starts + rng.normal((3, -2), 1.5, starts.shape).astype(np.float32)
    ends, found = _lucas_kanade(before, after, starts, guesses, 3)
    expected, status, _ = cv2.calcOpticalFlowPyrLK(
        before, after, starts, guesses, maxLevel=3, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    # Rounding decides where the few points end that never settle.
    assert np.mean(found == status.ravel()) > 0.99
    assert np.quantile(abs(ends - expected)[found], 0.95) < 0.002


def test_the_two_nearest_descriptors_are_opencvs():
    before, after = np.random.default_rng(0).integers(0, 256, (2, 77, 32), np.uint8)
    after[5] = after[9] = before[0]
    expected = cv2.batchDistance(before, after, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2)
    found = two_nearest(before.view(np.uint64), after.view(np.uint64).T.copy())
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("length", [0, 1, 63, 64, 1001])
def test_true_places_are_numpys(length):
    mask = np.random.default_rng(length).random(length) < 0.6
    np.testing.assert_array_equal(true_places(mask), np.flatnonzero(mask))


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("shift", [(0, 0), (0.25, -0.5), (7.5, -3.5), (-41, 60.25)])
def test_a_known_shift_is_recovered(detector, shift):
    grey = mottled(0)
    motion = motion_of(grey, shifted(grey, *shift), detector=detector)
    assert motion.shift_px == pytest.approx(shift, abs=0.1)
    assert motion.distance_px == pytest.approx(np.hypot(*shift), abs=0.1)
    np.testing.assert_array_equal(grey, mottled(0))


def test_a_large_fine_picture_is_tracked_at_full_resolution():
    grey = mottled(1, (1501, 2003))
    motion = motion_of(grey, shifted(grey, 3.25, 7.5))
    assert motion.shift_px == pytest.approx((3.25, 7.5), abs=0.1)
    assert motion.distance_px == pytest.approx(np.hypot(3.25, 7.5), abs=0.1)


def test_a_swirl_has_distance_but_little_shift():
    grey = mottled(2)
    motion = motion_of(grey, warped(grey, cv2.getRotationMatrix2D((160, 120), 4, 1)))
    assert np.hypot(*motion.shift_px) < 1.5
    assert motion.distance_px > 5


@pytest.mark.parametrize("detector", DETECTORS)
def test_only_the_mask_is_followed(detector):
    grey = mottled(3, (480, 640))
    mask = np.broadcast_to(np.arange(640) < 200, grey.shape)
    after = np.where(np.arange(640) < 250, shifted(grey, 0, 12), grey)
    motion = motion_of(grey, after, detector=detector, mask=mask)
    assert motion.shift_px == pytest.approx((0, 12), abs=0.1)


@pytest.mark.parametrize("detector", DETECTORS)
def test_nothing_is_made_of_unrelated_flat_or_tiny_pictures(detector):
    for seed in range(4):
        assert motion_of(mottled(seed), mottled(seed + 10), detector=detector) is None
    flat = np.full((240, 320), 90, np.uint8)
    assert motion_of(mottled(0), flat, detector=detector) is None
    assert motion_of(flat, flat, detector=detector) is None
    for shape in [(1, 50), (16, 16), (24, 24)]:
        assert motion_of(mottled(0, shape), mottled(0, shape), detector=detector) is None


@pytest.mark.parametrize("detector", DETECTORS)
def test_every_call_and_thread_gives_the_same_answer(detector):
    before = mottled(4, blur_px=2)
    after = cv2.addWeighted(shifted(before, 5, 9), 0.65, mottled(5, blur_px=2), 0.35, 0)

    def attempt(seed):
        cv2.setRNGSeed(seed)
        return motion_of(before, after, detector=detector)

    with ThreadPoolExecutor(2) as pool:
        answers = {attempt(9), *pool.map(attempt, range(1, 5))}
    assert len(answers) == 1
    assert None not in answers


def test_mismatched_arguments_are_refused():
    grey = mottled(0)
    orb, sift = detect_keypoints(grey), detect_keypoints(grey, detector="sift")
    with pytest.raises(InputError, match="different detectors"):
        keypoint_motion(grey, orb, grey, sift)
    with pytest.raises(InputError, match="differ in size"):
        keypoint_motion(grey, orb, grey[1:], orb)
    with pytest.raises(InputError, match="detector must be"):
        detect_keypoints(grey, detector="akaze")
    with pytest.raises(InputError, match="max_points"):
        surf(grey, max_points=0)


def test_real_froth_moves_as_its_tracked_bubbles_do(shared_data, shared_tools):
    stock, score = (runpy.run_path(str(shared_tools / name)) for name in ("stock.py", "score.py"))
    frames = stock["frames"](str(shared_data / "tracked/tracked.mp4"), 33)
    greys = [stock["grey_of"](rgb)[80:480, 150:700] for rgb in frames]
    rows = [(n, *np.multiply(24, motion_of(*greys[n - 1 : n + 1]).shift_px)) for n in range(1, 33)]
    readings = pd.DataFrame(rows, columns=["frame", "velocity_x_px_s", "velocity_y_px_s"])
    scores = score["velocity"](readings, pd.read_csv(shared_data / "tracked/boxes.csv"))
    assert scores["error_px_per_frame"] < 2.5
    assert scores["bias"] < 0.12


@pytest.mark.parametrize("sigma_px", [3, 5, 8])
def test_surf_locates_a_blob_within_a_pixel(sigma_px):
    y, x = np.mgrid[:256, :256]
    blob = 20 + 200 * np.exp(-((x - 131.6) ** 2 + (y - 120.3) ** 2) / (2 * sigma_px**2))
    found = surf(np.rint(blob).astype(np.uint8))
    assert found.points_px[0] == pytest.approx((131.6, 120.3), abs=0.02 * sigma_px)
    assert found.scales_px[0] == pytest.approx(0.7 * sigma_px, rel=0.15)


def test_surf_turns_with_the_picture():
    grey = mottled(6, (300, 300))
    before, after = surf(grey), surf(warped(grey, cv2.getRotationMatrix2D((150, 150), -30, 1)))
    pairs = cv2.BFMatcher(crossCheck=True).match(before.descriptors, after.descriptors)
    first, second = np.transpose([(pair.queryIdx, pair.trainIdx) for pair in pairs])
    model, agree = cv2.estimateAffinePartial2D(before.points_px[first], after.points_px[second])
    assert agree.sum() > 100
    assert np.degrees(np.arctan2(model[1, 0], model[0, 0])) == pytest.approx(30, abs=0.1)
    turns_deg = (after.angles_deg[second] - before.angles_deg[first]) % 360
    assert np.median(turns_deg[agree.ravel() > 0]) == pytest.approx(30, abs=3)


@pytest.mark.parametrize("upright", [False, True])
def test_surf_descriptors_equal_sums_over_plain_slices(upright):
    grey = mottled(7)
    found = surf(grey, upright=upright, max_points=5)
    assert found.descriptors.shape == (5, 64)
    assert found.angles_deg.any() != upright
    for n, ((x, y), scale) in enumerate(zip(found.points_px, found.scales_px, strict=True)):
        turn, half = np.exp(1j * np.radians(found.angles_deg[n])), max(1, round(scale))
        cells = np.zeros((4, 4, 4))
        for j, i in np.ndindex(20, 20):
            offset = complex(i - 9.5, j - 9.5)
            place = complex(x, y) + scale * offset * turn
            row, column = int(place.imag) + 1, int(place.real) + 1
            box = grey[row - half : row + half, column - half : column + half].astype(int)
            dx, dy = box[:, half:].sum() - box[:, :half].sum(), box[half:].sum() - box[:half].sum()
            d = complex(dx, dy) / turn * np.exp(-(abs(offset) ** 2) / (2 * 3.3**2))
            cells[j // 5, i // 5] += d.real, d.imag, abs(d.real), abs(d.imag)
        expected = cells.ravel() / np.linalg.norm(cells)
        np.testing.assert_allclose(found.descriptors[n], expected, atol=1e-6)
