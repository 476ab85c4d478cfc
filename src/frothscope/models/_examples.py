"""What a method learns from, and what it gives back."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from frothscope.estimators import Indices, SplitRules
from frothscope.models._matrix import Floats, InputMatrix
from frothscope.models._predictors import Predictor
from frothscope.models._scores import mean_by

# A difference between eras of fewer standard errors than this is taken for chance.
_CHANCE_ERRORS = 2


@dataclass(frozen=True)
class Examples:
    """Labelled rows."""

    inputs: InputMatrix
    #: (rows, 1) for a number; one-hot (rows, classes) for a class.
    targets: Floats
    #: The label that each row shares with others: an assay, or a labelled clip.
    labels: Indices
    layout: SplitRules
    #: Per input, whether it changes with the lamp.
    follows_exposure: NDArray[np.bool_]
    #: 0 for a row that is measured as the model's inputs will be. Each earlier way has its number.
    eras: Indices | None = None

    @property
    def is_class(self) -> bool:
        return self.layout.classes is not None

    def take(self, rows: Indices) -> "Examples":
        return replace(
            self,
            inputs=self.inputs.take(rows),
            targets=self.targets[rows],
            labels=self.labels[rows],
            layout=self.layout.take(rows),
            eras=None if self.eras is None else self.eras[rows],
        )

    def aligned(self) -> "Examples":
        """Return these examples with the inputs of earlier eras brought to the level of era 0."""
        if self.eras is None or not self.eras.any():
            return self
        eras, present = self.eras, self.take(np.flatnonzero(self.eras == 0))
        alignments = np.zeros((3, eras.max() + 1, self.inputs.shape[1]))
        for era in np.unique(eras[eras > 0]):
            alignments[:, era] = _alignment(self.take(np.flatnonzero(eras == era)), present)

        def align(block: Floats, rows: Indices, columns: Indices) -> Floats:
            shift, stretch, centre = alignments[:, :, columns][:, eras[rows]]
            return block + (shift + stretch * (block - centre))

        return replace(self, inputs=self.inputs.changed(align), eras=None)

    def filled(self) -> tuple["Examples", Floats]:
        """Return these examples with missing inputs set to their medians, and the medians."""
        fill = self.inputs.medians
        return replace(self, inputs=self.inputs.filled(fill)), fill


def _alignment(earlier: Examples, present: Examples) -> Floats:
    """Return how to shift and stretch earlier inputs, and about which centre.

    They then agree with present ones of equal label. Plain means would not do: the process itself
    may have moved between the two periods.
    """

    def by_label(examples: Examples) -> tuple[Floats, Floats]:
        labels = np.unique(examples.labels, return_inverse=True)[1]
        targets = mean_by(labels, examples.targets)
        return examples.filled()[0].inputs.means_by(labels), np.c_[np.ones(len(targets)), targets]

    def beyond_chance(effect: Floats, variance: Floats) -> Floats:
        return effect * np.nan_to_num(1 - _CHANCE_ERRORS**2 * variance / effect**2).clip(0, 1)

    if present.is_class:
        present = present.take(np.flatnonzero(present.targets @ earlier.targets.any(axis=0)))
    if not len(present.inputs):
        return np.zeros((3, earlier.inputs.shape[1]))
    (old, old_labels), (new, new_labels) = by_label(earlier), by_label(present)
    weights, _, rank, _ = np.linalg.lstsq(old_labels, old)
    expected = new_labels @ weights
    centre, misses = expected.mean(axis=0), new - expected
    spread = ((expected - centre) ** 2).sum(axis=0)
    with np.errstate(all="ignore"):
        scatter = ((old - old_labels @ weights) ** 2).sum(axis=0) / (len(old) - rank)
        scatter *= 1 + len(new) / len(old)
        shift = beyond_chance(misses.mean(axis=0), scatter / len(new))
        slope = np.nan_to_num(((expected - centre) * misses).sum(axis=0) / spread)
        stretch = beyond_chance(slope, scatter / spread) * (len(new) > rank)
    is_known = present.inputs.by_columns(lambda block: ~np.isnan(block).all(axis=0))
    return np.where(is_known & (len(old) > rank), [shift, stretch, centre], 0)


@dataclass(frozen=True)
class Fit:
    """One training's result."""

    predictor: Predictor
    #: What the method chose, in words.
    choices: dict[str, str] = field(default_factory=dict)
    #: The best score after each iteration of a search.
    convergence: tuple[float, ...] = ()
    #: Whether the inputs that change with the lamp were left out.
    ignores_exposure: bool = False
    #: What each candidate would have given alone.
    candidates: dict[str, Predictor] = field(default_factory=dict)
