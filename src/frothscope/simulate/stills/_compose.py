"""Putting a still together: the froth, what hides it, the light, the lens and the codec."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.simulate._backgrounds import plant_surface
from frothscope.simulate._fields import Field, Shape, clouds, noise, ramp, smooth
from frothscope.simulate._optics import Optics, smeared
from frothscope.simulate._settings import Foam, Look
from frothscope.simulate._shading import shade
from frothscope.simulate._surface import grow_surface, unwrapped
from frothscope.simulate.stills import _cell, _window
from frothscope.simulate.stills._dice import Dice
from frothscope.simulate.stills._kinds import KINDS, random_camera, random_tint
from frothscope.simulate.stills._layers import Layer, axes, slurry, upright_angle
from frothscope.simulate.stills._objects import random_object

#: A streak hides about as much detail as a Gaussian blur of this share of its length.
_BLUR_PER_SMEAR = 0.16


@dataclass(frozen=True)
class Still:
    """A picture and the truth about it."""

    rgb: Image
    #: One positive number for each bubble, and 0 for none. Fines riding on a bubble are part of it.
    #: A bubble goes on behind specks on the window, but not behind anything larger.
    labels: NDArray[np.int32]
    #: True on bubbles of any size and in the narrow gaps between them.
    froth: NDArray[np.bool_]
    #: True on open pulp. What is neither froth nor pulp is something else.
    pulp: NDArray[np.bool_]
    #: At each pixel, the width of a Gaussian blur that would hide as much detail as is lost there.
    blur_px: Field


@dataclass
class _Draft:
    """A still in the making."""

    light: Field
    labels: NDArray[np.int32]
    pulp: NDArray[np.bool_]
    hidden: NDArray[np.bool_]
    blur_px: Field

    @classmethod
    def of(cls, light: Field, labels: NDArray[np.int32]) -> "_Draft":
        nowhere = np.zeros(light.shape, bool)
        return cls(light, labels, nowhere, nowhere.copy(), np.zeros_like(light))

    def cover(self, layer: Layer, *, keeps_bubbles: bool = False) -> None:
        self.light = layer.over(self.light)
        self.hidden |= layer.opacity > 0.5
        if not keeps_bubbles:
            self.labels = self.labels * (layer.opacity <= 0.5)

    def blur(self, blurred: Field, sigma_px: float, where: Field | float) -> None:
        self.light = self.light + where * (blurred - self.light)
        self.blur_px = np.hypot(self.blur_px, np.float32(sigma_px) * where**2)

    def smear(self, length_px: float, angle: float, where: Field | float) -> None:
        streak_px = (length_px * math.cos(angle), length_px * math.sin(angle))
        self.blur(smeared(self.light, streak_px), _BLUR_PER_SMEAR * length_px, where)


def random_still(
    seed: int,
    *,
    size_px: tuple[int, int] = (320, 240),
    diameter_px: float | None = None,
    kind: str | None = None,
    clutter: float = 0.45,
) -> Still:
    """Return random froth, under random lamps, through a random camera.

    Parameters
    ----------
    seed : int
    size_px : (width, height)
    diameter_px : float, optional
        Size of the main bubbles. By default it is random too.
    kind : {"glossy", "rushing", "pale", "watery", "flat", "fine", "milky"}, optional
        By default it is random too.
    clutter : float
        The chance that more than froth is in view: open pulp, a lip, a port, an object or dirt.
    """
    dice, shape = Dice(seed), (size_px[1], size_px[0])
    kind = kind or dice.pick(list(KINDS))
    if kind not in KINDS:
        raise InputError(f"Kind {kind!r} is not one of: {', '.join(KINDS)}.")
    largest_px = 10 if kind in ("fine", "milky") else max(0.4 * min(size_px), 8)
    diameter_px = diameter_px or dice.log(8, largest_px)
    foam, look, camera = KINDS[kind](dice, diameter_px)
    pristine = kind == "flat" and dice.chance(0.8)  # a laboratory's camera, with no codec
    cluttered = dice.chance(clutter)

    draft = _froth(dice, shape, foam, look, with_pulp=cluttered and dice.chance(0.28))
    if kind == "milky":
        _make_translucent(dice, draft, diameter_px)
    if not pristine:
        _distort(dice, draft, foam.diameter_px)
    heading = math.radians(foam.stretch_deg + dice.even(-25, 25))
    if dice.chance(0.2 if pristine else 0.7 if kind in ("rushing", "fine") else 0.3):
        travel_px = dice.even(0.05, 0.5) * min(diameter_px, 60) + dice.log(1, 10)
        # Part of the froth may be nearly at rest.
        fast = 1.0 if pristine or dice.chance(0.5) else _patches(dice, shape, share=0.6)
        draft.smear(travel_px, heading, fast)
    if not pristine and dice.chance(0.6 if kind == "milky" else 0.3):  # outside the depth of field
        sigma_px = min(dice.even(0.02, 0.07) * foam.diameter_px, 3)
        draft.blur(smooth(draft.light, sigma_px), sigma_px, _patches(dice, shape, share=0.5))
    if not pristine and dice.chance(0.1):
        draft.light *= _sunlight(dice, shape)
    if cluttered:
        _add_clutter(dice, draft)
    if not clutter:
        camera = replace(camera, fixture=None)

    optics = Optics(dice.rng, shape, camera)
    grey, codec_px = optics.expose(dice.rng, draft.light, (0, 0)), 0.0
    if not pristine:
        grey, codec_px = _processed(dice, grey, diameter_px)
    seen = optics.open & ~draft.hidden
    blur_px = np.hypot(draft.blur_px, math.hypot(camera.defocus_px, codec_px))
    rgb = optics.colour(grey, look.tint)
    return Still(rgb, draft.labels * optics.open, seen & ~draft.pulp, seen & draft.pulp, blur_px)


def random_wall(seed: int, *, size_px: tuple[int, int] = (320, 240)) -> Still:
    """Return a picture with no froth in it: a wall, a floor, a grating or rubble."""
    dice, shape = Dice(seed), (size_px[1], size_px[0])
    contrast = dice.log(0.01, 0.15) if dice.chance(0.35) else dice.even(0.1, 0.5)
    draft = _Draft.of(plant_surface(dice.rng, shape, contrast=contrast), np.zeros(shape, np.int32))
    while dice.chance(0.35):
        _add_clutter(dice, draft)
    optics = Optics(dice.rng, shape, random_camera(dice, 30))
    grey = optics.expose(dice.rng, draft.light, (dice.sometimes(0.15, 1, 8), 0))
    rgb = optics.colour(_processed(dice, grey, 30)[0], random_tint(dice))
    return Still(rgb, draft.labels, draft.pulp, draft.pulp, draft.blur_px)


def _froth(dice: Dice, shape: Shape, foam: Foam, look: Look, *, with_pulp: bool) -> _Draft:
    rng, openings = dice.rng, None
    if with_pulp:
        field = clouds(rng, shape, max(shape) * dice.log(0.15, 0.7), decay=dice.even(0.1, 0.6))
        openings = ramp((field - dice.even(-1.1, 1.1)) * dice.log(2, 20))
    strays = dice.sometimes(0.6, 0, 0.2) ** 2
    surface = grow_surface(rng, shape, foam, None if openings is None else openings * (1 - strays))
    draft = _Draft.of(
        shade(rng, surface, look, foam.diameter_px),
        unwrapped(surface.labels, surface.bubbles, shape, 0, 0),
    )
    # A gap is open pulp where a small bubble would fit in it.
    gaps = surface.labels == 0
    radii_px = surface.radii_px[surface.labels[::4, ::4]][~gaps[::4, ::4]]
    width = 2 * round(np.clip(0.6 * np.median(radii_px), 3, 12) if radii_px.size else 3) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    draft.pulp = cv2.morphologyEx(gaps.view(np.uint8), cv2.MORPH_OPEN, disc) > 0
    if openings is not None and dice.chance(0.65):  # or else it keeps the look's own glitter
        liquid = slurry(dice, shape, angle=dice.even(0, np.pi), length=dice.log(1, 3))
        wet = smooth(gaps.astype(np.float32), 0.6) * np.minimum(3 * smooth(openings, 6), 1)
        draft.light = Layer(wet, look.brightness * dice.log(0.3, 1.2) * liquid).over(draft.light)
    return draft


def _make_translucent(dice: Dice, draft: _Draft, diameter_px: float) -> None:
    """Let deeper bubbles show through the small ones, which can then no longer be told apart."""
    rng, shape = dice.rng, draft.light.shape
    level = float(np.median(draft.light[::4, ::4]))
    glints = np.maximum(draft.light - 1.25 * level, 0)
    body = draft.light - glints
    deeper = smooth(np.roll(body, (shape[0] // 3, shape[1] // 2), (0, 1)), 0.12 * diameter_px)
    body += dice.even(0.3, 0.55) * (deeper - body)
    body *= 1 + dice.even(0, 0.04) * clouds(rng, shape, diameter_px * dice.log(1, 8), decay=0.8)
    body = level + (body - level) * dice.log(0.7, 2)
    if dice.chance(0.6):  # flakes of mineral
        flakes = clouds(rng, shape, diameter_px * dice.even(0.8, 4)) + noise(rng, shape, 90) / 2
        body *= 1 + dice.even(-0.05, 0.3) * ramp(dice.log(1.5, 6) * (flakes - dice.even(1.1, 2.3)))
    # Films that happen to face a lamp flash, most of all in some parts of the picture.
    facing = np.exp(dice.even(0.3, 1.2) * (noise(rng, shape, dice.log(50, 200)) - 0.5))
    flashes = rng.random(shape, np.float32) < facing * dice.log(0.03, 0.3) / diameter_px**2
    sparks = np.zeros(shape, np.float32)
    sparks[flashes] = rng.lognormal(0, 0.7, flashes.sum()) * dice.log(0.03, 0.15) * diameter_px**2
    streak_px = (diameter_px * dice.even(-0.7, 0.7), diameter_px * dice.even(-0.7, 0.7))
    sparks = smooth(smeared(level * sparks, streak_px), diameter_px * dice.even(0.08, 0.18))
    draft.light = np.maximum(body + glints * np.sqrt(facing) + sparks, 0)
    draft.blur_px += 0.55 * diameter_px


def _distort(dice: Dice, draft: _Draft, diameter_px: float) -> None:
    """Sometimes bend the froth, as shear and an oblique view do."""
    if not dice.chance(0.35):
        return
    shape = draft.light.shape
    wave_px = min(max(diameter_px * dice.even(1.5, 4), 30), 150)
    places = []
    for place, side in zip(axes(shape, 0, (0, 0)), shape[::-1], strict=True):
        inner = np.sin(place * (np.pi / side))  # the border stays put, so nothing new comes in
        places.append(
            place + dice.even(0.04, 0.13) * wave_px * inner * noise(dice.rng, shape, wave_px)
        )

    def bent(plane: NDArray, method: int = cv2.INTER_NEAREST) -> NDArray:
        return cv2.remap(plane, places[0], places[1], method, None, cv2.BORDER_REPLICATE)

    draft.light = np.maximum(bent(draft.light, cv2.INTER_CUBIC), 0)
    draft.labels = bent(draft.labels.view(np.float32)).view(np.int32)
    draft.pulp = bent(draft.pulp.view(np.uint8)) > 0


def _patches(dice: Dice, shape: Shape, *, share: float) -> Field:
    return ramp(noise(dice.rng, shape, shape[1] / 2) + 2 * share - 1)


def _sunlight(dice: Dice, shape: Shape) -> Field:
    """Return the gain of light that falls through a grating or a gap in the roof."""
    across = axes(shape, dice.even(0, np.pi), (0, 0))[0]
    bars = ramp(dice.log(1, 4) * (np.sin(across / dice.log(2, 25)) + dice.even(0, 1.5)))
    lit = ramp((noise(dice.rng, shape, shape[1] / 2) - dice.even(-0.3, 1)) * dice.log(2, 12))
    return dice.even(0.6, 1) * (1 + dice.even(0.4, 1.6) * lit * bars)


def _add_clutter(dice: Dice, draft: _Draft) -> None:
    """Add some of what a camera sees besides froth, from the farthest to the nearest."""
    shape = draft.light.shape
    view_px = max(shape) * (dice.log(1, 2.8) if dice.chance(0.5) else 0.95)
    has_lip = dice.chance(0.33)
    if has_lip:
        _add_lip(dice, draft, view_px)
    elif dice.chance(0.16):
        past_px = _cell.past_edge_px(dice, shape, upright_angle(dice), view_px=view_px)
        draft.light *= 1 - dice.even(0, 0.5) * ramp(1 + past_px / (view_px * dice.log(0.01, 0.15)))
        draft.cover(_cell.cell_wall(dice, past_px, view_px=view_px))
    for _ in range(dice.pick([0, 0, 0, 0, 1, 1, 1, 1, 1, 2]) * (not has_lip or dice.chance(0.3))):
        _add_object(dice, draft, view_px)
    if dice.chance(0.5 if has_lip else 0.15):
        draft.cover(_cell.port(dice, shape, view_px=view_px))
    if dice.chance(0.2):
        draft.cover(_window.mud(dice, shape, view_px=view_px))
    if dice.chance(0.14):
        draft.cover(_window.specks(dice, shape, view_px=view_px), keeps_bubbles=True)
    if dice.chance(0.06):
        draft.cover(_window.drops(dice, draft.light, view_px=view_px))


def _add_lip(dice: Dice, draft: _Draft, view_px: float) -> None:
    angle, brightness = upright_angle(dice), float(np.median(draft.light[::4, ::4]))
    past_px = _cell.past_edge_px(dice, draft.light.shape, angle, view_px=view_px)
    # Froth speeds up as it tips over, and turns away from the lamp.
    tipping = ramp(1 + past_px / (view_px * dice.log(0.02, 0.12)))
    draft.smear(view_px * dice.log(0.01, 0.07), angle + dice.even(-0.3, 0.3), tipping)
    dull = np.minimum(draft.light, 1.1 * brightness) * dice.even(0.45, 1)
    draft.light += tipping**2 * dice.even(0.2, 1) * (dull - draft.light)
    draft.cover(_cell.launder(dice, past_px, angle, view_px=view_px, froth=brightness))


def _add_object(dice: Dice, draft: _Draft, view_px: float) -> None:
    layer = random_object(dice, draft.light.shape, view_px=view_px)
    if dice.chance(0.4):  # as grey as the froth, which makes it look like a large bubble
        gain = dice.log(0.5, 1.3) * np.median(draft.light[::4, ::4]) / (layer.light.mean() + 0.01)
        layer = Layer(layer.opacity, layer.light * np.float32(gain))
    if dice.chance(0.45):
        streak_px = (dice.even(-12, 12), dice.even(-12, 12))
        layer = Layer(smeared(layer.opacity, streak_px), smeared(layer.light, streak_px))
    if dice.chance(0.5):
        aside = np.array([[1, 0, dice.even(-25, 25)], [0, 1, dice.even(-25, 25)]])
        shadow = cv2.warpAffine(layer.opacity, aside, (0, 0), borderMode=cv2.BORDER_REPLICATE)
        draft.light *= 1 - dice.even(0.2, 0.7) * cv2.blur(shadow, (dice.pick([5, 11, 25]),) * 2)
    draft.cover(layer)


def _processed(dice: Dice, grey: Image, diameter_px: float) -> tuple[Image, float]:
    """Apply what cameras and codecs do. Also return the blur that their loss amounts to."""
    size = grey.shape[::-1]
    picture: NDArray = grey.copy()
    blur_px = 0.0
    if dice.chance(0.04):  # two fields of an interlaced picture
        picture[::2] = np.roll(picture[::2], dice.pick([1, 2, 3]), axis=1)
        blur_px = 0.7
    if dice.chance(0.15):  # noise reduction, which also wipes out faint outlines
        picture = cv2.bilateralFilter(picture, 7, dice.log(5, 25), 3)
    if dice.chance(0.2):
        amount = dice.even(0.3, 1.2)
        blurred = cv2.GaussianBlur(picture, (0, 0), dice.even(1, 2.5))
        picture = cv2.addWeighted(picture, 1 + amount, blurred, -amount, 0)
    if dice.chance(0.12):
        picture, blur_px = cv2.medianBlur(picture, 3), 0.8
    if dice.chance(0.55):
        # Recorded at another size than it is seen at, so that blocks and noise come in all sizes.
        zoom = dice.log(0.45 if diameter_px > 14 else 0.7, 1.6)
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
        quality = round(dice.log(6 if diameter_px * zoom > 35 else 35, 100))
        codec, setting = dice.pick(
            [(".jpg", cv2.IMWRITE_JPEG_QUALITY)] * 3 + [(".webp", cv2.IMWRITE_WEBP_QUALITY)]
        )
        packed = cv2.imencode(codec, picture, [setting, quality])[1]
        unpacked = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
        picture = cv2.resize(unpacked, size, interpolation=cv2.INTER_LINEAR)
        blur_px = math.hypot(blur_px, (0.3 + 16 / quality) / zoom)
    return picture, blur_px
