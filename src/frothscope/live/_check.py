"""What is checked and arranged before a plant starts."""

import logging
from contextlib import nullcontext

from frothscope.core import require
from frothscope.live._camera_setup import CameraSetup, arrange
from frothscope.live._config import CameraSettings, Plant
from frothscope.live._values import CameraInfo
from frothscope.live.history import Choices, Store, StoreDamaged, former_cameras, may_be_history
from frothscope.live.inputs import configured_links, configured_tags
from frothscope.live.outputs import configured_outputs

_log = logging.getLogger(__name__)


def check_plant(plant: Plant) -> list[CameraInfo]:
    """Return how each camera would be measured, or raise what would stop the monitor.

    It starts nothing, and contacts no camera.
    """
    try:
        with Store(plant.store) if plant.store.exists() else nullcontext() as store:
            if store:
                store.check()
            setups = camera_setups(plant, store)
    except StoreDamaged as error:
        if not may_be_history(plant.store):
            raise
        _log.warning("%s", error.message)
        setups = camera_setups(plant, None)
    cameras = [camera_setup.info for camera_setup in setups]
    configured_links(plant, configured_tags(plant))
    configured_outputs(plant, cameras)
    plant.web.check()
    return cameras


def camera_setups(plant: Plant, store: Store | None) -> list[CameraSetup]:
    if any(camera.kind == "genicam" for camera in plant.camera):
        require("harvesters", extra="genicam", purpose="A GenICam camera")
    for name in former_cameras(plant, store) if store else ():
        _log.warning(
            "The history holds %s, which the plant file does not name. It can still be exported; "
            "if it was renamed, `frothscope rename-camera` carries its history over.",
            name,
        )
    return [_camera_setup(plant, camera, Choices.load(store, camera)) for camera in plant.camera]


def _camera_setup(plant: Plant, camera: CameraSettings, choices: Choices) -> CameraSetup:
    # Only the app can take back a model that was started there, so it must not stop the start.
    from_app = [target for target, (path, _) in choices.models.items() if path]
    camera_setup = arrange(plant, camera, choices, may_stop=from_app)
    for running in camera_setup.models.values():
        name = running.path.name
        if running.is_stopped:
            _log.warning("%s: %s is stopped. See its Models page.", camera.name, name)
        elif running.doubt:
            _log.warning(
                "%s: %s gives uncertain estimates, since %s.", camera.name, name, running.doubt
            )
    return camera_setup
