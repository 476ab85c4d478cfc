"""Results as text and as self-contained pages."""

from frothscope.reports._dose_page import dose_sections, dose_summary
from frothscope.reports._model_page import model_sections
from frothscope.reports._pages import PageSection, page, write_figures
from frothscope.reports._readings_figures import headline_values, outline_figures, side_by_side
from frothscope.reports._report import Report, make_report, report
from frothscope.reports._response_page import response_page
from frothscope.reports._shift_page import ShiftCell, ShiftNumber, ShiftSetting, shift_page
from frothscope.reports._summary import basis, score_table, summary, verdict
from frothscope.reports._words import origin

__all__ = [
    "PageSection",
    "Report",
    "ShiftCell",
    "ShiftNumber",
    "ShiftSetting",
    "basis",
    "dose_sections",
    "dose_summary",
    "headline_values",
    "make_report",
    "model_sections",
    "origin",
    "outline_figures",
    "page",
    "report",
    "response_page",
    "score_table",
    "shift_page",
    "side_by_side",
    "summary",
    "verdict",
    "write_figures",
]
