"""What a learner waits for: a key press in real JupyterLab, and a lesson from top to bottom."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import nbformat
from playwright.sync_api import Locator, expect

from helpers.views.explorer import Explorer
from tools.benchmark.timing import header, row, seconds, shown
from tools.explorers import all_explorers, corners, uncached
from tools.lab import NOTEBOOKS, Lab, serve, start_lab

BARE_INTERACT = """
import matplotlib.pyplot as plt, numpy as np
from ipywidgets import interact
heights = np.random.default_rng(1).random(20)

@interact(shift=(0, 10))
def redraw(shift=5):
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6))
    left.bar(range(20), np.roll(heights, shift))
    right.plot(np.roll(heights, shift))
    plt.show()
"""
EXPLORE = """
from helpers import explore

def picture(axes, shift=5):
    axes.bar(range(20), np.roll(heights, shift))

explore(picture, shift=(0, 10))
"""
# From the key going down to the load event of the first picture that belongs to it, on the page's
# own clock. An explorer may still be sending pictures for the press before.
STOPWATCH = """cell => {
    cell.addEventListener("keydown", () => { window.pressed = performance.now() }, true);
    cell.addEventListener("load", async () => {
        const waited = performance.now() - window.pressed;
        await new Promise(requestAnimationFrame);  // its stamp follows the picture
        if (!cell.querySelector("[data-stale=true]")) window.arrived?.(waited);
    }, true);
}"""


def key_to_picture(lab: Lab, cell: Locator, presses: int) -> float:
    """The median wait, with the first slider whose steps change the picture."""
    cell.evaluate(STOPWATCH)
    for handle in cell.get_by_role("slider").all():
        at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
        keys = ["ArrowLeft", "ArrowRight"][:: 1 if at_end else -1]
        handle.focus()
        if all([_press(lab, key) for key in keys]):  # noqa: C419 (both presses must happen)
            waited = median(_press(lab, keys[press % 2]) for press in range(presses))
            expect(cell).not_to_contain_text("so far")  # or its work would slow the next one
            lab.page.wait_for_timeout(700)
            return waited
    raise RuntimeError(f"No slider changes the picture in: {cell.inner_text()}")


def _press(lab: Lab, key: str) -> float:
    """Seconds to the new picture, or 0 if none comes."""
    lab.page.evaluate(
        """() => { window.waited = new Promise(arrived => {
            window.arrived = arrived; setTimeout(() => arrived(0), 3000) }) }"""
    )
    lab.page.keyboard.press(key)
    waited = lab.page.evaluate("window.waited") / 1000
    lab.page.wait_for_timeout(80)
    return waited


def book_key_to_picture(lab: Lab) -> float:
    """On loopback, and each time to a frame that the browser has not yet seen."""
    with tempfile.TemporaryDirectory() as site, serve(Path(site)) as address:
        command = [sys.executable, "-m", "tools.book", site, "--only", "PValues"]
        subprocess.run(command, check=True, capture_output=True)
        lab.page = lab.browser.new_page()
        lab.page.goto(f"{address}/notebooks/01_p_values_under_the_null.html")
        lab.page.get_by_role("button", name="Unfold the whole lesson").click()
        lab.page.locator(".tag_explorer-PValues").evaluate(STOPWATCH)
        lab.page.get_by_label("Correlation of x and y").focus()
        lab.page.wait_for_timeout(700)
        return median(_press(lab, "ArrowRight") for _ in range(25))


def slowest_corner(kind: type[Explorer]) -> dict[str, object]:
    explorer = uncached(kind)()

    def first_picture(corner: dict[str, object]) -> None:
        explorer._move(corner)
        next(explorer._work(gradually=True), None)

    return max(corners(kind), key=lambda corner: seconds(partial(first_picture, corner), 0.02))


def explorers() -> None:
    live = all_explorers()
    sources = [f"import sys; sys.path.append({str(NOTEBOOKS.parent)!r})", BARE_INTERACT, EXPLORE]
    for kind in live:
        made = (
            "from tools.explorers import uncached\n"
            f"from {kind.__module__} import {kind.__name__}\nuncached({kind.__name__})"
        )
        sources += [f"{made}()", f"{made}(**{slowest_corner(kind)!r})"]
    with tempfile.TemporaryDirectory() as folder:
        notebook = nbformat.read(next(NOTEBOOKS.glob("00*.ipynb")), as_version=4)
        notebook.cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(notebook, Path(folder) / "race.ipynb")
        with start_lab(Path(folder)) as lab:
            lab.open("race.ipynb")
            lab.run_all()
            bare, own, *ours = (
                key_to_picture(lab, cell, 10 if index > 1 and index % 2 else 30)
                for index, cell in enumerate(lab.explorers())
            )
            in_book = book_key_to_picture(lab)
    header("Explorer", "At its defaults", "Times as fast", "At its slowest corner")
    row("bare `interact`", shown(bare), "", "")
    row("`explore`, one panel", shown(own), f"{bare / own:.1f}", "")
    row("`PValues`, in the book", shown(in_book), f"{bare / in_book:.1f}", "")
    for kind, usual, worst in zip(live, ours[::2], ours[1::2], strict=True):
        row(f"`{kind.__name__}`", shown(usual), f"{bare / usual:.1f}", shown(worst))


ONE_LESSON = """
import os, sys, time, nbclient, nbformat
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
notebook = nbformat.read(sys.argv[1], 4)
peak = "import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
notebook.cells.append(nbformat.v4.new_code_cell(peak))
started = time.perf_counter()
nbclient.execute(notebook)
print(time.perf_counter() - started, notebook.cells[-1].outputs[0].text)
"""


def lessons() -> None:
    header("Lesson", "On one core, kernel start included", "Kernel's peak memory")
    for path in sorted(NOTEBOOKS.glob("[0-9]*.ipynb")):
        command = [sys.executable, "-c", ONE_LESSON, path]
        took, kilobytes = subprocess.run(command, check=True, capture_output=True).stdout.split()
        row(path.stem, f"{float(took):.1f} s", f"{int(kilobytes) * 1024 / 1e6:.0f} MB")
