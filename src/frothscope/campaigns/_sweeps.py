"""The condition paper's experiments on a user's own clips, each scored on held-out recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from frothscope import estimators
from frothscope.analysis import SourceOptions, descriptor_columns, first_clips, lbp_top_variants
from frothscope.campaigns._campaign import Campaign
from frothscope.core import Setup, progress_bar
from frothscope.models import Floats, Indices, mean_by, quantity_of
from frothscope.sources import Recording

_NEURONS = (25, 50, 100, 200, 300, 400, 500)
_PARTS = {"NSST-CNN": {"nsst_cnn"}, "LBP-TOP": {"lbp_top"}, "both": {"nsst_cnn", "lbp_top"}}
_FOLDS = 5
_FEWEST_RECORDINGS = 8
#: Further readings of one sample add time, and little else.
_MOST_READINGS = 4


@dataclass(frozen=True)
class ConditionStudy:
    """Accuracies in per cent."""

    samples: int
    #: Of always naming the commonest class.
    commonest: float
    #: By inputs and classifier.
    ablation: pd.DataFrame
    #: By neurons and activation.
    neurons: pd.DataFrame
    #: By LBP-TOP's radius and points. It needs the recordings, and is empty without them.
    patterns: pd.DataFrame


@dataclass(frozen=True)
class _Clips:
    inputs: Floats
    classes: Indices
    samples: Indices
    recordings: Indices

    def accuracy(self, classifier: Callable[..., Any], **settings: Any) -> float:
        """Return the per cent of samples that are named rightly while held out."""
        votes = np.zeros((len(self.inputs), self.classes.max() + 1))
        for train, test in estimators.split(
            estimators.SplitRules(self.recordings, self.classes), folds=_FOLDS, seed=0
        ):
            fitted = classifier(random_state=0, **settings)
            fitted.fit(self.inputs[train], self.classes[train], groups=self.recordings[train])
            votes[np.ix_(test, fitted.classes_)] = fitted.layer_(self.inputs[test])
        samples, firsts = np.unique(self.samples, return_index=True, return_inverse=True)[:0:-1]
        return 100 * np.mean(mean_by(samples, votes).argmax(axis=1) == self.classes[firsts])


def study_conditions(
    campaign: Campaign, recordings: Sequence[Recording], setup: Setup, options: SourceOptions
) -> ConditionStudy | None:
    """Run the sweeps and the ablation on the campaign's first class; None with too few clips."""
    rows, names = campaign.rows, descriptor_columns(setup.recipe)
    if rows.sources is None or not all(map(rows.table.has, names)):
        return None
    inputs, samples = rows.table.number_block(names), campaign.samples.of_row
    classes = pd.factorize(campaign.labels[campaign.roles.classes[0]].reindex(samples))[0]
    known = np.flatnonzero((classes >= 0) & np.isfinite(inputs).all(axis=1))
    known = known[_spread_over_samples(samples[known])]
    sources = rows.sources[known]
    if len(set(sources)) < _FEWEST_RECORDINGS or len(set(classes[known])) < 2:
        return None

    def clips(values: Floats, among: Any = slice(None)) -> _Clips:
        chosen = known[among]
        return _Clips(values, classes[chosen], samples[chosen], pd.factorize(sources[among])[0])

    plain, tuned = estimators.RVFLNClassifier, estimators.PSORVFLNClassifier
    trials: dict[tuple[str, Any, Any], tuple[_Clips, Any, dict[str, Any]]] = {}
    families = np.array([quantity_of(name) for name in names])
    for part, wanted in _PARTS.items():
        if wanted <= set(families):
            own = clips(inputs[known][:, np.isin(families, list(wanted))])
            trials["ablation", part, "RVFLN"] = own, plain, {}
            trials["ablation", part, "PSO-RVFLN"] = own, tuned, estimators.PSO_BUDGETS["quick"]
    for count, activation in product(_NEURONS, estimators.ACTIVATIONS):
        settings = {"hidden_units": count, "activation": activation}
        trials["neurons", count, activation] = own, plain, settings

    # A recording's first clip stands for it only if all of it has one label.
    wanted_recordings = [r for r in recordings if r.name in set(sources)]
    if setup.recipe.lbp_top and campaign.samples.how == "name":
        measured = first_clips(
            wanted_recordings,
            setup,
            options,
            lambda clip: lbp_top_variants(clip, setup.recipe),
            "Trying LBP-TOP's settings",
        )
        measured = {name: variants for name, variants in measured.items() if variants}
        firsts = [int(np.argmax(sources == name)) for name in measured]
        for points, radius_px in (
            next(iter(measured.values())) if len(firsts) >= _FEWEST_RECORDINGS else ()
        ):
            values = np.array(
                [variants[points, radius_px] for variants in measured.values()], float
            )
            trials["patterns", radius_px, points] = clips(values, firsts), plain, {}

    found: dict[str, dict[Any, dict[Any, float]]] = {"ablation": {}, "neurons": {}, "patterns": {}}
    bar = progress_bar(
        "Trying the paper's settings", total=len(trials), unit="trial", show=options.progress
    )
    with threadpool_limits(1), bar as shown:
        for (study, row, column), (tried, classifier, settings) in trials.items():
            found[study].setdefault(column, {})[row] = tried.accuracy(classifier, **settings)
            shown.update()
    counts = pd.Series(classes[known]).groupby(samples[known]).first().value_counts()
    tables = {study: pd.DataFrame(accuracies) for study, accuracies in found.items()}
    return ConditionStudy(counts.sum(), 100 * counts.max() / counts.sum(), **tables)


def _spread_over_samples(samples: Indices) -> np.ndarray:
    """Mark a few readings of each sample, evenly spaced."""
    grouped = pd.Series(samples).groupby(samples)
    return (grouped.cumcount() % -(-grouped.transform("size") // _MOST_READINGS) == 0).to_numpy()
