"""A flotation cell through time: its ash and froth answer to doses, air and a wandering feed.

It shares no code with `identify` or the advice, and is not of the form that they assume: it is
curved, its lags come in pairs, and it drifts in two ways.
"""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from frothscope.core import InputError
from frothscope.simulate._scene import Scene
from frothscope.simulate._settings import LOOKS, Foam

#: Each setting's least, usual and greatest value.
CELL_SETTINGS = {
    "collector_g_t": (60.0, 120.0, 200.0),
    "frother_g_t": (15.0, 30.0, 50.0),
    "air_rate_m3_h": (250.0, 400.0, 600.0),
}
#: Under the monitor, a cell answers this many times as fast as a real one, so that one can watch.
LIVE_SPEED = 20
#: Each setting's way to the froth: a pipe's delay, then the lags of two mixed tanks.
_PATHS_S = {
    "collector_g_t": (720.0, 240.0, 1080.0),
    "frother_g_t": (240.0, 120.0, 480.0),
    "air_rate_m3_h": (0.0, 60.0, 300.0),
}
#: The feed's slow and quick drift: time constant, and standard deviation in % of ash.
_DRIFTS = ((86_400.0, 0.5), (3 * 3600.0, 0.12))
_FEED_LAG_S = 900.0


@dataclass(frozen=True)
class Froth:
    """The truth about a cell at one moment. Lengths are for a picture of 400 x 300 px."""

    ash_pct: float
    diameter_px: float
    speed_px_s: float
    burst_pct_s: float
    #: Relative to the usual coal froth.
    brightness: float

    @property
    def condition(self) -> str:
        if self.ash_pct > 9:
            return "overloaded"
        return "normal" if self.ash_pct > 7 else "underloaded"

    def scene(self, seed: int) -> Scene:
        """Return froth that looks like this, and flows down the picture."""
        coal = LOOKS["coal"]
        return Scene(
            (400, 300),
            foam=Foam(diameter_px=self.diameter_px, spread=0.35, finest=0.25),
            look=replace(coal, brightness=coal.brightness * self.brightness),
            velocity_px_s=(4.0, self.speed_px_s),
            burst_pct_s=self.burst_pct_s,
            seed=seed,
        )


def steady_froth(
    collector_g_t: float, frother_g_t: float, air_rate_m3_h: float, feed_pct: float = 0.0
) -> Froth:
    """Return where a cell settles. `feed_pct` is the ash that the feed adds to the usual."""
    collector, frother = math.log(collector_g_t / 120), math.log(frother_g_t / 30)
    air = air_rate_m3_h / 400
    excess = 4.8 * collector + 0.9 * frother + 1.2 * (air - 1) + feed_pct
    return Froth(
        ash_pct=8 + excess,
        diameter_px=32 * math.exp(0.12 * excess - 0.3 * frother),
        # Air recovery, which is this over the air rate, peaks at 440 m3/h.
        speed_px_s=45 * air * math.exp(0.25 * frother - 0.03 * excess - 3 * (air - 1.1) ** 2),
        burst_pct_s=7 * math.exp(0.15 * excess - 0.6 * frother + 0.8 * (air - 1)),
        brightness=1.25 * math.exp(0.12 * excess),
    )


def random_froths(rng: np.random.Generator, count: int) -> list[Froth]:
    """Return where the cell settles at random settings, from its whole range."""
    least, _, most = np.transpose(list(CELL_SETTINGS.values()))
    return [steady_froth(*row) for row in rng.uniform(least, most, (count, len(least)))]


class SimulatedCell:
    """A cell that starts steady, and goes on as `advance` is called.

    With `speed`, it answers its settings so many times as fast. Its feed wanders as ever.
    """

    def __init__(
        self, seed: int = 0, *, speed: float = 1.0, settings: Mapping[str, float] | None = None
    ) -> None:
        self._paths_s = {name: [s / speed for s in path] for name, path in _PATHS_S.items()}
        self.time_s = 0.0
        self.settings = {name: usual for name, (_, usual, _) in CELL_SETTINGS.items()}
        self.settings |= settings or {}
        self._rng = np.random.default_rng(seed)
        self._pipes = {name: deque([(0.0, value)]) for name, value in self.settings.items()}
        self._tanks = {name: [value, value] for name, value in self.settings.items()}
        self._drifts = [0.0, 0.0]
        self._feed_pct = 0.0

    @property
    def froth(self) -> Froth:
        arrived = {name: tanks[1] for name, tanks in self._tanks.items()}
        return steady_froth(**arrived, feed_pct=self._feed_pct)

    def set(self, name: str, value: float) -> None:
        """Change one of `CELL_SETTINGS`, from now on."""
        if name not in CELL_SETTINGS:
            raise InputError(f"The simulated cell's settings are {', '.join(CELL_SETTINGS)}.")
        least, _, most = CELL_SETTINGS[name]
        if not least <= value <= most:
            raise InputError(f"{name} must be from {least:g} to {most:g}.", parameter="value")
        self.settings[name] = float(value)
        self._pipes[name].append((self.time_s + self._paths_s[name][0], float(value)))

    def advance(self, span_s: float) -> None:
        """Let time pass, in steps of a minute at most."""
        steps = math.ceil(span_s / 60)
        for _ in range(steps):
            self._step(span_s / steps)

    def _step(self, step_s: float) -> None:
        for name, (_, *lags_s) in self._paths_s.items():
            pipe, tanks = self._pipes[name], self._tanks[name]
            while len(pipe) > 1 and pipe[1][0] <= self.time_s:
                pipe.popleft()
            tanks[0] -= (pipe[0][1] - tanks[0]) * math.expm1(-step_s / lags_s[0])
            tanks[1] -= (tanks[0] - tanks[1]) * math.expm1(-step_s / lags_s[1])
        for i, (lag_s, size_pct) in enumerate(_DRIFTS):
            kept = math.exp(-step_s / lag_s)
            shock = size_pct * math.sqrt(1 - kept**2) * self._rng.standard_normal()
            self._drifts[i] = kept * self._drifts[i] + shock
        self._feed_pct -= (sum(self._drifts) - self._feed_pct) * math.expm1(-step_s / _FEED_LAG_S)
        self.time_s += step_s
