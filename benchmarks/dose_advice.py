"""How well `advise` chooses doses, on simulated campaigns whose true surfaces are known.

python benchmarks/dose_advice.py [choice] [next] [settings] [noise] [--campaigns 50] [--seed 0]
"""

import argparse
import logging
import time
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from frothscope.advice import advise

ASH_NOISE, YIELD_NOISE = 0.1, 1.0
GRID = np.array(list(product(np.linspace(-1, 1, 5), repeat=2)))


def shape(rng: np.random.Generator, settings: int, kind: int):  # noqa: ANN201
    """Return a plane, quadratic, saturation, step, peak, wave or kink, with some slope."""
    slope, across = rng.normal(size=(2, settings)) / np.sqrt(settings)
    slope = np.abs(slope) + 0.2
    bowl = rng.normal(size=(settings, settings)) / settings
    centre, width = rng.uniform(-0.6, 0.6, settings), rng.uniform(0.5, 1.0)
    return [
        lambda x: x @ slope,
        lambda x: x @ slope + np.einsum("ni,ij,nj->n", x, bowl, x),
        lambda x: np.prod(1 - np.exp(-(x + 1.4) / width), axis=1),
        lambda x: np.tanh((x - centre) @ slope * 1.5 / width) + 0.3 * x @ across,
        lambda x: np.exp(-((x - centre) ** 2).mean(axis=1) / width**2) + 0.2 * x @ slope,
        lambda x: x @ slope + 0.4 * np.sin(2.5 * x @ across + 5 * centre[0]),
        lambda x: x @ slope + 1.2 * np.maximum((x - centre) @ across, 0),
    ][kind % 7]


@dataclass
class Campaign:
    """Ash and yield mostly rise together, so the limit binds."""

    seed: int
    settings: int = 2

    def __post_init__(self) -> None:
        rng = self.rng = np.random.default_rng(self.seed)
        self.names = [f"dose{i}" for i in range(self.settings)]
        self.all = rng.uniform(-1.1, 1.1, (40_000, self.settings)).clip(-1, 1)
        self._shapes = [shape(rng, self.settings, k) for k in (self.seed, rng.integers(7))]
        self._spans = [(f(self.all).min(), np.ptp(f(self.all))) for f in self._shapes]
        self._sizes = rng.uniform(1.2, 3), rng.uniform(10, 25), rng.uniform(0.2, 0.6)
        self.limit = round(np.quantile(self.truth(self.all)[0], rng.uniform(0.25, 0.7)), 2)

    def truth(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, second = (
            (f(points) - low) / span
            for f, (low, span) in zip(self._shapes, self._spans, strict=True)
        )
        ash_range, yield_range, shared = self._sizes
        return 7 + ash_range * first, 55 + yield_range * (shared * first + (1 - shared) * second)

    def tested(self, points: np.ndarray) -> pd.DataFrame:
        ash, mass = self.truth(points)
        return pd.DataFrame(points, columns=self.names).assign(
            ash=self.rng.normal(ash, ASH_NOISE), mass=self.rng.normal(mass, YIELD_NOISE)
        )

    def advised(self, sheet: pd.DataFrame, next_tests: int = 0) -> pd.DataFrame:
        limit = f"ash<={self.limit}"
        return advise(
            sheet, vary=self.names, maximise="mass", limit=limit, next_tests=next_tests
        ).table

    def score(self, point: np.ndarray) -> dict[str, float]:
        """No advice counts as a broken limit. Yield beyond the limit is no gain."""
        if np.isnan(point := np.asarray(point, float)).any():
            return {"keeps the limit, %": 0, "yield lost": np.nan}
        (ash,), (mass,) = self.truth(point[None])
        all_ash, all_mass = self.truth(self.all)
        lost = max(all_mass[all_ash <= self.limit].max() - mass, 0)
        return {"keeps the limit, %": 100 * (ash <= self.limit), "yield lost": lost}

    def score_advice(self, sheet: pd.DataFrame) -> dict[str, float]:
        best = self.advised(sheet).iloc[0]
        (ash,), (mass,) = self.truth(best[self.names].to_numpy(float)[None])
        covered = [
            best[f"{n}_lower"] <= x <= best[f"{n}_upper"] for n, x in (("ash", ash), ("mass", mass))
        ]
        return self.score(best[self.names]) | {
            "in the intervals, %": 100 * np.mean(covered),
            "good, %": 100 * (best["status"] == "good"),
        }


def choice(seeds: range) -> list[dict]:
    rows = []
    for campaign in map(Campaign, seeds):
        sheet = campaign.tested(GRID)
        kept = sheet[sheet["ash"] <= campaign.limit]
        quadratic = make_pipeline(PolynomialFeatures(2), LinearRegression())
        ash, mass = quadratic.fit(GRID, sheet[["ash", "mass"]]).predict(campaign.all).T
        on_quadratic = campaign.all[np.argmax(np.where(ash <= campaign.limit, mass, -ash))]
        rows += [
            {"way": "advise", **campaign.score_advice(sheet)},
            {"way": "the sheet's best test", **campaign.score(GRID[kept["mass"].idxmax()])},
            {"way": "a quadratic surface", **campaign.score(on_quadratic)},
        ]
    return rows


def next_rounds(seeds: range) -> list[dict]:
    rows = []
    for seed, way in product(seeds, ("3 x 3 next tests", "3 x 3 random tests")):
        campaign = Campaign(seed)
        sheet = campaign.tested(GRID)
        for _ in range(3):
            if "next" in way:
                points = campaign.advised(sheet, 3)[campaign.names].to_numpy()[1:]
            else:
                points = np.random.default_rng([seed, len(sheet)]).uniform(-1, 1, (3, 2))
            sheet = pd.concat([sheet, campaign.tested(points)], ignore_index=True)
        rows.append({"way": way, **campaign.score_advice(sheet)})
    return rows


def settings(seeds: range) -> list[dict]:
    rows = []
    for (count, tests), seed in product([(1, 8), (3, 27), (4, 30), (6, 45)], seeds):
        campaign = Campaign(seed, count)
        sheet = campaign.tested(2 * qmc.LatinHypercube(count, seed=seed).random(tests) - 1)
        rows.append({"way": f"{count} settings, {tests} tests", **campaign.score_advice(sheet)})
    return rows


def noise(seeds: range) -> list[dict]:
    rows = []
    for campaign in map(Campaign, seeds):
        sheet = campaign.tested(GRID).assign(
            ash=campaign.rng.normal(campaign.limit - 0.1, 0.3, 25),
            mass=campaign.rng.normal(65, 3, 25),
        )
        status = campaign.advised(sheet)["status"][0]
        rows.append(
            {"way": "pure noise", **{f"{s}, %": 100 * (status == s) for s in ("good", "bad")}}
        )
    return rows


def main() -> None:
    parts = {"choice": choice, "next": next_rounds, "settings": settings, "noise": noise}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--campaigns", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in asked.parts:
        rows = pd.DataFrame(parts[part](range(asked.seed, asked.seed + asked.campaigns)))
        print(rows.groupby("way", sort=False).mean().round(2).to_string(), "\n", flush=True)
    campaign, start_s = Campaign(0), time.process_time()
    campaign.advised(campaign.tested(GRID), 3)
    print(f"One call takes {time.process_time() - start_s:.1f} s of processor time.")


if __name__ == "__main__":
    main()
