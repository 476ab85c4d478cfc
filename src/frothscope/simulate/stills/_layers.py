"""What lies over the froth, and the textures that such things share."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from frothscope.simulate._fields import Field, Shape, clouds, noise, smooth
from frothscope.simulate.stills._dice import Dice


class Layer(NamedTuple):
    """Something between the froth and the camera."""

    opacity: Field
    light: Field

    def over(self, light: Field) -> Field:
        return light + self.opacity * (self.light - light)


def axes(shape: Shape, angle: float, centre: tuple[float, float]) -> tuple[Field, Field]:
    """Return each pixel's place along and across a direction, from `centre` (shares of x, y)."""
    y, x = (np.arange(side, dtype=np.float32) for side in shape)
    x, y = x[None, :] - centre[0] * shape[1], y[:, None] - centre[1] * shape[0]
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x + sin * y, cos * y - sin * x


def upright_angle(dice: Dice) -> float:
    """Return a direction that is mostly near one of the picture's axes."""
    return dice.pick(range(4)) * math.pi / 2 + dice.pick([0, 0.05, 0.2, 0.8]) * dice.even(-1, 1)


def sampled(tile: Field, x: Field, y: Field) -> Field:
    """Return the tile's values at (x, y), where it repeats without end."""
    return np.asarray(cv2.remap(tile, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP), np.float32)


def streaks(dice: Dice, along: Field, across: Field, width_px: float, length: float) -> Field:
    """Return noise whose features are `length` times as long as they are wide."""
    tile = clouds(dice.rng, (128, 128), 8, decay=dice.even(0.4, 1))
    return sampled(tile, along * (8 / width_px / length), across * (8 / width_px))


def slurry(dice: Dice, shape: Shape, *, angle: float, length: float) -> Field:
    """Return the brightness, about 1, of a liquid with swirls, ripples and their reflections."""
    rng = dice.rng
    along, across = axes(shape, angle, (0, 0))
    swirl_px = dice.log(30, 200)
    across += dice.even(0.02, 0.2) * swirl_px * noise(rng, shape, swirl_px)
    light = 1 + dice.log(0.01, 0.22) * streaks(dice, along, across, dice.log(4, 70), length)
    light += dice.even(0, 0.15) * noise(rng, shape, dice.log(40, 200))
    if dice.chance(0.55):
        # A lamp is mirrored wherever the ripples have one slope, which gives crooked threads.
        ripple_px = dice.log(5, 40)
        slope_x, slope_y = (streaks(dice, along, across, ripple_px, length) for _ in "xy")
        slope_x -= dice.even(0.5, 2.5) + dice.even(0, 1.2) * noise(rng, shape, swirl_px)
        mirrored = np.exp((slope_x**2 + dice.log(0.05, 1) * slope_y**2) / -dice.log(0.05, 1))
        light += dice.log(0.15, 2.5) * smooth(mirrored, dice.even(0, 1.2)) + 0.03 * slope_x
    return np.maximum(light, 0.1)
