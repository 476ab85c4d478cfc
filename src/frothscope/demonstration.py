"""The main job on simulated froth: both papers' models, trained, validated and reported."""

import json
import logging
from pathlib import Path

from frothscope import reports
from frothscope.analysis import SourceOptions, analyze, band_network, take_portraits
from frothscope.core import PRESETS, PathLike, Setup, require, write_text
from frothscope.prediction import Model
from frothscope.simulate import write_campaign, write_conditions
from frothscope.tables import write_table
from frothscope.training import train

_log = logging.getLogger(__name__)

_LEAD = (
    "Everything here is simulated, so the scores show that the methods work, "
    "not how they will do at a plant. "
    "The NRBO and PSO searches are smaller than the papers'."
)


def run_demo(folder: PathLike, *, weights: PathLike | None = None, seed: int = 0) -> Path:
    """Write recordings, readings, models, scores and one page into `folder`; return the page."""
    require("torch", extra="train", purpose="The demo")
    band_network(PRESETS["condition-paper"], weights)  # fail now if it cannot be had
    folder = Path(folder)
    _log.info("%s", _LEAD)

    _log.info("\n1 of 2. Ash from a 5 x 5 reagent campaign, by NRBO-CNN-LSTM")
    assays = write_campaign(
        folder / "campaign", seed=seed, size_px=(480, 360), duration_s=3, progress=True
    )
    ash = _train(assays, "ash", "ash-paper", "ash_pct", "nrbo-cnn-lstm", weights, seed)

    _log.info("\n2 of 2. Six working conditions, by NSST-CNN, LBP-TOP and PSO-RVFLN")
    conditions = write_conditions(folder / "conditions", seed=seed, progress=True)
    condition = _train(
        conditions, "condition", "condition-paper", "condition", "pso-rvfln", weights, seed
    )

    sections = [
        _froth("The reagent campaign", assays, 3),
        *reports.model_sections(ash),
        _froth("The six conditions", conditions, 6),
        *reports.model_sections(condition),
    ]
    write_text(folder / "demo.html", reports.page("frothscope demo", sections, lead=_LEAD))
    return folder / "demo.html"


def _train(
    sheet: Path,
    name: str,
    recipe: str,
    target: str,
    method: str,
    weights: PathLike | None,
    seed: int,
) -> Model:
    folder = sheet.parent.parent
    readings = analyze(sheet.parent, recipe=recipe, weights=weights)
    write_table(readings, folder / f"{name}-readings.parquet")
    model = train(
        readings,
        labels=sheet,
        target=target,
        method=method,
        budget="quick",
        weights=weights,
        seed=seed,
    )
    model.save(folder / f"{name}.froth")
    write_text(folder / f"{name}-validation.json", json.dumps(model.metrics(), indent=2) + "\n")
    _log.info("%s", reports.summary(model))
    return model


def _froth(title: str, sheet: Path, count: int) -> reports.PageSection:
    options = SourceOptions()
    portraits = take_portraits(options.find(sheet.parent), Setup(), options, most=count)
    return reports.PageSection(
        title,
        ["Simulated froth, with the outlines of the default recipe."],
        photos=reports.outline_figures(portraits),
    )
