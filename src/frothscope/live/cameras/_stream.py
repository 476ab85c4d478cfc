"""RTSP cameras, USB cameras and looped files, through FFmpeg. Nothing is decoded here."""

import errno
import io
import math
import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from itertools import accumulate

import av

from frothscope.live.cameras._raw_clip import (
    CameraFault,
    ClipTiming,
    Item,
    LoginRefused,
    RawClip,
    Run,
    runs,
)

_OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 10.0, 5.0
_MILLISECOND = Fraction(1, 1000)
_RTSP_OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
#: A Mac's own cameras refuse FFmpeg's default of 29.97.
_MACOS_OPTIONS = {"framerate": "30"}
_NO_FRAME_YET_S = 0.002
_USB_FORMATS = {"win32": "dshow", "darwin": "avfoundation"}


def rtsp_raw_clips(url: str, options: Mapping[str, str], timing: ClipTiming) -> Iterator[RawClip]:
    yield from _takes(url, None, {**_RTSP_OPTIONS, **options}, timing)


def usb_raw_clips(device: str, options: Mapping[str, str], timing: ClipTiming) -> Iterator[RawClip]:
    form = _USB_FORMATS.get(sys.platform, "v4l2")
    defaults = _MACOS_OPTIONS if form == "avfoundation" else {}
    yield from _takes(device, form, {**defaults, **options}, timing)


def file_raw_clips(path: str, timing: ClipTiming) -> Iterator[RawClip]:
    """Play a file again and again. Each pass starts on a period, and gives `analyze`'s clips."""
    start_s = time.monotonic()
    while True:
        first_s = None
        for raw_clip in _takes(
            f"file:{path}", None, {"protocol_whitelist": "file"}, timing, start_s
        ):
            first_s = raw_clip.first_s
            yield raw_clip
        if first_s is None:
            raise CameraFault("the file holds no timed frames")
        start_s += (math.floor(first_s / timing.every_s + 1e-6) + 1) * timing.every_s
        start_s = max(start_s, time.monotonic())


def _takes(
    address: str,
    form: str | None,
    options: dict[str, str],
    timing: ClipTiming,
    play_s: float | None = None,
) -> Iterator[RawClip]:
    """`play_s` is when a file's first frame is due; a live source has its own pace."""
    timeouts_s = (_OPEN_TIMEOUT_S, _READ_TIMEOUT_S) if play_s is None else None
    give_up_s = time.monotonic() + _OPEN_TIMEOUT_S
    complaints = av.logging.Capture()
    try:
        with _heard(complaints):
            container = av.open(address, format=form, options=options, timeout=timeouts_s)
        with container:
            give_up_s = math.inf
            streams = [stream for stream in container.streams.video if stream.cctx]
            if not streams:
                raise CameraFault("it sends no video that can be decoded")
            stream = max(streams, key=lambda stream: stream.cctx.width * stream.cctx.height)
            items = _items(container, stream, play_s)
            for run in runs(items, timing, is_live=play_s is None):
                yield _remuxed(run, stream)
        return
    except av.ExitError:
        fault = CameraFault("it has stopped answering")
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        fault = LoginRefused("it refuses the user name or the password")
    except (av.FFmpegError, OSError) as error:
        # FFmpeg calls a time-out while opening "invalid data".
        is_silent = time.monotonic() >= give_up_s
        cause = _cause(complaints.logs) or f"it cannot be read: {error.strerror}"
        if address.startswith("rtsps:") and error.errno == errno.EIO and not complaints.logs:
            cause = "it gives no TLS connection: check the port, or use rtsp://"
        fault = CameraFault("it does not answer" if is_silent else cause)
    # Raised out here, so that FFmpeg's error, which holds the password, is not kept as its context.
    raise fault


@contextmanager
def _heard(complaints: av.logging.Capture) -> Iterator[None]:
    """Collect FFmpeg's errors, which it gives only to its log. None of them reaches ours."""
    level, skips = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with complaints:
            yield
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skips)


def _cause(complaints: list[tuple[int, str, str]]) -> str:
    """Word what FFmpeg has against an option or a certificate. Other lines may hold the address."""
    for _, part, line in complaints:
        if option := re.match(r"Error setting option (\w+)", line):
            return f"FFmpeg does not take that value of the option {option[1]}"
        if part == "tls":
            remedy = "; give its authority's certificate as the option ca_file, and use the host "
            remedy += "name that its certificate states"
            return f"TLS fails ({line.strip().rstrip('.')}){remedy * ('certificate' in line)}"
    return ""


def _items(
    container: av.container.InputContainer, stream: av.VideoStream, play_s: float | None
) -> Iterator[Item[av.Packet]]:
    """Yield the packets from the first key frame on."""
    tick = stream.time_base or _MILLISECOND
    seconds, per_ticks = tick.numerator, tick.denominator  # fractions are slow, at every packet
    # AVI stores only the order of decoding.
    is_avi = container.format.name == "avi"
    zero, stamp_s = None, 0.0
    for packet in _packets(container, stream):
        stamp = packet.dts if is_avi else packet.pts
        if not packet.size or (zero is None and (stamp is None or not packet.is_keyframe)):
            continue
        if zero is None:
            zero = max(stamp or 0, stream.start_time or 0) if packet.is_discard else stamp or 0
        if stamp is not None:
            stamp_s = (stamp - zero) * seconds / per_ticks
        elif stream.guessed_rate:
            stamp_s += float(1 / stream.guessed_rate)
        whole_to_s = stamp_s if packet.dts is None else (packet.dts - zero) * seconds / per_ticks
        if play_s is not None:
            time.sleep(max(play_s + stamp_s - time.monotonic(), 0))
        yield Item(packet, stamp_s, whole_to_s, packet.is_keyframe)


def _packets(container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
    """Yield the packets. Between two frames, a camera on macOS answers "try again"."""
    last_s = time.monotonic()
    while time.monotonic() - last_s < _READ_TIMEOUT_S:
        try:
            for packet in container.demux(stream):
                yield packet
                last_s = time.monotonic()
            return
        except BlockingIOError:
            time.sleep(_NO_FRAME_YET_S)
    raise CameraFault("it has stopped answering")


def _remuxed(run: Run[av.Packet], stream: av.VideoStream) -> RawClip:
    stamps_s = run.place[0]
    least_s = min(stamps_s)
    shown = [round((stamp_s - least_s) * 1000) for stamp_s in stamps_s]
    decoded = list(accumulate(reversed(shown), min))[::-1]
    is_compressed = stream.cctx.name != "rawvideo"
    file = io.BytesIO()
    with av.open(file, "w", format="matroska" if is_compressed else "nut") as container:
        if is_compressed:
            copy = container.add_stream_from_template(stream, opaque=True)
            copy.time_base = _MILLISECOND
            # Copies, as the next raw clip may need the originals too.
            packets = [av.Packet(bytes(item.content)) for item in run.items]
        else:
            copy, packets = _raw_copy(container, stream, run)
        for packet, item, pts, dts in zip(packets, run.items, shown, decoded, strict=True):
            packet.stream, packet.time_base = copy, _MILLISECOND
            packet.pts, packet.dts, packet.is_keyframe = pts, dts, item.is_key
            container.mux(packet)
    corrupt = frozenset(n for n, item in enumerate(run.items) if item.content.is_corrupt)
    return RawClip(*run.place, file.getvalue(), is_compressed, corrupt)


def _raw_copy(
    container: av.container.OutputContainer, stream: av.VideoStream, run: Run[av.Packet]
) -> tuple[av.VideoStream, list[av.Packet]]:
    """Copied packets would lose the layout of their pixels. Raw frames keep it, at no cost."""
    frames = [frame for item in run.items for frame in stream.decode(item.content)]
    copy = container.add_stream("rawvideo", 1000)
    copy.cctx.width, copy.cctx.height, copy.cctx.pix_fmt = (
        stream.cctx.width,
        stream.cctx.height,
        frames[0].format.name,
    )
    for number, frame in enumerate(frames):
        frame.pts, frame.time_base = number, Fraction(1)
    return copy, [packet for frame in frames for packet in copy.encode(frame)]
