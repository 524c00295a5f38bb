"""The one cache that lessons use."""

from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def remembered(most: int) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Keep the last `most` results. A caller gets a copy, and so cannot spoil the next one's."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        cached = lru_cache(most)(function)

        @wraps(function)
        def copied(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            return deepcopy(cached(*args, **kwargs))  # type: ignore[arg-type]

        copied.cache_clear = cached.cache_clear  # type: ignore[attr-defined]
        return copied

    return decorate
