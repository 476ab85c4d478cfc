"""Where the tests lie: the range that advice may use, and what they cannot tell apart."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from frothscope.advice.doses._surface import Floats

#: A setting of which the others explain this share has no effect of its own to be seen.
_TOGETHER_R2 = 0.9
#: In more directions than this, the hull of a few dozen tests is a sliver of their range.
_MOST_HULL_DIRECTIONS = 3
_STEPS_PER_RANGE = 100
#: Doses are a geometric series if they span this factor, and logarithms shrink the widest gap so.
_SERIES_FACTOR, _SERIES_GAP = 8, 0.7


@dataclass(frozen=True)
class Design:
    """The tested settings. A point holds them scaled, each from -1 to 1."""

    #: (tests, settings), in the sheet's units.
    values: Floats

    @cached_property
    def centre(self) -> Floats:
        return (self.values.max(axis=0) + self.values.min(axis=0)) / 2

    @cached_property
    def half_range(self) -> Floats:
        return np.ptp(self.values, axis=0) / 2

    @cached_property
    def points(self) -> Floats:
        return self.scaled(self.values)

    def scaled(self, values: Floats) -> Floats:
        return (values - self.centre) / self.half_range

    def evened(self, points: Floats) -> Floats:
        """Return points with each geometric series, such as 5, 10, 20, 40, in even steps."""
        evened = points.copy()
        for axis, offset in self._series_offsets.items():
            doses = self.centre[axis] + self.half_range[axis] * points[:, axis]
            tested = np.log(self.values[:, axis] + offset)
            evened[:, axis] = (
                2 * (np.log(doses.clip(0) + offset) - tested.min()) / np.ptp(tested) - 1
            )
        return evened

    @cached_property
    def _series_offsets(self) -> dict[int, float]:
        """For each setting in a geometric series, what to add so that 0 has a logarithm."""
        offsets = {}
        for axis, levels in enumerate(map(np.unique, self.values.T)):
            if len(levels) < 4 or levels[0] < 0:
                continue
            least = levels[levels > 0][0]
            plain, even = (
                np.diff(x).max() / np.ptp(x) for x in (levels, np.log(levels + least / 2))
            )
            if levels[-1] >= _SERIES_FACTOR * least and even < _SERIES_GAP * plain:
                offsets[axis] = least / 2
        return offsets

    def settings(self, points: Floats) -> Floats:
        """Return points as settings that can be dosed: in the tested range, and in round steps."""
        columns = []
        for axis, exact in enumerate((self.centre + self.half_range * points).T):
            tested = self.values[:, axis]
            low, high = tested.min(), tested.max()
            is_switch = set(tested) == {0, 1}
            step = min((high - low) / _STEPS_PER_RANGE, self._series_offsets.get(axis, np.inf))
            decimals = 0 if is_switch else -int(np.floor(np.log10(step)))
            rounded = exact.round(decimals).clip(low, high)
            ends = [np.isclose(exact, end, rtol=0, atol=1e-9 * (high - low)) for end in (low, high)]
            columns.append(np.select(ends, [low, high], rounded))
        return np.array(columns).T

    def rounded(self, points: Floats) -> Floats:
        """Return the different points that `settings` makes of these."""
        return self.scaled(np.unique(self.settings(points), axis=0))

    def spread_over_ranges(self, count: int) -> Floats:
        """Return points all over the settings' ranges, with their edges and corners."""
        from scipy.stats import qmc

        axes = self.values.shape[1]
        # Drawn wider and clipped, since the best settings often lie on an edge.
        inner = (2.3 * qmc.Halton(axes, seed=0).random(count) - 1.15).clip(-1, 1)
        return np.vstack([inner, list(product([-1.0, 1.0], repeat=axes))])

    def drawn_in(self, points: Floats) -> Floats:
        """Move each point that no tests surround toward their middle, until some do."""
        middle, directions = self.points.mean(axis=0), self._directions
        along = (points - middle) @ directions.T
        return middle + (along / np.maximum(self._reach(along), 1)[:, None]) @ directions

    def surrounds(self, points: Floats) -> np.ndarray:
        """Whether each point lies among the tests, give or take a step of rounding."""
        return np.abs(self.drawn_in(points) - points).max(axis=1) <= 4 / _STEPS_PER_RANGE

    def varied_together(self) -> list[int]:
        """Return the settings that follow from the others, in their values or in their order."""
        distinct = pd.DataFrame(np.unique(self.points, axis=0))
        inflations = [
            np.diag(np.linalg.inv(distinct.corr(method) + 1e-9 * np.eye(distinct.shape[1])))
            for method in ("pearson", "spearman")
        ]
        return np.flatnonzero(np.max(inflations, axis=0) > 1 / (1 - _TOGETHER_R2)).tolist()

    @cached_property
    def _directions(self) -> Floats:
        """The directions in which the tests differ, as rows."""
        _, sizes, directions = np.linalg.svd(self.points - self.points.mean(axis=0), False)
        return directions[sizes > 1e-4 * sizes[0]]

    def _reach(self, along: Floats) -> Floats:
        """Return how far out places are, where 1 is the edge of the tests."""
        from scipy.spatial import ConvexHull

        tests = (self.points - self.points.mean(axis=0)) @ self._directions.T
        if tests.shape[1] == 1:
            return np.maximum(along / tests.max(), along / tests.min())[:, 0]
        if tests.shape[1] <= _MOST_HULL_DIRECTIONS:
            faces = ConvexHull(tests).equations
            return (along @ faces[:, :-1].T / -faces[:, -1]).max(axis=1)
        # The usual check for hidden extrapolation: no more leverage than a test has.
        spreads = tests.std(axis=0)
        farthest = np.linalg.norm(tests / spreads, axis=1).max()
        return np.linalg.norm(along / spreads, axis=1) / farthest
