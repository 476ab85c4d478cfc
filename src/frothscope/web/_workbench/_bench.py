"""What the workbench's routes share."""

import threading
from typing import Annotated

from fastapi import Depends, Request

from frothscope.core import PathLike, Section
from frothscope.web._workbench._folder import Folder
from frothscope.web._workbench._jobs import Jobs
from frothscope.web._workbench._player import Player

#: Matplotlib's style is global, so figures are drawn one at a time.
PLOTTING = threading.Lock()


class Workbench:
    def __init__(self, root: PathLike) -> None:
        self.folder = Folder(root)
        self.jobs = Jobs()
        self.player = Player()


class Saving(Section):
    """A request that writes a file."""

    output: str
    replace: bool = False


def _workbench(request: Request) -> Workbench:
    return request.app.state.workbench


Bench = Annotated[Workbench, Depends(_workbench)]
