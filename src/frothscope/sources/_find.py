"""From the paths that a user gives to recordings."""

import glob
import logging
import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from natsort import natsorted, ns

from frothscope.core import InputError, PathLike, kind_of_file
from frothscope.sources._depth import check_bit_depth
from frothscope.sources._recording import Recording
from frothscope.sources._start import name_time_regex, parse_start
from frothscope.sources._stills import STILL_SUFFIXES, in_frame_order, is_stack
from frothscope.sources._video import VIDEO_SUFFIXES

log = logging.getLogger(__name__)

_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})

#: A recording's path, and the files that it reads.
_Found = tuple[Path, tuple[Path, ...]]


def expand_patterns(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Return existing paths, with patterns such as `*.mp4` expanded in natural order.

    A file whose own name looks like a pattern is taken as it stands.
    """
    expanded: list[Path] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not os.fspath(given):
            raise InputError("A path is empty.")
        path = Path(os.path.expanduser(given))  # noqa: PTH111, as Path's raises for "~$a.xlsx"
        if os.path.exists(path):  # noqa: PTH110, as Path's raises for an overlong name
            expanded.append(path)
        elif not re.search(r"[*?\[]", str(path)):
            raise InputError(f"{path} does not exist.")
        elif matches := _matches(path):
            expanded += matches
        else:
            raise InputError(f"Nothing matches {path}.")
    return expanded


def find_recordings(
    paths: PathLike | Iterable[PathLike],
    *,
    separate_stills: bool = False,
    start: datetime | str | None = None,
    name_time: str | None = None,
    bit_depth: int | None = None,
    root: Path | None = None,
) -> list[Recording]:
    """Return the recordings in `paths`, without decoding any.

    Parameters
    ----------
    paths : path or paths
        Videos, stills, patterns, and folders, which are searched with their subfolders.
        A folder of stills is one recording.
    separate_stills : bool
        Make each still in a folder a recording of its own.
    start : datetime or ISO 8601 text, optional
        When the recordings began.
    name_time : str, optional
        A `strptime` pattern, such as `%Y%m%d_%H%M%S`, that finds the start in each name.
    bit_depth : int, optional
        The bits that the camera fills in 16-bit pixels.
    root : path, optional
        A folder that holds them all. Each is then named by its whole path below it.
    """
    check_bit_depth(bit_depth)
    start = parse_start(start)
    if name_time is not None:
        name_time_regex(name_time)
    given = expand_patterns(paths)
    found: dict[Path, _Found] = {}
    for path in given:
        if path.is_dir():
            here = list(_in_folder(_absolute(path), separate_stills, set()))
        elif len(given) == 1 and (kind := _other_kind(path)):
            raise InputError(f"{path.name} is {kind}, not a video or a still that can be measured.")
        else:
            # A shell expands `tests/*` to the label sheet and the thumbnails as well.
            stray = len(given) > 1 and _is_stray(path)
            here = [] if stray else [(_absolute(path), (_absolute(path),))]
        if not here and len(given) > 1:
            log.warning("Passed over %s: it holds no video or still.", path)
        for item in here:
            found.setdefault(item[0].resolve(), item)
    if not found:
        raise InputError(
            f"No video or still was found in {', '.join(map(str, given[:3])) or '[]'}."
        )
    names = _names([path for path, _ in found.values()], root)
    return [
        Recording(name, path, files, start, name_time, bit_depth)
        for name, (path, files) in zip(names, found.values(), strict=True)
    ]


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100, so that a link keeps its own name


def _matches(pattern: Path) -> list[Path]:
    folder = next((p for p in pattern.parents if os.path.isdir(p)), Path())  # noqa: PTH112
    rest = str(pattern.relative_to(folder))
    # As on Windows, `*.mp4` takes A.MP4 too.
    rest = re.sub(r"(?<=\.)\w+$", lambda m: "".join(f"[{c}{c.swapcase()}]" for c in m[0]), rest)
    names = glob.glob(rest, root_dir=folder, recursive=True)  # noqa: PTH207, to skip hidden files
    return _in_order(folder / name for name in names)


def _in_order(paths: Iterable[Path]) -> list[Path]:
    return natsorted(sorted(paths), alg=ns.PATH | ns.IGNORECASE)


def _is_stray(path: Path) -> bool:
    is_note = path.name.startswith(("._", "~$")) or path.suffix.lower() in (".txt", ".ini")
    return is_note or bool(_other_kind(path))


def _other_kind(path: Path) -> str | None:
    is_recording = path.suffix.lower() in VIDEO_SUFFIXES | STILL_SUFFIXES
    return None if is_recording else kind_of_file(path)


def _in_folder(folder: Path, separate_stills: bool, seen: set[Path]) -> Iterator[_Found]:
    if folder.resolve() in seen:  # a link back up the tree
        return
    seen.add(folder.resolve())
    try:
        entries = _in_order(
            p for p in folder.iterdir() if p.name[0] != "." and p.name not in _SYSTEM_FOLDERS
        )
        folders = [p for p in entries if p.is_dir()]
    except OSError as error:
        log.warning("Passed over %s: %s.", folder, error.strerror)
        return
    files = [p for p in entries if not p.is_dir()] if folders else entries
    videos = [p for p in files if p.suffix.lower() in VIDEO_SUFFIXES or is_stack(p)]
    stills = [p for p in files if p.suffix.lower() in STILL_SUFFIXES]
    below = [item for p in folders for item in _in_folder(p, separate_stills, seen)]
    yield from ((p, (p,)) for p in videos)
    if videos or (below and len(stills) == 1 and not separate_stills):
        if (count := len(set(stills) - set(videos))) > max(len(videos), 1):
            log.warning("Passed over %d stills beside the videos in %s.", count, folder)
    elif separate_stills:
        yield from ((p, (p,)) for p in stills)
    elif stills:
        yield folder, in_frame_order(stills)
    yield from below


def _names(paths: list[Path], root: Path | None) -> list[str]:
    """Return file names, with as many folders in front as tell namesakes apart."""
    namesakes: dict[str, list[Path]] = {}
    for path in paths:
        namesakes.setdefault(path.name.casefold(), []).append(path)
    names: dict[Path, str] = {}
    for group in namesakes.values():
        for depth in range(1, max(len(p.parts) for p in group) + 1):
            tails = [Path(*p.parts[-depth:]).as_posix() for p in group]
            if len(set(tails)) == len(group):
                break
        names.update(zip(group, tails, strict=True))
    if root:
        names |= {p: p.relative_to(root).as_posix() for p in paths if p != root}
    # Bytes that are not UTF-8, as from a foreign archive, could not be written to a table.
    return [os.fsencode(names[p]).decode(errors="backslashreplace") for p in paths]
