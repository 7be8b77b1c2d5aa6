"""Compare each kernel with its stock build: occupancy, spills, shared memory and widest launch."""

import re
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from bench import assembly, compilers
from bench.cache import StepError
from bench.counts import Result, Run
from bench.tables import Report, markdown, number

# For each further build of the NVPTX units, its processor and whether the code is relocatable.
BUILDS = {"sm_86": ("sm_86", False), "rdc": ("sm_90", True)}
MOST_WARPS = {"sm_86": 48, "sm_90": 64}
# An SM has four parts, each with so many registers. A thread gets them in eights.
PART_REGISTERS = 16384
# With more, a block cannot have 1,024 threads.
WIDEST_LAUNCH_REGISTERS = 64

BOUNDED = re.compile(r"\.entry (\S+?)\([^{;]*\.(?:maxntid|reqntid)")
LINKED = re.compile(r"properties for '([^']+)':\n.*used (\d+) registers")
SPILLS = re.compile(r"properties for (\S+)\n.* (\d+) bytes spill stores")
AMDGPU_KERNEL = re.compile(
    r"\.amdhsa_kernel (\S+).*?; NumVgprs: (\d+).*?; ScratchSize: (\d+)"
    r".*?; LDSByteSize: (\d+).*?; Occupancy: (\d+)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Kernel:
    registers: int
    warps: int
    """As far as registers decide, on NVIDIA."""
    stack: int
    spills: int
    shared: int
    is_bounded: bool
    is_plain: bool = False
    """It has no generic access, stack or call."""

    @property
    def is_small(self) -> bool:
        return self.registers <= WIDEST_LAUNCH_REGISTERS


@dataclass(frozen=True)
class Pair:
    unit: str
    stock: Kernel
    ours: Kernel

    @property
    def loses_launch(self) -> bool:
        return not self.stock.is_bounded and self.stock.is_small and not self.ours.is_small

    @property
    def loses(self) -> bool:
        stock, ours = self.stock, self.ours
        sheds_stack = stock.stack > 0 and ours.stack == 0 and ours.is_small
        return ours.spills > stock.spills or (ours.warps < stock.warps and not sheds_stack)

    @property
    def gains(self) -> bool:
        is_better = self.ours.warps > self.stock.warps or self.ours.spills < self.stock.spills
        return is_better and not self.loses


def warps(registers: int, cpu: str) -> int:
    allocated = -(-max(registers, 1) // 8) * 8
    return min(MOST_WARPS[cpu], 4 * (PART_REGISTERS // (32 * allocated)))


def read_ptxas(log: str, ptx: str, cpu: str) -> dict[str, Kernel]:
    """Each kernel's part of the log also lists its own copies of its callees."""
    bounded, kernels = set(BOUNDED.findall(ptx)), {}
    for part in log.split("Compiling entry function '")[1:]:
        name = part.partition("'")[0]
        registers = int(re.findall(r"Used (\d+) registers", part)[0])
        kernels[name] = Kernel(
            registers,
            warps(registers, cpu),
            stack=int(re.findall(r"(\d+) bytes stack frame", part)[0]),
            spills=assembly.total(r"(\d+) bytes spill stores", part),
            shared=assembly.total(r"(\d+) bytes smem", part),
            is_bounded=name in bounded,
        )
    return kernels


def link(kernels: dict[str, Kernel], logs: str, code: assembly.Code, cpu: str) -> None:
    """Give relocatable kernels the registers and spills of their callees, from both tools' logs."""
    spills = dict(SPILLS.findall(logs))
    for name, used in LINKED.findall(logs):
        total = sum(int(spills.get(it, 0)) for it in code.kernels[name]["reaches"])
        registers = int(used)
        kernels[name] = replace(
            kernels[name], registers=registers, warps=warps(registers, cpu), spills=total
        )


def read_amdgpu(text: str, code: assembly.Code) -> Iterator[tuple[str, Kernel]]:
    """The back end keeps to the largest block that a kernel allows, so each counts as bounded."""
    for name, registers, stack, shared, waves in AMDGPU_KERNEL.findall(text):
        spills = sum(code.symbols[it]["spill_bytes"] for it in code.kernels[name]["reaches"])
        yield name, Kernel(int(registers), int(waves), int(stack), spills, int(shared), True)


def kernels_of(run: Run, result: Result, build: str) -> dict[str, Kernel]:
    unit, files = result.unit, result.files
    path = files["ptx" if unit.target == "NVPTX" else "s"]
    code = assembly.read(path)
    if unit.target == "NVPTX":
        cpu, is_relocatable = BUILDS.get(build, (unit.cpu, False))
        path = compilers.llc(run.cache, unit, files["bc"], cpu).output
        step = compilers.ptxas(run.cache, unit, path, [], cpu, is_relocatable)
        log = step.stderr.read_text()
        kernels = read_ptxas(log, path.read_text(), cpu)
        if is_relocatable:
            log += compilers.nvlink(run.cache, unit, step.output).stderr.read_text()
            link(kernels, log, code, cpu)
    else:
        kernels = dict(read_amdgpu(path.read_text(), code))
    for name, kernel in kernels.items():
        counted = code.kernels[name]
        calls = sum(code.symbols[it]["instructions"] > 0 for it in counted["reaches"]) > 1
        is_plain = not (counted["generic_accesses"] or kernel.stack or calls)
        kernels[name] = replace(kernel, is_plain=is_plain)
    return kernels


def summary_row(build: str, pairs: Sequence[Pair]) -> list[str]:
    counts = (
        len(pairs),
        sum(pair.gains for pair in pairs),
        sum(pair.loses for pair in pairs),
        sum(pair.loses and pair.stock.is_plain for pair in pairs),
        sum(pair.loses_launch for pair in pairs),
        sum(pair.ours.shared > pair.stock.shared for pair in pairs),
    )
    return [build, *map(number, counts)]


def loss_rows(build: str, pairs: Sequence[Pair]) -> list[list[str]]:
    """Kernels of one unit with the same figures share a row."""
    rows = [
        (
            pair.unit,
            f"{pair.stock.registers} to {pair.ours.registers}",
            f"{pair.stock.spills:,} to {pair.ours.spills:,}",
        )
        for pair in pairs
        if pair.loses
    ]
    return [[build, *row, number(rows.count(row))] for row in dict.fromkeys(rows)]


def compare(run: Run, results: Sequence[tuple[Result, Result]], builds: Sequence[str]) -> Report:
    """`results` are those of stock LLVM and of the plugin, for each unit."""

    def pairs_of(build: str, stock: Result, ours: Result) -> list[Pair]:
        try:
            before = kernels_of(run, stock, build)
        except StepError as error:
            # Its source may have chosen instructions that this processor lacks.
            print(f"note: {stock.unit.name} is left out of {build}: {error}", file=sys.stderr)
            return []
        after = kernels_of(run, ours, build)
        return [Pair(stock.unit.name, kernel, after[name]) for name, kernel in before.items()]

    work = [(both[0].unit.cpu, *both) for both in results]
    work += [(it, *both) for it in builds for both in results if both[0].unit.target == "NVPTX"]
    by_build: dict[str, list[Pair]] = {}
    failures = []
    with ThreadPoolExecutor(run.jobs) as pool:
        for (build, stock, _), future in [(it, pool.submit(pairs_of, *it)) for it in work]:
            try:
                by_build.setdefault(build, []).extend(future.result())
            except StepError as error:
                failures.append(f"{stock.unit.name} ({build}): {error}")
    headers = ["Build", "Kernels", "Gain", "Lose", "Plain ones that lose", "Lose 1,024 threads"]
    rows = [summary_row(*it) for it in by_build.items()]
    summary = markdown([*headers, "More shared memory"], rows)
    losses = [row for it in by_build.items() for row in loss_rows(*it)]
    if losses:
        headers = ["Build", "Loses in", "Registers", "Spill bytes", "Kernels"]
        summary += "\n\n" + markdown(headers, losses, text_columns=2)
    return Report(summary, summary, failures)
