"""Files that released versions wrote, from simulated data. They are never written again."""

from pathlib import Path

import pandas as pd
import pytest

import frothscope

HERE = Path(__file__).parent


@pytest.mark.parametrize("path", sorted(HERE.glob("model-*.froth")), ids=lambda path: path.stem)
def test_a_stored_model_estimates_as_it_did(path):
    data = HERE / ("series.csv" if "series" in path.stem else "readings-1.parquet")
    expected = pd.read_csv(path.with_suffix(".csv")).filter(regex="estimate|lower|upper|^p_|status")
    found = frothscope.load_model(path).predict(data)[expected.columns]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("path", sorted(HERE.glob("readings-*")), ids=lambda path: path.name)
def test_stored_readings_train_a_model_with_their_view(path):
    model = frothscope.train(path, labels=HERE / "assays.csv", target="ash_pct", method="ridge")
    assert model.record.label_count == 25
    assert model.record.validation["r2"] > 0.7
    assert model.measuring.setup.view == frothscope.View(mm_per_px=0.5, lip_deg=90)
