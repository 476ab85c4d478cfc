"""The size of picture that a camera's view is meant for.

A camera that is set to another resolution, or replaced, would go on giving plausible lengths and
speeds, all wrong by one factor. So the first size seen through a view is kept in the store.
"""

import time
from contextlib import suppress

from frothscope.core import View
from frothscope.live.history._readings import layouts, reading_before
from frothscope.live.history._store import BRIEF_S, Store, StoreError


def known_size(store: Store, camera: str, view: View) -> tuple[int, int] | None:
    """Return the camera's size, unless all of the view that is in pixels has been set anew."""
    rows = store.rows("SELECT view, width, height FROM sizes WHERE camera = ?", [camera])
    if not rows:
        return None
    pairs = [
        (getattr(View.model_validate_json(rows[0][0]), key), getattr(view, key))
        for key in ("mm_per_px", "region", "polygon", "reference_patch")
    ]
    kept = [old == new for old, new in pairs if old or new]
    return rows[0][1:] if any(kept) or not kept else None


def last_size(store: Store, camera: str) -> tuple[int, int] | None:
    """Return the size of the last picture that was measured, in whatever view."""
    with store.reading() as db:
        row = reading_before(db, camera, time.time() * 1000)
        size_px = row and layouts(db)[row[1]].provenance.setup.size_px
        query = "SELECT width, height FROM sizes WHERE camera = ?"
        return size_px or db.execute(query, [camera]).fetchone()


def keep_size(store: Store, camera: str, view: View, size_px: tuple[int, int]) -> None:
    with suppress(StoreError), store.writing(BRIEF_S) as db:  # it still holds until a restart
        row = (camera, view.model_dump_json(), *size_px)
        db.execute("REPLACE INTO sizes VALUES (?, ?, ?, ?)", row)
