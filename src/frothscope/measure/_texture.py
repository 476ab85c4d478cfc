"""Texture that does not depend on the exposure.

Every value is taken at a fixed working size, from brightness order or from ratios, and after the
brightest part of the picture has been levelled off, as a longer exposure might have done.
"""

from dataclasses import astuple, dataclass, fields

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Clip, Flag, Image, Measured, Picture, Quantity, Recipe, View
from frothscope.imaging.motion import halved, shrink
from frothscope.measure._following import spread_over
from frothscope.measure._mask import FrothMask, froth_mask

REVISION = 1
VOIDED_BY = frozenset(
    {Flag.DARK, Flag.BURNT_OUT, Flag.OBSCURED, Flag.LITTLE_FROTH, Flag.WINDOW_FILM}
)
DOUBTED_BY = frozenset({Flag.BLURRED, Flag.DIRTY_WINDOW, Flag.INTERLACED, Flag.SIZE_CHANGED})

#: The values of this many pictures, spread over the clip, are averaged.
_PICTURES = 3
_WORKING_AREA_PX = 400 * 300
_LEVELLED_SHARE = 0.15
_GREY_LEVELS = 8
_PAIR_DISTANCE_PX = 2
_PATTERN_SCALES = 3
_PATTERNS = 10
_OCTAVES = 5

_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
_PATTERN_OF_CODE = np.where((np.diff(_BITS, append=_BITS[:, :1]) != 0).sum(1) <= 2, _BITS.sum(1), 9)

_Floats = NDArray[np.float32]
_Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Cooccurrence:
    """Haralick's statistics of a grey-level co-occurrence matrix."""

    contrast: float
    homogeneity: float
    energy: float
    correlation: float
    entropy: float


_QUANTITIES = (
    *(
        Quantity(
            f"texture_{field.name}",
            f"Texture {field.name}",
            f"Haralick's {field.name} of grey levels two pixels apart.",
        )
        for field in fields(Cooccurrence)
    ),
    *(
        Quantity(
            f"texture_octave_{octave}",
            f"Texture octave {octave}",
            "Contrast at one scale, from 1 (fine) to 5 (coarse).",
        )
        for octave in range(1, _OCTAVES + 1)
    ),
    *(
        Quantity(
            f"texture_lbp{scale}_{pattern}",
            f"Texture pattern {pattern}, scale {scale}",
            "Share of the pixels with one local binary pattern.",
            "of 1",
            follows_lamp_slightly=scale == 1,  # noise and compression weigh on the finest
        )
        for scale in range(1, _PATTERN_SCALES + 1)
        for pattern in range(_PATTERNS)
    ),
)


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the texture columns."""
    return _QUANTITIES if recipe.texture else ()


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Measure a few of the clip's pictures, inside its mask."""
    if not recipe.texture:
        return Measured()
    intact = [picture for picture in clip.pictures if Flag.DAMAGED not in picture.frame.flags]
    mask = froth_mask(clip, recipe)
    clear = [picture for picture in intact if mask.has_enough(picture)]
    if not clear:
        return Measured(flags=frozenset({Flag.DAMAGED}))
    values = np.mean([_texture(p, mask) for p in spread_over(clear, _PICTURES)], axis=0)
    return Measured({q.name: v for q, v in zip(_QUANTITIES, values.tolist(), strict=True)})


def cooccurrence(levels: Image, inside: _Mask, *, distance_px: int) -> Cooccurrence:
    """Return the statistics of the pairs, across and down, that lie wholly inside."""
    d = distance_px
    counts = np.zeros((_GREY_LEVELS, _GREY_LEVELS))
    for a, b in ((np.s_[:, :-d], np.s_[:, d:]), (np.s_[:-d], np.s_[d:])):
        pairs = _histogram(levels[a] * np.uint8(_GREY_LEVELS) + levels[b], inside[a] & inside[b])
        counts += pairs[: counts.size].reshape(counts.shape)
    shares = (counts + counts.T) / max(2 * counts.sum(), 1)
    i, j = np.indices(shares.shape)
    mean = (shares * i).sum()
    variance = (shares * (i - mean) ** 2).sum()
    present = shares[shares > 0]
    return Cooccurrence(
        contrast=(shares * (i - j) ** 2).sum(),
        homogeneity=(shares / (1 + (i - j) ** 2)).sum(),
        energy=np.sqrt((shares**2).sum()),
        correlation=(shares * (i - mean) * (j - mean)).sum() / variance if variance else 1.0,
        entropy=-(present * np.log(present)).sum(),
    )


def pattern_shares(image: _Floats, inside: _Mask) -> NDArray[np.float64]:
    """Return the shares of pixels with 0 to 8 brighter neighbours in one arc, then of the rest."""
    centres = image[1:-1, 1:-1] + np.float32(1e-3)  # Rounding must not pattern a flat area.
    rows, columns = centres.shape
    codes = np.zeros(centres.shape, np.uint8)
    for y, x in _RING:
        codes += codes
        codes += (image[y : y + rows, x : x + columns] > centres).view(np.uint8)
    counts = np.bincount(_PATTERN_OF_CODE, _histogram(codes, inside[1:-1, 1:-1]))
    return counts / max(counts.sum(), 1)


def _texture(picture: Picture, froth: FrothMask) -> NDArray[np.float64]:
    luma = halved(picture.luma, area_px=_WORKING_AREA_PX)
    step = max(1, min(luma.shape) // 100)
    sample = luma[::step, ::step]
    counts = _histogram(sample, froth.pixels(picture, sample.shape))
    dark, bright = (_level_at(counts, share) for share in (0.1, 1 - _LEVELLED_SHARE))
    levelled = cv2.threshold(luma, round(bright), 0, cv2.THRESH_TRUNC)[1]
    image = _at_working_size(np.asarray(levelled, np.uint8))
    inside = froth.pixels(picture, image.shape)
    if inside is None:
        inside = np.ones(image.shape, bool)
    else:
        image[~inside] = _level_at(counts, 0.5)

    statistics = cooccurrence(_ranked(image, inside), inside, distance_px=_PAIR_DISTANCE_PX)
    octaves, patterns = [], []
    for octave in range(_OCTAVES):
        if octave < _PATTERN_SCALES:
            patterns.append(pattern_shares(image, inside))
        coarser = np.asarray(cv2.pyrDown(image), np.float32)
        band = image - cv2.pyrUp(coarser, dstsize=image.shape[::-1])
        spread = cv2.meanStdDev(band, mask=inside.view(np.uint8))[1].item()
        octaves.append(spread / max(bright - dark, 1))
        image, inside = coarser, np.ascontiguousarray(inside[::2, ::2])
    return np.concatenate([astuple(statistics), octaves, *patterns])


def _at_working_size(luma: Image) -> _Floats:
    image = shrink(luma, area_px=_WORKING_AREA_PX)
    if luma.size >= _WORKING_AREA_PX:
        return image
    zoom = (_WORKING_AREA_PX / luma.size) ** 0.5
    return np.asarray(cv2.resize(image, None, fx=zoom, fy=zoom), np.float32)


def _ranked(image: _Floats, inside: _Mask) -> Image:
    """Return grey levels that each hold an equal share of the pixels."""
    low, high = cv2.minMaxLoc(image)[:2]
    stretched = cv2.convertScaleAbs(image - low, alpha=255 / max(high - low, 1))
    counts = _histogram(np.asarray(stretched, np.uint8), inside)
    ranks = (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)
    table = np.minimum(ranks * _GREY_LEVELS, _GREY_LEVELS - 1).astype(np.uint8)
    return np.asarray(cv2.LUT(stretched, table), np.uint8)


def _histogram(image: Image, inside: _Mask | None) -> NDArray[np.float64]:
    mask = None if inside is None else inside.view(np.uint8)
    return cv2.calcHist([image], [0], mask, [256], [0, 256]).ravel().astype(np.float64)


def _level_at(counts: NDArray[np.float64], share: float) -> float:
    """Return the brightness below which this share of the pixels lie, between whole levels too."""
    return float(np.interp(share * counts.sum(), np.cumsum(counts), np.arange(256) + 0.5))
