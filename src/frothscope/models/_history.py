"""Inputs that look back in time. Nothing here sees a later row, or an assay still on its way."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from frothscope.estimators import Indices
from frothscope.models._matrix import Floats, InputMatrix
from frothscope.models._stored import Stored

# In assays: the slow level, then the faster means that are measured from it.
_LEVEL_HALF_LIFE = 48
_HALF_LIVES = (2, 6)
# Grades spike, so the lowest, middle and highest of the last few say more than their mean.
_RECENT_COUNTS = (3, 8)
# A silence of this many assay periods ends the history.
_GAP_PERIODS = 6
# A change is measured from the last row that is this many assay periods old.
_LOOK_BACK_PERIODS = 0.75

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
    inputs: InputMatrix


class Delay(Stored):
    """The inputs that come from the laboratory, or may, and so are known only with its result."""

    delay_s: Annotated[float, Field(gt=0)]
    #: By name, how long after its arrival a value still stands.
    most_ages_s: dict[str, float]


class History(Stored):
    """How a time series looks back."""

    #: The usual time between assays.
    period_s: Annotated[float, Field(gt=0)]
    #: Time from sample to result. Without it, assays are never inputs.
    assay_delay_s: Annotated[float, Field(gt=0)] | None = None
    #: Time from the froth to its sample.
    lag_s: float = 0.0

    @classmethod
    def of(cls, sampled_s: Floats, *, assay_delay_s: float | None, lag_s: float) -> Self | None:
        """Return the history of samples taken at these times; None if they have but one."""
        spacings_s = np.diff(np.unique(sampled_s))
        if not len(spacings_s):
            return None
        return cls(period_s=np.median(spacings_s), assay_delay_s=assay_delay_s, lag_s=lag_s)

    def before_s(self, times_s: Floats) -> Floats:
        """Return the moments about one period earlier."""
        return times_s - _LOOK_BACK_PERIODS * self.period_s

    def steps(
        self,
        inputs: InputMatrix,
        times_s: Floats,
        since_s: Floats,
        eras: Indices,
        usable: NDArray[np.bool_],
    ) -> InputMatrix:
        """Return each input's change since `since_s`, within its row's era.

        It is zero across a gap, and where either row is not usable.
        """
        earlier = np.arange(len(times_s))
        for era in np.unique(eras):
            own = np.flatnonzero(eras == era)
            order = own[np.argsort(times_s[own], kind="stable")]
            before = np.searchsorted(times_s[order], since_s[own], "right") - 1
            rows = order[before]
            found = (before >= 0) & (since_s[own] - times_s[rows] <= self.period_s)
            earlier[own] = np.where(found & usable[own] & usable[rows], rows, own)

        def change(block: Floats, rows: Indices, columns: Indices) -> Floats:
            block -= inputs.at(earlier[rows], columns)
            block[np.isnan(block)] = 0
            return block

        return inputs.changed(change)

    def look_back_s(self, times_s: Floats, assays: Assays | None) -> Floats:
        """Return the moments whose last rows give the changes of the rows at `times_s`."""
        moments_s = np.r_[self.before_s(times_s), self.past_assays(times_s, assays).last_seen_s]
        return np.unique(moments_s[np.isfinite(moments_s)])

    def past_assays(self, times_s: Floats, assays: Assays | None) -> PastAssays:
        """Summarise the assays that had arrived by each of `times_s`."""
        # The last summary is for rows without any.
        summaries, latest = np.full((1, 2 + PAST_ASSAY_INPUTS), np.nan), np.full(len(times_s), -1)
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
            latest[~(times_s - arrivals_s[latest] <= gap_s)] = -1
            summaries = np.r_[table, summaries]
        last_seen_s, level, last = summaries.T[:3, latest]
        departures = InputMatrix.of(summaries[:, 2:] - summaries[:, 1:2])
        return PastAssays(last, last_seen_s, level, departures.take(latest))
