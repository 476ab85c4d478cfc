"""Figures as images inside a page."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, ACCENT, MUTED = "#1f2933", "#1769aa", "#9aa5b1"

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # the browser has the fonts for Chinese names
    "svg.hashsalt": "frothscope",
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.formatter.useoffset": False,
    "date.converter": "concise",
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}


@dataclass(frozen=True)
class Illustration:
    """A picture for a page."""

    caption: str
    uri: str
    is_wide: bool = False


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def plot(
    caption: str, draw: Callable[["Axes"], object], *, is_wide: bool = False, height_in: float = 3.3
) -> Illustration:
    """Return what `draw` puts on fresh axes."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((9.6 if is_wide else 4.7, height_in), layout="constrained")
        draw(figure.add_subplot())
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    return Illustration(caption, data_uri(svg.getvalue(), "image/svg+xml"), is_wide)


def shortened(name: str, most: int = 28) -> str:
    return name if len(name) <= most else f"…{name[1 - most :]}"
