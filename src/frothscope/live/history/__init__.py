"""The plant's history: one SQLite file, and the evidence clips beside it. All SQL is here."""

from frothscope.live.history._alarms import (
    alarms_during,
    last_alarm_id,
    past_alarms,
    save_alarms,
    standing_alarms,
)
from frothscope.live.history._cameras import former_cameras, rename_camera
from frothscope.live.history._choices import Choices
from frothscope.live.history._evidence import RECENT_CLIPS_S, Evidence
from frothscope.live.history._export import (
    export,
    label_sheet,
    opened_history,
    span_ms,
    timed_estimates,
)
from frothscope.live.history._labels import (
    LabelConflict,
    LabelEntry,
    add_labels,
    find_labels,
    label_of,
    labels_revision,
    labels_table,
    remove_label,
)
from frothscope.live.history._readings import (
    Batch,
    Layout,
    insert,
    layouts,
    reading_before,
    reading_ids,
    readings_table,
    stored_estimates,
    tags_at,
    timestamp_text,
)
from frothscope.live.history._retention import Retention
from frothscope.live.history._size import keep_size, known_size, last_size
from frothscope.live.history._store import Store, StoreDamaged, StoreError
from frothscope.live.history._tags import numbers_table, stored_advice, stored_span_ms
from frothscope.live.history._trend import trend
from frothscope.live.history._windows import froth_span_ms, remember_rule
from frothscope.live.history.imports import (
    ImportOptions,
    TargetNames,
    find_imports,
    import_labels,
    import_sheet,
    remove_import,
    undo_import,
)
from frothscope.live.history.recording import Recorder, StoreKeeper, may_be_history

__all__ = [
    "RECENT_CLIPS_S",
    "Batch",
    "Choices",
    "Evidence",
    "ImportOptions",
    "LabelConflict",
    "LabelEntry",
    "Layout",
    "Recorder",
    "Retention",
    "Store",
    "StoreDamaged",
    "StoreError",
    "StoreKeeper",
    "TargetNames",
    "add_labels",
    "alarms_during",
    "export",
    "find_imports",
    "find_labels",
    "former_cameras",
    "froth_span_ms",
    "import_labels",
    "import_sheet",
    "insert",
    "keep_size",
    "known_size",
    "label_of",
    "label_sheet",
    "labels_revision",
    "labels_table",
    "last_alarm_id",
    "last_size",
    "layouts",
    "may_be_history",
    "numbers_table",
    "opened_history",
    "past_alarms",
    "reading_before",
    "reading_ids",
    "readings_table",
    "remember_rule",
    "remove_import",
    "remove_label",
    "rename_camera",
    "save_alarms",
    "span_ms",
    "standing_alarms",
    "stored_advice",
    "stored_estimates",
    "stored_span_ms",
    "tags_at",
    "timed_estimates",
    "timestamp_text",
    "trend",
    "undo_import",
]
