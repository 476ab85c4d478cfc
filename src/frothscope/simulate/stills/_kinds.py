"""The kinds of froth, each as the ranges that its settings are drawn from."""

from dataclasses import replace

import numpy as np

from frothscope.simulate._backgrounds import FIXTURES
from frothscope.simulate._settings import Camera, Foam, Lamp, Look
from frothscope.simulate.stills._dice import Dice


def _foam(dice: Dice, diameter_px: float) -> Foam:
    has_gaps = dice.chance(0.13)
    return Foam(
        diameter_px=diameter_px,
        spread=dice.even(0.2, 0.7),
        cover=dice.log(0.12, 1.5) if has_gaps else dice.even(0.3, 1.5),
        finest=1.0 if has_gaps else dice.log(0.09, 0.3),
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


def _lamp(dice: Dice, *, reach: float, brightness: float) -> Lamp:
    distance, angle = reach * dice.even(0, 1), dice.even(0, 2 * np.pi)
    return Lamp(
        offset=(distance * np.cos(angle), distance * np.sin(angle)),
        width=dice.log(0.05, 0.17),
        length=1 + dice.sometimes(0.25, 0, 1.3),
        angle_deg=dice.even(0, 180),
        brightness=brightness,
    )


def random_tint(dice: Dice) -> tuple[float, float, float]:
    warmth = dice.even(-0.06, 0.12) + dice.sometimes(0.2, 0, 0.2)
    return (1 + warmth, dice.even(0.97, 1.03), 1 - 1.3 * warmth)


def random_camera(dice: Dice, diameter_px: float) -> Camera:
    return Camera(
        exposure=dice.log(0.7, 1.3),
        gamma=dice.log(0.7, 1.3),
        defocus_px=dice.even(0.3, 1.0) + dice.sometimes(0.25, 0, 0.07) * min(diameter_px, 45),
        noise=dice.log(0.4, 5),
        vignette=dice.even(0, 0.55),
        uneven=dice.even(0, 0.22),
        shadow=dice.sometimes(0.3, 0.45, 0.9),
        steam=dice.sometimes(0.15, 0.2, 0.75),
        dirt=dice.sometimes(0.04, 0.2, 0.6),
        glare=dice.sometimes(0.06, 0.1, 0.6),
        fixture=dice.pick(FIXTURES) if dice.chance(0.04) else None,
    )


def _glossy(dice: Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """Coal and sulphides, under a lamp beside the camera."""
    lamps = [_lamp(dice, reach=0.35, brightness=dice.log(0.35, 2.2))]
    if dice.chance(0.2):
        lamps.append(_lamp(dice, reach=0.6, brightness=dice.log(0.2, 1)))
    look = Look(
        tint=random_tint(dice),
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
        baldness=dice.sometimes(0.75, 0.1, 1),
        cap=dice.sometimes(0.35, 0.25, 0.7),
        mottle=dice.sometimes(0.5, 0.05, 0.6),
        grain=dice.log(0.008, 0.07),
        riders=dice.sometimes(0.6, 0, 3) ** 2,
        variety=dice.even(0.04, 0.18),
        dull=dice.sometimes(0.3, 0, 0.15),
        pulp=dice.even(0.6, 1.2),
        pulp_gloss=dice.even(0.1, 1),
    )
    return _foam(dice, diameter_px), look, random_camera(dice, diameter_px)


def _rushing(dice: Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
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
        wrinkle=dice.sometimes(0.7, 0, 0.13),
        baldness=dice.even(0.05, 0.5),
        cap=0.0,
        mottle=dice.sometimes(0.3, 0, 0.2),
        grain=dice.log(0.008, 0.04),
        riders=dice.sometimes(0.5, 0, 1.5),
        variety=dice.even(0.08, 0.2),
        pulp=dice.even(0.85, 1.15),
        pulp_gloss=dice.even(0.05, 0.5),
    )
    foam = replace(
        foam,
        spread=dice.even(0.4, 0.8),
        irregularity=dice.even(0.08, 0.36),
        cover=dice.even(0.45, 1.4),
        finest=dice.log(0.14, 0.32),
        squeeze=dice.even(0.08, 0.3),
        stretch=dice.even(0.1, 1.05),
    )
    return foam, look, replace(camera, defocus_px=dice.even(0.6, 1.5), noise=dice.log(0.4, 2))


def _pale(dice: Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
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


def _watery(dice: Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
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


def _flat(dice: Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """One layer of flat polygons and discs, with dark seams and open pulp between them."""
    foam = Foam(
        diameter_px=diameter_px,
        spread=dice.even(0.1, 0.6),
        cover=dice.log(0.7, 1.9) if dice.chance(0.88) else dice.even(0.15, 0.7),
        finest=1.0 if dice.chance(0.9) else 0.3,
        squeeze=dice.even(0.3, 0.6),
        disorder=dice.sometimes(0.8, 0, 0.35),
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
        tint=random_tint(dice),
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
        pulp=dice.even(0.33, 0.6),
        pulp_gloss=0.0,
    )
    glare = dice.sometimes(0.17, 0.2, 0.8)
    camera = Camera(
        exposure=dice.log(0.7, 1.1),
        gamma=dice.log(0.85, 1.15),
        defocus_px=dice.sometimes(0.25, 0.3, 0.7) + dice.sometimes(0.22, 0.7, 2.7),
        noise=dice.log(5, 28),
        vignette=dice.sometimes(0.5, 0, 0.3),
        uneven=dice.even(0, 0.05),
        glare=glare,
        fixture=dice.pick(FIXTURES) if dice.chance(0.03) else None,
    )
    return foam, look, camera


def _fine(dice: Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """A carpet of small bubbles, in which a few far larger ones float."""
    foam, look, camera = dice.pick([_glossy, _rushing])(dice, diameter_px)
    ratio = dice.log(2.5, 10)
    foam = replace(
        foam,
        diameter_px=ratio * diameter_px,
        cover=dice.log(0.04, 0.5),
        coarsest_filler=dice.even(1.1, 1.7) / ratio,
        finest=dice.even(0.4, 0.7) / ratio,
        irregularity=min(foam.irregularity, 0.2),
    )
    look = replace(
        look,
        softness=look.softness / ratio,
        bloom=look.bloom / 2,
        fillet_px=dice.even(0.3, 0.9),
        dull=dice.sometimes(0.5, 0, 0.85),
        pulp=dice.even(0.8, 1.2),
    )
    return foam, look, camera


def _milky(dice: Dice, diameter_px: float) -> tuple[Foam, Look, Camera]:
    """A laboratory's fine, pale and translucent froth, in which only some bubbles glint."""
    foam, look, camera = _fine(dice, diameter_px)
    lamps = tuple(
        replace(
            _lamp(dice, reach=0.7, brightness=dice.log(0.2, 1.5)),
            width=dice.log(0.06, 0.2),
            length=dice.log(1, 4),
        )
        for _ in range(dice.rng.integers(1, 3))
    )
    look = replace(
        look,
        brightness=dice.even(0.3, 0.7),
        lamps=lamps,
        sheen=dice.sometimes(0.5, 0, 0.04),
        roundness=dice.even(-0.25, 0.08),
        side_light=dice.even(0, 0.12),
        crease=dice.even(-0.25, 0.08),
        shadow=dice.even(-0.1, 0.08),
        baldness=dice.even(0, 0.4),
        mottle=dice.sometimes(0.3, 0, 0.3),
        variety=dice.even(0.03, 0.1),
        dull=1 - dice.log(0.03, 0.5),
        pulp=dice.even(0.95, 1.15),
        pulp_gloss=dice.even(0, 0.2),
    )
    foam = replace(foam, cover=dice.log(0.04, 0.35), stretch=dice.sometimes(0.3, 0, 0.4))
    camera = replace(camera, defocus_px=dice.even(0.3, 0.9), noise=dice.log(0.3, 2), steam=0.0)
    return foam, look, camera


KINDS = {
    "glossy": _glossy,
    "rushing": _rushing,
    "pale": _pale,
    "watery": _watery,
    "flat": _flat,
    "fine": _fine,
    "milky": _milky,
}
