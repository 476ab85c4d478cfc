"""The shape of a tile of froth: which bubble is seen at each pixel, and how it slopes there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from frothscope.simulate import _kernels
from frothscope.simulate._fields import Field, Shape, noise, ramp
from frothscope.simulate._kernels._foam import LIFT, RADIUS, X, Y
from frothscope.simulate._settings import Foam

SMALLEST_RADIUS_PX = 1.3


@dataclass(frozen=True)
class Surface:
    """Bubble `i` is row `i - 1` of `bubbles`, and entry `i` of `radii_px`; 0 is open pulp."""

    bubbles: NDArray[np.float64]
    labels: NDArray[np.int32]
    height_px: Field
    #: (2, rows, columns): 0 on top of a bubble, and of length 1 at its rim.
    sphere_tilt: Field
    cushion_tilt: Field
    #: Equal-area radius of what is seen of each bubble.
    radii_px: NDArray[np.float64]


def grow_surface(
    rng: np.random.Generator, shape: Shape, foam: Foam, openings: Field | None = None
) -> Surface:
    """Pack bubbles from the largest to the finest. `openings` is the chance that one is missing."""
    main = _main_radii(rng, shape, foam)
    fillers = _filler_radii(rng, shape, foam)
    bubbles = _shaped(rng, np.r_[main, fillers], foam)
    tries = np.r_[np.full(len(main), 40), np.ones(len(fillers), int)]
    rafts = ramp(2 * noise(rng, shape, 2.5 * foam.diameter_px) + 0.5)
    welcome = 1 - foam.clustering * (1 - rafts)
    bubbles = bubbles[_kernels.pack(rng, bubbles, tries, welcome, 1 - foam.squeeze)]
    if openings is not None:
        chances = openings[bubbles[:, Y].astype(int), bubbles[:, X].astype(int)]
        bubbles = bubbles[rng.random(len(bubbles)) >= chances]

    if foam.disorder:
        stray = rng.normal(0, foam.disorder, (len(bubbles), 2)) * bubbles[:, [RADIUS]]
        bubbles[:, [X, Y]] = (bubbles[:, [X, Y]] + stray) % shape[::-1]
    swell = foam.swell * foam.diameter_px * noise(rng, shape, 2.5 * foam.diameter_px)
    bubbles[:, LIFT] += swell[bubbles[:, Y].astype(int), bubbles[:, X].astype(int)]
    return _raised(rng, bubbles, foam, np.zeros(len(bubbles), np.int32), np.zeros(shape, np.int32))


def burst_surface(rng: np.random.Generator, whole: Surface, foam: Foam) -> Surface:
    """Return the surface in which every bubble has given way to a few smaller ones."""
    count = len(whole.bubbles)
    brood = np.where(whole.radii_px[1:] > 3, rng.integers(4, 8, count), 2)
    parents = np.repeat(np.arange(count), brood)
    rank = np.arange(len(parents)) - np.repeat(np.cumsum(brood) - brood, brood)
    radius = whole.bubbles[parents, RADIUS]
    angle = (
        2
        * np.pi
        * (rng.random(count)[parents] + (rank + rng.random(len(rank)) / 2) / brood[parents])
    )
    distance = radius * rng.uniform(0.4, 0.7, len(rank))
    bubbles = _shaped(rng, radius * rng.uniform(0.55, 0.7, len(rank)), foam)
    bubbles[:, X] = whole.bubbles[parents, X] + distance * np.cos(angle)
    bubbles[:, Y] = whole.bubbles[parents, Y] + distance * np.sin(angle)
    return _raised(rng, bubbles, foam, (parents + 1).astype(np.int32), whole.labels)


def unwrapped(
    labels: NDArray[np.int32], bubbles: NDArray[np.float64], tile: Shape, top: int, left: int
) -> NDArray[np.int32]:
    """Renumber a window on the tile, so that a bubble seen at two opposite edges counts as two."""
    centres = np.vstack([[0, 0], bubbles[:, [X, Y]]]).astype(np.float32)
    rows, columns = np.ogrid[: labels.shape[0], : labels.shape[1]]
    laps_x = np.rint((columns + left - centres[:, 0].take(labels)) / tile[1]).astype(np.int32)
    laps_y = np.rint((rows + top - centres[:, 1].take(labels)) / tile[0]).astype(np.int32)
    return (labels + len(centres) * ((laps_x & 1) + 2 * (laps_y & 1))) * (labels > 0)


def _main_radii(rng: np.random.Generator, shape: Shape, foam: Foam) -> NDArray[np.float64]:
    """Draw radii that are log-normal by area, largest first."""
    steps = np.linspace(2.2, -2.2, 45)
    radii = np.clip(
        0.5 * foam.diameter_px * np.exp(foam.spread * steps), SMALLEST_RADIUS_PX, 0.33 * min(shape)
    )
    shares = np.exp(-0.5 * steps**2)
    areas_px = foam.cover * shape[0] * shape[1] * shares / shares.sum()
    # Rounding a running total keeps the cover steady even where few bubbles fit in the tile.
    totals = np.floor(np.cumsum(areas_px / (np.pi * radii**2)) + rng.random())
    return np.repeat(radii, np.diff(totals, prepend=0).astype(int))


def _filler_radii(rng: np.random.Generator, shape: Shape, foam: Foam) -> NDArray[np.float64]:
    """Return radii for single throws, enough of each size to find most of the gaps."""
    finest = max(0.5 * foam.diameter_px * foam.finest, SMALLEST_RADIUS_PX)
    coarsest = max(0.5 * foam.diameter_px * foam.coarsest_filler, finest)
    radii = np.geomspace(coarsest, finest, 8) if foam.finest < 1 else np.empty(0)
    throws = np.linspace(0.1, 0.5, len(radii)) * shape[0] * shape[1] / radii**2 / 2
    return np.repeat(radii, throws.astype(int)) * rng.uniform(0.9, 1.1, throws.astype(int).sum())


def _shaped(
    rng: np.random.Generator, radii: NDArray[np.float64], foam: Foam
) -> NDArray[np.float64]:
    """Return a table of bubbles that have a shape but no place yet."""
    own = rng.standard_normal((5, len(radii)))
    turn = 2 * np.radians(foam.stretch_deg)
    # Large bubbles give way to the flow more than small ones do.
    softness = np.clip(2 * radii / foam.diameter_px, 0.2, 1.2) ** 0.4
    p = softness * (foam.irregularity * own[0] + foam.stretch * np.cos(turn)) / 2
    q = softness * (foam.irregularity * own[1] + foam.stretch * np.sin(turn)) / 2
    diagonal = np.sqrt(1 + p * p + q * q)
    egg, bend = np.clip(0.7 * foam.irregularity * softness * own[2:4], -0.25, 0.25)
    lift = radii * foam.irregularity * own[4]
    zero = np.zeros_like(radii)
    a, b, d = (diagonal - p) / radii, -q / radii, (diagonal + p) / radii
    return np.column_stack([zero, zero, radii, a, b, b, d, egg, bend, lift])


def _raised(
    rng: np.random.Generator,
    bubbles: NDArray[np.float64],
    foam: Foam,
    parents: NDArray[np.int32],
    cells: NDArray[np.int32],
) -> Surface:
    shape = (cells.shape[0], cells.shape[1])
    wave_px = 0.9 * foam.diameter_px
    warp = np.stack([noise(rng, shape, wave_px) for _ in "xy"]) * (
        0.3 * foam.irregularity * wave_px
    )
    labels, height, sphere_tilt = _kernels.raise_domes(bubbles, warp, foam.lean, parents, cells)
    height[labels == 0] = 0
    cushion_tilt, radii_px = _kernels.cushions(labels, bubbles)
    return Surface(bubbles, labels, height, sphere_tilt, cushion_tilt, radii_px)
