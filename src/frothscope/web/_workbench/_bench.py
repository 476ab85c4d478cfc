"""What the workbench's routes share."""

from typing import Annotated

from fastapi import Depends, Request

from frothscope.core import PathLike, Section
from frothscope.web._workbench._folder import Folder
from frothscope.web._workbench._jobs import Jobs
from frothscope.web._workbench._kept import Kept
from frothscope.web._workbench._origins import ResultOrigins
from frothscope.web._workbench._player import Player


class Workbench:
    def __init__(self, root: PathLike) -> None:
        self.folder = Folder(root)
        self.kept = Kept(self.folder.root)
        self.origins = ResultOrigins(self.folder, self.kept)
        self.jobs = Jobs(self.kept)
        self.player = Player()


class Saving(Section):
    """A request that writes a file."""

    output: str
    replace: bool = False


def _workbench(request: Request) -> Workbench:
    return request.app.state.workbench


Bench = Annotated[Workbench, Depends(_workbench)]
