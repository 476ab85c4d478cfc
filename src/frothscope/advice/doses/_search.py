"""The best settings on the surfaces, and the tests that would improve on them most."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from frothscope.advice.doses._design import Design
from frothscope.advice.doses._goal import CONFIDENCE, Goal, Limit
from frothscope.advice.doses._surface import Floats, Response

_FIRST_POINTS, _CLOSER_POINTS = 2048, 512
#: Each closer look around the best points so far spreads this far.
_CLOSER_SPREADS = (0.25, 0.08, 0.025)
_CONTENDERS, _NEAR_TRIALS, _FAR_TRIALS, _OUTCOMES = 200, 40, 40, 48
#: Two tests nearer than this, a tenth of the range, are one test to a laboratory.
_LEAST_APART = 0.2


@dataclass(frozen=True)
class Outlook:
    """What the surfaces expect at some points."""

    points: Floats
    means: dict[str, Floats]
    errors: dict[str, Floats]
    #: The probability of keeping every limit.
    chances: Floats
    #: The objective, signed so that more is better. Without one, the chances.
    merits: Floats

    @property
    def order(self) -> np.ndarray:
        """Best first: by merit where the limits are kept, and then by the chance of that."""
        return np.lexsort((-self.merits, -np.minimum(self.chances, CONFIDENCE)))


@dataclass(frozen=True)
class Search:
    """Surfaces over a design, and what is wanted of them."""

    design: Design
    goal: Goal
    surfaces: Mapping[str, Response]

    def outlook(self, points: Floats) -> Outlook:
        means, errors = {}, {}
        for name, surface in self.surfaces.items():
            means[name], errors[name] = surface.predict(points)
        chances = np.ones(len(points))
        for limit in self.goal.limits:
            name = limit.column
            low, high = _margins(limit, means[name], errors[name])
            freedom = self.surfaces[name].freedom
            chances *= stdtr(freedom, high) - stdtr(freedom, low)
        merits = self.goal.sign * means[self.goal.objective] if self.goal.objective else chances
        return Outlook(points, means, errors, chances, merits)

    def among_tests(self) -> Floats:
        """Return points all over the range that the tests surround."""
        design = self.design
        spread = design.drawn_in(design.spread_over_ranges(_FIRST_POINTS))
        return np.vstack([design.rounded(spread), design.points])

    def best(self) -> Floats:
        """Return the best point among the tests."""
        design, rng = self.design, np.random.default_rng(0)
        points = self.among_tests()
        for spread in _CLOSER_SPREADS:
            leaders = points[self.outlook(points).order[:8]]
            around = np.resize(leaders, (_CLOSER_POINTS, points.shape[1]))
            around = design.drawn_in(rng.normal(around, spread).clip(-1, 1))
            points = np.vstack([leaders, design.rounded(around)])
        return points[self.outlook(points).order[0]]

    def next_tests(self, best: Floats, count: int, *, explore: bool) -> Floats:
        """Return the tests after which the advice is expected to be best: a knowledge gradient.

        Each is chosen knowing that those before it will be run. Where no test promises a gain, and
        with `explore`, it is the one of which the surfaces know least.
        """
        if not count:
            return np.empty((0, len(best)))
        rng = np.random.default_rng(0)
        outlook = self.outlook(self._contenders_and_trials(best, rng))
        trials = np.arange(len(outlook.points))[-(_NEAR_TRIALS + _FAR_TRIALS) :]
        beliefs = {
            name: _Belief(
                np.tile(outlook.means[name], (_OUTCOMES, 1)),
                surface.covariance(outlook.points),
                surface.noise**2,
            )
            for name, surface in self.surfaces.items()
        }
        chosen: list[int] = []
        while len(chosen) < count and len(trials):
            luck = {name: _outcomes(rng) for name in beliefs}
            worths = np.sum([belief.ignorance()[trials] for belief in beliefs.values()], axis=0)
            if not explore:
                gains = np.array([self._worth(beliefs, trial, luck, outlook) for trial in trials])
                worths = gains if np.ptp(gains) > 1e-4 * np.ptp(outlook.merits) else worths
            chosen.append(trial := trials[np.argmax(worths)])
            beliefs = {name: belief.after(trial, luck[name]) for name, belief in beliefs.items()}
            apart = np.abs(outlook.points[trials] - outlook.points[trial]).max(axis=1)
            trials = trials[apart >= _LEAST_APART]
        return outlook.points[chosen]

    def _contenders_and_trials(self, best: Floats, rng: np.random.Generator) -> Floats:
        """Return points that may yet prove best, and after them the tests to choose from."""
        design = self.design
        near = rng.normal(best, 0.12, (_CLOSER_POINTS, len(best))).clip(-1, 1)
        points = design.rounded(np.vstack([design.spread_over_ranges(_FIRST_POINTS), near]))
        outlook = self.outlook(np.vstack([best, points]))
        is_allowed = np.ones(len(outlook.points), bool)
        for limit in self.goal.limits:
            if limit.column in self.goal.settings:
                low, high = _margins(limit, outlook.means[limit.column], 0 * outlook.chances)
                is_allowed &= (low < 0) & (high > 0)
        hopes = outlook.chances.copy()
        if self.goal.objective and outlook.chances[0] >= CONFIDENCE:
            doubt = outlook.errors[self.goal.objective] + 1e-3 * np.ptp(outlook.merits) + 1e-300
            hopes *= ndtr((outlook.merits - outlook.merits[0]) / doubt)
        allowed = np.flatnonzero(is_allowed) if is_allowed.any() else np.zeros(1, int)
        # Gumbel noise on the logarithms draws by weight, without repeats.
        keys = np.log(hopes[allowed] + 1e-300) + rng.gumbel(size=len(allowed))
        contenders = allowed[np.argsort(-keys)[:_CONTENDERS]]
        trials = [np.resize(contenders, _NEAR_TRIALS), rng.choice(allowed, _FAR_TRIALS)]
        return outlook.points[np.concatenate([[0], contenders, *trials])]

    def _worth(
        self, beliefs: dict[str, "_Belief"], trial: int, luck: dict[str, Floats], now: Outlook
    ) -> float:
        """Return the mean merit of the advice that would follow a test."""
        means, chances = {}, np.ones((_OUTCOMES, len(now.points)))
        errors = {}
        for name, belief in beliefs.items():
            step = belief.step(trial)
            means[name] = belief.means + np.outer(luck[name], step)
            errors[name] = np.sqrt((belief.covariance.diagonal() - step**2).clip(0))
        for limit in self.goal.limits:
            low, high = _margins(limit, means[limit.column], errors[limit.column])
            chances *= ndtr(high) - ndtr(low)
        if not self.goal.objective:
            return chances.max(axis=1).mean()
        # Settings that may break a limit rank below all that keep them, the likelier first.
        unsafe = now.merits.min() - (np.ptp(now.merits) or 1) * (1 - chances)
        merits = np.where(
            chances >= CONFIDENCE, self.goal.sign * means[self.goal.objective], unsafe
        )
        return merits.max(axis=1).mean()


@dataclass(frozen=True)
class _Belief:
    """One response at some points, after tests whose results are not known yet."""

    #: (outcomes, points): a row for each way in which those tests may turn out.
    means: Floats
    covariance: Floats
    noise_variance: float

    def step(self, trial: int) -> Floats:
        """Return how far a result one standard deviation high would move each point's mean."""
        variance = self.covariance[trial, trial] + self.noise_variance
        return self.covariance[trial] / np.sqrt(variance) if variance > 0 else 0 * self.means[0]

    def after(self, trial: int, luck: Floats) -> "_Belief":
        step = self.step(trial)
        means = self.means + np.outer(luck, step)
        return _Belief(means, self.covariance - np.outer(step, step), self.noise_variance)

    def ignorance(self) -> Floats:
        return self.covariance.diagonal() / (self.noise_variance or 1)


def _outcomes(rng: np.random.Generator) -> Floats:
    """Return evenly likely results of a test, in standard deviations and in random order."""
    return rng.permutation(ndtri((np.arange(_OUTCOMES) + 0.5) / _OUTCOMES))


def _margins(limit: Limit, means: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Return a limit's ends in standard errors. A value known to lie on an end is inside."""
    slack = 1e-9 * np.abs(means) + 1e-100
    errors = np.maximum(errors, 1e-6 * slack)
    return (limit.least - slack - means) / errors, (limit.most + slack - means) / errors
