"""From a raw clip to the clip that `analyze` would cut from the same stream."""

import io
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import av

from frothscope.core import Flag, Frame, Setup, SourceError
from frothscope.live.cameras import RawClip
from frothscope.sources import (
    Clock,
    Cut,
    Decoder,
    Display,
    Pace,
    as_frame,
    check_size,
    cut_clips,
    find_pace,
    fraction,
)


def cut_raw_clip(raw_clip: RawClip, setup: Setup) -> Cut:
    """Return the raw clip's clip. Decoding stops with the last frame that the recipe needs."""
    try:
        frames = _decoded(raw_clip) if raw_clip.video else _plain(raw_clip)
        cut = next(cut_clips(frames, setup, late_s=_late_s(raw_clip, setup)), None)
    except av.FFmpegError as error:
        raise SourceError(f"the video cannot be decoded: {error.strerror}.") from None
    if cut is None:
        raise SourceError("no frame can be decoded.")
    return cut


def _late_s(raw_clip: RawClip, setup: Setup) -> float:
    """Return how late in its period the clip was begun. Less than one frame's step is on time."""
    late_s = (raw_clip.first_s + 1e-3) % (setup.every_s or 1)
    stamps_s = sorted(raw_clip.stamps_s)
    return late_s if stamps_s[1:] and late_s > stamps_s[1] - stamps_s[0] + 2e-3 else 0.0


class _Timer:
    """Times a raw clip's own frames, from the start of its stream."""

    def __init__(self, raw_clip: RawClip, rate: Fraction | None) -> None:
        # A container's rounding shows only in whole milliseconds.
        in_ms = all(abs(s * 1e3 - round(s * 1e3)) < 1e-4 for s in raw_clip.stamps_s)
        tick_s = Fraction(1, 1000 if in_ms else 10**6)
        pace = find_pace([round(s / tick_s) for s in raw_clip.stamps_s], tick_s, rate)
        self._clock = Clock(pace or Pace(1.0), None)
        self._zero_us: int | None = None

    def tick(self, stamp_s: float) -> tuple[int, Flag | None]:
        if self._zero_us is None:
            self._zero_us = round(stamp_s * 1e6)
        elapsed_us, flag = self._clock.tick(stamp_s)
        return self._zero_us + elapsed_us, flag


def _plain(raw_clip: RawClip) -> Iterator[Frame]:
    timer = _Timer(raw_clip, None)
    for index, (stamp_s, rgb) in enumerate(zip(raw_clip.stamps_s, raw_clip.pictures, strict=True)):
        if stamp_s >= raw_clip.first_s:
            time_us, flag = timer.tick(stamp_s)
            frame = Frame.of(rgb, index=raw_clip.index + index, time_us=time_us)
            yield replace(frame, flags=frozenset(filter(None, [flag])))


def _decoded(raw_clip: RawClip) -> Iterator[Frame]:
    least_s = min(raw_clip.stamps_s)
    exact_s = {round((stamp_s - least_s) * 1000): stamp_s for stamp_s in raw_clip.stamps_s}
    index = raw_clip.index + sum(stamp_s < raw_clip.first_s for stamp_s in raw_clip.stamps_s)
    form = "matroska" if raw_clip.is_compressed else "nut"
    # Probing would decode the first frames once more.
    options = {"probesize": "32", "analyzeduration": "1"}
    with av.open(
        io.BytesIO(raw_clip.video), "r", format=form, container_options=options
    ) as container:
        stream = container.streams.video[0]
        check_size(stream.cctx.width, stream.cctx.height)
        codec = stream.cctx
        codec.thread_count = 1
        timer, display = _Timer(raw_clip, fraction(codec.framerate or stream.average_rate)), None
        packets = [packet for packet in container.demux(stream) if packet.size]
        for position, packet in enumerate(packets):
            packet.is_corrupt = position in raw_clip.corrupt
        tick_ms = fraction(stream.time_base) * 1000
        for found in Decoder(stream).decode(packets, lambda: False):
            stamp_s = exact_s.get(round((found.stamp or 0) * tick_ms))
            if stamp_s is None or stamp_s < raw_clip.first_s:
                continue
            display = display or Display.of(found.frame, stream)
            yield as_frame(found, display, index, *timer.tick(stamp_s))
            index += 1
