"""Load and memory of the plant monitor, with simulated RTSP cameras on loopback.

    python benchmarks/monitor.py                     # 12 cameras of 1080p for 3 minutes
    python benchmarks/monitor.py --cameras 2 --size 320x240 --minutes 30 --reconnections 100

Each camera sends H.264 at 25 frames a second, 4 Mbit/s at 1080p, with a key frame each second. It
gives a reading and two estimates every 5 s, which go to the store, OPC UA and Modbus. The cameras
are `ffmpeg -c copy` and mediamtx (see .ci/install-plant-tools), and share the cores.
"""

# Every process of the monitor imports this file, so the larger imports stand in the functions.
import argparse
import json
import multiprocessing
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from frothscope.live import Monitor

ROOT = Path(__file__).resolve().parents[1]
EVERY_S, FPS, LOOP_S = 5, 25, 4
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def program(name: str) -> str:
    found = shutil.which(name, path=f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}")
    if not found:
        raise SystemExit(f"{name} is missing. Run .ci/install-plant-tools.")
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def prepare(folder: Path, video: Path, size_px: tuple[int, int]) -> None:
    """Train the demo's models, and film the loop unless it is cached."""
    from frothscope.core import atomic_path, parallel_map
    from frothscope.live import demo_plant
    from frothscope.simulate import Foam, Scene

    demo_plant(folder, cells=1, history_days=0.01)
    if video.exists():
        return
    width, height = size_px
    foam = Foam(diameter_px=max(height / 18, 20))
    scene = Scene(size_px, foam=foam, look="coal", velocity_px_s=(10, height / 8))
    rate = str(max(round(4e6 * width * height / (1920 * 1080)), 200_000))
    with atomic_path(video) as scratch:
        command = (
            f"-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {FPS} -i - -c:v libx264 "
            f"-preset veryfast -pix_fmt yuv420p -bf 0 -g {FPS} -sc_threshold 0 -b:v {rate} "
            f"-maxrate {rate} -bufsize {rate}"
        )
        arguments = [program("ffmpeg"), *command.split(), scratch]
        with subprocess.Popen(arguments, stdin=subprocess.PIPE) as encoder:
            for rgb in parallel_map(scene.rgb, (i / FPS for i in range(LOOP_S * FPS))):
                encoder.stdin.write(rgb.tobytes())
        if encoder.returncode:
            raise SystemExit("ffmpeg could not encode the loop.")


class Cameras:
    """An RTSP server, and a publisher for each camera."""

    def __init__(self, folder: Path, video: Path, count: int) -> None:
        self.video, self.port = video, free_port()
        off = ("api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt")
        settings = dict.fromkeys(off, False) | {
            "rtspTransports": ["tcp"],
            "rtspAddress": f"127.0.0.1:{self.port}",
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        self.server = subprocess.Popen([program("mediamtx"), folder / "mediamtx.yml"], **QUIET)
        self.publishers: list[subprocess.Popen | None] = [None] * count

    def url(self, number: int) -> str:
        return f"rtsp://127.0.0.1:{self.port}/cell-{number}"

    def keep_up(self) -> None:
        for number, publisher in enumerate(self.publishers):
            if publisher is None or publisher.poll() is not None:
                source = ["-re", "-stream_loop", "-1", "-i", self.video]
                sink = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", self.url(number)]
                command = [program("ffmpeg"), *source, *sink]
                self.publishers[number] = subprocess.Popen(command, **QUIET)

    def processes(self) -> list[subprocess.Popen]:
        return [self.server, *filter(None, self.publishers)]

    def close(self) -> None:
        for process in self.processes():
            process.kill()
            process.wait()


def totals(monitor: "Monitor", cameras: Cameras) -> dict[str, float]:
    """Return the counters, and the CPU time and memory of the monitor's processes."""
    import psutil

    counters = monitor.health().cameras.values()
    names = ("clips", "readings", "dropped", "failed", "reconnections", "measuring_s")
    found = {name: sum(getattr(one, name) for one in counters) for name in names}
    others = {process.pid for process in cameras.processes()}
    own = [p for p in [psutil.Process(), *psutil.Process().children()] if p.pid not in others]
    memories = [process.memory_full_info() for process in own]
    return found | {
        "time_s": time.monotonic(),
        "cpu_s": sum(sum(process.cpu_times()[:2]) for process in own),
        "main_cpu_s": sum(own[0].cpu_times()[:2]),
        # Shared pages count once, where the system can tell; what is private shows a leak.
        "memory_mb": sum(getattr(memory, "pss", memory.rss) for memory in memories) / 1e6,
        "private_mb": sum(memory.uss for memory in memories) / 1e6,
    }


def watch(monitor: "Monitor", cameras: Cameras, options: argparse.Namespace) -> None:
    def tick() -> None:
        cameras.keep_up()
        for name in monitor.cameras() if options.screens else ():
            monitor.photo(name)
        time.sleep(0.5)

    deadline_s = time.monotonic() + 600
    while min(one.readings for one in monitor.health().cameras.values()) < 3:
        if time.monotonic() > deadline_s:
            raise SystemExit(f"No start: {[monitor.latest(n).reason for n in monitor.cameras()]}")
        tick()
    samples, cuts, span_s = [totals(monitor, cameras)], 0, options.minutes * 60
    first = samples[0]
    print("minute  readings  dropped  failed  cuts  cores  memory MB  private MB")
    while len(samples) <= 10:
        tick()
        share = (time.monotonic() - first["time_s"]) / span_s
        if cuts < int(min(share * 1.02, 1) * options.reconnections):
            cameras.publishers[cuts % options.cameras].kill()
            cuts += 1
        if share * 10 >= len(samples):
            last, now = samples[-1], totals(monitor, cameras)
            samples.append(now)
            cores = (now["cpu_s"] - last["cpu_s"]) / (now["time_s"] - last["time_s"])
            counts = (now[name] - first[name] for name in ("readings", "dropped", "failed"))
            print(
                "{:6.1f}{:10}{:9}{:8}{:6}{:7.2f}{:11.0f}{:12.0f}".format(
                    share * options.minutes,
                    *counts,
                    cuts,
                    cores,
                    now["memory_mb"],
                    now["private_mb"],
                ),
                flush=True,
            )
    total = {name: samples[-1][name] - first[name] for name in first}
    due = options.cameras * total["time_s"] / EVERY_S
    estimated = sum(
        all(one.estimate is not None for one in monitor.latest(name).estimates.values())
        for name in monitor.cameras()
    )
    print(
        f"Dropped {100 * total['dropped'] / total['clips']:.2f} % of {total['clips']} clips; "
        f"{total['readings']} readings of {due:.0f} due; {estimated} cameras have estimates now.\n"
        f"{total['cpu_s'] / total['time_s']:.2f} cores, of which the main process takes "
        f"{total['main_cpu_s'] / total['time_s']:.2f}; "
        f"{total['measuring_s'] / total['readings']:.3f} s to decode and measure a clip.\n"
        f"{cuts} streams cut, {total['reconnections']} faults counted; private memory changed by "
        f"{samples[-1]['private_mb'] - samples[5]['private_mb']:+.1f} MB over the second half."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cameras", type=int, default=12)
    parser.add_argument("--size", default="1920x1080", help="WIDTHxHEIGHT")
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--reconnections", type=int, default=0, help="streams to cut meanwhile")
    parser.add_argument("--screens", action="store_true", help="ask for every camera's picture")
    parser.add_argument("--cache", type=Path, default=ROOT / "build" / "benchmarks")
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))
    video = options.cache / f"loop-{width}x{height}.mp4"

    from frothscope.live import Monitor, Plant

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # In a process of its own, so that its memory is not counted as the monitor's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(prepare, (folder, video, (width, height)))
            pool.close()
            pool.join()
        cameras = Cameras(folder, video, options.cameras)
        stack.callback(cameras.close)
        names = [f"cell-{number}" for number in range(options.cameras)]
        shared = {
            "every_s": EVERY_S,
            "view": {"mm_per_px": 240 / height, "lip_deg": 90.0},
            "models": [folder / "ash.froth", folder / "condition.froth"],
        }
        plant = Plant(
            store=folder / "benchmark.db",
            camera=[{"name": n, "source": cameras.url(i)} | shared for i, n in enumerate(names)],
            opcua={"port": free_port()},
            modbus={"port": free_port(), "units": {n: i + 1 for i, n in enumerate(names)}},
        )
        watch(stack.enter_context(Monitor(plant)), cameras, options)


if __name__ == "__main__":
    main()
