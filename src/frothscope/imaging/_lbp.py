"""Local binary patterns, in a picture and on three orthogonal planes of a clip."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.imaging._checks import checked_grey
from frothscope.imaging._kernels import lbp as kernels

POINTS = (4, 6, 8, 16)
RADII_PX = (1, 2, 3, 4)
#: By pixel type, how far below the centre an interpolated neighbour still ties with it. Each is
#: just above the rounding error of its own type, in which the interpolation is done.
_SLACK: dict[np.dtype, Any] = {
    np.dtype(np.uint8): np.float32(1e-4),
    np.dtype(np.uint16): np.float64(1e-6),
}
#: A volume is turned into floats this many rows at a time, which stay in the cache.
_STRIP_ROWS = 32


def rotation_invariant_lbp(grey: Image, *, points: int = 8, radius_px: int = 3) -> NDArray:
    """Replace each pixel by the smallest rotation of its binary pattern.

    Bit p is set where the neighbour at 360 p / `points` degrees, anticlockwise from the right,
    is at least as bright as the centre. Neighbours are interpolated bilinearly.

    Parameters
    ----------
    grey : (rows, columns) uint8
        The picture.
    points : {4, 6, 8, 16}
        Neighbours in each pattern.
    radius_px : {1, 2, 3, 4}
        Their distance from the middle.

    Returns
    -------
    (rows - 2 radius_px, columns - 2 radius_px) uint8, or uint16 for 16 points
    """
    grey = checked_grey(grey)
    shape = _centres(grey.shape, points, radius_px)
    slack = _SLACK[grey.dtype]
    offsets, weights = _neighbours(grey.shape, points, radius_px, slack.dtype)
    table = _smallest_rotations(points)
    codes = np.empty(shape, table.dtype)
    pixels = grey.ravel().astype(slack.dtype)
    kernels.code_picture(pixels, int(radius_px), offsets[0], weights[0], slack, table, codes)
    return codes


def lbp_top(volume: NDArray, *, points: int = 8, radius_px: int = 3) -> NDArray[np.float32]:
    """Describe a moving texture by histograms of binary patterns on its XY, XT and YT planes.

    The radius in time is one frame. Centres stay clear of the edges and ends, and fall into
    2 x 2 blocks. Each uniform pattern (at most two changes round the circle) has a bin, in
    ascending order, and the others share the last.

    Parameters
    ----------
    volume : (frames, rows, columns) or (frames, rows, columns, 3), uint8 or uint16
        At least three frames.
    points : {4, 6, 8, 16}
        Neighbours in each pattern.
    radius_px : {1, 2, 3, 4}
        Their distance from the middle.

    Returns
    -------
    (planes * channels * blocks * bins,) float32
        In that order, each histogram summing to one. With 8 points there are 59 bins, so 708
        values for grey and 2,124 for colour.
    """
    volume = np.asarray(volume)
    if volume.dtype not in _SLACK or volume.ndim < 3 or volume.shape[3:] not in ((), (3,)):
        raise InputError(f"Expected uint8 grey or RGB frames, not {volume.dtype} {volume.shape}.")
    if len(volume) < 3:
        raise InputError(f"LBP-TOP needs at least 3 frames, not {len(volume)}.")
    channels = [volume] if volume.ndim == 3 else list(np.moveaxis(volume, 3, 0))
    counts = np.stack([_block_counts(channel, points, radius_px) for channel in channels])
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.moveaxis(shares, 2, 0).astype(np.float32).ravel()


def lbp_bin_count(points: int) -> int:
    """Return the length of one of `lbp_top`'s histograms."""
    return points * (points - 1) + 3


def _block_counts(volume: NDArray, points: int, radius_px: int) -> NDArray[np.int64]:
    """Count one channel's codes by block, plane and bin."""
    rows, _ = _centres(volume.shape[1:], points, radius_px)
    slack, bins, radius = _SLACK[volume.dtype], _uniform_bins(points), int(radius_px)
    strip = np.empty((len(volume), _STRIP_ROWS + 2 * radius, volume.shape[2]), slack.dtype)
    offsets, weights = _neighbours(strip.shape[1:], points, radius, slack.dtype)
    counts = np.zeros((2, 2, 3, lbp_bin_count(points)), np.int64)
    for half, first, end in ((counts[0], 0, rows // 2), (counts[1], rows // 2, rows)):
        for top in range(first, end, _STRIP_ROWS):
            height = min(_STRIP_ROWS, end - top)
            strip[:, : height + 2 * radius] = volume[:, top : top + height + 2 * radius]
            kernels.count_codes(strip, height, radius, offsets, weights, slack, bins, half)
    return counts.reshape(4, 3, -1)


def _centres(shape: tuple[int, ...], points: int, radius_px: int) -> tuple[int, int]:
    """Check the settings, and return the rows and columns that have a whole circle round them."""
    if points not in POINTS or radius_px not in RADII_PX:
        raise InputError(f"points must be one of {POINTS}, and radius_px one of {RADII_PX}.")
    rows, columns = shape[0] - 2 * radius_px, shape[1] - 2 * radius_px
    if min(rows, columns) < 2:
        raise InputError(f"The picture is too small for binary patterns of radius {radius_px}.")
    return rows, columns


def _neighbours(
    shape: tuple[int, ...], points: int, radius_px: int, precision: np.dtype
) -> tuple[NDArray, NDArray]:
    """Return flat offsets and weights of the pixels round each neighbour: (plane, neighbour, 4)."""
    angles = 2 * np.pi * np.arange(points) / points
    cos, sin = np.cos(angles), np.sin(angles)
    x, y = radius_px * cos, -radius_px * sin
    places = np.round([[y, x], [sin, x], [cos, y]], 12)
    frame, row = shape[0] * shape[1], shape[1]
    strides = np.array([[row, 1], [frame, 1], [frame, row]])[..., None, None]
    # Ceiling rather than floor + 1: a neighbour on the edge must not reach past it.
    corners = np.stack([np.floor(places), np.ceil(places)], axis=-1).astype(np.int64) * strides
    shares = np.stack([1 - places % 1, places % 1], axis=-1)
    offsets = corners[:, 0, :, :, None] + corners[:, 1, :, None, :]
    weights = shares[:, 0, :, :, None] * shares[:, 1, :, None, :]
    return offsets.reshape(3, points, 4), weights.reshape(3, points, 4).astype(precision)


def _rotated(codes: NDArray, points: int, steps: int) -> NDArray:
    return (codes >> steps | codes << (points - steps)) % 2**points


@cache
def _smallest_rotations(points: int) -> NDArray:
    codes = np.arange(2**points)
    smallest = np.min([_rotated(codes, points, steps) for steps in range(points)], axis=0)
    return smallest.astype(np.min_scalar_type(codes[-1]))


@cache
def _uniform_bins(points: int) -> NDArray[np.uint8]:
    codes = np.arange(2**points)
    uniform = np.bitwise_count(codes ^ _rotated(codes, points, 1)) <= 2
    return np.where(uniform, uniform.cumsum() - 1, uniform.sum()).astype(np.uint8)
