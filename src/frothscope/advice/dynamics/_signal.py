"""One column through time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from frothscope.advice.dynamics._kernels import lagged

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Signal:
    """Known values at rising times, in seconds. A setting holds until its next value."""

    times_s: Floats
    values: Floats

    @classmethod
    def of(cls, times_s: Floats, values: Floats) -> Self:
        """Drop what is missing, sort the rest, and average values that share a time."""
        known = np.isfinite(times_s) & np.isfinite(values)
        times_s, places, counts = np.unique(times_s[known], return_inverse=True, return_counts=True)
        return cls(times_s, np.bincount(places, values[known], len(counts)) / counts)

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, rows: NDArray | slice) -> Self:
        return type(self)(self.times_s[rows].copy(), self.values[rows].copy())

    @cached_property
    def period_s(self) -> float:
        return float(np.median(np.diff(self.times_s)))

    @property
    def span_s(self) -> float:
        return float(self.times_s[-1] - self.times_s[0])

    def changes(self) -> Self:
        """Return the first value and each that differs from the one before."""
        return self[np.diff(self.values, prepend=np.nan) != 0]

    def thinned(self, most: int) -> Self:
        """Return at most so many values. Unlike a mean, none knows of what came later."""
        return self[:: -(-len(self) // most)]

    def averaged(self, most: int) -> Self:
        """Return means over equal times, if there are over `most` values."""
        if len(self) <= most:
            return self
        step_s = self.period_s * np.ceil(len(self) / most)
        steps = (self.times_s - self.times_s[0] + self.period_s / 2) // step_s
        _, firsts, counts = np.unique(steps, return_index=True, return_counts=True)
        return type(self)(
            *(np.add.reduceat(part, firsts) / counts for part in (self.times_s, self.values))
        )

    def held(self, at_s: Floats) -> Floats:
        """Return the value in force at each time."""
        return self.values[np.maximum(np.searchsorted(self.times_s, at_s, "right") - 1, 0)]

    def lagged(self, at_s: Floats, delay_s: float, time_constant_s: float) -> Floats:
        """Return how much of the setting has taken effect at each of some rising times."""
        return lagged(self.times_s, self.values, at_s, float(delay_s), float(time_constant_s))
