"""The order of a folder's stills, from their names."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from frothscope.core import SourceError

log = logging.getLogger(__name__)

#: Where this share of a folder's stills are named alike, the others are no frames of theirs.
_SERIES_SHARE = 0.75
#: Names such as a, b, c or aa, ab differ in no more places than this.
_MOST_LETTERS = 3
_NUMBER = re.compile(r"-?\d+")
_DECIMAL = re.compile(r"\D*(\d+\.\d+)\D*")


def in_frame_order(stills: Sequence[Path]) -> tuple[Path, ...]:
    """Return the frames among some stills in natural order, with img_-2 before img_-1."""
    forms = [_form(path.name) for path in stills]
    usual, count = Counter(forms).most_common(1)[0]
    if count < _SERIES_SHARE * len(stills):
        return tuple(stills)
    if odd := [path for path, form in zip(stills, forms, strict=True) if form != usual]:
        log.warning("Passed over %d not named like the other frames, such as %s.", len(odd), odd[0])
    frames = [path for path, form in zip(stills, forms, strict=True) if form == usual]
    return tuple(path for _, path in sorted(zip(_numbers(frames), frames, strict=True)))


def check_order(files: Sequence[Path]) -> None:
    """Raise unless the names put the frames in one row, as a frame rate needs them."""
    if len(files) < 2:
        return
    stems = [path.stem.lower() for path in files]
    if len(set(stems)) < len(stems):
        pair = [p for p, stem in zip(files, stems, strict=True) if stems.count(stem) > 1][:2]
        raise _no_order(pair, "may be one picture twice")
    firsts = {_form(path.stem): path for path in reversed(files)}
    counts = Counter(_form(path.stem) for path in files).most_common(2)
    if counts[1:] and counts[1][1] > 1:
        raise _no_order([firsts[form] for form, _ in counts], "begin two series, or make pairs")
    if counts[1:]:
        differing = sum(len(set(letters)) > 1 for letters in zip(*stems, strict=False))
        if counts[0][1] == 1 and (differing > _MOST_LETTERS or len(set(map(len, stems))) > 1):
            raise _no_order(files[:2], "are not numbered alike")
    elif restart := _restart(files):
        raise _no_order(restart, "count in two places, as pairs or several cameras do")


def slots(files: Sequence[Path]) -> list[int]:
    """Return each file's place in time: frame_7 after frame_5 shows that one is missing."""
    if len(files) > 2 and len({_form(path.stem) for path in files}) == 1:
        *_, numbers = [(), *_varying(files)]
        steps = [b - a for a, b in pairwise(numbers)]
        is_clock = any(a % 100 == 59 and b % 100 == 0 for a, b in pairwise(numbers))
        if steps and median_low(steps) == min(steps) == 1 and not is_clock:
            return list(map(int, numbers))
    return list(range(len(files)))


def _form(name: str) -> str:
    return _NUMBER.sub("0", name.lower())


def _numbers(files: Sequence[Path]) -> list[tuple[float, ...]]:
    """Return the numbers in names of one form. A hyphen is a minus unless it parts all of them."""
    decimals = [_DECIMAL.fullmatch(path.stem) for path in files]
    # 0.04, 0.08, 0.1 are times, and 1.9, 1.10 are counts.
    if all(decimals) and any(re.search(r"\.0\d", path.stem) for path in files):
        signs = (-1 if re.search(r"(^|[_ ])-\d", path.stem) else 1 for path in files)
        return [(sign * float(d[1]),) for sign, d in zip(signs, decimals, strict=True) if d]
    fields = []
    for found in zip(*(_NUMBER.finditer(path.stem) for path in files), strict=False):
        first = found[0]
        is_apart = first.string[: first.start()][-1:] in ("", "_", "-")
        is_signed = is_apart or not all(match[0].startswith("-") for match in found)
        fields.append([int(match[0]) if is_signed else -int(match[0]) for match in found])
    return list(zip(*fields, strict=True)) or [()] * len(files)


def _varying(files: Sequence[Path]) -> list[tuple[float, ...]]:
    return [field for field in zip(*_numbers(files), strict=True) if len(set(field)) > 1]


def _restart(files: Sequence[Path]) -> Sequence[Path]:
    """Return two files between which a count starts again, unless a clock goes before it."""
    fields = _varying(files)
    if not fields[1:] or any(len(set(field)) == len(files) for field in fields):
        return ()
    written = re.findall(r"\d+", files[0].stem)
    is_dated = max(map(len, written)) >= 6 or sum(len(digits) > 1 for digits in written) >= 3
    if is_dated and set(fields[-1]) not in ({0, 1}, {1, 2}):
        return ()
    at = next(i for i, (a, b) in enumerate(pairwise(fields[0])) if a != b)
    return files[at : at + 2]


def _no_order(examples: Sequence[Path], cause: str) -> SourceError:
    names = " and ".join(path.name for path in examples)
    return SourceError(
        f"the names give no single order of frames: {names} {cause}. Put each series in a folder "
        "of its own, numbered in the order of time."
    )
