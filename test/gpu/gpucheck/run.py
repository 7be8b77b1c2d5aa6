"""`scripts/gpu-check run`: needs an NVIDIA GPU, Python and CuPy, and nothing else."""

import argparse
import importlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gpucheck import bundle, compare
from gpucheck.job import from_json
from gpucheck.workloads import WORKLOADS, Size, workload


def check_realistic(cupy: Any, directory: Path, name: str, size: Size, rounds: int) -> str | None:
    """Return the fault, if there is one."""
    files = [bundle.ptx(directory, name, build) for build in bundle.BUILDS]
    stock, plugin = compare.load(cupy, workload(name, size), files)
    if fault := compare.fault(stock, plugin):
        return fault
    before, after = compare.time_in_alternation([stock, plugin], rounds)
    times = f"stock {before:.3f} ms, Spacefold {after:.3f} ms, ratio {after / before:.3f}"
    print(f"{name}: equal; {times}")
    return None


def check_generated(cupy: Any, directory: Path, name: str) -> str | None:
    """The simulator is the judge here, since stock LLVM gets some of these programs wrong."""
    job = from_json(json.loads(bundle.description(directory, name).read_text()))
    regions = json.loads(bundle.expected(directory, name).read_text())
    expected = {key: np.frombuffer(bytes.fromhex(text), np.uint8) for key, text in regions.items()}

    def fault(build: str) -> str | None:
        (loaded,) = compare.load(cupy, job, [bundle.ptx(directory, name, build)])
        return compare.difference(expected, loaded.results())

    ours = fault("spacefold")
    if bundle.ptx(directory, name, "stock").exists() and (theirs := fault("stock")):
        print(f"{name}: note: the stock build differs from the simulator: {theirs}")
    return ours


def check_all(cupy: Any, directory: Path, size: Size, rounds: int) -> bool:
    names = bundle.read_index(directory)
    passed = failed = 0
    for name in names:
        try:
            if name in WORKLOADS:
                fault = check_realistic(cupy, directory, name, size, rounds)
            else:
                fault = check_generated(cupy, directory, name)
        except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
            # After a bad access CUDA refuses all further work in this process.
            print(f"{name}: FAILED: {error}")
            failed += 1
            break
        if fault:
            print(f"{name}: FAILED: {fault}")
            failed += 1
        else:
            passed += 1
    skipped = len(names) - passed - failed
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return failed == 0


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("scripts/gpu-check run", description=__doc__)
    parser.add_argument("--bundle", type=Path, default=bundle.DEFAULT, help="what `build` wrote")
    parser.add_argument("--rounds", type=int, default=21, help="timed runs of each build (21)")
    args = parser.parse_args(arguments)
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not bundle.index(args.bundle).exists():
        parser.error(f"{args.bundle} holds no finished build: run 'scripts/gpu-check build'")
    try:
        cupy = importlib.import_module("cupy")
        device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    except (ImportError, RuntimeError) as error:
        print(f"gpu-check: nothing was run; it needs CuPy and a GPU: {error}", file=sys.stderr)
        return 2
    print(f"{device}, CuPy {cupy.__version__}")
    return 0 if check_all(cupy, args.bundle, Size(), args.rounds) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
