"""Decoding, with an account of which frames lost data may have spoilt."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import av
from av.video.frame import PictureType

#: B-frames are shown before the frame that they lean on, so its damage is known this much later.
_REORDER_FRAMES = 8
#: No decoder holds a packet back for longer.
_MAX_DELAY_PACKETS = 128
#: Packets that may wait, undecoded, for a key frame to make them needless.
_MOST_PUT_OFF = 1000


class Decoded(NamedTuple):
    frame: av.VideoFrame
    stamp: int | None
    is_damaged: bool
    is_resized: bool


@dataclass
class _Sent:
    serial: int
    stamp: int | None
    is_key: bool


def stamp_of(packet: av.Packet) -> int | None:
    """Return a packet's time in its stream's ticks. AVI stores only the order of decoding."""
    return packet.dts if container_of(packet) == "avi" else packet.pts


def container_of(packet: av.Packet) -> str | None:
    """Return FFmpeg's name for the kind of file that a packet comes from."""
    return packet.stream.container.format.name if packet.stream else None


def fraction(ratio: av.AVRational | None) -> Fraction:
    """Return FFmpeg's ratio, whose own products overflow, as a fraction; 0 if it is unset."""
    return Fraction(ratio.num, ratio.den) if ratio else Fraction(0)


class Decoder:
    """Decodes one stream. A frame is damaged if a bad packet lies between it and its key frame."""

    def __init__(self, stream: av.VideoStream, *, stamps_only_rise: bool = True) -> None:
        self._codec = stream.cctx
        # In a transport stream the mark of lost data may land on the packet before the damaged one.
        self._marked_packets = 2 if stream.container.format.name == "mpegts" else 1
        self._waiting: dict[int, _Sent] = {}
        self._held: deque[tuple[av.VideoFrame, _Sent]] = deque()
        self._bad: set[int] = set()
        #: Packets in the decoder when it failed. Only silence shows which it was.
        self._suspects: set[int] = set()
        self._last_serial = -1
        #: True times of B-frames run backwards now and then. Those in AVI never do.
        self._stamps_only_rise = stamps_only_rise
        #: Set by the reader: frames stamped before this need not be decoded.
        self.wanted_from: float | None = None
        #: The stamps of frames that were passed over, for the reader to take.
        self.passed: list[int] = []
        self._put_off: list[tuple[_Sent, av.Packet]] = []
        #: Whether key frames have proved to stand alone, which those of a rolling refresh do not.
        self._keys_stand_alone = False

    @property
    def lost_the_end(self) -> bool:
        """Afterwards: whether the last packets gave no frames. One alone may be a second field."""
        return sum(serial > self._last_serial for serial in self._waiting) > 1

    def decode(self, packets: Iterable[av.Packet], is_cut: Callable[[], bool]) -> Iterator[Decoded]:
        """Yield frames in the order in which they are shown. `is_cut` is asked at the end."""
        last, last_size = _Sent(-1, None, False), None
        for frame, sent in self._frames(packets, is_cut):
            if sent.is_key or frame.key_frame:
                self._keys_stand_alone = (
                    sent.serial > 0
                    and frame.pict_type == PictureType.I
                    and not frame.interlaced_frame
                )
                self._bad = {serial for serial in self._bad if serial >= sent.serial}
                self._suspects = {serial for serial in self._suspects if serial >= sent.serial}
            is_damaged = any(min(s) <= sent.serial for s in (self._bad, self._suspects) if s)
            # After losing a key frame, a decoder hands out some older frames too late.
            if (self._bad or self._suspects) and _is_older(sent, last):
                continue
            size = (frame.width, frame.height)
            yield Decoded(frame, sent.stamp, is_damaged, last_size not in (None, size))
            last, last_size = sent, size

    def _frames(
        self, packets: Iterable[av.Packet], is_cut: Callable[[], bool]
    ) -> Iterator[tuple[av.VideoFrame, _Sent]]:
        last_stamp = None
        for serial, packet in enumerate(packets):
            stamp = stamp_of(packet)
            if stamp is None or (last_stamp is not None and stamp < last_stamp):
                self._stamps_only_rise = False
            last_stamp = stamp
            sent = _Sent(serial, stamp, packet.is_keyframe)
            if sent.is_key and self._put_off:
                self._put_off.clear()
                self._codec.flush_buffers()
            if stamp is not None and self._may_put_off(packet, stamp):
                self._put_off.append((sent, packet))
                self.passed.append(stamp)
                continue
            while self._put_off:  # this frame leans on them after all
                self._enter(*self._put_off.pop(0))
                self._held.clear()
            self._enter(sent, packet)
            while len(self._held) > (_REORDER_FRAMES if self._codec.has_b_frames else 0):
                yield self._release()
        self._send(None)
        # The last frames would take the turns of B-frames that were cut off.
        untimed = self._codec.reorder_depth if self._stamps_only_rise and is_cut() else 0
        while len(self._held) > untimed:
            yield self._release()

    def _may_put_off(self, packet: av.Packet, stamp: int) -> bool:
        """Only in a sound stream where each packet is the next frame."""
        is_plain = self._keys_stand_alone and self._stamps_only_rise
        is_plain &= not (self._codec.has_b_frames or packet.is_discard or packet.is_corrupt)
        is_plain &= not (self._waiting or self._bad or self._suspects)
        is_unwanted = self.wanted_from is not None and stamp < self.wanted_from
        return is_plain and is_unwanted and len(self._put_off) < _MOST_PUT_OFF

    def _enter(self, sent: _Sent, packet: av.Packet) -> None:
        if not packet.is_discard:
            self._waiting[sent.serial] = sent
        self._waiting.pop(sent.serial - _MAX_DELAY_PACKETS, None)
        if packet.is_corrupt:
            self._bad.update(range(sent.serial, sent.serial + self._marked_packets))
        packet.pts = sent.serial  # the decoder hands it on to the frame
        self._send(packet)

    def _send(self, packet: av.Packet | None) -> None:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self._suspects.update(self._waiting)
            return
        for frame in frames:
            serial = self._last_serial if frame.pts is None else frame.pts
            self._held.append((frame, self._waiting.pop(serial, _Sent(serial, None, False))))
            self._suspects.discard(serial)
            self._last_serial = max(self._last_serial, serial)
            if frame.is_corrupt:
                self._bad.add(serial)

    def _release(self) -> tuple[av.VideoFrame, _Sent]:
        frame, sent = self._held.popleft()
        if self._stamps_only_rise:  # then they go by turns, whichever packet brought them
            for _, later in self._held:
                if sent.stamp is not None and later.stamp is not None and later.stamp < sent.stamp:
                    sent.stamp, later.stamp = later.stamp, sent.stamp
        return frame, sent


def _is_older(one: _Sent, other: _Sent) -> bool:
    if one.stamp is None or other.stamp is None:
        return False
    return one.serial < other.serial and one.stamp < other.stamp
