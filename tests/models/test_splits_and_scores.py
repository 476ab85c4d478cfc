import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from frothscope.models import SplitRules, class_scores, number_scores, split

groups_of_rows = st.lists(st.integers(0, 12), min_size=2, max_size=60).map(np.array)


@given(groups_of_rows, st.integers(2, 6), st.integers(0, 9))
def test_no_group_is_on_both_sides_and_each_row_is_tested_once(groups, folds, seed):
    splits = split(SplitRules(groups), folds=folds, seed=seed)
    assert all(not set(groups[train]) & set(groups[test]) for train, test in splits)
    tested = sorted(row for _, test in splits for row in test)
    assert tested == (list(range(len(groups))) if len(set(groups)) > 1 else [])


@given(groups_of_rows, st.floats(0, 5), st.integers(0, 9))
def test_forward_training_ends_a_gap_before_its_test(groups, gap_s, seed):
    times_s = groups * 3 + np.random.default_rng(seed).uniform(0, 5, len(groups))
    for train, test in split(SplitRules(groups, times_s=times_s, gap_s=gap_s), folds=4, seed=0):
        assert times_s[train].max() + gap_s < times_s[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_classes_are_spread_over_the_folds():
    classes = np.repeat(np.arange(6), 5)
    for _, test in split(SplitRules(np.arange(30), classes), folds=5, seed=1):
        assert sorted(classes[test]) == list(range(6))


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.normal(8, 0.5, 40)
    estimates = truth + rng.normal(0.1, 0.2, 40)
    assert number_scores(truth, estimates) == pytest.approx(
        {
            "r2": metrics.r2_score(truth, estimates),
            "r": np.corrcoef(truth, estimates)[0, 1],
            "mse": metrics.mean_squared_error(truth, estimates),
            "rmse": metrics.root_mean_squared_error(truth, estimates),
            "mae": metrics.mean_absolute_error(truth, estimates),
            "mape": metrics.mean_absolute_percentage_error(truth, estimates),
            "rpd": truth.std(ddof=1) / (estimates - truth).std(ddof=1),
            "bias": (estimates - truth).mean(),
        }
    )
    named, guessed = rng.integers(0, 4, 50), rng.integers(1, 5, 50)
    assert class_scores(named, guessed) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(named, guessed),
            "macro_f1": metrics.f1_score(named, guessed, average="macro"),
        }
    )


def test_an_undefined_score_is_none():
    scores = number_scores(np.array([0.0, 1, 2]), np.full(3, 0.1))
    assert (scores["r"], scores["mape"]) == (None, None)
