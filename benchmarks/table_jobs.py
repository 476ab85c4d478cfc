"""Processor time and peak memory of the work on tables, beside plain pandas reading the same file.

    python benchmarks/table_jobs.py [PART ...]

Parts: month, month-more, campaign, demo; all by default. A command's figures include its start
and all its processes. Simulated inputs are made once, in build/speed; a month takes 3 GB there.
"""

import contextlib
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx
import pandas as pd
import psutil
import simulated_tables

import frothscope
from frothscope.web._server import Address, listening
from frothscope.web._workbench import workbench_app

WORK = Path(__file__).resolve().parents[1] / "build" / "speed"
MONTH_ROWS = 500_000
DOSES = {"vary": ["frother_ul", "collector_ul"], "maximise": "yield_pct", "limit": ["ash_pct<=8"]}


def process(job: str, folder: Path, *arguments: str) -> None:
    """Run Python with these arguments in `folder`, and show what it took."""
    before, peak = os.times(), 0
    child = psutil.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while child.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [child, *child.children(recursive=True)]
            peak = max(peak, sum(one.memory_info().rss for one in family))
        time.sleep(0.05)
    if child.returncode:
        sys.exit(f"failed: {' '.join(arguments)}")
    after = os.times()
    used_s = sum(after[2:4]) - sum(before[2:4])
    print(
        f"{job:66}{used_s:7.1f} s {peak / 1e6:6.0f} MB {after[4] - before[4]:7.1f} s by the clock"
    )


def command(job: str, folder: Path, line: str) -> None:
    process(f"{job}: command", folder, "-m", "frothscope", *line.split())


def baseline(folder: Path, suffix: str) -> None:
    name = f"readings.{suffix}"
    job = f"baseline, pandas reads {(folder / name).stat().st_size / 1e6:.0f} MB of {suffix}"
    process(job, folder, "-c", f"import pandas; pandas.read_{suffix}({name!r})")


def here(job: str, work: Callable[[], object]) -> None:
    started_s = time.process_time()
    work()
    print(f"{job:66}{time.process_time() - started_s:7.1f} s")


def month() -> None:
    folder = simulated_tables.plant(WORK / "month", MONTH_ROWS)
    for suffix in ("parquet", "csv"):
        baseline(folder, suffix)
        name, labels = f"readings.{suffix}", "--labels assays.csv --target ash_pct"
        command(f"train, a month of {suffix}", folder, f"train {name} {labels} -o ash.froth")
        command(f"predict, a month of {suffix}", folder, f"predict ash.froth {name} -o out.csv")
    readings = pd.read_parquet(folder / "readings.parquet")
    model = frothscope.load_model(folder / "ash.froth")
    here("predict, a month in a DataFrame: Python", lambda: model.predict(readings))


def month_more() -> None:
    one = simulated_tables.plant(WORK / "month", MONTH_ROWS)
    dozen = simulated_tables.plant(WORK / "dozen", MONTH_ROWS, cameras=12)
    baseline(one, "parquet")
    sheets = "--labels assays.csv --tags tags.csv"
    for job, folder, training, using in (
        ("a class", one, "--labels assays.csv --target condition", ""),
        ("tags and a delay", one, f"{sheets} --target ash_pct --assay-delay 1h", sheets),
        ("a dozen cameras", dozen, "--labels assays.csv --target ash_pct", ""),
    ):
        command(f"train, {job}", folder, f"train readings.parquet {training} -o other.froth")
        line = f"predict other.froth readings.parquet {using} -o out.csv"
        command(f"predict, {job}", folder, line)
    command("summarize, by assay", one, "summarize readings.parquet --labels assays.csv -o out.csv")
    for folder in (simulated_tables.plant(WORK / "days", MONTH_ROWS // 10), one):
        line = "identify readings.parquet --tags tags.csv --vary tag_0,tag_1,tag_2 --target d32_mm"
        command(f"identify, {folder.name}", folder, f"{line} -o response.toml")


def campaign() -> None:
    for tests in (25, 250):
        folder = simulated_tables.campaign(WORK / f"campaign-{tests}", tests)
        baseline(folder, "csv")
        for job, line in {
            "summarize": "summarize readings.csv --labels doses.csv -o out.csv",
            "train": "train readings.csv --labels doses.csv --target ash_pct -o ash.froth",
            "retrain": "retrain ash.froth readings.csv --labels doses.csv -o new.froth",
            "predict --per-label": "predict ash.froth readings.csv --labels concentrates.csv "
            "--per-label -o out.csv",
            "advise": "advise doses.csv --vary frother_ul,collector_ul --maximise yield_pct "
            "--limit ash_pct<=8 -o out.csv",
            "report": "report readings.csv --labels doses.csv -o out.html",
            "report --figures": "report readings.csv --labels doses.csv -o out.html --figures out",
        }.items():
            command(f"{job}, {tests} tests", folder, line)
        _in_python(folder, tests)
        with workbench(folder) as ask:
            sheet = {"labels": {"name": "doses.csv"}}
            both, saved = sheet | {"readings": "readings.csv"}, {"replace": True}
            for route, request in {
                "summary": both | saved | {"output": "out.csv"},
                "train": both | saved | {"output": "new.froth", "target": "ash_pct"},
                "doses": sheet | DOSES,
                "campaign": both,
            }.items():
                here(f"{route}, {tests} tests: workbench", lambda r=route, q=request: ask(r, q))


def _in_python(folder: Path, tests: int) -> None:
    readings, sheet = pd.read_csv(folder / "readings.csv"), folder / "doses.csv"
    model = frothscope.load_model(folder / "ash.froth")
    for job, work in {
        "summarize": lambda: frothscope.summarize(readings, labels=sheet),
        "predict per label": lambda: model.predict(
            readings, labels=folder / "concentrates.csv", per_label=True
        ),
        "advise": lambda: frothscope.advise(sheet, **DOSES),
    }.items():
        here(f"{job}, {tests} tests: Python", work)


@contextlib.contextmanager
def workbench(folder: Path) -> Iterator[Callable[[str, dict], None]]:
    """Yield a way to make a request as a page does, and to wait for its job."""
    app = workbench_app(folder)
    token = {"Authorization": f"Bearer {app.state.token}"}
    with (
        listening(app, Address(port=0)) as url,
        httpx.Client(base_url=url, headers=token, timeout=600, trust_env=False) as client,
    ):

        def ask(route: str, request: dict) -> None:
            client.post(f"/api/{route}", json=request).raise_for_status()
            while (job := client.get("/api/jobs").json().get(route)) and job["state"] == "running":
                time.sleep(0.25)
            if job and job["state"] != "done":
                sys.exit(f"failed: {job}")

        yield ask


def demo() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    command("demo", WORK, "demo -o demo")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__.replace("_", "-"): part for part in (month, month_more, campaign, demo)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
