"""A label sheet where the readings belong is called what it is."""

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
