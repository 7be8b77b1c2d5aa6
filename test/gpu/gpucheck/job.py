"""What the host does with a module: fill memory, launch kernels, read results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bytes = NDArray[np.uint8]


@dataclass
class Data:
    """Bytes in which some 8-byte fields are offsets into a buffer, and must become addresses."""

    content: Bytes
    pointers: list[tuple[str, NDArray[np.int64]]] = field(default_factory=list)

    @staticmethod
    def of(value: ArrayLike) -> "Data":
        return Data(np.ascontiguousarray(value).reshape(-1).view(np.uint8))

    @staticmethod
    def addresses(*buffers: str) -> "Data":
        data = Data.of(np.zeros(len(buffers), np.uint64))
        for index, buffer in enumerate(buffers):
            data.pointing(buffer, 8 * index)
        return data

    @property
    def size(self) -> int:
        return self.content.size

    def pointing(self, buffer: str, positions: ArrayLike) -> "Data":
        self.pointers.append((buffer, np.array(positions, np.int64, ndmin=1)))
        return self

    def resolve(self, addresses: Mapping[str, int]) -> Bytes:
        content = self.content.copy() if self.pointers else self.content
        for buffer, positions in self.pointers:
            fields = positions[:, np.newaxis] + np.arange(8)
            content[fields] = (content[fields].view("<u8") + addresses[buffer]).view(np.uint8)
        return content


@dataclass(frozen=True)
class Fetched:
    """An argument that an earlier launch left in a buffer or variable."""

    region: str
    offset: int = 0
    size: int = 8


@dataclass(frozen=True)
class Region:
    """Device memory that holds `copies` of `data` in a row.

    Copies let a kernel stream gigabytes while the host makes, and has a reference for, megabytes.
    """

    data: Data
    copies: int = 1
    updated: bool = False
    """Whether a launch both reads and writes it, so that it is filled again before each timing."""

    @property
    def size(self) -> int:
        return self.data.size * self.copies


@dataclass(frozen=True)
class Launch:
    kernel: str
    """A name, or a pattern for one: compilers mangle static kernels differently."""
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: Sequence[Data | Fetched]
    shared_bytes: int = 0

    def among(self, kernels: Iterable[str]) -> str:
        found = [name for name in kernels if fnmatchcase(name, self.kernel)]
        if len(found) != 1:
            raise LookupError(f"{len(found)} kernels match '{self.kernel}'")
        return found[0]


@dataclass(frozen=True)
class Expected:
    """What each copy of a region must hold in the end. The type of `values` says how to read it."""

    values: NDArray[Any]
    tolerance: float = 0
    """The error allowed, as a share of the value's size plus the root mean square of all values.

    Zero demands the same bits.
    """
    at: NDArray[np.int64] | None = None
    """The elements that `values` is for, if the reference is too slow to give all."""


@dataclass(frozen=True)
class Job:
    buffers: Mapping[str, Region]
    launches: Sequence[Launch]
    reference: Callable[[], Mapping[str, Expected]]
    """Computes the results without any of the compilers."""
    variables: Mapping[str, Region] = field(default_factory=dict)


def from_json(description: Mapping[str, Any], results: Mapping[str, str]) -> Job:
    """Read a launch description and the simulator's results, as the checker writes them."""

    def data(fields: Mapping[str, Any]) -> Data:
        content = bytearray.fromhex(fields["bytes"])
        pointers = fields.get("pointers", [])
        for pointer in pointers:
            start = pointer["offset"]
            content[start : start + 8] = pointer["addend"].to_bytes(8, "little")
        result = Data(np.frombuffer(content, np.uint8))
        for pointer in pointers:
            result.pointing(pointer["buffer"], pointer["offset"])
        return result

    def regions(key: str) -> dict[str, Region]:
        return {each["name"]: Region(data(each["data"])) for each in description.get(key, [])}

    def reference() -> dict[str, Expected]:
        return {
            name: Expected(np.frombuffer(bytes.fromhex(text), np.uint8))
            for name, text in results.items()
        }

    launches = [
        Launch(
            each["kernel"],
            tuple(each["grid"]),
            tuple(each["block"]),
            [data(argument) for argument in each["arguments"]],
            each.get("shared_bytes", 0),
        )
        for each in description["launches"]
    ]
    return Job(regions("buffers"), launches, reference, regions("variables"))
