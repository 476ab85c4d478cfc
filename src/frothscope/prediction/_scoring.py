"""Scores per label, beside doing nothing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from frothscope.models import Floats, Indices, Record, Scores, class_scores, mean_by, number_scores
from frothscope.prediction._truth import Truth

# A model must cut the baseline's error by this share, and by more than chance would.
_LEAST_GAIN = 0.03
#: Fewer scored labels show nothing, either way.
LEAST_SCORED = 3


class Scorer:
    """Scores outputs for `rows`. The rows of one label are averaged, so that it counts once."""

    def __init__(self, truth: Truth, rows: Indices) -> None:
        self._truth, self._rows = truth, rows
        self.labels, self._names = pd.factorize(truth.label_names[rows])
        firsts = rows[np.unique(self.labels, return_index=True)[1]]
        self._values = truth.values[firsts]
        self._groups = pd.factorize(truth.group_names[firsts])[0]
        if self._groups.max() + 1 < LEAST_SCORED:  # too few to show their own scatter
            self._groups = np.arange(len(firsts))

    def estimates(self, outputs: Floats) -> Floats:
        means = mean_by(self.labels, outputs)
        return means.argmax(axis=1).astype(float) if self._truth.classes else means[:, 0]

    def scores(self, outputs: Floats) -> Scores:
        score = class_scores if self._truth.classes else number_scores
        return score(self._values, self.estimates(outputs))

    def losses(self, outputs: Floats) -> Floats:
        errors = self.estimates(outputs) - self._values
        return (errors != 0) * 1.0 if self._truth.classes else errors**2

    def record(
        self,
        outputs: Floats,
        baselines: Mapping[str, Floats],
        times_s: Floats | None,
        *,
        simpler: Mapping[str, Floats],
        **facts: Any,
    ) -> Record:
        """Return the record of `outputs`; `facts` are its remaining fields.

        It must beat the `baselines`, which do nothing. The `simpler` models are only shown.
        """
        ranked = sorted(baselines, key=lambda name: self.losses(baselines[name]).mean())
        baseline_losses = self.losses(baselines[ranked[0]])
        losses = self.losses(outputs)
        gains = baseline_losses - losses
        # Labels of one group err together.
        chance = np.linalg.norm(np.bincount(self._groups, gains - gains.mean())) / len(gains)
        needed = max(float(chance), _LEAST_GAIN * baseline_losses.mean())
        return Record(
            validation=self.scores(outputs),
            baselines={name: self.scores(baselines[name]) for name in ranked}
            | {name: self.scores(outputs) for name, outputs in simpler.items()},
            beats_baseline=bool(len(gains) >= LEAST_SCORED and gains.mean() > needed),
            names=tuple(self._names),
            truth=self._values,
            estimates=self.estimates(outputs),
            times_s=None if times_s is None else mean_by(self.labels, times_s),
            **facts,
        )


def usual_name(truth: Truth) -> str:
    return "commonest class" if truth.classes else "training mean"
