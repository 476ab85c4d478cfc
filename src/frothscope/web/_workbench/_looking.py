"""Routes that show a recording's frames."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import Annotated, Any

import cv2
from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import Field

from frothscope.analysis import Meter, encoded, snapshot
from frothscope.core import Clip, Frame, Recipe, Section, Setup, SourceError, View
from frothscope.sources import cut_clips
from frothscope.web._app import STATIC
from frothscope.web._workbench._bench import Bench

routes = APIRouter()

_PICTURE_PX, _THUMBNAIL_PX = 1920, 320
_MOTION_ALONE = Recipe(bubbles="none", stability=False, colour="none", texture=False)
_LEAST_TILE_PX, _MOST_TILES_ACROSS = 160, 3


class FrameRequest(Section):
    recording: str
    frame: Annotated[int, Field(ge=0)] = 0
    view: dict[str, Any] = {}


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
        shown = bench.player.frames(recording, look.frame, 0)[0]
        return {
            "picture": _uri(_jpeg(shown, _PICTURE_PX)),
            "size_px": shown.size_px,
            "frame": shown.index,
            "time_s": None if shown.time_us is None else shown.time_us / 1e6,
            "frame_count": recording.probe().frame_count,
        }


@routes.post("/reading")
def reading(bench: Bench, look: FrameRequest) -> dict[str, Any]:
    """The reading that starts at a frame, with its outlines and arrows."""
    setup = Setup(view=View(**look.view))
    with _named(look.recording):
        recording = bench.folder.recording(look.recording)
        frames = bench.player.frames(recording, look.frame, setup.recipe.clip_s)
        clip = _clip(frames, setup)
        values, flags = _measured(clip, setup)
        outlined = snapshot(look.recording, clip, setup)
        return {
            "picture": _uri(outlined.jpeg),
            "values": values,
            "flags": flags,
            "sizes": dict(zip(("area_pct", "edges"), outlined.histogram(), strict=True)),
            "arrows": list(_arrows(frames, setup.view)),
        }


def _clip(frames: Sequence[Frame], setup: Setup) -> Clip:
    # Time starts again at the first frame, so that a period begins there.
    start_us = frames[0].time_us or 0
    timed = (
        replace(f, time_us=None if f.time_us is None else f.time_us - start_us) for f in frames
    )
    return next(cut_clips(timed, setup)).clip


def _measured(clip: Clip, setup: Setup) -> tuple[dict[str, float], list[str]]:
    meter = Meter(setup.recipe, setup.view)
    measured = meter.measure(clip)
    return dict(zip(meter.columns, measured.values.tolist(), strict=True)), sorted(measured.flags)


def _arrows(frames: Sequence[Frame], view: View) -> Iterator[list[float]]:
    """Yield x, y and the velocity in pixels a second, for each part of the view in turn."""
    left, top, width, height = view.box(frames[0].size_px)
    across, down = (min(max(s // _LEAST_TILE_PX, 1), _MOST_TILES_ACROSS) for s in (width, height))
    width, height, inside = width // across, height // down, view.mask(frames[0].size_px)
    for x, y in product(range(0, across * width, width), range(0, down * height, height)):
        if inside is None or inside[y + height // 2, x + width // 2]:
            part = Setup(recipe=_MOTION_ALONE, view=View(region=(left + x, top + y, width, height)))
            values, _ = _measured(_clip(frames, part), part)
            centre = [left + x + width / 2, top + y + height / 2]
            yield [*centre, values["velocity_x_px_s"], values["velocity_y_px_s"]]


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
