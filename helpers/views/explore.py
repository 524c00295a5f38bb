"""The public `explore`. Its widgets are imported on first use, to keep `import helpers` light."""

from collections.abc import Callable
from typing import Any


def explore(function: Callable[..., object], /, **settings: Any) -> Any:
    """Put sliders over a function that draws with ordinary matplotlib.

    The function's first argument is an empty Axes. Each keyword here makes a control for the
    argument of that name: a list or range of values, or a tuple (low, high) or (low, high, step).
    A list of words makes a menu. For `n`, `p`, `rho` and `alpha`, one number gives the course's
    usual slider, starting there. Other controls start at the argument's default, if it has one.

    An argument called `rng` is given a generator, whose seed only **New data** changes. If the
    function returns text, it is shown under the picture, and its docstring is the caption.

        def sizes(axes, n, rho, rng):
            runs = simulate(World(n, 10, rho), Backward(), 500, rng=rng)
            axes.hist(runs.selected.sum(axis="columns"), bins=range(12))

        explore(sizes, n=100, rho=[0, 0.5, 0.9])
    """
    from helpers.views.function_explorer import FunctionExplorer

    return FunctionExplorer(function, settings)
