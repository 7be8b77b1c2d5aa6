"""Write a run's tables, chart and raw data into the docs."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.corpus import ROOT, UsageError
from bench.tables import markdown
from gpucheck import chart, summary, timing
from gpucheck.bundle import STOCK
from gpucheck.results import FILE, Phase, Results, Verdict
from gpucheck.workloads.model import Kind
from gpucheck.workloads.probes import PROBES

NAME = "gpu-results"
CHECKED = {**chart.GROUPS, Kind.CASE: "Cases", Kind.GENERATED: "Generated programs"}


def text(words: str) -> str:
    """Keep Markdown from reading anything into words that are not ours."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(words.split()))


def table(headers: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    return markdown(headers, rows, text_columns) if rows else "None."


def setting(results: Results) -> str:
    header = results.header
    rows = [
        ["GPU", f"{header.gpu}, running the {header.code}s"],
        ["Driver", f"{header.driver}, for CUDA {header.cuda}, with CuPy {header.cupy}"],
        ["Commit", f"{header.commit}, run on {header.date}"],
        *([f"Build '{build}'", made] for build, made in header.compilers.items()),
    ]
    return table(["Setting", "Value"], [[text(cell) for cell in row] for row in rows], 2)


def changes(results: Results) -> str:
    kinds = (timing.FASTER, timing.NO_CHANGE, timing.SLOWER)
    rows = [
        [text(build), *(str(results.changes(build)[kind]) for kind in kinds)]
        for build in results.header.compilers
        if build != STOCK
    ]
    return table(["Workloads, against stock", *map(str.capitalize, kinds)], rows)


def verdicts(results: Results) -> str:
    rows = []
    for build in results.plugins:
        for kind, title in CHECKED.items():
            if names := results.names(kind):
                tally = results.tally(build, names)
                clean = sum(results.passed(name, build, Phase.SANITIZE) for name in names)
                rows.append([text(build), title, *(str(tally[v]) for v in Verdict), str(clean)])
    titles = [verdict.value[0].upper() + verdict.value[1:] for verdict in Verdict]
    return table(["Build", "Workloads", *titles, "Clean in `compute-sanitizer`"], rows, 2)


def faults(results: Results) -> str:
    rows = [
        [f"`{name}`", text(build), text(record.fault or "")]
        for build in results.header.compilers
        for name in results.judged
        if (record := results.fault(name, build))
    ]
    return table(["Workload", "Build", "Fault"], rows, 3)


def probes(results: Results) -> str:
    rows = [
        [probe.question, "Yes" if found[0] else "No", text(found[1])]
        for name, probe in PROBES.items()
        if (found := summary.answer(results, name))
    ]
    return table(["Question", "Answer", "Seen"], rows, 3)


def timings(results: Results, name: str) -> Iterator[list[str]]:
    stock = results.facts(name, STOCK)
    for build in results.header.compilers:
        time, facts = results.time(name, build), results.facts(name, build)
        if time is None:
            yield [text(build), "faulty" if results.fault(name, build) else "not run", *[""] * 5]
            continue
        if build == STOCK:
            change, ratio = f"control ±{time.noise:.1%}", ""
        else:
            change, ratio = time.change or "", f"{time.ratio:.3f}" if time.ratio else ""
            change += ", same code" if facts["code"] == stock.get("code") else ""
        yield [
            *(text(build), change, ratio, f"{time.milliseconds:.3f} ±{time.spread:.1%}"),
            *(str(facts["registers"]), str(facts["stack"]), f"{facts['occupancy']:.0%}"),
        ]


def times(results: Results, kind: Kind) -> str:
    rows = [
        ["" if index else f"`{name}`", *row]
        for name in results.names(kind)
        for index, row in enumerate(timings(results, name))
    ]
    headers = ["Workload", "Build", "Change", "Ratio", "Milliseconds"]
    return table([*headers, "Registers", "Stack bytes", "Occupancy"], rows, 3)


def page(results: Results) -> str:
    parts = [
        "# Results on a GPU",
        f"`scripts/gpu-check publish` wrote this page from [one run's data]({NAME}.jsonl).\n"
        "[Checking on a GPU](gpu-check.md) describes the workloads, the method and the commands.",
        setting(results),
        "## Speed",
        "A ratio is a build's median time over stock's. One within the control's spread is no "
        "change.\nOur own kernels each isolate one pattern, so only the real ones say what a "
        "program may gain.",
        changes(results),
        f"![Each build's time against stock clang's]({NAME}.svg)",
        *(f"### {title}\n\n{times(results, kind)}" for kind, title in chart.GROUPS.items()),
        "## Correctness",
        verdicts(results),
        "### Faults",
        faults(results),
        "## Probes",
        probes(results),
    ]
    return "\n\n".join(parts) + "\n"


def read(given: Path) -> Results:
    file = given / FILE if given.is_dir() else given
    try:
        results = Results.read(file)
    except (ValueError, TypeError) as error:
        raise UsageError(f"{file} is not the results of a run: {error}") from error
    if results.header.small or not results.header.cupy[:1].isdigit():
        raise UsageError(f"{file} is not from a GPU at full size, so its times mean nothing")
    if not any(results.time(name, STOCK) for name in results.names(*chart.GROUPS)):
        raise UsageError(f"{file} has no timing")
    return results


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("scripts/gpu-check publish", description=__doc__)
    parser.add_argument("results", type=Path, help=f"the folder of `run --out`, or its {FILE}")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="where to write (docs)")
    args = parser.parse_args(arguments)
    try:
        results = read(args.results)
        (args.docs / f"{NAME}.md").write_text(page(results))
        chart.draw(results, args.docs / f"{NAME}.svg")
        lines = [results.line(results.header), *map(results.line, results.records.values())]
        (args.docs / f"{NAME}.jsonl").write_text("".join(lines))
    except (UsageError, OSError) as error:
        print(f"gpu-check: {error}", file=sys.stderr)
        return 2
    print(f"wrote {args.docs / NAME}.md, .svg and .jsonl")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
