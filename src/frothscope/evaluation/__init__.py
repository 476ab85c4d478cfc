"""Honest splits, and the metrics to score them with."""

from frothscope.evaluation._scores import Scores, class_scores, confusion, mean_by, number_scores
from frothscope.evaluation._splits import Indices, Layout, Split, split

__all__ = [
    "Indices",
    "Layout",
    "Scores",
    "Split",
    "class_scores",
    "confusion",
    "mean_by",
    "number_scores",
    "split",
]
