from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import frothscope
from frothscope import reports
from frothscope.core import PRESETS, InputError


def figures_of(made):
    return {
        f.name: f for section in made.sections for f in (*section.photos, *section.illustrations)
    }


def drawn(figure):
    """Return a figure's texts and its numbers."""
    (svg,), numbers = figure.rendered(["svg"], dpi=50)
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}, numbers


@pytest.fixture(scope="module")
def grid(lab):
    """The lab's tests as a grid of 4 x 2 doses, in millimetres, by the ash paper's recipe."""
    sheet = pd.read_csv(lab / "assays.csv")[["video", "ash_pct"]]
    sheet = sheet.assign(frother_ul=[30, 35, 40, 45] * 2, collector_ul=[110] * 4 + [150] * 4)
    view = frothscope.View(mm_per_px=0.5, region=(4, 4, 180, 130))
    readings = frothscope.analyze(lab, view=view, recipe="ash-paper", every_s=0.4)
    return readings, sheet


def test_the_campaign_report_agrees_with_the_summary(grid, lab, tmp_path):
    readings, sheet = grid
    readings.to_parquet(tmp_path / "r.parquet")
    (broken := tmp_path / "broken.mp4").write_bytes(b"no video")
    made = reports.make_report([tmp_path / "r.parquet", lab, broken], labels=sheet)
    figures, summary = figures_of(made), frothscope.summarize(readings, labels=sheet)
    origin = " ".join(made.origin)
    assert all(words in origin for words in ("r.parquet", "4,4,180,130", "0.5 mm", "broken.mp4"))

    texts, cells = drawn(figures["froth by test"])
    assert {"Frother (µL)", "Collector (µL)", "20 mm", "test7: 9 %"} <= texts
    assert cells.set_index("source").loc["test7.mp4", ["row", "column"]].tolist() == [1, 2]
    curves = drawn(figures["sizes by number"])[1]
    assert curves[curves.iloc[:, 2] == 80].iloc[:, 1].tolist() == summary["d80_mm"].tolist()
    ranking = drawn(figures["ash_pct ranking"])[1].set_index("quantity")
    expected = summary["d32_mm"].corr(summary["ash_pct"], "spearman")
    assert ranking.loc["d32_mm", "correlation"] == pytest.approx(expected)

    tracks = drawn(figures["matched keypoints"])[1]
    assert (tracks["next_y_px"] - tracks["y_px"]).median() == pytest.approx(40 / 25, abs=0.3)
    assert drawn(figures["equalisation and filter"])[1]["equalised_pct"].sum() == pytest.approx(100)
    assert "(b) Watershed" in drawn(figures["watershed"])[0]


def test_the_condition_papers_figures_come_from_the_users_clips(lab):
    recipe = PRESETS["condition-paper"].replace(name="patterns", nsst_cnn=None)
    made = reports.make_report(lab, labels=lab / "assays.csv", target="condition", recipe=recipe)
    figures = figures_of(made)
    assert {"coarse", "fine", "Low band"} <= drawn(figures["nsst bands"])[0]
    assert {"coarse", "fine"} <= drawn(figures["lbp pictures"])[0]
    sweep = drawn(figures["sweep of points and radius"])[1]
    assert sweep["Radius R (px)"].tolist() == [1, 2, 3, 4]
    assert sweep["Points P 8"].max() == 100
    assert "Activation sine" in drawn(figures["sweep of neurons and activation"])[1]
    assert made.sections[-1].grid[1][0] == "LBP-TOP"


def test_figures_are_written_with_their_numbers(make_readings, run, tmp_path):
    readings, sheet = make_readings(recordings=12)
    model = frothscope.train(
        readings,
        labels=sheet.rename(columns={"ash_pct": "Зольность/灰分"}),
        target="Зольность/灰分",
        method="ridge",
    )
    model.save(tmp_path / "m.froth")
    folder = tmp_path / "figures"
    assert (
        run("report", tmp_path / "m.froth", "-o", tmp_path / "m.html", "--figures", folder)[0] == 0
    )
    for name in pd.read_csv(folder / "captions.csv")["figure"]:
        assert Image.open(folder / f"{name}.png").width >= 1400
        assert len(pd.read_csv(folder / f"{name}.csv"))
    samples = pd.read_csv(folder / "зольность-灰分-by-sample.csv")
    assert samples["actual"].tolist() == sheet["ash_pct"].tolist()
    assert np.sqrt((samples["error"] ** 2).mean()) == pytest.approx(model.record.validation["rmse"])
    effects = pd.read_csv(folder / "зольность-灰分-effects.csv", index_col="input")["effect"]
    assert effects["grey_mean"] > 0 > effects["bubble_count"]
    assert "Зольность/灰分, actual" in (folder / "зольность-灰分-parity.svg").read_text("utf-8")
    assert "on its training labels" in (tmp_path / "m.html").read_text("utf-8")


def test_figures_never_replace_an_input_nor_join_the_recordings(grid, lab, tmp_path):
    _, sheet = grid
    sheet.to_csv(path := tmp_path / "captions.csv", index=False)
    advice = frothscope.advise(path, vary="frother_ul", minimise="ash_pct", next_tests=0)
    with pytest.raises(InputError, match="also an input"):
        reports.make_report(advice).write(tmp_path / "a.html", tmp_path)
    with pytest.raises(InputError, match="count as froth"):
        frothscope.report(lab, tmp_path / "r.html", figures=lab / "figures")


def test_a_cameras_readings_go_by_the_clock_when_its_stream_reopens(make_readings):
    readings, _ = make_readings(recordings=1, per_recording=8)
    clock = pd.Timestamp("2026-03-01T10:00Z") + pd.to_timedelta(
        [0, 1, 2, 3, 900, 901, 902, 903], "s"
    )
    readings = readings.assign(time_s=[0, 1, 2, 3] * 2, timestamp=[t.isoformat() for t in clock])
    figure = next(f for n, f in figures_of(reports.make_report(readings)).items() if "trend" in n)
    texts, numbers = drawn(figure)
    assert "Clock time (UTC)" in texts
    assert numbers["Clock time (UTC)"].tolist() == clock.tz_localize(None).tolist()
