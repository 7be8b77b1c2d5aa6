"""What the plugin adds to `opt -O3`, and its passes beside the stock passes that do their job."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from bench import compilers, counts, timing
from bench.cache import OUTPUT, StepError
from bench.corpus import Unit, llvm
from bench.counts import Run
from bench.tables import Report, markdown, number, ratio

PREPARE = "always-inline,cgscc(inline,function(sroa,early-cse)),globaldce"
"""Leaves pointers in registers but not yet inferred; on AMDGPU `-O3` would infer them."""


@dataclass(frozen=True)
class Duel:
    """Our passes, stock LLVM's, and the most that ours may take of its time."""

    ours: str
    theirs: str
    target: float


DUELS = {
    "infer": Duel("function(spacefold-infer)", "function(infer-address-spaces)", 1.0),
    "attributor": Duel("spacefold-propagate,spacefold-forward", "attributor", 0.1),
}


@dataclass(frozen=True)
class Overhead:
    """Pairs of figures: stock, then with the plugin."""

    unit: Unit
    work: tuple[float, float]
    peak_mib: tuple[float, float]
    nothing_to_find: bool


def overhead(run: Run, units: Sequence[Unit], repeats: int, by_instructions: bool) -> Report:
    measured, failures = [], []
    for unit in tqdm(units, disable=None):
        commands = [compilers.o3_arguments(unit, plugin) for plugin in (None, run.plugin)]
        try:
            stock, ours = timing.alternate(run.cache, commands, repeats, enough=math.inf)
            work = (stock.cpu_seconds, ours.cpu_seconds)
            if by_instructions:
                first, second = (timing.instructions(run.cache, each) for each in commands)
                work = (first, second)
        except StepError as error:
            failures.append(f"{unit.name}: {error}")
            continue
        if not ours.deterministic:
            failures.append(f"{unit.name}: the plugin's output differs from run to run")
        peak = (stock.peak_kib / 1024, ours.peak_kib / 1024)
        generic = counts.measure(run, unit, "stock").generic
        measured.append(Overhead(unit, work, peak, nothing_to_find=generic == 0))
    return Report(*overhead_tables(measured, by_instructions), failures)


def overhead_tables(measured: Sequence[Overhead], by_instructions: bool) -> tuple[str, str]:
    """With a row for each unit, and with the sums alone."""

    def row(title: str, some: Sequence[Overhead]) -> list[str]:
        work = [sum(each.work[side] for each in some) for side in (0, 1)]
        peak = [sum(each.peak_mib[side] for each in some) / len(some) for side in (0, 1)]
        cells = [title, number(work[0], 2), number(work[1], 2), ratio(work[1], work[0])]
        return [*cells, number(peak[0]), number(peak[1]), ratio(peak[1], peak[0])]

    sets: dict[str, Callable[[Overhead], bool]] = {
        "All units": lambda each: not each.unit.held_out,
        "Those with no generic access": lambda e: e.nothing_to_find and not e.unit.held_out,
        "Held-out units": lambda each: each.unit.held_out,
    }
    rows = [row(each.unit.name, [each]) for each in measured]
    sums = []
    for title, belongs in sets.items():
        if some := [each for each in measured if belongs(each)]:
            sums.append(row(f"**{title}** ({len(some)})", some))
    work = "M instructions" if by_instructions else "CPU s"
    headers = ["Unit", f"Stock {work}", "Spacefold", "Ratio", "Stock MiB", "Spacefold", "Ratio"]
    return markdown(headers, rows + sums), markdown(headers, sums)


def duel(
    run: Run, units: Sequence[Unit], match: Duel, repeats: int
) -> tuple[dict[str, tuple[float, float]], list[str]]:
    """Each unit's seconds, theirs and then ours, and the failures.

    Both sides load the plugin, so that only the pipeline differs.
    """
    load = run.plugin.load if run.plugin else []
    seconds: dict[str, tuple[float, float]] = {}
    failures = []
    for unit in tqdm(units, disable=None):
        cpu = f"-mcpu={unit.cpu}"
        try:
            prepare: list[str | Path] = [cpu, f"-passes={PREPARE}", unit.bitcode, "-o", OUTPUT]
            bitcode = run.cache.run(llvm("opt"), prepare).output
            commands = [
                [*load, cpu, *timing.only_passes(pipeline, bitcode)]
                for pipeline in (match.ours, match.theirs)
            ]
            ours, theirs = timing.alternate(run.cache, commands, repeats)
        except StepError as error:
            failures.append(f"{unit.name}: {error}")
            continue
        seconds[unit.name] = (theirs.pass_seconds, ours.pass_seconds)
    return seconds, failures


def duels(run: Run, units: Sequence[Unit], matches: Sequence[Duel], repeats: int) -> Report:
    def cells(theirs: float, ours: float) -> list[str]:
        return [number(1000 * theirs, 1), number(1000 * ours, 1), ratio(ours, theirs)]

    details, sums, failures = [], [], []
    for match in matches:
        seconds, failed = duel(run, units, match, repeats)
        failures += failed
        names = [f"`{match.theirs}`", f"`{match.ours}`"]
        rows = [[name, *cells(*pair)] for name, pair in seconds.items()]
        details.append(markdown(["Pass time, ms", *names, "Ratio"], rows))
        totals = (sum(pair[side] for pair in seconds.values()) for side in (0, 1))
        sums.append([*names, str(len(seconds)), *cells(*totals), str(match.target)])
    headers = ["Stock", "Spacefold", "Units", "Stock ms", "Spacefold ms", "Ratio", "Target"]
    summary = markdown(headers, sums, text_columns=2)
    return Report("\n\n".join([*details, summary]), summary, failures)
