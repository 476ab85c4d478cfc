"""What format 1 left unsaid: its presets, defaults and revisions. None of this may change."""

from typing import Any

from frothscope.analysis._revisions import BAND_NETWORK, Revisions, fingerprint
from frothscope.core import Recipe

_DEFAULTS: dict[str, Any] = {
    "clip_s": 0.5,
    "bubbles": "network",
    "count": "segments",
    "fractional_order": 0.2,
    "motion": "flow",
    "detector": "orb",
    "stability": True,
    "stability_lag_s": 0.2,
    "colour": "full",
    "texture": True,
    "lbp_top": None,
    "nsst_cnn": None,
}
_TABLE_DEFAULTS: dict[str, dict[str, Any]] = {
    "lbp_top": {
        "points": 8,
        "radius_px": 3,
        "colour": True,
        "rotation_invariant": True,
        "frames": 9,
        "spacing_s": None,
    },
    "nsst_cnn": {"size_px": 224, "even_exposure": True},
}
_PAPERS = {"stability": False, "colour": "paper", "texture": False}
_PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "ash-paper": _PAPERS | {"bubbles": "watershed", "count": "sobel", "motion": "keypoints"},
    "condition-paper": _PAPERS | {"bubbles": "none", "motion": "none"} | _TABLE_DEFAULTS,
}
_BUBBLE_NETWORK = "d364fbbeb841"
#: The band network shows only in the fingerprint, which therefore stands in for its digest.
_UNNAMED = "as in "


def preset(name: str) -> Recipe | None:
    """Return the recipe that a preset's name stood for."""
    return Recipe(name=name, **_DEFAULTS | _PRESETS[name]) if name in _PRESETS else None


def revisions(recipe: Recipe, label: str) -> Revisions:
    """Return the revisions of readings that bear a label of format 1."""
    tables = [name for name in _TABLE_DEFAULTS if getattr(recipe, name)]
    found: Revisions = dict.fromkeys([*_families(recipe), *tables, "flags"], 1)
    found["bubble_network"] = _BUBBLE_NETWORK
    if recipe.nsst_cnn:
        found[BAND_NETWORK] = _UNNAMED + label.rpartition(":")[2]
    return found


def with_network(known: Revisions, recipe: Recipe, digest: int | str | None) -> Revisions:
    """Return `known` with the band network's digest, if that is the one left unnamed."""
    if digest and known.get(BAND_NETWORK) == _UNNAMED + fingerprint_of(recipe, str(digest)):
        return known | {BAND_NETWORK: digest}
    return known


def fingerprint_of(recipe: Recipe, network_digest: str | None) -> str:
    """Return the fingerprint that format 1 gave to a recipe."""
    settings = _unlike(recipe.model_dump(), _DEFAULTS)
    tables = {
        k: _unlike(settings[k], usual) for k, usual in _TABLE_DEFAULTS.items() if k in settings
    }
    facts = {
        "settings": settings | tables,
        "revisions": dict.fromkeys(_families(recipe), 1),
        "descriptors": 1 if tables else None,
        "network": network_digest,
    }
    return fingerprint(facts)


def _unlike(settings: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key, usual in defaults.items() if settings[key] != usual}


def _families(recipe: Recipe) -> list[str]:
    is_measured = {
        "bubbles": recipe.bubbles != "none" or recipe.count == "sobel",
        "motion": recipe.motion != "none",
        "stability": recipe.stability,
        "colour": recipe.colour != "none",
        "texture": recipe.texture,
        "quality": True,
    }
    return [family for family, holds in is_measured.items() if holds]
