"""Single pictures with true masks, drawn from the whole range of froths, cameras and faults."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.simulate._backgrounds import FIXTURES, plant_surface
from frothscope.simulate._fields import Shape, noise, ramp, smooth
from frothscope.simulate._optics import Optics
from frothscope.simulate._settings import Camera, Foam, Lamp, Look
from frothscope.simulate._shading import shade
from frothscope.simulate._surface import grow_surface, unwrapped


@dataclass(frozen=True)
class Still:
    """A picture and the truth about it."""

    rgb: Image
    #: One positive number for each bubble, and 0 for none. Fines riding on a bubble are part of it.
    labels: NDArray[np.int32]
    #: False on walls and other fixtures.
    froth: NDArray[np.bool_]


class _Dice:
    """Short names for the draws that the ranges below are written in."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def even(self, least: float, most: float) -> float:
        return self.rng.uniform(least, most)

    def log(self, least: float, most: float) -> float:
        return float(least * (most / least) ** self.rng.random())

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def sometimes(self, probability: float, least: float, most: float) -> float:
        return self.even(least, most) if self.chance(probability) else 0.0


def random_still(
    seed: int,
    *,
    size_px: tuple[int, int] = (320, 240),
    diameter_px: float | None = None,
    kind: str | None = None,
) -> Still:
    """Return random froth, under random lamps, through a random camera.

    Parameters
    ----------
    seed : int
    size_px : (width, height)
    diameter_px : float, optional
        Size of the main bubbles. By default it is random too.
    kind : {"glossy", "rushing", "pale", "watery", "flat"}, optional
        By default it is random too.
    """
    rng = np.random.default_rng(seed)
    dice = _Dice(rng)
    diameter_px = diameter_px or dice.log(8, max(0.4 * min(size_px), 8))
    kind = kind or str(rng.choice(list(_KINDS)))
    if kind not in _KINDS:
        raise InputError(f"Kind {kind!r} is not one of: {', '.join(_KINDS)}.")
    foam, look, camera = _KINDS[kind](dice, diameter_px)
    pristine = kind == "flat" and dice.chance(0.75)  # a laboratory's camera, with no codec

    width, height = size_px
    shape = (height, width)
    surface = grow_surface(rng, shape, foam)
    light = shade(rng, surface, look, diameter_px)
    if not pristine and dice.chance(0.3):  # part of the froth lies outside the depth of field
        blurred = smooth(light, min(dice.even(0.02, 0.07) * diameter_px, 3))
        light += ramp(noise(rng, shape, width / 2)) * (blurred - light)

    travel_px = dice.even(0.05, 0.5) * min(diameter_px, 36) + dice.even(0, 3)
    heading = np.radians(foam.stretch_deg + dice.even(-25, 25))
    smear_px = (travel_px * np.cos(heading), travel_px * np.sin(heading))
    moving = dice.chance(0.18 if pristine else 0.75 if kind == "rushing" else 0.35)
    optics = Optics(rng, shape, camera)
    grey = optics.expose(rng, light, smear_px if moving else (0, 0))
    if moving and not pristine and dice.chance(0.5):  # part of the froth is nearly at rest
        slow = ramp(noise(rng, shape, width / 2) - 0.2)
        grey = np.asarray(cv2.blendLinear(optics.expose(rng, light, (0, 0)), grey, slow, 1 - slow))
    rgb = optics.colour(grey if pristine else _processed(dice, grey, diameter_px), look.tint)
    labels = unwrapped(surface.labels, surface.bubbles, shape, 0, 0)
    return Still(rgb, labels * optics.open, optics.open)


def random_wall(seed: int, *, size_px: tuple[int, int] = (320, 240)) -> Still:
    """Return a picture with no froth in it: a wall, a floor, a grating or rubble."""
    rng = np.random.default_rng(seed)
    dice = _Dice(rng)
    shape: Shape = (size_px[1], size_px[0])
    contrast = dice.log(0.01, 0.15) if dice.chance(0.25) else dice.even(0.1, 0.5)
    light = plant_surface(rng, shape, contrast=contrast)
    optics = Optics(rng, shape, _camera(dice, 30))
    grey = optics.expose(rng, light, (dice.sometimes(0.15, 1, 8), 0))
    rgb = optics.colour(_processed(dice, grey, 30), _tint(dice))
    return Still(rgb, np.zeros(shape, np.int32), np.zeros(shape, bool))


def _foam(dice: _Dice, diameter_px: float) -> Foam:
    return Foam(
        diameter_px=diameter_px,
        spread=dice.even(0.2, 0.7),
        cover=dice.even(0.3, 1.5),
        finest=1.0 if dice.chance(0.07) else dice.log(0.09, 0.3),
        disorder=dice.sometimes(0.3, 0, 0.15),
        coarsest_filler=dice.even(0.22, 0.55),
        squeeze=dice.even(0.17, 0.42),
        irregularity=dice.even(0.05, 0.3),
        stretch=dice.sometimes(0.6, 0, 0.65),
        stretch_deg=dice.even(0, 180),
        clustering=dice.even(0, 1),
        lean=dice.sometimes(0.25, -0.7, 0.7),
        swell=dice.even(0, 0.25),
    )


def _lamp(dice: _Dice, *, reach: float, brightness: float) -> Lamp:
    distance, angle = reach * dice.even(0, 1), dice.even(0, 2 * np.pi)
    return Lamp(
        offset=(distance * np.cos(angle), distance * np.sin(angle)),
        width=dice.log(0.05, 0.17),
        length=1 + dice.sometimes(0.25, 0, 1.3),
        angle_deg=dice.even(0, 180),
        brightness=brightness,
    )


def _tint(dice: _Dice) -> tuple[float, float, float]:
    warmth = dice.even(-0.06, 0.12) + dice.sometimes(0.2, 0, 0.2)
    return (1 + warmth, dice.even(0.97, 1.03), 1 - 1.3 * warmth)


def _camera(dice: _Dice, diameter_px: float) -> Camera:
    return Camera(
        exposure=dice.log(0.7, 1.3),
        gamma=dice.log(0.7, 1.3),
        defocus_px=dice.even(0.4, 1.0) + dice.sometimes(0.25, 0, 0.07) * min(diameter_px, 45),
        noise=dice.log(0.4, 5),
        vignette=dice.even(0, 0.55),
        uneven=dice.even(0, 0.22),
        shadow=dice.sometimes(0.3, 0.45, 0.9),
        steam=dice.sometimes(0.15, 0.2, 0.75),
        dirt=dice.sometimes(0.08, 0.3, 0.9),
        glare=dice.sometimes(0.06, 0.1, 0.6),
        fixture=str(dice.rng.choice(FIXTURES)) if dice.chance(0.22) else None,
    )


def _glossy(dice: _Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """Coal and sulphides, under a lamp beside the camera."""
    lamps = [_lamp(dice, reach=0.35, brightness=dice.log(0.35, 2.2))]
    if dice.chance(0.2):
        lamps.append(_lamp(dice, reach=0.6, brightness=dice.log(0.2, 1)))
    look = Look(
        tint=_tint(dice),
        brightness=dice.even(0.15, 0.4),
        lamps=tuple(lamps),
        parallax=dice.even(0, 0.22),
        sheen=dice.log(0.1, 0.65),
        sheen_width=dice.even(0.22, 0.5),
        roundness=dice.even(-0.08, 0.45),
        side_light=dice.even(0, 0.12),
        wrinkle=dice.sometimes(0.5, 0, 0.08),
        cushion=dice.even(0.2, 1),
        crease=dice.sometimes(0.6, -0.35, 0.45),
        crease_px=dice.even(0.6, 2),
        fillet_px=dice.even(0.3, 1) + dice.sometimes(0.4, 0, 0.025) * diameter_px,
        shadow=dice.sometimes(0.7, -0.15, 0.5),
        baldness=dice.sometimes(0.75, 0.1, 0.85),
        mottle=dice.sometimes(0.5, 0.05, 0.5),
        grain=dice.log(0.008, 0.07),
        riders=dice.sometimes(0.6, 0, 3) ** 2,
        variety=dice.even(0.04, 0.18),
        dull=dice.sometimes(0.3, 0, 0.15),
        pulp=dice.even(0.6, 1.2),
        pulp_gloss=dice.even(0.1, 1),
    )
    return _foam(dice, diameter_px), look, _camera(dice, diameter_px)


def _rushing(dice: _Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """Fast, stretched froth whose outlines are lost, so that fines show only as glints."""
    foam, look, camera = _glossy(dice, diameter_px)
    lamp = replace(
        _lamp(dice, reach=0.3, brightness=dice.log(0.35, 1.2)), width=dice.even(0.09, 0.16)
    )
    look = replace(
        look,
        brightness=dice.even(0.25, 0.42),
        lamps=(lamp,),
        softness=dice.even(0, 0.06),
        bloom=dice.even(0.25, 0.7),
        sheen=dice.even(0.08, 0.35),
        roundness=dice.even(0, 0.25),
        crease=dice.sometimes(0.4, -0.15, 0.2),
        shadow=dice.even(-0.12, 0.18),
        baldness=dice.even(0.05, 0.5),
        mottle=dice.sometimes(0.3, 0, 0.2),
        grain=dice.log(0.008, 0.04),
        riders=dice.sometimes(0.5, 0, 1.5),
        variety=dice.even(0.08, 0.2),
        pulp=dice.even(0.85, 1.15),
        pulp_gloss=dice.even(0.05, 0.5),
    )
    foam = replace(
        foam,
        spread=dice.even(0.4, 0.7),
        cover=dice.even(0.45, 1.1),
        finest=dice.log(0.14, 0.32),
        squeeze=dice.even(0.08, 0.3),
        stretch=dice.even(0.1, 0.85),
    )
    return foam, look, replace(camera, defocus_px=dice.even(0.6, 1.5), noise=dice.log(0.4, 2))


def _pale(dice: _Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """Matt froth of low contrast, under several lamps, tubes or skylights."""
    foam, look, camera = _glossy(dice, diameter_px)
    angle_deg = dice.even(0, 180)
    lamps = tuple(
        replace(
            _lamp(dice, reach=0.65, brightness=dice.log(0.12, 0.55)),
            length=dice.log(1, 3.5),
            angle_deg=angle_deg + dice.even(-15, 15),
        )
        for _ in range(dice.rng.integers(1, 5))
    )
    look = replace(
        look,
        brightness=dice.even(0.35, 0.62),
        lamps=lamps,
        sheen=dice.even(0.02, 0.2),
        roundness=dice.even(0.08, 0.35),
        side_light=dice.even(0.03, 0.3),
        wrinkle=dice.even(0, 0.12),
        crease=dice.even(-0.08, 0.3),
        baldness=dice.sometimes(0.3, 0, 0.4),
        mottle=dice.sometimes(0.2, 0, 0.3),
    )
    foam = replace(
        foam,
        cover=dice.even(0.9, 1.8),
        squeeze=dice.even(0.25, 0.45),
        irregularity=dice.even(0.1, 0.36),
        lean=dice.sometimes(0.6, -0.9, 0.9),
    )
    return foam, look, camera


def _watery(dice: _Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """Clear bubbles with bright rims and small sharp reflections."""
    foam, look, camera = _glossy(dice, diameter_px)
    lamps = tuple(
        replace(_lamp(dice, reach=0.55, brightness=dice.log(0.6, 2.5)), width=dice.log(0.03, 0.09))
        for _ in range(dice.rng.integers(1, 4))
    )
    look = replace(
        look,
        lamps=lamps,
        sheen=dice.even(0, 0.15),
        roundness=dice.even(-0.5, 0.1),
        crease=dice.even(-0.9, -0.1),
        baldness=dice.even(0.3, 0.9),
    )
    return replace(foam, finest=1.0) if dice.chance(0.3) else foam, look, camera


def _flat(dice: _Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """One layer of flat polygons and discs, with dark seams and open pulp between them."""
    foam = Foam(
        diameter_px=diameter_px,
        spread=dice.even(0.1, 0.55),
        cover=dice.even(0.8, 2.0) if dice.chance(0.9) else dice.even(0.15, 0.7),
        finest=1.0 if dice.chance(0.9) else 0.3,
        squeeze=dice.even(0.3, 0.6),
        disorder=dice.sometimes(0.7, 0, 0.3),
        irregularity=dice.sometimes(0.15, 0, 0.1),
        stretch_deg=dice.even(0, 180),
        clustering=dice.even(0, 0.5),
        swell=0.0,
    )
    angle, reach = dice.even(0, 2 * np.pi), dice.even(0.25, 0.45)
    lamp = Lamp(
        offset=(reach * np.cos(angle), reach * np.sin(angle)),
        width=dice.even(0.14, 0.23),
        brightness=dice.even(0.3, 0.65),
    )
    look = Look(
        tint=_tint(dice),
        brightness=dice.even(0.42, 0.6),
        lamps=(lamp,),
        parallax=0.0,
        sheen=dice.even(0, 0.08),
        roundness=dice.sometimes(0.5, 0, 0.15),
        side_light=dice.sometimes(0.3, 0, 0.1),
        cushion=dice.sometimes(0.3, 0, 1),
        crease=dice.even(0.55, 0.95) if dice.chance(0.8) else dice.even(0.1, 0.5),
        crease_px=dice.even(0.9, 1.9),
        fillet_px=0.0,
        shadow=0.0,
        baldness=0.0,
        mottle=0.0,
        grain=dice.log(0.005, 0.04),
        riders=0.0,
        variety=dice.even(0.01, 0.09),
        dull=dice.sometimes(0.6, 0, 0.25),
        pulp=dice.even(0.38, 0.62),
        pulp_gloss=0.0,
    )
    glare = dice.sometimes(0.2, 0.2, 0.9)
    camera = Camera(
        exposure=dice.log(0.75, 1.15),
        gamma=dice.log(0.85, 1.15),
        defocus_px=dice.sometimes(0.3, 0.3, 0.7) + dice.sometimes(0.22, 0.7, 2.2),
        noise=dice.log(4, 26),
        vignette=dice.sometimes(0.5, 0, 0.3),
        uneven=dice.even(0, 0.05),
        glare=glare,
        fixture=str(dice.rng.choice(FIXTURES)) if dice.chance(0.03) else None,
    )
    return foam, look, camera


_KINDS = {"glossy": _glossy, "rushing": _rushing, "pale": _pale, "watery": _watery, "flat": _flat}


def _processed(dice: _Dice, grey: Image, diameter_px: float) -> Image:
    """Apply what cameras and codecs do: sharpening, smoothing, compression and rescaling."""
    size = grey.shape[::-1]
    picture: NDArray = grey
    if dice.chance(0.2):
        amount = dice.even(0.3, 1.2)
        blurred = cv2.GaussianBlur(picture, (0, 0), dice.even(1, 2.5))
        picture = cv2.addWeighted(picture, 1 + amount, blurred, -amount, 0)
    if dice.chance(0.12):
        picture = cv2.medianBlur(picture, 3)
    if dice.chance(0.55):
        # Recorded at another size than it is seen at, so that blocks and noise come in all sizes.
        zoom = dice.log(0.45 if diameter_px > 14 else 0.7, 1.6)
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
        quality = round(dice.log(8 if diameter_px * zoom > 35 else 35, 100))
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        unpacked = np.asarray(cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE))
        picture = cv2.resize(unpacked, size, interpolation=cv2.INTER_LINEAR)
    return picture
