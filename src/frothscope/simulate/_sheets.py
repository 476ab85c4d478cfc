"""What the simulated laboratory hands over."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from frothscope.core import atomic_path

ASSAY_NOISE_PCT = 0.08


def write_sheet(path: Path, rows: Sequence[Mapping[str, object]]) -> Path:
    with atomic_path(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
