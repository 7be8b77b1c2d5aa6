"""The order of a run: the most telling first, checks side by side, and each timing alone."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from gpucheck.bundle import CONTROL, NVCC, STOCK, Bundle
from gpucheck.results import Phase, Record, Results
from gpucheck.supervise import Step, Supervisor
from gpucheck.workloads.model import Kind
from gpucheck.workloads.probes import IN_BOUNDS, OVERRUN, PROBES

SHARING = 20
"""How many small workloads share a process until one faults. CUDA takes a second to start."""


@dataclass(frozen=True)
class Schedule:
    bundle: Bundle
    results: Results
    supervisor: Supervisor
    processes: int
    say: Callable[[str], None]
    finished: Callable[[Phase, Sequence[str]], None]

    def compiled(self, name: str) -> list[str]:
        """The builds that there are to run. The others are reported."""
        builds = self.bundle.builds(self.bundle.workload(name), self.supervisor.order.arch)
        for build, error in builds.items():
            if error:
                self.supervisor.report(Record(Phase.COMPILE, name, build, error))
        return [build for build, error in builds.items() if not error]

    def right(self, name: str) -> list[str]:
        return [
            build for build in self.results.header.compilers if self.results.passed(name, build)
        ]

    async def side_by_side(
        self, phase: Phase, names: Sequence[str], builds: Callable[[str], list[str]], sharing: int
    ) -> None:
        places = asyncio.Semaphore(self.processes)

        async def one(group: Sequence[str]) -> None:
            async with places:
                steps = [(name, build) for name in group for build in builds(name)]
                await self.supervisor.run(phase, steps)
                self.finished(phase, group)

        groups = [names[start : start + sharing] for start in range(0, len(names), sharing)]
        tasks = [asyncio.create_task(one(group)) for group in groups]
        try:
            await asyncio.gather(*tasks)
        finally:
            # `gather` gives up at the first cancellation, when the others still have workers.
            await asyncio.gather(*tasks, return_exceptions=True)

    async def check(self, names: Sequence[str], sharing: int = 1) -> None:
        await self.side_by_side(Phase.CHECK, names, self.compiled, sharing)

    async def time(self, names: Sequence[str]) -> None:
        for name in names:
            builds = self.right(name)
            builds += [CONTROL] if STOCK in builds else []
            steps: list[Step] = [(name, build) for build in builds]
            await self.supervisor.run(Phase.TIME, steps)
            self.finished(Phase.TIME, [name])

    async def sanitizer_works(self) -> bool:
        canaries = [(IN_BOUNDS.name, STOCK), (OVERRUN.name, STOCK)]
        await self.supervisor.run(Phase.SANITIZE, canaries)
        accepted, reported = (self.results.passed(*step, Phase.SANITIZE) for step in canaries)
        return accepted and not reported

    async def sanitize(self, names: Sequence[str]) -> None:
        def builds(name: str) -> list[str]:
            return [build for build in self.right(name) if build != NVCC]

        if self.supervisor.sanitizer is None:
            self.say("skipped: compute-sanitizer is not installed")
        elif not await self.sanitizer_works():
            self.say("skipped: compute-sanitizer does not tell an overrun from a valid read here")
        else:
            await self.side_by_side(Phase.SANITIZE, names, builds, SHARING)

    async def run(self) -> None:
        names = self.results.names
        probes = [name for name in names(Kind.PROBE) if name in PROBES]
        timed, generated = names(Kind.CORPUS, Kind.OWN), names(Kind.GENERATED)
        stages: list[tuple[str, Callable[[list[str]], Awaitable[None]], list[str]]] = [
            ("Cases and probes", self.check, names(Kind.CASE) + probes),
            ("Results of the timed workloads", self.check, timed),
            ("Generated programs", lambda each: self.check(each, SHARING), generated),
            ("Timings", self.time, timed),
            ("Under compute-sanitizer", self.sanitize, self.results.judged),
        ]
        for title, stage, members in stages:
            if members:
                self.say(f"== {title} ({len(members)})")
                await stage(members)
