"""What a method learns from, and what it gives back."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from frothscope.models._predictors import Floats, Predictor
from frothscope.models._splits import Indices, SplitRules


@dataclass(frozen=True)
class Examples:
    """Labelled rows."""

    #: (rows, inputs), NaN where missing.
    inputs: Floats
    #: (rows, 1) for a number; one-hot (rows, classes) for a class.
    targets: Floats
    #: The label that each row shares with others: an assay, or a labelled clip.
    labels: Indices
    layout: SplitRules
    #: Per input, whether it changes with the lamp.
    follows_exposure: NDArray[np.bool_]

    @property
    def is_class(self) -> bool:
        return self.layout.classes is not None

    def take(self, rows: Indices) -> "Examples":
        return replace(
            self,
            inputs=self.inputs[rows],
            targets=self.targets[rows],
            labels=self.labels[rows],
            layout=self.layout.take(rows),
        )

    def filled(self) -> tuple["Examples", Floats]:
        """Return these examples with missing inputs set to their medians, and the medians."""
        missing = np.isnan(self.inputs)
        fill = np.nanmedian(np.where(missing.all(axis=0), 0.0, self.inputs), axis=0)
        return replace(self, inputs=np.where(missing, fill, self.inputs)), fill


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
