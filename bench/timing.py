"""Time `opt` afresh. Timings are never cached, so both sides of a ratio see the same machine."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench.cache import Cache, StepError, digest, measure, tool_identity
from bench.corpus import UsageError, llvm

PASS_TOTAL = re.compile(r"Pass execution timing report\s+=+-+=+\s+Total Execution Time: ([\d.]+)")

ENOUGH_SECONDS = 10.0
"""The CPU time after which a command is not repeated, where a rough ratio will do."""


class Sample(NamedTuple):
    cpu_seconds: float
    peak_kib: int
    pass_seconds: float
    output_digest: str


@dataclass(frozen=True)
class Timing:
    """The least of each figure over the repeats."""

    cpu_seconds: float
    peak_kib: int
    pass_seconds: float
    """Only the passes and the analyses that they ask for; 0 without `-time-passes`."""
    deterministic: bool


def only_passes(pipeline: str, bitcode: Path) -> list[str | Path]:
    """Arguments with which `-time-passes` sees nothing but `pipeline`."""
    return [f"-passes={pipeline}", "-time-passes", "-disable-verify", "-disable-output", bitcode]


def alternate(
    cache: Cache,
    commands: Sequence[Sequence[str | Path]],
    repeats: int,
    enough: float = ENOUGH_SECONDS,
) -> list[Timing]:
    """Run `opt` with each list of arguments in turn, `repeats` times over."""
    samples: list[list[Sample]] = [[] for _ in commands]
    for _ in range(repeats):
        for arguments, taken in zip(commands, samples, strict=True):
            taken.append(sample(cache, arguments))
        if any(sum(each.cpu_seconds for each in taken) > enough for taken in samples):
            break
    timings = []
    for taken in samples:
        cpu, peak, passes, outputs = zip(*taken, strict=True)
        timings.append(Timing(min(cpu), min(peak), min(passes), len(set(outputs)) == 1))
    return timings


def sample(cache: Cache, arguments: Sequence[str | Path]) -> Sample:
    directory = Path(tempfile.mkdtemp(prefix="timing-", dir=cache.directory))
    step = measure([llvm("opt"), *arguments], directory, cache.cpu_limit)
    if step.cost.status != 0:
        raise StepError("opt", step)  # The directory stays, for the log.
    passes = 0.0
    if "-time-passes" in arguments:
        passes = float(PASS_TOTAL.findall(step.stderr.read_text(errors="replace"))[0])
    output = digest(step.output) if step.output.exists() else ""
    shutil.rmtree(directory)
    return Sample(step.cost.cpu_seconds, step.cost.peak_kib, passes, output)


def instructions(cache: Cache, arguments: Sequence[str | Path]) -> float:
    """Millions of instructions. They do not depend on the machine's load, so they are cached."""
    valgrind = shutil.which("valgrind")
    if valgrind is None:
        raise UsageError("--instructions needs valgrind")
    options = ["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=profile"]
    opt = llvm("opt")
    step = cache.run(Path(valgrind), [*options, str(opt), *arguments], salt=tool_identity(opt))
    return int(re.findall(r"summary: (\d+)", (step.directory / "profile").read_text())[0]) / 1e6
