"""Find every explorer, and the extremes of its controls. For the tests and the benchmark."""

import importlib
import inspect
import pkgutil
import sys
from itertools import product
from typing import Any

from helpers.views import lessons
from helpers.views.controls import Choice
from helpers.views.explorer import Explorer


def all_explorers() -> list[type[Explorer]]:
    found = []
    for entry in pkgutil.iter_modules(lessons.__path__):
        module = importlib.import_module(f"{lessons.__name__}.{entry.name}")
        for _, kind in inspect.getmembers(module, inspect.isclass):
            own = kind.__module__ == module.__name__ and hasattr(kind, "controls")
            if own and issubclass(kind, Explorer) and not inspect.isabstract(kind):
                found.append(kind)
    return found


def corners(kind: type[Explorer]) -> list[dict[str, Any]]:
    """Every combination of the sliders' ends and the menus' options."""
    ends = [
        control.options
        if isinstance(control, Choice)
        else (control.options[0], control.options[-1])
        for control in kind.controls.values()
    ]
    return [dict(zip(kind.controls, values, strict=True)) for values in product(*ends)]


def uncached(kind: type[Explorer]) -> type[Explorer]:
    """The same explorer, but reusing nothing, so that a timing includes all its simulation."""
    module = vars(sys.modules[kind.__module__]).values()
    caches = [each for each in module if hasattr(each, "cache_clear")]

    class Uncached(kind):
        def _work(self, gradually: bool) -> Any:
            for cache in caches:
                cache.cache_clear()
            self.seed += 1
            return super()._work(gradually)

    return Uncached
