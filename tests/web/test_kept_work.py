"""A reload, a second tab, a restart or a double click loses nothing, and claims nothing untrue."""

import os
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import frothscope
from frothscope.web._server import Address, listening
from frothscope.web._workbench import _measuring, workbench_app
from frothscope.web._workbench._bench import Workbench

DOSE = "Frother, µL"


@pytest.fixture(scope="module")
def measured(lab):
    return frothscope.analyze(lab, progress=False)


@pytest.fixture
def folder(bench_folder, measured):
    """The tests with their readings, and a sheet whose dose has a comma in its name."""
    measured.to_csv(bench_folder / "readings.csv", index=False)
    sheet = pd.read_csv(bench_folder / "assays.csv").rename(columns={"frother_ul": DOSE})
    sheet.to_csv(bench_folder / "assays.csv", index=False)
    return bench_folder


def ended(client, kind, until):
    until(lambda: client.get("/api/jobs").json()[kind]["state"] != "running")
    return client.get("/api/jobs").json()[kind]


def test_a_drawing_and_its_ruler_are_kept_and_slips_change_no_scale(folder, host, visit, tmp_path):
    (folder / "typo.toml").write_text("mm_per_pix = 0.5\n")
    user = visit(host(workbench_app(folder)), viewport={"width": 1280, "height": 900})
    user.follow("View")
    user.sees("Did you mean 'mm_per_px'?")
    user.field("Start from").select_option("")
    user.page.locator(".drawing img[src]").wait_for()
    user.button("Ruler").click()
    user.drag([40, 70], [140, 70])
    user.field("Ruler length (px)").fill("100")
    user.field("Ruler length (mm)").fill("1,250")
    user.button("Save view").click()
    user.sees("“Ruler length (mm)” is unclear. Write 1.250 or 1250.")
    user.field("Ruler length (mm)").fill("12,5")
    assert user.field("Scale (mm/px)").input_value() == "0.125"

    (tmp_path / "notes.csv").write_text("video,note\ntest0.mp4,late\n")
    user.follow("Videos")
    user.page.locator("input[type=file]").set_input_files(tmp_path / "notes.csv")
    user.page.locator("#uploads").wait_for(state="hidden")
    user.follow("View")
    user.sees("12,5 mm")
    user.button("Ruler").click()
    user.drag([20, 20], [22, 21])
    user.field("Ruler length (mm)").press("End")
    for _ in "12,5":
        user.page.keyboard.press("Backspace")
    assert user.field("Scale (mm/px)").input_value() == "0.125"
    user.field("Ruler length (mm)").fill("12,5")
    user.field("Save as").fill("camera 1")
    user.button("Save view").dblclick()
    user.sees("Saved camera 1.toml.")
    assert frothscope.View.from_toml(folder / "camera 1.toml").mm_per_px == 0.125

    again = visit(host(workbench_app(folder)))
    again.follow("View")
    again.sees("12,5 mm")
    again.follow("Measure")
    assert again.field("View").input_value() == "camera 1.toml"
    assert again.faults == []


def test_conditions_are_kept_under_any_name_and_from_two_tabs(folder, bench, visit):
    user, other = visit(bench), visit(bench)
    user.page.evaluate("location.hash = 'conditions'")
    user.field("test0.mp4").fill("fine")
    user.sees(re.compile("Frame [1-9]"))  # it plays
    user.follow("Train")
    user.page.go_back()
    assert user.field("test0.mp4").input_value() == "fine"
    user.field("test4.mp4").fill("coarse")
    user.field("Save as").fill("my labels")
    user.button("Save labels").click()
    user.sees("2 of 8 videos have a label")
    assert user.field("Kind of target").input_value() == "class"

    for tab in (user, other):
        tab.page.evaluate("location.hash = 'conditions'")
        assert tab.field("test4.mp4").input_value() == "coarse"
    for tab, video, count in ((user, "test1.mp4", 3), (other, "test2.mp4", 4)):
        tab.field(video).fill("fine")
        tab.button("Save labels").click()
        tab.sees(f"{count} of 8 videos have a label")
    saved = pd.read_csv(folder / "my labels.csv", index_col="video")["condition"]
    assert saved.sort_index().tolist() == ["fine", "fine", "fine", "coarse"]

    user.page.get_by_text("How to read the sheet").click()
    user.field("Decimal sign").select_option(",")
    user.field("Sheet").select_option("assays.csv")
    user.field("Target").select_option("ash_pct")
    user.sees("8 of 8 videos have a label")
    assert user.field("Kind of target").input_value() == ""
    assert user.field("Decimal sign").input_value() == ""
    assert user.faults == other.faults == []


def test_estimates_say_where_they_came_from(folder, bench, visit, host):
    (folder / "april").mkdir()
    shutil.copy(folder / "test1.mp4", folder / "april" / "test5.mp4")
    (folder / "torn.mp4").write_bytes(b"no video")
    user = visit(bench)
    user.follow("Labels")
    user.field("Target").select_option("ash_pct")
    user.follow("Go on to train")
    user.field("Method").select_option("ridge")
    user.page.get_by_role("group", name="Further inputs").get_by_label(DOSE).check()
    user.field("Save as").fill("ash")
    user.button("Train").dblclick()
    user.sees("Saved ash.froth.")
    user.sees("Sheet: assays.csv, as saved")

    user.follow("Predict")
    user.sees(f"This model needs each video's “{DOSE}”")
    assert user.field("Sheet").input_value() == "assays.csv"
    for video in ("april/test5.mp4", "torn.mp4", "test2.mp4"):
        user.field(video).check()
    user.button("Predict").click()
    user.sees("Estimates by ash.froth")
    rows = pd.read_csv(folder / "estimates.csv", index_col="source")
    assert rows.index.tolist() == ["test2.mp4", "torn.mp4", "april/test5.mp4"]
    assert rows["estimate"].notna().tolist()[:2] == [True, False]
    assert f"no value for {DOSE}" in rows["reason"]["april/test5.mp4"]
    assert rows["status"]["torn.mp4"] == "bad" and rows["reason"]["torn.mp4"]
    assert rows["made_from"].str.contains("Model: ash.froth").all()

    readings, sheet = folder / "readings.csv", folder / "assays.csv"
    frothscope.train(readings, labels=sheet, target="ash_pct", method="ridge").save(
        folder / "ash.froth"
    )
    again = visit(host(workbench_app(shutil.copytree(folder, folder.with_name("copy")))))
    again.follow("Predict")
    again.sees("Estimates by an earlier ash.froth")
    again.sees("ash.froth has changed since, so")
    assert again.field("torn.mp4").is_checked()
    assert user.faults == again.faults == []


def test_a_measurement_outlasts_a_restart_and_keeps_its_warnings(folder, host, visit, until):
    name = f"{'a_very_long_name' * 7}.mp4"
    (folder / "test0.mp4").rename(folder / name)
    (folder / "torn.mp4").write_bytes(b"no video")
    asked = {
        "recordings": [name, "test1.mp4", "torn.mp4"],
        "name_time": "%Y%m%d",
        "output": "new",
    }
    with listening(first := workbench_app(folder), Address(port=0)):
        _measuring.measure(first.state.workbench, _measuring.Measure(**asked))
    assert first.state.workbench.jobs.latest["measure"].state == "interrupted"

    client = host(workbench_app(folder))
    assert ended(client, "measure", until)["error"] is None
    user = visit(client, viewport={"width": 1280, "height": 800})
    user.follow("Measure")
    user.sees("was interrupted when frothscope stopped, and was resumed")
    user.sees("Saved new.csv.")
    user.sees("test1.mp4 holds no time of the form %Y%m%d.")
    user.sees("torn.mp4: ")
    assert user.field("Readings").input_value() == "new.csv"
    table = user.page.locator(".scroll").first
    assert table.evaluate("(box) => box.scrollWidth <= box.clientWidth")
    assert user.page.evaluate("document.documentElement.scrollWidth") == 1280
    user.field("Readings").select_option("readings.csv")
    user.sees("made or changed outside the app")
    assert not user.page.get_by_text("Saved new.csv.").count()

    report = client.get("/api/report?name=new.csv").text
    assert "Outlines" in report and "torn.mp4: " in report and "holds no time" in report
    assert user.faults == []


def test_a_file_that_crashes_the_decoder_costs_only_itself(bench, tmp_path, monkeypatch, until):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, av\nopened = av.open\n"
        "av.open = lambda f, *a, **k: os.abort() if 'test1' in str(f) else opened(f, *a, **k)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    bench.post("/api/measure", json={"recordings": ["test0.mp4", "test1.mp4"], "output": "r"})
    assert ended(bench, "measure", until)["state"] == "done"
    readings = bench.get("/api/readings?name=r.csv").json()
    assert [one["source"] for one in readings["recordings"]] == ["test0.mp4"]
    assert readings["origin"]["warnings"][-1].startswith("test1.mp4: every worker")


def test_what_is_kept_in_format_1_opens(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "workbench-1", tmp_path / ".frothscope")
    bench = Workbench(tmp_path)
    assert bench.kept.choices()["view"] == "view.toml"
    assert bench.jobs.latest["train"].state == "interrupted"
    (tmp_path / "estimates.csv").write_bytes(b"source,estimate\ntest0.mp4,7.2\n")
    assert bench.origins.of("estimates.csv").inputs == {"model": "ash.froth"}
    (tmp_path / "estimates.csv").write_bytes(b"source,estimate\ntest0.mp4,17.2\n")
    assert bench.origins.of("estimates.csv") is None


def test_a_wrong_value_is_told_in_plain_words(bench):
    asked = {"recordings": ["test0.mp4"], "output": "r", "bit_depth": 40}
    assert bench.post("/api/measure", json=asked).json() == {
        "detail": "The value of 'bit_depth' must be at most 16.",
        "parameters": ["bit_depth"],
    }
