"""Things that come between the froth and the camera. They can be laid over any picture."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image
from frothscope.simulate._fields import Field, Shape, clouds, noise, ramp, smooth

_Colour = tuple[float, float, float]
_SENSOR_NOISE = 1.5


@dataclass(frozen=True, kw_only=True)
class Scraper:
    """A blade that crosses the picture again and again. Lengths are shares of the picture."""

    period_s: float = 2.0
    #: From when it enters the picture until it has left.
    crossing_s: float = 0.6
    #: When one stroke begins.
    start_s: float = 0.0
    #: Where it goes: 0 is right, 90 is down.
    direction_deg: float = 90.0
    #: Along its way.
    width: float = 0.3
    #: Across its way. Without a length it spans the picture; with one it is oval, as a glove is.
    length: float | None = None
    rgb: _Colour = (150, 150, 152)
    #: Contrast of its scratches and stains, as a share of its brightness.
    wear: float = 0.06
    seed: int = 0

    def layer(self, shape: Shape, time_s: float) -> tuple[Field, Field] | None:
        """Return its opacity and its brightness at each pixel, or None while it is away."""
        done = (time_s - self.start_s) % self.period_s / self.crossing_s
        if done >= 1:
            return None
        angle = math.radians(self.direction_deg)
        cos, sin = math.cos(angle), math.sin(angle)
        way_px = abs(cos) * shape[1] + abs(sin) * shape[0]
        y, x = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in shape)
        along = x * cos + y[:, None] * sin - (done - 0.5) * (1 + self.width) * way_px
        across = y[:, None] * cos - x * sin
        along, across = along.astype(np.float32), across.astype(np.float32)
        half_px = float(self.width * way_px / 2)
        distance = abs(along)
        if self.length:
            span_px = abs(sin) * shape[1] + abs(cos) * shape[0]
            distance = np.hypot(along, across * half_px / (self.length * span_px / 2))
        marks = _scratches(shape, self.seed)
        worn = cv2.remap(marks, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return ramp((half_px - distance) / 1.5), 1 + self.wear * np.asarray(worn, np.float32)


@dataclass(frozen=True, kw_only=True)
class Dirt:
    """Splashes or a patchy film on the camera's window."""

    #: Share of the picture that it covers.
    cover: float = 0.3
    #: Width of a patch, as a share of the picture's.
    patch: float = 0.2
    opacity: float = 1.0
    #: The window is out of focus.
    blur_px: float = 1.5
    rgb: _Colour = (50, 46, 42)
    seed: int = 0

    def layer(self, shape: Shape, time_s: float) -> tuple[Field, Field]:
        """Return its opacity and its brightness at each pixel."""
        return _splashes(self, shape)


Intruder: TypeAlias = Scraper | Dirt


def behind(rgb: Image, intruders: Iterable[Intruder], time_s: float) -> Image:
    """Return a picture as it looks behind the intruders, the last of which is in front."""
    shape = rgb.shape[0], rgb.shape[1]
    for intruder in intruders:
        if layer := intruder.layer(shape, time_s):
            opacity, brightness = layer
            rng = np.random.default_rng([intruder.seed, abs(round(time_s * 1e6))])
            grain = _SENSOR_NOISE * rng.standard_normal(shape, np.float32)
            levels = cv2.merge([brightness * level + grain for level in intruder.rgb])
            front = np.clip(levels, 0, 255).round().astype(np.uint8)
            rgb = np.asarray(cv2.blendLinear(front, rgb, opacity, 1 - opacity), np.uint8)
    return rgb


def in_sight(shape: Shape, intruders: Iterable[Intruder], time_s: float) -> NDArray[np.bool_]:
    """Return the pixels that no intruder touches."""
    clear = np.ones(shape, bool)
    for intruder in intruders:
        if layer := intruder.layer(shape, time_s):
            clear &= layer[0] < 0.05
    return clear


@lru_cache(maxsize=8)
def _scratches(shape: Shape, seed: int) -> Field:
    rng = np.random.default_rng(seed)
    brushed = cv2.blur(rng.standard_normal(shape, np.float32), (15, 1)) * 3
    return np.asarray(0.7 * brushed + 0.7 * clouds(rng, shape, shape[1] / 12), np.float32)


@lru_cache(maxsize=8)
def _splashes(dirt: Dirt, shape: Shape) -> tuple[Field, Field]:
    rng = np.random.default_rng(dirt.seed)
    field = clouds(rng, shape, dirt.patch * shape[1], decay=0.25)
    covered = (field > np.quantile(field, 1 - dirt.cover)).astype(np.float32)
    return dirt.opacity * smooth(covered, dirt.blur_px), 1 + 0.1 * noise(rng, shape, 8)
