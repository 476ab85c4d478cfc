"""Values, settings and errors that every other package shares."""

from frothscope.core._errors import (
    FrothscopeError,
    InputError,
    MissingExtraError,
    SourceError,
    parameter_names,
)
from frothscope.core._extras import require
from frothscope.core._files import (
    PathLike,
    atomic_path,
    check_writable,
    kind_of_file,
    refuse_overwrite,
    require_suffix,
    write_text,
)
from frothscope.core._flags import (
    INTRUDING,
    UNUSABLE,
    Flag,
    counts_in_mean,
    picture_doubt,
    picture_fault,
)
from frothscope.core._frames import Clip, Frame, Image, Pause, Picture
from frothscope.core._onnx import onnx_convolutions, onnx_session
from frothscope.core._progress import hearing_warnings, progress_bar, progress_listener
from frothscope.core._quantities import UNITS, Measured, Quantity
from frothscope.core._recipe import PRESETS, LbpTopSettings, NsstCnnSettings, Recipe, load_recipe
from frothscope.core._settings import Section, Settings, spelt_as
from frothscope.core._setup import Setup
from frothscope.core._threads import Pool, parallel_map, run_event_loop, worker_count
from frothscope.core._view import View

__all__ = [
    "INTRUDING",
    "PRESETS",
    "UNITS",
    "UNUSABLE",
    "Clip",
    "Flag",
    "Frame",
    "FrothscopeError",
    "Image",
    "InputError",
    "LbpTopSettings",
    "Measured",
    "MissingExtraError",
    "NsstCnnSettings",
    "PathLike",
    "Pause",
    "Picture",
    "Pool",
    "Quantity",
    "Recipe",
    "Section",
    "Settings",
    "Setup",
    "SourceError",
    "View",
    "atomic_path",
    "check_writable",
    "counts_in_mean",
    "hearing_warnings",
    "kind_of_file",
    "load_recipe",
    "onnx_convolutions",
    "onnx_session",
    "parallel_map",
    "parameter_names",
    "picture_doubt",
    "picture_fault",
    "progress_bar",
    "progress_listener",
    "refuse_overwrite",
    "require",
    "require_suffix",
    "run_event_loop",
    "spelt_as",
    "worker_count",
    "write_text",
]
