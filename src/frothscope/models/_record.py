"""What validation found. It stays with the model, and its report draws from it."""

from typing import Self

from pydantic import model_validator

from frothscope.models._scores import Scores
from frothscope.models._stored import Array, Stored


class Record(Stored):
    """Scores of estimates for labels that the fit had not seen, one estimate per label."""

    method: str
    #: How the labels were held out, in words.
    scheme: str
    label_count: int
    group_count: int
    row_count: int
    validation: Scores
    #: First doing nothing, the strongest way in front; then the simpler models.
    baselines: dict[str, Scores]
    beats_baseline: bool
    #: Per scored label: its name, its value or class code, its estimate, and any time.
    names: tuple[str, ...]
    truth: Array
    estimates: Array
    times_s: Array | None = None
    #: Other methods, and the candidates of `auto`, on the same folds.
    rivals: dict[str, Scores] = {}
    #: The papers' split by frame, which leaks.
    by_frame: Scores | None = None
    #: How much the held-out squared error grows when an input is scrambled, as a share of it.
    importance: dict[str, float] = {}
    #: The final fit, on the labels that trained it.
    training: Scores | None = None
    #: For a number: the mean change of the estimate from an input's lower to its upper quartile.
    effects: dict[str, float] = {}
    convergence: tuple[float, ...] = ()
    choices: dict[str, str] = {}
    notes: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        columns = [self.truth, self.estimates, self.truth if self.times_s is None else self.times_s]
        if not self.baselines or {column.shape for column in columns} != {(len(self.names),)}:
            raise ValueError("the record is incomplete")
        return self

    def metrics(self) -> dict[str, object]:
        """Return the scores as plain values, for a JSON file."""
        baseline_name, baseline = next(iter(self.baselines.items()))
        return {
            "method": self.method,
            "validation": self.validation,
            "baseline": baseline,
            "baseline_name": baseline_name,
            "beats_baseline": self.beats_baseline,
            "scheme": self.scheme,
            "labels": self.label_count,
            "baselines": self.baselines,
            "rivals": self.rivals,
        } | ({"by_frame_leaking": self.by_frame} if self.by_frame else {})
