"""The processes that read cameras and measure their clips."""

import lazy_loader

# Names load on first use, so that a camera's process never imports the numerical libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
