import re

import pandas as pd
import pytest

import frothscope
from frothscope.core import PRESETS
from frothscope.models import METHODS
from frothscope.simulate import CONDITIONS


def test_from_videos_and_a_sheet_to_a_prediction(bench, bench_folder, visit, tmp_path):
    new_video = (bench_folder / "test6.mp4").rename(tmp_path / "today.mp4")
    user = visit(bench, viewport={"width": 1400, "height": 900})
    page = user.page
    user.sees("Sauter diameter")
    user.field("Frame").press("ArrowRight")
    user.sees("Frame 1 · 0.04 s")
    page.locator(".outdated").wait_for(state="detached")
    redrawn, room = (page.locator(part).bounding_box()["width"] for part in (".uplot", ".chart"))
    assert redrawn == pytest.approx(room, abs=1)

    user.follow("View")
    page.locator(".drawing img[src]").wait_for()
    user.field("Left (px)").fill("500")
    page.keyboard.press("Enter")
    user.sees("The view reaches outside the picture, which is 192 \u00d7 144 px.")
    user.drag([8, 6], [184, 138])
    user.button("Lip arrow").click()
    user.drag([90, 40], [90, 100])
    user.button("Ruler").click()
    user.drag([40, 70], [140, 70])
    user.field("Ruler length (mm)").fill("50")
    page.keyboard.press("Enter")
    user.sees("Saved view.toml.")
    view = frothscope.View.from_toml(bench_folder / "view.toml")
    assert (view.region, view.lip_deg) == ((8, 6, 176, 132), 90)
    assert view.mm_per_px == pytest.approx(0.5, rel=0.01)

    user.follow("Measure")
    assert user.offered("Recipe") == list(PRESETS)
    user.button("Measure").click()
    user.sees("Median Sauter diameter (mm)")
    with page.expect_download() as download:
        user.follow("Download Excel")
    assert pd.read_excel(download.value.path(), engine="openpyxl")["source"].nunique() == 7

    user.follow("Labels")
    user.field("Target").select_option("ash_pct")
    user.sees("7 of 7 videos have a label")
    user.sees(re.compile(r"No readings for .*\b8\b"))
    user.follow("Go on to train")
    assert user.offered("Method") == list(METHODS)
    user.field("Method").select_option("ridge")
    user.button("Train").click()
    user.sees("RMSE (%)")
    user.follow("Go on to predict")

    user.sees("No estimates yet")
    page.locator("input[type=file]").set_input_files(new_video)
    page.locator("input[value='today.mp4']:checked").wait_for()
    user.button("Predict").click()
    shown = page.get_by_role("row", name="today.mp4").locator("b").inner_text()
    model = frothscope.load_model(bench_folder / "ash_pct.froth")
    expected = model.predict(new_video, per_source=True)["estimate"][0]
    assert shown == f"{expected:.2f} %"
    assert expected == pytest.approx(8.8, abs=1)
    assert user.faults == []


def test_conditions_are_saved_as_text_and_can_be_corrected(
    bench, bench_folder, make_readings, visit
):
    markup = "<img src=x onerror=alert(1)>"
    readings = make_readings(recordings=2)[0]
    readings["source"] = readings["source"].str.replace("test0", "test")
    readings.to_csv(bench_folder / "readings.csv", index=False)
    user = visit(bench, viewport={"width": 820, "height": 1100}, has_touch=True)
    user.follow("Labels")
    user.follow("Label videos by condition")
    assert user.offered("test0.mp4") == list(CONDITIONS)
    user.field("test0.mp4").fill(markup)
    user.button("Save labels").click()
    user.sees("1 of 2 videos have a label")
    user.sees(markup)
    assert user.page.evaluate("document.documentElement.scrollWidth") == 820
    assert user.faults == []

    user.follow("Label videos by condition")
    assert user.offered("test1.mp4") == [markup, *CONDITIONS]
    user.field("test1.mp4").fill("coarse")
    user.button("Save labels").click()
    user.sees("2 of 2 videos have a label")
    assert pd.read_csv(bench_folder / "conditions.csv")["condition"].tolist() == [markup, "coarse"]
    assert user.faults == []
