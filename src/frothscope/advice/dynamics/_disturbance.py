"""What moves the target besides the settings, and how much of that can be predicted."""

import numpy as np

from frothscope.advice.dynamics import _kernels
from frothscope.advice.dynamics._signal import Floats, Signal

#: The parameters without a cycle, and with one.
PLAIN, CYCLIC = 4, 7


class Disturbance:
    """A slow drift that passes through a lag, a quick drift, noise, and perhaps a cycle.

    `parameters` are logarithms: the quick time constant, by how many times the slow one exceeds
    it, the variances of the quick drift and of the noise; then the cycle's variance, its period,
    and the periods for which it keeps its phase. Variances are relative to the slow drift's.
    """

    def __init__(self, parameters: Floats, times_s: Floats) -> None:
        quick_s, excess, quick, noise, *cycle = np.exp(parameters)
        # Stated per quick time constant, the drift's size hardly depends on its slow one.
        weights, spans_s = [excess + 1, quick - 1], [quick_s * (excess + 1), quick_s]
        right = np.ones((len(times_s), 4 if cycle else 2))
        if cycle:
            variance, period_s, periods = cycle
            weights, spans_s = weights + [variance] * 2, spans_s + [periods * period_s] * 2
            turns = 2 * np.pi * (times_s - times_s[0]) / period_s
            right[:, 2], right[:, 3] = np.cos(turns), np.sin(turns)
        self._left = right * weights
        self._decays = np.exp(np.diff(times_s, prepend=times_s[0])[:, None] / -np.array(spans_s))
        self._gains, variances = _kernels.factorise(self._decays, self._left, right, noise)
        self._scales = variances**-0.5
        self.log_determinant = float(np.log(variances).sum())

    def errors(self, values: Floats) -> Floats:
        """Return the errors of predicting each value from earlier ones, scaled to one variance."""
        return _kernels.unpredicted(values, self._decays, self._left, self._gains) * self._scales


def bounds(target: Signal) -> Floats:
    """Return the least and the greatest of each parameter."""
    period_s, span_s = target.period_s, target.span_s
    return np.log(
        [
            (period_s / 10, span_s / 10),
            (0.2, 100 * span_s / period_s),
            (1e-4, 1e2),
            (1e-6, 1e4),
            (1e-4, 1e5),
            (3 * period_s, span_s / 2),
            (0.2, 1e3),
        ]
    ).T


def first_guesses(target: Signal) -> list[Floats]:
    quick_s = np.sqrt(target.period_s * target.span_s / 100)
    return [
        np.log([target.period_s, 30, 0.3, 3]),
        np.log([quick_s, 3, 0.1, 0.1]),
        np.log([quick_s, 30, 3, 1]),
    ]


def with_cycle(parameters: Floats, target: Signal, errors: Floats) -> list[Floats]:
    """Return guesses that add a cycle, at the strongest period that is left in `errors`."""
    frequencies = np.fft.rfftfreq(4 * len(errors), target.period_s)
    powers = np.abs(np.fft.rfft(errors - errors.mean(), 4 * len(errors)))
    least_s, most_s = np.exp(bounds(target)[:, 5])
    powers[(frequencies < 1 / most_s) | (frequencies > 1 / least_s)] = 0
    period_s = 1 / max(frequencies[powers.argmax()], 1 / most_s)
    return [np.r_[parameters, np.log([1, period_s, periods])] for periods in (1, 30)]
