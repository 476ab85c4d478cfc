"""Figures, for a page and for print."""

import base64
import io
import logging
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_log = logging.getLogger(__name__)

INK, ACCENT, MUTED, WARM = "#1f2933", "#0072b2", "#9aa5b1", "#d55e00"
#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = (ACCENT, WARM, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
#: At the text's size, these shrink to a journal's one and two columns with 7 pt letters.
NARROW_IN, WIDE_IN = 4.7, 9.6

_PAGE_DPI, _PRINT_DPI = 130, 300
_CHINESE_FONTS = (
    "Microsoft YaHei", "SimHei", "PingFang SC", "Hiragino Sans GB", "Arial Unicode MS",
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei", "Droid Sans Fallback",
)  # fmt: skip
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, and the reader's fonts draw it
    "svg.hashsalt": "frothscope",
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "font.size": 9.5,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#52606d",
    "axes.titlesize": 9.5,
    "axes.formatter.useoffset": False,
    "date.converter": "concise",
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
}
# Matplotlib's style is global, so figures are drawn one at a time.
_DRAWING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Illustration:
    """A figure, drawn when it is first shown. `draw` may return the numbers that it drew."""

    #: For its files.
    name: str
    caption: str
    draw: Callable[["Figure"], object]
    size_in: tuple[float, float]
    #: Froth without any of the user's text, which a page holds as a JPEG.
    is_photo: bool = False
    #: By format, what has been drawn already and serves a page too.
    _for_page: dict[str, bytes] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_wide(self) -> bool:
        return self.size_in[0] > NARROW_IN

    @cached_property
    def uri(self) -> str:
        kind: Literal["jpeg", "svg"] = "jpeg" if self.is_photo else "svg"
        content = self._for_page.pop(kind, None) or self.rendered([kind], dpi=_PAGE_DPI)[0][0]
        media_type = "image/jpeg" if self.is_photo else "image/svg+xml"
        return f"data:{media_type};base64,{base64.b64encode(content).decode()}"

    def rendered(
        self, kinds: Sequence[Literal["svg", "png", "jpeg"]], *, dpi: int = _PRINT_DPI
    ) -> tuple[list[bytes], pd.DataFrame | None]:
        """Return the figure in each format, and its numbers."""
        from matplotlib import rc_context
        from matplotlib.figure import Figure
        from matplotlib.rcsetup import cycler

        style: dict[Any, Any] = {"font.family": _fonts(), "axes.prop_cycle": cycler(color=COLOURS)}
        with _DRAWING, rc_context(_STYLE | style), warnings.catch_warnings(record=True) as heard:
            warnings.filterwarnings("always", "Glyph .* missing")
            figure = Figure(self.size_in, layout="constrained")
            numbers = self.draw(figure)
            # One layout serves every format. With any engine left, saving draws the figure twice.
            if engine := figure.get_layout_engine():
                engine.execute(figure)
            figure.set_layout_engine(None)
            contents = []
            for kind in kinds:
                unsigned: dict[str, Any] = (
                    {"metadata": {"Date": None, "Creator": None}} if kind == "svg" else {}
                )
                figure.savefig(content := io.BytesIO(), format=kind, dpi=dpi, **unsigned)
                contents.append(content.getvalue())
                if kind == "svg" and b"<image" not in contents[-1]:  # so it is alike at any dpi
                    self._for_page[kind] = contents[-1]
        if "png" in kinds and any(str(one.message).startswith("Glyph") for one in heard):
            _log.warning(
                "This computer has no font for some letters in %s.png. Use the SVG, or install "
                "Noto Sans CJK.",
                self.name,
            )
        return contents, numbers if isinstance(numbers, pd.DataFrame) else None


def plot(
    caption: str,
    draw: Callable[["Axes"], object],
    *,
    name: str = "figure",
    is_wide: bool = False,
    height_in: float = 3.3,
) -> Illustration:
    """Return what `draw` puts on fresh axes."""
    size_in = (WIDE_IN if is_wide else NARROW_IN, height_in)
    return Illustration(name, caption, lambda figure: draw(figure.add_subplot()), size_in)


def panels(figure: "Figure", count: int, columns: int, **shared: Any) -> list["Axes"]:
    """Return `count` axes, in rows of `columns`."""
    grid = figure.subplots(-(-count // columns), columns, squeeze=False, **shared).ravel()
    for spare in grid[count:]:
        spare.set_axis_off()
    return list(grid[:count])


@cache
def _fonts() -> list[str]:
    """Return the usual font, which has Cyrillic and Greek, and one for Chinese if there is one."""
    from matplotlib import font_manager

    known = font_manager.fontManager
    if not set(_CHINESE_FONTS) & set(known.get_font_names()):
        # Matplotlib keeps its list of fonts for good, and so misses one that is installed later.
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in known.ttflist}:
            with suppress(OSError, RuntimeError, ValueError):
                known.addfont(path)
    return ["sans-serif", *[name for name in _CHINESE_FONTS if name in known.get_font_names()][:1]]
