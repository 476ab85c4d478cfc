"""Looking back over a plant's history: the shift report, and the record that `identify` fits."""

from frothscope.live.review._record import cell_record
from frothscope.live.review._shift import shift_report

__all__ = ["cell_record", "shift_report"]
