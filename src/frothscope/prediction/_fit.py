"""Whether a model fits a way of measuring. Files, tables and live cameras all ask here."""

from collections.abc import Sequence

from frothscope.analysis import Provenance
from frothscope.core import InputError
from frothscope.labels import listed
from frothscope.models import Sensor, quantity_of

_MOST_NAMED = 15


def check_fit(sensor: Sensor, trained: Provenance, seen: Provenance) -> None:
    """Raise unless a sensor can estimate from readings that were measured as `seen` says."""
    measured, given = trained.families, seen.families
    inputs = [name for name in sensor.inputs.names if name in measured]
    if trained.changed_by_recipe(seen, inputs):
        raise InputError(
            f"The model was trained on the recipe {trained.recipe_label}, but the froth is "
            f"measured by {seen.recipe_label}. Measure the same way, or retrain the model."
        )
    lacking = [name for name in inputs if name not in given]
    has_scale = bool(trained.setup.view.mm_per_px)
    if has_scale != bool(seen.setup.view.mm_per_px) and set(lacking) & set(trained.lengths):
        unit, advice = ("millimetres", "needs a") if has_scale else ("pixels", "must have no")
        raise InputError(
            f"The model was trained on lengths in {unit}, so the view {advice} scale.",
            parameter="mm_per_px",
        )
    if sizes := trained.setup.size_conflict(seen.setup):
        raise InputError(
            f"The model was trained on pictures of another size than these: {sizes}. Give these "
            "their own scale, or name the model's size and say that they show the same scene.",
            parameter=("size_px", "same_scene"),
        )
    has_patch = bool(trained.setup.view.reference_patch)
    if has_patch != bool(seen.setup.view.reference_patch) and "colour" in map(given.get, inputs):
        kind, advice = ("corrected", "needs a") if has_patch else ("uncorrected", "must have no")
        raise InputError(
            f"The model was trained on {kind} colour, so the view {advice} reference patch.",
            parameter="view",
        )
    if lacking:
        raise InputError(
            f"The model needs {listed(_quantities(lacking), 4)}, which the recipe "
            f"{seen.recipe_label} and the view do not give."
        )
    every_s = trained.setup.every_s
    if sensor.inputs.window > 1 and every_s != seen.setup.every_s:
        period = f"every {every_s:g} s" if every_s else "per frame"
        raise InputError(
            f"The model's window counts readings taken {period}. Measure the same way.",
            parameter="every_s",
        )


def revision_doubt(sensor: Sensor, trained: Provenance, seen: Provenance) -> str:
    """Say which quantities of a fitting sensor an upgrade has changed, and what to do; or ""."""
    changed = trained.changed(seen, sensor.used_inputs)
    if not changed:
        return ""
    remedies = {
        "analyze the recordings again": seen.outdated(changed),
        "retrain the model": trained.outdated(changed) or not seen.outdated(changed),
    }
    remedy = ", and ".join(remedy for remedy, helps in remedies.items() if helps)
    return f"an upgrade changed how these are measured: {by_family(changed, trained)}; {remedy}"


def by_family(columns: Sequence[str], provenance: Provenance) -> str:
    """Name measured columns briefly, as in `colour (red_mean, green_mean and 9 more)`."""
    families = provenance.families
    groups: dict[str, list[str]] = {}
    for column in columns:
        groups.setdefault(families[column], []).append(column)
    most = max(_MOST_NAMED // len(groups), 2)
    named = {family: listed(_quantities(own), most) for family, own in groups.items()}
    return ", ".join(f if names == f else f"{f} ({names})" for f, names in named.items())


def _quantities(columns: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(quantity_of, columns)))
