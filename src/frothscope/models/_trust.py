"""How far to trust an estimate: its interval or probabilities, and whether the froth is new."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from frothscope.estimators import Indices, SplitRules, split
from frothscope.models._matrix import Floats, InputMatrix
from frothscope.models._scores import mean_by
from frothscope.models._stored import Array, Stored

COVERAGE = 0.9
# However alike the training data, an input may pass its range by this share of it unremarked.
_LEAST_MARGIN = 0.25
_LEAST_DESCRIPTOR_MARGIN = 0.01
# An estimate may pass the labels' range by this share of it.
_LABEL_MARGIN = 0.5
_PERCENTAGE = re.compile(
    r"%|\uff05|pct|percent|(?<![a-z])(ash|yield|recovery)(?![a-z])", re.IGNORECASE
)


class Calibration(Stored):
    """What held-out estimates showed about the errors."""

    #: Half the 90 % interval of one reading, and of the mean over a recording.
    margins: tuple[float, float] = (0.0, 0.0)
    #: Multiplies class scores before the softmax.
    sharpness: Annotated[float, Field(gt=0)] = 1.0

    @classmethod
    def of_number(cls, errors: Floats, labels: Indices) -> Self:
        count = len(np.unique(labels))
        mean_margin = _margin(mean_by(labels, errors), np.ones(count), count)
        row_margin = _margin(errors, _label_weights(labels), count)
        return cls(margins=(max(row_margin, mean_margin), mean_margin))

    @classmethod
    def of_classes(cls, scores: Floats, targets: Floats, labels: Indices) -> Self:
        # Laplace's rule: thirty right answers in a row do not prove certainty.
        count = len(np.unique(labels))
        softened = (targets * count + 1 / targets.shape[1]) / (count + 1)
        weights = _label_weights(labels)[:, None]
        grid = np.geomspace(0.05, 60, 80)
        losses = [-(weights * softened * np.log(_softmax(scores * s) + 1e-300)).sum() for s in grid]
        return cls(sharpness=grid[np.argmin(losses)])

    def probabilities(self, scores: Floats) -> Floats:
        return _softmax(scores * self.sharpness)


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _label_weights(labels: Indices) -> Floats:
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return 1 / counts[codes]


def _margin(errors: Floats, weights: Floats, count: int) -> float:
    """Return the conformal bound on the error, from `count` independent labels."""
    share = np.ceil((count + 1) * COVERAGE) / count
    if share <= 1:
        return float(np.quantile(np.abs(errors), share, weights=weights, method="inverted_cdf"))
    from scipy.stats import t  # too few labels for a rank to reach 90 %

    return float(t.ppf((1 + COVERAGE) / 2, count) * np.sqrt(np.average(errors**2, weights=weights)))


class LabelRange(Stored):
    """The numbers that a model was trained on, and those that its target can take at all."""

    low: float
    high: float
    is_percentage: bool

    @classmethod
    def of(cls, labels: Floats, target: str) -> Self:
        is_percentage = bool(_PERCENTAGE.search(target) and labels.max() <= 100)
        return cls(low=labels.min(), high=labels.max(), is_percentage=is_percentage)

    @property
    def possible(self) -> tuple[float, float]:
        """A target that was never negative is taken for an amount."""
        return 0 if self.low >= 0 else -np.inf, 100 if self.is_percentage else np.inf

    def reasons(self, estimates: Floats) -> NDArray[np.object_]:
        """Return, per estimate, why it cannot be believed; "" where it can."""
        reasons = np.full(len(estimates), "", object)
        margin, (least, most) = _LABEL_MARGIN * (self.high - self.low), self.possible
        reasons[(estimates < self.low - margin) | (estimates > self.high + margin)] = (
            f"the estimate is far outside the labels' range of {self.low:.4g} to {self.high:.4g}"
        )
        reasons[estimates < least] = "an estimate below zero is impossible"
        reasons[estimates > most] = "an estimate above 100 % is impossible"
        return reasons

    def interval(self, estimates: Floats, margins: Floats) -> tuple[Floats, Floats]:
        """Return lower and upper bounds. Those of a possible estimate are possible too."""
        least, most = self.possible
        return (
            np.where(
                estimates < least, estimates - margins, np.maximum(estimates - margins, least)
            ),
            np.where(estimates > most, estimates + margins, np.minimum(estimates + margins, most)),
        )


def quantity_of(column: str) -> str:
    """Return the name under which a column is reported: a descriptor counts as one quantity."""
    return re.sub(r"^(nsst_cnn|lbp_top)_\d{4,}$", r"\1", column)


class KnownRange(Stored):
    """The inputs that a model has seen, with a margin that its own held-out groups set."""

    lows: Array
    highs: Array
    #: How far past the range is still familiar, in widths of it: for "named" inputs the worst
    #: one counts, and for each descriptor the mean over its values.
    margins: dict[str, float]

    @classmethod
    def of(cls, inputs: InputMatrix, names: Sequence[str], groups: Indices) -> "KnownRange":
        def extent(rows: Floats, margins: dict[str, float]) -> KnownRange:
            return cls(lows=np.fmin.reduce(rows), highs=np.fmax.reduce(rows), margins=margins)

        def ends(block: Floats) -> Floats:
            return np.array([np.fmin.reduce(block), np.fmax.reduce(block)])

        distinct = np.unique(groups)
        folds = split(SplitRules(distinct), folds=25, seed=0)
        parts = [inputs.take(np.isin(groups, distinct[test])) for _, test in folds]
        # The parts' extremes stand for their rows.
        extremes = [part.by_columns(ends) for part in parts]
        held_out = []
        for i, part in enumerate(parts):
            others = extent(np.vstack(extremes[:i] + extremes[i + 1 :]), {})
            held_out += [others._excesses(block, names)[0] for block in part.row_blocks()]
        margins = {
            family: max(
                _LEAST_MARGIN if family == "named" else _LEAST_DESCRIPTOR_MARGIN,
                float(np.quantile(np.concatenate([fold[family] for fold in held_out]), 0.97)),
            )
            for family in held_out[0]
        }
        return extent(np.vstack(extremes), margins)

    def reasons(self, inputs: Floats, names: Sequence[str]) -> NDArray[np.object_]:
        """Return, per row, what is unlike the training data; "" where nothing is."""
        reasons = np.full(len(inputs), "", object)
        excesses, beyond = self._excesses(inputs, names)
        for family, excess in excesses.items():
            for row in np.flatnonzero(excess > self.margins[family]):
                i = beyond[row].argmax()
                reasons[row] = (
                    f"{names[i]} is {inputs[row, i]:.4g}, outside the training range of "
                    f"{self.lows[i]:.4g} to {self.highs[i]:.4g}"
                    if family == "named"
                    else f"the {family} texture is unlike the training data"
                )
        return reasons

    def _excesses(self, inputs: Floats, names: Sequence[str]) -> tuple[dict[str, Floats], Floats]:
        """Return each family's excess per row, and each named input's."""
        sizes = np.maximum(np.abs(self.lows), np.abs(self.highs))
        widths = np.maximum(self.highs - self.lows, 0.01 * sizes + 1e-12)
        beyond = np.fmax(np.maximum(self.lows - inputs, inputs - self.highs) / widths, 0)
        excesses = {}
        for family, columns in _descriptors(tuple(names)).items():
            # Capped, since a histogram bin that was always empty has no width.
            excesses[family] = beyond[:, columns].clip(max=1).mean(axis=1)
            beyond[:, columns] = 0
        return excesses | {"named": beyond.max(axis=1)}, beyond


@lru_cache(16)
def _descriptors(names: tuple[str, ...]) -> dict[str, Indices]:
    """Return the columns of each descriptor among these inputs."""
    families = np.array([q if (q := quantity_of(name)) != name else "" for name in names])
    return {str(name): np.flatnonzero(families == name) for name in np.unique(families) if name}
