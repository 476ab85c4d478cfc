"""A soft sensor: rows of inputs in; estimates out, each with its interval and status."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, model_validator

from frothscope import estimators
from frothscope.core import Flag, counts_in_mean, picture_doubt
from frothscope.estimators import Indices
from frothscope.models._history import PAST_ASSAY_INPUTS, Assays, Delay, History, PastAssays
from frothscope.models._joint import JointRange
from frothscope.models._matrix import Floats, InputMatrix
from frothscope.models._predictors import Blend, Predictor
from frothscope.models._record import Record
from frothscope.models._scores import mean_by
from frothscope.models._stored import Stored
from frothscope.models._trust import Calibration, KnownRange, LabelRange, quantity_of

Texts = NDArray[np.object_]

# With more of its inputs missing than this, a row gets no estimate.
_MOST_MISSING = 0.25
_STATUSES = np.array(["good", "uncertain", "bad"], object)


@dataclass(frozen=True)
class Observations:
    """The rows that a sensor learns from or estimates."""

    values: InputMatrix
    #: Why a row's picture is unusable; "" where it is not.
    faults: Texts
    #: Rows of one recording share a number.
    recordings: Indices
    times_s: Floats
    assays: Assays | None = None
    #: 0 where the inputs are measured as the model's own; each other way has its number.
    eras: Indices | int = 0
    #: Why a row's estimate is uncertain, whatever its values; "" where it is not.
    doubts: Texts | str = ""
    #: Each reading's flags, with spaces between them.
    flags: Texts | str = ""

    @cached_property
    def usable(self) -> NDArray[np.bool_]:
        missing_shares = self.values.by_rows(lambda block: np.isnan(block).mean(axis=1))
        return (self.faults == "") & (missing_shares <= _MOST_MISSING)

    @cached_property
    def intrusions(self) -> Texts:
        """What each row's picture shows besides froth; "" for nothing."""
        codes, cells = pd.factorize(np.full(len(self.values), "", object) + self.flags)
        return np.array([picture_doubt(cell.split()) for cell in cells], object)[codes]

    def doubting(self, doubts: Texts | str) -> "Observations":
        """Return these rows with further doubts, in front of those that they have."""
        new, old = (np.full(len(self.values), "", object) + one for one in (doubts, self.doubts))
        return replace(self, doubts=np.where((new != "") & (old != ""), new + "; ", new) + old)


class Inputs(Stored):
    """How rows become a method's inputs, in training and in use alike."""

    names: Annotated[tuple[str, ...], Field(min_length=1)]
    history: History | None = None
    window: Annotated[int, Field(ge=1, le=1000)] = 1
    delay: Delay | None = None

    @property
    def delayed(self) -> list[str]:
        """The inputs whose values must be `delay.delay_s` old."""
        return list(self.delay.most_ages_s) if self.delay else []

    @property
    def uses_assays(self) -> bool:
        return bool(self.history and self.history.assay_delay_s)

    def own(self, seen: Observations) -> InputMatrix:
        """Return the inputs that need no assay."""
        if not self.history:
            return seen.values
        steps = self._steps(self.history, seen, self.history.before_s(seen.times_s))
        return InputMatrix.beside([seen.values, steps])

    def whole(self, seen: Observations) -> tuple[InputMatrix, PastAssays | None]:
        """Return all inputs, the window's rows side by side, and the past assays behind them."""
        inputs, past = self.own(seen), None
        if self.history and self.uses_assays:
            past = self.history.past_assays(seen.times_s, seen.assays)
            # What has changed since the last sample is what its assay cannot tell.
            since = self._steps(self.history, seen, past.last_seen_s)
            inputs = InputMatrix.beside([inputs, since, past.inputs])
        if self.window == 1:
            return inputs, past
        runs = seen.recordings + seen.eras * (seen.recordings.max() + 1)
        order = np.lexsort((seen.times_s, runs))
        spoilt = (~seen.usable | (seen.intrusions != ""))[order]
        breaks = (np.diff(runs[order], prepend=-1) != 0) | spoilt
        breaks[1:] |= spoilt[:-1]
        if self.history:
            breaks[1:] |= np.diff(seen.times_s[order]) > 2 * self.history.period_s
        rows = estimators.causal_windows(order[:, None], np.cumsum(breaks), self.window).astype(
            np.intp
        )
        return InputMatrix.beside([inputs.take(r) for r in rows[np.argsort(order), :, 0].T]), past

    def quantities(self) -> list[str]:
        """Return, for each column of `whole`, the quantity that it comes from."""
        names = [quantity_of(name) for name in self.names]
        if self.history:
            names += [self.names[i] for i in self._named] * (1 + self.uses_assays)
        return (names + ["past assays"] * PAST_ASSAY_INPUTS * self.uses_assays) * self.window

    def _steps(self, history: History, seen: Observations, since_s: Floats) -> InputMatrix:
        named = seen.values.select(np.array(self._named, np.intp))
        eras = np.broadcast_to(seen.eras, len(named))
        return history.steps(named, seen.times_s, since_s, eras, seen.usable)

    @property
    def _named(self) -> list[int]:
        return [i for i, name in enumerate(self.names) if quantity_of(name) == name]


class Calibrated(Stored):
    predictor: Predictor
    calibration: Calibration


class Sensor(Stored):
    """The model of one target."""

    target: str
    #: None for a number.
    classes: tuple[str, ...] | None
    inputs: Inputs
    main: Calibrated
    #: Stands in while no recent assay has arrived.
    without_assays: Calibrated | None = None
    known_range: KnownRange
    joint_range: JointRange | None = None
    #: None for classes, and in a model of format 1.
    label_range: LabelRange | None = None
    #: Whether a recording had several labels, such as timed concentrates.
    is_of_parts: bool = False
    #: The simpler models that `validate` scores beside this one.
    baselines: dict[str, Predictor] = {}
    #: The do-nothing estimate: the mean label, or the share of each class.
    usual: tuple[float, ...]
    record: Record

    @model_validator(mode="after")
    def _check_it_runs(self) -> Self:
        """Find damage on loading, not in use."""
        values = InputMatrix.of(np.zeros((2, len(self.inputs.names))))
        seen = Observations(values, np.full(2, "", object), np.zeros(2, np.intp), np.zeros(2))
        try:
            outputs = self.main.predictor(self.inputs.whole(seen)[0])
            self.estimate(seen)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ValueError("the model does not run") from error
        if outputs.shape != (2, len(self.usual)) or len(self.usual) != len(self.classes or "1"):
            raise ValueError("the model's outputs do not match its classes")
        return self

    @property
    def used_inputs(self) -> list[str]:
        """The inputs that have a part in the estimate. A fit may have left others out."""
        function, quantities = self.main.predictor.function, self.inputs.quantities()
        if self.without_assays or not isinstance(function, Blend):
            return list(self.inputs.names)
        used = {quantities[column] for column in function.standardiser.columns}
        return [name for name in self.inputs.names if quantity_of(name) in used]

    def estimate(self, seen: Observations, *, groups: Indices | None = None) -> pd.DataFrame:
        """Return estimate, interval or probabilities, and status.

        There is a row for each row, or for each distinct number in `groups`, in rising order.
        """
        outputs, margins, doubts = self._outputs(seen)
        usable = seen.usable & np.isfinite(outputs).all(axis=1)
        absent, unlike = seen.values.by_rows(self._oddities).T
        doubts = np.where(absent != "", absent, doubts)
        doubts = np.where(usable & (unlike != ""), unlike, doubts)
        flags, intruded = np.full(len(usable), "", object) + seen.flags, seen.intrusions
        doubts = np.where(usable & (intruded != ""), intruded, doubts)
        reasons = np.where(seen.faults != "", seen.faults, doubts)
        outputs[~usable] = np.nan
        standing = pd.Series(seen.doubts, range(len(usable)), object)
        if groups is not None:
            outputs, margins, reasons = _per_group(groups, outputs, margins, reasons, flags)
            standing = standing.groupby(groups).max().reset_index(drop=True)
        table = self._table(outputs, margins[:, int(groups is not None)], reasons)
        return _with_doubts(table, standing)

    def _oddities(self, values: Floats) -> Texts:
        """Return two texts per row: which inputs it lacks, and what is unlike the training data."""
        names, missing = self.inputs.names, np.isnan(values)
        absent = np.full(len(values), "", object)
        worded: dict[bytes, str] = {}
        for row in np.flatnonzero(missing.any(axis=1)):
            if (pattern := missing[row].tobytes()) not in worded:
                own = [*dict.fromkeys(quantity_of(names[i]) for i in np.flatnonzero(missing[row]))]
                worded[pattern] = f"no value for {', '.join(own[:4])}" + ", ..." * (len(own) > 4)
            absent[row] = worded[pattern]
        unlike = self.known_range.reasons(values, names)
        if self.joint_range:
            unlike = np.where(unlike == "", self.joint_range.reasons(values, names), unlike)
        return np.c_[absent, unlike]

    def _outputs(self, seen: Observations) -> tuple[Floats, Floats, Texts]:
        inputs, past = self.inputs.whole(seen)
        outputs = self.main.predictor(inputs)
        margins = np.tile(self.main.calibration.margins, (len(outputs), 1))
        doubts = np.full(len(outputs), "", object)
        if past and self.without_assays:
            outputs += past.level[:, None]
            if (unassayed := np.isnan(past.level)).any():
                outputs[unassayed] = self.without_assays.predictor(
                    self.inputs.own(seen).take(unassayed)
                )
                margins[unassayed] = self.without_assays.calibration.margins
                doubts[unassayed] = "no recent assay has arrived"
        return outputs, margins, doubts

    def _table(self, outputs: Floats, margins: Floats, reasons: Texts) -> pd.DataFrame:
        bad = np.isnan(outputs).any(axis=1)
        columns: dict[str, object]
        if not self.record.beats_baseline:
            reasons = np.where(
                ~bad & (reasons == ""), "the model is no better than its baseline", reasons
            )
        if self.classes:
            chances = self.main.calibration.probabilities(outputs)
            reasons = np.where(
                (chances.max(axis=1) < 0.5) & (reasons == ""), "no class is likely", reasons
            )
            columns = {
                "estimate": np.where(
                    bad, None, np.array(self.classes, object)[outputs.argmax(axis=1)]
                )
            }
            columns |= {f"p_{name}": chances[:, i] for i, name in enumerate(self.classes)}
        else:
            estimates = outputs[:, 0]
            lower, upper = estimates - margins, estimates + margins
            if self.label_range:
                lower, upper = self.label_range.interval(estimates, margins)
            labels = self.label_range or LabelRange.of(self.record.truth, self.target)
            unlike = labels.reasons(estimates)
            reasons = np.where((unlike != "") & (reasons != ""), reasons + "; ", reasons) + unlike
            columns = {"estimate": estimates, "lower": lower, "upper": upper}
        status = _STATUSES[np.where(bad, 2, reasons != "")]
        return pd.DataFrame(columns | {"status": status, "reason": reasons})


def _with_doubts(table: pd.DataFrame, doubts: pd.Series) -> pd.DataFrame:
    """Make estimates uncertain. These doubts come first, as they may be the cause of the others."""
    holds = (doubts != "") & (table["status"] != "bad")
    if not holds.any():
        return table
    both = (doubts + "; " + table["reason"]).str.removesuffix("; ")
    return table.assign(
        status=table["status"].mask(holds, "uncertain"), reason=table["reason"].mask(holds, both)
    )


def _per_group(
    groups: Indices, outputs: Floats, margins: Floats, reasons: Texts, flags: Texts
) -> tuple[Floats, Floats, Texts]:
    """Average the rows that count in each group. A doubt stands if half of its rows have one."""
    counts = counts_in_mean(flags, groups)
    # A scraper's strokes are no doubt about the readings between them.
    has_others = pd.Series(counts).groupby(groups).transform("any").to_numpy()
    is_stroke = pd.Series(flags).str.contains(Flag.PASSING_OBJECT).to_numpy() & ~counts & has_others
    outputs = np.where(counts[:, None], outputs, np.nan)
    usable = np.isfinite(outputs[:, :1])
    with np.errstate(invalid="ignore"):
        means = mean_by(groups, np.nan_to_num(outputs)) / mean_by(groups, usable * 1.0)
    doubts = (
        pd.Series(reasons[~is_stroke])
        .groupby(groups[~is_stroke])
        .agg(lambda texts: texts[texts != ""].mode().iloc[0] if (texts != "").mean() >= 0.5 else "")
    )
    return means, mean_by(groups, margins), doubts.to_numpy(object)
