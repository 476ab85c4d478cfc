"""What a plant would gather about the simulated cell: sampled froth, and a step test."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from frothscope.core import PathLike, parallel_map, progress_bar
from frothscope.simulate._cell import CELL_SETTINGS, LIVE_SPEED, SimulatedCell, random_froths
from frothscope.simulate._sheets import ASSAY_NOISE_PCT, write_sheet
from frothscope.simulate._video import write_video

_SAMPLES = 40
#: As the monitor films the cell: just enough frames for one reading.
_FPS, _FRAMES = 12.5, 7
_STEP_TEST_START = datetime(2026, 3, 1, 6)
_STEP_TEST_S, _LOGGED_EVERY_S = 6 * 3600, 5
#: How long each level is held. The two differ, so that the effects can be told apart.
_HELD_S = {"collector_g_t": 600, "air_rate_m3_h": 420}
_STEP = 0.1


def write_cell(folder: PathLike, *, seed: int = 0, progress: bool = False) -> Path:
    """Write what is needed to set up a monitor of the simulated cell.

    `videos/` holds a short clip of each of 40 samples. `historian.csv` logs a step test of
    collector and air, at the speed at which the cell runs under the monitor.

    Returns
    -------
    Path
        `assays.csv`, with each clip's `ash_pct`.
    """
    folder, rng = Path(folder), np.random.default_rng(seed)
    samples = {f"sample{i + 1:02d}.mp4": one for i, one in enumerate(random_froths(rng, _SAMPLES))}

    def film(job: tuple[str, int]) -> None:
        name, scene_seed = job
        frames = samples[name].scene(scene_seed).frames(fps=_FPS, count=_FRAMES)
        # Lossless, since the monitor gets this cell's pictures uncompressed.
        write_video(folder / "videos" / name, frames, fps=_FPS, crf=0)

    jobs = zip(samples, rng.integers(2**62, size=_SAMPLES).tolist(), strict=True)
    with progress_bar("Simulating", total=_SAMPLES, unit="video", show=progress) as bar:
        for _ in parallel_map(film, jobs):
            bar.update()
    write_sheet(folder / "historian.csv", list(_step_test(rng)))
    assays = [
        {"video": name, "ash_pct": round(froth.ash_pct + rng.normal(0, ASSAY_NOISE_PCT), 2)}
        for name, froth in samples.items()
    ]
    return write_sheet(folder / "assays.csv", assays)


def _step_test(rng: np.random.Generator) -> Iterator[dict[str, object]]:
    cell = SimulatedCell(int(rng.integers(2**31)), speed=LIVE_SPEED)
    for time_s in range(0, _STEP_TEST_S, _LOGGED_EVERY_S):
        for name, held_s in _HELD_S.items():
            side = 1 if time_s // held_s % 2 else -1
            cell.set(name, round(CELL_SETTINGS[name][1] * (1 + side * _STEP)))
        yield {
            "time": _STEP_TEST_START + timedelta(seconds=time_s),
            **{name: cell.settings[name] for name in _HELD_S},
            "ash_pct": round(cell.froth.ash_pct + rng.normal(0, ASSAY_NOISE_PCT), 3),
        }
        cell.advance(_LOGGED_EVERY_S)
