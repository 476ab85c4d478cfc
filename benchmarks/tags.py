"""What 500 tags cost the cameras, and how soon a lost server's tags go stale.

    python benchmarks/tags.py [--tags 500] [--cameras 4] [--minutes 2]

The tags come in equal parts from node-opcua, mosquitto and jsmodbus (see .ci/install-plant-tools),
and each is heard every second. The same cameras first run without any.
"""

# Every process of the monitor imports this file, so the larger imports stand in the functions.
import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from monitor import QUIET, ROOT, free_port, program

if TYPE_CHECKING:
    from frothscope.live import Monitor

MAX_AGE_S = 5


def start_servers(folder: Path, ports: dict[str, int], count: int) -> list[subprocess.Popen]:
    values = {"opcua": {f"t{i}": [i] for i in range(count)}, "modbus": {}}
    options = QUIET | {"stdin": subprocess.PIPE}
    options["env"] = os.environ | {"NODE_PATH": str(ROOT / ".tools/node_modules")}
    commands = [[program("mosquitto"), "-p", str(ports["mqtt"])]]
    for kind in ("opcua", "modbus"):
        order = {"port": ports[kind], "folder": str(folder), "values": values[kind]}
        commands.append([program("node"), ROOT / f"tests/live/{kind}_server.js", json.dumps(order)])
    return [subprocess.Popen(command, **options) for command in commands]


def stop(servers: list[subprocess.Popen]) -> None:
    for server in servers:
        server.kill()
        server.wait()


def publish(port: int, count: int, stopping: threading.Event) -> None:
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    client = Client(CallbackAPIVersion.VERSION2)
    client.reconnect_delay_set(1, 1)
    client.connect_async("127.0.0.1", port)
    client.loop_start()
    while not stopping.wait(1):
        for number in range(2, count, 3) if client.is_connected() else ():
            client.publish(f"t{number}", time.time() % 100)
    client.loop_stop()


def tag_settings(ports: dict[str, int], number: int) -> dict:
    source, address = [
        (f"opc.tcp://127.0.0.1:{ports['opcua']}", f"ns=2;s=t{number}"),
        (f"modbus://127.0.0.1:{ports['modbus']}", 2 * (number // 3)),
        (f"mqtt://127.0.0.1:{ports['mqtt']}", f"t{number}"),
    ][number % 3]
    return {"name": f"t{number}", "source": source, "address": address, "max_age_s": MAX_AGE_S}


def good_tags(monitor: "Monitor") -> int:
    every = (tag for name in monitor.cameras() for tag in monitor.latest(name).tags.values())
    return sum(tag.status == "good" for tag in every)


def wait_for(monitor: "Monitor", count: int) -> float:
    started_s = time.monotonic()
    while good_tags(monitor) != count:
        if time.monotonic() - started_s > 300:
            raise SystemExit(f"{good_tags(monitor)} tags are good, not {count}.")
        time.sleep(0.1)
    return time.monotonic() - started_s


def watch(monitor: "Monitor", count: int, minutes: float) -> None:
    def totals() -> tuple[int, int, float]:
        counters = monitor.health().cameras.values()
        lost = sum(one.dropped + one.failed for one in counters)
        return sum(one.readings for one in counters), lost, time.process_time()

    wait_for(monitor, count)
    while min(one.readings for one in monitor.health().cameras.values()) < 2:
        time.sleep(0.5)
    before = totals()
    time.sleep(60 * minutes)
    readings, lost, cpu_s = (after - old for after, old in zip(totals(), before, strict=True))
    share = cpu_s / (60 * minutes)
    print(f"{count} tags: {readings} readings, {lost} lost; main process {share:.1%} of a core")


def main() -> None:
    from frothscope.live import Monitor, Plant

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tags", type=int, default=500)
    parser.add_argument("--cameras", type=int, default=4)
    parser.add_argument("--minutes", type=float, default=2)
    options = parser.parse_args()
    ports = {kind: free_port() for kind in ("opcua", "modbus", "mqtt")}
    with ExitStack() as stack:
        folder, stopping = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
            threading.Event(),
        )
        servers = start_servers(folder, ports, options.tags)
        stack.callback(stop, servers)
        stack.callback(stopping.set)
        threading.Thread(target=publish, args=(ports["mqtt"], options.tags, stopping)).start()
        for count in (0, options.tags):
            cameras = [
                {"name": f"cell-{i}", "source": f"simulator:{i}"}
                | {"tag": [tag_settings(ports, n) for n in range(i, count, options.cameras)]}
                for i in range(options.cameras)
            ]
            with Monitor(Plant(store=folder / f"{count}.db", camera=cameras)) as monitor:
                watch(monitor, count, options.minutes)
                if count:
                    stop(servers)
                    print(f"Servers killed: all stale after {wait_for(monitor, 0):.1f} s", end=" ")
                    servers[:] = start_servers(folder, ports, count)
                    print(
                        f"of {MAX_AGE_S}; all good {wait_for(monitor, count):.1f} s after a start"
                    )


if __name__ == "__main__":
    main()
