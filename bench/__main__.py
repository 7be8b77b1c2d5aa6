"""Run one command of `scripts/bench`."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Sequence

from bench import (
    assembly,
    check,
    compilers,
    corpus,
    cost,
    counts,
    document,
    kernels,
    model,
    options,
    scaling,
    tables,
)
from bench.cache import Cache
from bench.compilers import Plugin
from bench.corpus import Unit, UsageError
from bench.counts import Result, Run
from bench.tables import Grid, Report


def prepare(args: Namespace) -> Run:
    """Check everything that can be checked before the slow part starts."""
    for tool, package in (("time", "time"), ("prlimit", "util-linux")):
        if shutil.which(tool) is None:
            raise UsageError(f"'{tool}' is missing: install the package {package}")
    corpus.llvm("opt")
    needs_plugin = args.command != "counts" or "spacefold" in args.configs
    if needs_plugin and not args.plugin.is_file():
        raise UsageError(f"no plugin at {args.plugin}: run 'cargo build --release'")
    if args.command not in ("passes", "scaling"):
        assembly.command()
    cache = Cache(args.corpus / "cache", args.cpu_limit)
    plugin = None
    if needs_plugin:
        plugin = Plugin(cache.keep(args.plugin.read_bytes(), "so"), tuple(args.opt_arg))
    quick = args.command == "cost" or getattr(args, "quick", False)
    return Run(cache, plugin, quick, getattr(args, "jobs", 1))


def chosen_units(args: Namespace) -> list[Unit]:
    corpus.fetch(args.corpus, held_out=args.set != "main")
    return corpus.select(args.corpus, args.set, args.units, args.skip)


def compile_all(run: Run, args: Namespace, work: Sequence[tuple[Unit, str]]) -> list[Result]:
    results = counts.measure_all(run, work)
    counts.publish(results, args.results or args.corpus / "results")
    return results


def errors(results: Sequence[Result]) -> list[str]:
    return [f"{r.unit.name} ({r.config}): {r.error}" for r in results if r.error]


def run_counts(run: Run, args: Namespace) -> Report:
    units = chosen_units(args)
    work = [(u, config) for u in units for config in args.configs if compilers.applies(config, u)]
    if not work:
        raise UsageError("nvcc compiles only sm_90 units")
    results = compile_all(run, args, list(dict.fromkeys(work)))
    grid = Grid(results)
    has_peers = "spacefold" in grid.configs and len(grid.configs) > 1
    losses = [tables.losses(grid)] if has_peers else []
    details = [
        tables.by_unit(grid, it) for it in (tables.MEASURES if args.long else [tables.GENERIC])
    ]
    chart = f"![Generic accesses left by each compiler]({document.CHART.name})"
    text = "\n\n".join([tables.totals(grid), *losses, *details])
    summary = "\n\n".join([chart, tables.totals(grid, tables.STATIC), *losses])
    # A peer that fails is a result. It shows in the tables, and does not fail the run.
    for message in errors([r for r in results if r.config in ("attributor", "nvcc")]):
        print(f"note: {message}", file=sys.stderr)
    failures = errors([r for r in results if r.config in ("stock", "spacefold")])
    if args.write and not failures:
        document.draw_chart(grid, document.CHART)
    return Report(text, summary, failures)


def run_check(run: Run, args: Namespace) -> Report:
    units = chosen_units(args)
    results = compile_all(run, args, check.work(units))
    failures = errors(results) + check.regressions(results)
    verdict = f"{len(units)} units checked, {len(failures)} problems"
    return Report(
        f"{tables.by_unit(Grid(results), tables.GENERIC)}\n\n{verdict}", verdict, failures
    )


def run_kernels(run: Run, args: Namespace) -> Report:
    work = [(unit, config) for unit in chosen_units(args) for config in ("stock", "spacefold")]
    results = compile_all(run, args, work)
    if failures := errors(results):
        return Report("", "", failures)
    return kernels.compare(run, list(zip(results[::2], results[1::2], strict=True)), args.also)


def run_model(run: Run, args: Namespace) -> Report:
    results = compile_all(run, args, [(unit, "spacefold") for unit in chosen_units(args)])
    if failures := errors(results):
        return Report("", "", failures)
    return model.compare(run, results)


def run_link(run: Run, args: Namespace) -> Report:
    configs = ("spacefold", "link", "link-spacefold")
    results = compile_all(
        run, args, [(u, config) for u in chosen_units(args) for config in configs]
    )
    totals = tables.totals(Grid(results), tables.STATIC)
    return Report(totals, totals, errors(results))


def run_cost(run: Run, args: Namespace) -> Report:
    return cost.overhead(run, chosen_units(args), args.repeats, args.instructions)


def run_passes(run: Run, args: Namespace) -> Report:
    return cost.duels(run, chosen_units(args), [cost.DUELS[it] for it in args.duels], args.repeats)


def run_scaling(run: Run, args: Namespace) -> Report:
    return scaling.scale(
        run, args.shapes, args.passes, args.target, args.size, args.repeats, args.instructions
    )


COMMANDS = {
    "counts": run_counts,
    "check": run_check,
    "kernels": run_kernels,
    "model": run_model,
    "link": run_link,
    "cost": run_cost,
    "passes": run_passes,
    "scaling": run_scaling,
}


def main(arguments: Sequence[str]) -> int:
    args = options.parser().parse_args(arguments)
    args.corpus = args.corpus.resolve()
    try:
        report = COMMANDS[args.command](prepare(args), args)
        print(report.text)
        for failure in report.failures:
            print(f"FAILED {failure}", file=sys.stderr)
        if getattr(args, "write", False):
            if report.failures:
                raise UsageError(f"{document.PAGE.name} is left as it was")
            text = f"{report.summary}\n\n{document.machine()}"
            document.replace_section(document.PAGE, args.command, text)
    except (UsageError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
