"""Things that are not froth: walls, floors, gratings, and the shapes they take in a picture."""

import math

import cv2
import numpy as np

from frothscope.core import InputError
from frothscope.simulate._fields import Field, Shape, clouds, coordinates, noise, ramp, smooth

FIXTURES = ("wall", "port", "bar")


def fixture_cover(rng: np.random.Generator, shape: Shape, kind: str) -> Field:
    """Return 1 where a fixture hides the froth and 0 elsewhere, with a soft edge."""
    x, y = coordinates(shape)
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.25)
    across = float(np.cos(angle)) * x + float(np.sin(angle)) * y
    if kind == "wall":
        inside = across - rng.uniform(0.05, 0.8)
    elif kind == "bar":
        inside = rng.uniform(0.04, 0.18) - np.abs(across - rng.uniform(-0.7, 0.7))
    elif kind == "port":
        inside = np.hypot(x - rng.uniform(-0.2, 0.2), y - rng.uniform(-0.2, 0.2))
        inside -= rng.uniform(0.75, 1.15)
    else:
        raise InputError(f"Fixture {kind!r} is not one of: {', '.join(FIXTURES)}.")
    inside_px = 0.5 * min(shape) * inside + rng.uniform(0, 1) * noise(rng, shape, 14)
    return ramp(inside_px / rng.uniform(0.7, 2.5))


def plant_surface(rng: np.random.Generator, shape: Shape, *, contrast: float) -> Field:
    """Return the brightness of a random wall or floor."""
    pattern = _PATTERNS[rng.integers(len(_PATTERNS))](rng, shape)
    pattern = (pattern - pattern.mean()) / (pattern.std() + 1e-3)
    stains = clouds(rng, shape, rng.uniform(30, 150)) * rng.uniform(0, 0.12)
    light = rng.uniform(0.12, 0.7) * (1 + contrast * pattern + stains)
    return np.maximum(light, 0, dtype=np.float32)


def _scale_px(rng: np.random.Generator, least: float, most: float) -> float:
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def _concrete(rng: np.random.Generator, shape: Shape) -> Field:
    return clouds(rng, shape, _scale_px(rng, 4, 120), decay=rng.uniform(0.3, 1.1))


def _blotches(rng: np.random.Generator, shape: Shape) -> Field:
    blotches = smooth(noise(rng, shape, 1), _scale_px(rng, 0.4, 9))
    return np.tanh(blotches / blotches.std() * _scale_px(rng, 0.1, 3))


def _grain(rng: np.random.Generator, shape: Shape) -> Field:
    """Sand, render or asphalt, which from afar look much like very fine froth."""
    grain = smooth(noise(rng, shape, 1), rng.uniform(0.3, 1.4))
    return grain / grain.std() + rng.choice([0, 0, 0.4]) * _concrete(rng, shape)


def _roughcast(rng: np.random.Generator, shape: Shape) -> Field:
    relief = _concrete(rng, shape)
    return relief - np.roll(relief, rng.integers(1, 3, 2), (0, 1))


def _streaks(rng: np.random.Generator, shape: Shape) -> Field:
    squashed = clouds(rng, (shape[0] // 12 + 2, shape[1]), _scale_px(rng, 2, 20))
    return np.asarray(cv2.resize(squashed, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _courses(rng: np.random.Generator, shape: Shape) -> Field:
    """Bricks, tiles, planks or a grating."""
    x, y = coordinates(shape)
    angle = rng.integers(4) * np.pi / 4 + rng.normal(0, 0.1)
    pitch_px = _scale_px(rng, 6, 70)
    zoom = 0.5 * max(shape) / pitch_px / (1 + rng.uniform(0, 0.25) * y)
    v = zoom * (np.cos(angle) * y - np.sin(angle) * x)
    length = rng.choice([1, 1, 2, 3, 30])
    u = zoom * (np.cos(angle) * x + np.sin(angle) * y) / length + rng.integers(2) * np.floor(v) / 2
    joint = np.minimum(length * np.abs(u - np.rint(u)), np.abs(v - np.rint(v)))
    faces = ramp(((joint - rng.uniform(0.03, 0.2)) * pitch_px).astype(np.float32))
    shades = rng.normal(1, rng.uniform(0, 0.3), (17, 17))
    faces *= shades[np.floor(u).astype(int) % 17, np.floor(v).astype(int) % 17]
    return int(rng.choice([-1, 1])) * faces + rng.uniform(0, 0.25) * _concrete(rng, shape)


def _clutter(rng: np.random.Generator, shape: Shape) -> Field:
    """Flat angular things on top of each other: rubble, straw, pipes and panels."""
    canvas = np.zeros(shape, np.float32)
    size_px, thinness = _scale_px(rng, 5, 90), _scale_px(rng, 1, 15)
    count = min(600, int(rng.uniform(0.3, 3) * canvas.size * thinness / size_px**2) + 3)
    for x, y, long, wide, turn, level in rng.random((count, 6)).tolist():
        sides = (size_px * (0.4 + 2 * long), size_px * (0.4 + wide) / thinness)
        corners = cv2.boxPoints(((x * shape[1], y * shape[0]), sides, 180 * turn))
        cv2.fillConvexPoly(canvas, corners.astype(np.int32), [2 * level - 1])
    return canvas + rng.uniform(0, 0.3) * _concrete(rng, shape)


def _tread(rng: np.random.Generator, shape: Shape) -> Field:
    """Chequer plate, perforated sheet or rivets: one mark, repeated exactly."""
    y, x = np.indices(shape, np.float32) / _scale_px(rng, 6, 60)
    angle = float(rng.integers(2) * np.pi / 4 + rng.normal(0, 0.15))
    u, v = math.cos(angle) * x + math.sin(angle) * y, math.cos(angle) * y - math.sin(angle) * x
    turned = (np.rint(u) + np.rint(v)) % 2 == 0
    u, v = u - np.rint(u), v - np.rint(v)
    thinness = float(rng.choice([1, 1, 3, 5]))
    reach = np.hypot(np.where(turned, u, v) * thinness, np.where(turned, v, u))
    marks = ramp((rng.uniform(0.15, 0.48) - reach) * 15)
    relief = marks - np.roll(marks, rng.integers(1, 3, 2), (0, 1))
    return rng.uniform(-1, 0.5) * marks + rng.random() * relief + 0.1 * _concrete(rng, shape)


def _gravel(rng: np.random.Generator, shape: Shape) -> Field:
    """Matt, angular stones with dark crevices between them."""
    canvas = np.full(shape, -2, np.float32)
    size_px = _scale_px(rng, 4, 30)
    count = min(1500, int(canvas.size / size_px**2) + 3)
    turns = (np.arange(6) + rng.random((count, 6))) * (np.pi / 3)
    reach = size_px * rng.lognormal(-0.2, 0.3, (count, 1)) * rng.uniform(0.5, 1.3, (count, 6))
    corners = np.stack([np.cos(turns), np.sin(turns)], -1) * reach[..., None]
    corners += rng.random((count, 1, 2)) * shape[::-1]
    for stone, level in zip(corners.astype(np.int32), rng.normal(0, 0.6, count), strict=True):
        cv2.fillConvexPoly(canvas, stone + 1 + round(size_px / 9), [-2.0])
        cv2.fillConvexPoly(canvas, stone, [level])
    return smooth(canvas, rng.uniform(0, 0.08) * size_px) + 0.3 * clouds(rng, shape, size_px)


_PATTERNS = (
    *(_concrete, _blotches, _grain, _courses) * 2,
    _roughcast,
    _streaks,
    _clutter,
    _tread,
    _gravel,
)
