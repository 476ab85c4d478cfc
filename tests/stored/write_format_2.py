"""Write the stored files of format 2, from simulated froth.

Run it only until that format is released. From then on its files never change.
"""

import sqlite3
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import frothscope
from frothscope.live import Monitor, Plant, export
from frothscope.simulate import Foam, Scene, write_video
from frothscope.tables import write_table

HERE = Path(__file__).parent
VIEW = frothscope.View(mm_per_px=0.5, lip_deg=90)
MODELS = {
    "auto": {"target": "ash_pct"},
    "ridge": {"target": "ash_pct", "method": "ridge"},
    "trees": {"target": "level", "method": "trees"},
}


def write_readings(folder):
    sizes_px = np.linspace(12, 30, 25)
    names = [f"test{i:02d}.mp4" for i in range(len(sizes_px))]
    for seed, (name, size_px) in enumerate(zip(names, sizes_px, strict=True)):
        scene = Scene((192, 144), foam=Foam(diameter_px=size_px), velocity_px_s=(20, 40), seed=seed)
        write_video(folder / name, scene.frames(fps=25, count=15), fps=25)
    ash_pct = (6 + sizes_px / 10).round(2)
    level = np.where(ash_pct > 8.1, "high", "low")
    sheet = pd.DataFrame({"video": names, "ash_pct": ash_pct, "level": level})
    sheet.to_csv(HERE / "assays-2.csv", index=False)
    readings = frothscope.analyze(folder, view=VIEW)
    for suffix in ("csv", "parquet", "xlsx"):
        write_table(readings, HERE / f"readings-2.{suffix}")


def write_model(name, data, **options):
    path = HERE / f"model-2-{name}.froth"
    frothscope.train(data, **options).save(path)
    estimates = frothscope.load_model(path).predict(data)
    estimates.to_csv(path.with_suffix(".csv"), index=False, float_format="%.6g")


def write_history(folder):
    """Run a monitor, and do all that an operator can."""
    camera = {"name": "cell", "source": str(folder / "test12.mp4"), "every_s": 1, "view": VIEW}
    alarm = {"name": "High ash", "value": "ash_pct", "above": 1, "delay_s": 0}
    camera |= {"models": [HERE / "model-2-ridge.froth"], "alarm": [alarm]}
    plant = Plant(store=folder / "history.db", camera=[camera], jobs=1)
    with Monitor(plant) as monitor:
        while not (monitor.alarms() and monitor.health().cameras["cell"].readings > 1):
            time.sleep(0.1)
        now = datetime.now(UTC)
        monitor.add_assay("cell", "ash_pct", 8.1, now, by="lab")
        monitor.label_period("cell", "level", "low", now - timedelta(minutes=5), now, by="shift")
        monitor.acknowledge(monitor.alarms()[0].id, by="shift")
        monitor.set_view("cell", VIEW.replace(region=(8, 8, 176, 128)))
    for what in ("readings", "estimates", "assays", "labels"):
        export(plant, HERE / f"history-2-{what}.csv", what=what)
    with closing(sqlite3.connect(plant.store)) as db:
        lines = [
            "-- A history of format 2, from simulated froth. Every later release must open it."
        ]
        for name in ("application_id", "user_version"):
            lines.append(f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};")
        (HERE / "history-2.sql").write_text("\n".join([*lines, *db.iterdump(), ""]), "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_readings(Path(scratch))
        for name, options in MODELS.items():
            write_model(name, HERE / "readings-2.parquet", labels=HERE / "assays-2.csv", **options)
        series = {"target": "silica", "time": "time", "assay_delay": "2h", "method": "ridge"}
        write_model("series", HERE / "series.csv", known_at_once="air", **series)
        write_history(Path(scratch))
