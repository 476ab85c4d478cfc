"""Tags from servers that share no code with our clients."""

import json
import signal
import struct
import subprocess
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from frothscope import InputError
from frothscope.live import Plant
from frothscope.live._config import TagSettings
from frothscope.live.inputs import Tag, TagSample, configured_links, configured_tags
from frothscope.live.inputs._mqtt import sample_of


@pytest.fixture
def listen(make_plant):
    """Return a starter of links, which gives a reader of each tag's value or else its reason."""
    with ExitStack() as stack:

        def start(source, addresses, *, server=None, **settings):
            tags = [
                {"name": name, "source": source, "max_age_s": 2, **settings}
                | (address if isinstance(address, dict) else {"address": address})
                for name, address in addresses.items()
            ]
            servers = [server | {"source": source}] if server else []
            plant = make_plant(tag=tags, plant={"tag_server": servers})
            tags = {tag.settings.name: tag for tag in configured_tags(plant)}
            [link] = configured_links(plant, list(tags.values()))
            stack.enter_context(link.running())

            def read(name):
                found = tags[name].at(time.monotonic())
                return found.reason or found.value

            return read

        yield start


@pytest.fixture
def node_server(program, node_modules, launch, tmp_path, port, monkeypatch):
    monkeypatch.setenv("NODE_PATH", str(node_modules))

    def start(kind, values, **options):
        if not (node_modules / {"opcua": "node-opcua-server", "modbus": "jsmodbus"}[kind]).is_dir():
            pytest.skip(f"needs the {kind} server from .ci/install-plant-tools")
        order = json.dumps(
            {"port": port, "folder": tmp_path, "values": values, **options}, default=str
        )
        script = Path(__file__).with_name(f"{kind}_server.js")
        with (tmp_path / "server.log").open("w") as log:
            server = launch(
                program("node"),
                script,
                order,
                port=port,
                stdin=subprocess.PIPE,
                stdout=log,
                bufsize=0,
            )
        server.set = lambda **changes: server.stdin.write(f"{json.dumps(changes)}\n".encode())
        server.connections = lambda: (tmp_path / "server.log").read_text().count("connected")
        return server

    return start


def test_opcua_tags_have_a_quality_go_stale_and_come_back(
    node_server, listen, certify, port, until
):
    own = certify("server")
    own = {"certificate": own["certificate"], "key": own["private_key"]}
    values = {f"t{i}": [i] for i in range(250)} | {"air": [8.1], "on": [True], "text": ["Manual"]}
    addresses = {name: f"ns=2;s={name}" for name in (*values, "absent")}
    addresses |= {
        "by_uri": "nsu=urn:plant;s=air",
        "by_source": {"address": "ns=2;s=t1", "age_from": "source"},
    }
    read = listen(f"opc.tcp://127.0.0.1:{port}", addresses)
    until(lambda: "cannot be reached" in read("air"))
    server = node_server("opcua", values, **own)
    until(lambda: [read(n) for n in ("air", "by_uri", "on", "t249")] == [8.1, 8.1, 1, 249])
    until(lambda: read("absent") == "the server says BadNodeIdUnknown")
    until(lambda: read("text") == "it is not a number: 'Manual'")
    # A set point that stands still is fresh for as long as its server answers.
    until(lambda: "stale" in str(read("by_source")) and read("t1") == 1)
    server.set(air=[9, "UncertainLastUsableValue"])
    until(lambda: read("air") == "the server says UncertainLastUsableValue")
    assert server.connections() == 1
    server.send_signal(signal.SIGSTOP)
    until(lambda: "stale" in str(read("t1")))
    server.kill(), server.wait()
    node_server("opcua", values | {"air": [7.5]}, **own)
    until(lambda: read("air") == 7.5)


def test_opcua_encrypts_logs_in_and_talks_only_to_its_own_server(
    node_server, listen, certify, port, until, caplog
):
    own, user = certify("server"), {"name": "viewer", "password": "s3cr#t/@"}
    node_server(
        "opcua", {"air": [400]}, certificate=own["certificate"], key=own["private_key"], user=user
    )
    login = {
        "username": "viewer",
        "password": user["password"],
        "server_certificate": own["certificate"],
    }
    login |= certify("client")

    def outcome(server):
        read = listen(f"opc.tcp://127.0.0.1:{port}", {"air": "ns=2;s=air"}, server=server)
        return until(lambda: (found := read("air")) != "no value yet" and found)

    assert outcome(login) == 400
    assert "refuses the login" in outcome(login | {"password": "wrong-word"})
    assert "server_certificate" in outcome(
        login | {"server_certificate": certify("other")["certificate"]}
    )
    assert "[[tag_server]]" in outcome(None)
    assert "wrong-word" not in caplog.text and "s3cr" not in caplog.text


def test_modbus_tags_of_each_type_outlast_their_server(node_server, listen, port, until):
    swapped = struct.pack(">f", 9.5)[2:] + struct.pack(">f", 9.5)[:2]
    many = struct.pack(">200f", *range(200))
    holding = struct.pack(">fhI", 8.1, -125, 70_000) + swapped + many
    values = {
        "holding": [10, holding.hex()],
        "input": [3, struct.pack(">d", 0.25).hex()],
        "coils": [0, "04"],
    }
    addresses = {
        "float": 10,
        "scaled": {"address": "12", "type": "int16", "scale": 0.1, "offset": 20},
        "long": {"address": "holding:13", "type": "uint32"},
        "swapped": {"address": 15, "word_order": "little"},
        "double": {"address": "input:3", "type": "float64"},
        "coil": "coil:2",
    } | {f"t{i}": 17 + 2 * i for i in range(200)}
    expected = [8.1, 7.5, 70_000, 9.5, 0.25, 1, *range(200)]
    server = node_server("modbus", values)
    read = listen(f"modbus://127.0.0.1:{port}/1", addresses | {"unswapped": 15})
    until(lambda: [read(name) for name in addresses] == expected)
    until(lambda: "check its type and word_order" in read("unswapped"))
    assert server.connections() == 2  # one was `launch` waiting for the port
    other = listen(f"modbus://127.0.0.1:{port}", {"absent": 5000, "double": addresses["double"]})
    until(lambda: other("double") == 0.25 and "no proper answer" in other("absent"))
    server.kill(), server.wait()
    until(lambda: "stale" in str(read("float")) and "cannot be reached" in read("float"))
    node_server("modbus", values).set(holding=[10, struct.pack(">f", 3).hex()])
    until(lambda: read("float") == 3)


def test_mqtt_tags_outlast_their_broker_and_trust_no_old_message(
    listen, program, launch, certify, tmp_path, port, until
):
    files, conf = certify("broker"), tmp_path / "mosquitto.conf"
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", tmp_path / "words", "viewer", "p@ss"], check=True
    )
    conf.write_text(
        f"user root\nlistener {port} 127.0.0.1\npassword_file {tmp_path / 'words'}\n"
        f"certfile {files['certificate']}\nkeyfile {files['private_key']}\n"
    )

    def publish(topic, text, *options):
        command = (
            f"-h 127.0.0.1 -p {port} --cafile {files['certificate']} -u viewer -P p@ss -t {topic}"
        )
        subprocess.run(
            [program("mosquitto_pub"), *command.split(), "-m", text, *options], check=True
        )
        return True

    broker = launch(program("mosquitto"), "-c", conf, port=port)
    publish("old", "5", "-r")
    publish("timed", json.dumps({"value": 6, "timestamp": time.time()}), "-r")
    addresses = {"old": "old", "air": "air", "timed": {"address": "timed", "max_age_s": 3600}}
    trusted = {"server_certificate": files["certificate"]}
    read = listen(f"mqtts://viewer:p@ss@127.0.0.1:{port}", addresses, server=trusted)
    until(lambda: read("timed") == 6 and "old message" in read("old"))
    until(lambda: publish("air", "400.5") and read("air") == 400.5)
    broker.kill(), broker.wait()
    until(lambda: "stale" in str(read("air")))
    launch(program("mosquitto"), "-c", conf, port=port)
    until(lambda: publish("air", "410") and read("air") == 410)
    refused = listen(f"mqtts://viewer:wrong@127.0.0.1:{port}", addresses, server=trusted)
    unknown = listen(f"mqtts://127.0.0.1:{port}", addresses)
    until(lambda: "refuses" in refused("air") and "certificates" in unknown("air"))


def new_tag(**settings):
    return Tag("cell", TagSettings(name="a", source="mqtt://127.0.0.1", address="a", **settings))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (True, 1),
        ({"Value": 1}, "no field 'value'"),
        ({"value": "12.5", "quality": 192}, 12.5),
        ({"value": 3, "Quality": "Bad_Sensor"}, "its quality is"),
        ({"value": 3, "quality": False}, "its quality is"),
        ({"value": None}, "not a number"),
        ({"value": 3, "ts": 1.7e12}, "stale"),
        ({"value": 3, "time": "2026-03-01 10:00"}, "with a zone"),
        ({"value": 3, "timestamp": (datetime.now(UTC) + timedelta(days=1)).isoformat()}, "future"),
        ("I/O Timeout", "not a number"),
        (float("nan"), "not a finite"),
        (-9999, "outside 0 to 100"),
    ],
)
def test_a_message_gives_its_number_or_why_not(content, expected):
    tag = new_tag(between=(0, 100))
    tag.put(sample_of(content, "value"))
    found = tag.at(time.monotonic())
    assert expected in found.reason if found.value is None else found.value == expected


def test_a_value_counts_from_its_arrival_until_its_greatest_age():
    tag, before_s = new_tag(max_age_s=60), time.monotonic()
    tag.put(TagSample(5.0))
    after_s = time.monotonic()
    moments_s = (before_s - 1, after_s, before_s + 59.99, after_s + 60.01)
    assert [tag.at(moment_s).value for moment_s in moments_s] == [None, 5, 5, None]


def test_an_analyser_gives_each_result_once_at_its_sample_time():
    tag = new_tag(assay=True, assay_delay_s=600)
    for value in (8.0, 8.0, "bad", 8.0, 8.4, 8.4):
        tag.put(TagSample(value, is_held=True))
    [(sampled_s, value)] = tag.results  # nobody knows how long the register had held the first
    assert value == 8.4 and sampled_s == pytest.approx(time.time() - 600, abs=60)


@pytest.mark.parametrize(
    ("tag", "fault"),
    [
        ('source = "modbus://127.0.0.1"\naddress = 40101', '"holding:100"'),
        ('source = "opc.tcp://127.0.0.1"\naddress = "Air"', "must be a node id"),
        ('source = "mqtt://127.0.0.1"\naddress = "plant/#"', "one topic"),
        ('source = "mqtt://127.0.0.1"\naddress = "a"\ntype = "int16"', "only for a modbus"),
        ('source = "http://me:secret@127.0.0.1"\naddress = "a"', "must begin with"),
        ('source = "opc.tcp://me:secret@plant.invalid"\naddress = "i=1"', "server_certificate"),
        (
            'source = "mqtt://127.0.0.1"\naddress = "a"\n[[tag_server]]\nsource = "mqtts://127.0.0.1"',
            "no tag has",
        ),
    ],
)
def test_a_slip_in_a_tag_is_named_without_its_password(tmp_path, tag, fault):
    path = tmp_path / "plant.toml"
    path.write_text(
        f'[[camera]]\nname = "a"\nsource = "simulator:1"\n[[camera.tag]]\nname = "air"\n{tag}'
    )
    with pytest.raises(InputError, match=fault) as caught:
        Plant.from_toml(path)
    assert "secret" not in str(caught.value)
