"""How well the models do on labels that they have not seen.

    python benchmarks/accuracy_models.py [PART ...]

Parts: campaign, noise, ore, grades, ablation, features, plant, plant-paper; all by default.
Readings are kept in build/accuracy; delete that folder after a change to the measurements.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import frothscope
from frothscope.models import METHODS
from frothscope.simulate import write_campaign, write_video
from frothscope.sources import find_recordings

ROOT = Path(__file__).resolve().parents[1]
DATA, CACHE = ROOT.parent / "shared" / "data", ROOT / "build" / "accuracy"
SILICA = {"target": "% Silica Concentrate", "time": "NewDateTime", "assay_delay": "2h"}


def readings(name: str, recipe: str, videos: Callable[[], Path]) -> pd.DataFrame:
    path = CACHE / f"{name}-{recipe}.parquet"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        frothscope.analyze(videos(), recipe=recipe).to_parquet(path)
    return pd.read_parquet(path)


def simulated(recipe: str, seed: int = 0, look: str = "coal") -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = CACHE / f"campaign-{look}-{seed}"
    if not (folder / "assays.csv").exists():
        write_campaign(folder, seed=seed, look=look)
    return readings(folder.name, recipe, lambda: folder), pd.read_csv(folder / "assays.csv")


def campaign() -> None:
    for method, recipe in (
        ("auto", "default"),
        ("auto", "ash-paper"),
        ("nrbo-cnn-lstm", "ash-paper"),
    ):
        rows, assays = simulated(recipe)
        started = time.perf_counter()
        model = frothscope.train(rows, labels=assays, target="ash_pct", method=method)
        seconds = time.perf_counter() - started
        rows, assays = simulated(recipe, seed=1)
        newer = model.validate(rows, labels=assays).record.validation
        print(
            f"simulated campaign, {method} on {recipe}: R2 {model.record.validation['r2']:.3f} "
            "held out, "
            f"{newer['r2']:.3f} on a second campaign, coverage {newer['coverage']:.0%}; "
            f"{seconds:.0f} s"
        )


def noise() -> None:
    rows, assays = simulated("ash-paper")
    for method in (method for method in METHODS if method != "pso-rvfln"):
        scores = []
        for seed in range(5):
            labels = assays.assign(ash_pct=np.random.default_rng(seed).normal(8, 0.5, len(assays)))
            model = frothscope.train(
                rows,
                labels=labels,
                target="ash_pct",
                method=method,
                budget="quick",
                frame_split=True,
            )
            scores.append((model.record.validation["r2"], model.record.by_frame["r2"]))
        print(
            "random labels, {}: median R2 {:.2f}; split by frame {:.2f}".format(
                method, *np.median(scores, axis=0)
            )
        )


def ore() -> None:
    rows, assays = simulated("default")
    model = frothscope.train(rows, labels=assays, target="ash_pct")
    others = {
        "its own froth, a second campaign": simulated("default", seed=1)[0],
        "another simulated ore": simulated("default", seed=2, look="metallic")[0],
        "the real grade clips": readings("grades", "default", lambda: DATA / "grades"),
    }
    for name, other in others.items():
        print(f"not good, {name}: {(model.predict(other)['status'] != 'good').mean():.0%}")


def exposed(names: pd.Series, gain: float) -> Path:
    folder = CACHE / f"grades-{gain}"
    for recording in find_recordings([DATA / "grades" / name for name in names]):
        frames = (
            (frame.to_rgb() * gain).clip(0, 255).astype(np.uint8) for frame in recording.frames()
        )
        write_video(folder / recording.name, frames, fps=25)
    return folder


def grades() -> None:
    sheet = pd.read_csv(DATA / "grades" / "labels.csv")
    is_later = sheet.groupby("grade")["recording_order"].rank(ascending=False) <= 7
    rows = readings("grades", "default", lambda: DATA / "grades")
    model = frothscope.train(
        rows[rows["source"].isin(sheet["video"][~is_later])], labels=sheet, target="grade"
    )
    print(
        f"grades, auto: {model.record.validation['accuracy']:.1%} in validation; "
        f"{model.record.choices}"
    )
    later = sheet[is_later]
    for gain in (1.0, 0.75, 1.25):
        seen = (
            rows
            if gain == 1
            else readings(f"grades-{gain}", "default", lambda g=gain: exposed(later["video"], g))
        )
        seen = seen[seen["source"].isin(later["video"])]
        accuracy = model.validate(seen, labels=later).record.validation["accuracy"]
        good = (model.predict(seen)["status"] == "good").mean()
        print(
            f"  {len(later)} later clips at exposure {gain}: {accuracy:.1%}; {good:.0%} of "
            "readings good"
        )


def ablation() -> None:
    sheet = pd.read_csv(DATA / "grades" / "labels.csv")
    rows = readings("grades", "condition-paper", lambda: DATA / "grades")
    record = frothscope.train(rows, labels=sheet, target="grade", method="pso-rvfln").record
    print(f"grades, train --method pso-rvfln: {record.validation['accuracy']:.1%}")
    clips = rows["source"].to_numpy()
    truth = sheet.set_index("video")["grade"][clips].to_numpy()
    classifiers = {
        "RVFLN": lambda: frothscope.RVFLNClassifier(random_state=0),
        "PSO-RVFLN": lambda: frothscope.PSORVFLNClassifier(random_state=0),
        "ridge": lambda: make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(0, 5, 6))),
    }
    for part, pattern in (
        ("NSST-CNN", "nsst_cnn"),
        ("LBP-TOP", "lbp_top"),
        ("both", "nsst_cnn|lbp_top"),
    ):
        inputs = rows.filter(regex=pattern).to_numpy()
        for name, make in classifiers.items():
            right = []
            for seed in range(3):
                for train, test in StratifiedGroupKFold(5, shuffle=True, random_state=seed).split(
                    inputs, truth, clips
                ):
                    groups = {} if name == "ridge" else {"groups": clips[train]}
                    fitted = make().fit(inputs[train], truth[train], **groups)
                    scores = pd.DataFrame(
                        fitted.decision_function(inputs[test]), columns=fitted.classes_
                    )
                    guesses = scores.groupby(clips[test]).mean().idxmax(axis=1)
                    right += list(guesses == sheet.set_index("video")["grade"][guesses.index])
            print(f"  {part}, {name}: {np.mean(right):.1%}")


def features() -> None:
    model = frothscope.train(DATA / "condition-features" / "train.csv", target="condition")
    accuracy = model.validate(DATA / "condition-features" / "test.csv").record.validation[
        "accuracy"
    ]
    print(
        f"condition features: {model.record.validation['accuracy']:.1%} in validation, "
        f"{accuracy:.1%} on test.csv"
    )


def plant(method: str = "auto") -> None:
    table = pd.read_csv(DATA / "plant" / "iron_ore_hourly.csv")
    model = frothscope.train(table[:2458], method=method, budget="quick", **SILICA)
    later, truth = model.predict(table)[2458:], table[SILICA["target"]][2458:]
    rmse = np.sqrt(((later["estimate"] - truth) ** 2).mean())
    print(
        f"plant, {method}: RMSE {rmse:.3f} on the later rows, coverage "
        f"{truth.between(later['lower'], later['upper']).mean():.1%}"
    )


PARTS = {part.__name__: part for part in (campaign, noise, ore, grades, ablation, features, plant)}
PARTS["plant-paper"] = lambda: plant("nrbo-cnn-lstm")

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
