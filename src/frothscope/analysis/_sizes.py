"""Refusing a view that is not meant for the recordings' size of picture, before any work."""

from collections.abc import Sequence
from contextlib import closing, suppress

from frothscope.core import InputError, SourceError, View, parallel_map
from frothscope.sources import Recording


def check_sizes(
    recordings: Sequence[Recording], view: View, *, fps: float | None, jobs: int | None
) -> None:
    """Raise if the view is for another size, or has one scale for several sizes."""
    if not (view.size_px or (recordings[1:] and (view.mm_per_px or view.same_scene))):
        return
    # Headers tell the sizes apart, but only a frame is upright, with square pixels.
    kinds = dict(zip(parallel_map(_pixel_count, recordings, jobs=jobs), recordings, strict=True))
    kinds.pop(0, None)
    if view.size_px:
        kinds.pop(view.size_px[0] * view.size_px[1], None)
    elif len(kinds) < 2:
        return
    sizes = {size: one.name for one in kinds.values() if (size := _first_size_px(one, fps))}
    for size_px, name in sizes.items():
        try:
            view.fitted(size_px)
        except SourceError as error:
            raise InputError(f"{name}: {error.message}", parameter=error.parameters) from None
    if not view.size_px and len(sizes) > 1:
        told = " and ".join(f"{name} is {w} x {h}" for (w, h), name in list(sizes.items())[:2])
        raise InputError(
            f"One view cannot be right for pictures of several sizes: {told}. Measure each size "
            "with its own scale, or name the view's size and say that all show the same scene.",
            parameter=("size_px", "same_scene"),
        )


def _pixel_count(recording: Recording) -> int:
    with suppress(SourceError):  # measuring meets the same fault, and tells it
        return recording.probe().frame_pixels
    return 0


def _first_size_px(recording: Recording, fps: float | None) -> tuple[int, int] | None:
    with suppress(SourceError), closing(recording.frames(fps=fps)) as frames:  # type: ignore[type-var]
        return next((frame.size_px for frame in frames), None)
    return None
