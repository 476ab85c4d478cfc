import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import frothscope

OPTIONS = {"target": "silica", "time": "when", "assay_delay": "2h", "method": "ridge", "jobs": 1}
OPTIONS["known_at_once"] = "*"


@pytest.fixture(scope="module")
def plant():
    rng = np.random.default_rng(0)
    air, drift = rng.normal(size=500), lfilter([1], [1, -0.95], rng.normal(0, 0.08, 500))
    table = pd.DataFrame(
        {
            "when": pd.date_range("2026-01-01", periods=500, freq="h"),
            "air": air,
            "level": rng.normal(size=500),
            "silica": 3 + 0.5 * air + drift + rng.normal(0, 0.1, 500),
        }
    )
    return table, frothscope.train(table[:350], **OPTIONS)


def test_it_beats_the_last_assay_going_forward(plant):
    table, model = plant
    assert "forward in time" in model.record.scheme
    assert list(model.record.baselines) == ["training mean", "last assay", "best single input"]
    later = model.predict(table)[350:]
    truth = table["silica"][350:]
    assert (later["estimate"] - truth).std() < 0.5 * (
        table["silica"].shift(2) - table["silica"]
    ).std()
    assert 0.8 < truth.between(later["lower"], later["upper"]).mean() < 0.98


def test_an_assay_changes_no_estimate_made_before_it_arrived(plant):
    table, model = plant
    changed = table.copy()
    changed.loc[400, "silica"] += 5
    moved = model.predict(changed)["estimate"] != model.predict(table)["estimate"]
    assert moved.idxmax() == 402


def test_later_rows_and_row_order_change_nothing(plant):
    table, model = plant
    whole = model.predict(table)["estimate"].to_numpy()
    np.testing.assert_allclose(model.predict(table[:420])["estimate"], whole[:420])
    np.testing.assert_allclose(model.predict(table[::-1])["estimate"], whole[::-1])


def test_new_assays_correct_a_bias(plant):
    table, model = plant
    shifted = table.assign(silica=table["silica"] + 2 * (table.index >= 360))
    errors = model.predict(shifted)["estimate"] - shifted["silica"]
    assert errors[360] < -1.5
    assert abs(errors[440:].mean()) < 0.3


def test_without_assays_the_estimate_stands_with_a_wider_interval(plant):
    table, model = plant
    blind, informed = model.predict(table[350:].drop(columns="silica")), model.predict(table)[350:]
    assert blind["estimate"].notna().all()
    assert set(blind["status"]) == {"uncertain"}
    assert (blind["upper"] - blind["lower"]).min() > (informed["upper"] - informed["lower"]).max()


def test_a_held_assay_counts_once_and_cannot_be_copied():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "when": pd.date_range("2026-01-01", periods=60 * 24, freq="10min"),
            "air": rng.normal(size=60 * 24),
            "silica": np.repeat(rng.normal(3, 1, 60), 24),
        }
    )
    record = frothscope.train(table, **OPTIONS | {"assay_delay": "30min"}).record
    assert record.label_count == 59
    assert not record.beats_baseline


def test_readings_join_a_sheet_of_sample_times(make_readings):
    readings, assays = make_readings(recordings=60)
    sampled = pd.date_range("2026-01-01", periods=60, freq="2h")
    seen = sampled.repeat(3).tz_localize("Asia/Shanghai").tz_convert("UTC") - pd.Timedelta("20min")
    readings["timestamp"] = [moment.isoformat() for moment in seen]
    sheet = pd.DataFrame({"taken": sampled, "ash_pct": assays["ash_pct"]})
    model = frothscope.train(
        readings,
        labels=sheet,
        target="ash_pct",
        time="taken",
        lag="20min",
        time_zone="Asia/Shanghai",
        method="elastic-net",
    )
    assert model.record.label_count == 60
    assert model.record.validation["r2"] > 0.7
    assert model.predict(readings)["estimate"].notna().all()


def test_estimates_line_up_beside_their_table(plant, tmp_path):
    table, model = plant
    later = table[350:].sample(frac=1, random_state=0)
    assert model.predict(later).index.equals(later.index)
    table[:6].drop(index=2).reindex(range(6)).to_csv(tmp_path / "gap.csv", index=False)
    estimates = model.predict(tmp_path / "gap.csv")
    assert estimates["when"][3] == "2026-01-01 03:00:00"
    assert (estimates["status"] == "bad").tolist() == [False, False, True, False, False, False]


def test_tags_and_assays_may_name_their_times_differently(plant):
    table, whole = plant
    tags, sheet = table.drop(columns="silica"), table[["when", "silica"]]
    tags = tags.rename(columns={"when": "logged"})
    model = frothscope.train(tags[:350], labels=sheet[:350], **OPTIONS)
    assert model.record.validation == pytest.approx(whole.record.validation)
    assert model.predict(tags).columns[:2].tolist() == ["logged", "estimate"]


def test_a_series_that_is_shuffled_or_doubled_gets_a_caution(plant):
    table = plant[0][:60]
    shuffled = frothscope.train(table, target="silica", method="ridge", jobs=1)
    assert "name 'when' as the time" in " ".join(shuffled.record.notes)
    assert "when" in shuffled.predict(table)
    two_cells = pd.concat([table, table.assign(silica=table["silica"] + 1)])
    assert "several cells" in " ".join(frothscope.train(two_cells, **OPTIONS).record.notes)
