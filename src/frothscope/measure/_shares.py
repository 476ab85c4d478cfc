"""How much of the view is froth. This family's revision is that of the mask."""

from frothscope.core import Clip, Flag, Measured, Quantity, Recipe, View
from frothscope.measure._mask import contents

REVISION = 1
VOIDED_BY = frozenset({Flag.DARK, Flag.BURNT_OUT, Flag.OBSCURED, Flag.DAMAGED})
DOUBTED_BY: frozenset[Flag] = frozenset()

# Whatever covers the froth changes all three, so no model uses them.
_QUANTITIES = (
    Quantity(
        "froth_pct",
        "Froth in view",
        "Share of the view that is froth. Everything else is measured inside it.",
        model_input=False,
    ),
    Quantity(
        "open_pulp_pct",
        "Open pulp",
        "Share of the view where the pulp lies bare. It grows as a cell empties.",
        model_input=False,
    ),
    Quantity(
        "other_pct",
        "Other things in view",
        "Share of the view taken by a wall, the lip, a scraper or dirt.",
        model_input=False,
    ),
)


def quantities(recipe: Recipe, view: View) -> tuple[Quantity, ...]:
    """Return the columns of the shares."""
    return () if recipe.is_whole_view else _QUANTITIES


def measure(clip: Clip, recipe: Recipe, view: View) -> Measured:
    """Share out the view in the clip's still."""
    shares = zip(_QUANTITIES, contents(clip, recipe).shares, strict=True)
    return Measured({quantity.name: 100 * share for quantity, share in shares})
