"""Video files, as frames."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from fractions import Fraction
from itertools import dropwhile, islice
from pathlib import Path

import av

from frothscope.core import Frame, Pause, SourceError
from frothscope.sources._clock import Clock, Pace, find_pace
from frothscope.sources._decode import Decoder, fraction, stamp_of
from frothscope.sources._depth import note_bits
from frothscope.sources._ending import is_partial, lacks_bytes
from frothscope.sources._entries import Entry, find_entries
from frothscope.sources._limits import MAX_PIXELS, check_file, check_size
from frothscope.sources._pixels import Display, as_frame
from frothscope.sources._probe import Probe
from frothscope.sources._start import stated_time

log = logging.getLogger(__name__)

_SUFFIXES = (
    ".mp4 .m4v .mov .3gp .avi .mkv .webm .ts .mts .m2ts .mpg .mpeg .vob .wmv .asf .flv .mxf .dav "
    ".dv .ogv .y4m .h264 .264 .h265 .265 .hevc .mjpg .mjpeg .cine"
)
VIDEO_SUFFIXES = frozenset(_SUFFIXES.split())
#: Streams without a container, for which FFmpeg makes up 25 frames a second.
_BARE_STREAMS = ("h264", "hevc", "vvc", "obu", "m4v", "mpegvideo", "mjpeg", "jpeg_pipe")
#: FFmpeg goes by content. Playlists and scripts, which name other files and URLs, are left out.
_CONTAINERS = "mov,avi,matroska,mpegts,mpeg,asf,flv,mxf,dhav,dv,ogg,nut,ivf,yuv4mpegpipe,cine,gif"
_OPTIONS = {
    "format_whitelist": ",".join((_CONTAINERS, *_BARE_STREAMS)),
    "protocol_whitelist": "file",
}
#: FFmpeg would give one tile of such a photo.
_PHOTO_BRANDS = ("heic", "heix", "mif1", "avif")
#: A phone's clock is its true one, unless the rate that it says it filmed at is this far from it.
_OTHER_SPEED = 1.5
_LEAST_SLOW_MOTION_FPS = 100
_PACE_PACKETS = 60
#: Some containers seek by the time of decoding, or only roughly.
_SEEK_MARGIN_S = 2
_HDR_TRANSFERS = (16, 18)  # PQ and HLG


def probe_video(path: Path) -> Probe:
    """Return what the file's header states."""
    with _opened(path) as (container, stream):
        tags = {key.lower(): text for key, text in (stream.metadata | container.metadata).items()}
        keys = ("com.apple.quicktime.creationdate", "creation_time")
        texts = (tags.get(key, "").split(";")[0] for key in keys)  # FFmpeg joins repeated tags
        start = next(filter(None, map(stated_time, texts)), None)
        duration_s = (container.duration or 0) / av.time_base
        count = stream.frames or round(duration_s * (stream.guessed_rate or 0))
        if duration_s and count > 0 and (fps := _capture_fps(container, Pace(duration_s / count))):
            duration_s = count / fps
        return Probe(
            start,
            count if count > 0 else None,
            duration_s or None,
            stream.cctx.width * stream.cctx.height,
        )


def video_entries(path: Path, fps: float | None, spacing_frames: int) -> Iterator[Entry]:
    """Yield the places at which `video_frames` can begin; none if the file has no sound clock."""
    with _opened(path) as (container, stream):
        packets = _Packets(path, container, stream)
        first = next(_decoder(stream, None).decode(packets, packets.is_cut), None)
        if not first or first.stamp is None or not (pace := _stamped_pace(path, container)):
            return
        origin = Entry(
            0,
            first.stamp,
            None,
            Clock(pace, fps or _capture_fps(container, pace)),
            Display.of(first.frame, stream),
            True,
        )
    if origin.display.bits:  # any of its frames may prove too deep, even the one at a join
        return
    with _opened(path) as (container, stream):
        packets = _Packets(path, container, stream)
        yield from find_entries(packets, origin, fraction(stream.time_base), spacing_frames)


def video_frames(
    path: Path, fps: float | None, entry: Entry | None, pause: Pause | None, bit_depth: int | None
) -> Iterator[Frame]:
    """Yield the frames, from the first or from `entry`. Then raise if the file was cut short."""
    with _opened(path) as (container, stream):
        packets = _Packets(path, container, stream, entry)
        decoder, pace = _decoder(stream, entry), _stamped_pace(path, container)
        if pace and not fps:
            fps = _capture_fps(container, pace, None if entry else path.name)
        decoded = decoder.decode(packets, packets.is_cut)
        count, tick_s = 0, fraction(stream.time_base)
        if entry:
            clock: Clock | None = deepcopy(entry.clock)
            count, display = entry.index, entry.display
            decoded = dropwhile(lambda found: found.stamp != entry.stamp, decoded)
        for found in decoded:
            stored, stamp = found.frame, found.stamp
            if not count:
                display = Display.of(stored, stream, bit_depth)
                if display.bits:
                    note_bits(path.name, display.bits, "given" if bit_depth else None)
                rate = fps or stream.cctx.framerate
                clock = Clock(pace or Pace(float(1 / rate)), fps) if pace or rate else None
                if stored.color_trc in _HDR_TRANSFERS:
                    log.warning(
                        "%s is HDR video: its colours differ from a normal one's.", path.name
                    )
            step_flags = []
            for each in (*decoder.passed, stamp):
                stamp_s = None if not pace or each is None else float(each * tick_s)
                time_us, step_flag = clock.tick(stamp_s) if clock else (None, None)
                step_flags.append(step_flag)
                count += 1
            decoder.passed.clear()
            yield as_frame(found, display, count - 1, time_us, *step_flags)
            if pause and pace and not fps and stamp is not None and time_us is not None:
                ahead_s = (pause.until_us - time_us) / 1e6 - pace.step_s / 2
                decoder.wanted_from = stamp + ahead_s / tick_s
        count += len(decoder.passed)
        if packets.is_cut():
            raise SourceError(f"the file is cut short after {count} frames.")
        if not count:
            raise SourceError("no frame can be decoded; the file is damaged or encrypted.")
        if decoder.lost_the_end:
            raise SourceError(f"the file is damaged, and cannot be decoded after {count} frames.")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    check_file(path)
    try:
        with av.open(
            f"file:{path}",
            container_options=_OPTIONS,
            options={"max_pixels": str(MAX_PIXELS)},
        ) as container:
            if container.metadata.get("major_brand", "").strip() in _PHOTO_BRANDS:
                raise SourceError("it is a HEIC or AVIF photo; let its name end in .heic or .avif.")
            cover = av.stream.Disposition.attached_pic
            streams = [s for s in container.streams.video if not s.disposition & cover]
            if not streams:
                raise SourceError("the file holds no video stream.")
            if not (streams := [s for s in streams if s.cctx]):
                raise SourceError("there is no decoder for its codec; export it as H.264.")
            stream = max(streams, key=lambda s: s.cctx.width * s.cctx.height)
            check_size(stream.cctx.width, stream.cctx.height)
            yield container, stream
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}.") from None
    except av.FFmpegError:
        raise SourceError(_why_unreadable(path)) from None


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(8).endswith(b"ftyp"):
            return "its index is missing or damaged, as when recording or copying is cut short."
    return "not a video file of a known kind, or damaged."


def _decoder(stream: av.VideoStream, entry: Entry | None) -> Decoder:
    # With more threads, damage would spread differently from one machine to the next.
    stream.cctx.thread_count = 1
    stream.cctx.options = {"max_pixels": str(MAX_PIXELS)}
    return Decoder(stream, stamps_only_rise=not entry or entry.stamps_only_rise)


def _stamped_pace(path: Path, opened: av.container.InputContainer) -> Pace | None:
    if opened.format.name in _BARE_STREAMS:
        return None
    with _opened(path) as (container, stream):
        packets = islice(_Packets(path, container, stream), _PACE_PACKETS)
        stamps = [stamp_of(packet) for packet in packets]
        return find_pace(
            stamps, fraction(stream.time_base) or Fraction(1), fraction(stream.guessed_rate)
        )


def _capture_fps(
    container: av.container.InputContainer, pace: Pace, noted_as: str | None = None
) -> float | None:
    """Return the rate at which a phone filmed slow motion or a time-lapse, if it says so."""
    stated = re.match(r"\d{1,5}(\.\d+)?", container.metadata.get("com.android.capture.fps", ""))
    fps, played_fps = float(stated[0]) if stated else 0, 1 / pace.step_s
    if not fps or 1 / _OTHER_SPEED < fps / played_fps < _OTHER_SPEED:
        return None
    # In dim light, a phone that is set to 60 frames a second films 30, and keeps true times.
    is_sure = fps >= _LEAST_SLOW_MOTION_FPS or fps < played_fps
    if noted_as:
        note = "%s plays at %.4g frames a second, but says it was filmed at %g. It is read at %.4g."
        taken = fps if is_sure else played_fps
        log.warning(note, noted_as, played_fps, fps, taken, extra={"parameter": "fps"})
    return fps if is_sure else None


class _Packets:
    """A stream's whole packets, from the first or from `entry`."""

    def __init__(
        self,
        path: Path,
        container: av.container.InputContainer,
        stream: av.VideoStream,
        entry: Entry | None = None,
    ) -> None:
        self._path = path
        self._packets: Iterator[av.Packet] = container.demux(stream)
        if entry:
            early = entry.stamp - round(_SEEK_MARGIN_S / (stream.time_base or 1))
            container.seek(max(early, stream.start_time or 0), stream=stream)
            place = (entry.stamp, entry.position)
            self._packets = dropwhile(lambda p: (stamp_of(p), p.pos) != place, self._packets)
        self._stream = stream
        self._broke_off = False

    def is_cut(self) -> bool:
        """Afterwards: whether the data ended too soon."""
        return self._broke_off or lacks_bytes(self._path, self._stream)

    def __iter__(self) -> Iterator[av.Packet]:
        last = None
        try:
            for packet in self._packets:
                if packet.size:
                    if last is not None:
                        yield last
                    last = packet
        except av.FFmpegError:
            self._broke_off = True
        except IndexError:  # at the very end, PyAV trips over any stream that appeared midway
            pass
        if last is not None and is_partial(last, self._path):
            self._broke_off = True
        elif last is not None:
            yield last
