"""Ask `spacefold count` about PTX and AMDGPU assembly, and read cubins and the log of `ptxas -v`.

Only code that a kernel can reach counts: an exported helper that every kernel inlined never runs.
"""

import json
import re
import struct
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from bench.corpus import ROOT, UsageError

COMMAND = ROOT / "target" / "release" / "spacefold"

SASS_INSTRUCTION = struct.Struct("<H14x")  # From sm_70 on: 16 bytes, the opcode in the low 12 bits.
SASS_NOP = 0x918


@dataclass(frozen=True)
class Resources:
    """Sums over a unit's kernels."""

    stack_bytes: int
    spill_bytes: int
    registers: int
    instructions: int


@dataclass(frozen=True)
class Code:
    """The figures of some kernels, and of every function and variable that they reach."""

    kernels: Mapping[str, Mapping[str, Any]]
    symbols: Mapping[str, Mapping[str, int]]

    @property
    def generic_by_function(self) -> dict[str, int]:
        """For each function that has any, its generic accesses."""
        counts = {name: symbol["generic_accesses"] for name, symbol in self.symbols.items()}
        return {name: count for name, count in counts.items() if count}


def command() -> Path:
    if not COMMAND.is_file():
        raise UsageError(f"no command at {COMMAND}: run 'cargo build --release'")
    return COMMAND


def read(path: Path, patterns: Sequence[str] = ("*",)) -> Code:
    """The code of the kernels whose names match a pattern."""
    done = subprocess.run([command(), "count", path], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise UsageError(f"{COMMAND} cannot count {path}: {done.stderr.strip()}")
    module = json.loads(done.stdout)
    kernels = {
        name: kernel
        for name, kernel in module["kernels"].items()
        if any(fnmatchcase(name, pattern) for pattern in patterns)
    }
    reached = (name for kernel in kernels.values() for name in kernel["reaches"])
    return Code(kernels, {name: module["symbols"][name] for name in reached})


def amdgpu_resources(code: Code) -> Resources:
    """A kernel's stack and registers already include what its callees need."""
    return Resources(
        stack_bytes=sum(kernel["stack_bytes"] for kernel in code.kernels.values()),
        spill_bytes=sum(symbol["spill_bytes"] for symbol in code.symbols.values()),
        registers=sum(kernel["registers"] for kernel in code.kernels.values()),
        instructions=sum(symbol["instructions"] for symbol in code.symbols.values()),
    )


def sass_instructions(cubin: Path) -> int:
    """`ptxas` gives each kernel a section that holds its callees too, and pads it with NOPs."""
    with cubin.open("rb") as file:
        return sum(
            word & 0xFFF != SASS_NOP
            for section in ELFFile(file).iter_sections()
            if section.name.startswith(".text.")
            for (word,) in SASS_INSTRUCTION.iter_unpack(section.data())
        )


def total(pattern: str, text: str) -> int:
    return sum(int(number) for number in re.findall(pattern, text))


def ptxas_resources(log: str, instructions: int) -> Resources:
    stack = 0
    for kernel in log.split("Compiling entry function")[1:]:
        # With recursion there is no cumulative size, and only the kernel's own frame is known.
        stack += total(r"(\d+) bytes cumulative stack size", kernel) or int(
            re.findall(r"(\d+) bytes stack frame", kernel)[0]
        )
    return Resources(
        stack_bytes=stack,
        spill_bytes=total(r"(\d+) bytes spill stores", log),
        registers=total(r"Used (\d+) registers", log),
        instructions=instructions,
    )
