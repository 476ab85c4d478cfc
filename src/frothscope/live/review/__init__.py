"""Looking back over a plant's history: its assays, the shift report, and what `identify` fits."""

from frothscope.live.review._entries import LabelSearch, search_labels
from frothscope.live.review._record import cell_record
from frothscope.live.review._shift import shift_report

__all__ = ["LabelSearch", "cell_record", "search_labels", "shift_report"]
