"""The parts of a cell that a fixed camera also sees: the lip, the launder, walls and its port."""

import numpy as np

from frothscope.simulate._backgrounds import plant_surface
from frothscope.simulate._fields import Field, Shape, clouds, noise, ramp
from frothscope.simulate.stills._dice import Dice
from frothscope.simulate.stills._layers import Layer, axes, slurry, streaks


def past_edge_px(dice: Dice, shape: Shape, angle: float, *, view_px: float) -> Field:
    """Return how far each pixel lies past a straight or curved edge, which faces `angle`."""
    past_px, along = axes(shape, angle, (dice.even(0.25, 0.75), dice.even(0.25, 0.75)))
    past_px += dice.sometimes(0.4, -0.2, 0.6) * along**2 / view_px - dice.even(0, 0.2) * min(shape)
    return past_px + dice.sometimes(0.6, 0, 0.02) * view_px * clouds(dice.rng, shape, view_px / 4)


def launder(dice: Dice, past_px: Field, angle: float, *, view_px: float, froth: float) -> Layer:
    """Return the slurry that runs below a lip. `froth` is the brightness of the froth above it."""
    shape = past_px.shape
    flow = angle + (np.pi / 2 if dice.chance(0.75) else 0) + dice.even(-0.45, 0.45)
    light = froth * dice.log(0.3, 1.2) * slurry(dice, shape, angle=flow, length=dice.log(2, 25))
    if dice.chance(0.35):  # clots of burst froth run with it
        along, across = axes(shape, flow, (0, 0))
        clots = streaks(dice, along, across, view_px * dice.log(0.015, 0.1), dice.log(1.5, 6))
        where = ramp(noise(dice.rng, shape, view_px / 3))
        light *= np.exp(dice.even(0.1, 0.35) * where * clots)
    # The lip shades what lies below it, and a curtain of burst froth may hang from it.
    below = np.exp(np.maximum(past_px, 0) / (-view_px * dice.log(0.02, 0.25)))
    curtain = streaks(dice, *axes(shape, angle, (0, 0)), dice.log(2, 14), dice.log(6, 30))
    light *= 1 + below * (dice.even(-0.65, 0.2) + dice.sometimes(0.4, 0, 0.25) * curtain)
    if dice.chance(0.4):  # its far wall, or a wet deposit
        crust = clouds(dice.rng, shape, view_px / 2, decay=0.3) + past_px / view_px * 2
        wall = plant_surface(dice.rng, shape, contrast=dice.log(0.05, 0.5)) * dice.even(0.3, 1)
        if dice.chance(0.5):
            wall = wall * slurry(dice, shape, angle=flow, length=1) ** 1.5
        light = Layer(ramp((crust - dice.even(0.6, 1.6)) * dice.log(3, 30)), wall).over(light)
    return Layer(ramp(past_px / (view_px * dice.log(0.003, 0.04))), light)


def cell_wall(dice: Dice, past_px: Field, *, view_px: float) -> Layer:
    """Return the wall of a cell, and beyond its rim whatever the room holds."""
    rng, shape = dice.rng, past_px.shape
    wall, room = (
        plant_surface(rng, shape, contrast=dice.log(0.02, 0.4)) * dice.log(0.15, 1.2) for _ in "ab"
    )
    beyond = ramp((past_px - view_px * dice.log(0.03, 0.4)) / dice.log(0.7, 5))
    return Layer(ramp(past_px / dice.log(0.7, 7)), Layer(beyond, room).over(wall))


def port(dice: Dice, shape: Shape, *, view_px: float) -> Layer:
    """Return the rim of the round opening that the camera looks through."""
    rng = dice.rng
    # A close view of a wide port shows a piece of its rim, and not its middle.
    aside = 0.1 + 0.5 * (view_px / max(shape) - 1)
    x, y = axes(shape, 0, (0.5 + dice.even(-aside, aside), 0.5 + dice.even(-aside, aside)))
    past_px = np.hypot(x, y * dice.even(0.9, 1.1)) - view_px * dice.even(0.4, 0.6)
    past_px += dice.sometimes(0.6, 0, 1.5) * clouds(rng, shape, dice.log(6, 30))
    light = plant_surface(rng, shape, contrast=dice.log(0.01, 0.2))
    light *= 1 + dice.even(0, 0.2) * noise(rng, shape, view_px / 2)
    light *= 1 + dice.even(0, 0.1) * streaks(dice, x, past_px, view_px * dice.log(0.02, 0.2), 30)
    light *= 1 + dice.even(-0.5, 0.5) * np.exp(-abs(past_px) / (view_px * dice.log(0.005, 0.08)))
    return Layer(ramp(past_px / dice.log(0.7, 4)), np.maximum(light, 0))
