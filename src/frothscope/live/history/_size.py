"""The size of picture that a camera's view is meant for.

A camera that is set to another resolution, or replaced, would go on giving plausible lengths and
speeds, all wrong by one factor. So the first size seen through a view is kept in the store.
"""

from contextlib import suppress

from frothscope.core import View
from frothscope.live.history._store import BRIEF_S, Store, StoreError


def known_size(store: Store, camera: str, view: View) -> tuple[int, int] | None:
    rows = store.rows("SELECT view, width, height FROM sizes WHERE camera = ?", [camera])
    return rows[0][1:] if rows and View.model_validate_json(rows[0][0]) == view else None


def keep_size(store: Store, camera: str, view: View, size_px: tuple[int, int]) -> None:
    with suppress(StoreError), store.writing(BRIEF_S) as db:  # it still holds until a restart
        row = (camera, view.model_dump_json(), *size_px)
        db.execute("REPLACE INTO sizes VALUES (?, ?, ?, ?)", row)


def forget_size(store: Store, camera: str) -> None:
    with store.writing() as db:
        db.execute("DELETE FROM sizes WHERE camera = ?", [camera])
