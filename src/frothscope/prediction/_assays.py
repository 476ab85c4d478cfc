"""The assays that a model is told of, from a sheet or from the plant's history."""

import numpy as np
import pandas as pd

from frothscope.labels import is_held, repeats_last
from frothscope.models import Assays, Floats


def reported_assays(times_s: Floats, values: Floats, period_s: float = np.inf) -> Assays:
    """Return one result per sample, in order of time; repeats of a sample are averaged.

    A value that a historian only holds counts again once in `period_s`, and by default never.
    """
    samples = pd.Series(values, dtype=float).groupby(times_s).mean().dropna()
    times_s, values = samples.index.to_numpy(float), samples.to_numpy()
    kept: list[int] = []
    # A model's past assays must not depend on later ones, as the pattern of the whole sheet does.
    holds = (repeats_last if np.isfinite(period_s) else is_held)(values, times_s)
    for i, held in enumerate(holds):
        if not (held and kept and times_s[i] - times_s[kept[-1]] < period_s):
            kept.append(i)
    return Assays(times_s[kept], values[kept])
