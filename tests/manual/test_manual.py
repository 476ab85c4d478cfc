import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer

from frothscope.analysis import quantities
from frothscope.cli._app import app
from frothscope.core import Flag, Recipe, View

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("frothscope ")
    ]


def test_the_campaign_and_the_python_pages_run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in commands(ROOT / "docs/campaign.md"):
        status, _, messages = run(*arguments)
        assert status == 0, messages
    assays = pd.read_csv("lab/campaign/assays.csv")
    assert pd.read_csv("estimates.csv")["estimate"].corr(assays["ash_pct"]) > 0.95

    names = {}
    for page in ("python.md", "simulator.md"):
        for block in blocks(ROOT / "docs" / page, "python"):
            exec(block, names)
    assert len(names["estimates"]) == 25
    assert names["texture"].size == 2124


@each_page
def test_every_command_parses(page):
    group = typer.main.get_command(app)
    for verb, *arguments in commands(page):
        assert group.commands[verb].make_context(verb, arguments).args == []


@pytest.mark.parametrize(("page", "kind"), [("campaign.md", View), ("formats.md", Recipe)])
def test_the_settings_examples_load(page, kind, tmp_path):
    (text,) = blocks(ROOT / "docs" / page, "toml")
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


def test_every_quantity_and_flag_is_defined():
    page = (ROOT / "docs/quantities.md").read_text("utf-8")
    names = [quantity.name for quantity in quantities(Recipe(), View(lip_deg=0))]
    # Numbered families are defined once.
    names = {re.sub(r"^(texture_(octave_|lbp)).*", r"\1", name) for name in names}
    assert [name for name in [*names, *Flag] if f"`{name}" not in page] == []
