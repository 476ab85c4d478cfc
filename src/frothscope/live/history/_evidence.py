"""Short clips on disk, so that a reading can be looked at, or measured again.

An assay arrives hours after its sample. So clips are written all the time into `recent`, and those
near an assay, a label or an alarm are moved to `kept`.
"""

import logging
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from frothscope.live._config import Plant
from frothscope.live._values import to_ms

_log = logging.getLogger(__name__)

_NAME = "%Y%m%dT%H%M%SZ.mkv"
RECENT_CLIPS_S = 3 * 86400
#: Kept clips give way once they fill this share of the budget, so that new ones have room.
_KEPT_SHARE = 0.75


class Evidence:
    """The folders `<camera>/recent` and `<camera>/kept`. The files' names are the only index."""

    def __init__(self, plant: Plant) -> None:
        self._folder, self._settings = plant.folder("evidence"), plant.history
        self._lock = threading.Lock()
        self._written_s: dict[str, float] = {}
        self._alarmed: set[str] = set()
        self._keep_to_ms: dict[str, int] = {}

    def due(self, camera: str, timestamp: datetime) -> Path | None:
        """Return where the camera's clip of that time belongs, if it is wanted."""
        with self._lock:
            since_s = time.monotonic() - self._written_s.get(camera, -math.inf)
            is_alarmed = camera in self._alarmed
            is_due = is_alarmed or since_s >= self._settings.evidence_every_s
            if not (is_due and self._settings.evidence_gb):
                return None
            self._alarmed.discard(camera)
            self._written_s[camera] = time.monotonic()
            is_kept = is_alarmed or to_ms(timestamp) <= self._keep_to_ms.get(camera, 0)
        return self._folder / camera / ("kept" if is_kept else "recent") / timestamp.strftime(_NAME)

    def keep(self, camera: str, spans_ms: Sequence[tuple[int, int]]) -> None:
        """Keep the clips within the spans, also those still to come."""
        with self._lock:
            ends_ms = [self._keep_to_ms.get(camera, 0), *(end_ms for _, end_ms in spans_ms)]
            self._keep_to_ms[camera] = max(ends_ms)
        try:
            for time_s, path in _clips(self._folder / camera, "recent"):
                if any(start_ms <= time_s * 1000 <= end_ms for start_ms, end_ms in spans_ms):
                    (path.parents[1] / "kept").mkdir(exist_ok=True)
                    path.replace(path.parents[1] / "kept" / path.name)
        except OSError as error:
            _log.warning("Evidence clips of %s were not kept: %s", camera, error)

    def clips(self, camera: str) -> dict[int, Path]:
        """Return the camera's clips, by the whole second of their readings in milliseconds."""
        return {round(time_s) * 1000: path for time_s, path in _clips(self._folder / camera, "*")}

    def keep_alarm(self, camera: str, raised: datetime) -> None:
        """Keep the last clip before an alarm, and the next one that the camera gives."""
        reach_ms = round(1.5 * self._settings.evidence_every_s * 1000)
        self.keep(camera, [(to_ms(raised) - reach_ms, to_ms(raised))])
        with self._lock:
            self._alarmed.add(camera)

    def prune(self, recent_ms: int) -> None:
        """Delete the oldest clips beyond the budget, and unclaimed ones from before `recent_ms`."""
        room = self._settings.evidence_gb * 1e9
        for place, share, first_ms in (("kept", _KEPT_SHARE, 0), ("recent", 1, recent_ms)):
            limit, used = room * share, 0
            for time_s, path in sorted(_clips(self._folder, f"*/{place}"), reverse=True):
                with suppress(FileNotFoundError):
                    size = path.stat().st_size
                    if used + size > limit or time_s * 1000 < first_ms:
                        path.unlink()
                    else:
                        used += size
            room -= used

    def give_up(self, size_bytes: float) -> int:
        """Delete clips to free that much: unclaimed ones first, oldest first. Return how many."""
        count = 0
        for place in ("recent", "kept"):
            for _, path in sorted(_clips(self._folder, f"*/{place}")):
                if size_bytes <= 0:
                    return count
                with suppress(OSError):
                    size = path.stat().st_size
                    path.unlink()
                    size_bytes, count = size_bytes - size, count + 1
        return count

    def rename(self, old: str, new: str) -> None:
        for _, path in _clips(self._folder / old, "*"):
            (place := self._folder / new / path.parent.name).mkdir(parents=True, exist_ok=True)
            path.replace(place / path.name)


def _clips(folder: Path, place: str) -> list[tuple[float, Path]]:
    clips = []
    for path in folder.glob(f"{place}/*Z.mkv"):
        with suppress(ValueError):  # not one of ours
            clips.append(
                (datetime.strptime(path.name, _NAME).replace(tzinfo=UTC).timestamp(), path)
            )
    return clips
