"""Questions to the hardware. Only stock clang builds them, and their loads are assembly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gpucheck.job import Bytes, Fetched, Job, Launch
from gpucheck.workloads.model import Argument, Kind, Module, Workload, launch, output, words

OWNER, READER = (Module(f"gpu/kernels/probes/{name}.cu") for name in ("owner", "reader"))
TABLE = [11, 22, 33, 44]
"""In `owner.cu`."""


@dataclass(frozen=True)
class Probe:
    question: str
    launches: list[Launch]
    answer: Callable[[Bytes], tuple[bool, str]]
    """Yes or no, and what was seen, from the bytes of `out`."""
    relied_on: bool = False
    """Whether the plugin makes wrong code if the answer is no."""

    def job(self) -> Job:
        return Job({"out": output(8), "address": output(2)}, self.launches, dict)


def reads_table(out: Bytes) -> tuple[bool, str]:
    seen = out.view(np.uint32)[:4].tolist()
    return seen == TABLE, f"it read {seen} from a table of {TABLE}"


def same_address(out: Bytes) -> tuple[bool, str]:
    generic, in_space = out.view(np.uint64)[:2].tolist()
    return generic == in_space, f"generic {generic:#x}, global {in_space:#x}"


def aligned_window(out: Bytes) -> tuple[bool, str]:
    generic, in_space = out.view(np.uint64)[:2].tolist()
    base = (generic - in_space) % (1 << 64)
    return base % 256 == 0, f"it starts at {base:#x}"


def ordered(out: Bytes) -> tuple[bool, str]:
    _, in_space, generic_wraps, wraps = out.view(np.uint64).tolist()
    generic = "wraps" if generic_wraps else "is below"
    return not wraps, f"the array is at {in_space:#x} there; the generic pointer {generic}"


def read(kernel: str, address: Argument) -> list[Launch]:
    return [launch("publish", 1, 1, "address"), launch(kernel, 1, 4, "out", address)]


def window(space: str) -> list[Launch]:
    return [launch(f"{space}_window", 1, 1, "out", np.uint64(4))]


PROBES = {
    "constant_stored_read_as_global": Probe(
        "Does `ld.global` read a `__constant__` address that another module stored?",
        read("stored_as_global", "address"),
        reads_table,
    ),
    "constant_stored_read_as_generic": Probe(
        "Does a generic load read it?", read("stored_as_generic", "address"), reads_table
    ),
    "constant_argument_read_as_global": Probe(
        "Does `ld.global` read a `__constant__` address that is a kernel's argument?",
        read("argument_as_global", Fetched("address")),
        reads_table,
    ),
    "global_is_generic": Probe(
        "Is the generic address of global memory its global address?",
        window("global"),
        same_address,
        relied_on=True,
    ),
    **{
        f"{space}_window_aligned": Probe(
            f"Is the {space} window aligned to 256 bytes?",
            window(space),
            aligned_window,
            relied_on=True,
        )
        for space in ("shared", "local", "constant")
    },
    **{
        f"one_before_{space}": Probe(
            f"Is a {space} pointer one before the first {space} array below that array?",
            window(space),
            ordered,
        )
        for space in ("shared", "constant")
    },
}


def probe(name: str) -> Workload:
    return Workload(name, Kind.PROBE, (OWNER, READER), lambda _random, _size: PROBES[name].job())


def read_word(name: str, index: int) -> Workload:
    """Reads a word of a buffer of eight, and accepts whatever lies there."""
    buffers = {"out": output(1), "words": output(8)}
    run = launch("read_word", 1, 1, "out", "words", index)
    job = Job(buffers, [run], lambda: {"out": words([0xA5A5A5A5])} if index < 8 else {})
    return Workload(name, Kind.PROBE, (READER,), lambda _random, _size: job)


IN_BOUNDS, OVERRUN = read_word("read_in_bounds", 7), read_word("read_past_the_end", 8)
"""`compute-sanitizer` works here if it accepts the one and reports the other."""

WORKLOADS = [*map(probe, PROBES), IN_BOUNDS, OVERRUN]
