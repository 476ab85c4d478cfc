"""How well `identify` finds known effects, and how much following the advice helps.

    python benchmarks/control.py identify [--histories 40]
    python benchmarks/control.py air [--histories 40]
    python benchmarks/control.py advice [--months 3]

Everything here is simulated.
"""

import argparse
import logging
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import frothscope
from frothscope.advice.dynamics import Adviser, ResponseFile, SettingLimits, Signal
from frothscope.advice.dynamics._air import air_curve
from frothscope.simulate import CELL_SETTINGS, SimulatedCell, steady_froth

DISTURBANCES = ("drifting", "wandering", "smooth", "daily", "stepping")
AIR = "air_rate_m3_h"
#: What moves, in how many steps, and of how many hours.
AIR_TRIALS = (
    ("air alone", 6, 2),
    ("all three", 8, 3),
    ("all three", 16, 3),
    ("all three", 48, 0.5),
    ("frother against air", 16, 3),
    ("frother against air", 60, 2),
)
#: The closed loop's step, and the limits that both controllers keep.
STEP_S, LIMITS = 120, SettingLimits(least=80, most=160, step=5)
#: Given the row, and the true ash and the collector so far, it returns the next collector.
Controller = Callable[[int, np.ndarray, np.ndarray], float]


@dataclass(frozen=True)
class History:
    table: pd.DataFrame
    gains: dict[str, float]
    kind: str


def disturbance(kind: str, rows: int, step_s: float, rng: np.random.Generator) -> np.ndarray:
    """Return what the feed does to the ash, with a standard deviation of 0.35."""

    def lagged(values: np.ndarray, span_s: float) -> np.ndarray:
        return lfilter([1], [1, -np.exp(-step_s / span_s)], values)

    shocks = rng.normal(size=rows)
    drift = lagged(shocks, rng.uniform(3, 12) * 3600)
    day = np.sin(2 * np.pi * np.arange(rows) * step_s / 86_400 + rng.uniform(0, 6))
    values = {
        "drifting": drift,
        "wandering": shocks.cumsum(),
        "smooth": lagged(drift, 3600),
        "daily": drift / drift.std() + 1.5 * day,
        "stepping": lagged(lagged(shocks * (rng.random(rows) < step_s / 28_800), 200_000), 900),
    }[kind]
    return 0.35 * (values - values.mean()) / values.std()


def history(seed: int, *, feedback: bool, moves: bool = True, days: float = 14) -> History:
    """Return ash that answers to collector and air, and not to frother."""
    rng = np.random.default_rng(seed)
    step_s = float(rng.choice([300, 600, 900]))
    rows, kind = round(days * 86_400 / step_s), DISTURBANCES[seed % len(DISTURBANCES)]
    gains = np.array([rng.uniform(0.025, 0.06), -rng.uniform(0.006, 0.012), 0])
    delays = np.round(rng.uniform(0, 2400, 3) / step_s).astype(int)
    keeps = np.exp(-step_s / rng.uniform(600, 3600, 3))
    settings = np.zeros((rows, 3))
    for i, size in enumerate([6, 25, 3]):
        held = np.cumsum(rng.random(rows) < step_s / (5 * 3600))
        settings[:, i] = rng.normal(0, size, held[-1] + 1)[held] * (moves or i > 0)
    ash = disturbance(kind, rows, step_s, rng) + rng.normal(0, rng.uniform(0.03, 0.15), rows)
    # The operator acts on each row, or on one row in two hours, seen an hour late.
    every, late = (1, 0) if seed % 4 < 2 else (round(7200 / step_s), round(3600 / step_s))
    state, total, action = np.zeros(3), 0.0, 0.0
    for row in range(rows):
        ash[row] += gains @ state
        if feedback and row % every == 0 and row >= late:
            total += ash[row - late] * every * step_s / (3 * 3600 + 2 * late * step_s)
            action = -(0.3 * ash[row - late] + total) / gains[0]
        settings[row] += [action, 0, 0.3 * action]  # frother follows collector, and does nothing
        state = keeps * state + (1 - keeps) * settings[np.maximum(row - delays, 0), [0, 1, 2]]
    names = ["collector_g_t", "air_m3_h", "frother_g_t"]
    table = pd.DataFrame(settings + np.array([120, 400, 30]), columns=names).assign(
        time=pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(rows) * step_s, "s"),
        ash_pct=8 + ash,
    )
    return History(table, dict(zip(names, gains, strict=True)), kind)


def score_identify(count: int, first_seed: int) -> None:
    kinds = {
        "open loop": {"feedback": False},
        "feedback, with independent moves": {"feedback": True},
        "feedback alone": {"feedback": True, "moves": False},
    }
    print("histories | good | within 30 % | worst | covered | null good | null covered | plain")
    for i, (name, options) in enumerate(kinds.items()):
        rows, plain = [], []
        for seed in range(first_seed + i * count, first_seed + i * count + count // 2):
            made = history(seed, **options)
            found = frothscope.identify(made.table, vary=list(made.gains), target="ash_pct").table
            found["truth"] = list(made.gains.values())
            rows.append(found if options.get("moves", True) else found.iloc[[0, 2]])
            causes = made.table[list(made.gains)].assign(level=1)
            plain.append(np.linalg.lstsq(causes, made.table["ash_pct"])[0][0] / found["truth"][0])
        table = pd.concat(rows).eval(
            "covered = gain_lower <= truth <= gain_upper\ngood = status == 'good'"
        )
        real, null = table[table["truth"] != 0], table[table["truth"] == 0]
        errors = (real["gain"] / real["truth"] - 1).abs()[real["good"]]
        print(
            f"{len(plain)} {name} | {len(errors)} of {len(real)} | {(errors <= 0.3).sum()} | "
            f"{errors.max():.0%} | {real['covered'].mean():.0%} | {null['good'].sum()} of "
            f"{len(null)} | {null['covered'].mean():.0%} | {np.median(plain):.0%} of the gain",
            flush=True,
        )


def air_trial(seed: int, moved: str, steps: int, step_h: float) -> pd.DataFrame:
    """Return the simulated cell every five minutes, with 3 % of noise on its air recovery."""
    rng, cell, rows = np.random.default_rng(seed), SimulatedCell(seed), []
    for rate in rng.permutation(np.linspace(300, 560, steps)):
        new = {n: rng.normal(usual, 0.18 * usual) for n, (_, usual, _) in CELL_SETTINGS.items()}
        if moved == "air alone":
            new = {AIR: rate}
        elif moved == "frother against air":
            new["frother_g_t"] = 30 * 400 / new[AIR] * rng.normal(1, 0.08)
        for name, value in new.items():
            cell.set(name, np.clip(value, *CELL_SETTINGS[name][::2]))
        for _ in range(round(12 * step_h)):
            cell.advance(300)
            recovery_pct = 200 * cell.froth.speed_px_s / cell.settings[AIR] * rng.normal(1, 0.03)
            rows.append({"time_s": cell.time_s, "recovery": recovery_pct, **cell.settings})
    return pd.DataFrame(rows)


def score_air(count: int, first_seed: int) -> None:
    true_peak = max(range(250, 600), key=lambda air: steady_froth(120, 30, air).speed_px_s / air)
    for trial in AIR_TRIALS:
        peaks = []
        for seed in range(first_seed, first_seed + count):
            table = air_trial(seed, *trial)
            signals = {
                name: Signal.of(table["time_s"].values, table[name].values) for name in table
            }
            curve = air_curve(AIR, {n: signals[n] for n in CELL_SETTINGS}, signals["recovery"])
            peaks += [curve.peak] if not isinstance(curve, str) and curve.peak else []
        lower, peak, upper = np.reshape(peaks, (-1, 3)).T
        print(
            "{}, {} steps of {} h:".format(*trial),
            f"a peak in {len(peaks)} of {count}; "
            f"{np.mean((lower <= true_peak) & (true_peak <= upper)):.0%} hold {true_peak}; "
            f"median width {np.median(upper - lower):.0f}, bias {np.mean(peak - true_peak):+.0f}",
        )


def month(seed: int, controller: Controller) -> tuple[np.ndarray, np.ndarray]:
    """Return 30 days of the simulated cell's true ash and its collector."""
    cell, rows = SimulatedCell(seed), 30 * 86_400 // STEP_S
    ash, collector = np.zeros(rows), np.zeros(rows)
    for row in range(rows):
        ash[row], collector[row] = cell.froth.ash_pct, cell.settings["collector_g_t"]
        if (wanted := controller(row, ash, collector)) != collector[row]:
            cell.set("collector_g_t", wanted)
            collector[row] = wanted
        cell.advance(STEP_S)
    return ash, collector


def by_assays(seed: int, proportional: float, integral: float) -> Controller:
    """A PI controller on two-hourly assays that come two hours late. Its steps have no limit."""
    rng, every, errors = np.random.default_rng(seed), 7200 // STEP_S, [0.0]

    def control(row: int, ash: np.ndarray, collector: np.ndarray) -> float:
        if row % every or not row:
            return collector[row]
        errors.append(ash[row - every] + rng.normal(0, 0.05) - 8)
        move = (integral * errors[-1] + proportional * (errors[-1] - errors[-2])) / 0.04
        return float(np.clip(collector[row] - move, LIMITS.least, LIMITS.most))

    return control


def by_advice(seed: int, response: ResponseFile, half_band: float) -> Controller:
    """An operator who looks every ten minutes, and does as advised."""
    adviser = Adviser(response, (8 - half_band, 8 + half_band), {"collector_g_t": LIMITS})
    errors, kept = estimate_errors(seed), round(adviser.memory_s / STEP_S)

    def control(row: int, ash: np.ndarray, collector: np.ndarray) -> float:
        if row % (600 // STEP_S):
            return collector[row]
        past = slice(max(row - kept, 0), row + 1)
        times_s = np.arange(past.start, past.stop) * float(STEP_S)
        inputs = {"collector_g_t": Signal(times_s, collector[past])}
        move = adviser.next_move(Signal(times_s, ash[past] + errors[past]), inputs)
        return move.settings["collector_g_t"]

    return control


def estimate_errors(seed: int) -> np.ndarray:
    """Noise of 0.1 in each two minutes' estimate, and an error of 0.05 that lasts six hours."""
    rng, rows, kept = np.random.default_rng([seed, 1]), 30 * 86_400 // STEP_S, 1 - STEP_S / 21_600
    slow = lfilter([0.05 * np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=rows))
    return slow + rng.normal(0, 0.1, rows)


def step_tested() -> ResponseFile:
    """Identify the cell from three days of its estimates, with a step every three hours."""
    rows, every = 3 * 86_400 // STEP_S, 10_800 // STEP_S
    ash, collector = month(100, lambda row, *_: 110.0 + 20 * (row // every % 2))
    table = {
        "time_s": np.arange(len(ash)) * STEP_S,
        "collector_g_t": collector,
        "ash_pct": ash + estimate_errors(100),
    }
    found = frothscope.identify(
        pd.DataFrame(table)[:rows], time="time_s", vary="collector_g_t", target="ash_pct"
    )
    print(found)
    return found.response


def score_advice(months: int) -> None:
    [effect] = (response := step_tested()).effect
    seeds = range(10, 10 + months)
    tunings = list(product((0.2, 0.35, 0.5, 0.65), (0.15, 0.25, 0.35, 0.45)))
    assayed = {
        tuning: np.array([month(seed, by_assays(seed, *tuning)) for seed in seeds])
        for tuning in tunings
    }
    for half_band in (0.2, 0.3):

        def outside(runs: np.ndarray, half_band: float = half_band) -> float:
            return float(np.mean(np.abs(runs[:, 0] - 8) > half_band))

        best = min(tunings, key=lambda tuning: outside(assayed[tuning]))
        found = {
            "no control": np.array([month(seed, lambda *_: 120.0) for seed in seeds]),
            f"assays, best of {len(tunings)} tunings on these months {best}": assayed[best],
        }
        for factor in (1, 0.5, 2):
            gain = {"gain": effect.gain * factor, "gain_lower": None, "gain_upper": None}
            told = response.replace(effect=[effect.model_dump() | gain])
            found[f"advice, gain x {factor}"] = np.array(
                [month(seed, by_advice(seed, told, half_band)) for seed in seeds]
            )
        print(f"\nBand 8 +- {half_band} | time outside | sd of ash | moves a day")
        for name, runs in found.items():
            moves = np.count_nonzero(np.diff(runs[:, 1])) / 30 / months
            print(
                f"{name} | {outside(runs):.1%} | {runs[:, 0].std():.2f} | {moves:.0f}", flush=True
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["identify", "air", "advice"])
    parser.add_argument("--histories", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--months", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.what == "identify":
        score_identify(arguments.histories, arguments.seed)
    elif arguments.what == "air":
        score_air(arguments.histories, arguments.seed)
    else:
        score_advice(arguments.months)
