"""What one picture shows, by its looks alone: froth, open pulp, or something else."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from frothscope.core import Flag, Image, Picture
from frothscope.imaging.motion import Floats, Mask, grown, local_mean, quantile, shrink_mask
from frothscope.imaging.segmentation import PixelClass, Survey
from frothscope.measure._pairs import Part, reduced
from frothscope.measure._survey import picture_survey

#: Of the view. A smaller patch is more often the network's slip than a thing.
_LEAST_PATCH_SHARE = 0.005
_SURE = 0.8
#: As a share of the brightness.
_STRANGE_TINT = 0.35
_NEXT_TO_NONE = 0.05
_DARK_LEVEL, _DARK_SHARE = 20, 0.9
WHITE_LEVEL, _BURNT_OUT_SHARE = 245, 0.5
#: Of the side of a square with the view's area. The widest real highlights have about half of it.
_FLARE_RADIUS = 0.13
_FLARE_MISSED = 0.1
#: Of a flare's radius. So far round it, the froth is paled and its highlights are clipped.
_HALO = 0.5


@dataclass(frozen=True, eq=False)
class Looks:
    """Brightness and masks, at the size at which motion is measured. All lie within `view`."""

    smooth: Floats
    view: Mask
    pulp: Mask
    other: Mask
    #: The chance that each pixel is neither froth nor pulp.
    chance_other: Floats
    #: The part of `other` that is burnt out by a lamp's or the sun's reflection.
    flare: Mask
    #: Whether something was told from the froth by its true colour alone.
    needs_colour: bool
    #: None if all of the view is froth.
    froth: Part | None

    @property
    def islands(self) -> Mask:
        """The sure other things that froth surrounds."""
        outside = np.pad(self.other | self.pulp | ~self.view, 1, constant_values=True)
        pieces = cv2.connectedComponents(outside.view(np.uint8))[1]
        return self.other & (self.chance_other > _SURE) & (pieces != pieces[0, 0])[1:-1, 1:-1]

    @property
    def is_all_one_thing(self) -> bool:
        """Whether the view shows next to no froth, and is no bare pulp either."""
        other, pulp = share_of(self.other, self.view), share_of(self.pulp, self.view)
        return 1 - other - pulp < _NEXT_TO_NONE and other > pulp


def looks(picture: Picture, *, in_colour: bool = True) -> Looks:
    """Return the picture's looks. Converting it to colour costs more than all the rest."""
    return picture.derived(_looks, in_colour)


def exposure_fault(picture: Picture) -> Flag | None:
    """Return whether the view is too dark or too bright to show anything."""
    levels = sampled_levels(picture)
    if np.mean(levels <= _DARK_LEVEL) > _DARK_SHARE:
        return Flag.DARK
    return Flag.BURNT_OUT if np.mean(levels >= WHITE_LEVEL) > _BURNT_OUT_SHARE else None


def sampled_levels(picture: Picture) -> Image:
    """Return an even sample of the view's grey levels."""
    grey, mask = picture.grey, picture.mask
    step = max(1, math.isqrt(grey.size // 20_000))
    return grey[::step, ::step] if mask is None else grey[::step, ::step][mask[::step, ::step]]


def share_of(part: Mask, whole: Mask) -> float:
    """Return the area of one mask over that of another."""
    return int(np.count_nonzero(part)) / max(int(np.count_nonzero(whole)), 1)


def moved_share(one: Looks, another: Looks) -> float:
    """Return the share of the view that is surely a thing in one picture, and not in the other."""
    if not (one.other.any() or another.other.any()):
        return 0.0
    moved = np.zeros(one.view.shape, bool)
    for here, there in ((one, another), (another, one)):
        moved |= (
            here.other & (here.chance_other > _SURE) & ~grown(there.chance_other > 1 - _SURE, 3)
        )
    # Where little changes, as in the shade past a lip, it is only the network that wavers.
    change = local_mean(cv2.absdiff(one.smooth, another.smooth), 9)
    moved &= change > quantile(change[::4, ::4], 0.5) / 2
    return share_of(moved, one.view)


def _looks(picture: Picture, in_colour: bool) -> Looks:
    shape = reduced(picture).smooth.shape
    view = shrink_mask(picture.mask, shape, margin_px=0)
    survey = picture_survey(picture) if in_colour else Survey(picture.luma, mask=picture.mask)
    chances = survey.chances()
    pulp, other = (cv2.resize(chances[k], shape[::-1]) for k in (PixelClass.PULP, PixelClass.OTHER))
    plain = view & (pulp + other < 0.5)
    strange = patches(_strange_colour(picture, plain) & plain, view) if in_colour else False
    flare = _flare(picture, plain, view) if in_colour else np.zeros_like(view)
    # A flare's rim wavers as the froth moves under it, and must not pass for a moving object.
    other = np.maximum(other, np.maximum(strange, flare * np.float32((0.5 + _SURE) / 2)))
    rest = patches(view & (pulp + other > 0.5), view)
    froth = Part(view & ~rest) if rest.any() else None
    return Looks(
        reduced(picture).smooth,
        view,
        rest & (pulp > other),
        rest & (pulp <= other),
        other,
        flare,
        bool(np.any(strange | flare)),
        froth,
    )


def _strange_colour(picture: Picture, froth: Mask) -> Mask:
    """Return the pixels whose colour is none of the froth's. The network sees grey only."""
    small = cv2.resize(picture.rgb, froth.shape[::-1], interpolation=cv2.INTER_NEAREST)
    red, green, blue = cv2.split(cv2.blur(small, (3, 3)).astype(np.float32))
    # Dark pixels have little but noise for a colour.
    tints = (red - green + 1j * ((red + green) / 2 - blue)) / ((red + green + blue) / 3 + 40)
    energy = reduced(picture).energy[::4, ::4][froth[::4, ::4]]
    if not energy.size:
        return froth
    detailed = tints[::4, ::4][froth[::4, ::4]][energy >= quantile(energy, 0.7)]
    usual = complex(quantile(detailed.real, 0.5), quantile(detailed.imag, 0.5))
    # Froth runs from white, in its highlights, to deeper than its usual tint.
    depths = ((tints * usual.conjugate()).real / (abs(usual) ** 2 + 1e-6)).clip(0, 2)
    return np.asarray(abs(tints - depths * usual) > _STRANGE_TINT)


def _flare(picture: Picture, froth: Mask, view: Mask) -> Mask:
    """Return a burnt-out patch that the network takes for a giant's highlight, with its halo."""
    grey = cv2.resize(picture.grey, view.shape[::-1], interpolation=cv2.INTER_NEAREST)
    white, least_px = view & (grey >= WHITE_LEVEL), _FLARE_RADIUS * np.count_nonzero(view) ** 0.5
    if np.count_nonzero(white) < math.pi * least_px**2:
        return np.zeros_like(view)
    depths = cv2.distanceTransform(np.pad(white, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    from_core = cv2.distanceTransform((depths <= least_px).view(np.uint8), cv2.DIST_L2, 5)
    patch = from_core < least_px
    if share_of(patch & froth, patch) <= _FLARE_MISSED:  # a white object, which has no halo
        return np.zeros_like(view)
    return view & (from_core < least_px + _HALO * depths.max())


def patches(mask: Mask, view: Mask) -> Mask:
    """Return the mask without its small pieces."""
    least_px = _LEAST_PATCH_SHARE * np.count_nonzero(view)
    if np.count_nonzero(mask) < least_px:
        return np.zeros_like(mask)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask & (stats[:, cv2.CC_STAT_AREA] >= least_px).take(np.asarray(labels, np.int32))
