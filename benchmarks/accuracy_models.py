"""How well the models do on labels that they have not seen.

    python benchmarks/accuracy_models.py [PART ...]

Parts: campaign, paper, lamp, noise, leaks, ore, grades, grade_inputs, ablation, features, plant,
gold, plant-paper; all by default.
Readings are kept in build/accuracy; delete that folder after a change to the measurements.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import frothscope
from frothscope.analysis import quantities, snapshot
from frothscope.core import Recipe, Setup
from frothscope.models import METHODS, Record
from frothscope.simulate import write_campaign, write_video
from frothscope.sources import cut_clips, find_recordings

ROOT = Path(__file__).resolve().parents[1]
DATA, CACHE = ROOT.parent / "shared" / "data", ROOT / "build" / "accuracy"
SILICA = {"target": "% Silica Concentrate", "time": "NewDateTime", "assay_delay": "2h"}
GRADES = DATA / "grades"


def readings(name: str, recipe: str | Recipe, videos: Callable[[], Path]) -> pd.DataFrame:
    path = CACHE / f"{name}-{getattr(recipe, 'name', recipe)}.parquet"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        frothscope.analyze(videos(), recipe=recipe).to_parquet(path)
    return pd.read_parquet(path)


def relit(folder: Path, recipe: str | Recipe, gain: float) -> pd.DataFrame:
    """Return the readings of a folder of videos, with every level multiplied by `gain`."""
    copy = CACHE / f"{folder.name}-{gain}"

    def videos() -> Path:
        for recording in find_recordings([folder]):
            if not (copy / recording.name).exists():
                lit = (frame.to_rgb() * np.float32(gain) for frame in recording.frames())
                frames = (rgb.clip(0, 255).round().astype(np.uint8) for rgb in lit)
                write_video(copy / recording.name, frames, fps=25)
        return copy

    if gain == 1:
        return readings(folder.name, recipe, lambda: folder)
    return readings(copy.name, recipe, videos)


def beside_baselines(record: Record, score: str) -> str:
    scores = {record.method: record.validation, **record.baselines}
    return "; ".join(f"{name} {one[score]:.3f}" for name, one in scores.items())


def simulated(recipe: str, seed: int = 0, look: str = "coal") -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = CACHE / f"campaign-{look}-{seed}"
    if not (folder / "assays.csv").exists():
        write_campaign(folder, seed=seed, look=look)
    return readings(folder.name, recipe, lambda: folder), pd.read_csv(folder / "assays.csv")


def campaign(method: str = "auto", recipe: str = "default") -> None:
    (rows, assays), (later, later_assays) = simulated(recipe), simulated(recipe, seed=1)
    means = rows.groupby("source").mean(numeric_only=True)
    doses = ["frother_ul", "collector_ul"]
    runs = [("ash_pct", []), ("ash_pct", doses), ("yield_pct", []), ("yield_pct", doses)]
    for target, inputs in runs if method == "auto" else runs[:1]:
        model = frothscope.train(rows, labels=assays, target=target, method=method, inputs=inputs)
        newer = model.validate(later, labels=later_assays).record.validation
        varied = means.loc[:, means.std() > 0]
        single = varied.corrwith(assays.set_index("video")[target]) ** 2
        print(
            f"simulated {target} by {recipe} {inputs}: R2 {beside_baselines(model.record, 'r2')}. "
            f"Second campaign {newer['r2']:.3f}, coverage {newer['coverage']:.0%}. "
            f"A line fitted to {single.idxmax()} explains {single.max():.2f}"
        )


def paper() -> None:
    campaign("nrbo-cnn-lstm", "ash-paper")


def lamp() -> None:
    for recipe in ("default", "ash-paper"):
        rows, assays = simulated(recipe)
        model = frothscope.train(rows, labels=assays, target="ash_pct")
        truth = simulated(recipe, seed=1)[1]["ash_pct"]
        for gain in (1, 0.88, 1.12):
            found = model.predict(relit(CACHE / "campaign-coal-1", recipe, gain), per_source=True)
            good, missed = found["status"] == "good", ~truth.between(found["lower"], found["upper"])
            print(
                f"lamp x {gain}, {recipe}, brightness {model.record.choices['brightness']}: "
                f"{good.sum()} of 25 good, {(good & missed).sum()} of them outside their interval"
            )


def leaks() -> None:
    tests = simulated("default")[0]
    halves = np.where(tests["time_s"] < 1.9, 100, 200) + pd.factorize(tests["source"])[0]
    replicates = tests.assign(source=[f"VID{number}.mp4" for number in halves])
    order = pd.read_csv(GRADES / "labels.csv").sort_values(["grade", "recording_order"])["video"]
    times = pd.Series(pd.date_range("2026-06-01", periods=60, freq="2h").astype(str), order)
    clips = relit(GRADES, "default", 1)
    scores: dict[str, list[float]] = {"replicated noise": [], "drift": []}
    for rng in map(np.random.default_rng, range(5)):
        noise = np.tile(rng.normal(8, 0.5, 25).round(2), 2)
        wander = (8 + rng.normal(0, 0.15, 60).cumsum()).round(2)
        for name, rows, videos, ash in (
            ("replicated noise", replicates, sorted(set(replicates["source"])), noise),
            ("drift", clips.assign(timestamp=clips["source"].map(times)), order, wander),
        ):
            sheet = pd.DataFrame({"video": videos, "ash_pct": ash})
            record = frothscope.train(rows, labels=sheet, target="ash_pct").record
            scores[name].append(record.validation["r2"])
    for name, r2 in scores.items():
        print(f"{name}: median R2 {np.median(r2):.2f}, highest {max(r2):.2f}")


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
        "the real grade clips": relit(GRADES, "default", 1),
    }
    for name, other in others.items():
        print(f"not good, {name}: {(model.predict(other)['status'] != 'good').mean():.0%}")


def by_thirds(name: str, rows_at: Callable[[float], pd.DataFrame]) -> None:
    """Hold out each third of the grade clips' order in turn, at three exposures."""
    sheet = pd.read_csv(GRADES / "labels.csv").set_index("video")
    thirds = sheet["recording_order"] * 3 // 20
    seen = {gain: rows_at(gain) for gain in (1, 0.75, 1.25)}
    found: dict[float, list[pd.DataFrame]] = {gain: [] for gain in seen}
    for third in range(3):
        known = seen[1][seen[1]["source"].map(thirds) != third]
        model = frothscope.train(known, labels=sheet.reset_index(), target="grade")
        for gain, rows in seen.items():
            unseen = rows[rows["source"].map(thirds) == third]
            found[gain].append(model.predict(unseen, per_source=True))
    for gain, parts in found.items():
        clips = pd.concat(parts, ignore_index=True)
        right = clips["estimate"] == clips["source"].map(sheet["grade"])
        good = clips["status"] == "good"
        surest = clips[good & ~right].filter(like="p_").to_numpy().max(initial=0)
        print(
            f"grades by {name}, exposure {gain}: {right.sum()} of 60 right, {good.sum()} good; "
            f"the surest good miss has {surest:.0%}"
        )


def grades() -> None:
    by_thirds("the default inputs", lambda gain: relit(GRADES, "default", gain))


def grade_inputs() -> None:
    """Would LBP-TOP, or the whole size distribution, help beside the default inputs?"""
    setup = Setup()
    known = quantities(setup.recipe, setup.view)
    steady = ["source", *(q.name for q in known if q.model_input and not q.follows_exposure)]

    def with_lbp_top(gain: float) -> pd.DataFrame:
        rows = relit(GRADES, Recipe(name="with-lbp-top", lbp_top={}), gain)
        return rows[steady].join(rows.filter(like="lbp_top"))

    def with_sizes(gain: float) -> pd.DataFrame:
        rows, shares = relit(GRADES, "default", gain), {}
        for recording in find_recordings([GRADES if gain == 1 else CACHE / f"grades-{gain}"]):
            one = snapshot(recording.name, next(cut_clips(recording.frames(), setup)).clip, setup)
            areas = one.weights * one.diameters**2
            areas = np.histogram(one.diameters, np.geomspace(8, 512, 13), weights=areas)[0]
            shares[one.source] = areas / max(areas.sum(), 1)
        return rows[steady].join(pd.DataFrame(shares).T.add_prefix("area_share_"), on="source")

    by_thirds("LBP-TOP too", with_lbp_top)
    by_thirds("the size distribution too", with_sizes)


def ablation() -> None:
    sheet = pd.read_csv(GRADES / "labels.csv")
    rows = relit(GRADES, "condition-paper", 1)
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
    model = frothscope.train(
        table[:2458], method=method, budget="quick", known_at_once="*", **SILICA
    )
    later, truth = model.predict(table)[2458:], table[SILICA["target"]][2458:]
    rmse = np.sqrt(((later["estimate"] - truth) ** 2).mean())
    print(
        f"plant, {method}: RMSE {rmse:.3f} on the later rows, coverage "
        f"{truth.between(later['lower'], later['upper']).mean():.1%}"
    )


def gold() -> None:
    options = {"target": "rougher.output.concentrate_au", "time": "date", "assay_delay": "2h"}
    for known in ([], ["rougher.state.*", "rougher.input.floatbank*", "rougher.input.feed_rate"]):
        record = frothscope.train(
            DATA / "gold" / "rougher.csv", known_at_once=known, **options
        ).record
        print(f"gold, known at once {known}: RMSE {beside_baselines(record, 'rmse')}")


PARTS = {
    part.__name__: part
    for part in (
        campaign,
        paper,
        lamp,
        noise,
        leaks,
        ore,
        grades,
        grade_inputs,
        ablation,
        features,
        plant,
        gold,
    )
}
PARTS["plant-paper"] = lambda: plant("nrbo-cnn-lstm")

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
