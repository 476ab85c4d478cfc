from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

from frothscope import InputError
from frothscope.labels import usual_of_outliers
from frothscope.live import import_labels
from frothscope.live.history import Store
from frothscope.live.review import search_labels


def outliers(values):
    return usual_of_outliers(pd.Series(values, dtype=float)).dropna().index.tolist()


@pytest.mark.parametrize("count", [6, 30, 400])
def test_a_slipped_decimal_point_is_an_outlier_and_scatter_is_not(count):
    false_count = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        assays = rng.normal(9, 0.6, count).round(1)
        false_count += len(outliers(assays))
        for factor in (10, 0.1):
            place = rng.integers(count)
            assert place in outliers(np.where(np.arange(count) == place, factor, 1) * assays)
    assert false_count == 0


def test_a_change_of_ore_an_upset_and_a_held_value_make_no_outliers():
    noise = np.random.default_rng(0).normal(0, 0.1, 80)
    assert outliers(np.repeat([8, 14], 40) + noise) == []
    assert outliers(np.r_[8 + noise, 6.8]) == []
    assert outliers([9.1] * 30 + [9.2] + [9.1] * 30) == []


def test_every_entry_is_reached_by_paging_and_by_search(make_plant):
    plant = make_plant()
    times = pd.date_range("2026-03-01", periods=130, freq="4h", tz=UTC)
    values = np.r_[91.0, 9.14, np.tile([8.6, 8.8, 9.0, 8.7], 32)]
    import_labels(plant, pd.DataFrame({"time": times, "ash_pct": values}))
    period = {"start": times[:1], "end": times[1:2], "condition": ["Overloaded"]}
    import_labels(plant, pd.DataFrame(period))

    def found(**search):
        return [label.value for label in search_labels(store, "cell", **search).labels]

    with Store(plant.store) as store:
        pages = [value for skip in (0, 50, 100) for value in found(skip=skip)]
        assert pages == [*values[:0:-1], "Overloaded", 91.0]
        assert found(skip=500) == found(skip=100)
        assert found(text="9,1") == [9.14]
        assert found(text="ASH 91.0") == found(only_outliers=True) == [91.0]
        assert found(text="overl") == ["Overloaded"]
        assert found(text="2026-03-01 08:00 ash", time_zone="Australia/Perth") == [91.0]
        assert found(text="( %") == []
        page = search_labels(store, "cell", only_outliers=True)
        assert (page.outliers, *page.usual.values()) == ({"ash_pct": 1, "condition": 0}, 8.8)
        assert search_labels(store, "other", text="ash 9").total == 0


def test_an_import_and_its_refusals_speak_in_the_given_zone(make_plant):
    plant, perth = make_plant(plant={"time_zone": "UTC"}), {"time_zone": "Australia/Perth"}
    sheet = {"start": ["2026-03-01 08:00"], "end": ["2026-03-01 10:00"], "condition": ["normal"]}
    [label] = import_labels(plant, pd.DataFrame(sheet), **perth)
    assert label.start == datetime(2026, 3, 1, 8, tzinfo=timezone(timedelta(hours=8)))
    with pytest.raises(InputError, match=r"'normal' from 2026-03-01 08:00 \(UTC\+08:00\)"):
        import_labels(plant, pd.DataFrame(sheet | {"condition": ["sticky"]}), **perth)
    with pytest.raises(InputError, match=r"2150-03-01 08:00 \(UTC\+08:00\) is in the future"):
        import_labels(plant, pd.DataFrame({"time": ["2150-03-01 08:00"], "cu": [1.5]}), **perth)
