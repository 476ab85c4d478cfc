"""Results as text and as self-contained pages."""

from frothscope.reports._pages import Section, model_sections, page, report
from frothscope.reports._readings_plates import headline_values, side_by_side, snapshot_plates
from frothscope.reports._summary import basis, score_table, summary, verdict

__all__ = [
    "Section",
    "basis",
    "headline_values",
    "model_sections",
    "page",
    "report",
    "score_table",
    "side_by_side",
    "snapshot_plates",
    "summary",
    "verdict",
]
