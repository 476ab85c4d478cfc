"""The plant monitor: cameras to readings, estimates, history, alarms and the control system.

>>> from frothscope.live import Monitor, Plant
>>> with Monitor(Plant.from_toml("plant.toml")) as monitor:  # doctest: +SKIP
...     monitor.latest("rougher-1")

Each camera has a small process that only cuts its stream into clips. A few larger processes, one
per core, decode and measure them. The calling process estimates, stores and publishes. Processes
are spawned, so a script needs the usual `if __name__ == "__main__":`.

`__init__.pyi` lists the public names; `Monitor` documents the whole interface.
"""

import lazy_loader

# Names load on first use, so that a camera's process never imports the numerical libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
