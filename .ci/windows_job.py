"""Drives Windows' frothscope under Wine from Linux, whose own frothscope is the reference.

Arguments: the folder of Windows' Python, and frothscope's wheel. It works in the current folder.
"""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import asyncua.sync
import httpx
import numpy as np
import pandas as pd
import pillow_heif
import tifffile
from PIL import Image

import frothscope
from frothscope.simulate import Scene, write_campaign

HERE = Path(__file__).resolve().parent
PYTHON, COMMAND = Path(sys.argv[1], "python.exe"), Path(sys.argv[1], "Scripts", "frothscope.exe")
WINDOWS_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
PATIENCE_S = 300
VIDEO = "lab/test01.mp4"
#: Keeps a file open as Excel does: others may only read it.
EXCEL = """
import _winapi as w, sys
w.CreateFile(sys.argv[1], w.GENERIC_READ | w.GENERIC_WRITE, 1, 0, w.OPEN_EXISTING, 0, 0)
print("Open", flush=True)
sys.stdin.read()
"""


@contextmanager
def started(*arguments: str | Path) -> Iterator["queue.Queue[str | None]"]:
    """Yield a Windows program's lines. Python starts under Wine only with pipes on all sides."""
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    program = subprocess.Popen(
        ["wine", *arguments], env=WINDOWS_ENVIRONMENT, text=True, errors="replace", **pipes
    )
    lines: queue.Queue[str | None] = queue.Queue()

    def read() -> None:
        for line in program.stdout:
            lines.put(line)

    def follow() -> None:
        (reader := threading.Thread(target=read, daemon=True)).start()
        status = program.wait()
        reader.join(10)  # Wine's own services may keep the pipe open
        lines.put(f"exit status {status}")
        lines.put(None)

    threading.Thread(target=follow, daemon=True).start()
    try:
        yield lines
    except BaseException:
        print(*filter(None, lines.queue), sep="", file=sys.stderr)  # noqa: T201
        raise
    finally:
        program.kill()
        program.wait()


def run(*arguments: str | Path, status: int = 0) -> str:
    with started(*arguments) as lines:
        output = "".join(iter(lambda: lines.get(timeout=4 * PATIENCE_S), None))
    assert output.endswith(f"exit status {status}"), output
    return output


def line_with(text: str, lines: "queue.Queue[str | None]") -> str:
    before = ""
    for line in iter(lambda: lines.get(timeout=PATIENCE_S), None):
        if text in line:
            return line
        before += line
    raise AssertionError(before)


@contextmanager
def served(*arguments: str) -> Iterator[httpx.Client]:
    with started(PYTHON, "-m", "frothscope", "serve", "--no-browser", *arguments) as lines:
        link = line_with("Open http", lines).partition("Open ")[2].split()[0]
        url, _, token = link.partition("/?token=")
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(
            base_url=url, headers=headers, timeout=PATIENCE_S, trust_env=False
        ) as app:
            yield app


def eventually(ask: Callable[[], Any]) -> Any:
    end_s = time.monotonic() + PATIENCE_S
    while not (answer := ask()):
        assert time.monotonic() < end_s, "No answer in time."
        time.sleep(0.5)
    return answer


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def assert_as_on_linux(path: str, source: str | list[str], **options: Any) -> None:
    linux = frothscope.analyze(source, progress=False, **options)
    windows = (
        pd.read_excel(path, engine="calamine") if path.endswith(".xlsx") else pd.read_csv(path)
    )
    assert list(windows) == list(linux)
    windows["source"] = windows["source"].str.rpartition("/")[2]  # the workbench gives the folder
    for name in ("source", "recipe", "flags"):
        assert windows[name].astype(object).fillna("").tolist() == linux[name].tolist(), name
    names = linux.select_dtypes("number").columns
    assert windows[names].isna().equals(linux[names].isna())
    # Each system's libraries round in their own way, which now and then moves an outline.
    errors = ((windows[names] - linux[names]).abs() / (linux[names].abs().max() + 0.1)).fillna(0)
    assert (errors < 0.02).all(axis=None), errors.max().nlargest()
    assert (errors < 1e-4).mean(axis=None) > 0.75, errors.max().nlargest()


def check_main_job() -> None:
    run(PYTHON, "-m", "pip", "--isolated", "install", "--no-deps", "--no-index", f"Z:{sys.argv[2]}")
    write_campaign("lab", size_px=(256, 192), duration_s=0.6)
    run(PYTHON, f"Z:{HERE}/main_job.py")
    assert_as_on_linux("readings.xlsx", "lab")
    linux = frothscope.load_model("ash.froth").predict("readings.xlsx", per_source=True)
    np.testing.assert_allclose(pd.read_csv("estimates.csv")["estimate"], linux["estimate"], 1e-3)


def check_files() -> None:
    """Other kinds of picture, a name that looks like a pattern, and an output open in Excel."""
    scene = Scene((256, 192), velocity_px_s=(0, 50), seed=1)
    frames = np.stack([scene.rgb(i / 25) for i in range(5)])
    Path("浮选").mkdir()
    tifffile.imwrite("浮选/test[1].tif", frames, compression="lzw")
    pillow_heif.from_pillow(Image.fromarray(frames[0])).save("浮选/test1.heic")
    Image.fromarray(frames[1]).save("浮选/test1.tif")
    run(COMMAND, "analyze", "浮选\\test[1].tif", "浮选\\*.heic", "--fps", "25", "-o", "stills.csv")
    assert_as_on_linux("stills.csv", ["浮选/test[1].tif", "浮选/test1.heic"], fps=25)

    run(COMMAND, "predict", "ash.froth", "浮选\\test[1].tif", "--fps", "25", "-o", "one.csv")
    assert set(pd.read_csv("one.csv")["source"]) == {"test[1].tif"}

    with started(PYTHON, "-c", EXCEL, "readings.xlsx") as lines:
        line_with("Open", lines)
        Path("empty.mp4").touch()  # it would be named, had the work begun
        refusal = run(COMMAND, "analyze", "empty.mp4", "-o", "readings.xlsx", status=2)
        assert "open in another program" in refusal and "empty.mp4" not in refusal, refusal


def check_workbench() -> None:
    # As some programs leave the registry.
    run("reg", "add", "HKCR\\.css", "/v", "Content Type", "/d", "application/x-css", "/f")
    with served("--port", "0") as app:
        style = app.get("/static/shared/base.css").raise_for_status()
        assert style.headers["content-type"].startswith("text/css")
        app.post("/api/reading", json={"recording": VIDEO}).raise_for_status()
        app.post(
            "/api/measure", json={"recordings": [VIDEO], "output": "bench.csv"}
        ).raise_for_status()
        eventually(Path("bench.csv").exists)
    assert_as_on_linux("bench.csv", VIDEO)


def check_monitor() -> None:
    web, opcua, modbus, mqtt = free_ports(4)
    Path("plant.toml").write_text(
        f"[web]\nport = {web}\n[opcua]\nport = {opcua}\n[modbus]\nport = {modbus}\n"
        f'[mqtt]\nport = {mqtt}\n[[camera]]\nname = "c"\nsource = "{VIDEO}"\n'
        'every_s = 5\nmodels = ["ash.froth"]\n'
    )
    tools = HERE.parent / ".tools" / "bin"
    truth = frothscope.analyze(VIDEO, progress=False)["d32_px"][0]

    def told(*command: Any) -> str:
        return subprocess.run(list(map(str, command)), capture_output=True, text=True).stdout

    def from_mqtt() -> float | None:
        text = told(
            "mosquitto_sub",
            "-h",
            "127.0.0.1",
            "-p",
            mqtt,
            "-t",
            "frothscope/cameras/c",
            "-C",
            1,
            "-W",
            15,
        )
        return json.loads(text)["values"].get("d32_px") if text else None

    def from_modbus() -> float | None:
        text = told(
            "mbpoll", "-p", modbus, "-0", "-B", "-t", "3:float", "-r", 316, "-1", "127.0.0.1"
        )
        return float(text.split()[-1]) if "[316]" in text and "nan" not in text else None

    def from_opcua() -> float | None:
        with suppress(OSError), asyncua.sync.Client(f"opc.tcp://127.0.0.1:{opcua}/", 30) as client:
            return client.get_node("ns=2;s=c.d32_px").read_data_value(False).Value.Value
        return None

    with subprocess.Popen(
        [tools / "mosquitto", "-p", str(mqtt)], stderr=subprocess.DEVNULL
    ) as broker:
        try:
            with served("plant.toml") as app:

                def estimate() -> Any:
                    latest = app.get("/api/cameras/c/latest").raise_for_status().json()
                    return latest["status"] != "bad" and latest["estimates"]["ash_pct"]

                eventually(estimate)
                for ask in (from_opcua, from_modbus, from_mqtt):
                    np.testing.assert_allclose(eventually(ask), truth, 0.02, err_msg=ask.__name__)
                run(COMMAND, "export", "plant.toml", "-o", "history.csv")
                np.testing.assert_allclose(
                    pd.read_csv("history.csv")["d32_px"].median(), truth, 0.02
                )
        finally:
            broker.terminate()


for check in (check_main_job, check_files, check_workbench, check_monitor):
    check()
    print(f"Under Wine: {check.__name__} passed.", flush=True)  # noqa: T201
