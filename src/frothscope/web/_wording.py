"""The library's messages name command-line options. The pages have fields instead."""

import os
import re
from pathlib import Path

_FIELDS = {
    "--day-first or --month-first": "Date order",
    "--day-first": "Date order",
    "--decimal ',' or --decimal '.'": "Decimal sign",
    "--sheet": "Worksheet",
    "--encoding": "Text encoding",
    "--key": "Column of video names",
    "--time-zone": "Time zone",
    "--time": "Column of sample times",
    "--start or --name-time": "Time in file names",
    "--assay-delay": "Assay delay",
    "--sample-window": "Sample window",
    "--lag": "Froth lag",
    "--labels": "Sheet",
    "--inputs": "Further inputs",
    "--group": "Keep together by",
    "--method": "Method",
    "--kind": "Kind of target",
    "--mm-per-px": "Scale",
    "--fps": "Frame rate",
    "--camera": "Sheet is for",
}
_OPTION = re.compile(f"({'|'.join(map(re.escape, _FIELDS))})(?![\\w-])")


def reworded(message: str, root: Path) -> str:
    """Return a message with fields for options, and with paths that start at the folder."""
    message = message.replace(f"{root}{os.sep}", "")
    return _OPTION.sub(lambda option: f"“{_FIELDS[option[1]]}”", message)
