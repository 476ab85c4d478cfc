"""Dirt on the camera's window: mud, specks, a film and drops."""

import numpy as np

from frothscope.simulate._fields import Field, Shape, clouds, noise, ramp, smooth
from frothscope.simulate.stills._dice import Dice
from frothscope.simulate.stills._layers import Layer, axes, sampled, streaks


def mud(dice: Dice, shape: Shape, *, view_px: float) -> Layer:
    """Return opaque splashes or runs, too large to see a bubble's outline through."""
    rng, size_px = dice.rng, view_px * dice.log(0.06, 0.6)
    if dice.chance(0.2):
        field = streaks(dice, *axes(shape, np.pi / 2, (0, 0)), size_px, dice.even(2, 8))
    else:
        field = clouds(rng, shape, size_px, decay=dice.even(0.05, 0.6))
    opacity = smooth(ramp((field - dice.even(-0.3, 1.3)) * size_px / 2), dice.log(0.4, 6))
    return Layer(opacity * min(dice.even(0.85, 1.3), 1), _dirt(dice, shape))


def specks(dice: Dice, shape: Shape, *, view_px: float) -> Layer:
    """Return spots that are mostly smaller than the bubbles, opaque or as a thin film."""
    rng, size_px = dice.rng, max(view_px * dice.log(0.008, 0.06), 2.5)
    field = clouds(rng, shape, size_px, decay=dice.even(0.05, 0.5))
    field += dice.sometimes(0.4, 0, 0.7) * noise(rng, shape, view_px / 3)
    is_film = dice.chance(0.4)
    cover = ramp((field - (dice.even(-0.4, 1) if is_film else dice.even(0.3, 2.2))) * size_px)
    opacity = dice.even(0.15, 0.48) if is_film else min(dice.even(0.75, 1.3), 1)
    return Layer(opacity * smooth(cover, dice.sometimes(0.5, 0, size_px / 6)), _dirt(dice, shape))


def drops(dice: Dice, behind: Field, *, view_px: float) -> Layer:
    """Return drops of water, each of which shows a blurred and shifted view."""
    rng, shape, size_px = dice.rng, behind.shape, max(view_px * dice.log(0.04, 0.2), 4)
    height = noise(rng, shape, size_px) - dice.even(0.7, 1.6)
    x, y = axes(shape, 0, (0, 0))
    slope_y, slope_x = (slope * (size_px**2 * 0.5) for slope in np.gradient(height))
    seen = sampled(smooth(behind, dice.even(0.15, 0.4) * size_px), x + slope_x, y + slope_y)
    seen *= dice.even(0.8, 1.3) - dice.even(0, 0.5) * np.exp(-6 * np.maximum(height, 0))
    return Layer(smooth(ramp(height * size_px), dice.log(0.4, 3)), seen)


def _dirt(dice: Dice, shape: Shape) -> Field:
    brightness = dice.even(0.03, 0.28) if dice.chance(0.75) else dice.even(0.2, 0.7)
    grit = clouds(dice.rng, shape, dice.log(3, 25), decay=dice.even(0.1, 0.9))
    return np.maximum(brightness * (1 + dice.sometimes(0.8, 0, 0.2) * grit), 0, dtype=np.float32)
