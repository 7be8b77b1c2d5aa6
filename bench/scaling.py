"""Measure each pass on one size of a shape, and on ten times that."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from tqdm import tqdm

from bench import timing
from bench.cache import OUTPUT, Cache, StepError
from bench.corpus import llvm
from bench.counts import Run
from bench.shapes import SHAPES, TARGETS, Shape, Target
from bench.tables import Report, markdown, number, ratio

FACTOR = 10
IDLE = "no-op-module"
CONTROL = "verify"
"""A stock pass that looks at each instruction once, to show what the machine's caches add."""

TINY = 10
"""A size at which a pass uses no memory but the pages of its own code."""

LEAST_MS = 1.0
LEAST_MIB = 1.0
"""Smaller figures are noise, and get no ratio."""

TIME_RATIO, MEMORY_RATIO = 5, 8
"""Columns of the full table."""


def build(cache: Cache, shape: Shape, target: Target, size: int) -> Path:
    text = cache.keep(shape.module(target, size).encode(), "ll")
    return cache.run(llvm("opt"), [f"-mcpu={target.cpu}", text, "-o", OUTPUT]).output


def arguments(run: Run, pipeline: str, bitcode: Path) -> list[str | Path]:
    return [*(run.plugin.load if run.plugin else []), *timing.only_passes(pipeline, bitcode)]


def balanced(
    small: Callable[[], float], large: Callable[[], float], rounds: int
) -> tuple[float, float]:
    """The mean of each, over equal work at the same times.

    The best of several runs would favour the short one, which more often fits into a quiet moment.
    """
    smalls, larges = [], []
    for _ in range(rounds):
        smalls += [small() for _ in range(FACTOR // 2)]
        larges.append(large())
        smalls += [small() for _ in range(FACTOR // 2)]
    return fmean(smalls), fmean(larges)


def milliseconds(run: Run, pipeline: str, bitcode: Path) -> float:
    return 1000 * timing.sample(run.cache, arguments(run, pipeline, bitcode)).pass_seconds


def own_instructions(run: Run, pipeline: str, bitcode: Path) -> float:
    busy, idle = (
        timing.instructions(run.cache, arguments(run, each, bitcode)) for each in (pipeline, IDLE)
    )
    return busy - idle


def own_mib(run: Run, pipeline: str, bitcode: Path) -> float:
    """By how much the pass raises the peak of just reading the IR."""
    busy, idle = (
        timing.sample(run.cache, arguments(run, each, bitcode)).peak_kib
        for each in (pipeline, IDLE)
    )
    return (busy - idle) / 1024


def growth(small: float, large: float, least: float) -> list[str]:
    small, large = max(small, 0), max(large, 0)
    return [number(small, 1), number(large, 1), ratio(large, small, 1) if small >= least else ""]


def worst_ratios(rows: Sequence[Sequence[str]]) -> str:
    """The highest ratios of each pass in the full table, with their shapes."""

    def worst(pipeline: str, column: int) -> str:
        known = [row for row in rows if row[1] == pipeline and row[column]]
        found = max(known, key=lambda row: float(row[column].replace(",", "")), default=None)
        return f"{found[column]} ({found[0]})" if found else ""

    pipelines = dict.fromkeys(row[1] for row in rows)
    cells = [[each, worst(each, TIME_RATIO), worst(each, MEMORY_RATIO)] for each in pipelines]
    return markdown(["Worst ratio at 10x", "Time", "Memory"], cells, text_columns=3)


def scale(
    run: Run,
    shapes: Sequence[str],
    passes: Sequence[str],
    target: str,
    size: int | None,
    repeats: int,
    by_instructions: bool = False,
) -> Report:
    work = [(name, each) for name in shapes for each in passes or (*SHAPES[name].passes, CONTROL)]
    rows, failures = [], []
    for name, pipeline in tqdm(work, disable=None):
        shape = SHAPES[name]
        machine = TARGETS["amdgpu" if pipeline == "spacefold-hidden-args" else target]
        base = size or shape.size
        row = [name, f"`{pipeline}`", f"{base:,}"]
        try:
            inputs = [build(run.cache, shape, machine, it) for it in (TINY, base, FACTOR * base)]
            fixed, *mib = (own_mib(run, pipeline, each) for each in inputs)
            if by_instructions:
                small, large = (own_instructions(run, pipeline, each) for each in inputs[1:])
            else:
                first, second = (partial(milliseconds, run, pipeline, each) for each in inputs[1:])
                small, large = balanced(first, second, repeats)
        except StepError as error:
            failures.append(f"{name}, {pipeline}: {error}")
            rows.append([*row, error.summary, *[""] * 5])
            continue
        row += growth(small, large, LEAST_MS)
        rows.append(row + growth(mib[0] - fixed, mib[1] - fixed, LEAST_MIB))
    unit = "M instructions" if by_instructions else "ms"
    headers = ["Shape", "Pass", "Size", unit, "At 10x", "Ratio", "MiB", "At 10x", "Ratio"]
    return Report(markdown(headers, rows, text_columns=2), worst_ratios(rows), failures)
