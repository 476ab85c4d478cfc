"""From the light that leaves the froth to the pixels of a picture."""

import cv2
import numpy as np

from frothscope.core import Image
from frothscope.simulate import _kernels
from frothscope.simulate._backgrounds import fixture_cover, plant_surface
from frothscope.simulate._fields import Field, Shape, clouds, coordinates, noise, ramp
from frothscope.simulate._settings import Camera

_SPARE_GRAIN = 100_000


class Optics:
    """One camera in one place: its light, dirt and fixtures stay still as the froth moves."""

    def __init__(self, rng: np.random.Generator, shape: Shape, camera: Camera) -> None:
        self.camera = camera
        x, y = coordinates(shape)
        side = max(shape)
        gain, veil = np.ones(shape, np.float32), np.zeros(shape, np.float32)
        #: The pixels where no fixture hides the froth.
        self.open = np.ones(shape, bool)

        def cover(opacity: Field, brightness: Field | float) -> None:
            gain[:] *= 1 - opacity
            veil[:] += opacity * (brightness - veil)

        if camera.shadow:
            edge = noise(rng, shape, side) - 0.3 + 0.1 * noise(rng, shape, side / 5)
            cover(camera.shadow * ramp(edge * rng.uniform(1, 5)), rng.uniform(0, 0.18))
        if camera.steam:
            cover(camera.steam * ramp(0.5 * clouds(rng, shape, side / 2, decay=0.4)), 0.55)
        if camera.fixture:
            hidden = fixture_cover(rng, shape, camera.fixture)
            cover(hidden, plant_surface(rng, shape, contrast=0.25 * rng.random() ** 4))
            self.open = hidden < 0.5
        if camera.dirt:
            splashes = ramp(2.5 * (clouds(rng, shape, side / 14, decay=0.4) - 1.8))
            cover(camera.dirt * splashes, rng.uniform(0.05, 0.4))
        if camera.glare:
            distance = (x - rng.uniform(-0.7, 0.7)) ** 2 + (y - rng.uniform(-0.7, 0.7)) ** 2
            veil += camera.glare * np.exp(-distance / rng.uniform(0.15, 2.5))
        lighting = np.exp(camera.uneven * noise(rng, shape, side / 2))
        lighting *= 255 * camera.exposure * (1 - camera.vignette * (x * x + y * y) / 2)
        self._gain, self._veil = gain * lighting, veil * lighting
        self._grain = camera.noise * rng.standard_normal(gain.size + _SPARE_GRAIN, np.float32)

    def expose(
        self, rng: np.random.Generator, light: Field, smear_px: tuple[float, float]
    ) -> Image:
        """Return grey levels. `smear_px` is how far the froth moves while the shutter is open."""
        light = smeared(light, smear_px)
        if self.camera.defocus_px:
            light = np.asarray(cv2.GaussianBlur(light, (0, 0), self.camera.defocus_px), np.float32)
        grain = self._grain[rng.integers(_SPARE_GRAIN) :]
        return _kernels.develop(light, self._gain, self._veil, grain)

    def colour(self, grey: Image, tint: tuple[float, float, float]) -> Image:
        """Return RGB in which the froth has its tint, and reflections are white."""
        level = (np.arange(256)[:, None, None] / 255) ** self.camera.gamma
        table = 255 * level * (1 + (np.array(tint) - 1) * (1 - level**2))
        rgb = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        return np.asarray(cv2.LUT(rgb, table.clip(0, 255).round().astype(np.uint8)), np.uint8)


def smeared(light: Field, smear_px: tuple[float, float]) -> Field:
    """Return the motion blur of something that moves by `smear_px` while the shutter is open."""
    if np.hypot(*smear_px) <= 1:
        return light
    return np.asarray(cv2.filter2D(light, -1, _streak(smear_px)), np.float32)


def _streak(smear_px: tuple[float, float]) -> Field:
    """Return a line of that length and direction, centred in a kernel that sums to 1."""
    half_x, half_y = (int(abs(step) / 2) + 1 for step in smear_px)
    along = np.linspace(-0.5, 0.5, 4 * (half_x + half_y))[:, None]
    x = np.maximum(1 - np.abs(np.arange(-half_x, half_x + 1) - along * smear_px[0]), 0)
    y = np.maximum(1 - np.abs(np.arange(-half_y, half_y + 1) - along * smear_px[1]), 0)
    return (y.T @ x / len(along)).astype(np.float32)
