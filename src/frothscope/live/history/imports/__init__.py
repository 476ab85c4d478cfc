"""Taking in sheets of assays and labelled periods, and taking them out again."""

from frothscope.live.history.imports._imports import (
    find_imports,
    import_labels,
    import_sheet,
    remove_import,
    undo_import,
)
from frothscope.live.history.imports._sheets import ImportOptions
from frothscope.live.history.imports._targets import TargetNames

__all__ = [
    "ImportOptions",
    "TargetNames",
    "find_imports",
    "import_labels",
    "import_sheet",
    "remove_import",
    "undo_import",
]
