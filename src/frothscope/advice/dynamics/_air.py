"""Air recovery against air rate, and the rate at which it peaks."""

from dataclasses import dataclass

import numpy as np

from frothscope.advice.dynamics._signal import Floats, Signal
from frothscope.advice.dynamics._wording import number

_BLOCKS, _RESAMPLES = 20, 400


@dataclass(frozen=True)
class AirCurve:
    """A parabola through air recovery."""

    rate_name: str
    rates: Floats
    recoveries_pct: Floats
    parabola: np.polynomial.Polynomial
    #: The rate at the peak with its 90 % interval, as (lower, rate, upper), if the record holds it.
    peak: tuple[float, float, float] | None
    verdict: str


def air_curve(rate_name: str, rate: Signal, recovery: Signal) -> AirCurve | None:
    """Return the curve, unless the air had fewer than three rates."""
    rates = rate.held(recovery.times_s)
    if len(np.unique(rates)) < 3 or len(rates) < _BLOCKS:
        return None
    least, most = np.quantile(rates, [0.02, 0.98])
    centre, scale = rates.mean(), rates.std()
    powers = np.vander((rates - centre) / scale, 3, increasing=True)
    # Neighbouring rows are alike, so whole stretches of time are resampled.
    blocks = np.array_split(np.arange(len(rates)), _BLOCKS)
    products = np.array([powers[rows].T @ powers[rows] for rows in blocks])
    shared = np.array([powers[rows].T @ recovery.values[rows] for rows in blocks])
    weights = np.random.default_rng(0).exponential(size=(_RESAMPLES, _BLOCKS))
    weights[0] = 1
    fits = np.linalg.pinv(np.tensordot(weights, products, 1)) @ (weights @ shared)[..., None]
    _, slopes, bends = fits[..., 0].T
    rises, falls = (
        np.mean(sign * (slopes + 2 * bends * (end - centre) / scale) > 0)
        for sign, end in ((1, least), (-1, most))
    )
    peak, tried = None, f"from {number(least)} to {number(most)}"
    if min(rises, falls) >= 0.95:
        peaks = centre - scale * slopes / (2 * bends)
        lower, upper = np.quantile(peaks, [0.05, 0.95]).tolist()
        peak = (lower, float(peaks[0]), upper)
        interval = f"90 %: {number(lower)} to {number(upper)}"
        verdict = f"Air recovery peaks at {rate_name} = {number(peaks[0])} ({interval})."
    elif rises >= 0.95 and falls <= 0.05:
        verdict = f"Air recovery rises with {rate_name} {tried}. Any peak is at more air."
    elif falls >= 0.95 and rises <= 0.05:
        verdict = f"Air recovery falls with {rate_name} {tried}. Any peak is at less air."
    else:
        verdict = f"The record shows no peak of air recovery with {rate_name} {tried}."
    domain = [centre - scale, centre + scale]
    parabola = np.polynomial.Polynomial(fits[0, :, 0], domain=domain)
    return AirCurve(rate_name, rates, recovery.values, parabola, peak, verdict)
