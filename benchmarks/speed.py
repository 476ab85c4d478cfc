"""Every feature's time and peak memory, beside its baseline in the same run.

    python benchmarks/speed.py [PART ...]

Parts: start, ash, default, flow, descriptors, long, sizes, tables, searches, cameras, scrubbing;
all by default. Run it on an idle machine. It needs ffmpeg, ../shared for the stock-library
baseline, and mediamtx for the cameras.
Simulated inputs are made once, in build/speed.
"""

import contextlib
import runpy
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import frothscope
from frothscope import descriptors, imaging
from frothscope.core import Frame, NsstCnnSettings, Picture, View, parallel_map
from frothscope.simulate import Foam, Scene, write_video

ROOT = Path(__file__).resolve().parents[1]
WORK, SHARED = ROOT / "build" / "speed", ROOT.parent / "shared"
STOCK = SHARED / "tools" / "stock.py"
REAL = SHARED / "data" / "tracked" / "tracked.mp4"
HD = (1920, 1080)
VELOCITY_ALONE = 'bubbles = "none"\nstability = false\ncolour = "none"\ntexture = false\n'


def video(size_px: tuple[int, int], seconds: int, *, real: bool = False, b_frames: int = 0) -> Path:
    """Return one second of simulated or enlarged real froth, repeated.

    It is coded as by a camera: H.264 at 25 frames/s, 5 Mbit/s at 1080p, a key frame each second.
    A higher rate would slow the baseline's decoding, and so flatter us.
    """
    kind = ("real" if real else "simulated") + "-b" * bool(b_frames)
    path = WORK / "{}-{}x{}-{}s.mp4".format(kind, *size_px, seconds)
    if path.exists():
        return path
    if seconds > 1:
        second = video(size_px, 1, real=real, b_frames=b_frames)
        how = ["-stream_loop", seconds - 1, "-i", second, "-c", "copy"]
    else:
        foam, velocity_px_s = Foam(diameter_px=size_px[1] / 24), (20, size_px[1] / 8)
        scene = Scene(size_px, foam=foam, velocity_px_s=velocity_px_s, burst_pct_s=8)
        source = REAL if real else write_video(WORK / "scene.mp4", scene.frames(count=25), crf=12)
        rate = max(5e6 * size_px[0] * size_px[1] / (HD[0] * HD[1]), 1e6)
        scaling = "scale={}:{},setsar=1,setpts=N/25/TB".format(*size_px)
        how = ["-i", source, "-vf", scaling, "-r", 25, "-frames:v", 25, "-b:v", round(rate)]
        how += ["-c:v", "libx264", "-preset", "veryfast", "-bf", b_frames]
    subprocess.run(["ffmpeg", "-v", "error", *map(str, how), path], check=True)
    return path


def command(*arguments: object) -> tuple[float, float]:
    """Return the seconds that a command takes, and the peak megabytes of its largest process."""
    started, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "frothscope", *map(str, arguments)]
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, *(p.memory_info().rss for p in [process, *process.children()]))
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.1)
    if process.returncode:
        sys.exit(f"failed: {' '.join(line)}")
    return time.perf_counter() - started, peak / 1e6


def analyze(path: Path, *options: object) -> tuple[float, float]:
    return command("analyze", path, *options, "-o", WORK / "readings.parquet")


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def stock(*arguments: object) -> float:
    return float(subprocess.check_output([sys.executable, "-Wignore", STOCK, *map(str, arguments)]))


def benchmark(name: str, *arguments: object) -> None:
    line = [sys.executable, Path(__file__).with_name(name), *map(str, arguments)]
    subprocess.run(line, check=True)


def show(
    job: str, taken_s: float, peak_mb: float | None = None, *, baseline_s: float | None = None
) -> None:
    memory = f"{peak_mb:.0f} MB" if peak_mb else ""
    against = (
        f"baseline {baseline_s:.3g} s, {baseline_s / taken_s:.3g} x as fast" if baseline_s else ""
    )
    print(f"{job:58}{taken_s:9.3g} s {memory:>8}  {against}", flush=True)


def start() -> None:
    for recipe in ("default", "ash-paper"):  # compiles the kernels
        analyze(video((640, 480), 1), "--recipe", recipe)
    show("--help", min(command("--help")[0] for _ in range(3)))
    show("a one-second clip, 640 x 480", *min(analyze(video((640, 480), 1)) for _ in range(3)))


def ash() -> None:
    path, frames = video((2048, 2048), 8), 200
    baseline_s = stock("ash", path, 4)
    taken_s, peak_mb = analyze(path, "--recipe", "ash-paper", "--per-frame")
    show(
        "ash-paper, 2048 x 2048, per frame: command",
        taken_s / frames,
        peak_mb,
        baseline_s=baseline_s,
    )
    taken_s = seconds(lambda: frothscope.analyze(REAL, recipe="ash-paper", per_frame=True), 2)
    frames = len(frothscope.analyze(REAL, recipe="ash-paper", per_frame=True))
    show("  real 800 x 600, per frame: Python", taken_s / frames, baseline_s=stock("ash", REAL, 10))


def default() -> None:
    videos = {
        "simulated": video(HD, 60),
        "real": video(HD, 60, real=True),
        "real, B-frames,": video(HD, 60, real=True, b_frames=3),
    }
    for name, path in videos.items():
        baseline_s = 1500 * stock("decode", path)
        show(f"default, a minute of {name} 1080p: command", *analyze(path), baseline_s=baseline_s)
        show("  Python", seconds(lambda p=path: frothscope.analyze(p)), baseline_s=baseline_s)


def flow() -> None:
    path, recipe = video(HD, 20), WORK / "velocity.toml"
    recipe.write_text(VELOCITY_ALONE)
    baseline_s = stock("flow", path, 6)
    for name, options in (("every second", {}), ("per frame", {"per_frame": True})):
        taken_s = seconds(lambda o=options: frothscope.analyze(path, recipe=recipe, **o))
        show(
            f"velocity alone, 1080p, {name}: Python, per frame",
            taken_s / 500,
            baseline_s=baseline_s,
        )


def descriptors_() -> None:
    import torch

    plain = runpy.run_path(str(STOCK))
    rgbs = list(plain["frames"](str(REAL), 9))
    show(
        "grey LBP-TOP, real 800 x 600 x 9",
        seconds(lambda: imaging.lbp_top(np.stack([plain["grey_of"](rgb) for rgb in rgbs])), 5),
        baseline_s=seconds(lambda: plain["lbp_top"](iter(rgbs)), 2),
    )
    network, layers = descriptors.BandNetwork.imagenet(), descriptors.vgg16_weights()[:7]

    def bands(rgb: np.ndarray) -> np.ndarray:
        return descriptors.nsst_bands(Picture(Frame.of(rgb), View()), NsstCnnSettings())

    def eager(rgb: np.ndarray) -> torch.Tensor:
        maps = torch.from_numpy(bands(rgb))
        for index, layer in enumerate(layers):
            maps = torch.conv2d(maps, *map(torch.from_numpy, layer), padding=1).relu_()
            maps = torch.max_pool2d(maps, 2) if index in (1, 3) else maps
        return torch.nn.functional.adaptive_avg_pool2d(maps, 2)

    show(
        "NSST and the CNN, per clip",
        seconds(lambda: list(parallel_map(lambda rgb: network.describe(bands(rgb)), rgbs[:4])), 2)
        / 4,
        baseline_s=seconds(lambda: eager(rgbs[0]), 3),
    )


def long() -> None:
    for length_s in (60, 600):
        show(f"default, {length_s} s of 1080p: command", *analyze(video(HD, length_s)))


def sizes() -> None:
    for size_px in ((640, 480), (3840, 2160)):
        path, name = video(size_px, 10), "10 s of {} x {}".format(*size_px)
        show(f"default, {name}: command", *analyze(path), baseline_s=250 * stock("decode", path))
    path = video((640, 480), 10)
    show(
        "condition-paper, 10 s of 640 x 480: command", *analyze(path, "--recipe", "condition-paper")
    )
    show(
        "segment, 25 frames of 640 x 480: command",
        *command("segment", video((640, 480), 1), "-o", WORK / "labels"),
    )
    show("report, 10 s of 640 x 480: command", *command("report", path, "-o", WORK / "report.html"))


def tables() -> None:
    rng, model = np.random.default_rng(0), WORK / "table.froth"
    for rows in (25, 100_000):
        table, path = pd.DataFrame(rng.normal(size=(rows, 14))).add_prefix("x"), WORK / "table.csv"
        table["ash"] = 8 + table["x0"] + np.sin(table["x1"]) + rng.normal(0, 0.1, rows)
        table.to_csv(path, index=False)
        show(
            f"train, {rows} rows: command", *command("train", path, "--target", "ash", "-o", model)
        )
        show(
            f"predict, {rows} rows: command", *command("predict", model, path, "-o", WORK / "e.csv")
        )
        show("  Python", seconds(lambda t=table: frothscope.load_model(model).predict(t)))
    benchmark("table_jobs.py")


def searches() -> None:
    benchmark("searches.py")


def scrubbing() -> None:
    benchmark("scrubbing.py", video(HD, 60, real=True))


def cameras() -> None:
    benchmark("monitor.py", "--cameras", 40, "--minutes", 10)


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    parts = [start, ash, default, flow, descriptors_, long, sizes]
    parts += [tables, searches, cameras, scrubbing]  # the last fails if it misses its target
    by_name = {part.__name__.rstrip("_"): part for part in parts}
    for chosen in sys.argv[1:] or by_name:
        by_name[chosen]()
