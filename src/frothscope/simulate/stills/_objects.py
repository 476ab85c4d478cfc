"""Things that pass between the froth and the camera: paddles, pipes, gloves, cards and rulers."""

import math
import string

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.simulate._backgrounds import plant_surface
from frothscope.simulate._fields import Field, Shape, clouds, noise, ramp, smooth
from frothscope.simulate.stills._dice import Dice
from frothscope.simulate.stills._layers import Layer, axes, sampled, streaks, upright_angle

_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_TRIPLEX, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX)


def random_object(dice: Dice, shape: Shape, *, view_px: float) -> Layer:
    """Return one object, of a size that suits a camera whose whole view is `view_px` wide."""
    centre = (dice.even(0, 1), dice.even(0, 1))
    along, across = axes(shape, upright_angle(dice), centre)
    depth_px, light = dice.pick(_OBJECTS)(dice, along, across, view_px)
    light = light * (1 + dice.sometimes(0.6, 0, 0.15) * noise(dice.rng, shape, view_px / 3))
    return Layer(ramp(depth_px / dice.log(0.6, 4)), np.maximum(light, 0).astype(np.float32))


# Each of these returns how deep each pixel lies inside the object, and the object's brightness.


def _paddle(dice: Dice, along: Field, across: Field, view_px: float) -> tuple[Field, Field]:
    """A blade or a scraper, often with a shaft and bolts."""
    half_px = view_px * dice.log(0.025, 0.3)
    reach_px = view_px * (dice.even(0.15, 0.6) if dice.chance(0.4) else 9)
    depth_px = np.minimum(half_px - abs(across), reach_px - abs(along))
    if dice.chance(0.3):
        depth_px = np.maximum(
            depth_px, np.minimum(dice.even(0.1, 0.4) * half_px - abs(along), across)
        )
    light = _material(dice, along, across)
    if dice.chance(0.25):
        pitch_px = half_px * dice.even(0.7, 3)
        from_bolt = np.hypot(along % pitch_px - pitch_px / 2, across - dice.even(0, 0.6) * half_px)
        light *= 1 + dice.even(-0.7, 0.6) * ramp(dice.even(0.08, 0.2) * half_px - from_bolt)
    if dice.chance(0.4):  # a fold, or an edge that catches the light
        light *= 1 + dice.even(-0.6, 0.6) * ramp(across - dice.even(-0.95, 0.95) * half_px)
    return depth_px, light


def _pipe(dice: Dice, along: Field, across: Field, view_px: float) -> tuple[Field, Field]:
    """A pipe, a probe or a bent hose."""
    radius_px = view_px * dice.log(0.012, 0.14)
    across = across + dice.sometimes(0.4, -1, 1) * along**2 / view_px
    depth_px = radius_px - abs(across)
    return depth_px, _rounded(dice, depth_px, radius_px) * _material(dice, along, across)


def _glove(dice: Dice, along: Field, across: Field, view_px: float) -> tuple[Field, Field]:
    """A hand on its arm."""
    palm_px = view_px * dice.log(0.08, 0.3)
    depth_px = np.maximum(
        _limb(along, across, 0.3 * palm_px, palm_px), _limb(-along, across, 9e3, 0.7 * palm_px)
    )
    spread = dice.even(0.05, 0.3)
    for finger in (-1.5, -0.5, 0.5, 1.5, dice.pick([-3, 3])):
        cos, sin = math.cos(spread * finger), math.sin(spread * finger)
        aside = across - 0.3 * finger * palm_px
        length_px = palm_px * (dice.even(2, 2.7) - 0.3 * abs(finger))
        bone = _limb(cos * along + sin * aside, cos * aside - sin * along, length_px, palm_px / 4.3)
        depth_px = np.maximum(depth_px, bone)
    light = _material(dice, along, across) * _rounded(dice, depth_px, palm_px / 2)
    return depth_px, light * (1 + dice.even(0, 0.12) * streaks(dice, across, along, palm_px / 2, 3))


def _lump(dice: Dice, along: Field, across: Field, view_px: float) -> tuple[Field, Field]:
    """Anything roundish: a fist, a beaker, a rag or a crust."""
    radius_px = view_px * dice.log(0.08, 0.4)
    depth_px = radius_px - np.hypot(along / dice.even(1, 2), across)
    depth_px += dice.sometimes(0.45, 0, 0.25) * radius_px * clouds(dice.rng, along.shape, radius_px)
    return depth_px, _material(dice, along, across)


def _card(dice: Dice, along: Field, across: Field, view_px: float) -> tuple[Field, Field]:
    """A label with writing on it."""
    half_px = view_px * dice.even(0.12, 0.5)
    depth_px = np.minimum(half_px - abs(across), half_px * dice.even(1, 1.8) - abs(along))
    depth_px += dice.sometimes(0.3, 0, 2) * clouds(dice.rng, along.shape, 25)
    ink = np.zeros((256, 256), np.uint8)
    size = dice.log(0.5, 2.2)
    for row in range(round(30 * size), 256, round(size * dice.even(30, 70))):
        _write(dice, ink, dice.pick(range(2, 14)), (dice.pick(range(60)), row), size)
    zoom = dice.even(70, 130) / half_px
    return depth_px, _printed(dice, ink, zoom * along + 128, zoom * across + 128)


def _ruler(dice: Dice, along: Field, across: Field, view_px: float) -> tuple[Field, Field]:
    """A ruler or a tape, with ticks and figures."""
    half_px = view_px * dice.log(0.035, 0.18)
    ink = np.zeros((96, 480), np.uint8)
    for edge, inward in ((0, 1), (95, -1))[: dice.pick([1, 2, 2])]:
        pitch, size = dice.pick([3, 4, 6, 8, 12]), dice.even(0.7, 1.6)
        for i, x in enumerate(range(0, 480, pitch)):
            length = 12 + 6 * (i % 5 == 0) + 8 * (i % 10 == 0)
            cv2.line(ink, (x, edge), (x, edge + inward * length), [255], 1 + (pitch > 6))
            if i % 10 == 0:
                _write(dice, ink, dice.pick([1, 2]), (x - 8, 62 - 14 * inward), size)
    light = _printed(dice, ink, 48 / half_px * along, 48 / half_px * across + 48)
    return half_px - abs(across), light * (1 + dice.even(-0.3, 0.3) * np.sin(2 * across / half_px))


_OBJECTS = (*[_paddle, _lump] * 3, *[_pipe, _ruler] * 2, _glove, _card)


def _limb(along: Field, across: Field, length_px: float, radius_px: float) -> NDArray:
    return radius_px - np.hypot(along - np.clip(along, 0, length_px), across)


def _rounded(dice: Dice, depth_px: Field, radius_px: float) -> NDArray:
    """Return shading that is darker at the outline, and may shine along the middle."""
    height = np.sqrt(1 - (1 - np.clip(depth_px / radius_px, 0, 1)) ** 2)
    return 1 + dice.even(0, 0.6) * (height - 1) + dice.sometimes(0.3, 0, 0.8) * height**16


def _material(dice: Dice, along: Field, across: Field) -> NDArray:
    """Return the brightness of paint, brushed steel, cloth or a rough surface."""
    rng, shape = dice.rng, along.shape
    if dice.chance(0.25):
        return plant_surface(rng, shape, contrast=dice.log(0.02, 0.35))
    light = 1 + dice.sometimes(0.6, 0, 0.1) * clouds(rng, shape, dice.log(5, 80))
    if dice.chance(0.45):
        grain = dice.pick([(along, across), (along, across), (across, along)])
        light += dice.log(0.02, 0.2) * streaks(dice, *grain, dice.log(2, 14), dice.log(5, 60))
    elif dice.chance(0.12):
        pitch_px = dice.log(0.6, 2.5)
        light += dice.even(0.05, 0.3) * np.sin(along / pitch_px) * np.sin(across / pitch_px)
    return light * (dice.even(0.03, 0.9) if dice.chance(0.7) else dice.even(0.2, 0.5))


def _write(dice: Dice, ink: NDArray, count: int, corner: tuple[int, int], size: float) -> None:
    text = "".join(
        dice.pick(string.ascii_letters + 5 * string.digits + "#/-") for _ in range(count)
    )
    cv2.putText(ink, text, corner, dice.pick(_FONTS), size, [255], dice.pick([1, 2, 3]))


def _printed(dice: Dice, ink: NDArray, x: Field, y: Field) -> NDArray:
    marks = sampled(smooth(ink.astype(np.float32), 0.7), x, y) / 255
    if dice.chance(0.15):
        return dice.even(0.05, 0.3) + dice.even(0.2, 0.6) * marks
    return dice.even(0.35, 0.95) * (1 - dice.even(0.25, 0.95) * marks)
