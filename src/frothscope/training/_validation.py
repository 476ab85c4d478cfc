"""Held-out estimates of a method, with everything that it learns kept inside each fold."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from operator import call
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from frothscope.batch import PROCESSES, Cluster
from frothscope.core import parallel_map, progress_bar, worker_count
from frothscope.models import (
    PAPER_RECIPES,
    Examples,
    Fit,
    Floats,
    Indices,
    InputMatrix,
    Method,
    Predictor,
    Split,
    fit_single_input,
    outputs_of,
)

#: Given training rows, returns inputs for all rows from a network that saw only those, and it.
Relearn = Callable[[Examples, Indices], tuple[Floats, bytes]]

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
    inputs: InputMatrix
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
        # A network that is retrained uses every core, or the GPU, of this computer by itself.
        if self.relearn:
            finished = _in_processes(self._tasks(splits), 1)
        elif scheduler not in (None, PROCESSES):
            finished = _on_cluster(self._to_send()._tasks(splits), scheduler)
        elif self.method.name in PAPER_RECIPES:  # their searches spend long in Python itself
            finished = _in_processes(self._to_send()._tasks(splits), jobs)
        else:
            finished = _in_threads(self._tasks(splits), jobs)
        results = []
        with progress_bar(
            f"Training {self.method.name}", total=1 + len(splits), unit="fit", show=progress
        ) as bar:
            for result in finished:
                results.append(result)
                bar.update()
        return results[0], results[1:]

    def fold(self, train: Indices, test: Indices) -> Fold:
        examples, _ = self._seen_from(train)
        known, unseen = examples.take(train), examples.take(test)
        fit = self.method.fit(known)
        baselines = self._baselines(known)[0]
        predictors = [fit.predictor, *fit.candidates.values(), *baselines.values()]
        outputs = iter(outputs_of(predictors, unseen.inputs))
        return Fold(
            test,
            next(outputs),
            {name: next(outputs) for name in fit.candidates},
            {name: next(outputs) for name in baselines},
            self._scrambled(fit, known, unseen),
        )

    def _tasks(self, splits: Sequence[Split]) -> list[Callable[[], Any]]:
        return [self._final, *(partial(self.fold, *split) for split in splits)]

    def _to_send(self) -> "Trial":
        """Return it with its own inputs, which refer to no other rows of their table."""
        inputs = InputMatrix.of(self.examples.inputs.array())
        return replace(self, examples=replace(self.examples, inputs=inputs))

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
        return replace(self.examples, inputs=InputMatrix.of(inputs)), network

    def _scrambled(self, fit: Fit, known: Examples, unseen: Examples) -> dict[str, float]:
        """Replace one quantity at a time by values drawn from the training rows."""
        rng = np.random.default_rng(self.method.seed)
        rows = np.resize(
            rng.permutation(len(unseen.inputs)), min(_SCRAMBLED_ROWS, 4 * len(unseen.inputs))
        )
        donors = known.inputs.at(rng.integers(len(known.inputs), size=len(rows)))
        quantities, intact = np.array(self.quantities), unseen.inputs.at(rows)
        errors = {}
        for name in ["", *dict.fromkeys(self.quantities)]:
            outputs = fit.predictor(InputMatrix.of(np.where(quantities == name, donors, intact)))
            errors[name] = float(((outputs - unseen.targets[rows]) ** 2).mean())
        return errors


def _in_threads(tasks: Sequence[Callable[[], Any]], jobs: int | None) -> Iterator[Any]:
    """Threads share the examples, and need no start. The libraries' fits let go of the GIL."""
    # Threads undo each other's limits. Loaded now, SciPy's own BLAS is held by the pool's.
    import_module("scipy.linalg")
    # They undo each other's filters too, so the warnings that a fit ignores could show.
    with warnings.catch_warnings(record=True, action="ignore"):
        yield from parallel_map(call, tasks, jobs=jobs)


def _in_processes(tasks: Sequence[Callable[[], Any]], jobs: int | None) -> Iterator[Any]:
    workers = min(worker_count(jobs), len(tasks))
    return Parallel(workers, return_as="generator")(delayed(task)() for task in tasks)


def _on_cluster(tasks: Sequence[Callable[[], Any]], scheduler: str) -> Iterator[Any]:
    with Cluster(scheduler) as cluster:
        for future in [cluster.submit(task) for task in tasks]:
            yield cluster.result(future)
