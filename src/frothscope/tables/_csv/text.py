"""A file's lines as UTF-8, whatever it was saved in."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from frothscope.core import InputError

log = logging.getLogger(__name__)

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
#: Given all that it knows, a detector misreads many short sheets.
_CODE_PAGES = ["gb18030", "cp1251", "cp1252"]
_BLOCK_BYTES, _MOST_JUDGED_BLOCKS = 1 << 18, 128


class TextFile:
    """Unicode shows itself, so `encoding` only names the code page."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        import chardet

        self.path, self._given = path, encoding
        #: As the bytes suggest before they are decoded.
        self.line_ends = 0
        judged: list[bytes] = []
        with path.open("rb") as file:
            while data := file.read(_BLOCK_BYTES) + file.readline():
                self.line_ends += count_line_ends(data)
                # Past the start, plain ASCII says nothing of the encoding.
                if not judged or (len(judged) < _MOST_JUDGED_BLOCKS and not data.isascii()):
                    judged.append(data)
        data = b"".join(judged)
        likely = [*_UNICODE, *([encoding] if encoding else _CODE_PAGES)]
        try:
            found = chardet.detect(
                data,
                include_encodings=likely,
                max_bytes=len(data) + 1,
                no_match_encoding=likely[-1],
            )["encoding"]
        except (LookupError, ValueError):
            raise self._no_text() from None
        self._encoding = found or "utf-8"
        if not (encoding or data.isascii() or self._encoding.lower().startswith("utf")):
            texts = (block.decode() for block in self.blocks(_BLOCK_BYTES) if not block.isascii())
            word = re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", next(texts, ""))
            note = "%s is read as %s, which gives %r. If that is garbled, name its encoding."
            log.warning(note, path.name, found, word and word[0], extra={"parameter": "encoding"})

    def blocks(self, size: int) -> Iterator[bytes]:
        """Yield whole lines, about `size` characters at a time. A line feed alone ends a line."""
        try:
            with self.path.open(encoding=self._encoding, newline="\n") as file:
                while text := file.read(size) + file.readline():
                    data = text.strip("\ufeff\0").encode()
                    if b"\0" in data:
                        raise ValueError
                    if b"\r" in data:
                        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
                        data = data.replace(b"\r", b"\n")
                    yield data
        except (LookupError, ValueError):
            raise self._no_text() from None

    def _no_text(self) -> InputError:
        message = f"{self.path.name} is no text in {self._given or 'a usual encoding'}."
        return InputError(message, parameter="encoding")


def count_line_ends(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
