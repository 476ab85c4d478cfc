"""Results as text and as self-contained pages."""

from frothscope.reports._pages import Section, model_sections, page, report
from frothscope.reports._readings_plates import snapshot_plates
from frothscope.reports._summary import summary

__all__ = ["Section", "model_sections", "page", "report", "snapshot_plates", "summary"]
