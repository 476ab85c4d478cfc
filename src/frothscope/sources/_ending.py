"""Whether a video file ends before it should.

Durations and frame counts cannot tell: longer sound, edit lists and dropped frames all make a whole
file seem short. Byte counts can.
"""

from pathlib import Path
from typing import BinaryIO

import av

from frothscope.sources._decode import container_of

_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_TRANSPORT_PACKET_BYTES = (188, 192, 204)


def lacks_bytes(path: Path, stream: av.VideoStream) -> bool:
    """Whether the file's header or index points beyond its end."""
    size = path.stat().st_size
    container = stream.container.format.name
    if container.startswith("mov"):
        entries = stream.index_entries
        return len(entries) > 0 and entries[-1].pos + entries[-1].size > size
    with path.open("rb") as file:
        if container == "avi":
            return _riff_end(file) > size + 1  # some writers leave out the last padding byte
        return container.startswith("matroska") and _matroska_end(file) > size


def is_partial(last: av.Packet, path: Path) -> bool:
    """Whether the file's last packet stops in the middle."""
    if container_of(last) != "mpegts":
        return last.is_corrupt
    size = path.stat().st_size
    lengths = (size, size - (last.pos or 0))
    return all(length % unit for length in lengths for unit in _TRANSPORT_PACKET_BYTES)


def _riff_end(file: BinaryIO) -> int:
    end = 0
    while (header := file.read(8)).startswith(b"RIFF") and header[4:] != b"\xff" * 4:
        length = int.from_bytes(header[4:], "little")
        end = file.seek(end + 8 + length + length % 2)
    return end


def _matroska_end(file: BinaryIO) -> int:
    before, _, after = file.read(256).partition(_MATROSKA_SEGMENT)
    if not after or not after[0]:
        return 0
    width = 9 - after[0].bit_length()
    unknown = 2 ** (7 * width) - 1  # as a live recorder writes it
    length = int.from_bytes(after[:width]) & unknown
    return 0 if length == unknown else len(before) + len(_MATROSKA_SEGMENT) + width + length
