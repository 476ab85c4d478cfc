"""The condition paper's trained VGG16, which must be trained anew inside every fold."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frothscope import estimators
from frothscope.analysis import Meter, Reading, SourceOptions, readings_table
from frothscope.core import Clip, InputError, PathLike, Setup
from frothscope.descriptors import NSST_CNN_LENGTH, BandNetwork, nsst_bands, vgg16_weights
from frothscope.models import Budget, Examples, Floats, Indices
from frothscope.sources import Recording
from frothscope.training._validation import Relearn

# The paper's loss settled after 220 iterations.
_ITERATIONS: dict[Budget, int] = {"quick": 20, "default": 220, "paper": 220}


@dataclass
class BandTraining:
    """Keeps each reading's bands, so that a network can learn from a fold's share of them."""

    weights: PathLike | None
    budget: Budget
    seed: int
    options: SourceOptions
    _bands: list[NDArray[np.float16]] = field(default_factory=list)

    def measure(self, recordings: Sequence[Recording], setup: Setup) -> pd.DataFrame:
        """Return readings in which zeros hold the places of the network's values."""
        settings = setup.recipe.nsst_cnn
        if settings is None:
            raise InputError(
                "Training the network needs a recipe with nsst_cnn, such as condition-paper.",
                parameter="recipe",
            )
        meter = Meter(setup.recipe, setup.view)
        bands: dict[tuple[str, int], NDArray[np.float16]] = {}

        def work(recording: Recording, clip: Clip) -> Reading:
            reading = meter.measure(clip)
            reading.descriptors[:NSST_CNN_LENGTH] = 0
            bands[recording.name, clip.still.frame.index] = nsst_bands(clip.still, settings).astype(
                np.float16
            )
            return reading

        schedule = self.options.schedule(recordings, setup)
        readings = readings_table(schedule.visit(work, "Measuring"), meter, schedule)
        self._bands = [
            bands[place] for place in zip(readings["source"], readings["frame"], strict=True)
        ]
        return readings

    def relearn(self, rows: Indices) -> Relearn:
        """Return the step that trains a network on some of the examples, which are `rows`."""
        bands = np.stack([self._bands[row] for row in rows])
        start = vgg16_weights(self.weights)

        def relearn(examples: Examples, train: Indices) -> tuple[Floats, bytes]:
            graph = estimators.train_band_network(
                bands[train],
                examples.targets[train].argmax(axis=1),
                weights=start,
                iterations=_ITERATIONS[self.budget],
                seed=self.seed,
                progress=self.options.progress,
            )
            network = BandNetwork(graph)
            inputs = examples.inputs.array()
            inputs[:, :NSST_CNN_LENGTH] = [
                network.describe(clip.astype(np.float32)) for clip in bands
            ]
            return inputs, graph

        return relearn
