import shutil
import time
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared_folder(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"needs ../shared/{name}")
    return SHARED / name


@pytest.fixture(scope="session")
def shared_data():
    return shared_folder("data")


@pytest.fixture(scope="session")
def shared_tools():
    return shared_folder("tools")


@pytest.fixture(scope="session")
def until():
    """Return a waiter for a condition. Its limit only ends a test that has already failed."""

    def wait(condition, timeout_s=240):
        deadline_s = time.monotonic() + timeout_s
        while not (found := condition()):
            assert time.monotonic() < deadline_s, "the condition never held"
            time.sleep(0.05)
        return found

    return wait


@pytest.fixture(scope="session")
def make_readings():
    """Return a maker of (readings, assays), in which ash follows brightness and bubble size."""
    import numpy as np
    import pandas as pd

    from frothscope.analysis import Meter, Provenance
    from frothscope.core import PRESETS, Setup

    def make(*, recordings=20, per_recording=3, seed=0, recipe="ash-paper", view=None):
        setup = Setup(recipe=PRESETS[recipe], view=view or {})
        meter = Meter(setup.recipe, setup.view)
        rng = np.random.default_rng(seed)
        names = [f"test{i:02d}.mp4" for i in range(recordings)]
        typical = pd.DataFrame(
            rng.normal(50, 5, (recordings, len(meter.columns))), columns=meter.columns
        )
        values = typical.loc[typical.index.repeat(per_recording)].reset_index(drop=True)
        places = pd.DataFrame(
            {
                "source": np.repeat(names, per_recording),
                "recipe": meter.label,
                "frame": np.tile(np.arange(per_recording) * 25, recordings),
                "time_s": np.tile(np.arange(per_recording) * 1.0, recordings),
                "timestamp": "",
                "flags": "",
            }
        )
        readings = pd.concat([places, values + rng.normal(0, 0.3, values.shape)], axis=1)
        ash = 8 + 0.08 * (typical["grey_mean"] - 50) - 0.05 * (typical["bubble_count"] - 50)
        assays = pd.DataFrame(
            {"video": names, "ash_pct": (ash + rng.normal(0, 0.03, recordings)).round(3)}
        )
        return readings.assign(setup=Provenance.today(setup).to_cell()), assays

    return make


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A folder of eight small simulated tests, half of them coarse, with their sheet."""
    from frothscope.simulate import Foam, Scene, write_video

    folder = tmp_path_factory.mktemp("lab")
    rows = ["video,ash_pct,condition,frother_ul"]
    for i, diameter_px in enumerate([12, 13, 14, 15, 24, 26, 28, 30]):
        scene = Scene(
            (192, 144), foam=Foam(diameter_px=diameter_px), velocity_px_s=(20, 40), seed=i
        )
        write_video(folder / f"test{i}.mp4", scene.frames(fps=25, count=36), fps=25)
        rows.append(
            f"test{i}.mp4,{6 + diameter_px / 10},{'coarse' if i > 3 else 'fine'},{50 - diameter_px}"
        )
    (folder / "assays.csv").write_text("\n".join(rows) + "\n")
    return folder


@pytest.fixture(scope="session")
def demo_master(tmp_path_factory):
    from frothscope.live import demo_plant

    return demo_plant(tmp_path_factory.mktemp("demo"), cells=1, history_days=1.5).store.parent


@pytest.fixture
def demo_folder(demo_master, tmp_path):
    """A copy of the demo's models and history, for `demo_plant` with one cell."""
    return shutil.copytree(demo_master, tmp_path / "demo")


@pytest.fixture
def run(capsys):
    """Return a runner of the command in this process; it gives (status, stdout, stderr)."""
    from frothscope.cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def raise_revisions(monkeypatch):
    """Return a stand-in for an upgrade that changes some families of quantities, or all."""
    from frothscope import descriptors, measure

    def raise_(families=None):
        modules = measure.FAMILIES | {"descriptors": descriptors}
        for name in families or modules:
            monkeypatch.setattr(modules[name], "REVISION", modules[name].REVISION + 1)

    return raise_
