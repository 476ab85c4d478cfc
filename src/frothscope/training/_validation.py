"""Held-out estimates of a method, with everything that it learns kept inside each fold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from frothscope.batch import PROCESSES, Cluster
from frothscope.core import progress_bar, worker_count
from frothscope.models import (
    PAPER_RECIPES,
    Examples,
    Fit,
    Floats,
    Indices,
    Method,
    Predictor,
    Split,
    fit_single_input,
)

#: Given training rows, returns inputs for all rows from a network that saw only those, and it.
Relearn = Callable[[Examples, Indices], tuple[Floats, bytes]]

# Below this many values a light method ends before worker processes would have started.
_WORTH_PROCESSES = 8_000
_SCRAMBLED_ROWS = 200


@dataclass(frozen=True)
class Fold:
    """Outputs for one fold's test rows."""

    rows: Indices
    outputs: Floats
    candidates: dict[str, Floats]
    baselines: dict[str, Floats]
    #: Mean squared error with each quantity scrambled, and under "" with none.
    scrambled: dict[str, float]


@dataclass(frozen=True)
class Final:
    """The fit to every row."""

    fit: Fit
    inputs: Floats
    network: bytes | None
    baselines: dict[str, Predictor]
    #: The quantity of the best single input.
    single_input: str


@dataclass(frozen=True)
class Trial:
    """A method and its examples."""

    method: Method
    examples: Examples
    #: The quantity behind each input column.
    quantities: Sequence[str]
    #: The columns of which a baseline takes the best one.
    single_columns: Indices
    #: The columns that need no camera, where it has some beside it.
    process_columns: Indices
    relearn: Relearn | None = None

    def run(
        self, splits: Sequence[Split], *, jobs: int | None, scheduler: str | None, progress: bool
    ) -> tuple[Final, list[Fold]]:
        """Fit to all rows and to each fold's training rows, on all cores or on a cluster."""
        tasks: list[Callable[[], Any]] = [self._final, *(partial(self.fold, *s) for s in splits)]
        # A network that is retrained uses every core, or the GPU, of this computer by itself.
        if scheduler is None or scheduler == PROCESSES or self.relearn:
            finished = self._here(tasks, jobs)
        else:
            finished = _on_cluster(tasks, scheduler)
        results = []
        with progress_bar(
            f"Training {self.method.name}", total=len(tasks), unit="fit", show=progress
        ) as bar:
            for result in finished:
                results.append(result)
                bar.update()
        return results[0], results[1:]

    def fold(self, train: Indices, test: Indices) -> Fold:
        examples, _ = self._seen_from(train)
        known, unseen = examples.take(train), examples.take(test)
        fit = self.method.fit(known)
        return Fold(
            test,
            fit.predictor(unseen.inputs),
            {name: predictor(unseen.inputs) for name, predictor in fit.candidates.items()},
            {name: simple(unseen.inputs) for name, simple in self._baselines(known)[0].items()},
            self._scrambled(fit, known, unseen),
        )

    def _here(self, tasks: Sequence[Callable[[], Any]], jobs: int | None) -> Iterator[Any]:
        heavy = self.method.name in PAPER_RECIPES or self.examples.inputs.size > _WORTH_PROCESSES
        workers = min(worker_count(jobs), len(tasks)) if heavy and not self.relearn else 1
        with threadpool_limits(1 if workers == 1 and not heavy else None):
            yield from Parallel(workers, return_as="generator")(delayed(task)() for task in tasks)

    def _final(self) -> Final:
        examples, network = self._seen_from(np.arange(len(self.examples.inputs)))
        fit = replace(self.method.fit(examples), candidates={})
        return Final(fit, examples.inputs, network, *self._baselines(examples))

    def _baselines(self, examples: Examples) -> tuple[dict[str, Predictor], str]:
        line, column = fit_single_input(examples.aligned(), self.single_columns)
        baselines = {"best single input": line}
        if len(self.process_columns):
            alone = self.method.fit(examples, self.process_columns)
            baselines["process inputs alone"] = alone.predictor
        return baselines, self.quantities[column]

    def _seen_from(self, train: Indices) -> tuple[Examples, bytes | None]:
        if self.relearn is None:
            return self.examples, None
        inputs, network = self.relearn(self.examples, train)
        return replace(self.examples, inputs=inputs), network

    def _scrambled(self, fit: Fit, known: Examples, unseen: Examples) -> dict[str, float]:
        """Replace one quantity at a time by values drawn from the training rows."""
        rng = np.random.default_rng(self.method.seed)
        rows = np.resize(
            rng.permutation(len(unseen.inputs)), min(_SCRAMBLED_ROWS, 4 * len(unseen.inputs))
        )
        donors = known.inputs[rng.integers(len(known.inputs), size=len(rows))]
        quantities = np.array(self.quantities)
        errors = {}
        for name in ["", *dict.fromkeys(self.quantities)]:
            outputs = fit.predictor(np.where(quantities == name, donors, unseen.inputs[rows]))
            errors[name] = float(((outputs - unseen.targets[rows]) ** 2).mean())
        return errors


def _on_cluster(tasks: Sequence[Callable[[], Any]], scheduler: str) -> Iterator[Any]:
    with Cluster(scheduler) as cluster:
        for future in [cluster.submit(task) for task in tasks]:
            yield cluster.result(future)
