"""Industrial cameras, through harvesters and their makers' GenTL producers."""

import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from frothscope.live.cameras._raw_clip import CameraFault, ClipTiming, Item, RawClip, runs

if TYPE_CHECKING:
    from frothscope.core import Image

_FETCH_TIMEOUT_S = 5.0
_BUFFERS = 16
#: OpenCV names a Bayer pattern by its second row, and GenICam by its first.
_TO_RGB = {
    "BGR8": "BGR2RGB",
    "RGBa8": "RGBA2RGB",
    "BGRa8": "BGRA2RGB",
    "Mono8": "GRAY2RGB",
    "BayerRG8": "BayerBG2RGB",
    "BayerBG8": "BayerRG2RGB",
    "BayerGR8": "BayerGB2RGB",
    "BayerGB8": "BayerGR2RGB",
}


def genicam_raw_clips(
    serial: str, driver: str, features: Mapping[str, Any], timing: ClipTiming
) -> Iterator[RawClip]:
    """Yield the raw clips of the camera with that serial number, after setting its features."""
    from genicam import genapi, gentl
    from harvesters.core import Harvester

    try:
        with Harvester() as harvester:
            harvester.add_file(driver)
            harvester.update()
            found = [device.serial_number for device in harvester.device_info_list]
            if serial not in found:
                raise CameraFault(f"the driver finds only: {', '.join(found) or 'no camera'}")
            with harvester.create(found.index(serial)) as camera:
                for name, value in features.items():
                    _set(camera.remote_device.node_map, name, value)
                camera.num_buffers = _BUFFERS
                camera.start()
                for run in runs(_items(camera), timing, is_live=True):
                    pictures = tuple(_rgb(*item.content) for item in run.items)
                    yield RawClip(*run.place, pictures=pictures)
    except (gentl.GenericException, genapi.GenericException) as error:
        raise CameraFault(f"it cannot be read: {' '.join(str(error).split())}") from None


def _set(node_map: Any, name: str, value: Any) -> None:
    from genicam import genapi

    try:
        getattr(node_map, name).value = value
    except (AttributeError, TypeError, genapi.GenericException):
        raise CameraFault(f"it does not take {name} = {value!r}") from None


def _items(camera: Any) -> Iterator[Item[tuple["Image", str]]]:
    from genicam import gentl

    zero_ns, has_clock = None, True
    while True:
        with _whole_buffer(camera) as buffer:
            try:
                stamp_ns = buffer.timestamp_ns if has_clock else time.monotonic_ns()
            except gentl.GenericException:
                if zero_ns is not None:
                    raise
                stamp_ns, has_clock = time.monotonic_ns(), False
            part = buffer.payload.components[0]
            if part.data_format not in (*_TO_RGB, "RGB8"):
                known = ", ".join(["RGB8", *_TO_RGB])
                raise CameraFault(f"it sends {part.data_format}; set PixelFormat to one of {known}")
            content = part.data.reshape(part.height, part.width, -1).copy(), part.data_format
        zero_ns = stamp_ns if zero_ns is None else zero_ns
        stamp_s = (stamp_ns - zero_ns) / 1e9
        yield Item(content, stamp_s, stamp_s)


def _whole_buffer(camera: Any) -> Any:
    """As `fetch`, which starts its time-out anew at each incomplete frame, and so never ends."""
    end_s = time.monotonic() + _FETCH_TIMEOUT_S
    while (left_s := end_s - time.monotonic()) > 0:
        if buffer := camera.try_fetch(timeout=left_s):
            return buffer
    raise CameraFault("it has stopped answering, or sends only incomplete frames")


def _rgb(pixels: "Image", layout: str) -> "Image":
    import cv2
    import numpy as np

    if layout == "RGB8":
        return pixels
    return np.asarray(cv2.cvtColor(pixels, getattr(cv2, f"COLOR_{_TO_RGB[layout]}")), np.uint8)
