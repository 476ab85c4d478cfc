"""The ash paper's froth speed: keypoints, FLANN, RANSAC and Lucas-Kanade."""

import math
from dataclasses import dataclass, field
from typing import Literal, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.imaging._checks import Mask, checked_grey, checked_mask
from frothscope.imaging._kernels.bits import two_nearest
from frothscope.imaging._kernels.tracking import WINDOW_PX, track
from frothscope.imaging._surf import surf

Detector = Literal["orb", "sift", "surf", "upright-surf"]

MAX_POINTS = 1024
MAX_CORNERS = 512
#: Larger pictures are searched at a whole fraction of their size, with at least this many pixels.
#: ORB has one patch size, and on froth a patch matches only once it spans a few bubbles.
SEARCH_AREA_PX2 = 384 * 384
ORB_SEARCH_AREA_PX2 = 224 * 224
MATCH_RATIO = 0.75
#: Froth shears as it flows. A tolerance that does not grow with the picture keeps one patch of
#: it, whose speed is not that of the whole.
TOLERANCE_SHARE = 0.015
MIN_TOLERANCE_PX = 3.0
MIN_INLIERS = 8
#: Froth cannot grow or turn by more than this share between frames; chance matches can.
MAX_DISTORTION = 0.25


@dataclass(frozen=True, eq=False)
class Keypoints:
    """Distinctive places in one picture."""

    detector: Detector
    #: (n, 2) of x and y in the full picture.
    points_px: NDArray[np.float32]
    #: One row for each point.
    descriptors: NDArray


@dataclass(frozen=True)
class KeypointMotion:
    """How the froth moved between two pictures."""

    #: Mean displacement, to the right and down.
    shift_px: tuple[float, float]
    #: Mean length of the displacements.
    distance_px: float
    #: How many points agree, and were followed.
    inliers: int
    #: (inliers, 2, 2): each one's x and y, before and after.
    tracks_px: NDArray[np.float32] = field(compare=False, repr=False)


def detect_keypoints(
    grey: Image, *, detector: Detector = "orb", mask: Mask | None = None
) -> Keypoints:
    """Find and describe the strongest keypoints, on a reduced copy if the picture is large.

    Parameters
    ----------
    grey : (rows, columns) uint8
    detector : {"orb", "sift", "surf", "upright-surf"}
        The ash paper's is SURF, on which patents may still be in force. ORB is used upright,
        since a fixed camera's froth hardly turns between frames.
    mask : (rows, columns) bool, optional
        Where points may lie.
    """
    grey = checked_grey(grey)
    inside = checked_mask(mask, grey)
    if detector not in get_args(Detector):
        raise InputError(f"detector must be one of {get_args(Detector)}, not {detector!r}.")
    area_px2 = ORB_SEARCH_AREA_PX2 if detector == "orb" else SEARCH_AREA_PX2
    reduction = max(1, min(math.isqrt(grey.size // area_px2), *grey.shape))
    rows, columns = (side // reduction for side in grey.shape)
    whole_blocks = grey[: rows * reduction, : columns * reduction]
    small = cv2.resize(whole_blocks, (columns, rows), interpolation=cv2.INTER_AREA)
    # The detectors' thresholds are in grey levels, of which dark or fine froth spans few.
    cv2.normalize(small, small, 0, 255, cv2.NORM_MINMAX)
    if inside is not None:
        inside = inside[reduction // 2 :: reduction, reduction // 2 :: reduction][:rows, :columns]
    points, descriptors = _search(np.asarray(small), detector, inside)
    points_px = ((points + 0.5) * reduction - 0.5).astype(np.float32)
    return Keypoints(detector, points_px, descriptors)


def keypoint_motion(
    before_grey: Image, before_keypoints: Keypoints, after_grey: Image, after_keypoints: Keypoints
) -> KeypointMotion | None:
    """Measure the motion between two pictures from their keypoints.

    Descriptors are matched under a ratio test, and RANSAC keeps the matches that agree on one
    similarity transform. Lucas-Kanade starts at each of those and finishes at full resolution.
    The same pictures always give the same answer.

    Returns
    -------
    KeypointMotion or None
        None if fewer than eight points agree.
    """
    before_grey, after_grey = checked_grey(before_grey), checked_grey(after_grey)
    if before_grey.shape != after_grey.shape:
        raise InputError(f"The pictures differ in size: {before_grey.shape}, {after_grey.shape}.")
    if before_keypoints.detector != after_keypoints.detector:
        raise InputError("The two sets of keypoints come from different detectors.")
    tolerance_px = max(MIN_TOLERANCE_PX, TOLERANCE_SHARE * math.sqrt(before_grey.size))
    starts, ends = _consensus(*_match(before_keypoints, after_keypoints), tolerance_px)
    if len(starts) < MIN_INLIERS:
        return None
    # The coarsest level must see a match's error as a pixel or two, or fine froth misleads it.
    halvings = max(2, int(math.log2(tolerance_px)))
    tracked, found = _lucas_kanade(before_grey, after_grey, starts, ends, halvings)
    followed = found & (np.hypot(*(tracked - ends).T) <= tolerance_px)
    shifts = (tracked - starts)[followed].astype(np.float64)
    if len(shifts) < MIN_INLIERS:
        return None
    dx, dy = shifts.mean(axis=0).tolist()
    tracks_px = np.stack([starts, tracked], axis=1)[followed]
    return KeypointMotion((dx, dy), float(np.hypot(*shifts.T).mean()), len(shifts), tracks_px)


def _lucas_kanade(
    before: NDArray, after: NDArray, starts: NDArray, guesses: NDArray, halvings: int
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return where each point went, and whether it was found. Halved pictures give the guesses."""
    if halvings and min(before.shape) > 2 * WINDOW_PX:
        halves = cv2.pyrDown(before), cv2.pyrDown(after), starts / 2, guesses / 2
        guesses = 2 * _lucas_kanade(*halves, halvings - 1)[0]
    ends = guesses.astype(np.float32)
    return ends, track(before, after, starts.astype(np.float32), ends)


def _search(grey: Image, detector: Detector, inside: Image | None) -> tuple[NDArray, NDArray]:
    nothing = np.empty((0, 2)), np.empty((0, 0))
    if min(grey.shape) < WINDOW_PX or (inside is not None and not inside.any()):
        return nothing
    if detector in ("surf", "upright-surf"):
        mask = None if inside is None else inside > 0
        blobs = surf(grey, upright=detector != "surf", max_points=MAX_POINTS, mask=mask)
        return blobs.points_px, blobs.descriptors
    allowed = None if inside is None else inside * 255
    if detector == "sift":
        points, descriptors = cv2.SIFT.create(MAX_POINTS).detectAndCompute(grey, allowed)
    else:
        orb = cv2.ORB.create(MAX_CORNERS, nlevels=1, edgeThreshold=16, fastThreshold=7)
        points = orb.detect(grey, allowed)
        for point in points:
            point.angle = 0
        points, descriptors = orb.compute(grey, points)
    return (np.asarray(cv2.KeyPoint.convert(points)), descriptors) if points else nothing


def _match(before: Keypoints, after: Keypoints) -> tuple[NDArray, NDArray]:
    """Return the places, before and after, of the points with one clearly best match."""
    if min(len(before.points_px), len(after.points_px)) < MIN_INLIERS:
        return np.empty((0, 2)), np.empty((0, 2))
    if before.detector == "orb":
        rows, columns = (k.descriptors.view(np.uint64).reshape(-1, 4) for k in (before, after))
        distances, nearest = two_nearest(rows, columns.T.copy())
    else:
        cv2.setRNGSeed(0)  # this thread's generator, from which FLANN grows its trees
        trees = cv2.flann.Index(after.descriptors, {"algorithm": 1, "trees": 4})
        nearest, squares = trees.knnSearch(before.descriptors, 2, params={"checks": 32})
        distances = np.sqrt(squares)
    clear = distances[:, 0] < MATCH_RATIO * distances[:, 1]
    return before.points_px[clear], after.points_px[nearest[clear, 0].astype(int)]


def _consensus(starts: NDArray, ends: NDArray, tolerance_px: float) -> tuple[NDArray, NDArray]:
    """Return the matches that agree on a plausible motion. OpenCV's RANSAC has a fixed seed."""
    if len(starts) >= MIN_INLIERS:
        model, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=tolerance_px)
        if model is not None and math.hypot(model[0, 0] - 1, model[1, 0]) <= MAX_DISTORTION:
            return starts[agree.ravel() > 0], ends[agree.ravel() > 0]
    return starts[:0], ends[:0]
