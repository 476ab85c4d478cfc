"""Inputs that look back in time. Nothing here sees a later row, or an assay still on its way."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from frothscope.models._predictors import Floats
from frothscope.models._stored import Stored

# In assays: the slow level, then the faster means that are measured from it.
_LEVEL_HALF_LIFE = 48
_HALF_LIVES = (2, 6)
# Grades spike, so the lowest, middle and highest of the last few say more than their mean.
_RECENT_COUNTS = (3, 8)
# A silence of this many assay periods ends the history.
_GAP_PERIODS = 6

PAST_ASSAY_INPUTS = 2 + len(_HALF_LIVES) + 3 * len(_RECENT_COUNTS)


@dataclass(frozen=True)
class Assays:
    """Laboratory results, by the time of their samples."""

    times_s: Floats
    values: Floats


@dataclass(frozen=True)
class PastAssays:
    """Per row, what the laboratory had reported by then; NaN where nothing recent had arrived."""

    last: Floats
    #: When the froth was seen that the last assay speaks of.
    last_seen_s: Floats
    #: The slow level. Models estimate the departure from it, so each new assay corrects their bias.
    level: Floats
    #: Recent assays, as departures from the level.
    inputs: Floats


class History(Stored):
    """How a time series looks back."""

    #: The usual time between assays.
    period_s: Annotated[float, Field(gt=0)]
    #: Time from sample to result. Without it, assays are never inputs.
    assay_delay_s: Annotated[float, Field(gt=0)] | None = None
    #: Time from the froth to its sample.
    lag_s: float = 0.0

    def steps(self, inputs: Floats, times_s: Floats, since_s: Floats | None = None) -> Floats:
        """Return each input's change since `since_s`, or about one period; zero across a gap."""
        since_s = times_s - 0.75 * self.period_s if since_s is None else since_s
        order = np.argsort(times_s, kind="stable")
        before = np.searchsorted(times_s[order], since_s, "right") - 1
        rows = order[before]
        found = (before >= 0) & (since_s - times_s[rows] <= self.period_s)
        return np.nan_to_num(np.where(found[:, None], inputs - inputs[rows], 0.0))

    def past_assays(self, times_s: Floats, assays: Assays | None) -> PastAssays:
        """Summarise the assays that had arrived by each of `times_s`."""
        summaries = np.full((len(times_s), 2 + PAST_ASSAY_INPUTS), np.nan)
        if assays and len(assays.values) and self.assay_delay_s:
            order = np.argsort(assays.times_s, kind="stable")
            arrivals_s = assays.times_s[order] + self.assay_delay_s
            gap_s = _GAP_PERIODS * self.period_s
            values = pd.Series(assays.values[order])
            runs = values.groupby(np.cumsum(np.diff(arrivals_s, prepend=-np.inf) > gap_s))
            level, *means = (runs.ewm(halflife=h).mean() for h in (_LEVEL_HALF_LIFE, *_HALF_LIVES))
            ranks = [runs.rolling(n, 1).quantile(q) for n in _RECENT_COUNTS for q in (0, 0.5, 1)]
            seen_s = assays.times_s[order] - self.lag_s
            table = np.column_stack(
                [seen_s, level, values, runs.shift().fillna(values), *means, *ranks]
            )
            latest = np.searchsorted(arrivals_s, times_s, "right") - 1
            known = (latest >= 0) & (times_s - arrivals_s[latest] <= gap_s)
            summaries[known] = table[latest[known]]
        last_seen_s, level, last = summaries.T[:3]
        return PastAssays(last, last_seen_s, level, summaries[:, 2:] - level[:, None])
