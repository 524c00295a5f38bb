"""The kinds of chart that several lessons draw."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import NullLocator, PercentFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from helpers.views.style import DASHED, MISLEADING, NEUTRAL


def as_percent(axis: Any) -> None:
    """Label an axis of shares, such as `axes.yaxis`, in per cent."""
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def of_shares(axes: Axes, names: Sequence[str] | None = None, **settings: Any) -> None:
    """Shares go up the side. Any `names` go along the bottom, at 0, 1, 2 and so on."""
    if names is not None:
        axes.set(xticks=range(len(names)), xticklabels=names, xlim=(-0.6, len(names) - 0.4))
    axes.set(**{"ylim": (0, 1)} | settings)
    as_percent(axes.yaxis)


def on_log_scale(axes: Axes, **settings: Any) -> None:
    """Along the bottom, with plain numbers for labels."""
    axes.set(xscale="log", **settings)
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_locator=NullLocator())


def curves(axes: Axes, table: pd.DataFrame, colors: Iterable[str], markers: str = "os^") -> None:
    """One for each column, with a marker of its own for those who cannot tell the colours apart."""
    for name, color, marker in zip(table, colors, markers, strict=True):
        axes.plot(table[name], color=color, marker=marker, label=name, clip_on=False)


def tiles(axes: Axes, kinds: np.ndarray, colors: list, **style: Any) -> None:
    """A grid of choices, row by column, counted from 1. `kinds` are positions in `colors`."""
    rows, columns = (np.arange(size + 1) + 0.5 for size in kinds.shape)
    shades: dict[str, Any] = {"cmap": ListedColormap(colors), "vmin": 0, "vmax": len(colors) - 1}
    axes.pcolormesh(columns, rows, kinds, edgecolor="white", **shades, **style)
    axes.set_ylim(rows[-1], rows[0])


class Bars(PathPatch):
    """Any number of bars as one artist, which redraws far faster than `Axes.bar`."""

    def __init__(self, axes: Axes, color: str, horizontal: bool = False, **style: Any) -> None:
        super().__init__(Path(np.empty((0, 2))), facecolor=color, linewidth=0, **style)
        self.horizontal = horizontal
        axes.add_artist(self)

    def place(
        self, centres: ArrayLike, tops: ArrayLike, width: ArrayLike = 0.8, bottoms: ArrayLike = 0
    ) -> None:
        centre, top, half, bottom = np.broadcast_arrays(centres, tops, np.divide(width, 2), bottoms)
        left, right = centre - half, centre + half
        xs, ys = [left, left, right, right], [bottom, top, top, bottom]
        corners = np.array([ys, xs] if self.horizontal else [xs, ys]).reshape(2, 4, -1).T
        self.set_path(Path.make_compound_path_from_polys(corners))

    def count(
        self, values: ArrayLike, edges: np.ndarray, out_of: float | None = None, fill: float = 0.92
    ) -> None:
        """Become a histogram. By default, its tallest bar is 1."""
        counts, width = np.histogram(values, edges)[0], edges[1] - edges[0]
        self.place(edges[1:] - width / 2, counts / max(out_of or counts.max(), 1), fill * width)


class PValueHistogram:
    """Twenty bars of p-values, with the part under alpha in colour and a line where flat lies."""

    def __init__(self, axes: Axes, top: float, xlabel: str = "p-value") -> None:
        self.bars, self.significant = Bars(axes, NEUTRAL), Bars(axes, MISLEADING)
        self.flat = axes.axhline(0.05, **DASHED)
        of_shares(axes, xlim=(0, 1), ylim=(0, top), xlabel=xlabel, ylabel="Share of p-values")
        self.artists = [self.bars, self.significant, self.flat]

    def place(self, p_values: np.ndarray, alpha: float) -> None:
        edges, p_values = np.linspace(0, 1, 21), p_values[~np.isnan(p_values)]
        self.bars.count(p_values, edges, len(p_values))
        self.significant.count(p_values[p_values < alpha], edges, len(p_values))
