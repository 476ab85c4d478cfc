import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import frothscope


def test_from_videos_to_an_estimate_and_a_report(run, lab, tmp_path):
    readings, model, estimates = tmp_path / "r.xlsx", tmp_path / "m.froth", tmp_path / "e.csv"
    assert run(
        "analyze", lab / "*.mp4", "--mm-per-px", 0.5, "--region", "0,0,180,140", "-o", readings
    )[:2] == (0, "")
    labels = ["--labels", lab / "assays.csv"]
    status, _, told = run(
        "train",
        readings,
        *labels,
        "--target",
        "ash_pct",
        "--method",
        "ridge",
        "--metrics",
        tmp_path / "m.json",
        "-o",
        model,
    )
    assert (status, "beats its baseline" in told) == (0, True)
    metrics = json.loads((tmp_path / "m.json").read_text())
    assert (
        set(metrics["validation"])
        == set(metrics["baseline"])
        == {"r2", "r", "mse", "rmse", "mae", "mape", "rpd", "bias"}
    )

    # The model remembers its view, so video and stored readings give the same estimates.
    assert run("predict", model, lab, "--per-source", "-o", estimates)[0] == 0
    stored = frothscope.load_model(model).predict(readings, per_source=True)
    assert pd.read_csv(estimates)["estimate"].tolist() == pytest.approx(stored["estimate"].tolist())

    status, scores, _ = run("validate", model, readings, *labels, "-o", tmp_path / "v.html")
    assert (status, "8 of these labels were trained on" in scores) == (0, True)
    assert run("report", model, readings, "-o", tmp_path / "r.html")[0] == 0


def test_a_sheet_that_the_shell_expanded_among_videos_is_passed_over(run, lab, tmp_path):
    status, _, told = run(
        "report", lab / "assays.csv", lab / "test0.mp4", "-o", tmp_path / "r.html"
    )
    assert (status, "assays.csv is passed over" in told) == (0, True)


def test_a_failed_source_gives_status_1_and_the_rest(run, lab, tmp_path):
    (tmp_path / "empty.mp4").touch()
    status, _, told = run(
        "analyze", lab / "test0.mp4", tmp_path / "empty.mp4", "-o", tmp_path / "r.csv"
    )
    assert (status, "empty.mp4" in told) == (1, True)
    assert set(pd.read_csv(tmp_path / "r.csv")["source"]) == {"test0.mp4"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("analyze nowhere.mp4 -o r.csv", "nowhere.mp4"),
        ("analyze test0.mp4 -o r.txt", ".parquet"),
        ("analyze test0.mp4 --region 0,0,900,900 -o r.csv", "outside the 192 x 144 picture"),
        ("analyze test0.mp4 --region 1,2 -o r.csv", "X,Y,W,H"),
        ("analyze test0.mp4 --mm-per-px 0 -o r.csv", "mm_per_px"),
        ("analyze test0.mp4 --fps 0 -o r.csv", "fps"),
        ("analyze test0.mp4 --every 0 -o r.csv", "every_s"),
        ("analyze test0.mp4 --every 1 --per-frame -o r.csv", "not both"),
        ("analyze test0.mp4 -o assays.csv/r.csv", "Cannot write"),
        ("train . --target ash_pct -o m.froth", "--labels"),
        ("train . --labels assays.csv --target ash_pct -o assays.csv", "also an input"),
        ("train . --labels assays.csv --target ash_pct -o test0.mp4", "also an input"),
        ("train . --labels assays.csv --target ash_pct -o other.xlsx", "ends in .froth"),
        ("train test0.mp4 --target x --metrics assays.csv -o m.froth", "must end in .json"),
        ("train assays.csv --target ash_pct -o test0.mp4", "ends in .froth"),
        ("predict assays.csv test0.mp4 -o e.csv", "not a frothscope model"),
        ("report assays.csv -o r.html", "not a table of readings"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(
    run, lab, tmp_path, monkeypatch, command, message
):
    for name in ("test0.mp4", "assays.csv"):
        shutil.copy(lab / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    status, out, told = run(*command.split())
    assert (status, out, told.count("\n")) == (2, "", 1)
    assert message in told
    assert sorted(path.name for path in tmp_path.iterdir()) == ["assays.csv", "test0.mp4"]
    assert (tmp_path / "test0.mp4").read_bytes() == (lab / "test0.mp4").read_bytes()


def test_help_imports_no_numerical_library():
    script = (
        "import sys, frothscope.cli as c; c.main(['train', '-h']); exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
