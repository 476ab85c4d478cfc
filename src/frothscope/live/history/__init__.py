"""The plant's history: one SQLite file, and the evidence clips beside it. All SQL is here."""

from frothscope.live.history._alarms import last_alarm_id, past_alarms, save_alarms, standing_alarms
from frothscope.live.history._choices import Choices
from frothscope.live.history._evidence import Evidence
from frothscope.live.history._export import export, label_sheet
from frothscope.live.history._labels import (
    LabelEntry,
    add_labels,
    find_labels,
    labels_revision,
    remove_label,
)
from frothscope.live.history._readings import (
    Batch,
    Layout,
    Recorder,
    insert,
    layouts,
    reading_before,
    reading_ids,
    readings_table,
    stored_estimates,
    timestamp_text,
)
from frothscope.live.history._retention import Retention
from frothscope.live.history._sheets import import_labels, read_labels
from frothscope.live.history._size import forget_size, keep_size, known_size
from frothscope.live.history._store import Store, StoreError
from frothscope.live.history._trend import trend
from frothscope.live.history._windows import froth_span_ms, remember_rule

__all__ = [
    "Batch",
    "Choices",
    "Evidence",
    "LabelEntry",
    "Layout",
    "Recorder",
    "Retention",
    "Store",
    "StoreError",
    "add_labels",
    "export",
    "find_labels",
    "forget_size",
    "froth_span_ms",
    "import_labels",
    "insert",
    "keep_size",
    "known_size",
    "label_sheet",
    "labels_revision",
    "last_alarm_id",
    "layouts",
    "past_alarms",
    "read_labels",
    "reading_before",
    "reading_ids",
    "readings_table",
    "remember_rule",
    "remove_label",
    "save_alarms",
    "standing_alarms",
    "stored_estimates",
    "timestamp_text",
    "trend",
]
