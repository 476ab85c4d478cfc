"""What the minimisers share: the search box, the count of evaluations and the result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frothscope.core import InputError

Vector = NDArray[np.floating]
Objective = Callable[[Vector], float]
Seed = int | np.random.Generator | None


class Axis(NamedTuple):
    """The range of one coordinate, ends included.

    A `log` axis gives each decade the same room. An `integer` axis gives only whole numbers.
    """

    low: float
    high: float
    log: bool = False
    integer: bool = False


Bounds = Sequence[Axis | tuple[float, float]] | Vector


@dataclass(frozen=True, eq=False)
class Minimum:
    """The best point that a search found."""

    point: Vector
    #: The objective at `point`; infinite if it was finite nowhere.
    value: float
    evaluations: int
    #: The best value among the starting points, then after each iteration.
    history: Vector


class Problem:
    """An objective seen through the box [-1, 1] on every axis. It remembers its best position."""

    def __init__(self, objective: Objective, bounds: Bounds) -> None:
        if not isinstance(bounds, np.ndarray):
            bounds = np.array([Axis(*axis) for axis in bounds], np.float64)
        if bounds.ndim != 2 or bounds.shape[1] not in (2, 4) or not len(bounds):
            raise InputError("bounds must hold one (low, high) pair or Axis for each coordinate.")
        self.dtype = np.result_type(bounds, np.float32)
        self.size = len(bounds)
        ends = np.array(bounds[:, :2].T, self.dtype, order="C")
        self._log = np.flatnonzero(bounds[:, 2:3])
        self._integer = np.flatnonzero(bounds[:, 3:4])
        self._low, self._high = ends.copy()
        self._low[self._integer] = np.ceil(self._low[self._integer])
        self._high[self._integer] = np.floor(self._high[self._integer])
        if not (np.isfinite(ends).all() and (self._low <= self._high).all()):
            raise InputError("Each axis needs finite bounds, low then high, with a value between.")
        if (ends[0, self._log] <= 0).any():
            raise InputError("A log axis needs positive bounds.")
        # Half a unit more at each end, or rounding would give the ends half the room of the rest.
        ends[0, self._integer] = self._low[self._integer] - 0.5
        ends[1, self._integer] = self._high[self._integer] + 0.5
        ends[:, self._log] = np.log(ends[:, self._log])
        self._middle = (ends[1] + ends[0]) / 2
        self._reach = (ends[1] - ends[0]) / 2

        self._objective = objective
        self._evaluations = 0
        self._best_value = math.inf
        self.best: Vector = np.zeros(self.size, self.dtype)
        self.history: list[float] = []

    def scatter(
        self, count: int, rng: np.random.Generator, start: ArrayLike | None
    ) -> tuple[Vector, Vector]:
        """Return uniform positions and their values. The first position is `start`, if given."""
        positions = self.uniform(count, rng)
        if start is not None:
            positions[0] = self._position(start)
        values = np.array([self.evaluate(position) for position in positions])
        self.end_iteration()
        return positions, values

    def uniform(self, count: int, rng: np.random.Generator) -> Vector:
        return 2 * rng.random((count, self.size), self.dtype) - 1

    def evaluate(self, position: Vector) -> float:
        """Return the objective at a position, with NaN counted as the worst there is."""
        value = float(self._objective(self._point(position)))
        value = math.inf if math.isnan(value) else value
        if value < self._best_value or not self._evaluations:
            self.best, self._best_value = position.copy(), value
        self._evaluations += 1
        return value

    def end_iteration(self) -> None:
        self.history.append(self._best_value)

    def minimum(self) -> Minimum:
        point = self._point(self.best)
        return Minimum(point, self._best_value, self._evaluations, np.array(self.history))

    def _point(self, position: Vector) -> Vector:
        point = self._middle + self._reach * position
        point[self._log] = np.exp(point[self._log])
        point[self._integer] = np.rint(point[self._integer])
        return np.clip(point, self._low, self._high, out=point)

    def _position(self, start: ArrayLike) -> Vector:
        point = np.array(start, self.dtype)
        if point.shape != (self.size,) or not ((self._low <= point) & (point <= self._high)).all():
            raise InputError("start must be one point within the bounds.")
        point[self._log] = np.log(point[self._log])
        return quotient(point - self._middle, self._reach)


def quotient(numerator: Vector, denominator: Vector) -> Vector:
    """Divide, with zero wherever the denominator is zero."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator != 0)
