"""The two recursions that a fit repeats thousands of times."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@numba.njit(cache=True, nogil=True)
def lagged(
    times_s: Floats, values: Floats, at_s: Floats, delay_s: float, time_constant_s: float
) -> Floats:
    """Return held values after a delay and a first-order lag. They were steady before the first."""
    result = np.empty(len(at_s))
    rate = 1 / max(time_constant_s, 1e-9)
    state = held = values[0]
    since_s, following = times_s[0], 1
    for i in range(len(at_s)):
        now_s = at_s[i] - delay_s
        while following < len(times_s) and times_s[following] < now_s:
            state = held + (state - held) * math.exp((since_s - times_s[following]) * rate)
            since_s, held = times_s[following], values[following]
            following += 1
        result[i] = held + (state - held) * math.exp(min(since_s - now_s, 0.0) * rate)
    return result


@numba.njit(cache=True, nogil=True)
def factorise(decays: Floats, left: Floats, right: Floats, noise: float) -> tuple[Floats, Floats]:
    """Return the gains and the variances of one-step prediction, for a sum of decaying terms.

    The covariance of row n with an earlier row m is the sum over terms of `left[n] * right[m]`
    times the `decays` between them. The method is Foreman-Mackey and others' (2017), "celerite".
    """
    rows, terms = left.shape
    gains, variances = np.zeros((rows, terms)), np.ones(rows)
    known = np.zeros((terms, terms))
    for n in range(rows):
        variance = noise
        for j in range(terms):
            gain = right[n, j]
            for k in range(terms):
                if n:
                    known[j, k] += variances[n - 1] * gains[n - 1, j] * gains[n - 1, k]
                    known[j, k] *= decays[n, j] * decays[n, k]
                gain -= known[j, k] * left[n, k]
            gains[n, j] = gain
            variance += gain * left[n, j]
        variances[n] = max(variance, noise)
        for j in range(terms):
            gains[n, j] /= variances[n]
    return gains, variances


@numba.njit(cache=True, nogil=True)
def unpredicted(values: Floats, decays: Floats, left: Floats, gains: Floats) -> Floats:
    """Return each value less its prediction from those before it."""
    errors, memory = np.empty(len(values)), np.zeros(left.shape[1])
    for n in range(len(values)):
        error = values[n]
        for j in range(len(memory)):
            memory[j] *= decays[n, j]
            error -= left[n, j] * memory[j]
        for j in range(len(memory)):
            memory[j] += gains[n, j] * error
        errors[n] = error
    return errors
