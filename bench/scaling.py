"""Measure each pass on one size of a shape, and on ten times that."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from bench import timing
from bench.cache import OUTPUT, Cache, StepError
from bench.corpus import llvm
from bench.counts import Run
from bench.shapes import SHAPES, TARGETS, Shape, Target
from bench.tables import Report, markdown, number, ratio

TINY = 10
"""A size at which a pass uses no memory but the pages of its own code."""

LEAST_MS = 1.0
LEAST_MIB = 1.0
"""Smaller figures are noise, and get no ratio."""


def build(cache: Cache, shape: Shape, target: Target, size: int) -> Path:
    text = cache.keep(shape.module(target, size).encode(), "ll")
    return cache.run(llvm("opt"), [f"-mcpu={target.cpu}", text, "-o", OUTPUT]).output


def own_cost(
    run: Run, pipeline: str, bitcode: Path, repeats: int, by_instructions: bool
) -> tuple[float, float]:
    """The pass's work, and the MiB by which it raises the peak of just reading the IR."""
    load = run.plugin.load if run.plugin else []
    commands = [[*load, *timing.only_passes(each, bitcode)] for each in (pipeline, "no-op-module")]
    busy, idle = timing.alternate(run.cache, commands, repeats)
    work = 1000 * busy.pass_seconds
    if by_instructions:
        with_pass, without = (timing.instructions(run.cache, each) for each in commands)
        work = with_pass - without
    return work, (busy.peak_kib - idle.peak_kib) / 1024


def growth(small: float, large: float, least: float) -> list[str]:
    small, large = max(small, 0), max(large, 0)
    return [number(small, 1), number(large, 1), ratio(large, small, 1) if small >= least else ""]


def scale(
    run: Run,
    shapes: Sequence[str],
    passes: Sequence[str],
    target: str,
    size: int | None,
    repeats: int,
    by_instructions: bool = False,
) -> Report:
    work = [(name, pipeline) for name in shapes for pipeline in passes or SHAPES[name].passes]
    rows, failures = [], []
    for name, pipeline in tqdm(work, disable=None):
        shape = SHAPES[name]
        machine = TARGETS["amdgpu" if pipeline == "spacefold-hidden-args" else target]
        base = size or shape.size
        row = [name, f"`{pipeline}`", f"{base:,}"]
        try:
            (_, fixed), small, large = (
                own_cost(
                    run, pipeline, build(run.cache, shape, machine, each), repeats, by_instructions
                )
                for each in (TINY, base, 10 * base)
            )
        except StepError as error:
            failures.append(f"{name}, {pipeline}: {error}")
            rows.append([*row, error.summary, *[""] * 5])
            continue
        row += growth(small[0], large[0], LEAST_MS)
        rows.append(row + growth(small[1] - fixed, large[1] - fixed, LEAST_MIB))
    unit = "M instructions" if by_instructions else "ms"
    headers = ["Shape", "Pass", "Size", unit, "At 10x", "Ratio", "MiB", "At 10x", "Ratio"]
    return Report(markdown(headers, rows, text_columns=2), failures)
