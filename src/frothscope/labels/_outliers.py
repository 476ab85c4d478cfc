"""Assays that are far from the others, as a mistyped one is."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from frothscope.labels._join import Samples, listed

#: An assay is compared with this many around it, so that a change of ore makes no outliers.
_NEIGHBOURS = 21
_LEAST_ASSAYS = 4
_OUTLIER_SIGMAS = 6.0
#: A ratio that suggests a slipped decimal point, for which half that distance suffices.
_SLIP_FACTOR = 5.0
#: A well-controlled cell scatters little, but its real upsets are what a model must learn.
_LEAST_SIGMA_SHARE = 0.05
_SIGMA_PER_MAD = 1.4826
#: More far values than this share are a second kind of test, not slips.
_MOST_SLIPS = 0.2


def usual_of_outliers(assays: pd.Series) -> pd.Series:
    """Return the median around each assay that is far from it, and NaN for the others."""

    def around(values: pd.Series) -> pd.Series:
        return values.rolling(_NEIGHBOURS, center=True, min_periods=_LEAST_ASSAYS).median()

    usual = around(assays)
    distance = (assays - usual).abs()
    sigma = _SIGMA_PER_MAD * np.maximum(around(distance), distance.median())
    least_sigma = _LEAST_SIGMA_SHARE * usual.abs()
    has_slipped = ~(assays / usual).between(1 / _SLIP_FACTOR, _SLIP_FACTOR)
    sigmas = np.where(has_slipped, _OUTLIER_SIGMAS / 2, _OUTLIER_SIGMAS)
    return usual.where(distance > sigmas * np.maximum(sigma, least_sigma))


def suspect_assays(samples: Samples, column: str) -> Iterator[str]:
    """Name the sheet's outliers. They still count: only the user knows a slip from an upset."""
    sheet = samples.sheet
    assays = pd.Series(sheet.numbers(sheet.find(column)))[samples.of_sheet_row >= 0].dropna()
    assays = assays[assays.diff() != 0]  # an assay that is copied down the rows counts once
    usual = usual_of_outliers(assays).dropna()
    if 0 < len(usual) <= _MOST_SLIPS * len(assays):
        rows = [
            f"row {sheet.row_numbers[row]} ({assays[row]:g} among about {usual[row]:.3g})"
            for row in usual.index
        ]
        yield (
            f"In {sheet.name}, {column!r} is far from the others in {listed(rows, 4)}. "
            "It counts as it stands, so correct it if it is a slip."
        )
