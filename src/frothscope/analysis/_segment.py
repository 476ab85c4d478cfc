"""Recordings to label images, overlays and a table of bubbles."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from frothscope import measure
from frothscope.analysis._analyze import SourceOptions, Sources
from frothscope.analysis._meter import in_view_units
from frothscope.analysis._overlay import encoded, frame_labels, overlay, size_faults
from frothscope.core import (
    Clip,
    Flag,
    InputError,
    PathLike,
    Recipe,
    Setup,
    View,
    atomic_path,
    check_writable,
    load_recipe,
)
from frothscope.sources import Recording
from frothscope.tables import write_table

_log = logging.getLogger(__name__)


def segment(
    sources: Sources,
    output: PathLike,
    *,
    view: View | None = None,
    recipe: Recipe | PathLike = "default",
    every_s: float | None = None,
    fps: float | None = None,
    start: datetime | None = None,
    name_time: str | None = None,
    bit_depth: int | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Outline the bubbles in every frame, or in one frame every `every_s`.

    Writes 16-bit label images into the folder `output`, pictures with outlines into its
    `overlays`, and `bubbles.csv`. Each still stands alone. The other arguments are as in `analyze`.

    Returns
    -------
    DataFrame
        The rows of `bubbles.csv`, with `attrs["failures"]` as in `analyze`.
    """
    setup = Setup(recipe=load_recipe(recipe), view=view or View(), every_s=every_s)
    if setup.recipe.bubbles == "none":
        raise InputError(f"The recipe {setup.recipe.name} finds no bubbles.")
    options = SourceOptions(fps, start, name_time, jobs, progress, bit_depth=bit_depth)
    recordings = options.find(sources, separate_stills=True)
    folder, stems = Path(output), _stems(recordings)
    check_writable(folder / "bubbles.csv")
    _refuse_overwrites(recordings, stems, folder)

    def work(recording: Recording, clip: Clip) -> tuple[pd.DataFrame, frozenset[Flag]]:
        picture = clip.still
        # A frozen video's bubbles are still there to outline.
        flags = measure.picture_flags(clip, setup.recipe) - {Flag.FROZEN}
        if setup.recipe.bubbles == "network":
            flags -= {Flag.BURNT_OUT}  # it outlines only those whose seams show through the glare
        labels = frame_labels(clip, setup.recipe, flags)
        if labels.max() > np.iinfo(np.uint16).max:
            raise InputError(
                f"{recording.name} has more bubbles than 16 bits can number. Measure less of it.",
                parameter="region",
            )
        name = stems[recording.name] + ("" if recording.is_still else f"_{picture.frame.index:06d}")
        for path, image in (
            (folder, labels.astype(np.uint16)),
            (folder / "overlays", overlay(clip, setup.recipe, labels)),
        ):
            with atomic_path(path / f"{name}.png") as scratch:
                scratch.write_bytes(encoded(image, ".png"))
        sizes = measure.sizes_of(labels[picture.window], clip, setup.recipe)
        columns = {
            "source": recording.name,
            "frame": picture.frame.index,
            "label": sizes.labels,
            "x_px": sizes.x_px + picture.window[1].start,
            "y_px": sizes.y_px + picture.window[0].start,
            "cut_by_border": ~sizes.whole,
        }
        lengths = {
            "diameter_px": 2 * np.sqrt(sizes.areas_px2 / np.pi),
            "enclosing_diameter_px": sizes.enclosing_diameters_px,
        }
        for length, values in lengths.items():
            column, factor = in_view_units(length, picture.view)
            columns[column] = values * factor
        shapes = {
            "circularity": sizes.circularities,
            "elongation": sizes.elongations,
            "weight": sizes.number_weights,
        }
        return pd.DataFrame(columns | shapes).round(4), size_faults(clip, setup.recipe, flags)

    schedule = options.schedule(recordings, setup)
    visits = list(schedule.visit(work, "Outlining"))
    for (source, flag), count in Counter(
        (v.source, flag) for v in visits for flag in v.result[1]
    ).items():
        found = "too few" if flag in (Flag.FINE_FROTH, Flag.FEW_BUBBLES) else "no"
        _log.warning("%s: %s bubbles in %d frames, flagged %s.", source, found, count, flag)
    bubbles = pd.concat([visit.result[0] for visit in visits], ignore_index=True)
    write_table(bubbles, folder / "bubbles.csv")
    bubbles.attrs["failures"] = dict(schedule.failures)
    return bubbles


def _stems(recordings: Sequence[Recording]) -> dict[str, str]:
    """Return each recording's name for its label images; a suffix stays where it alone differs."""
    names = {
        r.name: "/".join(
            p for p in PurePosixPath(r.name.replace(":/", "/")).parts if p not in ("/", "..")
        )
        for r in recordings
    }
    stems = {name: str(PurePosixPath(path).with_suffix("")) for name, path in names.items()}
    counts = Counter(stem.lower() for stem in stems.values())
    return {
        name: stem if counts[stem.lower()] == 1 else names[name] for name, stem in stems.items()
    }


def _refuse_overwrites(
    recordings: Sequence[Recording], stems: dict[str, str], folder: Path
) -> None:
    written = {
        str((place / stem).resolve()).lower()
        for stem in stems.values()
        for place in (folder, folder / "overlays")
    }
    for file in (Path(file) for recording in recordings for file in recording.files):
        stem = str(file.resolve().with_suffix("")).lower()
        if file.suffix.lower() == ".png" and {stem, re.sub(r"_\d{6,}$", "", stem)} & written:
            raise InputError(
                f"A label image would replace the input {file}. Choose another folder."
            )
