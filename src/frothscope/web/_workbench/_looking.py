"""Routes that show a recording's frames."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import cv2
import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import Field

from frothscope.analysis import Meter, encoded, snapshot, velocity_arrows
from frothscope.core import Frame, Section, Setup, SourceError, View
from frothscope.web._app import STATIC
from frothscope.web._workbench._bench import Bench

routes = APIRouter()

_PICTURE_PX, _THUMBNAIL_PX = 1920, 320


class FrameRequest(Section):
    recording: str
    frame: Annotated[int, Field(ge=0)] = 0
    view: dict[str, Any] = {}
    longest_px: Annotated[int, Field(ge=16, le=_PICTURE_PX)] = _PICTURE_PX


@routes.get("/thumbnail")
def thumbnail(bench: Bench, recording: str) -> Response:
    try:
        jpeg = _jpeg(next(bench.folder.recording(recording).frames()), _THUMBNAIL_PX)
    except (SourceError, StopIteration):  # opening the recording tells why
        return FileResponse(STATIC / "workbench" / "unreadable.svg")
    return Response(jpeg, media_type="image/jpeg")


@routes.post("/frame")
def frame(bench: Bench, look: FrameRequest) -> dict[str, Any]:
    """The bare picture, quickly."""
    recording = bench.folder.recording(look.recording)
    with _named(look.recording):
        shown, facts = bench.player.frames(recording, look.frame, 0)[0], recording.probe()
        return {
            "picture": _uri(_jpeg(shown, look.longest_px)),
            "size_px": shown.size_px,
            "frame": shown.index,
            "time_s": None if shown.time_us is None else shown.time_us / 1e6,
            "frame_count": facts.frame_count,
            "duration_s": facts.duration_s,
        }


@routes.post("/reading")
def reading(bench: Bench, look: FrameRequest) -> dict[str, Any]:
    """The reading that starts at a frame, with its outlines and arrows."""
    setup = Setup(view=View(**look.view))
    with _named(look.recording):
        recording = bench.folder.recording(look.recording)
        clip = bench.player.clip(recording, look.frame, setup)
        meter = Meter(setup.recipe, setup.view)
        measured, outlined = meter.measure(clip), snapshot(look.recording, clip, setup)
        values = dict(zip(meter.columns, measured.values.tolist(), strict=True))
        has_motion = np.isfinite(values.get("direction_deg", np.nan))
        return {
            "picture": _uri(outlined.jpeg),
            "values": values,
            "flags": sorted(measured.flags),
            "sizes": dict(zip(("area_pct", "edges"), outlined.histogram(), strict=True)),
            "arrows": list(velocity_arrows(clip, setup)) if has_motion else [],
        }


def _jpeg(frame: Frame, longest_px: int) -> bytes:
    rgb, zoom = frame.to_rgb(), longest_px / max(frame.size_px)
    size = [max(1, round(side * zoom)) for side in frame.size_px]
    return encoded(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA) if zoom < 1 else rgb, ".jpg")


def _uri(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


@contextmanager
def _named(recording: str) -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise error.at(recording) from None
