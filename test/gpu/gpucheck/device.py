"""Every call to CuPy. They are its thin wrappers of CUDA's own functions, which compile nothing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cupy
import numpy as np
from cupy.cuda import driver, runtime

from gpucheck.job import Bytes, Fetched, Job, Launch, Region

ERRORS = (runtime.CUDARuntimeError, driver.CUDADriverError)
STREAM = 0


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: int
    memory_bytes: int
    cache_bytes: int
    threads_per_multiprocessor: int
    cuda: str
    cupy: str


def open_gpu() -> Gpu:
    """Make the first GPU's context current, as the driver's functions need."""
    runtime.setDevice(0)
    runtime.deviceSynchronize()
    properties, version = runtime.getDeviceProperties(0), runtime.driverGetVersion()
    return Gpu(
        properties["name"].decode(),
        10 * properties["major"] + properties["minor"],
        properties["totalGlobalMem"],
        properties["l2CacheSize"],
        properties["maxThreadsPerMultiProcessor"],
        f"{version // 1000}.{version % 1000 // 10}",
        cupy.__version__,
    )


def download(address: int, into: Bytes) -> Bytes:
    runtime.memcpy(into.ctypes.data, address, into.size, runtime.memcpyDeviceToHost)
    return into


def fill(address: int, region: Region, addresses: Mapping[str, int]) -> None:
    """Upload one copy, and double it on the device."""
    content = region.data.resolve(addresses)
    runtime.memcpy(address, content.ctypes.data, content.size, runtime.memcpyHostToDevice)
    done = content.size
    while done < region.size:
        more = min(done, region.size - done)
        runtime.memcpy(address + done, address, more, runtime.memcpyDeviceToDevice)
        done += more


def allocate(job: Job) -> dict[str, int]:
    """All builds share these buffers, and so see the same addresses. They last for the process."""
    return {name: runtime.malloc(region.size) for name, region in job.buffers.items()}


class Program:
    """One build of a workload, loaded and ready to run its job."""

    def __init__(
        self, job: Job, buffers: Mapping[str, int], files: Mapping[Path, Sequence[str]]
    ) -> None:
        """`files` gives the kernels of each module. The job's variables are in the first."""
        self.job = job
        modules = {file: driver.moduleLoad(str(file)) for file in files}
        homes = {kernel: modules[file] for file, kernels in files.items() for kernel in kernels}
        names = [launch.among(homes) for launch in job.launches]
        self.functions = [driver.moduleGetFunction(homes[name], name) for name in names]
        first = next(iter(modules.values()))
        variables = {name: driver.moduleGetGlobal(first, name) for name in job.variables}
        self.addresses = {**buffers, **variables}
        self.regions = {**job.buffers, **job.variables}

    def reset(self, names: Iterable[str]) -> None:
        for name in names:
            fill(self.addresses[name], self.regions[name], self.addresses)

    def launcher(self, function: int, launch: Launch) -> Callable[[], None]:
        """Lay out the arguments now, so that a timing does not include that."""
        values = [
            download(self.addresses[each.region] + each.offset, np.empty(each.size, np.uint8))
            if isinstance(each, Fetched)
            else each.resolve(self.addresses)
            for each in launch.arguments
        ]
        shape = [*(*launch.grid, 1, 1)[:3], *(*launch.block, 1, 1)[:3], launch.shared_bytes]

        def start() -> None:
            table = np.array([value.ctypes.data for value in values], np.uintp)
            driver.launchKernel(function, *shape, STREAM, table.ctypes.data, 0)

        return start

    def launches(self) -> list[tuple[int, Launch]]:
        return list(zip(self.functions, self.job.launches, strict=True))

    def run(self) -> None:
        for function, launch in self.launches():
            self.launcher(function, launch)()
        runtime.deviceSynchronize()

    def resources(self, gpu: Gpu) -> dict[str, float]:
        """Of the last kernel: any before it only prepare. Occupancy is the most that can be."""
        function, launch = self.launches()[-1]
        threads = int(np.prod(launch.block))
        blocks = driver.occupancyMaxActiveBlocksPerMultiprocessor(
            function, threads, launch.shared_bytes
        )
        warps = blocks * -(-threads // 32)
        return {
            "registers": driver.funcGetAttribute(driver.CU_FUNC_ATTRIBUTE_NUM_REGS, function),
            "stack": driver.funcGetAttribute(driver.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function),
            "occupancy": 32 * warps / gpu.threads_per_multiprocessor,
        }


class Stopwatch:
    def __init__(self, gpu: Gpu) -> None:
        self.start, self.end = runtime.eventCreate(), runtime.eventCreate()
        self.ballast_bytes = 8 * gpu.cache_bytes
        self.ballast = runtime.malloc(self.ballast_bytes)

    def milliseconds(self, program: Program) -> float:
        """Time one run. A long fill goes first: it evicts the cache, and lets Python get ahead."""
        program.reset(name for name, region in program.regions.items() if region.updated)
        launchers = [program.launcher(*each) for each in program.launches()]
        runtime.memset(self.ballast, 1, self.ballast_bytes)
        runtime.eventRecord(self.start, STREAM)
        for launcher in launchers:
            launcher()
        runtime.eventRecord(self.end, STREAM)
        runtime.eventSynchronize(self.end)
        return float(runtime.eventElapsedTime(self.start, self.end))
