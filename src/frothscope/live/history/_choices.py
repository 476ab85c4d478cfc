"""What operators have changed in the app. It is kept in the store, and the plant file stays."""

import logging
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from frothscope.core import View
from frothscope.live._config import CameraSettings
from frothscope.live.history._store import Store

_log = logging.getLogger(__name__)


class Choices(BaseModel):
    """One camera's changes. Editing the same thing in the plant file overrules them."""

    model_config = ConfigDict(frozen=True)

    view: View | None = None
    #: Per target, the running model and the one before it. None is the plant file's, or none.
    models: dict[str, tuple[Path | None, Path | None]] = {}
    #: The targets whose model gives no estimates.
    stopped: tuple[str, ...] = ()

    def with_view(self, view: View) -> Self:
        return self.model_copy(update={"view": view})

    def with_models(self, target: str, running: Path | None, before: Path | None) -> Self:
        return self.model_copy(update={"models": self.models | {target: (running, before)}})

    def with_stopped(self, target: str, is_stopped: bool = True) -> Self:
        others = tuple(name for name in self.stopped if name != target)
        return self.model_copy(update={"stopped": others + (target,) * is_stopped})

    @classmethod
    def load(cls, store: Store | None, camera: CameraSettings) -> "Choices":
        query = "SELECT content FROM choices WHERE camera = ?"
        rows = store.rows(query, [camera.name]) if store else []
        if not rows:
            return cls()
        saved = _Saved.model_validate_json(rows[0][0])
        view = saved.choices.view if saved.over_view == camera.view else None
        kept = saved.choices if saved.over_models == _names(camera) else cls()
        folder = store.path.parent if store else Path()
        choices = cls(view=view, models=_moved(kept.models, folder), stopped=kept.stopped)
        if choices != cls():
            _log.info("%s keeps the view or models that were set in the app.", camera.name)
        return choices

    def save(self, store: Store, camera: CameraSettings) -> None:
        # Relative paths, where possible, let the plant's folder move.
        folder = store.path.parent
        models = {
            target: tuple(p.relative_to(folder) if p and folder in p.parents else p for p in paths)
            for target, paths in self.models.items()
        }
        choices = self.model_copy(update={"models": models})
        saved = _Saved(choices=choices, over_view=camera.view, over_models=_names(camera))
        with store.writing() as db:
            db.execute("REPLACE INTO choices VALUES (?, ?)", [camera.name, saved.model_dump_json()])


class _Saved(BaseModel):
    choices: Choices
    over_view: View
    over_models: list[str]


def _names(camera: CameraSettings) -> list[str]:
    return [path.name for path in camera.models]


def _moved(
    models: dict[str, tuple[Path | None, Path | None]], folder: Path
) -> dict[str, tuple[Path | None, Path | None]]:
    return {
        target: (running and folder / running, before and folder / before)
        for target, (running, before) in models.items()
    }
