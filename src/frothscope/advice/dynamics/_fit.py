"""A target as lagged settings plus a disturbance, fitted by its one-step prediction errors.

Under feedback a setting follows the disturbance, so plain regression is biased. It cannot follow
what was not yet predictable, so regression on prediction errors is not.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.optimize import minimize

from frothscope.advice.dynamics import _disturbance
from frothscope.advice.dynamics._disturbance import Disturbance
from frothscope.advice.dynamics._signal import Floats, Signal

_GRID = (22, 9)
_DRAWS, _SETTLING_DRAWS = 900, 400
#: A record of over this many rows settles more, so a third of the draws will do.
_LONG_ROWS = 10_000
#: Parts of the record whose scatter checks the intervals.
_BLOCKS = 24
#: Time constants beyond this need more evidence.
_USUAL_LAG_S = 2 * 3600


@dataclass(frozen=True)
class Setting:
    """A setting, with the delays and time constants that the record could show."""

    signal: Signal
    #: Negative where a row of the target may already answer to its own row of the setting;
    #: positive where we have averaged the target.
    least_delay_s: float = 0.0


@dataclass(frozen=True)
class Draws:
    """Values that the record allows, each of shape (draws, settings)."""

    gains: Floats
    delays_s: Floats
    time_constants_s: Floats


class LagFit:
    """One choice of the nonlinear parameters, with the best gains for it.

    `parts` holds each setting's delay and time constant, as logarithms, and last the disturbance's
    parameters.
    """

    def __init__(self, target: Signal, settings: Sequence[Setting], parts: list[Floats]) -> None:
        self.target, self.settings, self.parts = target, settings, parts
        self._lagged = np.array([self.lagged(i) for i in range(len(settings))])
        self._predict()
        self._solve()

    def changed(self, part: int, values: Floats) -> Self:
        """Return the fit with one part changed. Only what depends on it is computed again."""
        new = copy(self)
        new.parts = [values if i == part else old for i, old in enumerate(self.parts)]
        if part == len(self.settings):
            new._predict()
        else:
            new._lagged, new.columns = self._lagged.copy(), self.columns.copy()
            new._lagged[part] = new.lagged(part)
            new.columns[part] = self.disturbance.errors(new._lagged[part])
        new._solve()
        return new

    def timing_s(self, setting: int) -> tuple[float, float]:
        """Return a setting's delay and time constant."""
        shifted_s, time_constant_s = np.exp(self.parts[setting])
        least_s = self.settings[setting].least_delay_s
        return shifted_s - self.target.period_s + least_s, time_constant_s

    def lagged(self, setting: int, signal: Signal | None = None) -> Floats:
        """Return a setting, or another signal, with that setting's delay and lag."""
        signal = self.settings[setting].signal if signal is None else signal
        values = signal.lagged(self.target.times_s, *self.timing_s(setting))
        return values - values.mean()

    def bounds(self, part: int) -> Floats:
        if part == len(self.settings):
            return _disturbance.bounds(self.target)[:, : len(self.parts[part])]
        period_s, span_s = self.target.period_s, self.target.span_s
        delay_s = max(min(span_s / 10, max(8 * 3600, 12 * period_s)), 2 * period_s)
        return np.log([(period_s, period_s / 10), (period_s + delay_s, span_s / 4)])

    @property
    def explained(self) -> Floats:
        """Each setting's part of the target, of shape (settings, rows)."""
        return self._lagged * self.weights[:-1, None]

    @property
    def errors(self) -> Floats:
        return self._target_errors - self.weights @ self.columns

    def added(self, values: Floats) -> tuple[float, float]:
        """Return the weight that a further column would get, and its standard error."""
        column = self.disturbance.errors(values - values.mean())
        column = column - self.inverse @ (self.columns @ column) @ self.columns
        size = column @ column + 1e-100
        weight = column @ self.errors / size
        scatter = _block_sums(column * (self.errors - weight * column))
        return weight, np.sqrt(max(self.variance / size, scatter @ scatter / size**2))

    def widening(self) -> Floats:
        """Return how much more each gain scatters between parts of the record than it should."""
        scatter = self.inverse @ _block_sums(self.columns * self.errors)
        expected = self.variance * np.diag(self.inverse)
        return np.sqrt(np.maximum((scatter**2).sum(axis=1) / expected, 1))[:-1]

    def _predict(self) -> None:
        target = self.target
        self.disturbance = Disturbance(self.parts[-1], target.times_s)
        self._target_errors = self.disturbance.errors(target.values - target.values.mean())
        level = np.ones(len(target))
        self.columns = np.array([self.disturbance.errors(row) for row in (*self._lagged, level)])

    def _solve(self) -> None:
        products, errors = self.columns @ self.columns.T, self._target_errors
        # Settings that moved as one get huge intervals from this, rather than an error.
        self.inverse = np.linalg.inv(products + np.diag(1e-10 * np.diag(products) + 1e-100))
        shared, total = self.columns @ errors, errors @ errors
        self.weights = self.inverse @ shared
        freedom = len(errors) - len(shared)
        self.variance = max(total - self.weights @ shared, 1e-12 * total) / freedom
        # Without this, an effect that is not there could be any size, and merely slow.
        usual = np.log(max(_USUAL_LAG_S, 3 * self.target.period_s))
        slowness = sum(max(part[1] - usual, 0) ** 2 for part in self.parts[:-1])
        misfit = len(errors) * np.log(self.variance) + self.disturbance.log_determinant
        #: Minus the logarithm of the probability.
        self.cost = misfit / 2 + slowness


def best_fit(target: Signal, settings: Sequence[Setting]) -> LagFit:
    """Search each part in turn: delays over a grid, since they have many local optima."""
    last = len(settings)
    timings = [np.log([2 * target.period_s, 2 * target.period_s])] * last
    guesses = _disturbance.first_guesses(target)
    fit = _refined(LagFit(target, settings, [*timings, guesses[0]]), last, guesses[:1])
    for is_first in (True, False):
        for part in range(last):
            axes = map(np.linspace, *fit.bounds(part), _GRID)
            grid = [fit.parts[part], *map(np.array, product(*axes))]
            fit = _refined(fit, part, [min(grid, key=lambda at: fit.changed(part, at).cost)])
        fit = _refined(fit, last, [fit.parts[last], *(guesses if is_first else [])])
    cyclic = _refined(fit, last, _disturbance.with_cycle(fit.parts[last], target, fit.errors))
    # The Bayesian information criterion, for the cycle's three parameters.
    return cyclic if fit.cost - cyclic.cost > 1.5 * np.log(len(target)) else fit


def draws(fit: LagFit, seed: int = 0) -> Draws:
    """Sample the likelihood by Metropolis' method, one part at a time.

    Intervals from its curvature alone are too narrow, as gain, delay, time constant and the
    disturbance trade against each other along curves.
    """
    rng, count = np.random.default_rng(seed), len(fit.settings)
    limits = [fit.bounds(part) for part in range(count + 1)]
    steps: list[np.ndarray] = [0.3 * np.eye(len(values)) for values in fit.parts]
    widening, visited, found = fit.widening(), [], []
    share = 3 if len(fit.target) > _LONG_ROWS else 1
    settling = _SETTLING_DRAWS // share
    for turn in range(settling + _DRAWS // share):
        for part in (*range(count), count, count):
            (least, most), now = limits[part], fit.parts[part]
            trial = now + steps[part] @ rng.normal(size=len(now)) * np.exp(rng.uniform(-2.5, 1))
            if part < count and rng.random() < 0.15:
                trial = rng.uniform(least, most)
            if (least <= trial).all() and (trial <= most).all():
                other = fit.changed(part, trial)
                fit = other if other.cost - fit.cost < rng.exponential() else fit
        visited.append(fit.parts)
        if turn >= settling:
            spread = np.sqrt(fit.variance * np.diag(fit.inverse))[:-1]
            gains = fit.weights[:-1] + spread * rng.normal(size=count)
            found.append([gains, *np.transpose([fit.timing_s(i) for i in range(count)])])
        elif turn % 100 == 99:
            steps = [
                np.linalg.cholesky(np.cov(np.transpose(path)) + 1e-5 * np.eye(len(path[0])))
                for path in zip(*visited[turn // 2 :], strict=True)
            ]
    gains, delays_s, time_constants_s = np.swapaxes(found, 0, 1)
    middle = np.median(gains, axis=0)
    return Draws(middle + (gains - middle) * widening, delays_s, time_constants_s)


def _refined(fit: LagFit, part: int, guesses: Sequence[Floats]) -> LagFit:
    found = []
    for guess in guesses:
        least, most = fit.changed(part, guess).bounds(part)
        result = minimize(
            lambda values: fit.changed(part, values).cost,
            np.clip(guess, least, most),
            method="L-BFGS-B",
            bounds=list(zip(least, most, strict=True)),
            options={"maxiter": 30, "eps": 1e-4, "ftol": 1e-6},
        )
        found.append(fit.changed(part, result.x))
    return min(found, key=lambda one: one.cost)


def _block_sums(values: Floats) -> Floats:
    blocks = np.array_split(values, min(_BLOCKS, values.shape[-1]), axis=-1)
    return np.stack([block.sum(axis=-1) for block in blocks], axis=-1)
