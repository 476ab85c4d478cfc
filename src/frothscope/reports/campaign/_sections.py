"""The parts of a campaign's page."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from frothscope.analysis import Portrait
from frothscope.campaigns import RANKING_CONFIDENCE, Campaign
from frothscope.labels import listed
from frothscope.reports._canvas import NARROW_IN, WIDE_IN, Illustration, plot
from frothscope.reports._marks import Colouring
from frothscope.reports._pages import PageSection
from frothscope.reports._readings_figures import headline_columns, size_figures, trend_figures
from frothscope.reports._words import digits, title
from frothscope.reports.campaign import _figures as drawn
from frothscope.reports.campaign._gallery import gallery

_CLOSE_UPS = 4
_PER_SHEET = 20


def campaign_sections(campaign: Campaign, portraits: Mapping[str, Portrait]) -> list[PageSection]:
    roles, rows = campaign.roles, campaign.rows
    colouring = _by_recording(campaign)
    responses = [
        plot(
            f"{title(assay, campaign.sheet)} against the doses.",
            partial(drawn.against_doses, campaign=campaign, assay=assay, dose=dose),
            name=f"{assay} by {dose}",
        )
        for assay in roles.assays
        for dose in roles.doses
    ]
    sections = [
        _tests(campaign),
        PageSection("The froth of each test", illustrations=gallery(campaign, portraits)),
        *(_against(campaign, name, _CLOSE_UPS) for name in (*roles.assays, *roles.classes)),
        PageSection("Assays against doses", illustrations=responses),
        *(_against(campaign, name, 0) for name in roles.doses),
        PageSection("Through a test", illustrations=trend_figures(rows, colouring)),
        PageSection("Size distributions", illustrations=_sizes(campaign)),
    ]
    return [section for section in sections if section.text or section.illustrations]


def _tests(campaign: Campaign) -> PageSection:
    roles, about = campaign.roles, campaign.about
    quantities = [
        name for name in headline_columns(campaign.rows.table) if name in campaign.medians
    ]
    labels = campaign.labels[[*roles.doses, *roles.assays, *roles.classes]]
    headings = [title(name, campaign.sheet) for name in (*labels, *quantities)]
    grid = [["Test", *headings, "Readings", "Flags"]]
    for sample, own in about.iterrows():
        cells = [
            "-" if pd.isna(x) else x if isinstance(x, str) else f"{x:.6g}"
            for x in labels.loc[sample]
        ]
        medians = map(digits, campaign.medians.loc[sample, quantities])
        grid.append([own["name"], *cells, *medians, str(own["readings"]), own["flags"]])
    taken = [
        f"{what}: {', '.join(names) or 'none'}."
        for what, names in (("Doses", roles.doses), ("Results", roles.assays + roles.classes))
    ]
    text = (
        f"{len(about)} samples of {campaign.sheet.name}, with the medians of their usable readings."
    )
    return PageSection("Tests", [" ".join([text, *taken])], grid=grid, notes=campaign.notes)


def _against(campaign: Campaign, column: str, close_ups: int) -> PageSection:
    """Every quantity against one column of the sheet, the closest first."""
    ranking, name = campaign.rankings[column], title(column, campaign.sheet)
    heading = f"The froth against {name}"
    if ranking.empty:
        return PageSection(heading, ["Too few tests differ in it to rank the quantities."])
    clear = [title(quantity) for quantity in ranking.index[ranking["beyond_chance"]]]
    verdict = (
        f"{len(clear)} of {len(ranking)} quantities {'go' if clear[1:] else 'goes'} with {name} "
        f"beyond chance: {listed(clear, 4)}."
        if clear
        else f"None of the {len(ranking)} quantities goes with {name} beyond chance."
    )
    allowing = f"allowing for {ranking['tests'].max()} tests and {len(ranking)} quantities"
    if column in campaign.roles.classes:
        method = (
            f"The share of each quantity's ranks that the classes explain, "
            f"tested at 5 %, {allowing}."
        )
    else:
        method = (
            f"Spearman's rank correlation. All the intervals hold together with "
            f"{100 * RANKING_CONFIDENCE:.0f} % probability, {allowing}."
        )
    shared: dict[str, Any] = {"campaign": campaign, "column": column}
    figures = [
        Illustration(
            f"{column} ranking",
            f"The quantities, ranked against {name}. {method}",
            partial(drawn.ranking, ranking=ranking, name=name),
            (WIDE_IN if len(ranking) > 14 else NARROW_IN, 1.2 + 0.19 * drawn.ranking_rows(ranking)),
        )
    ]
    figures += [
        plot(
            f"{title(quantity)} against {name}, one point for each test.",
            partial(drawn.close_up, quantity=quantity, **shared),
            name=f"{column} and {quantity}",
            height_in=3.6,
        )
        for quantity in ranking.index[:close_ups]
    ]
    sheets = -(-len(ranking) // _PER_SHEET)
    size = -(-len(ranking) // sheets // 4) * 4 if sheets > 1 else _PER_SHEET
    for number, start in enumerate(range(0, len(ranking), size), 1):
        quantities = list(ranking.index[start : start + size])
        figures.append(
            Illustration(
                f"{column} all quantities {number}",
                f"Quantities {start + 1} to {start + len(quantities)} of the ranking, "
                f"against {name}.",
                partial(drawn.small_multiples, quantities=quantities, **shared),
                (WIDE_IN, 0.5 + 1.6 * -(-len(quantities) // 4)),
            )
        )
    caution = "A quantity that goes with a column need not cause it, nor follow from it."
    return PageSection(heading, [caution], (verdict, True), illustrations=figures)


def _sizes(campaign: Campaign) -> list[Illustration]:
    column, firsts = campaign.roles.first, ~campaign.about["name"].duplicated()
    names = campaign.about["name"][firsts]
    colouring = Colouring(
        title(column, campaign.sheet), campaign.labels[column][firsts].set_axis(names)
    )
    return size_figures(campaign.medians[firsts].set_axis(names), colouring)


def _by_recording(campaign: Campaign) -> Colouring | None:
    """Colour each recording by its first result, if it has just one."""
    roles, sources = campaign.roles, campaign.about["source"]
    column = roles.first
    name, values = title(column, campaign.sheet), campaign.labels[column]
    if not campaign.samples.named:
        return None
    if not sources.duplicated().any():
        return Colouring(name, values.set_axis(sources))
    if column in roles.classes:
        return None
    return Colouring(f"{name}, mean of the samples", values.groupby(sources).mean())
