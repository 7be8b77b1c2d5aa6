"""Run two builds of one module on the same memory, compare their results, and time them."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from gpucheck.job import Bytes, Job

BATCH = 10


class Build:
    """One PTX file, loaded and ready to run a job.

    `buffers` are CuPy arrays. Both builds share them, so that both see the same addresses.
    """

    def __init__(self, cupy: Any, ptx: Path, job: Job, buffers: dict[str, Any]) -> None:
        self.cupy = cupy
        module = cupy.RawModule(path=str(ptx))
        addresses = {name: array.data.ptr for name, array in buffers.items()}
        variables = {
            name: cupy.ndarray(region.data.content.shape, np.uint8, module.get_global(name))
            for name, region in job.variables.items()
        }
        self.memory = [
            (name, arrays[name], region.data.resolve(addresses), region.compare)
            for arrays, regions in ((buffers, job.buffers), (variables, job.variables))
            for name, region in regions.items()
        ]
        self.launches = []
        for launch in job.launches:
            # CuPy passes a NumPy array of one element by value, whatever the element is.
            values = [argument.resolve(addresses) for argument in launch.arguments]
            arguments = tuple(value.view(f"V{value.size}") for value in values)
            self.launches.append((module.get_function(launch.kernel), launch, arguments))

    def launch(self) -> None:
        for kernel, launch, arguments in self.launches:
            kernel(launch.grid, launch.block, arguments, shared_mem=launch.shared_bytes)

    def results(self) -> dict[str, Bytes]:
        for _, array, initial, _ in self.memory:
            array.set(initial)
        self.launch()
        return {name: array.get() for name, array, _, compare in self.memory if compare}

    def milliseconds(self) -> float:
        """Time a batch, queued behind an untimed run so that the GPU does not wait for Python."""
        start, end = self.cupy.cuda.Event(), self.cupy.cuda.Event()
        self.launch()
        start.record()
        for _ in range(BATCH):
            self.launch()
        end.record()
        end.synchronize()
        return float(self.cupy.cuda.get_elapsed_time(start, end)) / BATCH

    def initial(self) -> dict[str, Bytes]:
        return {name: initial for name, _, initial, compare in self.memory if compare}


def load(cupy: Any, job: Job, files: Sequence[Path]) -> list[Build]:
    buffers = {
        name: cupy.empty(region.data.content.shape, np.uint8)
        for name, region in job.buffers.items()
    }
    return [Build(cupy, ptx, job, buffers) for ptx in files]


def difference(expected: dict[str, Bytes], actual: dict[str, Bytes]) -> str | None:
    for name, content in expected.items():
        wrong = np.flatnonzero(content != actual[name])
        if wrong.size:
            return f"{wrong.size} bytes of '{name}' differ, the first at offset {wrong[0]}"
    return None


def fault(stock: Build, plugin: Build) -> str | None:
    """Why the two builds are not shown to be equal, if they are not."""
    expected = stock.results()
    if difference(expected, stock.initial()) is None:
        return "the stock build writes no result, so there is nothing to compare"
    return difference(expected, plugin.results())


def time_in_alternation(builds: Sequence[Build], rounds: int) -> list[float]:
    """Median milliseconds. Every other round runs backwards, so that no build is always first."""
    times: dict[Build, list[float]] = {build: [] for build in builds}
    for index in range(rounds):
        for build in builds[:: -1 if index % 2 else 1]:
            times[build].append(build.milliseconds())
    return [median(times[build]) for build in builds]
