"""Each output against an independent client."""

import asyncio
import json
import re
import signal
import socket
import struct
import subprocess
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest

from frothscope import InputError, View
from frothscope.live import Alarm, CameraInfo, Estimate, Latest, Target
from frothscope.live.outputs import configured_outputs

TAKEN = datetime(2026, 3, 1, 12, 0, 5, 250_000, UTC)
SERIES = {"ash_pct": ("ash_pct", "ash_pct_lower", "ash_pct_upper"), "state": ("state_p_wet",)}
INFO = CameraInfo(
    name="cell",
    kind="simulator",
    every_s=5,
    recipe="default",
    view=View(),
    quantities={"d32_mm": "mm", "speed_mm_s": "mm/s"},
    targets={
        name: Target(
            unit="", classes=classes, series=SERIES[name], model="m", can_switch_back=False
        )
        for name, classes in (("ash_pct", None), ("state", ("wet",)))
    },
)
GOOD = Latest(
    timestamp=TAKEN,
    status="good",
    reason="",
    values={"d32_mm": 9.5, "speed_mm_s": None},
    estimates={
        "ash_pct": Estimate(
            estimate=8.25, lower=8, upper=8.5, status="uncertain", reason="new", model="m"
        ),
        "state": Estimate(
            estimate="wet", probabilities={"wet": 0.75}, status="good", reason="", model="m"
        ),
    },
)
BAD = Latest(
    timestamp=TAKEN,
    status="bad",
    reason="dark",
    values=dict.fromkeys(GOOD.values),
    estimates={name: Estimate(status="bad", reason="dark", model="m") for name in SERIES},
)


class Board:
    """Stands in for the monitor, and counts how often it has been asked."""

    def __init__(self):
        self.state, self.asked = GOOD, 0

    def cameras(self):
        return {"cell": INFO}

    def latest(self, camera):
        self.asked += 1
        return self.state

    def alarms(self):
        alarm = Alarm(id=1, camera="cell", name="camera", message="dark", raised=TAKEN)
        return [alarm] * (self.state is BAD)


@pytest.fixture
def board():
    return Board()


@pytest.fixture
def serving(make_plant, board):
    def serve(**section):
        [output] = configured_outputs(make_plant(plant=section), [INFO])
        return output.running(board)

    return serve


@pytest.fixture
def opcua_client(program, node_modules, certify, tmp_path, port, monkeypatch):
    """Return a maker of node-opcua's command line."""
    own, script = certify("client"), Path(__file__).with_name("opcua_client.js")
    monkeypatch.setenv("NODE_PATH", str(node_modules))

    def command(**order):
        order |= {"url": f"opc.tcp://127.0.0.1:{port}/", "folder": tmp_path / "pki"}
        order |= {"certificate": own["certificate"], "key": own["private_key"]}
        return [program("node"), script, json.dumps(order, default=str)]

    return command


@pytest.fixture
def read_opcua(opcua_client):
    def read(tags, user=None):
        text = subprocess.check_output(opcua_client(tags=tags, user=user))
        return json.loads(text.splitlines()[-1])

    return read


def test_opcua_gives_values_with_units_statuses_and_times(serving, board, read_opcua, port, until):
    names = [
        "d32_mm",
        "speed_mm_s",
        "ash_pct",
        "state",
        "status",
        "alarm",
        "d32_mm.EngineeringUnits",
    ]
    tags = [f"cell.{name}" for name in names]
    with serving(opcua={"port": port}):
        good = read_opcua([*tags, "heartbeat"])
        board.state, asked = BAD, board.asked
        until(lambda: board.asked > asked + 5)
        bad = read_opcua([*tags, "heartbeat"])
    assert good["write"].startswith("Bad")
    assert good["cell.d32_mm"] == [9.5, "Good", "2026-03-01T12:00:05.250Z"]
    assert [good[tag][:2] for tag in tags[1:6]] == [
        [None, "Bad"],
        [8.25, "Uncertain"],
        ["wet", "Good"],
        ["good", "Good"],
        [False, "Good"],
    ]
    assert good[tags[6]][0]["unitId"] == 5066068  # millimetres, in OPC UA's table
    assert [bad[tag][:2] for tag in tags[:6]] == [[None, "Bad"]] * 4 + [
        ["bad", "Good"],
        [True, "Good"],
    ]
    assert bad["heartbeat"][0] > good["heartbeat"][0]


def test_an_opcua_deadband_passes_each_change_of_status(
    serving, board, opcua_client, launch, port, tmp_path, until
):
    heard = tmp_path / "heard.txt"

    def told():
        lines = heard.read_text().split("\n")[:-1]
        return [json.loads(line)[1:] for line in lines if line.startswith('["cell')]

    def show(size, status="good"):
        count, asked = len(told()), board.asked
        doubted = ["d32_mm"] if status == "uncertain" else []
        state = {"values": {"d32_mm": size}, "status": status, "uncertain": doubted}
        board.state = GOOD.model_copy(update=state)
        until(lambda: board.asked > asked + 1)
        return lambda: len(told()) > count

    board.state = BAD
    with serving(opcua={"port": port, "number_type": "Float"}), heard.open("w") as file:
        launch(*opcua_client(tags=["cell.d32_mm"], deadband=1), stdout=file)
        until(told)
        until(show(9.5))
        show(9.75)
        for change in ((9.75, "uncertain"), (11.0, "uncertain"), (11.0, "good"), (None, "bad")):
            until(show(*change))
    assert told() == [
        [None, "Bad", "Null"],
        [9.5, "Good", "Float"],
        [9.75, "Uncertain", "Float"],
        [11, "Uncertain", "Float"],
        [11, "Good", "Float"],
        [None, "Bad", "Null"],
    ]


def test_opcua_lets_in_only_trusted_clients_and_users(serving, read_opcua, certify, tmp_path, port):
    from asyncua import Client

    async def log_in_without_encryption():
        client = Client(f"opc.tcp://127.0.0.1:{port}/", timeout=120)
        client.set_user("dcs")
        client.set_password("right")
        async with client:
            pass

    trusted, user = tmp_path / "trusted", {"userName": "dcs", "password": "right"}
    trusted.mkdir()
    settings = {"port": port, "trusted": trusted, "user": [{"name": "dcs", "password": "right"}]}
    with serving(opcua=settings | certify("server")):
        assert "BadUserAccessDenied" in read_opcua(["cell.d32_mm"], user)["error"]
        (trusted / "client.pem").write_bytes((tmp_path / "client.pem").read_bytes())
        wrong = read_opcua(["cell.d32_mm"], user | {"password": "wrong"})
        assert "BadUserAccessDenied" in wrong["error"]
        found = read_opcua(["cell.d32_mm"], user)
        assert found["write"].startswith("Bad")
        assert found["cell.d32_mm"][:2] == [9.5, "Good"]
        with pytest.raises(Exception, match=r"No matching endpoints|BadUserAccessDenied"):
            asyncio.run(log_in_without_encryption())


@pytest.fixture
def poll(program, port):
    def run(address, kind, *written, count=1, unit=7):
        options = f"-p {port} -a {unit} -0 -B -1 -o 10 -t {kind} -r {address}"
        options += "" if written else f" -c {count}"
        command = [program("mbpoll"), *options.split(), "127.0.0.1", *written]
        done = subprocess.run(command, capture_output=True, text=True)
        return (
            done.stderr if done.returncode else re.findall(r"^\[\d+\]:\s+(\S+)", done.stdout, re.M)
        )

    return run


def test_modbus_follows_its_map_and_takes_no_writes(serving, board, poll, port):
    with serving(modbus={"port": port, "units": {"cell": 7}, "registers": {"state_p_wet": 1004}}):
        for kind, values in (("4", ["1"]), ("4", ["1", "2"]), ("0", ["1"])):
            assert "Illegal function" in poll(216, kind, *values)
        for address, value, status in [
            (216, "9.5", "2"),
            (232, "nan", "0"),
            (316, "nan", "0"),
            (20, "8.25", "1"),
            (28, "8.5", "1"),
            (32, "0.75", "2"),
            (1004, "0.75", "2"),
        ]:
            assert poll(address, "3:float") == poll(address, "4:float") == [value]
            assert poll(address + 2, "3") == [status]
        assert poll(36, "3:hex", count=2) == ["0x7765", "0x7400"]
        assert poll(4, "3:int") == [str(int(TAKEN.timestamp()))]
        assert poll(0, "3", count=7)[::2][:2] == ["1", "2"]
        assert "Target device failed" in poll(0, "3", unit=1)
        board.state = BAD
        assert poll(216, "3:float") == poll(20, "3:float") == ["nan"]
        assert poll(2, "3") == poll(218, "3") == poll(36, "3") == ["0"]
        assert poll(6, "3") == ["1"]
        with pytest.raises(InputError, match="in use"), serving(modbus={"port": port}):
            pass


@pytest.mark.parametrize(("allowed", "is_served"), [("127.0.0.0/30", True), ("127.0.0.2", False)])
def test_modbus_serves_only_allowed_clients(serving, poll, port, allowed, is_served):
    with serving(modbus={"port": port, "allowed_clients": [allowed]}):
        assert (poll(0, "3", unit=1) == ["1"]) == is_served


@pytest.mark.parametrize(
    ("units", "status"), [({"cell": 7}, 2), ({"cell": 1, "b": 2}, 0), ({"cell": 255, "b": 2}, 2)]
)
def test_modbus_answers_as_its_specification_says(make_plant, board, poll, port, units, status):
    def ask(unit, *request):
        body = struct.pack(">BBHH", unit, *request)
        link.sendall(struct.pack(">3H", 77, 0, len(body)) + body)
        answer = link.recv(300)
        assert (answer[:2], answer[6]) == (b"\x00\x4d", unit)
        return list(answer[7:])

    cameras = [{"name": name, "source": "simulator:0"} for name in units]
    plant = make_plant(plant={"camera": cameras, "modbus": {"port": port, "units": units}})
    [output] = configured_outputs(plant, [INFO.model_copy(update={"name": n}) for n in units])
    with output.running(board), socket.create_connection(("127.0.0.1", port), 60) as link:
        assert poll(218, "3", unit=255) == [str(status)]
        assert ask(0, 3, 2, 1) == ask(255, 3, 2, 1) == [3, 2, 0, status]
        assert [ask(255, 4, 0, count) for count in (0, 126)] == [[0x84, 3]] * 2
        assert ask(0, 3, 1999, 2) == ask(0, 3, 65535, 125) == [0x83, 2]
        assert (ask(0, 6, 0, 1), ask(9, 3, 0, 1)) == ([0x86, 1], [0x83, 11])


def test_the_modbus_map_is_as_documented():
    from frothscope.live.outputs._modbus import QUANTITY_ADDRESSES

    text = (Path(__file__).parents[2] / "docs" / "outputs.md").read_text(encoding="utf-8")
    listed = {int(at): name for at, name in re.findall(r"\| ([123]\d\d) \| `(\w+)`", text)}
    assert listed == QUANTITY_ADDRESSES


def test_mqtt_over_tls_outlasts_its_broker(
    serving, board, program, launch, certify, tmp_path, port, until, caplog
):
    files, heard = certify("broker"), tmp_path / "heard.txt"
    (tmp_path / "mosquitto.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nuser root\n"
        f"certfile {files['certificate']}\nkeyfile {files['private_key']}\n"
    )

    def start_broker():
        broker = launch(program("mosquitto"), "-c", tmp_path / "mosquitto.conf", port=port)
        with heard.open("w") as file:
            options = f"-h 127.0.0.1 -p {port} --cafile {files['certificate']} -v -t frothscope/#"
            return broker, launch(program("mosquitto_sub"), *options.split(), stdout=file)

    def told(topic):
        lines = heard.read_text().split("\n")[:-1]
        return [line.partition(" ")[2] for line in lines if line.startswith(f"frothscope/{topic} ")]

    def strict(text):
        return json.loads(text, parse_constant=pytest.fail)

    # The broker comes up only after the monitor.
    with serving(mqtt={"port": port, "tls": True, "ca_certificate": files["certificate"]}):
        until(lambda: "broker cannot be reached" in caplog.text)
        broker, subscriber = start_broker()
        message = strict(until(lambda: told("cameras/cell"))[0])
        assert message["values"] == {"d32_mm": 9.5, "speed_mm_s": None}
        assert message["estimates"]["ash_pct"]["status"] == "uncertain"

        broker.send_signal(signal.SIGSTOP)
        beats, asked = len(told("heartbeat")), board.asked
        until(lambda: board.asked > asked + 3)
        broker.send_signal(signal.SIGCONT)
        until(lambda: len(told("heartbeat")) > beats + 1)

        for process in (broker, subscriber):
            process.kill()
            process.wait()
        board.state, asked = BAD, board.asked
        start_broker()
        until(lambda: told("cameras/cell") and told("alarms") and told("status")[-1:] == ["online"])
        assert {strict(text)["status"] for text in told("cameras/cell")} == {"bad"}
        assert strict(told("alarms")[-1])[0]["message"] == "dark"
    until(lambda: told("status")[-1] == "offline")


def test_mqtt_stays_online_when_the_broker_gives_up_on_a_cut_link(
    serving, program, launch, tmp_path, port, until
):
    def relay(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def connect():
        near, far = gate.accept()[0], socket.create_connection(("127.0.0.1", port))
        for pair in ((near, far), (far, near)):
            threading.Thread(target=relay, args=pair, daemon=True).start()
        return near, far

    def status():
        options = f"-h 127.0.0.1 -p {port} -t frothscope/status -C 1"
        return subprocess.check_output([program("mosquitto_sub"), *options.split()], timeout=240)

    (tmp_path / "conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nuser root\n")
    with (tmp_path / "log").open("w") as log:
        launch(program("mosquitto"), "-c", tmp_path / "conf", port=port, stderr=log)
    gate = socket.create_server(("127.0.0.1", 0))
    with gate, serving(mqtt={"port": gate.getsockname()[1]}):
        near, far = connect()
        assert status() == b"online\n"
        near.shutdown(socket.SHUT_RDWR)  # the broker is not told
        again = connect()
        until(lambda: "already connected" in (tmp_path / "log").read_text(), timeout_s=60)
        for link in (near, far):
            link.close()
        until(lambda: status() == b"online\n")
    for link in again:
        link.close()
