"""A fitted sensor, scored against newer labels."""

from dataclasses import replace

import numpy as np

from frothscope.core import InputError, counts_in_mean
from frothscope.labels import JoinRule, Samples, listed
from frothscope.models import Observations, Record, Sensor, mean_by
from frothscope.prediction._rows import Rows
from frothscope.prediction._scoring import Scorer, usual_name
from frothscope.prediction._truth import Truth, read_truth
from frothscope.tables import fold


def recheck(
    sensor: Sensor,
    rows: Rows,
    samples: Samples,
    rule: JoinRule,
    seen: Observations,
    notes: list[str],
) -> Record:
    """Return the record of the sensor's estimates for the labelled rows that have one."""
    truth = read_truth(
        rows, samples, rule, sensor.target, is_class=bool(sensor.classes), group=None
    )
    notes = [*notes, *truth.notes]
    if sensor.classes:
        truth = _in_classes(truth, sensor.classes, notes)
    estimates = sensor.estimate(seen)
    labelled = np.isfinite(truth.values)
    counts = counts_in_mean(rows.flags, samples.of_row)
    scored = np.flatnonzero(labelled & counts & (estimates["status"] != "bad"))
    if not len(scored):
        lack = f"No row has both an estimate and a value of {sensor.target!r}."
        raise InputError(" ".join([lack, *notes]))
    statuses = estimates["status"][labelled].value_counts()
    notes.append(f"Labelled rows: {', '.join(f'{n} {s}' for s, n in statuses.items())}.")
    estimates = estimates.iloc[scored]
    outputs = estimates[[f"p_{name}" for name in sensor.classes or ()] or ["estimate"]].to_numpy(
        float
    )

    scorer = Scorer(truth, scored)
    baselines = {usual_name(truth): np.tile(sensor.usual, (len(scored), 1))}
    inputs, past = sensor.inputs.whole(seen)
    simpler = {name: predictor(inputs.take(scored)) for name, predictor in sensor.baselines.items()}
    if past:
        last, level = (
            np.nan_to_num(values[scored, None], nan=sensor.usual[0])
            for values in (past.last, past.level)
        )
        baselines["last assay"] = last
        simpler = {name: departures + level for name, departures in simpler.items()}
    times_s = None if samples.times_s is None else samples.times_s[samples.of_row[scored]]
    record = scorer.record(
        outputs,
        baselines,
        times_s,
        simpler=simpler,
        method=sensor.record.method,
        scheme="newer labels",
        label_count=scorer.labels.max() + 1,
        group_count=len(set(truth.group_names[scored])),
        row_count=len(scored),
        choices=sensor.record.choices,
    )
    if trained_on := _seen_in_training(sensor.record, record):
        notes.append(
            f"{trained_on} of these labels were trained on, so the scores flatter the model."
        )
    validation = record.validation
    if not sensor.classes:
        covered = estimates["lower"].le(truth.values[scored]) & estimates["upper"].ge(
            truth.values[scored]
        )
        validation = validation | {
            "coverage": float(mean_by(scorer.labels, covered.to_numpy(float)).mean())
        }
    return record.model_copy(update={"validation": validation, "notes": tuple(notes)})


def _in_classes(truth: Truth, classes: tuple[str, ...], notes: list[str]) -> Truth:
    """Recode the labels as the sensor's classes."""
    codes = {fold(name): code for code, name in enumerate(classes)}
    found = truth.classes or ()
    if unknown := [name for name in found if fold(name) not in codes]:
        notes.append(f"The model does not know {listed(unknown)}; those labels are not scored.")
    recoded = np.array([*(codes.get(fold(name), np.nan) for name in found), np.nan])
    return replace(
        truth, classes=classes, values=recoded[np.nan_to_num(truth.values, nan=-1).astype(int)]
    )


def _seen_in_training(trained: Record, newer: Record) -> int:
    if trained.times_s is not None and newer.times_s is not None:
        return int((newer.times_s <= trained.times_s.max()).sum())
    return len(
        set(zip(trained.names, trained.truth, strict=True))
        & set(zip(newer.names, newer.truth, strict=True))
    )
