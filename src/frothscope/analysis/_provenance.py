"""How some readings were measured, and which of their quantities compare with others'."""

import json
from collections.abc import Iterable
from typing import Self

from frothscope.analysis import _format_1
from frothscope.analysis._meter import column_families, length_columns
from frothscope.analysis._revisions import (
    BAND_NETWORK,
    Revisions,
    recipe_label,
    revisions,
    revisions_behind,
    settings_behind,
)
from frothscope.core import PRESETS, InputError, Recipe, Section, Setup
from frothscope.descriptors import BandNetwork

READINGS_FORMAT = 2


class Provenance(Section):
    """The full settings of some readings, and the revision of each method that measured them."""

    setup: Setup
    #: `name:fingerprint`, as in the readings' `recipe` column.
    recipe_label: str
    #: Empty where nothing but the fingerprint is known.
    revisions: Revisions

    @staticmethod
    def today(setup: Setup, network: BandNetwork | None = None) -> "Provenance":
        """Return the provenance of readings that are measured now."""
        return Provenance(
            setup=setup,
            recipe_label=recipe_label(setup.recipe, network),
            revisions=revisions(setup.recipe, network),
        )

    @staticmethod
    def of_format_1(setup: Setup, label: str) -> "Provenance":
        known = _format_1.revisions(setup.recipe, label)
        return Provenance(setup=setup, recipe_label=label, revisions=known)

    @staticmethod
    def of_label(label: str, setup: Setup, network: BandNetwork | None) -> "Provenance":
        """Return what a fingerprint tells of readings that have lost their `setup` column."""
        name, _, wanted = label.rpartition(":")
        digest = network.digest if network else None
        for recipe in filter(None, [setup.recipe, PRESETS.get(name), _format_1.preset(name)]):
            guess = setup.replace(recipe=recipe)
            if (today := Provenance.today(guess, network)).fingerprint == wanted:
                return today
            if _format_1.fingerprint_of(recipe, digest) == wanted:
                return Provenance.of_format_1(guess, label)
        guess = setup.replace(recipe=PRESETS.get(name, setup.recipe))
        return Provenance(setup=guess, recipe_label=label, revisions={})

    @staticmethod
    def from_cell(text: str, label: str) -> "Provenance":
        """Read a cell of the `setup` column, of any format, with the `recipe` cell beside it."""
        try:
            cell = json.loads(text)
            if (version := cell.pop("format")) > READINGS_FORMAT:
                raise InputError("These readings come from a newer frothscope. Upgrade it.")
            if version == 1:
                if isinstance(cell["recipe"], str):
                    cell["recipe"] = _format_1.preset(cell["recipe"])
                return Provenance.of_format_1(Setup(**cell), label)
            known = cell.pop("revisions")
            return Provenance(setup=Setup(**cell), recipe_label=label, revisions=known)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(f"The readings' setup column is damaged: {text!r:.60}") from None

    def to_cell(self) -> str:
        """Return the JSON text of the readings' `setup` column."""
        cell = {
            "format": READINGS_FORMAT,
            "every_s": self.setup.every_s,
            "view": self.setup.view.model_dump(exclude_defaults=True),
            "size_px": self.setup.size_px,
            "recipe": self.setup.recipe.model_dump(),
            "revisions": self.revisions,
        }
        return json.dumps(cell, separators=(",", ":"), ensure_ascii=False)

    def with_setup(self, **changes: object) -> Self:
        """Return a copy with another view or period."""
        return self.model_copy(update={"setup": self.setup.replace(**changes)})

    @property
    def fingerprint(self) -> str:
        return self.recipe_label.rpartition(":")[2]

    @property
    def families(self) -> dict[str, str]:
        """The family of each measured column."""
        return column_families(self.setup.recipe, self.setup.view)

    @property
    def lengths(self) -> dict[str, str]:
        """The columns that a scale converts, each with its name in the other unit."""
        return length_columns(self.setup.recipe, self.setup.view)

    def changed(self, other: "Provenance", columns: Iterable[str]) -> list[str]:
        """Return those of `columns` that `other` measures otherwise, for whatever cause."""
        ours, theirs = self._knowing(other), other._knowing(self)
        families = {
            family
            for family in set(self.families.values())
            if revisions_behind(family, self._recipe, ours)
            != revisions_behind(family, other._recipe, theirs)
            or settings_behind(family, self._recipe) != settings_behind(family, other._recipe)
        }
        if bool(self.setup.view.reference_patch) != bool(other.setup.view.reference_patch):
            families.add("colour")
        return self._of_families(families, other, columns)

    def changed_by_recipe(self, other: "Provenance", columns: Iterable[str]) -> list[str]:
        """Return those of `columns` that differ by a user's choice, and not by an upgrade."""
        # A preset's settings are frothscope's own, which a release may change.
        is_one_preset = self._recipe.name == other._recipe.name and self._recipe.name in PRESETS
        families = {
            family
            for family in set(self.families.values())
            if not is_one_preset
            and (
                settings_behind(family, self._recipe) != settings_behind(family, other._recipe)
                or self._recipe.is_whole_view != other._recipe.is_whole_view
            )
        }
        if self._knowing(other).get(BAND_NETWORK) != other._knowing(self).get(BAND_NETWORK):
            families.add("nsst_cnn")
        return self._of_families(families, other, columns)

    def outdated(self, columns: Iterable[str]) -> list[str]:
        """Return those of `columns` that this frothscope measures otherwise, by the same recipe."""
        today = Provenance.today(self.setup)
        own = {name: value for name, value in self.revisions.items() if name == BAND_NETWORK}
        return self.changed(today.model_copy(update={"revisions": today.revisions | own}), columns)

    @property
    def _recipe(self) -> Recipe:
        return self.setup.recipe

    def _knowing(self, other: "Provenance") -> Revisions:
        digest = other.revisions.get(BAND_NETWORK)
        return _format_1.with_network(self.revisions, self._recipe, digest)

    def _of_families(
        self, families: set[str], other: "Provenance", columns: Iterable[str]
    ) -> list[str]:
        own = self.families
        if not (self.revisions and other.revisions):  # so only the fingerprints can tell
            families = set() if self.fingerprint == other.fingerprint else set(own.values())
        return [column for column in columns if own.get(column) in families]
