"""What the host does with a module: fill memory, launch kernels, read results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
        return Data(np.frombuffer(np.asarray(value).tobytes(), np.uint8))

    @staticmethod
    def address_of(buffer: str) -> "Data":
        return Data.of(np.uint64(0)).pointing(buffer, 0)

    def pointing(self, buffer: str, positions: ArrayLike) -> "Data":
        self.pointers.append((buffer, np.array(positions, np.int64, ndmin=1)))
        return self

    def resolve(self, addresses: Mapping[str, int]) -> Bytes:
        content = self.content.copy()
        for buffer, positions in self.pointers:
            fields = positions[:, np.newaxis] + np.arange(8)
            content[fields] = (content[fields].view("<u8") + addresses[buffer]).view(np.uint8)
        return content


@dataclass(frozen=True)
class Region:
    data: Data
    compare: bool = False
    """Whether its final bytes are a result."""


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: Sequence[Data]
    shared_bytes: int = 0


@dataclass(frozen=True)
class Job:
    buffers: Mapping[str, Region]
    launches: Sequence[Launch]
    variables: Mapping[str, Region] = field(default_factory=dict)


def from_json(description: Mapping[str, Any]) -> Job:
    """Read a launch description as the checker writes it."""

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
        listed = description.get(key, [])
        return {each["name"]: Region(data(each["data"]), each["compare"]) for each in listed}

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
    return Job(regions("buffers"), launches, regions("variables"))
