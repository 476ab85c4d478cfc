"""The main job, as a user of the base install runs it from an empty folder."""

import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from urllib.request import urlopen

import pandas as pd

import frothscope
from frothscope.simulate import write_campaign


def run(line: str, status: int = 0) -> str:
    command = Path(sysconfig.get_path("scripts"), "frothscope")
    # Not a pipe, which under Wine its own services may inherit and never close.
    with TemporaryFile("w+", errors="replace") as output:
        done = subprocess.run([command, *line.split()], stdout=output, stderr=output)
        output.seek(0)
        messages = output.read()
    assert done.returncode == status, messages
    return messages


assert Path(frothscope.__file__).is_relative_to(sys.prefix)
assert Path(frothscope.__file__).with_name("py.typed").exists()
assert not find_spec("torch")

if not Path("lab").exists():  # under Wine, Linux has made it in a fraction of the time
    write_campaign("lab", size_px=(256, 192), duration_s=0.6)
run("analyze lab -o readings.xlsx")
run("train readings.xlsx --labels lab/assays.csv --target ash_pct -o ash.froth")
run("predict ash.froth lab --per-source -o estimates.csv")
run("report ash.froth -o model.html")
estimates = pd.read_csv("estimates.csv")["estimate"]
assert estimates.corr(pd.read_csv("lab/assays.csv")["ash_pct"]) > 0.8

assert "pip install '.[train]'" in run("demo", status=2)
assert "pip install '.[cluster]'" in run("analyze lab --scheduler 127.0.0.1:1 -o x.csv", status=2)

serve = [sys.executable, "-m", "frothscope", "serve", "--port", "0", "--no-browser"]
with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
    try:
        url = next(word for line in server.stderr for word in line.split() if "://" in word)
        for path in ("/", "/static/vendor/uplot/uPlot.iife.min.js"):
            assert urlopen(url.partition("/?")[0] + path).read()
    finally:
        server.terminate()
