"""The whole monitor, with its processes."""

import base64
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import psutil
import pytest

import frothscope
from frothscope import InputError, View
from frothscope.live import Monitor, Plant, check_plant, export
from frothscope.live.history._store import Store, claimed
from frothscope.simulate import write_video

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and process limits")


def usable(monitor, camera="cell"):
    latest = monitor.latest(camera)
    return latest.status != "bad" and latest


def test_a_recording_gives_the_readings_and_estimates_of_analyze(
    make_plant, froth_video, lab_models, tmp_path, until
):
    dark = write_video(tmp_path / "dark.mp4", [np.zeros((144, 192, 3), np.uint8)] * 20)
    models, view = [lab_models["ash"], lab_models["condition"]], View(region=(8, 8, 176, 128))
    cameras = [
        {"name": "cell", "source": str(froth_video), "every_s": 2, "models": models, "view": view},
        {"name": "dark", "source": str(dark), "every_s": 2, "models": models, "fault_delay_s": 0},
    ]
    plant = make_plant(plant={"camera": cameras, "jobs": 1})
    with Monitor(plant) as monitor, Store(plant.store) as store:
        frames = "SELECT DISTINCT frame FROM readings WHERE camera = 'cell'"
        until(lambda: len(store.rows(frames)) == 2 and "dark" in monitor.latest("dark").reason)
        latest, photo = until(lambda: usable(monitor)), monitor.photo("cell")
        assert [alarm.camera for alarm in monitor.alarms()] == ["dark"]

        def crash_all():  # cameras and the measuring process alike
            for child in psutil.Process().children():
                if "spawn_main" in " ".join(child.cmdline()):
                    child.kill()

        crash_all()
        until(lambda: monitor.health().cameras["cell"].reconnections)
        crashed = datetime.now(UTC)
        until(lambda: (found := usable(monitor)) and found.timestamp > crashed)
        assert monitor.health().ok
    assert not [c for c in psutil.Process().children() if "spawn_main" in " ".join(c.cmdline())]

    assert (photo.size_px, photo.jpeg[:2]) == ((192, 144), b"\xff\xd8")
    assert sum(photo.area_pct) == pytest.approx(100)
    expected = frothscope.analyze(froth_video, view=view, every_s=2)
    export(plant, tmp_path / "live.parquet", camera="cell")
    live = pd.read_parquet(tmp_path / "live.parquet")
    assert list(live) == ["camera", *expected]
    same = expected.columns.drop(["source", "timestamp"])
    rows = expected.set_index("frame", drop=False).loc[live["frame"]].reset_index(drop=True)
    pd.testing.assert_frame_equal(live[same], rows[same], check_dtype=False, rtol=1e-12)

    row = expected.index[expected["d32_px"] == latest.values["d32_px"]][0]
    ash, condition = (frothscope.load_model(path).predict(expected).iloc[row] for path in models)
    told = latest.estimates["ash_pct"]
    assert (told.estimate, told.lower) == pytest.approx((ash["estimate"], ash["lower"]), rel=1e-9)
    assert (told.status, told.reason) == (ash["status"], ash["reason"])
    assert latest.estimates["condition"].probabilities["fine"] == pytest.approx(condition["p_fine"])

    clip = min(plant.folder("evidence").glob("cell/*/*.mkv"))
    again = frothscope.analyze(clip, view=view)
    assert again["d32_px"][0] == expected["d32_px"][0]


def test_views_and_models_change_without_a_restart_and_outlast_one(
    make_plant, froth_video, lab_models, fill, until
):
    plant = make_plant(source=str(froth_video), models=[lab_models["ash"]])
    now, sizes = datetime.now(UTC), np.random.default_rng(0).uniform(10, 30, 16)
    times = [now - timedelta(hours=20 - i) for i in range(16)]
    with Store(plant.store) as store:
        fill(store, plant, [moment.timestamp() for moment in times], d32_px=sizes)

    def running():
        return monitor.latest("cell").estimates["ash_pct"].model.partition(":")[0]

    with Monitor(plant) as monitor:
        for moment, size in zip(times, sizes, strict=True):
            monitor.add_assay("cell", "ash_pct", size / 3, moment, by="ann")
        assert monitor.retrain("cell", "ash_pct").state == "running"
        with pytest.raises(InputError, match="being trained already"):
            monitor.retrain("cell", "ash_pct")
        with pytest.raises(InputError, match="is a number"):
            monitor.label_period("cell", "ash_pct", "high", times[0], times[1])
        until(lambda: usable(monitor))

        for view, told in [
            (View(mm_per_px=1.0), "pixels"),
            (View(region=(0, 0, 999, 99)), "outside"),
        ]:
            with pytest.raises(InputError, match=told):
                monitor.set_view("cell", view)
        monitor.set_view("cell", View(lip_deg=90.0))
        found = until(lambda: monitor.latest("cell").values.get("lip_velocity_px_s"))
        assert found == pytest.approx(40, abs=1)

        with pytest.raises(InputError, match="does not estimate"):
            monitor.switch_model("cell", "ash_pct", lab_models["condition"])
        monitor.switch_model("cell", "ash_pct", lab_models["other"])
        until(lambda: running() == "other.froth" and usable(monitor))
        monitor.switch_back("cell", "ash_pct")
        until(lambda: running() == "ash.froth" and usable(monitor))

        until(lambda: monitor.retraining("cell").state != "running", timeout_s=900)
        done = monitor.retraining("cell")
        assert (done.state, done.reason) == ("done", "")
        assert done.new.label_count == 16
        assert done.new.names == done.running_on_history.names
        monitor.switch_model("cell", "ash_pct")
        until(lambda: running() == done.model and usable(monitor))

    [restarted] = check_plant(plant)
    assert restarted.view.lip_deg == 90
    assert restarted.targets["ash_pct"].model.startswith(done.model)
    other = make_plant(view={"lip_deg": 0.0}, models=[lab_models["other"]])
    [edited] = check_plant(other)
    assert (edited.view.lip_deg, edited.targets["ash_pct"].model[:5]) == (0, "other")
    with Monitor(other), pytest.raises(InputError, match="Another monitor"), Monitor(other):
        pass
    [undone] = check_plant(plant)
    assert (undone.view.lip_deg, undone.targets["ash_pct"].model[:3]) == (None, "ash")


def test_an_rtsp_camera_recovers_from_a_stall_and_a_crash(
    make_plant, froth_video, program, launch, port, tmp_path, until, caplog
):
    off = dict.fromkeys(
        ("api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"), False
    )
    digest = base64.b64encode(hashlib.sha256(b"hunter2@#%").digest()).decode()
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "viewer", "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
    ]
    listening = {"rtspTransports": ["tcp"], "rtspAddress": f"127.0.0.1:{port}"}
    settings = off | listening | {"authInternalUsers": users, "paths": {"all_others": {}}}
    (tmp_path / "mediamtx.yml").write_text(json.dumps(settings))
    ffmpeg, loop, address = program("ffmpeg"), tmp_path / "loop.mp4", f"127.0.0.1:{port}/a"
    subprocess.run(
        [ffmpeg, "-v", "error", "-i", froth_video, "-g", "25", "-bf", "0", loop], check=True
    )
    publishers = []

    def start_server():
        return launch(program("mediamtx"), tmp_path / "mediamtx.yml", port=port)

    def reads_the_true_velocity():
        if not publishers or publishers[-1].poll() is not None:
            options = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp"]
            command = (ffmpeg, "-re", "-stream_loop", -1, "-i", loop, *options, f"rtsp://{address}")
            publishers.append(launch(*command))
        return monitor.latest("cell").values["velocity_y_px_s"] == pytest.approx(40, abs=1)

    server = start_server()
    plant = make_plant(source=f"rtsp://viewer:hunter2@#%@{address}", fault_delay_s=0)
    with Monitor(plant) as monitor:
        until(reads_the_true_velocity)
        commands = [" ".join(child.cmdline()) for child in psutil.Process().children()]
        server.send_signal(signal.SIGSTOP)
        until(lambda: "no picture" in monitor.latest("cell").reason)
        until(lambda: monitor.health().active_alarms)
        server.send_signal(signal.SIGCONT)
        until(reads_the_true_velocity)
        server.kill()
        server.wait()
        until(lambda: "refused" in monitor.latest("cell").reason)
        start_server()
        until(reads_the_true_velocity)
        until(lambda: not monitor.health().active_alarms)
    stored = plant.store.read_bytes().decode("latin-1")
    assert "refused" in caplog.text
    assert "hunter2" not in caplog.text + stored + " ".join(commands)


RUNNER = """
import sys
from datetime import UTC, datetime
from frothscope.live import Monitor, Plant, StoreError

with Monitor(Plant.from_toml(sys.argv[1])) as monitor:
    for line in sys.stdin:
        try:
            print(eval(line), flush=True)
        except StoreError as error:
            print("StoreError", flush=True)
"""


def test_a_full_disk_and_a_kill_lose_nothing_that_was_served(froth_video, launch, tmp_path, until):
    import resource

    file = tmp_path / "plant.toml"
    file.write_text(f'[[camera]]\nname = "cell"\nsource = "{froth_video}"\nevery_s = 2')
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    runner, served = launch(sys.executable, "-c", RUNNER, file, **pipes), set()

    def ask(expression):
        print(expression, file=runner.stdin, flush=True)
        return runner.stdout.readline().strip()

    def wait_for_a_new_reading():
        def is_new():
            latest = json.loads(ask("monitor.latest('cell').model_dump_json()"))
            stamp = latest["values"]["d32_px"] and pd.Timestamp(latest["timestamp"])
            return stamp not in served and stamp

        served.add(until(is_new))

    def health():
        return json.loads(ask("monitor.health().model_dump_json()"))

    assay = "monitor.add_assay('cell', 'ash_pct', {}, datetime.now(UTC)).value"
    wait_for_a_new_reading()
    # No file may grow or be written to, as on a disk without room.
    limits = resource.prlimit(runner.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(runner.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    until(lambda: health()["unsaved_readings"] and health()["active_alarms"])
    wait_for_a_new_reading()
    assert not health()["ok"]
    assert "store" in ask("[alarm.name for alarm in monitor.alarms()]")
    assert ask(assay.format(7)) == "StoreError"

    resource.prlimit(runner.pid, resource.RLIMIT_FSIZE, limits)
    until(lambda: health()["ok"] and not health()["active_alarms"])
    wait_for_a_new_reading()
    children = psutil.Process(runner.pid).children()
    assert ask(assay.format(8)) == "8.0"
    runner.kill()

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(has_ended, children)))
    plant = Plant.from_toml(file)
    with claimed(plant.store):
        pass
    export(plant, tmp_path / "readings.csv")
    export(plant, tmp_path / "assays.csv", what="assays")
    assert served <= set(pd.to_datetime(pd.read_csv(tmp_path / "readings.csv")["timestamp"]))
    assert pd.read_csv(tmp_path / "assays.csv")["ash_pct"].tolist() == [8]


@pytest.mark.parametrize("status", [0, 1])
def test_the_command_stops_with_its_group_and_owns_up_to_a_loss(
    launch, port, tmp_path, until, status
):
    import resource
    from urllib.request import ProxyHandler, build_opener

    file = tmp_path / "plant.toml"
    file.write_text('[[camera]]\nname = "cell"\nsource = "simulator:0"\nevery_s = 3')
    command = (sys.executable, "-m", "frothscope", "serve", file, "--port", port, "--no-browser")
    server = launch(*command, port=port, stderr=subprocess.PIPE, text=True, process_group=0)

    def get(path):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/api/{path}") as answer:
            time.sleep(0.2)
            return json.load(answer)

    assert 20 < until(lambda: get("cameras/cell/latest")["values"]["d32_px"]) < 60
    if status:  # not even the reserve can be written
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1, 1))
        until(lambda: get("health")["unsaved_readings"])
    os.killpg(server.pid, signal.SIGTERM)
    errors = server.communicate(timeout=240)[1]
    assert (server.returncode, "readings are lost" in errors) == (status, status)
    assert not re.search("Traceback|crashed|no picture|started again", errors)
    assert status or not file.with_name("history.db-wal").exists()
