"""The non-subsampled shearlet transform, on the Fourier grid."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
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
_Polynomials = tuple[tuple[float, ...], ...]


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
    picture = _checked(picture)
    if not directions or min(directions) < 2:
        raise InputError(f"Each level needs at least 2 directions, not {directions}.")
    spectrum, details = _spectrum(picture), []
    for level, count in enumerate(directions):
        wedges = np.empty((count + count % 2, *picture.shape), picture.dtype)
        for index, pair in enumerate(_wedge_pairs(spectrum, level, count)):
            wedges[2 * index : 2 * index + 2] = np.moveaxis(pair, 2, 0)
        details.append(wedges[:count])
    return Shearlets(_low_band(spectrum, len(directions)), tuple(details))


def nsst_low(picture: ArrayLike) -> NDArray:
    """Return `nsst(picture).low`, without the cost of the other bands."""
    return _low_band(_spectrum(_checked(picture)), len(DIRECTIONS))


def nsst_energies(picture: ArrayLike) -> NDArray:
    """Return the root sum of squares of each level of `nsst(picture).details`, finest first."""
    picture = _checked(picture)
    spectrum, energies = _spectrum(picture), []
    for level, count in enumerate(DIRECTIONS):
        squares = np.zeros((*picture.shape, 2), picture.dtype)
        for pair in _wedge_pairs(spectrum, level, count):
            cv2.accumulateSquare(pair, squares)
        energies.append(squares[..., 0] + squares[..., 1])
    return np.sqrt(energies)


def inverse_nsst(bands: Shearlets) -> NDArray:
    """Rebuild the picture from its bands, exactly but for rounding."""
    low = _checked(bands.low)
    if any(np.shape(wedges)[1:] != low.shape for wedges in bands.details):
        raise InputError(f"Every band must have the low band's shape, {low.shape}.")
    spectrum = _spectrum(low)
    for level, wedges in reversed(list(enumerate(bands.details))):
        detail = _spectrum(np.sum(wedges, axis=0, dtype=low.dtype))
        spectrum *= _response(spectrum, (_SYNTHESIS_LOW,), level)
        spectrum += _response(spectrum, (_SYNTHESIS_HIGH,), level) * detail
    return _inverse(spectrum)[..., 0].copy()


def _wedge_pairs(spectrum: NDArray, level: int, count: int) -> Iterator[NDArray]:
    """Yield a level's wedges as (rows, columns, 2): one complex transform gives two of them."""
    detail = spectrum * _response(spectrum, (_ANALYSIS_LOW,) * level + (_ANALYSIS_HIGH,))
    compute = _cached_windows if spectrum.size <= _MAX_CACHED_PX2 else _windows
    for windows in compute(spectrum.shape, count, spectrum.dtype):
        yield _inverse(detail * windows)


def _low_band(spectrum: NDArray, levels: int) -> NDArray:
    return _inverse(spectrum * _response(spectrum, (_ANALYSIS_LOW,) * levels))[..., 0].copy()


def _spectrum(picture: NDArray) -> NDArray:
    parts = np.asarray(cv2.dft(picture, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE))
    return parts.view(np.result_type(parts, np.complex64))[..., 0]


def _inverse(spectrum: NDArray) -> NDArray:
    """Return the real and imaginary parts of a spectrum's picture, on a last axis."""
    return cv2.idft(spectrum[..., None].view(spectrum.real.dtype))


def _checked(picture: ArrayLike) -> NDArray:
    array = np.asarray(picture)
    if array.dtype.kind not in "iuf" or array.ndim != 2 or not array.size:
        raise InputError(f"Expected a grey picture of numbers, not {array.dtype} {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError("The picture holds values that are not finite.")
    return array if array.dtype == np.float32 else array.astype(np.float64)


def _response(spectrum: NDArray, polynomials: _Polynomials, first_level: int = 0) -> NDArray:
    """Return the product of one pyramid filter for each level, on the spectrum's grid."""
    compute = _cached_filter if spectrum.size <= _MAX_CACHED_PX2 else _filter
    return compute(spectrum.shape, polynomials, first_level, spectrum.dtype)


def _filter(
    shape: _Shape, polynomials: _Polynomials, first_level: int, precision: np.dtype
) -> NDArray:
    product = np.ones(shape)
    for level, polynomial in enumerate(polynomials, first_level):
        angles = (2 * np.pi * 2**level * np.fft.fftfreq(side) for side in shape)
        down, across = (1 / 2 + 9 / 16 * np.cos(a) - 1 / 16 * np.cos(3 * a) for a in angles)
        product *= polyval(np.outer(down, across), polynomial)
    return product.astype(precision)


def _windows(shape: _Shape, count: int, precision: np.dtype) -> list[NDArray]:
    """Return Meyer windows, which sum to one, in pairs: as real and imaginary parts."""
    wy, wx = np.fft.fftfreq(shape[0])[:, None], np.fft.fftfreq(shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        pseudo_angles = np.nan_to_num(np.where(abs(wy) <= abs(wx), 1 + wy / wx, 3 - wx / wy))
    pairs = [np.zeros(shape, precision) for _ in range(0, count, 2)]
    for wedge in range(count):
        distances = abs((pseudo_angles * count / 4 - wedge - 0.5 + count / 2) % count - count / 2)
        z = np.clip(3 * distances - 1, 0, 1)
        window = np.cos(np.pi / 2 * polyval(z, (0, 0, 0, 0, 35, -84, 70, -20))) ** 2
        # Without this symmetry the Nyquist row of an even-sized picture would come out complex.
        window = (window + np.roll(window[::-1, ::-1], 1, axis=(0, 1))) / 2
        pairs[wedge // 2] += 1j * window if wedge % 2 else window
    return pairs


_cached_filter = lru_cache(maxsize=10)(_filter)
_cached_windows = lru_cache(maxsize=4)(_windows)
