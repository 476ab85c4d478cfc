import ast
import logging
import pickle
import re
from pathlib import Path

import typer

import frothscope
from frothscope.cli._app import app
from frothscope.cli._wording import OptionWording
from frothscope.core import InputError, SourceError


def test_an_error_keeps_its_parameters_through_a_place_and_a_process():
    error = pickle.loads(pickle.dumps(SourceError("No rate.", parameter="fps").at("a.mp4")))
    assert type(error) is SourceError
    assert (error.message, error.parameters) == ("a.mp4: No rate.", ("fps",))
    assert str(error) == "a.mp4: No rate. See `fps`."
    assert str(InputError("Plain.")) == "Plain."


def test_the_command_names_its_own_options_and_no_others():
    wording = OptionWording(typer.main.get_command(app).commands["train"])
    assert wording.worded("Dates.", ["day_first"]) == "Dates. See --day-first or --month-first."
    assert wording.worded("Both.", ["every_s", "view"]) == "Both. See --every or --view."
    assert wording.worded("Cameras.", ["camera"]) == "Cameras."
    warning = logging.makeLogRecord({"msg": "Slow.", "parameter": "fps"})
    assert wording.format(warning) == "Slow. See --fps."


def test_no_library_text_names_a_flag():
    root = Path(frothscope.__file__).parent
    named = [
        f"{path.relative_to(root)}:{node.lineno}"
        for path in root.rglob("*.py")
        if "cli" not in path.relative_to(root).parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and re.search(r"(^|[ (`])--[a-z]", str(node.value))
    ]
    assert not named
