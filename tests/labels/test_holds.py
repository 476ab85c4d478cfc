import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from frothscope.labels import is_held


def assays(count, decimals, seed):
    wander = lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(0, 0.27, count))
    return (8 + wander).round(decimals)


def held(values):
    return is_held(values, np.arange(len(values)) * 600.0)


@pytest.mark.parametrize("count", [20, 100, 1000])
@pytest.mark.parametrize("rows_per_assay", [1, 2, 12])
def test_each_result_counts_once_though_it_equals_the_last(count, rows_per_assay):
    results = [assays(count, 1, seed) for seed in range(5)]
    assert np.mean(np.diff(results) == 0) > 0.08
    for values in results:
        is_result = np.arange(count * rows_per_assay) % rows_per_assay == 0
        assert (held(values.repeat(rows_per_assay)) != ~is_result).mean() <= 0.005


def test_results_with_empty_rows_between_are_all_results():
    column = np.full(400, np.nan)
    column[::4] = assays(100, 1, 0)
    assert not held(column).any()


def test_irregular_holds_are_never_labels():
    lengths = np.random.default_rng(0).integers(2, 7, 100)
    found = held(assays(100, 1, 0).repeat(lengths))
    assert set(np.flatnonzero(~found)) <= set(np.cumsum(lengths) - lengths)


def test_an_analyser_that_sticks_is_held_in_a_list_of_results():
    values = assays(200, 1, 0)
    values[100:115] = 5.0
    assert np.flatnonzero(held(values)).tolist() == list(range(101, 115))


def test_a_real_plants_repeats_are_too_many_for_chance(shared_data):
    silica = pd.read_csv(shared_data / "plant" / "iron_ore_hourly.csv")["% Silica Concentrate"]
    repeats = silica.diff().abs() < 1e-9
    assert held(silica.to_numpy()).tolist() == repeats.tolist()
    assert held(silica[~repeats].round(1).to_numpy()).mean() < 0.02
