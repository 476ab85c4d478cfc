"""The simulator as a camera."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from frothscope.live.cameras._raw_clip import CameraFault, ClipTiming, RawClip

if TYPE_CHECKING:
    from frothscope.simulate import Scene

#: The froth has this many states, from fine, dark and quick to coarse, light and slow.
_STATES = 16
_SIZE_PX = (400, 300)
_FPS = 12.5
_CYCLE_S = 300.0


def simulated_raw_clips(seed: int, timing: ClipTiming, froth_file: str = "") -> Iterator[RawClip]:
    """Yield a raw clip each period, of the simulated cell that keeps `froth_file` up to date.

    Without one, the froth coarsens and fines again every few minutes: with seed 0 through all
    states, and with others through fewer.
    """
    start_s = time.monotonic()
    swing = 0.49 / (1 + seed % 4)
    for period in count():
        time_s = period * timing.every_s
        late_s = time.monotonic() - start_s - time_s
        if late_s < timing.every_s:
            time.sleep(max(-late_s, 0))
            if froth_file:
                yield filmed(
                    _present_scene(Path(froth_file), 1_000_000 * (seed + 1) + period),
                    time_s,
                    timing,
                )
                continue
            turn = 2 * math.pi * time_s / (_CYCLE_S * (1 + seed % 5 / 4)) + 0.6 + 2 * seed
            state = int((0.5 + swing * math.sin(turn)) * _STATES)
            yield simulated_raw_clip(state, time_s, timing)


def simulated_raw_clip(state: int, time_s: float, timing: ClipTiming) -> RawClip:
    return filmed(_scene(state), time_s, timing)


def filmed(scene: "Scene", time_s: float, timing: ClipTiming) -> RawClip:
    """Draw only the frames that a reading needs."""
    frames = max(math.ceil(timing.span_s * _FPS), timing.frames)
    stamps_s = tuple(time_s + i / _FPS for i in range(frames))
    pictures = tuple(map(scene.rgb, stamps_s))
    return RawClip(stamps_s, time_s, round(time_s * _FPS), time.monotonic(), pictures=pictures)


def _present_scene(path: Path, seed: int) -> "Scene":
    from frothscope.simulate import Froth

    for _ in range(3):  # on Windows it cannot be read while it is replaced
        with suppress(OSError):
            return Froth(**json.loads(path.read_text())).scene(seed)
    raise CameraFault("its simulated cell is not running")


@cache
def _scene(state: int) -> "Scene":
    from frothscope.simulate import LOOKS, Foam, Scene

    share, coal = state / (_STATES - 1), LOOKS["coal"]
    return Scene(
        _SIZE_PX,
        foam=Foam(diameter_px=22 + 24 * share, spread=0.35, finest=0.25),
        look=replace(coal, brightness=coal.brightness * (1 + 0.6 * share)),
        velocity_px_s=(4.0, 60 - 30 * share),
        burst_pct_s=4 + 8 * share,
        seed=state,
    )
