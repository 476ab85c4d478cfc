"""Every awkward file against the truth in its manifest."""

import csv
from itertools import pairwise

import numpy as np
import pytest

from frothscope.core import Flag
from frothscope.sources import find_recordings

BROKEN_STEP = {Flag.DROPPED_FRAMES, Flag.CLOCK_JUMP, Flag.DAMAGED}
AFTER_GAPS = {Flag.DROPPED_FRAMES: [3, 6, 9, 12, 15, 16, 19, 22]}
# Where two transport streams are joined, their packet counters break as if data were lost.
FLAGGED = {
    "vfr_dropped.mp4": AFTER_GAPS,
    "vfr_dropped.mkv": AFTER_GAPS,
    "vfr_dropped.avi": AFTER_GAPS,
    "interlaced_tff.mp4": {Flag.INTERLACED: list(range(40))},
    "resolution_change.ts": {Flag.SIZE_CHANGED: [20], Flag.DAMAGED: [18, 19]},
    "clock_reset.ts": {Flag.CLOCK_JUMP: [20], Flag.DAMAGED: [18, 19]},
    "packet_loss.ts": {Flag.DAMAGED: list(range(9, 20))},
}
CAUSES = {"truncated_nomoov.mp4": "index", "audio_only.mp4": "no video", "empty.mp4": "empty"}


@pytest.fixture(scope="module")
def cases(awkward_folder, read_recording):
    with (awkward_folder / "manifest.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) >= 46
    paths = [awkward_folder / row["file"] for row in rows]
    read = [read_recording(path, fps=25 if path.is_dir() else None) for path in paths]
    return [(row, *result) for row, result in zip(rows, read, strict=True)]


@pytest.fixture(scope="module")
def readable(cases):
    return [(row, frames) for row, frames, _ in cases if row["expected"] != "error"]


def best_whole_shift(before, after):
    def mismatch(shift):
        moved = np.roll(before, shift[::-1], (0, 1))
        return np.abs(moved.astype(int) - after)[6:-6, 6:-6].mean()

    return min(((x, y) for x in range(-5, 6) for y in range(-3, 4)), key=mismatch)


def test_outcomes(cases):
    for row, frames, error in cases:
        assert len(frames) == int(row["frames"]), row["file"]
        cause = {"error": CAUSES.get(row["file"]), "partial": "cut short"}.get(row["expected"])
        assert cause in error if cause else error is None, row["file"]


def test_sizes_and_times(readable):
    for row, frames in readable:
        size = (int(row["width"]), int(row["height"]))
        for index, frame in enumerate(frames):
            assert (frame.index, frame.size_px) == (index, size), row["file"]
            assert frame.to_luma().shape == frame.to_rgb().shape[:2] == size[::-1], row["file"]
        assert frames[0].time_us == 0
        assert frames[-1].time_us == round(float(row["span_s"]) * 1e6), row["file"]


def test_colour(readable):
    for row, frames in readable:
        if "untagged" not in row["file"]:
            mean = np.mean([frame.to_rgb().mean((0, 1)) for frame in frames], 0)
            truth = [float(row[f"mean_{channel}"]) for channel in "rgb"]
            assert mean == pytest.approx(truth, abs=1.2), row["file"]


def test_flags(readable):
    for row, frames in readable:
        found = {flag: [f.index for f in frames if flag in f.flags] for flag in Flag}
        assert {k: v for k, v in found.items() if v} == FLAGGED.get(row["file"], {}), row["file"]


def test_motion(readable):
    for row, frames in readable:
        if row["file"] in ("duplicated.mp4", "interlaced_tff.mp4"):  # one row up swaps fields
            frames = frames[::2]
        pairs = [(a, b) for a, b in pairwise(frames) if not (a.flags | b.flags) & BROKEN_STEP]
        for before, after in (pairs[0], pairs[-1]):
            step_s = (after.time_us - before.time_us) / 1e6
            truth = (float(row["vx_px_s"]) * step_s, float(row["vy_px_s"]) * step_s)
            for pixels in (lambda f: f.to_luma(), lambda f: f.to_rgb()[..., 1]):
                shift = best_whole_shift(pixels(before), pixels(after))
                assert shift == pytest.approx(truth), row["file"]


def test_the_folder_holds_exactly_the_cases(awkward_folder, cases):
    names = [recording.name for recording in find_recordings(awkward_folder)]
    assert sorted(names) == sorted(row["file"] for row, _, _ in cases)
