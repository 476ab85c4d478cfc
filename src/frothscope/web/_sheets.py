"""How a page asks for a sheet to be read."""

from frothscope.core import Section


class SheetAnswers(Section):
    """The answers to what a sheet leaves ambiguous."""

    sheet: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    shifts: str | None = None
    day_starts: str | None = None
