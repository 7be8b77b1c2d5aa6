"""What a workload is, and the helpers with which each one describes its input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePosixPath
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpucheck.job import Data, Expected, Fetched, Job, Launch, Region

T = TypeVar("T")
Random = np.random.Generator
Array = NDArray[Any]
Results = Mapping[str, Expected]
Argument = str | int | float | np.generic | Data | Fetched | None

POINTER = "<u8"
POISON = 0xA5
THREADS = 256
"""`Threads` in `kernels/device.h`."""

SINGLE = 1e-5
DOUBLE = 1e-11
"""Tolerances for results that only fused or reordered arithmetic may change."""


class Route(Enum):
    """How a module gets from its source to PTX."""

    SOURCE = "source"
    CORPUS = "corpus"
    IR = "ir"
    PASSES = "passes"
    LINK_WITH_PLUGIN = "link-with"
    LINK_WITHOUT_PLUGIN = "link-without"


@dataclass(frozen=True)
class Module:
    source: str
    """A path under `test`, a corpus unit without its processor, or a generated program."""
    route: Route = Route.SOURCE
    passes: str = ""
    """The pipeline for `opt`, on the route `PASSES`."""
    nvcc: bool = False
    """Whether nvcc can build it."""
    fused: bool = True
    """Whether a multiplication and an addition may become one operation."""
    oldest: int = 0
    """The first compute capability that it builds for."""

    @property
    def name(self) -> str:
        stem = self.source if self.route is Route.CORPUS else PurePosixPath(self.source).stem
        return f"{stem}.{self.route.value}"


class Kind(str, Enum):
    PROBE = "probe"
    CASE = "case"
    CORPUS = "corpus"
    OWN = "own"
    GENERATED = "generated"

    @property
    def timed(self) -> bool:
        return self in (Kind.CORPUS, Kind.OWN)


@dataclass(frozen=True)
class Size:
    """The full size keeps an H100 busy for a millisecond or more. The small one suits a CPU."""

    small: bool = False

    def pick(self, full: T, small: T) -> T:
        return small if self.small else full

    def grid(self, mebi: float, threads: int = THREADS) -> "Grid":
        """So many times 2**20 threads."""
        return self.pick(Grid(1 << 16, round(mebi * 16), threads), Grid(2 * threads, 2, threads))


@dataclass(frozen=True)
class Workload:
    name: str
    kind: Kind
    modules: tuple[Module, ...]
    make: Callable[[Random, Size], Job]
    stock_may_fail: bool = False
    """Stock LLVM is known to get such code wrong, so the same in our build is not the plugin's."""

    def job(self, size: Size) -> Job:
        return self.make(np.random.default_rng(0), size)


def own(folder: str, make: Callable[[Random, Size], Job], stock_may_fail: bool = False) -> Workload:
    """A timed workload whose source in `kernels` is named as its function is."""
    module = Module(str(PurePosixPath("gpu/kernels", folder, f"{make.__name__}.cu")), nvcc=True)
    return Workload(make.__name__, Kind.OWN, (module,), make, stock_may_fail)


def real(unit: str, name: str, make: Callable[[Random, Size], Job]) -> Workload:
    return Workload(name, Kind.CORPUS, (Module(unit, Route.CORPUS, nvcc=True),), make)


def struct(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


def source(value: ArrayLike, copies: int = 1) -> Region:
    return Region(Data.of(value), copies)


def updated(value: ArrayLike, copies: int = 1) -> Region:
    return Region(Data.of(value), copies, updated=True)


def output(count: int, dtype: DTypeLike = np.uint32, copies: int = 1) -> Region:
    """Poisoned, so that an element that is never written shows."""
    return source(np.full(count * np.dtype(dtype).itemsize, POISON, np.uint8), copies)


def floats(random: Random, *shape: int) -> NDArray[np.float32]:
    return random.random(shape, np.float32)


def single(values: ArrayLike, tolerance: float = SINGLE) -> Expected:
    return Expected(np.asarray(values, np.float32), tolerance)


def words(values: ArrayLike) -> Expected:
    return Expected(np.asarray(values).astype(np.uint32))


def launch(
    kernel: str,
    grid: int | tuple[int, ...],
    block: int | tuple[int, ...],
    *arguments: Argument,
    shared_bytes: int = 0,
) -> Launch:
    """A string is a buffer's address, None is null, and Python's numbers have 32 bits."""

    def data(argument: Argument) -> Data | Fetched:
        if isinstance(argument, Data | Fetched):
            return argument
        if isinstance(argument, str):
            return Data.addresses(argument)
        if isinstance(argument, np.generic):
            return Data.of(argument)
        if argument is None:
            return Data.of(np.uint64(0))
        return Data.of(np.uint32(argument) if isinstance(argument, int) else np.float32(argument))

    grid, block = ((each,) if isinstance(each, int) else each for each in (grid, block))
    return Launch(kernel, grid, block, [data(each) for each in arguments], shared_bytes)


@dataclass(frozen=True)
class Grid:
    """One thread for each item, over `copies` of the same `items`."""

    items: int
    copies: int
    threads: int

    @property
    def blocks(self) -> int:
        """Of one copy."""
        return self.items // self.threads

    def slots(self, count: int) -> tuple[int, int, int]:
        """The shape of an array that a kernel indexes with `slot(index, count)`."""
        return self.blocks, count, self.threads

    def source(self, value: ArrayLike) -> Region:
        return source(value, self.copies)

    def output(self, each: int = 1, dtype: DTypeLike = np.uint32) -> Region:
        return output(each * self.items, dtype, self.copies)

    def counters(self) -> Region:
        """One for each block."""
        return updated(np.zeros(self.blocks, np.uint32), self.copies)

    def launch(self, kernel: str, *arguments: Argument, shared_bytes: int = 0) -> list[Launch]:
        blocks = self.blocks * self.copies
        return [launch(kernel, blocks, self.threads, *arguments, shared_bytes=shared_bytes)]
