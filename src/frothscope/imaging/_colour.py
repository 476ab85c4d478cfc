"""Colour and brightness statistics."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image
from frothscope.imaging._checks import Mask, checked_grey, checked_mask, checked_rgb
from frothscope.imaging._kernels.colour import colour_sums

_SRGB = np.arange(256, dtype=np.float32) / 255
_LINEAR_LIGHT = np.where(_SRGB > 0.04045, ((_SRGB + 0.055) / 1.055) ** 2.4, _SRGB / 12.92)
_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)


@dataclass(frozen=True)
class ColourMeans:
    """Means over pixels. Red, green, blue and intensity run to 255, saturation to 1."""

    red: float
    green: float
    blue: float
    hue_deg: float
    saturation: float
    intensity: float


@dataclass(frozen=True)
class HistogramMoments:
    """Population moments of the grey levels."""

    mean: float
    #: The lowest level at or below which half of the pixels lie.
    median: float
    variance: float
    skewness: float
    #: Excess kurtosis: 0 for a normal distribution.
    kurtosis: float


def colour_means(rgb: Image, *, mask: Mask | None = None) -> ColourMeans:
    """Average RGB and HSI (ash paper, equation 5) over every pixel, or those in `mask`.

    Grey pixels have hue 0. The hue's mean is arithmetic, as in the paper, so a mixture of reds
    on both sides of 0 averages to cyan; `circular_hue_deg` does not do that.
    """
    pixels = _pixels(rgb, mask)
    sums = colour_sums(pixels.ravel(), _hues_deg())
    red, green, blue, hue_deg, saturation = (sums / len(pixels)).tolist()
    return ColourMeans(red, green, blue, hue_deg, saturation, (red + green + blue) / 3)


def histogram_moments(grey: Image, *, mask: Mask | None = None) -> HistogramMoments:
    """Describe the grey histogram. A flat picture has skewness and kurtosis 0."""
    grey = checked_grey(grey)
    histogram = cv2.calcHist([grey], [0], checked_mask(mask, grey), [256], [0, 256])
    counts, levels = histogram.ravel().astype(np.float64), np.arange(256)
    total = counts.sum()
    mean = counts @ levels / total
    median = np.searchsorted(counts.cumsum(), total / 2)
    variance, third, fourth = counts @ np.vander(levels - mean, 5, True)[:, 2:] / total
    shape = (third / variance**1.5, fourth / variance**2 - 3) if variance else (0, 0)
    return HistogramMoments(*map(float, (mean, median, variance, *shape)))


def circular_hue_deg(rgb: Image, *, mask: Mask | None = None) -> float:
    """Average the HSI hue round its circle, weighted by saturation. Pure grey gives 0."""
    red, green, blue = np.ascontiguousarray(_pixels(rgb, mask).T, np.float32)
    x, y = _chroma_plane(red - green, blue - green)
    total = red + green + blue
    saturated = total - 3 * np.minimum(np.minimum(red, green), blue)
    weights = saturated / np.maximum(total * np.sqrt(x * x + y * y), 1)
    return float(np.degrees(np.arctan2((weights * y).sum(), (weights * x).sum()))) % 360


def lab_means(rgb: Image, *, mask: Mask | None = None) -> tuple[float, float, float]:
    """Average CIELAB L*, a* and b*, taking the picture as sRGB under D65."""
    # OpenCV's own conversion is off by up to 0.4, which is much of a grey froth's colour.
    linear = cv2.LUT(_pixels(rgb, mask)[None], _LINEAR_LIGHT)
    xyz = cv2.transform(linear, _TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True))
    compressed = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz / (3 * (6 / 29) ** 2) + 4 / 29)
    x, y, z, _ = cv2.mean(compressed)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def _pixels(rgb: Image, mask: Mask | None) -> Image:
    """Return the chosen pixels as (n, 3)."""
    rgb = checked_rgb(rgb)
    inside = checked_mask(mask, rgb)
    pixels = rgb.reshape(-1, 3)
    return pixels if inside is None else pixels.compress(inside.ravel().view(bool), axis=0)


def _chroma_plane(red_excess: NDArray, blue_excess: NDArray) -> tuple[NDArray, NDArray]:
    """Return x and y from R - G and B - G. Their angle equals the arccosine form of the hue."""
    return 2 * red_excess - blue_excess, 3**0.5 * (0 - blue_excess)


@cache
def _hues_deg() -> NDArray[np.float32]:
    excess = np.arange(-255, 256, dtype=np.float32)
    x, y = _chroma_plane(excess[:, None], excess)
    return (np.degrees(np.arctan2(y, x)) % 360).ravel()
