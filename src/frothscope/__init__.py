"""Machine vision for flotation froth."""

import lazy_loader

# Names load on first use, so that `frothscope --help` does not wait for the numerical libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
