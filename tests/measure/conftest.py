import numpy as np
import pytest

from frothscope.core import Clip, Frame, Picture, View
from frothscope.simulate import Foam, Scene


@pytest.fixture(scope="session")
def film():
    """Return a maker of clips from RGB or grey arrays. `lead` makes a reading of the last one."""

    def make(images, *, fps=25, times_s=None, view=None, flags=None, lead=False, start=0):
        pictures = []
        for i, image in enumerate(images):
            pixels = np.rint(np.clip(image, 0, 255)).astype(np.uint8)
            rgb = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
            time_us = fps and round(1e6 * ((start + i) / fps if times_s is None else times_s[i]))
            plain = Frame.of(rgb, index=start + i, time_us=time_us)
            frame = Frame(**vars(plain) | {"flags": frozenset((flags or {}).get(i, ()))})
            pictures.append(Picture(frame, view or View()))
        return Clip(tuple(pictures[-1:]), tuple(pictures[:-1])) if lead else Clip(tuple(pictures))

    return make


@pytest.fixture(scope="session")
def drifting():
    """Froth that moves at (60, -80) px/s and never bursts."""
    return Scene((320, 240), foam=Foam(diameter_px=24), velocity_px_s=(60, -80), burst_pct_s=0)
