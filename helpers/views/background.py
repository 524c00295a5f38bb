"""Work that goes on between a notebook's other business, with no thread of its own."""

import asyncio
from collections.abc import Generator
from threading import RLock

PAUSE = 0.003  # seconds; long enough for the kernel to take in a waiting click


class Background:
    """Runs one generator at a time, a step to each turn of the event loop.

    A step may yield the seconds to wait before the next.

    Hold `lock` to change what the work touches: Jupyter runs cells on one thread, and may run
    widgets' callbacks on another.
    """

    def __init__(self) -> None:
        self.lock = RLock()
        self._work: Generator | None = None

    @property
    def busy(self) -> bool:
        return self._work is not None

    def start(self, work: Generator) -> None:
        """Drop any work in hand. The first step is taken now; outside a notebook, all are."""
        with self.lock:
            self._work = work
            try:
                loop = asyncio.get_running_loop()
            except RuntimeError:
                self.finish()
            else:
                self._turn(work, loop)

    def cancel(self) -> None:
        with self.lock:
            self._work = None

    def finish(self) -> None:
        with self.lock:
            while self._work is not None:
                self._step(self._work)

    def _turn(self, work: Generator, loop: asyncio.AbstractEventLoop) -> None:
        with self.lock:
            if self._work is work:
                loop.call_later(self._step(work) or PAUSE, self._turn, work, loop)

    def _step(self, work: Generator) -> float | None:
        try:
            return next(work)
        except StopIteration:
            if self._work is work:
                self._work = None
            return None
