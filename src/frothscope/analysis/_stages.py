"""What the papers' methods make of one clip, stage by stage, for people to look at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from frothscope import descriptors, imaging, measure
from frothscope.analysis._analyze import SourceOptions
from frothscope.analysis._overlay import frame_labels, overlay
from frothscope.core import (
    Clip,
    Flag,
    Image,
    LbpTopSettings,
    NsstCnnSettings,
    Picture,
    Recipe,
    Setup,
    SourceError,
    parallel_map,
    progress_bar,
)
from frothscope.sources import Recording, cut_clips

_T = TypeVar("_T")

_MOST_CLIPS_TRIED = 5
_PORTRAIT_WIDTH_PX, _OUTLINED_WIDTH_PX = 480, 800
_POINTS, _RADII_PX = (4, 6, 8, 16), (1, 2, 3, 4)


@dataclass(frozen=True)
class Portrait:
    """One frame of a recording. Its pictures are reduced, and stand for the given widths."""

    #: The view's part of the frame.
    rgb: Image
    width_px: int
    #: The whole frame.
    outlined: Image
    frame_width_px: int
    mm_per_px: float | None
    flags: frozenset[Flag]


@dataclass(frozen=True)
class AshStages:
    """The view's part of one frame, through the ash paper's steps."""

    rgb: Image
    grey: Image
    equalised: Image
    filtered: Image
    outlined: Image
    next_rgb: Image
    mm_per_px: float | None
    #: (points, 2, 2): each matched keypoint's x and y in this frame and in the next.
    tracks_px: NDArray[np.float32]


@dataclass(frozen=True)
class ConditionStages:
    """The view's part of one frame, through the condition paper's steps."""

    rgb: Image
    #: The low band in grey, then each level's energy from fine to coarse.
    bands: NDArray[np.float32]
    patterns: NDArray
    mm_per_px: float | None


def first_clips(
    recordings: Sequence[Recording],
    setup: Setup,
    options: SourceOptions,
    work: Callable[[Clip], _T],
    step: str = "Taking pictures",
) -> dict[str, _T]:
    """Return what `work` makes of an early clip of each recording: one without flags, if any."""

    def first(recording: Recording) -> list[tuple[str, _T]]:
        chosen = None
        try:
            for cut in islice(
                cut_clips(recording.frames(fps=options.fps), setup), _MOST_CLIPS_TRIED
            ):
                chosen = chosen or cut.clip
                if not measure.picture_flags(cut.clip, setup.recipe):
                    chosen = cut.clip
                    break
        except SourceError:
            pass  # measuring has reported it
        return [(recording.name, work(chosen))] if chosen else []

    found: dict[str, _T] = {}
    show = options.progress and len(recordings) > 1
    with progress_bar(step, total=len(recordings), unit="recording", show=show) as bar:
        for result in parallel_map(first, recordings, jobs=options.jobs):
            found.update(result)
            bar.update()
    return found


def take_portraits(
    recordings: Sequence[Recording], setup: Setup, options: SourceOptions, *, most: int
) -> dict[str, Portrait]:
    """Return a frame of up to `most` readable recordings, evenly spread."""
    count = min(most, len(recordings))
    chosen = [recordings[(2 * i + 1) * len(recordings) // (2 * count)] for i in range(count)]
    return first_clips(chosen, setup, options, lambda clip: _portrait(clip, setup.recipe))


def _portrait(clip: Clip, recipe: Recipe) -> Portrait:
    picture, flags = clip.still, measure.picture_flags(clip, recipe)
    zoom = min(_PORTRAIT_WIDTH_PX / picture.shape[1], 1)
    return Portrait(
        np.asarray(cv2.resize(picture.rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)),
        picture.shape[1],
        overlay(clip, recipe, frame_labels(clip, recipe, flags), width_px=_OUTLINED_WIDTH_PX),
        picture.frame.size_px[0],
        _mm_per_px(picture),
        flags,
    )


def ash_stages(clip: Clip, recipe: Recipe) -> AshStages:
    picture = clip.still
    outlined = overlay(clip, recipe, frame_labels(clip, recipe, frozenset()))[picture.window]
    motion = None
    if clip.pictures[1:]:
        before, after = (
            (p.grey, imaging.detect_keypoints(p.grey, detector=recipe.detector, mask=p.mask))
            for p in clip.pictures[:2]
        )
        motion = imaging.keypoint_motion(*before, *after)
    return AshStages(
        picture.rgb,
        picture.grey,
        np.asarray(cv2.equalizeHist(picture.grey), np.uint8),
        imaging.enhance(picture.grey, order=recipe.fractional_order),
        outlined,
        clip.pictures[:2][-1].rgb,
        _mm_per_px(picture),
        motion.tracks_px if motion else np.empty((0, 2, 2), np.float32),
    )


def condition_stages(clip: Clip, recipe: Recipe) -> ConditionStages:
    picture, lbp = clip.still, recipe.lbp_top or LbpTopSettings()
    return ConditionStages(
        picture.rgb,
        descriptors.nsst_bands(picture, recipe.nsst_cnn or NsstCnnSettings()).mean(axis=1),
        imaging.rotation_invariant_lbp(picture.grey, points=lbp.points, radius_px=lbp.radius_px),
        _mm_per_px(picture),
    )


def lbp_top_variants(clip: Clip, recipe: Recipe) -> dict[tuple[int, int], NDArray[np.float32]]:
    """Return the clip's grey LBP-TOP by points and radius; nothing if it has too few frames."""
    variants = {}
    for points, radius_px in product(_POINTS, _RADII_PX):
        changes = {"points": points, "radius_px": radius_px, "colour": False}
        settings = (recipe.lbp_top or LbpTopSettings()).model_copy(update=changes)
        if (histograms := descriptors.lbp_top_descriptor(clip, settings)) is None:
            return {}
        variants[points, radius_px] = histograms
    return variants


def _mm_per_px(picture: Picture) -> float | None:
    return picture.view.mm_per_px and picture.view.length_per_px(picture.frame.size_px)
