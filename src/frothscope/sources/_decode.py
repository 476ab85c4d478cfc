"""Decoding, with an account of which frames lost data may have spoilt."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av

#: B-frames are shown before the frame that they lean on, so its damage is known this much later.
_REORDER_FRAMES = 8
#: No decoder holds a packet back for longer.
_MAX_DELAY_PACKETS = 128


class Decoded(NamedTuple):
    frame: av.VideoFrame
    stamp: int | None
    is_damaged: bool


class _Sent(NamedTuple):
    serial: int
    stamp: int | None
    is_key: bool


def stamp_of(packet: av.Packet) -> int | None:
    """Return a packet's time in its stream's ticks. AVI stores only the order of decoding."""
    return packet.dts if packet.stream.container.format.name == "avi" else packet.pts


class Decoder:
    """Decodes one stream. A frame is damaged if a bad packet lies between it and its key frame."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._codec = stream.codec_context
        container = stream.container.format.name
        self._stamps_in_turn = container == "avi" and self._codec.has_b_frames
        # In a transport stream the mark of lost data lands on the packet before the damaged one.
        self._marked_packets = 2 if container == "mpegts" else 1
        self._waiting: dict[int, _Sent] = {}
        self._turns: deque[_Sent] = deque(maxlen=_MAX_DELAY_PACKETS)
        self._held: deque[tuple[av.VideoFrame, _Sent]] = deque()
        self._bad: set[int] = set()
        #: Packets in the decoder when it failed. With threads, only silence shows which it was.
        self._suspects: set[int] = set()
        self._key_serial = -1

    def decode(self, packets: Iterable[av.Packet]) -> Iterator[Decoded]:
        """Yield the frames of `packets` in the order in which they are shown."""
        for serial, packet in enumerate(packets):
            if not packet.is_discard:
                self._waiting[serial] = _Sent(serial, stamp_of(packet), packet.is_keyframe)
                self._turns.append(self._waiting[serial])
            self._waiting.pop(serial - _MAX_DELAY_PACKETS, None)
            if packet.is_corrupt:
                self._bad.update(range(serial, serial + self._marked_packets))
            packet.pts = serial  # the decoder hands it on to the frame
            self._send(packet)
            while len(self._held) > (_REORDER_FRAMES if self._codec.has_b_frames else 0):
                yield self._release()
        self._send(None)
        while self._held:
            yield self._release()

    def _send(self, packet: av.Packet | None) -> None:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self._suspects.update(self._waiting)
            return
        for frame in frames:
            serial = self._key_serial if frame.pts is None else frame.pts
            sent = self._waiting.pop(serial, _Sent(serial, None, False))
            self._suspects.discard(serial)
            if frame.is_corrupt:
                self._bad.add(serial)
            if self._stamps_in_turn:
                sent = sent._replace(stamp=self._next_turn(sent))
            self._held.append((frame, sent))

    def _next_turn(self, sent: _Sent) -> int | None:
        # Packets that gave no frame have left their turns unused.
        while sent.is_key and self._turns and self._turns[0].serial < sent.serial:
            self._turns.popleft()
        return self._turns.popleft().stamp if self._turns else None

    def _release(self) -> Decoded:
        frame, sent = self._held.popleft()
        if sent.is_key or frame.key_frame:
            self._key_serial = sent.serial
            self._bad = {serial for serial in self._bad if serial >= sent.serial}
            self._suspects = {serial for serial in self._suspects if serial >= sent.serial}
        is_damaged = any(
            min(found) <= sent.serial for found in (self._bad, self._suspects) if found
        )
        return Decoded(frame, sent.stamp, is_damaged)
