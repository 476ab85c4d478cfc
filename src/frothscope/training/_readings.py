"""Which way of measuring a new model keeps, where its readings have several."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from frothscope.analysis import Provenance
from frothscope.core import PRESETS, InputError, Recipe, Setup
from frothscope.descriptors import BandNetwork
from frothscope.prediction import Origins, Rows, by_family

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingReadings:
    """Readings in one unit of length, and the way of measuring that their model is to keep."""

    rows: Rows
    origins: Origins
    provenance: Provenance

    def notes(self, inputs: Sequence[str]) -> list[str]:
        if not (self.provenance.revisions and (outdated := self.provenance.outdated(inputs))):
            return []
        return [
            f"An upgrade changed how these are measured: {by_family(outdated, self.provenance)}. "
            "From video, the estimates will be uncertain. To mend that, give the recordings too."
        ]


def training_readings(
    rows: Rows,
    setup: Setup,
    network_for: Callable[[Recipe], BandNetwork | None],
    *,
    recipe: Recipe | None,
    wanted: Provenance | None,
) -> TrainingReadings:
    """Check that readings can train one model.

    `setup` and `network_for` speak for readings whose `setup` column was deleted. `recipe` is the
    one that the user named. With `wanted`, readings of any other recipe count as an earlier way.
    """

    def assume(label: str) -> Provenance:
        guess = recipe or PRESETS.get(label.rpartition(":")[0], setup.recipe)
        return Provenance.of_label(label, setup.replace(recipe=guess), network_for(guess))

    origins = rows.origins(assume)
    kept = origins.newest(wanted)
    if not wanted and any(
        kept.changed_by_recipe(one, kept.families) for one in origins.provenances
    ):
        raise origins.mixed()
    own = kept.setup.recipe
    is_its_preset = recipe and recipe == PRESETS.get(own.name)  # which a release may change
    if recipe and not is_its_preset and recipe.replace(name=own.name) != own:
        raise InputError(
            f"The readings were measured by the recipe {own.name}, not {recipe.name}. "
            "Name no recipe, or give the recordings.",
            parameter="recipe",
        )
    views = [one.setup.view for one in origins.provenances]
    for one in origins.provenances:
        if sizes := kept.setup.size_conflict(one.setup):
            raise InputError(
                f"The readings mix pictures of {sizes}, whose pixels do not compare. Give each "
                "size its own scale, or name one size and say that all show the same scene.",
                parameter=("size_px", "same_scene"),
            )
    if not wanted and len({bool(view.reference_patch) for view in views}) > 1:
        raise InputError("The readings mix corrected and uncorrected colour. Measure them one way.")
    if len(set(views)) > 1:
        _log.warning("The readings have several views. The model keeps one for new recordings.")
    is_scaled = np.array([bool(view.mm_per_px) for view in views])[origins.of_row]
    if is_scaled.any() and not is_scaled.all():
        # A camera that was given its scale later saw the same picture before.
        sources = rows.table.text("source")
        if not set(sources[~is_scaled]) <= set(sources[is_scaled]):
            raise InputError("The readings mix millimetres and pixels. Give every view a scale.")
        rows = rows.in_view(kept.setup.sized(kept.setup.view))
    return TrainingReadings(rows, origins, kept)
