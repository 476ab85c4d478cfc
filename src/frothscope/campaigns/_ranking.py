"""Which quantities go with an assay, allowing for few tests and many quantities."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

#: The chance that the intervals of all quantities hold together.
RANKING_CONFIDENCE = 0.95
_FEWEST_TESTS = 5


def rank_by_correlation(values: pd.DataFrame, target: pd.Series, tests: pd.Series) -> pd.DataFrame:
    """Return Spearman's correlation of each column with `target`, the strongest first.

    Rows with one code in `tests` are not independent, and count once. The interval is Fisher's,
    with Bonett and Wright's variance, and is widened for the number of columns (Bonferroni).
    """
    rows = {
        name: (values[name][known].corr(target[known], "spearman"), tests[known].nunique())
        for name, known in _comparable(values, target, tests).items()
    }
    ranking = pd.DataFrame(list(rows.values()), list(rows), ["correlation", "tests"], float)
    correlations = ranking["correlation"]
    errors = np.sqrt((1 + correlations**2 / 2) / (ranking["tests"] - 3))
    margins = errors * ndtri(1 - (1 - RANKING_CONFIDENCE) / (2 * max(len(ranking), 1)))
    # Few tests can fall in perfect order by chance, which must not give an interval of no width.
    nearly_one = 1 - 6 / (ranking["tests"] ** 3 - ranking["tests"])
    centres = np.arctanh(correlations.clip(-nearly_one, nearly_one))
    lower = np.minimum(np.tanh(centres - margins), correlations)
    upper = np.maximum(np.tanh(centres + margins), correlations)
    ranking = ranking.assign(lower=lower, upper=upper, beyond_chance=lower * upper > 0)
    return _strongest_first(ranking, correlations.abs())


def rank_by_class(values: pd.DataFrame, classes: pd.Series, tests: pd.Series) -> pd.DataFrame:
    """Return the share of each column's ranks that the classes explain (Kruskal and Wallis)."""
    rows = {}
    for name, known in _comparable(values, classes, tests).items():
        ranks, count = values[name][known].rank(), tests[known].nunique()
        share = ranks.groupby(classes[known]).transform("mean").var() / ranks.var()
        rows[name] = (share, count, chdtrc(classes[known].nunique() - 1, (count - 1) * share))
    ranking = pd.DataFrame(list(rows.values()), list(rows), ["share", "tests", "chance"], float)
    ranking["beyond_chance"] = ranking.pop("chance") * len(ranking) < 1 - RANKING_CONFIDENCE
    return _strongest_first(ranking, ranking["share"])


def _comparable(values: pd.DataFrame, target: pd.Series, tests: pd.Series) -> dict[str, pd.Series]:
    """Return the known rows of each column that has enough of them, and that varies."""
    known = {name: values[name].notna() & target.notna() for name in values}
    return {
        name: rows
        for name, rows in known.items()
        if tests[rows].nunique() >= _FEWEST_TESTS
        and min(values[name][rows].nunique(), target[rows].nunique()) > 1
    }


def _strongest_first(ranking: pd.DataFrame, strengths: pd.Series) -> pd.DataFrame:
    order = np.lexsort((-strengths, ~ranking["beyond_chance"]))
    return ranking.iloc[order].astype({"tests": int}).rename_axis("quantity")
