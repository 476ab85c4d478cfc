"""Machine vision for flotation froth."""

import os

import lazy_loader

# These libraries report to their makers unless told before they load. Every worker passes here too.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Names load on first use, so that `frothscope --help` does not wait for the numerical libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
