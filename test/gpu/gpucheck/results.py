"""The file of results, which grows by a line as each one comes, and what it adds up to."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from gpucheck import timing
from gpucheck.bundle import CONTROL, NVCC, STOCK
from gpucheck.workloads.model import Kind

FILE = "results.jsonl"


class Phase(str, Enum):
    COMPILE = "compile"
    CHECK = "check"
    TIME = "time"
    SANITIZE = "sanitize"


class Verdict(str, Enum):
    PASSED = "passed"
    FAILED = "failed"
    AS_STOCK = "wrong in stock LLVM too"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Record:
    phase: str
    workload: str
    build: str
    fault: str | None = None
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Header:
    """The first line."""

    commit: str
    date: str
    gpu: str
    driver: str
    cuda: str
    cupy: str
    code: str
    small: bool
    compilers: dict[str, str]
    kinds: dict[str, str]
    """Of each workload that was to run."""
    stock_may_fail: list[str]


@dataclass(frozen=True)
class Time:
    milliseconds: float
    spread: float
    ratio: float | None = None
    """To stock's time, if stock has one."""
    noise: float = 0
    """The control's spread."""

    @property
    def change(self) -> str | None:
        return None if self.ratio is None else timing.change(self.ratio, self.noise)


class Results:
    def __init__(self, header: Header) -> None:
        self.header = header
        self.records: dict[tuple[str, str, Phase], Record] = {}

    @staticmethod
    def read(file: Path) -> "Results":
        """A run that was killed may have left half a line, which is ignored."""
        first, *lines, _ = file.read_text().split("\n")
        results = Results(Header(**json.loads(first)))
        for line in lines:
            results.add(Record(**json.loads(line)))
        return results

    @staticmethod
    def line(content: Header | Record) -> str:
        return json.dumps(asdict(content), separators=(",", ":")) + "\n"

    def add(self, record: Record) -> None:
        self.records[record.workload, record.build, Phase(record.phase)] = record

    @property
    def plugins(self) -> list[str]:
        return [build for build in self.header.compilers if build not in (STOCK, NVCC)]

    def names(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in self.header.kinds.items() if kind in kinds]

    @property
    def judged(self) -> list[str]:
        """The workloads that the plugins have a build of."""
        return [name for name, kind in self.header.kinds.items() if kind != Kind.PROBE]

    def facts(self, workload: str, build: str, phase: Phase = Phase.CHECK) -> dict[str, Any]:
        record = self.records.get((workload, build, phase))
        return record.facts if record else {}

    def fault(self, workload: str, build: str) -> Record | None:
        records = (self.records.get((workload, build, phase)) for phase in Phase)
        return next((record for record in records if record and record.fault), None)

    def passed(self, workload: str, build: str, phase: Phase = Phase.CHECK) -> bool:
        return (workload, build, phase) in self.records and not self.fault(workload, build)

    def verdict(self, workload: str, build: str) -> Verdict:
        ours, stock = self.fault(workload, build), self.fault(workload, STOCK)
        if not ours:
            return Verdict.PASSED if self.passed(workload, build) else Verdict.NOT_RUN
        # The sanitizer may also object to a kernel's source, or refuse its launch.
        excusable = workload in self.header.stock_may_fail or ours.phase == Phase.SANITIZE
        if excusable and stock and stock.phase == ours.phase:
            return Verdict.AS_STOCK
        return Verdict.FAILED

    def tally(self, build: str, workloads: list[str]) -> Counter[Verdict]:
        return Counter(self.verdict(workload, build) for workload in workloads)

    def time(self, workload: str, build: str) -> Time | None:
        ours, stock, control = (
            self.facts(workload, each, Phase.TIME).get("milliseconds")
            for each in (build, STOCK, CONTROL)
        )
        if not ours:
            return None
        middle, spread = timing.median(ours), timing.spread(ours)
        if not (stock and control):
            return Time(middle, spread)
        ratio = middle / timing.median(stock)
        return Time(middle, spread, ratio, timing.control_spread(stock, control))

    def changes(self, build: str) -> Counter[str]:
        times = (self.time(workload, build) for workload in self.judged)
        return Counter(time.change for time in times if time and time.change)
