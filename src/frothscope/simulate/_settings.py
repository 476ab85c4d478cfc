"""What a simulated froth is made of, how it is lit, and how it is filmed.

Brightness is on the camera's scale, where 1 is white. Directions are degrees, with 0 to the right
and 90 down.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Foam:
    """Sizes and shapes of the bubbles."""

    #: Median diameter, by area, of the main bubbles.
    diameter_px: float = 40.0
    #: Standard deviation of the logarithm of their diameters.
    spread: float = 0.4
    #: Their area as a share of the picture's. Above about 0.8, not all of them find room.
    cover: float = 0.9
    #: The gaps are filled with ever finer bubbles, down to this share of `diameter_px`.
    #: 1 leaves them open.
    finest: float = 0.18
    #: The largest of those fillers, as a share of `diameter_px`.
    coarsest_filler: float = 0.5
    #: 0 for spheres that only touch; 0.4 for polygons.
    squeeze: float = 0.25
    #: How far bubbles stray from a tidy packing, in radii.
    disorder: float = 0.0
    #: How far bubbles depart from circles, each in its own way.
    irregularity: float = 0.12
    #: Logarithm of the ratio of length to width that the flow gives every bubble.
    stretch: float = 0.0
    stretch_deg: float = 90.0
    #: 0 mixes the sizes evenly; 1 gathers large bubbles in rafts.
    clustering: float = 0.3
    #: How far bubbles overlap like tiles, as when seen obliquely.
    lean: float = 0.0
    #: Height of the swell that the bubbles float on, in diameters.
    swell: float = 0.15


@dataclass(frozen=True, kw_only=True)
class Lamp:
    """A light, described by its reflection in a bubble. Lengths are shares of the radius."""

    offset: tuple[float, float] = (0.0, -0.1)
    width: float = 0.11
    #: Ratio of length to width: 1 for a spot, more for a tube.
    length: float = 1.0
    angle_deg: float = 0.0
    brightness: float = 0.9


@dataclass(frozen=True, kw_only=True)
class Look:
    """The mineral on the bubbles, and the lamps. The defaults are a metallic sulphide."""

    #: Relative red, green and blue.
    tint: tuple[float, float, float] = (1.06, 0.98, 0.98)
    brightness: float = 0.32
    lamps: tuple[Lamp, ...] = (Lamp(),)
    #: How far reflections move outwards from the middle of the picture to its edge.
    parallax: float = 0.1
    #: 0 makes reflections proportional to their bubbles; at 1 they would all be of one size.
    bloom: float = 0.0
    #: Brightness and width of the broad halo about each reflection.
    sheen: float = 0.38
    sheen_width: float = 0.4
    #: How much darker a bubble is at its rim than on top; negative for a bright rim.
    roundness: float = 0.35
    #: How much brighter a bubble is on the side that faces the first lamp.
    side_light: float = 0.04
    #: Dents and ripples in the films, which bend the reflections.
    wrinkle: float = 0.0
    #: 0 shades each bubble as a sphere that others hide; 1 as a cushion that fills its outline.
    cushion: float = 0.6
    #: Darkness of the line between bubbles; negative for a bright one.
    crease: float = 0.1
    crease_px: float = 1.2
    #: Width of the liquid fillet between bubbles, which catches the light.
    fillet_px: float = 0.8
    #: How far light spreads within the froth, which softens outlines, in diameters.
    softness: float = 0.0
    #: Darkness of the valleys.
    shadow: float = 0.3
    #: How much of their mineral the largest bubbles have lost, leaving them dark and glassy.
    baldness: float = 0.2
    #: Radius of the patch of mineral that stays on top of such a bubble, as a share of its own.
    cap: float = 0.0
    #: Strength of the clear windows in that coat.
    mottle: float = 0.15
    #: Roughness of the coat.
    grain: float = 0.02
    #: Fines riding on a main bubble, on average.
    riders: float = 2.0
    #: Differences in brightness, and in the place of the reflection, between bubbles.
    variety: float = 0.08
    #: Share of the bubbles that show no reflection. Large ones always show one.
    dull: float = 0.0
    #: Brightness of open pulp, relative to the bubbles, and how much it glitters.
    pulp: float = 0.8
    pulp_gloss: float = 0.5


@dataclass(frozen=True, kw_only=True)
class Camera:
    """Everything between the froth and the file."""

    exposure: float = 1.0
    gamma: float = 1.0
    #: Standard deviation of the blur.
    defocus_px: float = 0.7
    #: Standard deviation of the sensor's noise, in grey levels.
    noise: float = 1.5
    #: How much of the light is lost in the corners.
    vignette: float = 0.2
    #: Strength of uneven light, and of a cast shadow in which only stray light remains.
    uneven: float = 0.05
    shadow: float = 0.0
    #: Opacity of steam, and of dirt on the window; brightness of a patch of glare.
    steam: float = 0.0
    dirt: float = 0.0
    glare: float = 0.0
    #: A fixed part of the plant in view: "wall" (or a lip), "port" (its rim) or "bar".
    fixture: str | None = None


LOOKS = {
    "metallic": Look(),
    "coal": Look(
        tint=(0.97, 1.0, 1.04),
        brightness=0.2,
        lamps=(Lamp(width=0.1, brightness=1.1),),
        sheen=0.22,
        sheen_width=0.33,
        baldness=0.35,
    ),
    "pale": Look(
        tint=(1.01, 1.01, 0.93),
        brightness=0.5,
        lamps=(
            Lamp(offset=(0.05, -0.4), width=0.1, length=2.6, angle_deg=15, brightness=0.4),
            Lamp(offset=(0.0, 0.2), width=0.06, length=2.6, angle_deg=15, brightness=0.25),
        ),
        sheen=0.1,
        roundness=0.25,
        baldness=0.0,
        mottle=0.0,
        shadow=0.2,
    ),
    "copper": Look(
        tint=(1.2, 1.0, 0.6), brightness=0.3, sheen=0.3, lamps=(Lamp(offset=(0.2, -0.2)),)
    ),
    "watery": Look(
        tint=(0.95, 1.02, 1.03),
        brightness=0.3,
        lamps=(Lamp(width=0.07, brightness=1.6),),
        sheen=0.1,
        roundness=-0.1,
        crease=-0.25,
        baldness=0.6,
        mottle=0.4,
        riders=0.5,
    ),
}
