"""Results as text and as self-contained pages."""

from frothscope.reports._pages import PageSection, model_sections, page, report
from frothscope.reports._readings_figures import headline_values, side_by_side, snapshot_figures
from frothscope.reports._response_page import response_page
from frothscope.reports._summary import basis, score_table, summary, verdict

__all__ = [
    "PageSection",
    "basis",
    "headline_values",
    "model_sections",
    "page",
    "report",
    "response_page",
    "score_table",
    "side_by_side",
    "snapshot_figures",
    "summary",
    "verdict",
]
