"""`scripts/gpu-check run`: needs an NVIDIA GPU, Python and CuPy, and nothing else."""

import argparse
import importlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gpucheck import bundle, compare
from gpucheck.job import from_json
from gpucheck.workloads import WORKLOADS, Size, workload


def check(cupy: Any, directory: Path, name: str, size: Size, rounds: int) -> bool:
    """Generated kernels are over too soon to time."""
    realistic = name in WORKLOADS
    if realistic:
        job = workload(name, size)
    else:
        job = from_json(json.loads(bundle.description(directory, name).read_text()))
    files = [bundle.ptx(directory, name, build) for build in bundle.BUILDS]
    stock, plugin = compare.load(cupy, job, files)
    if fault := compare.fault(stock, plugin):
        print(f"{name}: FAILED: {fault}")
        return False
    if realistic:
        before, after = compare.time_in_alternation([stock, plugin], rounds)
        print(f"{name}: equal; stock {before:.3f} ms, Spacefold {after:.3f} ms", end="")
        print(f", ratio {after / before:.3f}")
    return True


def check_all(cupy: Any, directory: Path, size: Size, rounds: int) -> bool:
    names = bundle.read_index(directory)
    passed = failed = 0
    for name in names:
        try:
            equal = check(cupy, directory, name, size, rounds)
        except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
            # After a bad access CUDA refuses all further work in this process.
            print(f"{name}: FAILED: {error}")
            failed += 1
            break
        passed, failed = passed + equal, failed + (not equal)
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
