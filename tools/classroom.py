"""A class on one machine: many kernels at once, each running a lesson and then moving sliders.

    uv run python -m tools.classroom --learners 30

Sliders are moved by the messages that a browser sends. The times leave out the Jupyter server, the
network and the browser, and the memory leaves out the server. It needs Linux.
"""

import argparse
import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import numpy as np
import pandas as pd
import psutil
from jupyter_client import AsyncKernelManager

from helpers.editions import lessons

Message = dict[str, Any]


@dataclass
class Controls:
    """One explorer's widgets, by the ids that its kernel gave them."""

    sliders: dict[str, dict[str, Any]] = field(default_factory=dict)
    picture: str | None = None


class Learner:
    def __init__(self, number: int, lesson: Path, folder: str) -> None:
        self.lesson, self.folder, self.rng = lesson, folder, np.random.default_rng(number)
        self.manager = AsyncKernelManager(transport="ipc", ip=f"{folder}/kernel-{number}")
        self.explorers: list[Controls] = []
        self.measures: list[tuple[str, float]] = []
        self.failure: str | None = None

    async def run_lesson(self) -> None:
        started = time.perf_counter()
        await self.manager.start_kernel(cwd=self.folder)
        self.client = self.manager.client()
        self.client.start_channels(hb=False)
        await self.client.wait_for_ready()
        for cell in nbformat.read(self.lesson, as_version=4).cells:
            if cell.cell_type == "code":
                self._note_explorers(await self._replies(self.client.execute(cell.source)))
        self.measures.append(("start and run the lesson, s", time.perf_counter() - started))

    async def explore(self, moves: int, pause: float) -> None:
        for _ in range(moves if self.explorers else 0):  # the audit's lesson has no slider
            await asyncio.sleep(self.rng.uniform(0, 2 * pause))
            explorer = self.rng.choice(self.explorers)
            slider = str(self.rng.choice(list(explorer.sliders)))
            state = explorer.sliders[slider]
            steps = (state["index"] - 1, state["index"] + 1)
            positions = range(len(state["_options_labels"]))
            state["index"] = int(self.rng.choice([step for step in steps if step in positions]))
            started = time.perf_counter()
            replies = await self._send(slider, method="update", state={"index": state["index"]})
            # An impossible setting, or one that leaves the picture as it was, sends no picture.
            if any(reply["content"].get("comm_id") == explorer.picture for reply in replies):
                waited = 1000 * (time.perf_counter() - started)
                self.measures.append(("slider to first picture, ms", waited))

    def weigh(self) -> None:
        process = psutil.Process(self.manager.provisioner.pid)
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) * 1024
        self.measures.append(("peak resident memory, MB", peak / 1e6))
        self.measures.append(("memory at the end (PSS), MB", process.memory_full_info().pss / 1e6))

    async def leave(self) -> None:
        if hasattr(self, "client"):
            self.client.stop_channels()
        if self.manager.has_kernel:
            await self.manager.shutdown_kernel(now=True)

    async def _send(self, widget: str, **data: Any) -> list[Message]:
        message = self.client.session.msg("comm_msg", {"comm_id": widget, "data": data})
        self.client.shell_channel.send(message)
        return await self._replies(message["header"]["msg_id"])

    async def _replies(self, request: str) -> list[Message]:
        """All that the kernel publishes until it has finished with a request."""
        replies = []
        while True:
            reply = await self.client.get_iopub_msg()
            content = reply["content"]
            if reply["parent_header"].get("msg_id") != request:
                continue
            if reply["msg_type"] == "error":
                raise RuntimeError(f"{content['ename']}: {content['evalue']}")
            if reply["msg_type"] == "comm_msg" and "Traceback" in str(content):
                raise RuntimeError(content["data"]["state"]["value"])
            if content.get("execution_state") == "idle":
                return replies
            replies.append(reply)

    def _note_explorers(self, replies: list[Message]) -> None:
        """An explorer makes its sliders and buttons first, and its picture last."""
        controls = Controls()
        for opened in (reply["content"] for reply in replies if reply["msg_type"] == "comm_open"):
            widget, state = opened["comm_id"], opened["data"]["state"]
            if len(state.get("_options_labels", ())) > 1:
                controls.sliders[widget] = state
            elif state["_model_name"] == "ImageModel" and controls.sliders:
                controls.picture = widget
                self.explorers.append(controls)
                controls = Controls()


async def hold_class(options: argparse.Namespace) -> list[Learner]:
    deadline = asyncio.get_running_loop().time() + options.seconds

    async def attempt(learner: Learner, work: Callable[[Learner], Awaitable[None]]) -> None:
        try:
            async with asyncio.timeout_at(deadline):
                await work(learner)
        except Exception as error:
            learner.failure = f"{learner.lesson.name}: {error!r}"

    async def explore(learner: Learner) -> None:
        await learner.explore(options.moves, options.pause)
        learner.weigh()

    with TemporaryDirectory() as folder:
        learners = [
            Learner(number, options.lessons[number % len(options.lessons)], folder)
            for number in range(options.learners)
        ]
        try:
            for work in (Learner.run_lesson, explore):  # everyone at once, as in a lecture
                await asyncio.gather(*(attempt(one, work) for one in learners if not one.failure))
        finally:
            await asyncio.gather(*(learner.leave() for learner in learners))
    return learners


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lessons", nargs="*", type=Path, help="dealt out in turn (default: all)")
    parser.add_argument("--learners", type=int, default=30)
    parser.add_argument("--moves", type=int, default=30, help="slider moves by each learner")
    parser.add_argument("--pause", type=float, default=2, help="mean seconds between moves")
    parser.add_argument("--seconds", type=float, default=540, help="time limit for the whole class")
    options = parser.parse_args()
    options.lessons = options.lessons or lessons()
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")  # as binder/start does

    learners = asyncio.run(hold_class(options))
    measures = [measure for learner in learners for measure in learner.measures]
    print(f"{len(learners)} learners on {psutil.cpu_count()} cores")
    if measures:
        table = pd.DataFrame(measures, columns=["", "value"]).groupby("", sort=False)["value"]
        summary = table.describe([0.5, 0.95])[["count", "50%", "95%", "max"]]
        print(summary.round().astype(int).to_string())
    failures = [learner.failure for learner in learners if learner.failure]
    print(f"{len(failures)} failures", *failures, sep="\n")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
