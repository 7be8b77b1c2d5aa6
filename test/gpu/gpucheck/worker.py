"""The process that touches the GPU. After an error CUDA refuses all further work, so it ends."""

import hashlib
import signal
import sys
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from gpucheck import compare, device, timing
from gpucheck.bundle import CONTROL, STOCK, Bundle, stem
from gpucheck.job import Bytes, Expected
from gpucheck.protocol import Event, Order, send
from gpucheck.results import Phase, Record
from gpucheck.workloads.model import Size
from gpucheck.workloads.probes import PROBES

DOWNLOAD_BYTES = 1 << 23


class Bench:
    """One workload, with its memory."""

    def __init__(self, order: Order, bundle: Bundle, gpu: device.Gpu, name: str) -> None:
        self.order, self.bundle, self.gpu = order, bundle, gpu
        self.workload = bundle.workload(name)
        self.job = self.workload.job(Size(order.small))
        self.buffers = device.allocate(self.job)

    @cached_property
    def expected(self) -> Mapping[str, Expected]:
        return self.job.reference()

    def files(self, build: str) -> dict[Path, list[str]]:
        arch, build = self.order.arch, STOCK if build == CONTROL else build
        files = {}
        for module in self.workload.modules:
            image = self.bundle.manifest.images[stem(module, build, arch)]
            files[self.bundle.file(module, build, arch, self.order.suffix)] = image.kernels
        return files

    def load(self, build: str) -> device.Program:
        program = device.Program(self.job, self.buffers, self.files(build))
        program.reset(self.job.variables)
        return program

    def first_copy(self, program: device.Program, name: str) -> Bytes:
        size = program.regions[name].data.size
        return device.download(program.addresses[name], np.empty(size, np.uint8))

    def against_reference(self, program: device.Program, name: str, first: Bytes) -> str | None:
        expected, copies = self.expected[name], program.regions[name].copies
        if fault := compare.difference(expected, first):
            return fault
        batch = np.empty(min(max(DOWNLOAD_BYTES // first.size, 1), copies) * first.size, np.uint8)
        for start in range(1, copies, batch.size // first.size):
            address = program.addresses[name] + start * first.size
            content = device.download(address, batch[: (copies - start) * first.size])
            for index in compare.differing(first, content):
                if fault := compare.difference(expected, content.reshape(-1, first.size)[index]):
                    return f"in copy {start + index}, {fault}"
        return None

    def against_stock(self, build: str, name: str, first: Bytes) -> str | None:
        """Floats only: results that have the reference's bits have each other's."""
        expected = self.expected[name]
        if not expected.tolerance:
            return None
        kept = Path(self.order.scratch, f"{self.workload.name}.{name}.{self.order.phase.value}.npy")
        if build == STOCK:
            np.save(kept, first.view(expected.values.dtype))
        elif kept.exists():
            return compare.difference(Expected(np.load(kept), expected.tolerance), first)
        return None

    def judge(self, program: device.Program, build: str) -> tuple[str | None, dict[str, Any]]:
        if probe := PROBES.get(self.workload.name):
            holds, seen = probe.answer(self.first_copy(program, "out"))
            return None if holds else seen, {"seen": seen}
        digest = hashlib.sha256()
        for name in self.expected:
            first = self.first_copy(program, name)
            digest.update(first.data)
            if fault := self.against_reference(program, name, first):
                return f"'{name}' is wrong: {fault}", {}
            if fault := self.against_stock(build, name, first):
                return f"'{name}' is not as stock's: {fault}", {}
        return None, {"result": digest.hexdigest()[:12]} if self.workload.kind.timed else {}

    def check(self, build: str) -> Record:
        program = self.load(build)
        program.reset(self.buffers)
        send(Event.DEVICE, build=build)
        program.run()
        send(Event.HOST)
        fault, facts = self.judge(program, build)
        if self.workload.kind.timed:
            code = hashlib.sha256(b"".join(file.read_bytes() for file in self.files(build)))
            facts |= program.resources(self.gpu) | {"code": code.hexdigest()[:12]}
        return Record(self.order.phase, self.workload.name, build, fault, facts)

    def time(self, builds: list[str]) -> list[Record]:
        programs = {build: self.load(build) for build in builds}
        programs[builds[0]].reset(self.buffers)
        stopwatch = device.Stopwatch(self.gpu)

        def measure(build: str) -> float:
            send(Event.DEVICE, build=build)
            return round(stopwatch.milliseconds(programs[build]), 5)

        samples = timing.in_alternation(builds, measure, self.order.rounds)
        return [
            Record(Phase.TIME, self.workload.name, build, None, {"milliseconds": times})
            for build, times in samples.items()
        ]


def work(order: Order) -> None:
    signal.alarm(order.seconds)
    bundle, gpu = Bundle.read(Path(order.bundle)), device.open_gpu()
    for name, steps in groupby(order.steps, key=lambda step: step[0]):
        bench, builds = Bench(order, bundle, gpu, name), [build for _, build in steps]
        for record in bench.time(builds) if order.phase is Phase.TIME else map(bench.check, builds):
            send(Event.RECORD, **asdict(record))


if __name__ == "__main__":
    try:
        work(Order.decode(sys.argv[1]))
    except device.ERRORS as error:
        sys.exit(str(error))
