import re
import runpy
import socket
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import typer

import frothscope
from frothscope import live
from frothscope.cli._app import app
from frothscope.core import Flag, Recipe, View

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *DOCS.rglob("*.md")]
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda p: str(p.relative_to(ROOT)))
blocks, commands = map(runpy.run_path(DOCS / "_ext/examples.py").get, ("blocks", "commands"))


def follow(page, run):
    """Run a page's commands, but for those that serve; return what they said."""
    said = ""
    for arguments in commands(page):
        if arguments[0] != "serve" or "--check" in arguments:
            status, *texts = run(*arguments)
            assert status == 0, texts
            said += "".join(texts)
    return said


def assert_says_about(said, page):
    """The output that the page shows was given, word for word, with numbers within a tenth."""
    number = r"(\d+(?:\.\d+)?)"
    (shown,) = blocks(page, "text")
    parts = re.split(number, " ".join(shown.split()))
    found = re.search(number.join(map(re.escape, parts[::2])), " ".join(said.split()))
    assert found, said
    assert list(map(float, found.groups())) == pytest.approx(list(map(float, parts[1::2])), rel=0.1)


def test_the_campaign_tutorial_and_the_python_pages_run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = follow(DOCS / "campaign.md", run)
    assert "Wrote 100 readings" in said and "The model beats its baseline" in said
    assert_says_about(said, DOCS / "campaign.md")
    (row,) = pd.read_csv("estimates.csv").itertuples()
    assert (row.estimate, row.status) == (pytest.approx(8.6, abs=0.2), "good")

    names = {}
    for page in ("python.md", "simulator.md"):
        for block in blocks(DOCS / page, "python"):
            exec(block, names)
    assert names["estimates"]["estimate"].item() == pytest.approx(row.estimate)
    assert names["texture"].size == 2124


def test_the_camera_tutorial_ends_with_no_move_needed(run, tmp_path, monkeypatch, until):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    pieces = [piece.replace("4850", port) for piece in blocks(DOCS / "camera.md", "toml")]
    (path := Path("plant.toml")).write_text(pieces[0])
    assert run("serve", path, "--check")[0] == 0
    path.write_text("".join(pieces))
    said = follow(DOCS / "camera.md", run)
    assert "The model beats its baseline" in said and "plant.toml is in order" in said
    assert_says_about(said, DOCS / "camera.md")

    # The cell's own answer takes minutes, so the advice's forecast stands in for it.
    path.write_text("jobs = 1\n" + "".join(pieces).replace("view =", "every_s = 1\nview ="))
    with live.Monitor(live.Plant.from_toml(path)) as monitor:

        def advice():
            return monitor.latest("rougher-1").advice

        def follow_advice():
            now = advice()
            for name in now.moved:
                monitor.set_simulated("rougher-1", name, now.settings[name])
            return "No move is needed" in now.reason

        until(lambda: advice().settings == {"collector_g_t": 145})
        until(follow_advice)
        assert 100 < advice().settings["collector_g_t"] <= 145


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ("rougher-2 = {}", "no camera 'rougher-2'"),
        ("rougher-1 = { collector = 100 }", "settings are collector_g_t"),
        ("rougher-1 = { collector_g_t = 0 }", "from 60 to 200"),
        ("real = {}", "real has a source of its own"),
    ],
)
def test_a_slip_in_the_simulation_is_named(cell, fault):
    cameras = [{"name": "rougher-1", "source": "simulator:1"}, {"name": "real", "source": "usb:0"}]
    with pytest.raises(frothscope.InputError, match=fault):
        live.Plant(camera=cameras, simulation={"cells": tomllib.loads(cell)})


@pytest.mark.parametrize(
    ("right", "slip", "remedy"),
    [
        ("[[camera.alarm]]", "[camera.alarm]", "alarm: .* between double brackets"),
        ("[camera.advice]", "[[camera.advice]]", "advice: .* between single brackets"),
        ("[7.5, 8.5]", "8", r"between: .* between \[ and \]"),
        ('name = "rougher-1"', 'name = "Rougher 1"', "name: .* no spaces"),
        ("delay_s = 10", "every_s = 10", "alarm.0.every_s'. It belongs under another heading"),
    ],
)
def test_a_slip_in_the_tutorials_plant_file_gets_its_remedy(tmp_path, right, slip, remedy):
    (tmp_path / "ash.froth").touch()
    effect = 'input = "collector_g_t"\ngain = 0.04\ndelay_s = 47\ntime_constant_s = 59'
    (tmp_path / "response.toml").write_text(f'target = "ash_pct"\n[[effect]]\n{effect}')
    text = "".join(blocks(DOCS / "camera.md", "toml")).replace(right, slip)
    (path := tmp_path / "plant.toml").write_text(text)
    with pytest.raises(frothscope.InputError, match=remedy):
        live.Plant.from_toml(path)


@each_page
def test_every_command_parses(page):
    group = typer.main.get_command(app)
    for verb, *arguments in commands(page):
        assert group.commands[verb].make_context(verb, arguments).args == []


@pytest.mark.parametrize(("page", "kind"), [("view.md", View), ("formats.md", Recipe)])
def test_the_settings_examples_load(page, kind, tmp_path):
    (text,) = blocks(DOCS / page, "toml")
    (path := tmp_path / "example.toml").write_text(text)
    assert kind.from_toml(path) != kind()


@each_page
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_every_flag_is_explained():
    page = (DOCS / "flags.md").read_text("utf-8")
    assert [flag for flag in Flag if f"`{flag}`" not in page] == []


def test_each_pictured_froth_earns_its_flag(tmp_path):
    examples = runpy.run_path(DOCS / "_ext/flag_scenes.py")["EXAMPLES"]
    for flag, example in examples.items():
        video = example.write(tmp_path / f"{flag}.mp4")
        (flags,) = frothscope.analyze(video, progress=False, **example.options)["flags"]
        assert flag in (flags.split() or ["none"])
