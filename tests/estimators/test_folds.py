import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from frothscope.core import InputError
from frothscope.estimators._folds import NEVER, assign_folds


def folds_of(groups, y=None, *, folds=4, ordered=False):
    y = np.arange(len(groups)) if y is None else y
    return assign_folds(groups, y, folds=folds, ordered=ordered, rng=np.random.default_rng(0))


@given(
    groups=st.lists(st.sampled_from("abcdefghij"), min_size=2).filter(lambda g: len(set(g)) > 1),
    folds=st.integers(1, 6),
    ordered=st.booleans(),
)
def test_groups_stay_whole_and_every_fold_has_both_sides(groups, folds, ordered):
    fold = folds_of(groups, folds=folds, ordered=ordered)
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))
    assert fold.max() + 1 == (1 if ordered else min(folds, len(set(groups))))
    for number in range(fold.max() + 1):
        assert 0 < np.sum(fold == number) < len(groups)
    assert (NEVER in fold) == (ordered or folds == 1)


def test_a_time_series_holds_out_its_latest_groups_whatever_their_names():
    groups = np.repeat(["h", "a", "g", "z", "f", "c", "b", "d"], 2)
    assert folds_of(groups, ordered=True).tolist() == [NEVER] * 12 + [0] * 4
    assert folds_of(None, np.zeros(8), ordered=True).tolist() == [NEVER] * 6 + [0] * 2


def test_each_fold_has_every_class():
    y = np.repeat([0, 1, 2], 8)
    fold = folds_of(None, y)
    assert all(np.bincount(y[fold == number]).tolist() == [2, 2, 2] for number in range(4))


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="at least 2 groups"):
        folds_of(["a"] * 5)
