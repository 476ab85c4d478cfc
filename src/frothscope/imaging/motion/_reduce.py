"""The small copies of a picture on which motion is measured."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.imaging.motion._kernels import squared_slopes

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Vectors = NDArray[np.float64]

_WORKING_AREA_PX = 256 * 192
_LEAST_SIDE_PX = 32


def halved(image: NDArray[np.uint8], *, area_px: int) -> NDArray[np.uint8]:
    """Return a large picture on its way to `shrink`, by the quickest steps that do no harm."""
    while image.size >= 16 * area_px and min(image.shape) >= 4 * _LEAST_SIDE_PX:
        rows, columns = (side // 2 for side in image.shape)
        even = image[: 2 * rows, : 2 * columns]
        image = np.asarray(cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))
    return image


def shrink(image: NDArray[np.uint8], *, area_px: int) -> Floats:
    """Return the picture with at most about `area_px` pixels, free of aliasing."""
    rows, columns = image.shape
    factor = max(1.0, min((image.size / area_px) ** 0.5, min(rows, columns) / _LEAST_SIDE_PX))
    size = round(columns / factor), round(rows / factor)
    while factor >= 2:
        image, factor = np.asarray(cv2.pyrDown(image), np.uint8), factor / 2
    smooth = cv2.GaussianBlur(image.astype(np.float32), (5, 5), 0.55 * factor)
    return np.asarray(cv2.resize(smooth, size, interpolation=cv2.INTER_LINEAR), np.float32)


def shrink_mask(mask: Mask | None, shape: tuple[int, ...], *, margin_px: int) -> Mask:
    """Return the mask at another shape, less a margin at its own edge and at the picture's."""
    inside = np.ones(shape, np.uint8)
    if mask is not None:
        inside[:] = cv2.resize(mask.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST)
    square = np.ones((2 * margin_px + 1,) * 2, np.uint8)
    return cv2.erode(inside, square, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)) > 0


def local_mean(image: NDArray[np.generic], side_px: int) -> Floats:
    return np.asarray(cv2.boxFilter(np.asarray(image, np.float32), -1, (side_px, side_px)))


def quantile(values: NDArray[np.generic], share: float) -> float:
    """Return the nearest-rank quantile, in a tenth of the time that NumPy takes on small arrays."""
    rank = round(share * (values.size - 1))
    return float(np.partition(values, rank, axis=None)[rank])


def gradient_energy(image: Floats) -> Floats:
    return local_mean(squared_slopes(image), 5)


def grown(mask: Mask, side_px: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((side_px, side_px), np.uint8)).view(bool)


@lru_cache(maxsize=32)
def pixel_grid(shape: tuple[int, ...]) -> Floats:
    """Return each pixel's own (x, y)."""
    grid = np.dstack(list(np.indices(shape[:2], np.float32)[::-1]))
    grid.flags.writeable = False
    return grid


def enlarged(blocks: NDArray, pitch_px: int, shape: tuple[int, ...]) -> Floats:
    """Interpolate values from the centres of blocks to every pixel."""
    padded = cv2.copyMakeBorder(blocks.astype(np.float32), 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    pixels = cv2.resize(padded, None, fx=pitch_px, fy=pitch_px)
    return np.asarray(pixels[: shape[0], : shape[1]], np.float32)


def read_at(image: Floats, places: NDArray, interpolation: int = cv2.INTER_LINEAR) -> Floats:
    """Return the image's values at (x, y) places; beyond its edge, the edge's."""
    return np.asarray(cv2.remap(image, places, None, interpolation, None, cv2.BORDER_REPLICATE))


def holds_at(mask: Mask, places: Floats) -> Mask:
    """Return the mask at (x, y) places; False beyond its edge."""
    return cv2.remap(mask.view(np.uint8), places, None, cv2.INTER_NEAREST).view(bool)


@dataclass(frozen=True, eq=False)
class Reduced:
    """A picture made ready for `match`. `reduce_picture` builds it."""

    #: Picture pixels per working pixel, in x and y.
    scale: NDArray[np.float64]
    #: Brightness at the working size.
    smooth: Floats
    #: `smooth` without its shading.
    detail: Floats
    energy: Floats
    inside: Mask
    #: For the search: even in contrast, so that highlights do not outvote the rest.
    coarse: Floats
    #: Working pixels per pixel of `coarse`.
    coarse_step: int

    def within(self, part: Mask) -> "Reduced":
        """Return the picture with only `part` to be measured, less the rim that filters smear."""
        return replace(self, inside=self.inside & ~grown(~part, 11))


def reduce_picture(luma: NDArray[np.uint8], *, mask: Mask | None = None) -> Reduced:
    """Prepare a picture for `match`.

    Parameters
    ----------
    luma : ndarray of shape (rows, columns)
    mask : ndarray of the same shape, optional
        The pixels to measure.
    """
    smooth = shrink(halved(luma, area_px=_WORKING_AREA_PX), area_px=_WORKING_AREA_PX)
    step = 2 if smooth.size > _WORKING_AREA_PX / 4 and min(smooth.shape) >= 64 else 1
    coarse = np.asarray(cv2.pyrDown(smooth), np.float32) if step == 2 else smooth
    coarse = coarse - local_mean(coarse, 7)
    power = local_mean(coarse * coarse, 7)
    return Reduced(
        scale=np.divide(luma.shape, smooth.shape)[::-1],
        smooth=smooth,
        detail=smooth - local_mean(smooth, 9),
        energy=gradient_energy(smooth),
        inside=shrink_mask(mask, smooth.shape, margin_px=3),
        coarse=coarse / np.sqrt(power + np.float32(0.05 * cv2.mean(power)[0] + 0.01)),
        coarse_step=step,
    )
