"""One response as a smooth function of the settings, with its uncertainty.

Twenty-five tests cannot tell how smooth a response is, nor how much of it is noise. A Gaussian
process with only the likeliest answer is too sure of itself, and its advice breaks the limit one
time in four. So a surface averages many processes, each as often as the tests make it likely.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import helmert
from scipy.special import logsumexp, ndtri

if TYPE_CHECKING:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Kernel

Floats = NDArray[np.float64]

_MOST_SHAPES, _FEWEST_SHAPES = 1024, 32
#: Fewer shapes are tried for many tests, since each costs the cube of their number.
_WORK = 5e8
_MEMBERS = 16
#: Variance of the noise, as a share of the variance that the settings cause.
_NOISE_SHARES = np.geomspace(1e-4, 10, 31)
#: Less noise than a hundredth is ever less likely: a bend that fits every test is mostly a fluke.
_NOISE_PRIOR = np.minimum(_NOISE_SHARES / 0.01, 1)
#: So wide that the response's level is left to the tests.
_LEVEL_VARIANCE = 1e3
#: The settings explain a response if that makes the tests this much likelier than noise does.
_LEAST_EVIDENCE = 5
#: A search for the best place finds the errors in its favour, the more so the more settings it
#: has. Errors are widened by these factors, with which simulated campaigns keep their limits.
_WIDENINGS = {1: 1.1, 2: 1.1, 3: 1.3, 4: 1.4, 5: 1.5, 6: 1.5}


class Response(Protocol):
    """A column as a function of the settings, each of which is scaled to run from -1 to 1."""

    @property
    def noise(self) -> float:
        """The standard deviation between repeats of one test."""

    @property
    def freedom(self) -> int:
        """The degrees of freedom of its t distribution."""

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the standard error at each point."""

    def covariance(self, points: Floats) -> Floats:
        """Return how the errors at the points go together."""


@dataclass(frozen=True)
class KnownSetting:
    """A setting in the place of a response, as in "the least collector that keeps the limit"."""

    axis: int
    centre: float
    half_range: float
    noise: float = 0.0
    freedom: int = 1

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        return self.centre + self.half_range * points[:, self.axis], np.zeros(len(points))

    def covariance(self, points: Floats) -> Floats:
        return np.zeros((len(points), len(points)))


@dataclass(frozen=True)
class _Member:
    process: "GaussianProcessRegressor"
    #: How much each setting counts.
    stretch: Floats
    #: Turns the process's variances into the response's.
    variance: float
    weight: float


@dataclass(frozen=True)
class ResponseSurface:
    """A `Response` that is fitted to tests."""

    members: tuple[_Member, ...]
    #: Gives points the spacing in which the response is smooth.
    evened: Callable[[Floats], Floats]
    level: float
    noise: float
    freedom: int
    widening: float
    is_explained: bool
    #: For each test: its value as the other tests predict it, and its miss in standard errors.
    held_out: Floats
    surprises: Floats

    @classmethod
    def fit(cls, points: Floats, values: Floats, evened: Callable[[Floats], Floats]) -> Self:
        """Fit (tests, settings) to (tests,). The same tests always give the same surface."""
        from sklearn.gaussian_process import GaussianProcessRegressor
        from sklearn.gaussian_process.kernels import ConstantKernel

        count, level = len(values), float(values.mean())
        points = evened(points)
        shapes = _shapes(points)
        log_odds, variances = _evidence(shapes, points, values - level)
        log_odds += np.log(_NOISE_PRIOR / _NOISE_PRIOR.mean())
        total = logsumexp(log_odds)
        shares = np.exp(log_odds - total).ravel().cumsum()
        drawn = np.searchsorted(shares, (np.arange(_MEMBERS) + 0.5) / _MEMBERS)
        members = []
        for index, times in zip(*np.unique(drawn, return_counts=True), strict=True):
            shape, share = divmod(index, len(_NOISE_SHARES))
            kernel, stretch = shapes[shape]
            process = GaussianProcessRegressor(
                kernel + ConstantKernel(_LEVEL_VARIANCE), alpha=_NOISE_SHARES[share], optimizer=None
            ).fit(points * stretch, values - level)
            members.append(_Member(process, stretch, variances[shape, share], times / _MEMBERS))
        weights = [member.weight for member in members]
        misses, surprises = np.average([_held_out(m) for m in members], axis=0, weights=weights)
        return cls(
            tuple(members),
            evened,
            level,
            noise=float(np.sqrt(sum(m.weight * m.variance * m.process.alpha for m in members))),
            freedom=max(count - 1 - points.shape[1], 2),
            widening=_WIDENINGS[points.shape[1]],
            is_explained=bool(np.ptp(values) and total > np.log(_LEAST_EVIDENCE * log_odds.size)),
            held_out=values - misses,
            surprises=surprises,
        )

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        points = self.evened(points)
        mean, squares = np.zeros((2, len(points)))
        for member in self.members:
            own, error = member.process.predict(points * member.stretch, return_std=True)
            mean += member.weight * own
            squares += member.weight * (own**2 + member.variance * error**2)
        return self.level + mean, self.widening * np.sqrt(np.maximum(squares - mean**2, 0))

    def covariance(self, points: Floats) -> Floats:
        points = self.evened(points)
        mean, products = np.zeros(len(points)), np.zeros((len(points), len(points)))
        for member in self.members:
            own, errors = member.process.predict(points * member.stretch, return_cov=True)
            mean += member.weight * own
            products += member.weight * (np.outer(own, own) + member.variance * errors)
        return self.widening**2 * (products - np.outer(mean, mean))


def _shapes(points: Floats) -> list[tuple["Kernel", Floats]]:
    """Return plausible mixtures of a plane, a quadratic and a free bend, with their stretches."""
    from scipy.stats import qmc
    from sklearn.gaussian_process.kernels import DotProduct, Matern

    tests, settings = points.shape
    count = int(np.clip(_WORK / tests**3, _FEWEST_SHAPES, _MOST_SHAPES))
    draws = qmc.Halton(4 + settings, seed=0).random(count)
    shapes = []
    for draw, normal in zip(draws, ndtri(draws), strict=True):
        # Of many settings, some usually matter little.
        stretch = np.exp((0.3 + 0.12 * settings) * normal[4:])
        stretch /= np.sqrt((stretch**2).sum() / 2)
        sizes = np.exp([0, -1.5 + 1.5 * normal[0], -0.5 + 1.8 * normal[1]])
        plane, quadratic, bend = sizes / sizes.sum()
        smoothness = 1.5 if draw[3] < 0.2 else 2.5 if draw[3] < 0.6 else np.inf
        kernel = (
            plane * DotProduct(1e-9)
            + quadratic * DotProduct(1e-9) ** 2
            + bend * Matern(np.exp(0.3 + 0.55 * normal[2]), nu=smoothness)
        )
        shapes.append((kernel, stretch))
    return shapes


def _evidence(
    shapes: list[tuple["Kernel", Floats]], points: Floats, values: Floats
) -> tuple[Floats, Floats]:
    """Return, by shape and noise share, the log odds against pure noise, and the best variance.

    The level and the variance are integrated out, and one decomposition serves every noise share.
    """
    contrasts = helmert(len(values))
    differences = contrasts @ values
    grams = np.array([kernel(points * stretch) for kernel, stretch in shapes])
    sizes, directions = np.linalg.eigh(contrasts @ grams @ contrasts.T)
    spectra = sizes.clip(0)[:, None] + _NOISE_SHARES[:, None]
    variances = ((differences @ directions)[:, None] ** 2 / spectra).mean(axis=2)
    if not differences.any():
        return np.zeros_like(variances), variances
    relative = variances / np.mean(differences**2)
    return -0.5 * (np.log(spectra).sum(axis=2) + len(differences) * np.log(relative)), variances


def _held_out(member: _Member) -> tuple[Floats, Floats]:
    """Return each test's miss when it is left out, in its units and in standard errors."""
    process = member.process
    precisions = (np.linalg.inv(process.L_) ** 2).sum(axis=0)
    misses = process.alpha_ / precisions
    return misses, misses * np.sqrt(precisions / (member.variance or 1))
