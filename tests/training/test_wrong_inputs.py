"""A label sheet where the readings belong, or a slip in one, is called what it is."""

from pathlib import Path

import pandas as pd
import pytest

import frothscope
from frothscope.core import InputError

SHEET = pd.DataFrame({"video": ["a.mp4", "b.mp4"], "frother": [20, 30], "ash_pct": [8.5, 9.5]})
CAUSE = "is a label sheet, not readings: its column 'video' names recordings"


def test_a_label_sheet_is_no_input():
    stored = sorted(Path(__file__).parents[1].glob("stored/**/*.froth"))
    model = next(model for model in map(frothscope.load_model, stored) if model.measuring)
    with pytest.raises(InputError, match=CAUSE):
        frothscope.train(SHEET, labels=SHEET, target="ash_pct")
    with pytest.raises(InputError, match=CAUSE):
        model.predict(SHEET)
    with pytest.raises(InputError, match=CAUSE):
        frothscope.retrain(model, SHEET)


def test_a_slipped_decimal_point_is_named_with_its_row(make_readings):
    readings, sheet = make_readings(recordings=12)
    sheet["ash_pct"] = [7.9, 8.1, 8.7, 8.0, 7.6, 8.2, 8.4, 8.5, 7.4, 7.8, 8.8, 7.3]
    options = {"target": "ash_pct", "method": "ridge"}
    model = frothscope.train(readings, labels=sheet, **options)
    assert not any("far from" in note for note in model.record.notes)

    sheet.loc[6, "ash_pct"] = 84.0
    named = "'ash_pct' is far from the others in row 7 (84 among about 8.05)"
    notes = frothscope.train(readings, labels=sheet, **options).record.notes
    assert named in " ".join(notes)
