"""Parts of the picture that do not move with the froth: wall, lip, dirt, a burnt-in clock."""

import cv2
import numpy as np

from frothscope.imaging.motion._kernels import LEAST_MOVING_SHARE
from frothscope.imaging.motion._reduce import (
    Floats,
    Mask,
    Reduced,
    gradient_energy,
    grown,
    quantile,
)

_LEAST_SPOTTED_SHARE = 0.01


def unchanged(before: Reduced, after: Reduced, change: Floats) -> Mask:
    """Return the pixels whose detail stays put, if the rest of the picture plainly changes.

    `change` is the gradient energy of the pictures' difference.
    """
    energy = before.energy + after.energy
    usual = cv2.mean(energy, before.inside.view(np.uint8))[0] + 1e-3
    # Against the usual detail, noise in a smooth area is no change.
    sample = (change[::4, ::4] / (energy[::4, ::4] + 0.3 * usual))[before.inside[::4, ::4]]
    level = quantile(sample, 1 - LEAST_MOVING_SHARE) if sample.size else 0
    if level < 0.1:
        return np.zeros(change.shape, bool)
    return grown(change < 0.1 * level * (energy + np.float32(0.02 * usual)), 3)


def spots(before: Reduced, moved_back: Floats, change: Floats, froth: Mask) -> Mask | None:
    """Return the pixels that fit worse once the motion is undone, or None if hardly any do.

    These are specks too small to be told from the froth about them, which they hold back.
    """
    misfit = gradient_energy(before.smooth - moved_back)
    steady = change < before.energy / 2  # A burst fits badly both ways.
    plain = froth & steady & (misfit > 2 * change)
    if np.count_nonzero(plain) < _LEAST_SPOTTED_SHARE * np.count_nonzero(froth):
        return None
    return grown(steady & (misfit > change), 3)
