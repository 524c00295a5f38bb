"""Clocks, and the tables that the benchmark prints."""

import time
import tracemalloc
from collections.abc import Callable


def seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The least CPU time of up to 200 calls, within roughly `budget` seconds."""
    times: list[float] = []
    while len(times) < 200 and sum(times) < budget:
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that Python and NumPy hold at once during the call, beyond what they held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def shown(duration: float) -> str:
    unit, size = next((u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 0)) if duration >= s)
    return f"{float(f'{duration / (size or 1e-6):.3g}'):g} {unit}"


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def race(work: str, rival: str, theirs: float, ours: float) -> None:
    ratio = theirs / ours
    times = (
        f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}" if ratio >= 1 else f"1/{1 / ratio:.2g}"
    )
    row(work, rival, shown(theirs), shown(ours), times)


def race_header() -> None:
    header("Work", "Against", "Theirs", "Ours", "Times as fast")
