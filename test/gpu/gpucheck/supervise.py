"""Run steps in a worker process, and lose no more than one of them to a crash or a hang."""

import asyncio
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from gpucheck.bundle import CONTROL, STOCK
from gpucheck.protocol import Event, Order, receive
from gpucheck.results import Phase, Record

Step = tuple[str, str]
"""A workload and a build."""

HOST_SECONDS = 60
"""For starting CUDA, and for making and comparing one workload's data."""
SANITIZER_SLOWDOWN = 3
SANITIZER_STATUS = 86
SANITIZER_REPORT = re.compile(r"=+ (?!COMPUTE-SANITIZER|ERROR SUMMARY|Target application)(.+)")
EXIT_SECONDS = 10
"""A process that is stuck in the driver may outlast even SIGKILL."""


@dataclass
class Progress:
    """What a worker has said so far."""

    steps: list[Step]
    """Those that are left."""
    output: list[str]
    """Its other lines since the last step."""
    running: str | None = None

    def cause(self, status: int | None) -> str:
        if report := next(filter(None, map(SANITIZER_REPORT.match, self.output)), None):
            return report[1]
        if status is not None and status < 0:
            return f"the process died of {signal.Signals(-status).name}"
        said = [line for line in self.output if not line.startswith("=")]
        return said[-1] if said else f"the process ended with status {status}"


@dataclass(frozen=True)
class Supervisor:
    order: Order
    """What all orders have in common."""
    kernel_seconds: float
    sanitizer: str | None
    log: TextIO
    report: Callable[[Record], None]

    async def run(self, phase: Phase, steps: Sequence[Step]) -> None:
        """Report a record for each step. Those after a fault get a new process."""
        left = list(steps)
        while left:
            progress = Progress(left, [])
            if (fault := await self.attempt(phase, progress)) is None:
                return
            workload, build = progress.steps[0]
            if phase is Phase.TIME and progress.running:
                build = STOCK if progress.running == CONTROL else progress.running
            self.report(Record(phase, workload, build, fault))
            lost = {build, CONTROL} if build == STOCK else {build}
            left = [(w, b) for w, b in progress.steps if w != workload or b not in lost]

    def command(self, phase: Phase, steps: Sequence[Step]) -> list[str]:
        order = replace(self.order, phase=phase, steps=tuple(steps))
        if phase is not Phase.SANITIZE or self.sanitizer is None:
            return [sys.executable, "-m", "gpucheck.worker", order.encode()]
        options = [f"--error-exitcode={SANITIZER_STATUS}", "--print-limit=3", "--show-backtrace=no"]
        # An overrun must not land in the next buffer. CuPy raises CUDA's own errors anyway.
        options += ["--padding=256", "--report-api-errors=no"]
        worker = [sys.executable, "-m", "gpucheck.worker", replace(order, small=True).encode()]
        return [self.sanitizer, *options, *worker]

    async def attempt(self, phase: Phase, progress: Progress) -> str | None:
        """Return why the worker stopped before its last step, if it did."""
        steps = progress.steps
        path = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        process = await asyncio.create_subprocess_exec(
            *self.command(phase, steps),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path), "OPENBLAS_NUM_THREADS": "1"},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,
            limit=1 << 24,
        )
        try:
            silence = await self.follow(process, phase, progress)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(process.wait(), EXIT_SECONDS)
        if progress.steps:
            return silence or progress.cause(process.returncode)
        if process.returncode == SANITIZER_STATUS:
            # An error that did not stop its kernel. Only a process for each step says whose.
            if len(steps) == 1:
                self.report(
                    Record(phase, *steps[0], "compute-sanitizer found an error: see the log")
                )
            else:
                for step in steps:
                    await self.run(phase, [step])
        return None

    async def follow(
        self, process: asyncio.subprocess.Process, phase: Phase, progress: Progress
    ) -> str | None:
        """Read until the worker ends, or return which time limit it broke."""
        assert process.stdout is not None
        clock = asyncio.get_running_loop().time
        kernel = self.kernel_seconds * (SANITIZER_SLOWDOWN if phase is Phase.SANITIZE else 1)
        on_device, deadline = False, clock() + HOST_SECONDS
        try:
            while raw := await asyncio.wait_for(process.stdout.readline(), deadline - clock()):
                line = raw.decode(errors="replace").rstrip()
                if message := receive(line):
                    event, fields = message
                    on_device = event is Event.DEVICE
                    deadline = clock() + (kernel if on_device else HOST_SECONDS)
                    if on_device:
                        progress.running = fields["build"]
                    elif event is Event.RECORD:
                        progress.steps, progress.output = progress.steps[1:], []
                        self.report(Record(**fields))
                elif line:
                    progress.output.append(line)
                    print(phase.value, *next(iter(progress.steps), ()), line, file=self.log)
            await asyncio.wait_for(process.wait(), EXIT_SECONDS)
        except TimeoutError:
            if on_device:
                return f"it hung: the kernel did not end in {kernel:g} s"
            return f"it hung: the host's part did not end in {HOST_SECONDS} s"
        return None
