import av
import numpy as np
import pandas as pd
import pytest

from frothscope.core import InputError
from frothscope.simulate import CONDITIONS, write_campaign, write_conditions, write_video


def first_grey(path):
    with av.open(path) as container:
        return next(container.decode(video=0)).to_ndarray(format="gray").astype(float)


def test_the_campaign_follows_the_ash_paper(tmp_path):
    assays = pd.read_csv(write_campaign(tmp_path, size_px=(160, 120), duration_s=0.08))
    assert len(assays.groupby(["frother_ul", "collector_ul"])) == len(assays) == 25
    assert assays.ash_pct.mean() == pytest.approx(8, abs=0.1)
    assert assays.ash_pct.std() == pytest.approx(0.5, abs=0.08)
    assert (assays.ash_pct - assays.true_ash_pct).std() == pytest.approx(0.08, abs=0.03)
    assert (assays.yield_pct - assays.true_yield_pct).std() == pytest.approx(0.8, abs=0.3)
    assert assays.yield_pct.corr(assays.collector_ul) > 0.6
    assert np.ptp(assays.true_lamp) > 0.07

    def explained(*columns):
        inputs = np.column_stack([np.ones(25), *columns])
        return 1 - np.linalg.lstsq(inputs, assays.ash_pct)[1][0] / 25 / assays.ash_pct.var(ddof=0)

    brightness = [first_grey(tmp_path / video).mean() for video in assays.video]
    assert np.corrcoef([assays.ash_pct, brightness, assays.true_d32_px])[0].min() > 0.4
    assert max(explained(brightness), explained(assays.true_d32_px)) < 0.6
    assert 0.4 < explained(assays.frother_ul, assays.collector_ul) < 0.7
    assert explained(brightness, assays.true_d32_px) > 0.75


def test_a_scraper_crosses_each_test_and_the_froth_pales(tmp_path):
    write_campaign(tmp_path, size_px=(64, 48), fps=5)
    for path in tmp_path.glob("*.mp4"):
        with av.open(path) as container:
            greys = np.array([frame.to_ndarray(format="gray") for frame in container.decode()])
        is_crossed = (greys.min(axis=2) > 120).any(axis=1)
        assert 0 < is_crossed.mean() < 0.4
    clear = greys[~is_crossed].mean(axis=(1, 2))
    assert clear[-3:].mean() > clear[:3].mean()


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


def test_a_lossless_video_gives_back_every_pixel(tmp_path):
    frames = np.random.default_rng(0).integers(256, size=(3, 48, 64, 3), dtype=np.uint8)
    with av.open(write_video(tmp_path / "noise.mp4", frames, crf=0)) as container:
        decoded = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert np.array_equal(decoded, frames)
