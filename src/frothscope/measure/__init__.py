"""Physical quantities of a clip.

Each module is one family of values, and offers the same four names:

REVISION
    Raised whenever the values change, so that older models refuse the new readings.
VOIDED_BY
    Picture flags under which the family is not measured at all.
quantities(recipe, view)
    Its columns, in order; none if the recipe leaves the family out.
measure(clip, recipe, view)
    A `Measured`. It is pure, and runs on several threads at once.
"""
