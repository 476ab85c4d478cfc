"""The one route from a clip to a reading."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from frothscope import descriptors, measure
from frothscope.analysis._revisions import recipe_label
from frothscope.core import INTRUDING, UNUSABLE, Clip, Flag, PathLike, Quantity, Recipe, View
from frothscope.descriptors import NSST_CNN_LENGTH, BandNetwork


@dataclass(frozen=True)
class Reading:
    """One clip's values and descriptors, in the meter's column order; NaN where not measured."""

    values: NDArray[np.float64]
    descriptors: NDArray[np.float32]
    flags: frozenset[Flag]
    #: (width, height) of the picture in whose pixels the lengths are.
    size_px: tuple[int, int] | None = None


def quantities(recipe: Recipe, view: View) -> list[Quantity]:
    """Return the named quantities of a reading, under the names of their columns."""
    return [replace(q, name=in_view_units(q.name, view)[0]) for q in _in_pixels(recipe, view)]


def descriptor_columns(recipe: Recipe) -> list[str]:
    """Return the columns of the fused descriptors: NSST-CNN, then LBP-TOP."""
    lengths = {
        "nsst_cnn": NSST_CNN_LENGTH if recipe.nsst_cnn else 0,
        "lbp_top": descriptors.lbp_top_length(recipe.lbp_top) if recipe.lbp_top else 0,
    }
    return [f"{name}_{i:04d}" for name, length in lengths.items() for i in range(length)]


def column_families(recipe: Recipe, view: View) -> dict[str, str]:
    """Return the family of each quantity and descriptor, by its column."""
    named = {
        in_view_units(quantity.name, view)[0]: name
        for name, family in measure.FAMILIES.items()
        for quantity in family.quantities(recipe, view)
    }
    return named | {column: column.rpartition("_")[0] for column in descriptor_columns(recipe)}


def length_columns(recipe: Recipe, view: View) -> dict[str, str]:
    """Return the columns that a scale converts, each with its name in the other unit."""
    names = {q.name: _in_mm(q.name) for q in _in_pixels(recipe, view)}
    pairs = [(px, mm) for px, mm in names.items() if px != mm]
    return {mm: px for px, mm in pairs} if view.mm_per_px else dict(pairs)


def band_network(recipe: Recipe, weights: PathLike | None = None) -> BandNetwork | None:
    """Return the frozen ImageNet network if the recipe needs one."""
    return BandNetwork.imagenet(weights) if recipe.nsst_cnn else None


class Meter:
    """A recipe and a view, ready to measure clips on any number of threads."""

    def __init__(self, recipe: Recipe, view: View, network: BandNetwork | None = None) -> None:
        self.recipe, self.view, self.network = recipe, view, network
        self.label = recipe_label(recipe, network)
        self.columns = [quantity.name for quantity in quantities(recipe, view)]
        self.descriptor_columns = descriptor_columns(recipe)
        self._names_px = [quantity.name for quantity in _in_pixels(recipe, view)]
        self._is_length = np.array([_in_mm(name) != name for name in self._names_px])
        self._families = [f for f in measure.FAMILIES.values() if f.quantities(recipe, view)]
        names = column_families(recipe, view)
        self._family_of = {column: measure.FAMILIES[names[column]] for column in self.columns}

    def measure(self, clip: Clip) -> Reading:
        """Measure one clip. The result depends on nothing but the clip, the recipe and the view."""
        flags = set(measure.picture_flags(clip, self.recipe))
        seen = measure.voiding(frozenset(flags), self.recipe)
        values: dict[str, float] = {}
        for family in self._families:
            if not family.VOIDED_BY & seen:
                measured = family.measure(clip, self.recipe, clip.still.view)
                values.update(measured.values)
                flags |= measured.flags
        vector = np.full(len(self.descriptor_columns), np.nan, np.float32)
        if not seen & UNUSABLE:
            flags |= self._describe(clip, vector)
        row = np.array([values.get(name, np.nan) for name in self._names_px], np.float64)
        size_px = clip.still.frame.size_px
        row[self._is_length] *= self.view.length_per_px(size_px)
        return Reading(row, vector, frozenset(flags), self.view.size_px or size_px)

    def doubted(self, flags: frozenset[Flag]) -> list[str]:
        """Return the columns whose values, where given, these flags make uncertain."""
        is_mixed = self.recipe.is_whole_view and flags & INTRUDING
        return [
            column
            for column, family in self._family_of.items()
            if is_mixed or family.DOUBTED_BY & flags
        ]

    def _describe(self, clip: Clip, vector: NDArray[np.float32]) -> set[Flag]:
        if self.recipe.nsst_cnn and self.network:
            bands = clip.still.derived(descriptors.nsst_bands, self.recipe.nsst_cnn)
            vector[:NSST_CNN_LENGTH] = self.network.describe(bands)
        if self.recipe.lbp_top:
            texture = descriptors.lbp_top_descriptor(clip, self.recipe.lbp_top)
            if texture is None:
                return {Flag.TOO_FEW_FRAMES}
            vector[-len(texture) :] = texture
        return set()


def _in_pixels(recipe: Recipe, view: View) -> list[Quantity]:
    return [q for family in measure.FAMILIES.values() for q in family.quantities(recipe, view)]


def in_view_units(name: str, view: View) -> tuple[str, float]:
    """Return a quantity's column name and the factor on its values."""
    in_mm = _in_mm(name)
    return (in_mm, view.mm_per_px) if in_mm != name and view.mm_per_px else (name, 1.0)


def _in_mm(name: str) -> str:
    return re.sub(r"_px(?=_|$)", "_mm", name)
