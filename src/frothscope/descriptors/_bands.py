"""A picture's four shearlet images, scaled for a network."""

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import NsstCnnSettings, Picture
from frothscope.imaging import NSST_REACH_PX, nsst_energies, nsst_low

#: ImageNet's statistics for red, green and blue, which VGG16's weights expect.
_RGB_MEANS = 255 * np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_RGB_SPREADS = 255 * np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
_EVEN_BRIGHTNESS = float(_RGB_MEANS.mean())
#: Typical energy of sharp froth in each level, finest first, in grey levels. They are fixed
#: because scaling each picture by its own would hide a loss of focus.
_TYPICAL_ENERGIES = np.array([6, 12, 18], np.float32)[:, None, None]
#: With this margin, sizes that are multiples of 32 have small prime factors more often.
_MARGIN_PX = NSST_REACH_PX + 2


def nsst_bands(picture: Picture, settings: NsstCnnSettings) -> NDArray[np.float32]:
    """Return the low band in colour, then the grey energy of three levels from fine to coarse.

    A level's energy is the root sum of squares over its directions, repeated in three channels.
    The picture is first resized to a square, with its mean colour outside a polygon.

    Returns
    -------
    (4, 3, size_px, size_px) float32
    """
    size = settings.size_px
    rgb = picture.rgb
    if picture.mask is not None:
        mean_colour = np.rint(cv2.mean(rgb, picture.mask.view(np.uint8))[:3]).astype(np.uint8)
        rgb = np.where(picture.mask[..., None], rgb, mean_colour)
    small = cv2.resize(rgb, (size, size), interpolation=cv2.INTER_AREA).astype(np.float32)
    if settings.even_exposure:
        small *= _EVEN_BRIGHTNESS / max(float(small.mean()), 1.0)
    padded = cv2.copyMakeBorder(small, *(_MARGIN_PX,) * 4, cv2.BORDER_REFLECT)
    inner = np.s_[:, _MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX]

    bands = np.empty((4, 3, size, size), np.float32)
    low = np.stack([nsst_low(channel) for channel in cv2.split(padded)])
    bands[0] = (low[inner] - _RGB_MEANS) / _RGB_SPREADS
    energies = nsst_energies(cv2.cvtColor(padded, cv2.COLOR_RGB2GRAY))
    bands[1:] = (energies[inner] / _TYPICAL_ENERGIES - 1)[:, None]
    return bands
