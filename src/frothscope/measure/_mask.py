"""Where the froth is in a clip, from looks and from motion."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from frothscope.core import Clip, Flag, Picture, Recipe
from frothscope.imaging.motion import (
    Mask,
    Match,
    Reduced,
    enlarged,
    film_share,
    fixed_parts,
    grown,
)
from frothscope.measure._following import Step, follow, spread_over
from frothscope.measure._looks import Looks, exposure_fault, looks, moved_share, patches, share_of
from frothscope.measure._pairs import (
    Part,
    distance_between,
    match_between,
    most_unlike_ends,
    pixels,
    reduced,
)
from frothscope.measure._passing import drifting_steam, moving_object, with_whole_objects
from frothscope.measure._survey import picture_survey
from frothscope.measure._timeline import Moment, timeline

# Shares of the view.
_LEAST_FROTH = 0.2
_PASSING = 0.015
_DIRTY = 0.04
_FIXED_OBJECT = 0.1
_LEAST_GAP = 0.002
_HOLDS_BACK = 0.005
#: On churning froth, up to this much stays the same by chance, in small specks.
_FIXED_BY_CHANCE = 0.015
#: Of the detail, a faint film tints and bursts. Of a step's change, a heavy one also slows.
_FAINT_FILM, _HEAVY_FILM = 0.003, 0.025
#: Dirt with more than this share of the froth close by cuts most bubbles, and hides the rest.
_NEAR_DIRT = 0.25
#: In fewer pictures, much stays the same by chance.
_FEWEST_FOR_FIXED = 4
_FIXED_PICTURES, _FILM_STEPS = 12, 4
#: Working pixels in a step.
_CREEPING_PX = 1.0
#: Per frame, a reading of motion alone looks at every so many pictures.
_FRAMES_PER_LOOK = 5


@dataclass(frozen=True, eq=False)
class FrothMask:
    """The part of a clip that is measured. Without any `parts`, that is the whole view."""

    #: The froth in some of the pictures, by frame number. The others take the nearest one's.
    parts: dict[int, Part | None] = field(default_factory=dict)
    #: A wider mask that will do for matching, whose matches are then not made again.
    matched_within: "FrothMask | None" = None

    def pixels(self, picture: Picture, shape: tuple[int, ...] | None = None) -> Mask | None:
        """Return the pixels to measure, at `shape` or the picture's own; None for all."""
        return pixels(picture, self.part(picture), shape)

    def has_enough(self, picture: Picture) -> bool:
        """Return whether a picture shows enough froth to be measured."""
        part = self.part(picture)
        return part is None or share_of(part.pixels, reduced(picture).inside) > _LEAST_FROTH / 2

    def reduced(self, picture: Picture) -> Reduced:
        """Return the picture as motion is measured on it."""
        return reduced(picture, self.part(picture))

    def match(self, before: Picture, after: Picture) -> Match | Flag:
        """Return the froth's motion from one picture to another."""
        if self.matched_within:
            return self.matched_within.match(before, after)
        return match_between(before, after, self.part(before), self.part(after))

    def part(self, picture: Picture) -> Part | None:
        """Return the froth in a reduced picture, or None if the whole view is measured."""
        nearest = min(self.parts, key=lambda index: abs(index - picture.frame.index), default=None)
        return None if nearest is None else self.parts[nearest]


@dataclass(frozen=True, eq=False)
class Contents:
    """What a clip shows. The three masks share out the view in its judged picture."""

    mask: FrothMask
    froth: Mask
    pulp: Mask
    other: Mask
    flags: frozenset[Flag]

    @property
    def shares(self) -> tuple[float, ...]:
        """Of froth, open pulp and other things."""
        areas = [np.count_nonzero(part) for part in (self.froth, self.pulp, self.other)]
        return tuple(area / max(sum(areas), 1) for area in areas)


def contents(clip: Clip, recipe: Recipe) -> Contents:
    """Return what the clip shows. It is found once, however many measurements ask."""
    return clip.derived(_contents, recipe)


def froth_mask(clip: Clip, recipe: Recipe) -> FrothMask:
    """Return the part of the clip that the recipe measures."""
    return FrothMask() if recipe.is_whole_view else contents(clip, recipe).mask


def voiding(flags: frozenset[Flag], recipe: Recipe) -> frozenset[Flag]:
    """Return the flags that may empty values. The whole view is there however little is froth."""
    return flags - {Flag.LITTLE_FROTH, Flag.WINDOW_FILM} if recipe.is_whole_view else flags


def judged_picture(clip: Clip, recipe: Recipe) -> Picture:
    """Return the picture whose looks and quality stand for the reading's.

    Judging costs more than matching, so per-frame readings of motion alone share a recent verdict.
    """
    if len(clip.pictures) > 1 or not recipe.is_motion_alone:
        return clip.still
    return next((p for p in clip.span[::-1] if p.frame.index % _FRAMES_PER_LOOK == 0), clip.still)


def is_hidden(clip: Clip, recipe: Recipe) -> bool:
    """Return whether an object passes through the clip or fills it, by looks alone."""
    seen = looks(judged_picture(clip, recipe))
    is_filled = share_of(seen.other, seen.view) > 1 - _LEAST_FROTH
    return _has_passing_object(clip, recipe) or (is_filled and not exposure_fault(clip.still))


def _has_passing_object(clip: Clip, recipe: Recipe) -> bool:
    """Return whether something that is not froth moves through the clip."""
    first, *others = clip.derived(_first_looks, recipe).values()
    return any(moved_share(first, other) > _PASSING for other in others)


def _first_looks(clip: Clip, recipe: Recipe) -> dict[int, Looks]:
    """Return the looks of the judged picture and then of a few others, by frame number."""
    judged, intact = judged_picture(clip, recipe), _intact(clip)
    if len(clip.pictures) > 1:
        chosen = [intact[0], most_unlike_ends(intact), intact[-1]]
    elif recipe.is_motion_alone and not looks(judged).other.any():
        chosen = [p for p in intact if p.frame.index % _FRAMES_PER_LOOK == 0]
    else:  # the readings before have looked at them all
        chosen = list(intact)
    in_colour = looks(judged).needs_colour or len(clip.pictures) == 1 or recipe.is_whole_view
    return {p.frame.index: looks(p, in_colour=in_colour or p is judged) for p in (judged, *chosen)}


def _intact(clip: Clip) -> Sequence[Picture]:
    return [p for p in clip.span if Flag.DAMAGED not in p.frame.flags] or clip.span


def _contents(clip: Clip, recipe: Recipe) -> Contents:
    judged = judged_picture(clip, recipe)
    seen = looks(judged)
    nothing = np.zeros_like(seen.view)
    if fault := exposure_fault(judged):
        return Contents(FrothMask(), nothing, nothing, nothing, frozenset({fault}))
    is_passing, is_froth = _has_passing_object(clip, recipe), picture_survey(judged).is_froth()
    known = clip.derived(_first_looks, recipe)
    if is_passing:
        known = {picture.frame.index: with_whole_objects(picture) for picture in clip.span}
    # A picture of something else altogether, such as a test pattern, is measured as a whole.
    is_foreign = not (is_froth or is_passing) and seen.is_all_one_thing
    mask, run, steps = _followed(clip, recipe, {} if is_foreign else known)
    if is_froth and (moving := moving_object(run, steps)):
        is_passing = True
        known = {p.frame.index: with_whole_objects(p, moving.get(p)) for p in clip.span}
        mask, run, steps = _followed(clip, recipe, known)
    looked_at = [picture for picture in clip.span if picture.frame.index in known]
    if is_froth and not is_passing and (steam := drifting_steam(judged, looked_at, clip.span)):
        is_passing = True
        known = {p.frame.index: with_whole_objects(p, steam[p]) for p in clip.span}
        # The froth's motion shows through it.
        mask = FrothMask({index: one.froth for index, one in known.items()}, mask)
    seen = known[judged.frame.index]

    fixed = _fixed(run, steps) & seen.view if len(run) >= _FEWEST_FOR_FIXED else nothing
    unseen = fixed & ~(seen.other | seen.pulp)
    if share_of(unseen, seen.view) <= _FIXED_BY_CHANCE:
        unseen = patches(unseen, seen.view)
        fixed = fixed & (seen.other | seen.pulp | unseen)
    if unseen.any():
        fixed = grown(fixed, 5) & seen.view  # its edge is soft
    other, pulp = seen.other | fixed, seen.pulp & ~fixed
    froth = seen.view & ~(other | pulp)
    extent = _extent(froth)
    if unseen.any():
        # Matching leaves out a wall by itself, but dirt amid the froth holds it back.
        is_amid = share_of(unseen & extent, seen.view) > _HOLDS_BACK
        mask = FrothMask(_without(mask.parts, fixed, seen.view), None if is_amid else mask)

    # Parts of a slow object stay the same too.
    standing = seen.flare | (fixed & ~seen.other if is_passing else fixed | seen.islands)
    # A wall, a rim or a pipe lies beside the froth. Dirt lies within it.
    flags = _window_flags(standing & extent, froth, seen.view, _film(run, steps, mask))
    is_explained = is_passing or is_foreign or bool(flags)
    is_blocked = share_of(other, seen.view) > _FIXED_OBJECT and not is_explained
    holds = {
        Flag.PASSING_OBJECT: is_passing,
        Flag.FIXED_OBJECT: is_blocked and recipe.is_whole_view,
        Flag.LITTLE_FROTH: share_of(froth, seen.view) < _LEAST_FROTH and not is_foreign,
        Flag.NOT_FROTH: not is_froth,
    }
    return Contents(mask, froth, pulp, other, flags | {f for f, held in holds.items() if held})


def _followed(
    clip: Clip, recipe: Recipe, known: dict[int, Looks]
) -> tuple[FrothMask, Sequence[Moment], list[Step]]:
    """Follow the froth in the known looks. Velocity and stability use the same matches."""
    mask = FrothMask({index: one.froth for index, one in known.items()})
    run = max(clip.derived(timeline, mask.match).runs, key=len, default=())
    legs = follow(run, mask.match, leg_s=recipe.stability_lag_s, skip=len(clip.pictures) > 1)
    return mask, run, [step for leg in legs for step in leg]


def _window_flags(
    dirt: Mask, froth: Mask, view: Mask, film: tuple[float, float]
) -> frozenset[Flag]:
    """Return whether the window is dirty, and whether the froth can be told from the dirt."""
    is_splashed = share_of(dirt, view) > _DIRTY
    is_cut_up = is_splashed and share_of(froth & grown(dirt, 11), froth) > _NEAR_DIRT
    is_heavy = film[1] > _HEAVY_FILM
    has_film = is_heavy or film[0] > _FAINT_FILM
    holds = {
        Flag.DIRTY_WINDOW: is_splashed or has_film,
        Flag.WINDOW_FILM: has_film,
        Flag.LITTLE_FROTH: is_cut_up or is_heavy,
    }
    return frozenset(flag for flag, held in holds.items() if held)


def _fixed(run: Sequence[Moment], steps: Sequence[Step]) -> Mask:
    first = reduced(steps[0].before.picture)
    matched = [(step.found, step.duration_s) for step in steps if isinstance(step.found, Match)]
    if not matched:
        return np.zeros_like(first.inside)
    blocks = sum(found.blocks for found, _ in matched) / sum(time_s for _, time_s in matched)
    velocity = enlarged(np.asarray(blocks), matched[0][0].pitch_px, first.inside.shape)
    moments = [step.after for step in steps] if len(steps) > _FEWEST_FOR_FIXED else run[1:]
    later = [reduced(moment.picture) for moment in spread_over(moments, _FIXED_PICTURES)]
    return fixed_parts(first, later, velocity * sum(step.duration_s for step in steps))


def _film(run: Sequence[Moment], steps: Sequence[Step], mask: FrothMask) -> tuple[float, float]:
    pairs = [(step.before.picture, step.after.picture) for step in steps[::-2]]
    if len(run) > 5 and all(distance_between(*p, match=mask.match) < _CREEPING_PX for p in pairs):
        # A film shows by the square of the step, so slow froth is given the longest two.
        half = len(run) // 2
        pairs = [(run[a].picture, run[b].picture) for a, b in ((0, half - 1), (half, -1))]
    apart = [
        (mask.reduced(before), mask.reduced(after), found)
        for before, after in pairs
        if isinstance(found := mask.match(before, after), Match)
    ]
    return film_share(spread_over(apart, min(len(apart), _FILM_STEPS))) if apart[1:] else (0.0, 0.0)


def _without(parts: dict[int, Part | None], fixed: Mask, view: Mask) -> dict[int, Part | None]:
    return {i: Part((view if p is None else p.pixels) & ~fixed) for i, p in parts.items()}


def _extent(froth: Mask) -> Mask:
    """Return each piece's convex hull; or one for all, where only gaps in a cover are left."""
    outlines = cv2.findContours(froth.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    pieces = [one for one in outlines if cv2.contourArea(one) > _LEAST_GAP * froth.size]
    if len(pieces) > 2 and froth.mean() < 0.5:
        pieces = [np.concatenate(pieces)]
    filled = np.zeros(froth.shape, np.uint8)
    for piece in pieces:
        cv2.fillConvexPoly(filled, cv2.convexHull(piece), (1,))
    return filled > 0
