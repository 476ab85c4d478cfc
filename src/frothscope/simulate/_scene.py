"""Froth that drifts and bursts, with the truth about every frame."""

from collections.abc import Iterator, Sequence
from itertools import count as count_up

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope.core import Image, InputError
from frothscope.simulate import _kernels
from frothscope.simulate._fields import Field
from frothscope.simulate._intruders import Intruder, behind, in_sight
from frothscope.simulate._optics import Optics
from frothscope.simulate._settings import LOOKS, Camera, Foam, Look
from frothscope.simulate._shading import shade
from frothscope.simulate._surface import burst_surface, grow_surface, unwrapped

#: Share of its cycle that a bubble spends as the smaller ones that replaced it.
_BURST_SHARE = 0.2
_TAPS = np.arange(-2, 4)


class Scene:
    """Moving froth. Every method is a pure function of time, and may run on any thread.

    The froth is a tile, larger than the picture, that slides past the camera for ever. A bubble
    that bursts leaves several smaller ones, which later merge into one again. Both are sudden
    ruptures of films, and both count as bursts.

    Parameters
    ----------
    size_px : (width, height)
    foam, look, camera
        Bubble sizes, appearance (a `Look`, or a name in `LOOKS`) and optics.
    velocity_px_s : (x, y)
        To the right and down.
    burst_pct_s : float
        Expected share of the froth's area that bursts each second. `burst_share` is exact.
    shutter_s : float
        Exposure time, which gives motion blur.
    intruders : sequence of Scraper or Dirt
        What hides the froth. `labels` allows for them; `d32_px` and `burst_share` do not.
    seed : int
    """

    def __init__(
        self,
        size_px: tuple[int, int] = (640, 480),
        *,
        foam: Foam | None = None,
        look: Look | str = "metallic",
        camera: Camera | None = None,
        velocity_px_s: tuple[float, float] = (0.0, 40.0),
        burst_pct_s: float = 5.0,
        shutter_s: float = 0.0,
        intruders: Sequence[Intruder] = (),
        seed: int = 0,
    ) -> None:
        foam = foam or Foam()
        if min(size_px) < 16 or foam.diameter_px < 3 or burst_pct_s < 0:
            raise InputError(
                "A scene needs sides of 16 px or more, bubbles of 3 px or more, "
                "and a burst rate that is not negative."
            )
        self.size_px, self.velocity_px_s = size_px, velocity_px_s
        self._look, self._intruders, self._seed = named_look(look), tuple(intruders), seed
        self._smear_px = (velocity_px_s[0] * shutter_s, velocity_px_s[1] * shutter_s)
        width, height = size_px
        rng = np.random.default_rng(seed)
        margin = round(min(width, height) / 8 + 2 * foam.diameter_px)
        surfaces = [grow_surface(rng, (height + margin, width + margin), foam)]
        self._optics = Optics(rng, (height, width), camera or Camera())
        self._cells = surfaces[0].labels
        radii = np.r_[0, np.minimum(surfaces[0].radii_px[1:], foam.diameter_px)]
        # Large bubbles burst sooner. Each cycle holds two ruptures.
        hazard = radii * rng.uniform(0.7, 1.3, len(radii))
        self._cycles_s = hazard * burst_pct_s / 200 / max(hazard[self._cells].mean(), 1e-9)
        self._phases = np.r_[0.5, rng.random(len(radii) - 1)]
        if burst_pct_s:
            surfaces.append(burst_surface(rng, surfaces[0], foam))
        self._light = np.stack([shade(rng, s, self._look, foam.diameter_px) for s in surfaces])
        self._labels = np.stack([s.labels for s in surfaces])
        self._labels[1:][self._labels[1:] > 0] += len(surfaces[0].bubbles)
        self._bubbles = np.vstack([s.bubbles for s in surfaces])
        self._radii_px = np.concatenate([s.radii_px[1:] for s in surfaces])

    def rgb(self, time_s: float) -> Image:
        """Return the picture, of shape (height, width, 3)."""
        x, y = (-speed * time_s for speed in self.velocity_px_s)
        left, top = int(np.floor(x)), int(np.floor(y))
        light = self._window(self._light, self._burst(time_s), top - 2, left - 2, extra=5)
        light = cv2.sepFilter2D(light, -1, _lanczos(x - left), _lanczos(y - top), anchor=(2, 2))
        rng = np.random.default_rng([self._seed, abs(round(time_s * 1e6))])
        grey = self._optics.expose(rng, np.ascontiguousarray(light[2:-3, 2:-3]), self._smear_px)
        return behind(self._optics.colour(grey, self._look.tint), self._intruders, time_s)

    def frames(self, *, fps: float = 25.0, count: int | None = None) -> Iterator[Image]:
        """Yield the pictures at times 0, 1 / fps, ...: `count` of them, or without end."""
        return (self.rgb(index / fps) for index in (count_up() if count is None else range(count)))

    def labels(self, time_s: float) -> NDArray[np.int32]:
        """Return each pixel's bubble, to the nearest pixel; 0 is anything else."""
        top, left = self._corner(time_s)
        labels = self._window(self._labels, self._burst(time_s), top, left) * self._optics.open
        labels *= in_sight(labels.shape, self._intruders, time_s)
        return unwrapped(labels, self._bubbles, self._cells.shape, top, left)

    def d32_px(self, time_s: float) -> float:
        """Return the Sauter diameter of the froth in view; a cut bubble has its whole diameter."""
        labels = self._window(self._labels, self._burst(time_s), *self._corner(time_s))
        return float(2 * self._radii_px[labels[self._optics.open & (labels > 0)] - 1].mean())

    def burst_share(self, start_s: float, end_s: float) -> float:
        """Return the area that burst between two times, as a share of the froth in view at the end.

        The true burst rate, in % of the area per second, is `100 * share / (end_s - start_s)`.
        """
        ruptures = self._ruptures(end_s) - self._ruptures(start_s)
        whole = np.zeros(len(ruptures), np.uint8)
        cells = self._window(self._cells[None], whole, *self._corner(end_s))
        return float(ruptures[cells[self._optics.open]].mean())

    def _ruptures(self, time_s: float) -> NDArray[np.float64]:
        age = self._phases + self._cycles_s * time_s
        return np.floor(age) + np.floor(age - _BURST_SHARE)

    def _burst(self, time_s: float) -> NDArray[np.uint8]:
        """Return 1 for each bubble that smaller ones stand in for."""
        age = self._phases + self._cycles_s * time_s
        return ((age % 1 < _BURST_SHARE) & (self._cycles_s > 0)).astype(np.uint8)

    def _corner(self, time_s: float) -> tuple[int, int]:
        return round(-self.velocity_px_s[1] * time_s), round(-self.velocity_px_s[0] * time_s)

    def _window(
        self, layers: NDArray, choice: NDArray[np.uint8], top: int, left: int, *, extra: int = 0
    ) -> NDArray:
        out = np.empty((self.size_px[1] + extra, self.size_px[0] + extra), layers.dtype)
        _kernels.pick_layers(layers, self._cells, choice, top, left, out)
        return out


def named_look(look: Look | str) -> Look:
    """Return `look`, or the one of that name."""
    if isinstance(look, Look):
        return look
    if look not in LOOKS:
        raise InputError(f"Look {look!r} is not one of: {', '.join(LOOKS)}.")
    return LOOKS[look]


def _lanczos(fraction: float) -> Field:
    """Return six taps that sample a row `fraction` of a pixel further on."""
    offsets = _TAPS - fraction
    taps = np.sinc(offsets) * np.sinc(offsets / 3)
    return (taps / taps.sum()).astype(np.float32)
