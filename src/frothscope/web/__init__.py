"""The browser app and the HTTP interface. They draw what the library computes."""

import lazy_loader

# Names load on first use, so that neither face waits for the other's libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
