"""The two papers' own figures and tables, on the user's recordings."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from frothscope.analysis import (
    AshStages,
    ConditionStages,
    SourceOptions,
    ash_stages,
    condition_stages,
    first_clips,
)
from frothscope.campaigns import Campaign, ConditionStudy, study_conditions, usable_values
from frothscope.core import Setup
from frothscope.prediction import Rows
from frothscope.reports._canvas import MUTED, WIDE_IN, Illustration, panels, plot
from frothscope.reports._marks import scale_bar, show_froth
from frothscope.reports._pages import PageSection
from frothscope.reports._readings_figures import ranges
from frothscope.reports._words import shortened, title
from frothscope.sources import Recording
from frothscope.training import froth_inputs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_SHOWN = 6
_MOST_MATCHES = 40
_MOST_TESTS, _MOST_QUANTITIES = 80, 15
_YELLOW = "#ffd600"


def paper_sections(
    rows: Rows,
    recordings: Sequence[Recording],
    setup: Setup,
    options: SourceOptions,
    campaign: Campaign | None,
) -> list[PageSection]:
    """Return the figures of each paper whose methods the recipe uses."""
    recipe, sections = setup.recipe, []
    if recipe.bubbles == "watershed":
        middle = recordings[len(recordings) // 2 :][:1]
        stages = first_clips(middle, setup, options, partial(ash_stages, recipe=recipe))
        figures = [f for name, own in stages.items() for f in _ash_figures(name, own, setup)]
        sections.append(
            PageSection("The ash paper's steps", illustrations=figures + _by_test(rows, setup))
        )
    if recipe.lbp_top or recipe.nsst_cnn:
        names = _examples(recordings, campaign)
        chosen = [recording for recording in recordings if recording.name in names]
        found = first_clips(chosen, setup, options, partial(condition_stages, recipe=recipe))
        figures = _condition_figures({names[n]: found[n] for n in names if n in found})
        sections.append(PageSection("The condition paper's steps", illustrations=figures))
        if campaign and campaign.roles.classes:
            sections.append(_study_section(study_conditions(campaign, recordings, setup, options)))
    return [section for section in sections if section.illustrations or section.text]


def _ash_figures(source: str, stages: AshStages, setup: Setup) -> list[Illustration]:
    shape = min(stages.grey.shape[0] / stages.grey.shape[1], 1.3)
    count = len(stages.tracks_px)
    figures = [
        Illustration(
            "equalisation and filter",
            f"Equalisation and the fractional minimum filter, with their histograms, on {source}.",
            partial(_enhancement, stages=stages),
            (WIDE_IN, 3 * shape + 2),
        ),
        Illustration(
            "watershed",
            f"The watershed's outlines on {source}.",
            partial(_watershed, stages=stages),
            (WIDE_IN, 4.7 * shape + 0.3),
        ),
    ]
    if count:
        caption = (
            f"Keypoints ({setup.recipe.detector.upper()}) matched between consecutive frames of "
            f"{source}. {count} agree on one motion, and {min(count, _MOST_MATCHES)} are drawn."
        )
        draw = partial(_matches, stages=stages)
        figures.append(
            Illustration("matched keypoints", caption, draw, (WIDE_IN, 4.7 * shape + 0.3))
        )
    return figures


def _enhancement(figure: "Figure", stages: AshStages) -> pd.DataFrame:
    steps = {
        "(a) Grey": stages.grey,
        "(b) Equalised": stages.equalised,
        "(c) Filtered": stages.filtered,
    }
    grid = figure.subplots(2, 3, height_ratios=[figure.get_figheight() - 2, 1.2])
    shares: dict[str, Any] = {"grey_level": np.arange(256)}
    for (upper, lower), (name, image) in zip(grid.T, steps.items(), strict=True):
        show_froth(upper, image, image.shape[1], vmin=0, vmax=255)
        scale_bar(upper, stages.mm_per_px)
        upper.set_title(name, loc="left")
        share = shares[f"{name[4:].lower()}_pct"] = (
            100 * np.bincount(image.ravel(), minlength=256) / image.size
        )
        lower.stairs(share, np.arange(257) - 0.5, fill=True, color="#52606d")
        lower.set(xlabel="Grey level", ylabel="Pixels (%)", xlim=(-3, 258))
    return pd.DataFrame(shares)


def _watershed(figure: "Figure", stages: AshStages) -> None:
    steps = {"(a) Frame": stages.rgb, "(b) Watershed": stages.outlined}
    for axes, (name, image) in zip(panels(figure, 2, 2), steps.items(), strict=True):
        show_froth(axes, image, stages.grey.shape[1])
        scale_bar(axes, stages.mm_per_px)
        axes.set_title(name, loc="left")


def _matches(figure: "Figure", stages: AshStages) -> pd.DataFrame:
    from matplotlib.patches import ConnectionPatch

    tracks, pair = stages.tracks_px, panels(figure, 2, 2)
    shown = tracks[np.linspace(0, len(tracks) - 1, min(len(tracks), _MOST_MATCHES)).astype(int)]
    frames = {"(a) Frame": stages.rgb, "(b) Next frame": stages.next_rgb}
    for side, (axes, (name, image)) in enumerate(zip(pair, frames.items(), strict=True)):
        show_froth(axes, image, stages.grey.shape[1])
        axes.autoscale(False)
        x, y = shown[:, side].T
        axes.scatter(x, y, s=22, facecolors="none", edgecolors=_YELLOW, linewidths=0.9)
        scale_bar(axes, stages.mm_per_px)
        axes.set_title(name, loc="left")
    for start, end in shown:
        ends = start, end, pair[0].transData, pair[1].transData
        line = ConnectionPatch(*ends, color=_YELLOW, linewidth=0.4, alpha=0.8, in_layout=False)
        figure.add_artist(line)
    return pd.DataFrame(tracks.reshape(-1, 4), columns=["x_px", "y_px", "next_x_px", "next_y_px"])


def _by_test(rows: Rows, setup: Setup) -> list[Illustration]:
    names = list(froth_inputs(rows.table, setup, as_ash_paper=True, is_class=False))[
        :_MOST_QUANTITIES
    ]
    if rows.sources is None or not names or not 1 < len(set(rows.sources)) <= _MOST_TESTS:
        return []
    values = usable_values(rows, names).set_axis(rows.sources)

    def draw(figure: "Figure") -> pd.DataFrame:
        numbers = []
        for axes, name in zip(panels(figure, len(names), 3), names, strict=True):
            spread = ranges(axes, values=values[name], most_names=13)
            axes.set_title(title(name), loc="left", fontsize=8.5)
            axes.set_ylabel("")
            axes.tick_params("y", labelsize=7.5)
            numbers.append(spread.assign(quantity=name))
        figure.supxlabel("Test", fontsize=9.5)
        return pd.concat(numbers)

    caption = "The paper's quantities by test: the median, and the middle 80 % of the readings."
    return [
        Illustration(
            "quantities by test", caption, draw, (WIDE_IN, 0.3 + 1.7 * -(-len(names) // 3))
        )
    ]


def _examples(recordings: Sequence[Recording], campaign: Campaign | None) -> dict[str, str]:
    """Return a few recordings, one of each class if there are classes, and what to call them."""
    names = [recording.name for recording in recordings]
    if campaign and campaign.roles.classes and campaign.samples.how == "name":
        classes = campaign.labels[campaign.roles.classes[0]].set_axis(campaign.about["source"])
        firsts = classes[classes.index.isin(names)].dropna().drop_duplicates().sort_values()
        return firsts.iloc[:_MOST_SHOWN].to_dict()
    return {name: name for name in names[:: max(len(names) // 3, 1)][:3]}


def _condition_figures(examples: dict[str, ConditionStages]) -> list[Illustration]:
    if not examples:
        return []
    height, width = next(iter(examples.values())).rgb.shape[:2]
    shape, count = min(height / width, 1.2), len(examples)

    def bands(figure: "Figure") -> None:
        headings = ["Frame", "Low band", "Fine detail", "Middle detail", "Coarse detail"]
        # One scale down each column, so that a loss of focus shows.
        ends: Any = np.percentile(
            [own.bands for own in examples.values()], [0.5, 99.5], axis=(0, 2, 3)
        )
        grid = figure.subplots(count, 5, squeeze=False)
        for row, (name, stages) in zip(grid, examples.items(), strict=True):
            show_froth(row[0], stages.rgb, stages.rgb.shape[1])
            scale_bar(row[0], stages.mm_per_px, size_pt=6)
            row[0].set_ylabel(shortened(name, 16))
            for axes, band, (low, high) in zip(row[1:], stages.bands, ends.T, strict=True):
                show_froth(
                    axes, band, width, vmin=low, vmax=high, extent=row[0].images[0].get_extent()
                )
        for axes, heading in zip(grid[0], headings, strict=True):
            axes.set_title(heading)

    def patterns(figure: "Figure") -> None:
        for axes, (name, stages) in zip(panels(figure, count, 3), examples.items(), strict=True):
            # The codes are names, not amounts, so each gets an equal step of grey.
            steps = np.unique(stages.patterns, return_inverse=True)[1].reshape(
                stages.patterns.shape
            )
            show_froth(axes, steps, stages.patterns.shape[1])
            scale_bar(axes, stages.mm_per_px)
            axes.set_title(shortened(name), loc="left")

    return [
        Illustration(
            "nsst bands",
            "The shearlet transform (NSST): the low band, and the energy of its three levels.",
            bands,
            (WIDE_IN, 0.3 + (1.8 * shape + 0.08) * count),
        ),
        Illustration(
            "lbp pictures",
            "Rotation-invariant local binary patterns of the same frames.",
            patterns,
            (WIDE_IN, (3.1 * shape + 0.3) * -(-count // 3)),
        ),
    ]


def _study_section(study: ConditionStudy | None) -> PageSection:
    heading = "The condition paper's sweeps and ablation"
    if study is None:
        return PageSection(heading, ["These need at least eight recordings, of two classes."])
    text = (
        f"Accuracy on {study.samples} samples, each named while its recording was held out. One "
        f"sample is {100 / study.samples:.1f} points, so small differences are chance, and the "
        "best of many settings flatters itself. Recordings that look alike may stand on both "
        f"sides. Always naming the commonest class gives {study.commonest:.1f} %."
    )
    grid = [["Inputs", *study.ablation.columns]]
    grid += [[str(part), *(f"{x:.1f} %" for x in row)] for part, row in study.ablation.iterrows()]
    sweeps = {
        "neurons and activation": (study.neurons, "Hidden neurons", "Activation", "all inputs"),
        "points and radius": (study.patterns, "Radius R (px)", "Points P", "grey LBP-TOP alone"),
    }
    figures = [
        plot(
            f"The sweep over {name}: an RVFLN on {inputs}.",
            partial(_sweep, accuracies=accuracies, along=along, by=by, floor=study.commonest),
            name=f"sweep of {name}",
        )
        for name, (accuracies, along, by, inputs) in sweeps.items()
        if not accuracies.empty
    ]
    notes = [
        "The sweep over P and R needs the recordings, each with one label."
    ] * study.patterns.empty
    return PageSection(heading, [text], grid=grid, illustrations=figures, notes=notes)


def _sweep(
    axes: "Axes", accuracies: pd.DataFrame, along: str, by: str, floor: float
) -> pd.DataFrame:
    # Open marks of different sizes stay visible where the lines coincide.
    for (name, line), mark, size in zip(accuracies.items(), "osD^", (9, 7, 4.5, 3), strict=True):
        axes.plot(line, marker=mark, markersize=size, mfc="none", linewidth=1, label=str(name))
    if accuracies.min(axis=None) < floor + 10:
        axes.axhline(floor, color=MUTED, linestyle=":", label="commonest class")
    axes.locator_params("x", integer=True)
    axes.set(xlabel=along, ylabel="Held-out accuracy (%)")
    axes.set_ylim(min(axes.get_ylim()[0], 88), 101.5)
    axes.legend(title=by, loc="upper left", bbox_to_anchor=(1, 1))
    return accuracies.add_prefix(f"{by} ").reset_index(names=along)
