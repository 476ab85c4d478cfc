"""The main job on simulated froth: both papers' models, and then the doses to use."""

import json
import logging
from pathlib import Path

from frothscope import reports
from frothscope.advice import advise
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

    _log.info("\n1 of 3. Ash from a 5 x 5 reagent campaign, by NRBO-CNN-LSTM")
    assays = write_campaign(
        folder / "campaign", seed=seed, size_px=(480, 360), duration_s=3, progress=True
    )
    ash = _train(assays, "ash", "ash-paper", "ash_pct", "nrbo-cnn-lstm", weights, seed)
    search = _without_search(ash, assays, seed)

    _log.info("\n2 of 3. Six working conditions, by NSST-CNN, LBP-TOP and PSO-RVFLN")
    conditions = write_conditions(folder / "conditions", seed=seed, progress=True)
    condition = _train(
        conditions, "condition", "condition-paper", "condition", "pso-rvfln", weights, seed
    )

    _log.info("\n3 of 3. The doses for the highest yield at 8 % ash or less")
    doses = advise(assays, vary="frother_ul,collector_ul", maximise="yield_pct", limit="ash_pct<=8")
    write_table(doses.table, folder / "doses.csv")

    sections = [
        _froth("The reagent campaign", assays, 3),
        *reports.model_sections(ash),
        search,
        _froth("The six conditions", conditions, 6),
        *reports.model_sections(condition),
        *reversed(reports.dose_sections(doses)),
    ]
    origin = [f"Files: the folders campaign and conditions, simulated with the seed {seed}."]
    html = reports.page("frothscope demo", sections, lead=_LEAD, origin=origin)
    write_text(folder / "demo.html", html)
    _log.info("%s", reports.dose_summary(doses))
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


def _without_search(searched: Model, sheet: Path, seed: int) -> reports.PageSection:
    """Score the same network on the same folds, with the setting from which NRBO starts."""
    readings = sheet.parent.parent / "ash-readings.parquet"
    plain = train(
        readings, labels=sheet, target="ash_pct", method="cnn-lstm", budget="quick", seed=seed
    )
    tuned, untuned = (model.record.validation["rmse"] for model in (searched, plain))
    text = (
        f"The held-out RMSE is {tuned:.3f} with NRBO, and {untuned:.3f} without it. "
        "With so few tests, a small difference may be chance."
    )
    _log.info("%s", text)
    return reports.PageSection("Does the search help?", [text])


def _froth(title: str, sheet: Path, count: int) -> reports.PageSection:
    options = SourceOptions()
    portraits = take_portraits(options.find(sheet.parent), Setup(), options, most=count)
    return reports.PageSection(
        title,
        ["Simulated froth, with the outlines of the default recipe."],
        photos=reports.outline_figures(portraits),
    )
