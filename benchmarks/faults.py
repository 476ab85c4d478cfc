"""The plant monitor under random kills, clock steps, a full disk, a locked store and cut links.

    python benchmarks/faults.py --minutes 20 --seed 0

The faults overlap, and touch nothing but this monitor: its folder is a small tmpfs in a private
namespace, and its clock is shifted within its own processes. It needs Linux, a C compiler, and the
programs of .ci/install-plant-tools. The status is 1 if a promise is broken.

node-opcua (with a deadband), mosquitto_sub and mbpoll watch an RTSP camera. As the manual says,
each holds a value as good until its status says otherwise, or its heartbeat stands still.
"""

import argparse
import json
import os
import random
import re
import signal
import socket
import sqlite3
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
from monitor import QUIET, ROOT, Cameras, free_port, program

from frothscope import live
from frothscope.live._camera_setup import arrange
from frothscope.live.history import Batch, Choices, Store, insert
from frothscope.simulate import Foam, Scene, write_video

HERE = Path(__file__).parent
EVERY_S, HEARTBEAT_PATIENCE_S, DAY_S, OLD_DAYS = 3, 3, 86400, 80
CLOCK_SHIFTS_S = (0, 0, 60, -60, 3600, -3600, 365 * DAY_S, -365 * DAY_S)


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    (thread := threading.Thread(target=work, args=arguments, daemon=True)).start()
    return thread


class Link:
    """A TCP relay. While it is cut, nothing passes and neither end is told."""

    def __init__(self, far_port: int) -> None:
        self._far_port, self._gate = far_port, socket.create_server(("127.0.0.1", 0))
        self.port, self.cut_s = self._gate.getsockname()[1], None
        self._open, self._near = threading.Event(), set()
        self._open.set()
        in_background(self._accept)

    @contextmanager
    def cut(self, *, resets: bool) -> Iterator[None]:
        """With `resets`, only the near end learns that its connections are gone."""
        self._open.clear()
        self.cut_s = time.monotonic()
        for near in list(self._near) if resets else ():
            with suppress(OSError):
                near.shutdown(socket.SHUT_RDWR)
        yield
        self.cut_s = None
        self._open.set()

    def _accept(self) -> None:
        while True:
            in_background(self._connect, self._gate.accept()[0])

    def _connect(self, near: socket.socket) -> None:
        self._near.add(near)
        self._open.wait()
        with (
            suppress(OSError),
            near,
            socket.create_connection(("127.0.0.1", self._far_port)) as far,
        ):
            back = in_background(self._pass, far, near)
            self._pass(near, far)
            back.join()
        self._near.discard(near)

    def _pass(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                self._open.wait()
                sink.sendall(data)
        self._open.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Client:
    """What one client of the control system believes."""

    def __init__(self) -> None:
        self.is_usable, self._beat, self._beat_s = False, "", -np.inf
        self.longest_held_s = self.good_s = 0.0

    def hear(self, beat: str) -> None:
        if beat != self._beat:
            self._beat, self._beat_s = beat, time.monotonic()

    def judge(self, dead_s: float | None, step_s: float) -> None:
        if self.is_usable and time.monotonic() - self._beat_s < HEARTBEAT_PATIENCE_S:
            self.good_s += step_s
            if dead_s:
                self.longest_held_s = max(self.longest_held_s, time.monotonic() - dead_s)


class Trial:
    def __init__(self, folder: Path, stack: ExitStack, log: Path) -> None:
        self.folder, self.disk, self.stack = folder, folder / "disk", stack
        self.over, self.log = threading.Event(), stack.enter_context(log.open("a", buffering=1))
        self.counts: Counter[str] = Counter()
        self.served: set[tuple[str, str]] = set()
        self.assays: list[tuple[str, float]] = []
        self.clients = {name: Client() for name in ("OPC UA", "MQTT", "Modbus")}
        self.ports = {name: free_port() for name in ("web", "opcua", "modbus", "mqtt")}
        self.monitor, self.died_s = None, None
        self.disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=150m", "none", self.disk], check=True)
        stack.callback(subprocess.run, ["umount", "-l", self.disk])
        shim = ["cc", "-shared", "-fPIC", "-o", folder / "clock.so", HERE / "faults_clock.c"]
        subprocess.run(shim, check=True)
        (folder / "shift").write_bytes(bytes(8))
        self._start_plant()

    def launch(self, *command: object, **options: object) -> subprocess.Popen:
        process = subprocess.Popen(list(map(str, command)), **QUIET | options)
        self.stack.callback(process.kill)
        return process

    def _start_plant(self) -> None:
        scene = Scene((192, 144), foam=Foam(diameter_px=24), velocity_px_s=(20, 40))
        film = write_video(self.folder / "film.mp4", scene.frames(fps=25, count=150), fps=25)
        video = self.folder / "loop.mp4"
        subprocess.run([program("ffmpeg"), "-i", film, "-g", "25", "-bf", "0", video], **QUIET)
        self.cameras = Cameras(self.folder, video, 1)
        self.stack.callback(self.cameras.close)
        listener = f"listener {self.ports['mqtt']} 127.0.0.1\nallow_anonymous true\nuser root\n"
        (self.folder / "mosquitto.conf").write_text(listener)
        self.launch(program("mosquitto"), "-c", self.folder / "mosquitto.conf")
        self.links = {name: Link(self.ports[name]) for name in ("opcua", "modbus", "mqtt")}
        self.links["camera"] = Link(self.cameras.port)
        url = self.cameras.url(0).replace(str(self.cameras.port), str(self.links["camera"].port))
        (self.folder / "plant.toml").write_text(
            f'store = "disk/history.db"\njobs = 1\n[web]\nport = {self.ports["web"]}\n'
            f'[[camera]]\nname = "rtsp"\nsource = "{url}"\nevery_s = {EVERY_S}\n'
            f'[[camera]]\nname = "file"\nsource = "loop.mp4"\nevery_s = {EVERY_S}\n'
            f"[opcua]\nport = {self.ports['opcua']}\n[mqtt]\nport = {self.links['mqtt'].port}\n"
            f"[modbus]\nport = {self.ports['modbus']}\nunits = {{ rtsp = 1, file = 2 }}\n"
        )
        self.plant = live.Plant.from_toml(self.folder / "plant.toml")
        layout = arrange(self.plant, self.plant.camera[0], Choices()).layout
        self.old_ms = round(time.time() - 7200) * 1000 - np.arange(4 * OLD_DAYS)[::-1] * 21_600_000
        with Store(self.plant.store) as store, store.writing() as db:
            insert(db, Batch(layout, self.old_ms, np.ones((len(self.old_ms), len(layout.names)))))

    # What runs all the time

    def keep_running(self) -> None:
        """Start the monitor again whenever it ends, as a service manager does."""
        shifted = {"LD_PRELOAD": self.folder / "clock.so", "CLOCK_SHIFT": self.folder / "shift"}
        command = (sys.executable, "-m", "frothscope", "serve", self.folder / "plant.toml")
        while not self.over.is_set():
            self.monitor = self.launch(
                *command, "--no-browser", env=os.environ | shifted, stderr=self.log, process_group=0
            )
            self.counts[f"exit status {self.monitor.wait()}"] += 1
            self.died_s = self.died_s or time.monotonic()
            self.over.wait(2)

    def use_the_api(self) -> None:
        web = httpx.Client(base_url=f"http://127.0.0.1:{self.ports['web']}/api", trust_env=False)
        while not self.over.wait(0.5):
            self.cameras.keep_up()
            with suppress(httpx.TransportError):
                for camera in self.plant.camera:
                    latest = web.get(f"cameras/{camera.name}/latest").json()
                    if latest["status"] != "bad":
                        self.served.add((camera.name, latest["timestamp"]))

    def enter_assays(self) -> None:
        """Each sample gets two, which are repeats."""
        web = httpx.Client(base_url=f"http://127.0.0.1:{self.ports['web']}/api", trust_env=False)
        number = 0
        while not self.over.wait(2):
            number += 1
            sampled = datetime.fromtimestamp(1.6e9 + number // 2 * 60, UTC).isoformat()
            assay = {"target": "cu_ppm", "value": number, "sampled": sampled, "replace": False}
            with suppress(httpx.TransportError, FileNotFoundError):
                token = self.plant.folder("token").read_text().strip()
                headers = {"Authorization": f"Bearer {token}"}
                answer = web.post("cameras/rtsp/assays", json=assay, headers=headers, timeout=60)
                self.counts[f"assays answered {answer.status_code}"] += 1
                self.assays += [(sampled, float(number))] * answer.is_success

    def watch_opcua(self) -> None:
        url, client = f"opc.tcp://127.0.0.1:{self.links['opcua'].port}/", self.clients["OPC UA"]
        command = (program("node"), HERE / "faults_client.js", url, "rtsp.d32_px", self.folder)
        modules = os.environ | {"NODE_PATH": ROOT / ".tools" / "node_modules"}
        for line in self.launch(*command, env=modules, stdout=subprocess.PIPE, text=True).stdout:
            match line.split():
                case ["status", status]:
                    client.is_usable = status in ("Good", "Uncertain")
                case ["heartbeat", beat]:
                    client.hear(beat)

    def watch_mqtt(self) -> None:
        client = self.clients["MQTT"]
        command = f"-h 127.0.0.1 -p {self.ports['mqtt']} -v -t frothscope/#".split()
        subscriber = self.launch(program("mosquitto_sub"), *command, stdout=subprocess.PIPE)
        for line in subscriber.stdout:
            match line.decode().strip().removeprefix("frothscope/").split(" ", 1):
                case ["cameras/rtsp", text]:
                    client.is_usable = json.loads(text)["status"] != "bad"
                case ["heartbeat", beat]:
                    client.hear(beat)

    def watch_modbus(self) -> None:
        client = self.clients["Modbus"]
        command = f"-p {self.links['modbus'].port} -a 1 -0 -1 -o 1 -t 3 -r 1 -c 2 127.0.0.1".split()
        while not self.over.wait(0.3):
            text = subprocess.run([program("mbpoll"), *command], capture_output=True).stdout
            if found := re.findall(rb"^\[\d+\]:\s+(\d+)", text, re.M):
                client.is_usable = found[1] != b"0"
                client.hear(found[0])

    def judge(self) -> None:
        """The camera is dead to the clients from when its link is cut, or the monitor dies."""
        last_s = time.monotonic()
        while not self.over.wait(0.05):
            if self.died_s and self._is_serving():
                self.died_s = None
            dead_s = min(filter(None, (self.links["camera"].cut_s, self.died_s)), default=None)
            for client in self.clients.values():
                client.judge(dead_s, time.monotonic() - last_s)
            last_s = time.monotonic()

    def _is_serving(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports["modbus"])) == 0

    # Faults

    def kill(self, rng: random.Random) -> str:
        how = rng.choice(["SIGKILL", "SIGKILL", "SIGTERM to the group", "SIGKILL of a child"])
        with suppress(ProcessLookupError, psutil.NoSuchProcess, IndexError):
            if how == "SIGKILL":
                self.monitor.kill()
            elif how == "SIGKILL of a child":
                children = psutil.Process(self.monitor.pid).children()
                [c for c in children if "spawn_main" in str(c.cmdline())][rng.randrange(3)].kill()
            else:
                os.killpg(self.monitor.pid, signal.SIGTERM)
        return how

    def step_clock(self, rng: random.Random) -> str:
        with (self.folder / "shift").open("r+b") as file:
            now_s = struct.unpack("q", file.read())[0]
            file.seek(0)
            file.write(struct.pack("q", rng.choice([s for s in CLOCK_SHIFTS_S if s != now_s])))
        return "clock step"

    def fill_disk(self, rng: random.Random) -> str:
        """The filler keeps taking whatever becomes free."""
        end_s = time.monotonic() + rng.uniform(20, 60)
        with (self.disk / "filler").open("wb", buffering=0) as filler:
            while time.monotonic() < end_s and not self.over.is_set():
                try:
                    filler.write(bytes(2**20))
                except OSError:
                    time.sleep(0.2)
        (self.disk / "filler").unlink()
        return "full disk"

    def lock_store(self, rng: random.Random) -> str:
        span_s = rng.uniform(10, 40)
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(self.plant.store)) as db:
            db.execute("BEGIN IMMEDIATE")
            self.over.wait(span_s)
            return "locked store"
        return "lock not taken"

    def cut(self, name: str) -> Callable[[random.Random], str]:
        def fault(rng: random.Random) -> str:
            with self.links[name].cut(resets=rng.random() < 0.3):
                self.over.wait(rng.uniform(12, 30) if name == "camera" else rng.uniform(2, 20))
            return f"cut {name} link"

        return fault

    def repeat(self, fault: Callable[[random.Random], str], mean_s: float, seed: str) -> None:
        rng = random.Random(seed)
        while not self.over.wait(rng.uniform(0.2, 1.8) * mean_s):
            print(f"{time.strftime('%X')} FAULT {seed} begins", file=self.log)
            self.counts[what := fault(rng)] += 1
            print(f"{time.strftime('%X')} FAULT {seed}: {what}, done", file=self.log)

    # The result

    def lost(self) -> dict[str, tuple[int, int]]:
        """Return, for each kind, how many are missing from `export` and how many there were."""
        live.export(self.plant, readings := self.folder / "readings.parquet")
        live.export(self.plant, assays := self.folder / "assays.csv", what="assays", camera="rtsp")
        table, sheet = pd.read_parquet(readings), pd.read_csv(assays)
        stored = set(zip(table["camera"], map(_ms, table["timestamp"]), strict=True))
        kept = set(zip(map(_ms, sheet["time"]), sheet["cu_ppm"], strict=True))
        wanted = {
            "served readings": ({(name, _ms(stamp)) for name, stamp in self.served}, stored),
            "earlier readings": ({("rtsp", ms) for ms in self.old_ms.tolist()}, stored),
            "accepted assays": ({(_ms(stamp), value) for stamp, value in self.assays}, kept),
        }
        return {kind: (len(own - found), len(own)) for kind, (own, found) in wanted.items()}


def _ms(stamp: str) -> int:
    return round(datetime.fromisoformat(stamp).timestamp() * 1000)


def run(trial: Trial, minutes: float, seed: int) -> bool:
    watchers = (trial.watch_opcua, trial.watch_mqtt, trial.watch_modbus, trial.judge)
    runner = in_background(trial.keep_running)
    time.sleep(2)  # for the broker
    for work in (trial.use_the_api, trial.enter_assays, *watchers):
        in_background(work)
    faults = {
        "kill": (trial.kill, 110),
        "clock": (trial.step_clock, 70),
        "disk": (trial.fill_disk, 110),
        "lock": (trial.lock_store, 100),
        "camera": (trial.cut("camera"), 40),
        **{name: (trial.cut(name), 90) for name in ("opcua", "mqtt", "modbus")},
    }
    threads = [in_background(trial.repeat, *how, f"{seed}-{name}") for name, how in faults.items()]
    time.sleep(60 * minutes)
    trial.over.set()
    for thread in threads:
        thread.join()
    trial.monitor.kill()
    runner.join()

    for what, count in sorted(trial.counts.items()):
        print(f"{count:6} {what}")
    is_kept = True
    for kind, (missing, count) in trial.lost().items():
        print(f"{kind}: {missing} of {count} lost")
        is_kept &= missing == 0 < count
    for name, client in trial.clients.items():
        periods = client.longest_held_s / EVERY_S
        print(
            f"{name}: had a value for {client.good_s / 60:.1f} min; "
            f"held a dead camera's for at most {periods:.1f} periods"
        )
        is_kept &= periods <= 3 and client.good_s > 0
    return is_kept


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, default=os.devnull, help="for the monitor's messages")
    parser.add_argument("--private", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.private:
        os.execvp("unshare", ["unshare", "-rm", sys.executable, *sys.argv, "--private"])
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        return int(not run(Trial(Path(folder), stack, options.log), options.minutes, options.seed))


if __name__ == "__main__":
    sys.exit(main())
