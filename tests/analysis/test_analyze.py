import shutil
from datetime import UTC, datetime

import cv2
import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope.analysis import Provenance
from frothscope.core import PRESETS, Setup
from frothscope.simulate import Foam, Scene, write_video

INTERFACE_COLUMNS = """source recipe frame time_s timestamp flags bubble_count
d10_px d50_px d80_px d90_px
d32_px enclosing_diameter_px velocity_x_px_s velocity_y_px_s speed_px_s stability burst_area_pct_s
red_mean green_mean blue_mean hue_deg saturation intensity grey_mean grey_median grey_variance
grey_skewness grey_kurtosis"""


def test_readings_have_the_fixed_columns_and_the_true_motion(lab):
    readings = frothscope.analyze(lab / "test5.mp4", start=datetime(2026, 3, 1, 8, tzinfo=UTC))
    assert set(INTERFACE_COLUMNS.split()) <= set(readings)
    assert readings[["frame", "time_s"]].to_numpy().tolist() == [[0, 0], [25, 1]]
    assert readings["timestamp"][1] == "2026-03-01T08:00:01.000+00:00"
    np.testing.assert_allclose(
        readings[["velocity_x_px_s", "velocity_y_px_s"]], [[20, 40]] * 2, atol=2
    )


def test_a_scale_converts_and_renames_every_length(lab):
    plain = frothscope.analyze(lab / "test5.mp4", view=frothscope.View(lip_deg=90))
    scaled = frothscope.analyze(lab / "test5.mp4", view=frothscope.View(lip_deg=90, mm_per_px=0.5))
    assert not [column for column in scaled if "_px" in column]
    for column in plain.select_dtypes(float):
        factor = 0.5 if "_px" in column else 1
        np.testing.assert_allclose(scaled[column.replace("_px", "_mm")], plain[column] * factor)


@pytest.mark.parametrize("recipe", ["default", "ash-paper"])
def test_readings_do_not_depend_on_the_cores(lab, recipe):
    one, three = (
        frothscope.analyze(lab / "test2.mp4", recipe=recipe, per_frame=True, jobs=n) for n in (1, 3)
    )
    pd.testing.assert_frame_equal(one, three, check_exact=True)
    assert np.isnan(one["speed_px_s"][0])
    assert "too_few_frames" in one["flags"][0]
    assert one["speed_px_s"][1:].median() == pytest.approx(np.hypot(20, 40), rel=0.05)


def test_a_missing_value_always_has_a_flag(tmp_path):
    still = Scene((192, 144), foam=Foam(diameter_px=20)).rgb(0)
    for name, picture in {"black": 0 * still, "white": 0 * still + 255, "frozen": still}.items():
        write_video(tmp_path / f"{name}.mp4", [picture] * 15, fps=25)
    readings = frothscope.analyze(tmp_path).set_index("source")
    assert readings["speed_px_s"].isna().all()
    for name, flag in {"black": "dark", "white": "burnt_out", "frozen": "frozen"}.items():
        assert flag in readings.loc[f"{name}.mp4", "flags"]
    assert (
        readings.loc[["black.mp4", "white.mp4"], ["d32_px", "bubble_count"]].isna().all(axis=None)
    )


def test_one_bad_video_does_not_cost_the_others(lab, tmp_path):
    shutil.copy(lab / "test0.mp4", tmp_path)
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    readings = frothscope.analyze(tmp_path)
    assert set(readings["source"]) == {"test0.mp4"}
    assert list(readings.attrs["failures"]) == ["broken.mp4"]
    with pytest.raises(frothscope.InputError, match=r"broken\.mp4"):
        frothscope.analyze(tmp_path / "broken.mp4")


def test_the_fingerprint_follows_the_settings_and_not_the_name():
    def fingerprint(**changes):
        return Provenance.today(Setup(recipe=PRESETS["ash-paper"].replace(**changes))).fingerprint

    assert fingerprint() == fingerprint(name="mine") != fingerprint(detector="surf")


def test_segment_writes_whole_frame_labels_that_match_its_table(lab, tmp_path):
    view = frothscope.View(region=(30, 20, 150, 110))
    bubbles = frothscope.segment(lab / "test5.mp4", tmp_path, view=view, every_s=1)
    labels = cv2.imread(str(tmp_path / "test5_000025.png"), cv2.IMREAD_UNCHANGED)
    assert (labels.dtype, labels.shape) == (np.uint16, (144, 192))
    assert not labels[:20].any()
    assert (tmp_path / "overlays" / "test5_000025.png").exists()
    listed = bubbles[bubbles["frame"] == 25]
    areas = np.bincount(labels.ravel())[listed["label"]]
    assert len(listed) > 10
    np.testing.assert_allclose(listed["diameter_px"], 2 * np.sqrt(areas / np.pi), atol=1e-3)


def test_segment_never_replaces_a_still(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), Scene((96, 96)).rgb(0))
    with pytest.raises(frothscope.InputError, match="would replace the input"):
        frothscope.segment(tmp_path, tmp_path)


def test_motion_alone_per_frame_gives_no_velocity_once_the_lamp_fails(tmp_path):
    frames = list(Scene((192, 144), velocity_px_s=(0, 50)).frames(count=12))
    path = write_video(tmp_path / "a.mp4", frames + [0 * frames[0]] * 8)
    recipe = frothscope.Recipe(bubbles="none", stability=False, colour="none", texture=False)
    readings = frothscope.analyze(path, recipe=recipe, per_frame=True)
    np.testing.assert_allclose(readings["speed_px_s"][1:12], 50, rtol=0.03)
    assert readings["speed_px_s"][12:].isna().all()
    assert readings["flags"][15:].str.contains("dark").all()


def test_segment_outlines_bubbles_whose_seams_show_through_glare(shared_data, tmp_path):
    still = shared_data / "frothseg/calibration/images/syn2-glare-storm-g09-a01.png"
    truth = cv2.imread(still.parent.with_name("labels") / still.name, cv2.IMREAD_UNCHANGED)
    assert (cv2.imread(still) >= 245).mean() > 0.5
    bubbles = frothscope.segment(still, tmp_path, progress=False)
    assert len(bubbles) == pytest.approx(len(np.unique(truth)) - 1, rel=0.15)
