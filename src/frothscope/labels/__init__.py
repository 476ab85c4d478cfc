"""What the laboratory and the operators said, paired with the inputs."""

from frothscope.labels._headers import interval_columns, is_bookkeeping, mass_columns
from frothscope.labels._holds import is_held, repeats_last
from frothscope.labels._join import JoinRule, Samples, join, listed, row_times, without_partner
from frothscope.labels._outliers import suspect_assays, usual_of_outliers
from frothscope.labels._times import Duration, dated_columns, duration_s, read_times, zone_of
from frothscope.labels._values import (
    MAX_CLASSES,
    holds_classes,
    one_spelling,
    row_numbers,
    sample_numbers,
    sample_texts,
)

__all__ = [
    "MAX_CLASSES",
    "Duration",
    "JoinRule",
    "Samples",
    "dated_columns",
    "duration_s",
    "holds_classes",
    "interval_columns",
    "is_bookkeeping",
    "is_held",
    "join",
    "listed",
    "mass_columns",
    "one_spelling",
    "read_times",
    "repeats_last",
    "row_numbers",
    "row_times",
    "sample_numbers",
    "sample_texts",
    "suspect_assays",
    "usual_of_outliers",
    "without_partner",
    "zone_of",
]
