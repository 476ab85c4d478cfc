"""What many figures carry: dots and their names, colour keys, and froth with its scale bar."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from frothscope.reports._canvas import ACCENT, COLOURS, INK, MUTED
from frothscope.reports._words import short_names, shortened, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NAMED_POINTS = 40
_NAME_PT = 6.5
_GAP_STEPS = 24
#: Where a name may stand around its point, in order of preference.
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def dots(count: int, colour: Any = ACCENT) -> dict[str, Any]:
    """Return the style for a scatter of `count` points."""
    return {
        "s": 26 if count < 200 else 7,
        "alpha": 0.9 if count < 200 else 0.4,
        "linewidths": 0,
        "color": colour,
        "rasterized": count > 3000,
    }


def name_points(axes: "Axes", x: ArrayLike, y: ArrayLike, names: Sequence[str]) -> None:
    """Write each point's name where it covers least. Call it once the axes have their limits.

    Of many points, only those farthest from the line through them are named.
    """
    places = np.column_stack([np.asarray(x, float), np.asarray(y, float)])
    known = np.isfinite(places).all(axis=1)
    places, texts = places[known], np.array(short_names(names), object)[known]
    chosen = np.arange(len(places))
    if len(places) > MOST_NAMED_POINTS:
        line = np.linalg.lstsq(np.vander(places[:, 0], 2), places[:, 1])[0]
        chosen = np.argsort(-np.abs(places[:, 1] - np.polyval(line, places[:, 0])))[:6]
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    size_pt = np.array(axes.bbox.size) * 72 / axes.figure.dpi
    centres = (places - limits[:, 0]) / np.diff(limits).T * size_pt
    taken = np.column_stack([centres, np.full(centres.shape, 3.0)])  # centre and half size
    for i in chosen:
        half = np.array([0.33 * len(texts[i]), 0.5]) * _NAME_PT
        offsets = _SIDES * (half + np.where(_SIDES.all(axis=1, keepdims=True), 2, 4))
        gaps = np.abs((centres[i] + offsets)[:, None] - taken[:, :2])
        covered = (half + taken[:, 2:] - gaps).clip(0).prod(axis=2).sum(axis=1)
        beyond = (np.abs(centres[i] + offsets - size_pt / 2) + half - size_pt / 2).clip(0)
        offset = offsets[np.argmin(covered + 10 * beyond.sum(axis=1))]
        taken = np.vstack([taken, [*(centres[i] + offset), *half]])
        axes.annotate(
            texts[i],
            tuple(places[i]),
            tuple(offset),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=_NAME_PT,
            color=INK,
            in_layout=False,
        )


def name_ticks(axes: "Axes", names: Sequence[str], *, most: int = 40) -> None:
    """Put names along the x axis at 0, 1, 2, leaving some out if they are too many."""
    step, texts = -(-len(names) // most), short_names(names, 18)
    is_crowded = max(map(len, texts)) * len(texts) / step > 2.2 * most
    axes.set_xticks(
        range(0, len(texts), step), texts[::step], fontsize=7.5, rotation=90 * is_crowded
    )
    axes.set_xlim(-0.7, len(texts) - 0.3)


@dataclass(frozen=True)
class Colouring:
    """A colour for each line or point, by its assay or its class."""

    label: str
    values: pd.Series

    def of(self, key: Hashable) -> Any:
        if pd.isna(value := self.values.get(key)):
            return MUTED
        if self._classes:
            return COLOURS[self._classes.index(value) % len(COLOURS)]
        return self._scale.to_rgba(value)

    def add_key(self, axes: "Axes | list[Axes]") -> None:
        """Explain the colours, beside one or several axes."""
        from matplotlib.patches import Patch

        figure: Any = (axes[0] if isinstance(axes, list) else axes).figure
        if self._classes:
            colours = np.resize(COLOURS, len(self._classes))
            names = [shortened(name, 16) for name in self._classes]
            patches = [Patch(color=colour) for colour in colours]
            figure.legend(patches, names, title=wrapped(self.label, 16), loc="outside right upper")
        elif self.values.notna().any():
            figure.colorbar(self._scale, ax=axes, label=wrapped(self.label, 36), aspect=30)

    @cached_property
    def _classes(self) -> list[str]:
        return (
            []
            if self.values.dtype.kind == "f"
            else list(self.values.dropna().sort_values().unique())
        )

    @cached_property
    def _scale(self) -> Any:
        from matplotlib import cm, colormaps, colors

        # Viridis without its palest yellow, which a thin line cannot carry on white.
        shades = colors.ListedColormap(colormaps["viridis"](np.linspace(0, 0.92, 128)))
        return cm.ScalarMappable(colors.Normalize(self.values.min(), self.values.max()), shades)


def show_froth(axes: "Axes", image: NDArray, width_px: int, **style: Any) -> None:
    """Show a picture, perhaps reduced, as the `width_px` pixels that it stands for."""
    height_px = width_px * image.shape[0] / image.shape[1]
    grey = {"cmap": "gray"} if image.ndim == 2 else {}
    axes.imshow(image, **{"extent": (-0.5, width_px - 0.5, height_px - 0.5, -0.5), **grey, **style})
    axes.set(xticks=[], yticks=[], frame_on=False)


def scale_bar(axes: "Axes", mm_per_px: float | None, *, size_pt: float = 8) -> None:
    """Put a bar of a round length on froth: in millimetres, or in pixels without a scale."""
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

    width_px = float(np.ptp(axes.get_xlim()))
    most = width_px * (mm_per_px or 1) / 3.5
    lengths = 10 ** np.floor(np.log10(most)) * np.array([1, 2, 5])
    length = lengths[lengths <= most * 1.001][-1]
    bar = AnchoredSizeBar(
        axes.transData,
        length / (mm_per_px or 1),
        f"{length:g} {'mm' if mm_per_px else 'px'}",
        "lower right",
        pad=0.3,
        borderpad=0.3,
        size_vertical=width_px / 150,
        fontproperties={"size": size_pt},
    )
    bar.patch.set(linewidth=0, alpha=0.9)
    axes.add_artist(bar)


def with_breaks(rows: pd.DataFrame, along: str) -> pd.DataFrame:
    """Put an empty row before each long silence in sorted rows, which breaks their line there."""
    steps = rows[along].diff()
    breaks = rows.loc[steps > _GAP_STEPS * steps[steps > 0].median(), [along]]
    return pd.concat([breaks, rows]).sort_values(along, kind="stable")[rows.columns]
