"""Froth with known answers. It shares no code with any measurement.

A moving scene, and the truth about it:

>>> from frothscope.simulate import Camera, Foam, Scene, write_video
>>> scene = Scene(
...     (640, 480), foam=Foam(diameter_px=40), look="coal", camera=Camera(noise=2),
...     velocity_px_s=(10, 60), burst_pct_s=8, seed=1,
... )
>>> rgb = scene.rgb(0.04)  # the picture at any time, in seconds
>>> labels = scene.labels(0.04)  # one number for each bubble
>>> burst_pct_s = 100 * scene.burst_share(0, 2) / 2
>>> write_video("froth.mp4", scene.frames(fps=25, count=50), fps=25)  # doctest: +SKIP

`random_still(seed)` draws one picture, with its masks, from the whole range of froths and cameras;
`random_wall(seed)` draws one with no froth. `write_campaign` and `write_conditions` write the two
papers' experiments as folders of videos with a label sheet; `write_cell` writes a plant's records.
"""

from frothscope.simulate._cell import (
    CELL_SETTINGS,
    LIVE_SPEED,
    Froth,
    SimulatedCell,
    random_froths,
    steady_froth,
)
from frothscope.simulate._cell_records import write_cell
from frothscope.simulate._intruders import Dirt, Scraper, behind
from frothscope.simulate._scenarios import CONDITIONS, write_campaign, write_conditions
from frothscope.simulate._scene import Scene
from frothscope.simulate._settings import LOOKS, Camera, Foam, Lamp, Look
from frothscope.simulate._video import write_video
from frothscope.simulate.stills import Still, random_still, random_wall

__all__ = [
    "CELL_SETTINGS",
    "CONDITIONS",
    "LIVE_SPEED",
    "LOOKS",
    "Camera",
    "Dirt",
    "Foam",
    "Froth",
    "Lamp",
    "Look",
    "Scene",
    "Scraper",
    "SimulatedCell",
    "Still",
    "behind",
    "random_froths",
    "random_still",
    "random_wall",
    "steady_froth",
    "write_campaign",
    "write_cell",
    "write_conditions",
    "write_video",
]
