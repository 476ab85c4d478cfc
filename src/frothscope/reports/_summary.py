"""A model's validation in words and rows, for the terminal and for pages alike."""

import math
from dataclasses import dataclass

from frothscope.models import Record, Scores
from frothscope.prediction import LEAST_SCORED, Model

_HEADINGS = {
    "r2": "R2", "r": "R", "rmse": "RMSE", "mse": "MSE", "mae": "MAE", "mape": "MAPE",
    "rpd": "RPD", "bias": "bias", "accuracy": "accuracy", "macro_f1": "macro F1",
    "coverage": "in 90 % interval",
}  # fmt: skip


@dataclass(frozen=True)
class ScoreRow:
    name: str
    #: "chosen", "training", "rival", "baseline" or "leaking".
    role: str
    cells: list[str]


def score_table(record: Record) -> tuple[list[str], list[ScoreRow]]:
    """Return the headings, and a row for the model, each rival and each baseline."""
    metrics = [metric for metric in _HEADINGS if metric in record.validation]
    rivals = sorted(
        record.rivals.items(),
        key=lambda item: item[1].get("mse") or -(item[1].get("accuracy") or 0),
    )
    entries: list[tuple[str, str, Scores]] = [
        (record.method, "chosen", record.validation),
        *((name, "rival", scores) for name, scores in rivals),
        *((f"baseline: {name}", "baseline", scores) for name, scores in record.baselines.items()),
    ]
    if record.training:
        entries.append((f"{record.method}, on its training labels", "training", record.training))
    if record.by_frame:
        entries.append(("split by frame (leaks)", "leaking", record.by_frame))
    rows = [
        ScoreRow(name, role, [_cell(m, scores) for m in metrics]) for name, role, scores in entries
    ]
    return [_HEADINGS[metric] for metric in metrics], rows


def _cell(metric: str, scores: Scores) -> str:
    if (score := scores.get(metric)) is None:
        return "-"
    if metric in ("accuracy", "coverage", "mape"):
        return f"{100 * score:.1f} %"
    if metric in ("r2", "r", "macro_f1"):
        return f"{score:z.3f}"
    # A bias means something only to the last digit of the RMSE.
    scale = abs((scores.get("rmse") if metric == "bias" else score) or 0)
    if not 1e-6 < scale < 1e9:
        return f"{score:z.3g}"
    return f"{score:z.{max(2 - math.floor(math.log10(scale)), 0)}f}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def basis(record: Record) -> str:
    scored = len(record.names)
    which = f"{scored} of them are scored" if scored < record.label_count else "Scored"
    return (
        f"{_counted(record.label_count, 'label')} in "
        f"{_counted(record.group_count, 'independent group')} "
        f"({_counted(record.row_count, 'row')}). {which} once per label: {record.scheme}."
    )


def choices(record: Record) -> list[str]:
    return [
        f"{name.replace('_', ' ').capitalize()}: {choice}."
        for name, choice in record.choices.items()
    ]


def verdict(record: Record) -> str:
    name, baseline = next(iter(record.baselines.items()))
    metric = "rmse" if "rmse" in baseline else "accuracy"
    own, other = (_cell(metric, scores) for scores in (record.validation, baseline))
    scores = f"{_HEADINGS[metric]} {own} against {other}"
    if record.beats_baseline:
        return f"The model beats its baseline, the {name}: {scores}."
    if len(record.names) < LEAST_SCORED:
        return f"Too few labels are scored to compare the model with the {name}: {scores}."
    return (
        f"The model does not beat its baseline, the {name}, by more than chance: {scores}. "
        "Do not act on its estimates."
    )


def summary(model: Model) -> str:
    """Return each target's validation as plain text."""
    parts = []
    for target, record in model.records.items():
        headings, rows = score_table(record)
        grid = [["", *headings], *([row.name, *row.cells] for row in rows)]
        first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
        table = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in grid
        ]
        parts.append(
            "\n".join(
                [
                    *record.notes,
                    f"{target}: {basis(record)}",
                    *table,
                    *choices(record),
                    verdict(record),
                ]
            )
        )
    return "\n\n".join(parts)
