"""Archive runs through the command: a cluster against a local run, kills, and memory.

Run it on an idle computer:

    python benchmarks/archives.py
    python benchmarks/archives.py --minutes 2 --every 1 --recordings 1000

The video is a loop of simulated froth. The cluster is a scheduler and two worker processes on
loopback, which have run one job before they are timed. The status is 1 if a check fails.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import dask
import pandas as pd
import psutil
from distributed import LocalCluster
from pyarrow import parquet

from frothscope.analysis._layout import packed
from frothscope.batch import Checkpoints
from frothscope.simulate import Foam, Scene, write_video

FPS, LOOP_S, CORES = 25, 2, 2
#: Runs that are killed take only this much of the video, which makes four pieces.
KILLED_PERIODS = 120
MOST_CLUSTER_RATIO = 1.15
#: Ten times the recordings may take this much more memory. Their names alone take some.
MOST_MEMORY_RATIO = 1.2
CHEAP_RECIPE = 'bubbles = "none"\nmotion = "none"\nstability = false\ntexture = false\n'


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    messages: str
    #: Readings that were saved when the run was struck; 0 if it never was.
    struck_at: int
    output: Path

    def equals(self, expected: pd.DataFrame) -> bool:
        return pd.read_parquet(self.output).equals(expected)


def analyze(
    source: Path,
    output: Path,
    *options: object,
    strike: Callable[[psutil.Popen], object] | None = None,
    strike_at: int = 1,
) -> Run:
    """Run the command. Call `strike` once `strike_at` readings are saved."""
    command = [sys.executable, "-m", "frothscope", "analyze", source, "-o", output, *options]
    log, peak_bytes, struck_at = output.with_suffix(".log"), 0, 0
    began_s = time.perf_counter()
    with log.open("wb") as errors:
        process = psutil.Popen([str(word) for word in command], stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error, OSError):
                family = [process, *process.children()]
                peak_bytes = max(peak_bytes, sum(one.memory_info().rss for one in family))
                if strike and not struck_at and (saved := saved_count(output)) >= strike_at:
                    strike(process)
                    struck_at = saved
            time.sleep(0.05)
    seconds, messages = time.perf_counter() - began_s, log.read_text(errors="replace")
    if not (output.exists() or struck_at):
        sys.exit(f"The command failed:\n{messages}")
    return Run(seconds, peak_bytes / 1e6, messages, struck_at, output)


def saved_count(output: Path) -> int:
    saved = Checkpoints(Path(f"{output}.unfinished"), None, packed)._earlier
    return sum(len(chunk.visits) for chunks in saved.values() for chunk in chunks)


def looped(short: Path, path: Path, seconds: float) -> Path:
    """Copy a video's packets over and over, with times that run on."""
    path.parent.mkdir()
    with av.open(path, "w") as copy:
        stream = None
        for turn in range(round(seconds / LOOP_S)):
            with av.open(short) as original:
                source = original.streams.video[0]
                stream = stream or copy.add_stream_from_template(source)
                shift = round(turn * LOOP_S / source.time_base)
                for packet in original.demux(source):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        copy.mux(packet)
    return path


def check(holds: bool, text: str) -> bool:
    print(f"{'ok    ' if holds else 'FAILED'} {text}", flush=True)
    return holds


def long_video_checks(folder: Path, minutes: float, every_s: float, recipe: str) -> list[bool]:
    scene = Scene((640, 480), foam=Foam(diameter_px=30), velocity_px_s=(20, 60))
    frames = scene.frames(fps=FPS, count=LOOP_S * FPS)
    short = write_video(folder / "loop.mp4", frames, fps=FPS, crf=28)
    length_s = LOOP_S * round(60 * minutes / LOOP_S)
    start_s = min(LOOP_S * round(KILLED_PERIODS * every_s / LOOP_S), length_s)
    video = looped(short, folder / "long" / "froth.mp4", length_s)
    start = looped(short, folder / "start" / "froth.mp4", start_s)
    how = ("--every", every_s, "--recipe", recipe)
    here = (*how, "--jobs", CORES)
    analyze(short, folder / "compiled.parquet", *here)

    local = analyze(video, folder / "local.parquet", *here)
    readings = pd.read_parquet(local.output)
    of_start = readings[readings["time_s"] < start_s]
    checks = [
        check(
            len(readings) == round(length_s / every_s),
            f"local: {len(readings)} readings of {length_s} s of video "
            f"in {local.seconds:.1f} s and {local.peak_mb:.0f} MB",
        )
    ]

    killed = analyze(
        start, folder / "resumed.parquet", *here, strike=lambda command: command.kill()
    )
    was_midway = killed.struck_at > 0 and not killed.output.exists()
    resumed = analyze(start, killed.output, *here)
    checks.append(
        check(
            was_midway and "Resuming" in resumed.messages and resumed.equals(of_start),
            f"local, killed with {killed.struck_at} of {len(of_start)} readings saved: "
            f"resumed to the same readings in {resumed.seconds:.1f} s and {resumed.peak_mb:.0f} MB",
        )
    )

    with (
        dask.config.set({"temporary-directory": str(folder)}),
        LocalCluster(
            n_workers=CORES,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=50,
        ) as cluster,
    ):
        there = (*how, "--scheduler", cluster.scheduler_address)
        (warming := folder / "warming").mkdir()
        for number in range(2 * CORES):
            shutil.copy(short, warming / f"{number}.mp4")
        analyze(warming, folder / "warm.parquet", *there)
        remote = analyze(video, folder / "cluster.parquet", *there)
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        worker_mb = max(worker.memory_info().rss for worker in workers) / 1e6
        ratio = remote.seconds / local.seconds
        hit = analyze(start, folder / "hit.parquet", *there, strike=lambda _: workers[0].kill())
    return [
        *checks,
        check(remote.equals(readings), f"cluster: the same readings; a worker {worker_mb:.0f} MB"),
        check(
            ratio <= MOST_CLUSTER_RATIO,
            f"cluster: {remote.seconds:.1f} s, {ratio:.2f} times the local run",
        ),
        check(
            0 < hit.struck_at < len(of_start) and hit.equals(of_start),
            f"cluster, a worker killed with {hit.struck_at} of {len(of_start)} readings saved: "
            "the same readings",
        ),
    ]


def memory_check(folder: Path, count: int) -> bool:
    """Most of the recordings are black, which is quick to measure and gives as large a row."""
    froth = Scene((64, 48), foam=Foam(diameter_px=12)).rgb(0)
    videos = [
        write_video(folder / f"{name}.mp4", [picture] * 3, fps=FPS)
        for name, picture in {"black": 0 * froth, "froth": froth}.items()
    ]
    (recipe := folder / "cheap.toml").write_text(CHEAP_RECIPE)
    (archive := folder / "archive").mkdir()
    runs = []
    for first, last in ((0, count // 10), (count // 10, count)):
        for number in range(first, last):
            shutil.copyfile(videos[number % 50 == 0], archive / f"{number}.mp4")
        runs.append(
            analyze(archive, folder / f"{last}.parquet", "--recipe", recipe, "--jobs", CORES)
        )
    few, many = runs
    return check(
        parquet.read_metadata(many.output).num_rows == count
        and many.peak_mb <= MOST_MEMORY_RATIO * few.peak_mb,
        f"{count // 10:,} recordings: {few.peak_mb:.0f} MB in {few.seconds:.0f} s; "
        f"{count:,}: {many.peak_mb:.0f} MB in {many.seconds:.0f} s",
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10, help="of the timed video; 0 skips it")
    parser.add_argument("--every", type=float, default=2, help="seconds between its readings")
    parser.add_argument("--recipe", default="default", help="by which it is measured")
    parser.add_argument("--recordings", type=int, default=10_000, help="for memory; 0 skips it")
    options = parser.parse_args()
    checks = []
    with tempfile.TemporaryDirectory() as folder:
        if options.minutes:
            checks += long_video_checks(
                Path(folder), options.minutes, options.every, options.recipe
            )
        if options.recordings:
            checks.append(memory_check(Path(folder), options.recordings))
    return int(not all(checks))


if __name__ == "__main__":
    sys.exit(main())
