"""Figures that need no pyplot, and the marks that several lessons draw."""

from io import BytesIO
from typing import Any

import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from helpers.views.style import DPI, HEIGHT, MISLEADING, NEUTRAL, THEORY, WIDTH

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def new_figure(height: int = HEIGHT) -> Figure:
    figure = Figure(figsize=(WIDTH / DPI, height / DPI), dpi=DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def sharp_png(figure: Figure) -> bytes:
    """At double resolution, for a picture that is drawn only once."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=2 * DPI, metadata={"Software": None})
    return buffer.getvalue()


def publish(png: bytes, numbers: str, caption: str, live: Any = None) -> None:
    """Display a picture and its caption.

    `numbers` gives its key figures in a sentence. The notebook tests compare that sentence, since
    they cannot compare pictures, and the book uses it as alt text. A running notebook shows the
    widget `live` in place of the picture.
    """
    bundle = {"image/png": png, "text/plain": numbers}
    if live is not None:
        bundle[WIDGET_VIEW] = live._repr_mimebundle_()[WIDGET_VIEW]
    display(bundle, metadata={"image/png": {"width": WIDTH}}, raw=True)
    if caption:
        display({"text/markdown": f"*{caption}*", "text/plain": caption}, raw=True)


def show(figure: Figure, numbers: str, caption: str) -> None:
    publish(sharp_png(figure), numbers, caption)


def as_percent(axis: Any) -> None:
    """Label an axis of shares, such as `axes.yaxis`, in per cent."""
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def share_with_error(hits: ArrayLike) -> str:
    """A simulated share and its Monte Carlo standard error, such as "41.1% ± 0.5%"."""
    hits = np.asarray(hits, dtype=bool)
    share = hits.mean()
    return f"{share:.1%} ± {np.sqrt(share * (1 - share) / hits.size):.1%}"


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


class PValueHistogram:
    """Twenty bars of p-values, with the part under alpha in colour and a line where flat lies."""

    EDGES = np.linspace(0, 1, 21)

    def __init__(self, axes: Axes, top: float) -> None:
        self.bars, self.significant = Bars(axes, NEUTRAL), Bars(axes, MISLEADING)
        self.flat = axes.axhline(0.05, color=THEORY, linestyle="--", linewidth=1.5)
        axes.set(xlim=(0, 1), ylim=(0, top), xlabel="p-value", ylabel="Share of p-values")
        as_percent(axes.yaxis)
        self.artists = [self.bars, self.significant, self.flat]

    def place(self, p_values: ArrayLike, alpha: float) -> None:
        p_values = np.asarray(p_values, dtype=float).ravel()
        p_values = p_values[~np.isnan(p_values)]
        centres = self.EDGES[:-1] + 0.025
        for bars, shown in ((self.bars, p_values), (self.significant, p_values[p_values < alpha])):
            counts = np.histogram(shown, bins=20, range=(0, 1))[0]
            bars.place(centres, counts / max(len(p_values), 1), width=0.046)
