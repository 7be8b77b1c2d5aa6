"""Compare and time a bundle's builds. It needs an NVIDIA driver, Python and CuPy, and no more."""

import argparse
import asyncio
import importlib
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Coroutine, Sequence
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpucheck import summary
from gpucheck.bundle import Bundle
from gpucheck.protocol import Order
from gpucheck.results import FILE, Header, Phase, Record, Results, Verdict
from gpucheck.schedule import Schedule
from gpucheck.supervise import Supervisor

if TYPE_CHECKING:
    from gpucheck.device import Gpu

WORKER_BYTES = 6 << 30
"""No workload needs more of the GPU's memory."""


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < 1e6:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number under a million")
    return number


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("run", description=__doc__)
    add = parser.add_argument
    add("--bundle", type=Path, required=True, help="what `build` wrote; the script supplies it")
    add("--out", type=Path, default="gpu-results", help="the folder for results (gpu-results)")
    add("--minutes", type=positive, default=8, help="stop after so long (8)")
    add("--only", action="append", metavar="PATTERN", help="only workloads with this in their name")
    add("--rounds", type=int, default=31, help="the most timed runs of each build (31)")
    add("--hang-seconds", type=positive, default=10, help="when a kernel counts as hung (10)")
    add("--small", action="store_true", help="tiny inputs, to try the runner; not for timing")
    args = parser.parse_args(arguments)
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not Bundle.manifest_file(args.bundle).exists():
        parser.error(f"{args.bundle} holds no finished build: run 'scripts/gpu-check build'")
    return args


def driver_version() -> str:
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True, timeout=10).split()[0]
    except (OSError, subprocess.SubprocessError, IndexError):
        return "unknown"


def header(bundle: Bundle, gpu: "Gpu", args: argparse.Namespace) -> Header:
    names, patterns = bundle.manifest.workloads, [f"*{each}*" for each in args.only or [""]]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise LookupError(f"no workload matches '{pattern[1:-1]}'")
    chosen = [bundle.workload(n) for n in names if any(fnmatchcase(n, p) for p in patterns)]
    arch, suffix = bundle.code_for(gpu.capability)
    return Header(
        commit=bundle.manifest.commit,
        date=date.today().isoformat(),
        gpu=gpu.name,
        driver=driver_version(),
        cuda=gpu.cuda,
        cupy=gpu.cupy,
        code=f"sm_{arch} {suffix}",
        small=args.small,
        compilers=bundle.manifest.compilers,
        kinds={workload.name: workload.kind.value for workload in chosen},
        stock_may_fail=[workload.name for workload in chosen if workload.stock_may_fail],
    )


async def in_time(work: Coroutine[Any, Any, None], seconds: float) -> bool:
    """Whether `work` got to its end before the time was up, or a signal came."""
    task, loop = asyncio.create_task(work), asyncio.get_running_loop()
    loop.call_later(seconds, task.cancel)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, task.cancel)
    try:
        await task
    except asyncio.CancelledError:
        return False
    return True


def run(bundle: Bundle, gpu: "Gpu", results: Results, args: argparse.Namespace) -> None:
    start, seconds = time.monotonic(), 60 * args.minutes
    args.out.mkdir(parents=True, exist_ok=True)
    with (
        (args.out / FILE).open("w", buffering=1) as file,
        (args.out / "log.txt").open("w", buffering=1) as log,
        tempfile.TemporaryDirectory() as scratch,
    ):

        def say(line: str) -> None:
            elapsed = int(time.monotonic() - start)
            for stream in (sys.stdout, log):
                print(f"{elapsed // 60}:{elapsed % 60:02} {line}", file=stream, flush=True)

        def report(record: Record) -> None:
            results.add(record)
            file.write(results.line(record))

        def finished(phase: Phase, names: Sequence[str]) -> None:
            lines = [line for name in names for line in summary.progress(results, name, phase)]
            group = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
            for line in lines or [f"{group}: ok"]:
                say(line)

        file.write(results.line(results.header))
        say(f"{gpu.name}, driver {results.header.driver}, CuPy {gpu.cupy}, {results.header.code}")
        code, lifetime = bundle.code_for(gpu.capability), math.ceil(seconds) + 5
        order = Order(str(bundle.directory), *code, args.small, args.rounds, scratch, lifetime)
        sanitizer = shutil.which("compute-sanitizer")
        supervisor = Supervisor(order, args.hang_seconds, sanitizer, log, report)
        processes = max(min(len(os.sched_getaffinity(0)), gpu.memory_bytes // WORKER_BYTES), 1)
        schedule = Schedule(bundle, results, supervisor, processes, say, finished)
        if not asyncio.run(in_time(schedule.run(), seconds)):
            say("Stopped before the end.")
        say(f"The results are in {args.out / FILE}")


def main(arguments: Sequence[str]) -> int:
    args = parse(arguments)
    try:
        gpu = importlib.import_module("gpucheck.device").open_gpu()
    except (ImportError, RuntimeError) as error:
        print(f"gpu-check: nothing was run; it needs CuPy and a GPU: {error}", file=sys.stderr)
        return 2
    try:
        bundle = Bundle.read(args.bundle.resolve())
        results = Results(header(bundle, gpu, args))
        run(bundle, gpu, results, args)
    except (LookupError, OSError) as error:
        print(f"gpu-check: {error}", file=sys.stderr)
        return 2
    print(*summary.closing(results), sep="\n")
    total = summary.totals(results)
    return 0 if total[Verdict.PASSED] and not total[Verdict.FAILED] else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
