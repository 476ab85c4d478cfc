import re
import zipfile

import numpy as np
import pandas as pd
import pytest

import frothscope
from frothscope.web._workbench import workbench_app

MARKUP = "Ash <b>%</b>"


@pytest.fixture
def tests_folder(make_readings, tmp_path):
    readings, sheet = make_readings(recordings=9)
    kept = ["source", "recipe", "frame", "time_s", "flags", "bubble_count", "grey_mean", "setup"]
    readings[kept].to_csv(tmp_path / "readings.csv", index=False)
    frother, noise = np.linspace(30, 46, 9), np.random.default_rng(0).normal(0, 0.03, 9)
    sheet = sheet[["video"]].assign(
        **{"Frother, µL": frother, MARKUP: frother / 5 + noise, "yield_pct": frother + 30 - noise}
    )
    sheet.to_csv(tmp_path / "assays.csv", index=False)
    return tmp_path


def test_the_advice_and_its_question_outlast_the_server(tests_folder, host, visit, until):
    first = host(workbench_app(tests_folder))
    user = visit(first)
    user.follow("Doses")
    assert user.field("Frother, µL").is_checked()
    user.field("Improve").select_option("yield_pct")
    user.field("Limited column").select_option(MARKUP)
    user.field("Limit").fill("8,2")
    user.button("Advise").click()
    question = {"vary": "Frother, µL", "maximise": "yield_pct", "limit": f"{MARKUP}<=8.2"}
    dose = frothscope.advise(tests_folder / "assays.csv", **question).best["Frother, µL"]
    user.sees(f"Use Frother, µL = {dose:g}.")
    user.field("Limit").fill("8,4")
    until(
        lambda: first.get("/api/folder").json()["choices"]["doses"]["limits"][0]["value"] == "8,4"
    )

    again = visit(host(workbench_app(tests_folder)))
    again.follow("Doses")
    again.sees(f"{MARKUP} ≤ 8.2")
    assert again.field("Limit").input_value() == "8,4"
    assert again.field("Improve").input_value() == "yield_pct"
    with again.page.expect_download() as download:
        again.follow("Download Excel")
    advised = pd.read_excel(download.value.path(), engine="openpyxl")
    assert advised["Frother, µL"][0] == dose
    assert advised["made_from"].str.contains("Sheet: assays.csv, as saved").all()
    with again.page.expect_download() as download:
        again.follow("Download figures")
    assert "profiles.svg" in zipfile.ZipFile(download.value.path()).namelist()

    with (tests_folder / "assays.csv").open("a") as sheet:
        sheet.write("test09.mp4,48,9.6,78\n")
    again.page.reload()
    again.sees("assays.csv has changed since")
    assert user.faults == again.faults == []


def test_the_campaign_page_reports_and_saves_a_summary(tests_folder, host, visit):
    user = visit(host(workbench_app(tests_folder)))
    user.follow("Campaign")
    user.page.get_by_role("group", name="Results").get_by_label("yield_pct").uncheck()
    user.button("Make report").click()
    user.sees(f"The froth against {MARKUP}")
    user.page.reload()
    user.sees("Files: readings.csv, assays.csv.")
    assert not user.page.get_by_text("The froth against Yield").count()
    assert not user.page.get_by_role("group", name="Results").get_by_label("yield_pct").is_checked()
    user.button("Save summary").click()
    user.sees("Saved summary.xlsx.")
    summary = pd.read_excel(tests_folder / "summary.xlsx", engine="openpyxl")
    medians = pd.read_csv(tests_folder / "readings.csv").groupby("source")["grey_mean"].median()
    assert summary["grey_mean"].tolist() == pytest.approx(medians.tolist())
    assert summary["made_from"].str.contains("Readings: readings.csv.*Sheet: assays.csv").all()
    assert user.faults == []


def test_a_summary_tells_what_it_left_out_and_so_does_its_advice(tests_folder, host, visit):
    sheet = pd.read_csv(tests_folder / "assays.csv")
    sheet[1:].to_csv(tests_folder / "assays.csv", index=False)
    left_out = re.compile(f"No label for {sheet['video'][0]}")
    user = visit(host(workbench_app(tests_folder)))
    user.follow("Campaign")
    user.button("Save summary").click()
    user.sees(left_out)
    summary = pd.read_excel(tests_folder / "summary.xlsx", engine="openpyxl")
    assert summary["made_from"].str.contains(left_out).all()
    user.follow("Go on to doses")
    user.field("Improve").select_option("yield_pct")
    user.field("Sheet").select_option("summary.xlsx")
    user.button("Advise").click()
    user.sees("Sheet: summary.xlsx")
    user.sees(left_out)
    assert user.faults == []
