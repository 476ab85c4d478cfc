"""The non-subsampled shearlet transform, on the Fourier grid."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike, NDArray

from frothscope.core import InputError

#: Wedges in each level, finest first.
DIRECTIONS = (16, 8, 8)
#: How far the pyramid's filters reach. The transform is periodic, so pad a picture by this much.
NSST_REACH_PX = 54

# The "maxflat" pyramid filters, as polynomials in a half-band filter's response.
_Q = 2**0.5
_ANALYSIS_LOW = (0, 2 * _Q - 1, 2 - 2 * _Q)
_ANALYSIS_HIGH = (1, 3 - 2 * _Q, 10 * _Q - 16, 12 - 8 * _Q)
_SYNTHESIS_LOW = (0, 6 * _Q - 7, 20 - 14 * _Q, 8 * _Q - 12)
_SYNTHESIS_HIGH = (1, 2 * _Q - 3, 2 - 2 * _Q)
#: Larger pictures' windows would hold too much memory to keep.
_MAX_CACHED_PX2 = 600 * 600

_Shape = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Shearlets:
    """A picture's bands, all of its own size."""

    #: (rows, columns). It keeps the picture's mean.
    low: NDArray
    #: One (directions, rows, columns) array for each level, finest first.
    details: tuple[NDArray, ...]


def nsst(picture: ArrayLike, *, directions: tuple[int, ...] = DIRECTIONS) -> Shearlets:
    """Split a picture by scale, with an à trous pyramid, and by direction, with Meyer windows.

    The picture is taken as periodic. The bands do not conserve energy.

    Parameters
    ----------
    picture : (rows, columns)
        float32 stays float32; anything else is transformed in float64.
    directions : tuple of int
        How many wedges, equally spaced in slope, each level has; finest first.
    """
    from scipy import fft

    picture = _checked(picture)
    if not directions or min(directions) < 2:
        raise InputError(f"Each level needs at least 2 directions, not {directions}.")
    shape, spectrum = picture.shape, fft.rfft2(picture)
    windows = _cached_windows if picture.size <= _MAX_CACHED_PX2 else _windows
    details = []
    for level, count in enumerate(directions):
        detail = spectrum * _response(_ANALYSIS_HIGH, picture, level)
        wedges = np.empty((count, *shape), picture.dtype)
        for wedge, window in zip(wedges, windows(shape, count, picture.dtype), strict=True):
            wedge[:] = fft.irfft2(detail * window, shape)
        details.append(wedges)
        spectrum *= _response(_ANALYSIS_LOW, picture, level)
    return Shearlets(fft.irfft2(spectrum, shape), tuple(details))


def nsst_low(picture: ArrayLike) -> NDArray:
    """Return `nsst(picture).low`, without the cost of the other bands."""
    from scipy import fft

    picture = _checked(picture)
    spectrum = fft.rfft2(picture)
    for level in range(len(DIRECTIONS)):
        spectrum *= _response(_ANALYSIS_LOW, picture, level)
    return fft.irfft2(spectrum, picture.shape)


def inverse_nsst(bands: Shearlets) -> NDArray:
    """Rebuild the picture from its bands, exactly but for rounding."""
    from scipy import fft

    low = _checked(bands.low)
    if any(np.shape(wedges)[1:] != low.shape for wedges in bands.details):
        raise InputError(f"Every band must have the low band's shape, {low.shape}.")
    spectrum = fft.rfft2(low)
    for level, wedges in reversed(list(enumerate(bands.details))):
        spectrum *= _response(_SYNTHESIS_LOW, low, level)
        spectrum += _response(_SYNTHESIS_HIGH, low, level) * fft.rfft2(np.sum(wedges, axis=0))
    return fft.irfft2(spectrum, low.shape)


def _checked(picture: ArrayLike) -> NDArray:
    array = np.asarray(picture)
    if array.dtype.kind not in "iuf" or array.ndim != 2 or not array.size:
        raise InputError(f"Expected a grey picture of numbers, not {array.dtype} {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError("The picture holds values that are not finite.")
    return array if array.dtype == np.float32 else array.astype(np.float64)


def _response(polynomial: tuple[float, ...], picture: NDArray, level: int) -> NDArray:
    """Return a pyramid filter on the picture's half spectrum, with 2**level between its taps."""
    compute = _cached_filter if picture.size <= _MAX_CACHED_PX2 else _filter
    return compute(polynomial, picture.shape, picture.dtype, level)


def _filter(
    polynomial: tuple[float, ...], shape: _Shape, precision: np.dtype, level: int
) -> NDArray:
    def half_band(frequencies: NDArray) -> NDArray:
        angles = 2 * np.pi * 2**level * frequencies
        return (1 / 2 + 9 / 16 * np.cos(angles) - 1 / 16 * np.cos(3 * angles)).astype(precision)

    rows, columns = shape
    product = np.outer(half_band(np.fft.fftfreq(rows)), half_band(np.fft.rfftfreq(columns)))
    return np.asarray(polyval(product, np.array(polynomial, precision)))


def _windows(shape: _Shape, count: int, precision: np.dtype) -> list[NDArray]:
    """Return Meyer windows, which sum to one, on the half spectrum."""
    wy, wx = np.fft.fftfreq(shape[0])[:, None], np.fft.fftfreq(shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        pseudo_angles = np.nan_to_num(np.where(abs(wy) <= abs(wx), 1 + wy / wx, 3 - wx / wy))
    windows = []
    for wedge in range(count):
        distances = abs((pseudo_angles * count / 4 - wedge - 0.5 + count / 2) % count - count / 2)
        z = np.clip(3 * distances - 1, 0, 1)
        window = np.cos(np.pi / 2 * polyval(z, (0, 0, 0, 0, 35, -84, 70, -20))) ** 2
        # Without this symmetry the Nyquist row of an even-sized picture would come out complex.
        window = (window + np.roll(window[::-1, ::-1], 1, axis=(0, 1))) / 2
        windows.append(window[:, : shape[1] // 2 + 1].astype(precision))
    return windows


_cached_filter = lru_cache(maxsize=12)(_filter)
_cached_windows = lru_cache(maxsize=4)(_windows)
