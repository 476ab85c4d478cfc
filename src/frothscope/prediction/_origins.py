"""Readings that were not all measured one way, as after an upgrade or a change of view."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from frothscope.analysis import Provenance
from frothscope.core import InputError, View
from frothscope.models import Indices


@dataclass(frozen=True)
class Origins:
    """The ways in which some rows were measured, in order of appearance."""

    provenances: list[Provenance]
    of_row: Indices

    @classmethod
    def of(
        cls,
        labels: Iterable[str],
        cells: Iterable[str],
        assume: Callable[[str], Provenance] | None = None,
    ) -> "Origins":
        """Read the `recipe` and `setup` columns. `assume` speaks for a label without a setup."""
        # Not pandas, which would read each row's long text anew.
        pairs: dict[tuple[str, str], int] = {}
        numbers = (pairs.setdefault(pair, len(pairs)) for pair in zip(labels, cells, strict=True))
        of_row = np.fromiter(numbers, np.intp)
        provenances = [
            assume(label) if assume and not cell else Provenance.from_cell(cell, label)
            for label, cell in pairs
        ]
        return cls(provenances, of_row)

    def newest(self, wanted: Provenance | None = None) -> Provenance:
        """Return the way that a model of these rows is to keep: as `wanted`, or else the latest."""

        def rank(one: Provenance) -> tuple[int, ...]:
            return (
                -len(wanted.changed(one, wanted.families)) if wanted else 0,
                -len(one.outdated(one.families)),
                sum(revision for revision in one.revisions.values() if isinstance(revision, int)),
                bool(one.setup.view.mm_per_px),
            )

        return max(self.provenances, key=rank)

    def eras(self, reference: Provenance, columns: Sequence[str]) -> Indices:
        """Return 0 for rows whose `columns` are measured as in `reference`; number the rest."""
        prints = [
            one.fingerprint if reference.changed(one, columns) else "" for one in self.provenances
        ]
        return pd.factorize(np.array(["", *prints], object))[0][1:][self.of_row]

    def mixed(self) -> InputError:
        """Return the error for rows that cannot be taken together."""
        labels = ", ".join(sorted({one.recipe_label for one in self.provenances}))
        return InputError(f"The readings mix recipes ({labels}). Measure them all one way.")


def in_view(readings: pd.DataFrame, view: View) -> pd.DataFrame:
    """Return one camera's readings as of `view`, with lengths in its unit.

    Lengths in pixels take the view's scale and picture size. Those that had a scale keep their own.
    """
    readings = readings.copy()
    origins = Origins.of(readings["recipe"], readings["setup"])
    for number, old in enumerate(origins.provenances):
        rows, then = origins.of_row == number, old.setup.view
        # Colour stays corrected or uncorrected, as it was measured.
        own = view.replace(reference_patch=then.reference_patch)
        readings.loc[rows, "setup"] = old.with_setup(view=own, size_px=None).to_cell()
        if then.mm_per_px and view.mm_per_px:
            continue
        size_px = then.size_px or old.setup.size_px
        factor = (view.length_per_px(size_px) if size_px else view.mm_per_px or 1) / (
            then.mm_per_px or 1
        )
        for column, in_other_unit in old.lengths.items():
            if column in readings:
                converted = in_other_unit if then.mm_per_px or view.mm_per_px else column
                readings.loc[rows, converted] = readings.loc[rows, column] * factor
    return readings
