"""Compile units with each compiler, and measure what comes out."""

import json
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tqdm import tqdm

from bench import assembly, compilers
from bench.assembly import Resources
from bench.cache import Cache, Cost, StepError
from bench.compilers import Plugin
from bench.corpus import Unit


@dataclass
class Result:
    """One unit under one compiler. A figure is None after a failure, or in quick mode."""

    unit: Unit
    config: str
    cost: Cost | None = None
    generic_by_function: dict[str, int] | None = None
    resources: Resources | None = None
    error: StepError | None = None
    files: dict[str, Path] = field(default_factory=dict)

    @property
    def generic(self) -> int | None:
        return None if self.generic_by_function is None else sum(self.generic_by_function.values())


@dataclass(frozen=True)
class Run:
    """What all measurements of one run share."""

    cache: Cache
    plugin: Plugin | None
    quick: bool = False
    jobs: int = 1


def emit_assembly(run: Run, result: Result) -> Path:
    """The configurations `clang` and `clang-spacefold` start from source, not from bitcode."""
    unit, config = result.unit, result.config
    plugin = run.plugin if config.endswith("spacefold") else None
    if config == "nvcc":
        step = compilers.nvcc(run.cache, unit)
        path = step.output
    elif config.startswith("clang"):
        step = compilers.clang(run.cache, unit, plugin)
        path = step.stdout
    else:
        if config == "attributor":
            step = compilers.attributor(run.cache, unit)
        elif config.startswith("link"):
            step = compilers.link(run.cache, unit, plugin)
        else:
            step = compilers.o3(run.cache, unit, plugin)
        result.files |= {"bc": step.output, "opt.log": step.stderr}
        path = compilers.llc(run.cache, unit, step.output).output
    result.cost = step.cost
    return path


def measure_nvptx(run: Run, result: Result, ptx: Path) -> None:
    unit = result.unit
    result.files["ptx"] = ptx
    code = assembly.read(ptx, [unit.kernel_pattern])
    result.generic_by_function = code.generic_by_function
    if run.quick:
        return
    from_source = "bc" not in result.files
    only = list(code.kernels) if from_source and unit.kernel_pattern != "*" else []
    step = compilers.ptxas(run.cache, unit, ptx, only)
    result.files |= {"cubin": step.output, "ptxas.log": step.stderr}
    instructions = assembly.sass_instructions(step.output)
    result.resources = assembly.ptxas_resources(step.stderr.read_text(), instructions)


def measure_amdgpu(run: Run, result: Result, path: Path) -> None:
    result.files["s"] = path
    code = assembly.read(path)
    result.generic_by_function = code.generic_by_function
    result.resources = assembly.amdgpu_resources(code)
    if not run.quick:
        result.files["o"] = compilers.amdgpu_object(run.cache, result.unit, path).output


def measure(run: Run, unit: Unit, config: str) -> Result:
    result = Result(unit, config)
    try:
        path = emit_assembly(run, result)
        (measure_nvptx if unit.target == "NVPTX" else measure_amdgpu)(run, result, path)
    except StepError as error:
        result.error = error
    return result


def measure_all(run: Run, work: Sequence[tuple[Unit, str]]) -> list[Result]:
    """Measure each pair of unit and configuration, the largest first so that jobs end together."""
    by_size = sorted(work, key=lambda pair: -pair[0].bitcode.stat().st_size)
    pool = ThreadPoolExecutor(run.jobs)
    try:
        futures = {pair: pool.submit(measure, run, *pair) for pair in by_size}
        progress = tqdm(as_completed(futures.values()), total=len(futures), disable=None)
        for future in progress:
            progress.set_postfix_str(f"{future.result().unit.name} {future.result().config}")
    finally:
        pool.shutdown(cancel_futures=True)
    return [futures[pair].result() for pair in work]


def publish(results: Sequence[Result], directory: Path) -> None:
    """Give the cached files readable names: `directory`/CONFIG/UNIT.{bc,ptx,s,json,...}."""
    for result in results:
        folder = directory / result.config
        folder.mkdir(parents=True, exist_ok=True)
        for suffix in ("bc", "opt.log", "ptx", "cubin", "ptxas.log", "s", "o"):
            link = folder / f"{result.unit.name}.{suffix}"
            if suffix not in result.files:
                link.unlink(missing_ok=True)
                continue
            fresh = folder / uuid.uuid4().hex
            fresh.symlink_to(result.files[suffix])
            fresh.replace(link)
        record = {
            "generic": result.generic,
            "generic_by_function": result.generic_by_function,
            "resources": result.resources and asdict(result.resources),
            "cost": result.cost and asdict(result.cost),
            "error": result.error and str(result.error),
        }
        (folder / f"{result.unit.name}.json").write_text(json.dumps(record, indent=1) + "\n")
