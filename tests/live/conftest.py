import os
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

import frothscope
from frothscope.live import Plant
from frothscope.live._camera_setup import arrange
from frothscope.live.history._choices import Choices
from frothscope.live.history._readings import Batch, insert

TOOLS = Path(__file__).resolve().parents[2] / ".tools"


@pytest.fixture(scope="session")
def program():
    def find(name):
        path = os.pathsep.join([str(TOOLS / "bin"), os.environ["PATH"]])
        return shutil.which(name, path=path) or pytest.skip(f"needs {name}")

    return find


@pytest.fixture(scope="session")
def node_modules():
    if not (TOOLS / "node_modules" / "node-opcua-client").is_dir():
        pytest.skip("needs node-opcua-client")
    return TOOLS / "node_modules"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def launch(until):
    """Return a starter of programs, which end with the test. With `port`, it waits for that."""
    started = []

    def listens(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def start(*command, port=None, **options):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        started.append(subprocess.Popen(list(map(str, command)), **quiet | options))
        if port:
            until(lambda: listens(port))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def froth_video(tmp_path_factory):
    """Four seconds of small froth, like the middle of `lab`."""
    from frothscope.simulate import Foam, Scene, write_video

    scene = Scene((192, 144), foam=Foam(diameter_px=24), velocity_px_s=(20, 40), seed=4)
    path = tmp_path_factory.mktemp("camera") / "cell.mp4"
    return write_video(path, scene.frames(fps=25, count=100), fps=25)


@pytest.fixture(scope="session")
def lab_models(lab, tmp_path_factory):
    """Files of an ash model, another one, and a condition model, all in pixels."""
    folder, readings = tmp_path_factory.mktemp("models"), frothscope.analyze(lab)
    plans = {"ash": "ash_pct", "other": "ash_pct", "condition": "condition"}
    for name, target in plans.items():
        rows = readings.iloc[::2] if name == "other" else readings
        model = frothscope.train(rows, labels=lab / "assays.csv", target=target, method="ridge")
        model.save(folder / f"{name}.froth")
    return {name: folder / f"{name}.froth" for name in plans}


@pytest.fixture
def certify(tmp_path, program):
    def make(name):
        files = {"certificate": tmp_path / f"{name}.pem", "private_key": tmp_path / f"{name}.key"}
        command = (
            f"req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -days 2 "
            f"-addext subjectAltName=URI:urn:{name},IP:127.0.0.1 -addext keyUsage="
            "digitalSignature,nonRepudiation,keyEncipherment,dataEncipherment,keyCertSign "
            f"-out {files['certificate']} -keyout {files['private_key']}"
        )
        subprocess.run([program("openssl"), *command.split()], check=True, capture_output=True)
        return files

    return make


@pytest.fixture
def make_plant(tmp_path):
    def make(*, plant=(), **camera):
        cameras = [{"name": "cell", "source": "simulator:0", "every_s": 2} | camera]
        return Plant(**{"store": tmp_path / "history.db", "camera": cameras, **dict(plant)})

    return make


@pytest.fixture
def fill():
    """Return a writer of readings: random numbers but for the given columns."""

    def write(store, plant, times_s, *, camera=0, flags=(), **columns):
        layout = arrange(plant, plant.camera[camera], Choices()).layout
        numbers = np.random.default_rng(0).normal(50, 1, (len(times_s), len(layout.names)))
        for name, values in columns.items():
            numbers[:, layout.names.index(name)] = values
        times_ms = np.round(np.asarray(times_s) * 1000).astype(np.int64)
        with store.writing() as db:
            insert(db, Batch(layout, times_ms, numbers, frozenset(flags)))

    return write
