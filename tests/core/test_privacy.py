import os
import subprocess
import sys

MEASURE = """
import numpy as np
from frothscope.analysis import Meter
from frothscope.core import PRESETS, Clip, Frame, Picture, View
rgb = np.random.default_rng(0).integers(60, 200, (96, 96, 3), np.uint8)
Meter(PRESETS["default"], View()).measure(Clip((Picture(Frame.of(rgb), View()),)))
import sys, huggingface_hub.constants
assert "onnxruntime" in sys.modules and huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY
"""


def test_measuring_starts_no_telemetry(tmp_path):
    # ONNX Runtime's telemetry leaves a device identifier in the user's cache, but not under CI.
    env = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
    subprocess.run([sys.executable, "-c", MEASURE], env=env | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*"))
