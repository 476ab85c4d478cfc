"""Cutting a stream of frames into the clips that readings measure."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from frothscope.core import Clip, Flag, Frame, Pause, Picture, Recipe, Setup, SourceError

# Containers round their timestamps, so a frame meant for 1.0 s may say 0.9996 s.
_ROUNDING_US = 600
# A file's stated length may include sound that outlasts its pictures.
_END_MARGIN_US = 700_000
# With less, a frozen camera cannot be told from a slow one whose frames are repeated.
_FEWEST_FRAMES, _SHORTEST_SPAN_S = 3, 0.2
#: How long into its period a spoilt clip's stand-in is looked for.
_SEARCH_US = 5_000_000
_SURROUNDINGS_US = 500_000


@dataclass(frozen=True)
class Cut:
    """A clip, with the faults that the file showed since the clip before."""

    clip: Clip
    file_flags: frozenset[Flag]


@dataclass(frozen=True)
class ClipNeed:
    """The least that a recipe must see."""

    frames: int
    span_us: int

    @classmethod
    def of(cls, recipe: Recipe) -> "ClipNeed":
        frames = _FEWEST_FRAMES
        span_s = max(_SHORTEST_SPAN_S, recipe.stability_lag_s if recipe.stability else 0.0)
        if lbp := recipe.lbp_top:
            frames = lbp.frames
            span_s = max(span_s, (lbp.frames - 1) * (lbp.spacing_s or 0))
        return cls(frames, round(span_s * 1e6))

    def met_by(self, pictures: Sequence[Picture]) -> bool:
        if len(pictures) < self.frames:
            return False
        first_us, last_us = pictures[0].frame.time_us, pictures[-1].frame.time_us
        return (
            first_us is None or last_us is None or last_us - first_us + _ROUNDING_US >= self.span_us
        )


def cut_clips(
    frames: Iterable[Frame],
    setup: Setup,
    pause: Pause | None = None,
    *,
    is_spoilt: Callable[[Clip], bool] | None = None,
    late_s: float = 0.0,
) -> Iterator[Cut]:
    """Yield one clip for each period that holds a frame.

    A clip starts with its period and lasts `recipe.clip_s`, or longer if the recipe needs more
    frames, but never beyond the period. Frames without a time are each a period of their own.
    If the source fails, the clip in hand is still yielded before the error passes on.
    `pause`, which the source shares, is set to the time between clips. `late_s` says that the
    frames begin so late in their period.

    If a clip `is_spoilt`, the period's next one that is not stands in for it, so that a scraper in
    step with the period does not spoil every reading. Those are as short as the recipe allows, to
    fit between two strokes.
    """
    cuts = _cuts(frames, setup, pause, is_spoilt, late_s)
    return _surrounded(cuts) if setup.every_s is None and setup.recipe.is_whole_view else cuts


def _surrounded(cuts: Iterator[Cut]) -> Iterator[Cut]:
    """Give each frame's clip the half second that it lies in, from the frame before that on."""
    waiting: deque[Cut] = deque()
    before: list[Picture] = []

    def released() -> Iterator[Cut]:
        # Pictures of its own, or it would keep all that is derived from each frame in memory.
        pictures = before + [Picture(cut.clip.still.frame, cut.clip.still.view) for cut in waiting]
        surroundings = Clip(tuple(pictures))
        before[:] = pictures[-1:]
        while waiting:
            cut = waiting.popleft()
            yield replace(cut, clip=replace(cut.clip, surroundings=surroundings))

    stretch = None
    try:
        for cut in cuts:
            time_us = cut.clip.still.frame.time_us
            now = None if time_us is None else (time_us + _ROUNDING_US) // _SURROUNDINGS_US
            if now is None or now != stretch:
                yield from released()
            stretch = now
            waiting.append(cut)
    except SourceError:
        yield from released()
        raise
    yield from released()


def _cuts(
    frames: Iterable[Frame],
    setup: Setup,
    pause: Pause | None,
    is_spoilt: Callable[[Clip], bool] | None,
    late_s: float,
) -> Iterator[Cut]:
    need = ClipNeed.of(setup.recipe)
    every_us = round(setup.every_s * 1e6) if setup.every_s else None
    clip_us = round((late_s + setup.recipe.clip_s) * 1e6)
    recent: deque[Picture] = deque()
    earlier: tuple[Picture, ...] = ()
    own: list[Picture] = []
    flags: set[Flag] = set()
    spoilt: Clip | None = None
    period = None

    def finish(*, may_search: bool = False) -> Iterator[Cut]:
        nonlocal spoilt
        if not (own or spoilt):
            return
        lead: list[Picture] = []
        for picture in reversed(() if spoilt else earlier):
            if need.met_by(lead + own):
                break
            lead.insert(0, picture)
        clip = Clip(tuple(own), tuple(lead))
        own.clear()
        if is_spoilt and (may_search or spoilt) and (not need.met_by(clip.span) or is_spoilt(clip)):
            clip = spoilt = spoilt or clip
            if may_search:
                return
        cut, spoilt = Cut(clip, frozenset(flags)), None
        flags.clear()
        yield cut

    def finish_if_full(now: int, offset_us: int) -> Iterator[Cut]:
        """Finish the clip if a frame so far into its period is not needed."""
        if not (every_us and clip_us <= offset_us < every_us and need.met_by(own)):
            return
        yield from finish(may_search=offset_us + need.span_us < min(every_us, clip_us + _SEARCH_US))
        next_us = (now + 1) * every_us
        # A short last period makes up its clip from the frames before it.
        if pause and not (spoilt or 0 < pause.end_us - next_us < need.span_us + _END_MARGIN_US):
            pause.until_us = next_us

    try:
        for frame in frames:
            picture = Picture(frame, setup.view)
            if every_us is None or frame.time_us is None:
                now, offset_us = frame.index, 0
            else:
                now, offset_us = divmod(frame.time_us + _ROUNDING_US, every_us)
            yield from finish_if_full(now, offset_us) if now == period else finish()
            if recent and frame.index > recent[-1].frame.index + 1:
                recent.clear()
            if now != period:
                period, earlier = now, tuple(recent)
                own.append(picture)
            elif own or spoilt:
                own.append(picture)
            # Damage between clips spoils no reading.
            flags |= frame.flags if own else frame.flags - {Flag.DAMAGED}
            recent.append(picture)
            while need.met_by(list(recent)[1:]):
                recent.popleft()
            # The next frame need not be decoded to learn that it comes too late.
            yield from finish_if_full(now, offset_us + _least_step_us(own))
    except SourceError:
        yield from finish()
        raise
    yield from finish()


def _least_step_us(pictures: Sequence[Picture]) -> int:
    times_us = [picture.frame.time_us or 0 for picture in pictures]
    return min((later - earlier for earlier, later in pairwise(times_us)), default=0)
