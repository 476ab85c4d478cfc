"""From a text file's bytes to UTF-8."""

import codecs
import logging
import re
from collections.abc import Sequence

from charset_normalizer import CharsetMatch, from_bytes

from frothscope.core import InputError
from frothscope.tables._text import fold

log = logging.getLogger(__name__)

#: Given all that it knows, the detector misreads about half of short sheets.
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ENCODINGS = [*_WIDE, "gb2312", "gb18030", "cp1251", "cp1252"]
_JUDGED_CHARACTERS = 20_000


def as_utf8(data: bytes, name: str, encoding: str | None, wanted: Sequence[str]) -> bytes:
    """Return the text as UTF-8 without a byte-order mark."""
    if not encoding and b"\0" not in data.rstrip(b"\0") and _is_utf8(data):
        return data.removeprefix(codecs.BOM_UTF8).rstrip(b"\0")
    try:
        text = data.decode(encoding) if encoding else _detected(data, name, wanted)
        if text is not None and "\0" not in text.rstrip("\0"):
            return text.strip("\ufeff\0").encode()
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is unknown. Try gbk or cp1252.") from None
    except UnicodeError:
        raise InputError(f"{name} is not in --encoding {encoding}.") from None
    raise InputError(f"{name} holds bytes that are no text. If it is text, give its --encoding.")


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _detected(data: bytes, name: str, wanted: Sequence[str]) -> str | None:
    def merit(match: CharsetMatch) -> tuple[float, ...]:
        text = str(match)[:_JUDGED_CHARACTERS]
        return (
            "\0" not in text and ("\n" in text or "\r" in text),
            sum(fold(header) in fold(text) for header in wanted),
            -match.chaos,
            # Western text, such as °C or Süd, read as rare Chinese or with a Cyrillic letter.
            match.could_be_from_charset != ["gb18030"],
            not re.search("[a-zA-Z][\u0400-\u04ff]", text),
        )

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    if (best := max(matches, key=merit, default=None)) is None:
        return None
    text = str(best)
    word = re.search(r"\w{0,12}[^\x00-\x7f]\w{0,12}", text[:_JUDGED_CHARACTERS])
    if word and not best.encoding.startswith("utf"):
        note = "%s is read as %s, which gives %r. If that is garbled, give --encoding."
        log.warning(note, name, best.encoding, word[0])
    return text
