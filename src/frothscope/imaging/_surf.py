"""SURF keypoints, which no OpenCV wheel offers."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.imaging._checks import Mask, checked_grey, checked_mask
from frothscope.imaging._kernels import surf as kernels

OCTAVES = 3
_AROUND = np.arange(-1, 2)
_SAMPLE_WEIGHTS = np.exp(-((np.arange(20) - 9.5) ** 2) / (2 * 3.3**2))


@dataclass(frozen=True, eq=False)
class SurfFeatures:
    """Blobs and their descriptors, strongest first."""

    #: (n, 2) of x and y.
    points_px: NDArray[np.float64]
    #: About 0.7 of a Gaussian blob's standard deviation.
    scales_px: NDArray[np.float64]
    #: 0 is right, 90 is down.
    angles_deg: NDArray[np.float64]
    #: (n, 64), each of unit length.
    descriptors: NDArray[np.float32]


def surf(
    grey: Image,
    *,
    upright: bool = False,
    threshold: float = 100,
    max_points: int = 1024,
    mask: Mask | None = None,
) -> SurfFeatures:
    """Find and describe blobs by Speeded-Up Robust Features, over three octaves.

    Patents on SURF may still be in force in some countries.

    Parameters
    ----------
    grey : (rows, columns) uint8
        The picture.
    upright : bool
        Give every point the angle 0. With a fixed camera, more points then match.
    threshold : float
        Least determinant of the Hessian, whose box filters are divided by the area of a lobe.
    max_points : int
        How many of the strongest to keep.
    mask : (rows, columns) bool, optional
        Where points may lie.
    """
    grey = checked_grey(grey)
    inside = checked_mask(mask, grey)
    if not (threshold >= 0 and max_points >= 1):
        raise InputError("threshold must be at least 0, and max_points at least 1.")
    sums = cv2.integral(grey, sdepth=cv2.CV_64F)
    blobs = np.concatenate([_blobs(sums, octave, threshold) for octave in range(OCTAVES)])
    margins = (11 if upright else 15) * blobs[:, 2:3] + 2
    far_corner = np.subtract(grey.shape[::-1], 1)
    blobs = blobs[((blobs[:, :2] >= margins) & (blobs[:, :2] <= far_corner - margins)).all(axis=1)]
    if inside is not None:
        columns, rows = np.rint(blobs[:, :2]).astype(int).T
        blobs = blobs[inside[rows, columns] > 0]
    blobs = blobs[np.argsort(-blobs[:, 3], kind="stable")[:max_points]]

    points, scales = blobs[:, :2].copy(), blobs[:, 2].copy()
    angles, descriptors = np.zeros(len(blobs)), np.zeros((len(blobs), 64))
    if not upright:
        kernels.orient(sums, points, scales, angles)
    kernels.describe(sums, points, scales, angles, _SAMPLE_WEIGHTS, descriptors)
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True).clip(1e-12)
    return SurfFeatures(points, scales, np.degrees(angles), descriptors.astype(np.float32))


def _blobs(sums: NDArray, octave: int, threshold: float) -> NDArray[np.float64]:
    """Return rows of (x, y, scale, response) for one octave's maxima."""
    step = 2**octave
    sizes = 3 * (2 * step * np.arange(1, 5) + 1)
    # Where a filter does not fit, its response outdoes every neighbour and rules it out.
    responses = np.full((4, *sums[:-1:step, :-1:step].shape), np.inf, np.float32)
    for size, response in zip(sizes, responses, strict=True):
        kernels.hessian_response(sums, size, step, response)
    nearby = np.stack([cv2.dilate(response, np.ones((3, 3), np.uint8)) for response in responses])
    highest = np.maximum(np.maximum(nearby[:2], nearby[1:3]), nearby[2:])
    maxima = (responses[1:3] == highest) & (highest > threshold) & (highest < np.inf)
    layers, rows, columns = np.unravel_index(np.flatnonzero(maxima), maxima.shape)
    layers = layers + 1

    centres = np.stack([layers, rows, columns], axis=1)
    around = np.stack(np.meshgrid(_AROUND, _AROUND, _AROUND, indexing="ij"), axis=-1)
    cubes = responses[tuple(np.moveaxis(centres[:, None, None, None] + around, -1, 0))]
    offsets = _vertices(cubes.astype(np.float64))
    layer, y, x = (centres + offsets).T
    scales = 1.2 / 9 * (sizes[0] + 6 * step * layer)
    blobs = np.stack([x * step, y * step, scales, cubes[:, 1, 1, 1]], axis=1)
    return blobs[(np.abs(offsets) <= 1).all(axis=1)]


def _vertices(cubes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the offset of the vertex of each 3 x 3 x 3 cube's quadric; NaN where it has none."""

    def at(offset: NDArray) -> NDArray:
        return cubes[:, *(offset + 1)]

    axes = np.eye(3, dtype=int)
    gradients = np.stack([at(a) - at(-a) for a in axes], axis=1) / 2
    hessians = np.empty((len(cubes), 3, 3))
    for i, a in enumerate(axes):
        hessians[:, i, i] = at(a) + at(-a) - 2 * at(0 * a)
        for j, b in enumerate(axes[:i]):
            mixed = (at(a + b) + at(-a - b) - at(a - b) - at(b - a)) / 4
            hessians[:, i, j] = hessians[:, j, i] = mixed
    regular = np.linalg.det(hessians) != 0
    offsets = np.full((len(cubes), 3), np.nan)
    offsets[regular] = -np.linalg.solve(hessians[regular], gradients[regular, :, None])[..., 0]
    return offsets
