"""The methods that a recipe uses, each with its revision, and the quantities that rest on them."""

import hashlib
import json
from typing import Any

from frothscope import descriptors, measure
from frothscope.core import Recipe, View
from frothscope.descriptors import BandNetwork

#: By method: a number, or for a network the digest of its weights.
Revisions = dict[str, int | str]

BAND_NETWORK = "band_network"
_BUBBLE_NETWORK = "bubble_network"
_MASK = "mask"

#: The families whose values a recipe's setting can change. One that is not listed can change all.
_CHANGED_BY_SETTING = {
    "name": (),
    "bubbles": ("bubbles",),
    "count": ("bubbles",),
    "fractional_order": ("bubbles",),
    "motion": ("motion",),
    "detector": ("motion",),
    "stability_lag_s": ("motion", "stability"),
    "nsst_cnn": ("nsst_cnn",),
    # It may lengthen the clip.
    "lbp_top": ("lbp_top", "motion", "stability", "texture"),
    # These only add or remove columns.
    "stability": (),
    "colour": (),
    "texture": (),
}


def revisions(recipe: Recipe, network: BandNetwork | None) -> Revisions:
    """Return today's revision of each method that has a part in the recipe's readings."""
    found: Revisions = {
        name: family.REVISION
        for name, family in measure.FAMILIES.items()
        if family.quantities(recipe, View())
    }
    found |= {
        name: descriptors.REVISION for name in ("nsst_cnn", "lbp_top") if getattr(recipe, name)
    }
    # Under every recipe, the bubble network decides what is not froth.
    found |= {"flags": measure.FLAGS_REVISION, _BUBBLE_NETWORK: measure.network_digest()}
    return found | ({BAND_NETWORK: network.digest} if network else {})


def revisions_behind(family: str, recipe: Recipe, known: Revisions) -> dict[str, int | str | None]:
    """Return those of the `known` revisions that a family's values rest on."""
    methods = {family}
    if family == "bubbles" and recipe.bubbles == "network":
        methods.add(_BUBBLE_NETWORK)
    if family == "nsst_cnn":
        methods.add(BAND_NETWORK)
    if _MASK in known:
        methods |= {_MASK, _BUBBLE_NETWORK}
    return {method: known.get(method) for method in methods}


def settings_behind(family: str, recipe: Recipe) -> dict[str, Any]:
    """Return the recipe's settings that a family's values rest on."""
    return {
        key: value
        for key, value in recipe.model_dump().items()
        if family in _CHANGED_BY_SETTING.get(key, (family,))
    }


def recipe_label(recipe: Recipe, network: BandNetwork | None) -> str:
    """Return `name:fingerprint`. The fingerprint covers every setting and every revision."""
    facts = {
        "settings": recipe.model_dump(exclude={"name"}),
        "revisions": revisions(recipe, network),
    }
    return f"{recipe.name}:{fingerprint(facts)}"


def fingerprint(facts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:10]
