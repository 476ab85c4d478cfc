"""Self-contained pages, and their figures as files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from frothscope.core import PathLike, atomic_path, progress_bar, refuse_overwrite
from frothscope.reports._canvas import Illustration
from frothscope.reports._summary import ScoreRow
from frothscope.tables import write_table

_T = TypeVar("_T")
#: So few figures are drawn before a progress bar could be read.
_FEW = 20


@dataclass(frozen=True)
class PageSection:
    """One part of a page, shown in the order of these fields."""

    title: str
    text: Sequence[str] = ()
    #: A sentence to see first, and whether it is good news.
    verdict: tuple[str, bool] | None = None
    scores: tuple[list[str], list[ScoreRow]] | None = None
    #: A table's headings, then its rows.
    grid: list[list[str]] = field(default_factory=list)
    photos: Sequence[Illustration] = ()
    illustrations: Sequence[Illustration] = ()
    notes: Sequence[str] = ()

    def as_json(self) -> dict[str, Any]:
        """Return the section with its figures drawn, for the browser app."""
        drawn = {
            kind: [{"caption": f.caption, "uri": f.uri, "is_wide": f.is_wide} for f in figures]
            for kind, figures in (("photos", self.photos), ("illustrations", self.illustrations))
        }
        scores = (self.scores[0], [asdict(row) for row in self.scores[1]]) if self.scores else None
        return vars(self) | drawn | {"scores": scores}


def page(
    title: str, sections: Sequence[PageSection], *, lead: str = "", origin: Sequence[str] = ()
) -> str:
    """Return the HTML of a page. `origin` says, line by line, what it was made from."""
    templates = Environment(
        loader=PackageLoader("frothscope.reports"), autoescape=True, undefined=StrictUndefined
    )
    figures = [f for section in sections for f in (*section.photos, *section.illustrations)]
    for figure in _counted(figures, "Drawing"):
        figure.uri  # noqa: B018
    template = templates.get_template("page.html")
    return template.render(title=title, lead=lead, origin=origin, sections=sections)


def write_figures(
    sections: Sequence[PageSection], folder: PathLike, *, inputs: Iterable[PathLike] = ()
) -> None:
    """Write each figure as SVG and PNG, with its numbers and each table as CSV, and the captions.

    None of them may replace one of `inputs`.
    """
    uses: Counter[str] = Counter()

    def stem(name: str) -> str:
        plain = re.sub(r"\W+", "-", name.lower()).strip("-")[:60] or "figure"
        uses[plain] += 1
        return plain if uses[plain] == 1 else f"{plain}.{uses[plain]}"

    figures = {stem(f.name): f for s in sections for f in (*s.photos, *s.illustrations)}
    tables = {stem(f"table {s.title}"): table for s in sections for table in _tables(s)}
    captions = {"figure": list(figures), "caption": [f.caption for f in figures.values()]}
    tables[stem("captions")] = pd.DataFrame(captions)
    inputs = list(inputs)
    for name in (*figures, *tables):
        for suffix in ("svg", "png", "csv"):
            refuse_overwrite(Path(folder, f"{name}.{suffix}"), inputs)
    for name, figure in _counted(list(figures.items()), "Writing figures"):
        contents, numbers = figure.rendered(["png", "svg"])
        for suffix, content in zip(("png", "svg"), contents, strict=True):
            with atomic_path(Path(folder, f"{name}.{suffix}")) as scratch:
                scratch.write_bytes(content)
        if numbers is not None:
            tables[name] = numbers
    for name, table in tables.items():
        write_table(table, Path(folder, f"{name}.csv"))


def _counted(figures: Sequence[_T], step: str) -> Iterator[_T]:
    with progress_bar(step, total=len(figures), unit="figure", show=len(figures) > _FEW) as bar:
        for figure in figures:
            yield figure
            bar.update()


def _tables(section: PageSection) -> list[pd.DataFrame]:
    grids = [section.grid] if section.grid else []
    if section.scores:
        headings, rows = section.scores
        grids.append([["method", *headings], *([row.name, *row.cells] for row in rows)])
    return [pd.DataFrame(grid[1:], columns=grid[0]) for grid in grids]
