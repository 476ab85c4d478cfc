"""Names that the pages suggest."""

from fastapi import APIRouter

from frothscope.simulate import CONDITIONS

routes = APIRouter(tags=["reading"])


@routes.get("/presets/conditions")
def conditions() -> tuple[str, ...]:
    """The condition paper's six working conditions, as suggestions for labels."""
    return CONDITIONS
