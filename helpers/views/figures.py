"""Figures that need no pyplot, and how a notebook shows them."""

from io import BytesIO
from typing import Any

import numpy as np
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from helpers.views.style import DPI, HEIGHT, WIDTH

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def new_figure(height: int = HEIGHT) -> Figure:
    figure = Figure(figsize=(WIDTH / DPI, height / DPI), dpi=DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def subplots(
    *grid: int, height: int = HEIGHT, title: str = "", **options: Any
) -> tuple[Figure, Any]:
    figure = new_figure(height)
    if title:
        figure.suptitle(title)
    return figure, figure.subplots(*grid, **options)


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


def share_with_error(hits: ArrayLike) -> str:
    """A simulated share and its Monte Carlo standard error, such as "41.1% ± 0.5%"."""
    hits = np.asarray(hits, dtype=bool)
    share = hits.mean()
    return f"{share:.1%} ± {np.sqrt(share * (1 - share) / hits.size):.1%}"
