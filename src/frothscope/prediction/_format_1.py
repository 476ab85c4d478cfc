"""Models of format 1, brought to format 2.

A field that format 2 adds needs a line here, unless its default is how format 1 behaved.
"""

import re
from collections.abc import Callable
from typing import Any

from frothscope.analysis import Provenance
from frothscope.core import Setup

Json = dict[str, Any]

#: The start of a record's `search` under each budget but the default.
_BUDGETS = {
    "agents 3": "quick",
    "agents 10": "paper",
    "particles 10": "quick",
    "particles 30": "paper",
}
_USUAL_GROUPS = ("recording", "label", "target value")


def migrate(model: Json, read: Callable[[str], bytes]) -> Json:
    """Return the content of `model.json` in format 2. `read` gives another member of the file."""
    measuring, measured, is_own_network = model["measuring"], {}, False
    if measuring:
        provenance = Provenance.of_format_1(Setup(**measuring["setup"]), measuring["recipe_label"])
        measured = provenance.families
        is_own_network = bool(graph := measuring["network"]) and b"weights_sha256" not in read(
            graph
        )
        measuring = measuring | {"revisions": provenance.revisions}
    options = _options(model["sensors"], measured) | {"train_network": is_own_network}
    sensors = [sensor | {"is_of_parts": _is_of_parts(sensor)} for sensor in model["sensors"]]
    return model | {"sensors": sensors, "measuring": measuring, "options": options}


def _is_of_parts(sensor: Json) -> bool:
    record = sensor["record"]
    by_recording = record["scheme"].endswith("by recording") and not sensor["classes"]
    return bool(by_recording and record["label_count"] >= 1.5 * record["group_count"])


def _options(sensors: list[Json], measured: dict[str, str]) -> Json:
    """Return the options of training, as far as its results show them. The seed is lost."""
    records, inputs = [sensor["record"] for sensor in sensors], sensors[0]["inputs"]
    choices = {name: text for record in records for name, text in record["choices"].items()}
    kinds = {"class" if sensor["classes"] else "number" for sensor in sensors}
    scheme = re.fullmatch(r"(\d+) folds, by (.+)", records[0]["scheme"])
    names = [name for sensor in sensors for name in sensor["inputs"]["names"]]
    return {
        "targets": [sensor["target"] for sensor in sensors],
        "methods": list(dict.fromkeys(record["method"] for record in records)),
        "inputs": [name for name in dict.fromkeys(names) if name not in measured],
        "group": scheme[2] if scheme and scheme[2] not in _USUAL_GROUPS else None,
        "kind": kinds.pop() if len(kinds) == 1 else None,
        "assay_delay_s": (inputs["history"] or {}).get("assay_delay_s"),
        "budget": _BUDGETS.get(choices.get("search", "").split(",")[0], "default"),
        "window": max(sensor["inputs"]["window"] for sensor in sensors),
        "activation": choices.get("activation", "sigmoid"),
        "frame_split": records[0]["by_frame"] is not None,
        "folds": max(int(scheme[1]), 2) if scheme else 5,
    }
