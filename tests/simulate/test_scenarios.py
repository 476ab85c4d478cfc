import av
import numpy as np
import pandas as pd
import pytest

from frothscope.core import InputError
from frothscope.simulate import CONDITIONS, write_campaign, write_conditions


def first_grey(path):
    with av.open(path) as container:
        return next(container.decode(video=0)).to_ndarray(format="gray").astype(float)


def test_the_campaign_follows_the_ash_paper(tmp_path):
    assays = pd.read_csv(write_campaign(tmp_path, size_px=(160, 120), duration_s=0.08))
    assert len(assays.groupby(["frother_ul", "collector_ul"])) == len(assays) == 25
    assert assays.ash_pct.mean() == pytest.approx(8, abs=0.1)
    assert assays.ash_pct.std() == pytest.approx(0.5, abs=0.08)
    assert (assays.ash_pct - assays.true_ash_pct).std() == pytest.approx(0.05, abs=0.02)
    brightness = [first_grey(tmp_path / video).mean() for video in assays.video]
    assert np.corrcoef(brightness, assays.ash_pct)[0, 1] > 0.8
    assert assays.true_d32_px.corr(assays.ash_pct) > 0.8


def test_conditions_repeat_from_their_seed_and_show_their_signs(tmp_path):
    settings = {"clips_per_condition": 1, "size_px": (192, 144), "duration_s": 0.2}
    sheet, again = (write_conditions(tmp_path / name, **settings) for name in "ab")
    assert sheet.read_text() == again.read_text()
    clips = pd.read_csv(sheet, index_col="condition")
    assert tuple(clips.index) == CONDITIONS
    pictures = clips.video.map(lambda video: first_grey(sheet.with_name(video)))
    assert np.array_equal(pictures["normal"], first_grey(again.with_name(clips.video["normal"])))
    assert clips.true_speed_px_s.idxmax() == "underloaded"
    assert clips.true_d32_px["overloaded"] > clips.true_d32_px["normal"]
    sharpness = pictures.map(lambda grey: np.abs(np.diff(grey, 2)).mean() / grey.std())
    assert sharpness["sunken"] < sharpness["normal"]


@pytest.mark.parametrize("settings", [{"clips_per_condition": 0}, {"duration_s": 0}, {"fps": -1}])
def test_an_empty_simulation_is_refused(tmp_path, settings):
    with pytest.raises(InputError):
        write_conditions(tmp_path, **settings)
