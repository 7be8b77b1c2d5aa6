"""Results in words, for the terminal."""

from collections import Counter

from gpucheck import timing
from gpucheck.bundle import STOCK
from gpucheck.results import Phase, Results, Verdict
from gpucheck.workloads.model import Kind
from gpucheck.workloads.probes import PROBES


def answer(results: Results, name: str) -> tuple[bool, str] | None:
    """A probe's answer and what it saw, if it ran."""
    record = results.records.get((name, STOCK, Phase.CHECK))
    if name not in PROBES or record is None:
        return None
    return record.fault is None, record.fault or record.facts["seen"]


def faults(results: Results, name: str, phase: Phase) -> list[str]:
    lines = []
    for build in results.header.compilers:
        record = results.fault(name, build)
        if record and (Phase.CHECK if record.phase == Phase.COMPILE else record.phase) == phase:
            failed = build in results.plugins and results.verdict(name, build) is Verdict.FAILED
            lines.append(f"{name}: {'FAILED' if failed else 'note'}: {build}: {record.fault}")
    return lines


def times(results: Results, name: str) -> str:
    parts = []
    for build in results.header.compilers:
        if time := results.time(name, build):
            parts.append(f"{build} {time.milliseconds:.3f} ms")
            if time.change:
                noise, ratio = f"control {time.noise:.1%}", f"{time.ratio:.3f}, {time.change}"
                parts[-1] += f" ({noise if build == STOCK else ratio})"
    return f"{name}: {'; '.join(parts) or 'no build is right, so none is timed'}"


def progress(results: Results, name: str, phase: Phase) -> list[str]:
    """What there is to say of a workload once a phase is through with it."""
    if found := answer(results, name):
        return [f"{PROBES[name].question} {'Yes' if found[0] else 'No'}: {found[1]}"]
    return faults(results, name, phase) + ([times(results, name)] if phase is Phase.TIME else [])


def totals(results: Results) -> Counter[Verdict]:
    """One verdict for each workload with each plugin, and for each probe that the plugin needs."""
    total: Counter[Verdict] = Counter()
    for build in results.plugins:
        total += results.tally(build, results.judged)
    needed = [name for name in results.names(Kind.PROBE) if name in PROBES]
    return total + results.tally(STOCK, [name for name in needed if PROBES[name].relied_on])


def closing(results: Results) -> list[str]:
    lines = []
    for build in results.plugins:
        tally, changes = results.tally(build, results.judged), results.changes(build)
        counts = [f"{tally[verdict]} {verdict.value}" for verdict in Verdict if tally[verdict]]
        clean = sum(results.passed(name, build, Phase.SANITIZE) for name in results.judged)
        speeds = (timing.FASTER, timing.NO_CHANGE, timing.SLOWER)
        speed = ", ".join(f"{changes[change]} {change}" for change in speeds)
        lines.append(f"{build}: {', '.join(counts)}; {clean} clean in compute-sanitizer; {speed}")
    total = totals(results)
    return [*lines, f"{total[Verdict.PASSED]} passed, {total[Verdict.FAILED]} failed"]
