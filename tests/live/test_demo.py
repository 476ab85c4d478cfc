"""The simulated bank, from its control system to advice, the outputs and the shift report."""

import re
import struct
import tomllib
from datetime import UTC, datetime, timedelta

import pytest
import tomli_w

from frothscope import InputError, live
from frothscope.live._config import Modbus, OpcUa
from frothscope.live._demo import _plant


@pytest.fixture
def plant_file(demo_folder):
    camera = {"name": "rougher-1", "source": "simulator:0"}
    (path := demo_folder / "plant.toml").write_text(tomli_w.dumps({"camera": [camera]}))
    return path


def test_identify_finds_the_cell_in_the_history(run, plant_file, tmp_path):
    output = tmp_path / "response.toml"
    settings = "collector_g_t,frother_g_t,air_rate_m3_h"
    status, _, told = run(
        "identify", plant_file, "--target", "ash_pct", "--vary", settings, "-o", output
    )
    assert status == 0, told
    assert tomllib.loads(output.read_text())["effect"][0]["gain"] == pytest.approx(0.04, rel=0.3)
    assert re.search(r"Air recovery peaks at air_rate_m3_h = 4[1-6]\d", told)


def test_a_dose_set_in_the_control_system_reaches_the_tags_the_advice_and_the_outputs(
    demo_folder, port, until
):
    from asyncua.sync import Client
    from pymodbus.client import ModbusTcpClient

    plant = live.demo_plant(demo_folder, cells=1)
    changes = {"opcua": OpcUa(port=port), "modbus": Modbus(port=_plant._free_port()), "jobs": 1}
    plant = plant.model_copy(update=changes)
    with live.Monitor(plant) as monitor:

        def advised():
            advice = monitor.latest("rougher-1").advice
            return advice if advice.status == "good" else None

        advice = until(advised)
        assert advice.settings == {"collector_g_t": 160} and "Lower collector_g_t" in advice.reason
        until(lambda: "feed density" in monitor.latest("rougher-1").advice.action)
        with Client(f"opc.tcp://127.0.0.1:{port}") as client:
            node = client.get_node("ns=2;s=rougher-1.advice_collector_g_t")
            until(lambda: node.read_data_value(raise_on_bad_status=False).Value.Value == 160)
        with ModbusTcpClient("127.0.0.1", port=plant.modbus.port) as client:

            def registers():
                words = client.read_input_registers(60, count=7).registers
                return struct.unpack(">H6xfH", struct.pack(">7H", *words))

            until(lambda: registers() == (2, 160, 2))

        with Client(f"opc.tcp://127.0.0.1:{plant.simulation.opcua_port}") as client:
            client.get_node("ns=2;s=rougher-1.collector_g_t").write_value(120.0)
        until(lambda: "already made" in monitor.latest("rougher-1").advice.reason)
        assert monitor.latest("rougher-1").tags["collector_g_t"].value == 120

        def bias():
            return monitor.latest("rougher-1").estimates["ash_pct"].bias

        before = until(bias)
        monitor.add_assay("rougher-1", "ash_pct", 15, datetime.now(UTC) - timedelta(minutes=20))
        until(lambda: bias() > before + 0.02)
    assert monitor.latest("rougher-1").advice.settings == {}


def test_without_the_plant_extra_the_tags_come_directly(demo_folder, monkeypatch, until):
    monkeypatch.setattr(_plant, "find_spec", lambda name: None)
    with live.Monitor(
        live.demo_plant(demo_folder, cells=1).model_copy(update={"jobs": 1})
    ) as monitor:
        monitor.set_simulated("rougher-1", "air_rate_m3_h", 300)
        until(lambda: monitor.latest("rougher-1").tags["air_rate_m3_h"].value == 300)
        assert not monitor.health().inputs
        with pytest.raises(InputError, match="from 250 to 600"):
            monitor.set_simulated("rougher-1", "air_rate_m3_h", 0)
