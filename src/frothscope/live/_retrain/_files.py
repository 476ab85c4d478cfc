"""The models that a camera has: the plant file's, those it was given, and all that it trained."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from frothscope.core import InputError
from frothscope.live._camera_setup import CameraSetup, Running, read_models
from frothscope.live._config import Plant
from frothscope.live._values import ModelFile

#: By file and the time of its writing: its models, or why it cannot be read.
_Known = dict[tuple[Path, datetime | None], list[ModelFile] | str]


class ModelFiles:
    """Reads and tries each file once for each set-up of a camera."""

    def __init__(self, plant: Plant) -> None:
        self._plant = plant
        self._known: dict[str, tuple[CameraSetup, list[ModelFile], _Known]] = {}

    def of(self, camera_setup: CameraSetup) -> tuple[list[ModelFile], list[str]]:
        """Return the chosen models, then the others from the newest on; and the files' faults."""
        name = camera_setup.camera.name
        if name not in self._known or self._known[name][0] is not camera_setup:
            chosen = [self._described(camera_setup, one) for one in camera_setup.models.values()]
            self._known[name] = camera_setup, chosen, {}
        camera_setup, chosen, known = self._known[name]
        found, faults = {(one.target, one.name): one for one in chosen}, []
        files = [(path, _saved(path)) for path in self._paths(camera_setup)]
        for file in sorted(files, key=lambda file: file[1].timestamp() if file[1] else 0)[::-1]:
            if file not in known:
                known[file] = self._read(camera_setup, file[0])
            if isinstance(models := known[file], str):
                faults.append(models)
            else:
                for one in models:
                    found.setdefault((one.target, one.name), one)
        return list(found.values()), faults

    def _paths(self, camera_setup: CameraSetup) -> set[Path]:
        camera = camera_setup.camera
        given = [path for pair in camera_setup.choices.models.values() for path in pair if path]
        trained = self._plant.folder("models").glob("[!.]*.froth")
        own = [path for path in trained if self._owner(path) in (camera.name, None)]
        return {path.absolute() for path in (*camera.models, *given, *own)}

    def _owner(self, path: Path) -> str | None:
        """A renamed camera's file has no owner, nor has one that was copied in."""
        names = [one.name for one in self._plant.camera if path.name.startswith(f"{one.name}-")]
        return max(names, key=len, default=None)

    def _read(self, camera_setup: CameraSetup, path: Path) -> list[ModelFile] | str:
        try:
            return [self._described(camera_setup, one) for one in read_models(path).values()]
        except InputError as error:
            return error.message

    def _described(self, camera_setup: CameraSetup, model: Running) -> ModelFile:
        target, path = model.sensor.target, model.path.absolute()
        chosen, previous = camera_setup.models.get(target), camera_setup.previous(target)
        is_chosen = chosen is not None and chosen.name == model.name
        misfit, doubt = "", model.doubt
        if model.is_stopped or model is not chosen:
            try:
                tried = camera_setup.changed(self._plant, camera_setup.switched(target, path))
                doubt = tried.models[target].doubt
            except InputError as error:
                misfit = error.message
        return ModelFile(
            target=target,
            path=path,
            name=model.name,
            record=model.sensor.record,
            state="spare" if not is_chosen else "stopped" if model.is_stopped else "running",
            is_in_plant_file=path in map(Path.absolute, camera_setup.camera.models),
            is_previous=not is_chosen and path == (previous and previous.absolute()),
            saved=_saved(path),
            misfit=misfit,
            doubt=doubt,
        )


def _saved(path: Path) -> datetime | None:
    with suppress(OSError):
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return None
