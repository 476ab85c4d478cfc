"""Disk space that is taken in advance, for readings that the store cannot take.

The file is a heading with its format, then records, then zeros. A record is its length and CRC-32,
four little-endian bytes each, and that many bytes of deflated JSON. Writing over the zeros needs no
new space, so it works on a full disk.
"""

import os
import shutil
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from frothscope.core import InputError

RESERVE_BYTES = 32_000_000
_NAME, _FORMAT = b"frothscope reserve ", b"1\n"
_HEADING = _NAME + _FORMAT
_HEAD = struct.Struct("<II")
#: What a store needs to be opened and written, on a disk that was full.
_LEAST_SPARE_BYTES = 65_536


class Reserve:
    """The file beside a store. Only the monitor that has claimed the store writes to it."""

    def __init__(self, store: Path) -> None:
        self.path = store.with_name(f"{store.name}-reserve")
        self._end = len(_HEADING)

    def read(self) -> list[bytes]:
        """Return the records, up to one that a crash cut short. New ones will follow them."""
        records: list[bytes] = []
        self._end = len(_HEADING)
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            heading = file.read(len(_HEADING))  # if it is damaged, the checksums still hold
            if heading != _HEADING and heading.removeprefix(_NAME).strip().isdigit():
                raise InputError(f"{self.path} comes from a newer frothscope. Upgrade.")
            while len(head := file.read(_HEAD.size)) == _HEAD.size:
                size, checksum = _HEAD.unpack(head)
                if not 0 < size < RESERVE_BYTES or zlib.crc32(body := file.read(size)) != checksum:
                    break
                records.append(zlib.decompress(body))
                self._end = file.tell()
        return records

    def append(self, record: bytes) -> bool:
        """Put a record on the disk, and return whether that worked."""
        body = zlib.compress(record)
        content = _HEAD.pack(len(body), zlib.crc32(body)) + body
        try:
            with self._writing() as file:
                if file.seek(0, os.SEEK_END) < self._end:  # it was deleted
                    self._end = len(_HEADING)
                file.seek(self._end)
                file.write(content + bytes(_HEAD.size))  # older records may lie beyond
        except OSError:
            return False
        self._end += len(content)
        return True

    def clear(self) -> None:
        """Forget the records. If that fails, storing them a second time does no harm."""
        if self._end > len(_HEADING):
            with suppress(OSError), self._writing() as file:
                file.write(bytes(_HEAD.size))
                self._end = len(_HEADING)

    def fill(self) -> None:
        """Take the space, but at most a quarter of what there is."""
        with suppress(OSError):
            size = self.path.stat().st_size if self.path.exists() else 0
            wanted = min(RESERVE_BYTES, (size + shutil.disk_usage(self.path.parent).free) // 4)
            if size < 0.9 * wanted:
                with self._writing() as file:
                    size = file.seek(0, os.SEEK_END)
                    if hasattr(os, "posix_fallocate"):
                        os.posix_fallocate(file.fileno(), 0, wanted)
                    else:
                        file.write(bytes(wanted - size))

    def release(self) -> bool:
        """Give half of the unused space back to the disk, and return whether there was any."""
        with suppress(OSError):
            spare = self.path.stat().st_size - self._end
            if spare > _LEAST_SPARE_BYTES:
                os.truncate(self.path, self._end + spare // 2)
                return True
        return False

    @contextmanager
    def _writing(self) -> Iterator[BinaryIO]:
        self.path.touch()
        with self.path.open("r+b") as file:
            file.write(_HEADING)
            yield file
            file.flush()
            os.fsync(file.fileno())
