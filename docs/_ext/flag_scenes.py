"""Simulated recordings that earn each flag which a picture can show."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from frothscope import View
from frothscope.simulate import (
    Camera,
    Dirt,
    Foam,
    Scene,
    Scraper,
    behind,
    random_wall,
    write_video,
)

SIZE_PX, FPS, FRAMES = (400, 300), 25, 8


@dataclass(frozen=True)
class Example:
    #: The picture at a time in seconds.
    rgb: Callable[[float], np.ndarray]
    #: For `analyze` and `segment`.
    options: dict[str, Any] = field(default_factory=dict)

    def write(self, path: Path) -> Path:
        return write_video(path, (self.rgb(i / FPS) for i in range(FRAMES)), fps=FPS)


def froth(diameter_px: float = 46, **settings: Any) -> Callable[[float], np.ndarray]:
    usual = {
        "foam": Foam(diameter_px=diameter_px, finest=0.35),
        "velocity_px_s": (5, 60),
        "seed": 1,
    }
    return Scene(SIZE_PX, **(usual | settings)).rgb


def hidden_by(*intruders: Scraper | Dirt) -> Callable[[float], np.ndarray]:
    rgb = froth()
    return lambda time_s: behind(rgb(time_s), intruders, time_s)


def _covered(time_s: float) -> np.ndarray:
    rgb = froth()(time_s).copy()
    rgb[:, :340] = 150
    return rgb


def _wall(time_s: float) -> np.ndarray:
    noise = np.random.default_rng(round(time_s * FPS)).normal(0, 2, (*SIZE_PX[::-1], 1))
    return (random_wall(9, size_px=SIZE_PX).rgb + noise).clip(0, 255).astype(np.uint8)


_EMPTYING = Foam(diameter_px=30, cover=0.1, finest=1.0, clustering=1.0)
#: By flag; "none" earns no flag.
EXAMPLES = {
    "none": Example(froth()),
    "dark": Example(froth(camera=Camera(exposure=0.12))),
    "burnt_out": Example(froth(camera=Camera(exposure=4.0))),
    "obscured": Example(_covered),
    "frozen": Example(lambda _: froth()(0)),
    "not_froth": Example(_wall),
    "little_froth": Example(froth(foam=_EMPTYING)),
    "passing_object": Example(hidden_by(Scraper(start_s=-0.3, crossing_s=1.0, width=0.25))),
    "fixed_object": Example(froth(camera=Camera(fixture="wall")), {"recipe": "ash-paper"}),
    "dirty_window": Example(hidden_by(Dirt(cover=0.15, patch=0.15))),
    "window_film": Example(
        hidden_by(Dirt(cover=0.5, patch=0.1, opacity=0.45, rgb=(130, 120, 105)))
    ),
    "blurred": Example(froth(camera=Camera(defocus_px=4))),
    "fine_froth": Example(froth(4)),
    "few_bubbles": Example(froth(90), {"view": View(region=(140, 100, 110, 100))}),
    "no_reference": Example(froth(), {"view": View(reference_patch=(20, 20, 60, 60))}),
}
