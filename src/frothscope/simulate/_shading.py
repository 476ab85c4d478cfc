"""The light that a tile of froth sends to the camera."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.simulate import _kernels
from frothscope.simulate._fields import Field, clouds, coordinates, noise, ramp, smooth
from frothscope.simulate._kernels._foam import X, Y
from frothscope.simulate._settings import Lamp, Look
from frothscope.simulate._surface import Surface

_ALWAYS_SHINING_PX = 22


def shade(rng: np.random.Generator, surface: Surface, look: Look, diameter_px: float) -> Field:
    """Return brightness, where 1 is white; reflections may be brighter than that."""
    labels, radii = surface.labels, np.maximum(surface.radii_px, 1)
    shape = (labels.shape[0], labels.shape[1])

    def spread(values: NDArray[np.float64], *, pulp: float) -> Field:
        """Paint one value on each bubble."""
        return np.r_[pulp, values[1:]].astype(np.float32).take(labels)

    def scatter(strength: float) -> NDArray[np.float64]:
        return np.exp(strength * rng.standard_normal(len(radii)))

    size = np.log(2 * radii / diameter_px)
    bald = np.clip(look.baldness * scatter(0.35) / (1 + np.exp(-3.5 * size - 1)), 0, 0.95)
    coat = spread(1 - bald, pulp=1)
    if look.mottle:
        windows = ramp(2 * clouds(rng, shape, 0.35 * diameter_px, decay=0.8) - 1)
        coat *= 1 - windows * spread(
            np.clip(look.mottle * scatter(0.8) * (size > -0.7), 0, 0.9), pulp=0
        )

    edge_px = _distance_to_edge(labels)
    tilt = _tilt(rng, surface, look, diameter_px)
    steepness = np.minimum(tilt[0] ** 2 + tilt[1] ** 2, 1.3)
    if look.cap:
        inside = spread(look.cap * scatter(0.4), pulp=0) - np.sqrt(steepness)
        inside += 0.1 * clouds(rng, shape, 0.2 * diameter_px, decay=0.8)
        coat += (1 - coat) * 0.8 * ramp(12 * inside)
    lamp_x, lamp_y = (float(part) for part in look.lamps[0].offset)
    side_light = look.side_light / max(math.hypot(lamp_x, lamp_y), 0.1)
    facing = 1 + side_light * (lamp_x * tilt[0] + lamp_y * tilt[1])
    light = spread(look.brightness * scatter(look.variety), pulp=look.brightness * look.pulp)
    light *= (facing - look.roundness * steepness) * (0.45 + 0.55 * coat)
    light += look.brightness * 0.25 * (1 - coat) * _beneath(steepness, diameter_px)
    light = smooth(light, look.softness * diameter_px)

    shining = (rng.random(len(radii)) >= look.dull) | (radii > _ALWAYS_SHINING_PX)
    sheen = look.sheen * spread(scatter(look.variety), pulp=look.pulp_gloss) * coat**1.5
    sheen_width = spread(look.sheen_width * scatter(look.variety) * (1 - bald / 2), pulp=0.3)
    sharpness = scatter(1.5 * look.variety) * (1 - 0.6 * bald)
    bloom = np.clip(np.exp(-look.bloom * size), 0.9, 2.6) if look.bloom else 1
    sharpness *= bloom
    gloss = shining * scatter(2 * look.variety) * (1 + bald) / bloom**0.7
    for lamp in look.lamps:
        # A reflection narrower than a pixel is widened and dimmed, as the sensor would.
        width = np.hypot(lamp.width * sharpness, 0.45 / radii)
        peak = lamp.brightness * gloss * (lamp.width * sharpness / width)
        strength = spread(peak, pulp=0.5 * look.pulp_gloss * lamp.brightness)
        strength *= np.minimum(0.25 + 0.3 * edge_px, 1)
        widths = spread(width, pulp=lamp.width)
        _kernels.add_reflection(light, tilt, strength, widths, _outline(lamp, lamp.length))
        share = lamp.brightness / sum(other.brightness for other in look.lamps)
        halo = _outline(lamp, lamp.length**0.3)
        _kernels.add_reflection(light, tilt, sheen * share, sheen_width, halo)

    depth_px = smooth(surface.height_px, 0.25 * diameter_px) - surface.height_px
    light *= 1 - look.shadow * ramp(depth_px * (6 / diameter_px) - 0.4)
    light *= 1 - look.crease * np.exp(edge_px * (-1 / look.crease_px))
    light *= 1 + look.grain * noise(rng, shape, 2)
    return np.maximum(light, 0)


def _tilt(rng: np.random.Generator, surface: Surface, look: Look, diameter_px: float) -> Field:
    """Return the slope that decides where reflections fall."""
    labels = surface.labels
    shape = (labels.shape[0], labels.shape[1])
    tilt = look.cushion * surface.cushion_tilt + (1 - look.cushion) * surface.sphere_tilt
    _kernels.add_riders(tilt, labels, _riders(rng, surface, look, diameter_px))
    pulp = (labels == 0) * np.float32(0.6 * look.pulp_gloss)
    # A bubble's top is flatter than a sphere's.
    tilt *= 0.8 + 0.3 * (tilt[0] ** 2 + tilt[1] ** 2)
    for axis, position in enumerate(coordinates(shape)):
        askew = rng.normal(0, 0.8 * look.variety, len(surface.radii_px)).astype(np.float32)
        slope = smooth(tilt[axis], look.fillet_px) + askew.take(labels)
        slope += pulp * noise(rng, shape, max(0.14 * diameter_px, 3))
        slope += look.grain * noise(rng, shape, max(0.07 * diameter_px, 2))
        if look.wrinkle:
            slope += look.wrinkle * noise(rng, shape, max(0.25 * diameter_px, 4))
        tilt[axis] = slope + look.parallax * np.sin(np.pi * position)
    return tilt


def _riders(
    rng: np.random.Generator, surface: Surface, look: Look, diameter_px: float
) -> NDArray[np.float64]:
    radii = surface.radii_px[1:]
    expected = look.riders * np.minimum(2 * radii / diameter_px, 2) ** 2 * (radii > 9)
    hosts = np.repeat(np.arange(len(radii)), rng.poisson(expected))
    places = surface.bubbles[hosts][:, [X, Y]]
    places += radii[hosts, None] * rng.uniform(-0.7, 0.7, (len(hosts), 2))
    sizes = radii[hosts] * np.minimum(0.055 * rng.lognormal(0, 0.5, len(hosts)), 0.15)
    return np.column_stack([places, np.maximum(sizes, 0.8)])


def _distance_to_edge(labels: NDArray[np.int32]) -> Field:
    inner = np.ones(labels.shape, bool)
    for axis in (0, 1):
        same = labels == np.roll(labels, 1, axis)
        inner &= same & np.roll(same, -1, axis)
    distance = cv2.distanceTransform(inner.view(np.uint8), cv2.DIST_L2, 3)
    return np.minimum(distance + 0.5, 60, dtype=np.float32)


def _beneath(steepness: Field, diameter_px: float) -> Field:
    """Return a dim view of other bubbles, as seen through a clear one."""
    shift = (len(steepness) // 2, len(steepness) // 3)
    return 0.5 - smooth(np.roll(steepness, shift, (0, 1)), 0.02 * diameter_px)


def _outline(lamp: Lamp, length: float) -> Field:
    cos, sin = np.cos(np.radians(lamp.angle_deg)), np.sin(np.radians(lamp.angle_deg))
    return np.array([*lamp.offset, cos / length, sin / length, -sin, cos], np.float32)
