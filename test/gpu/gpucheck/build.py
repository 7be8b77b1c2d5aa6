"""`scripts/gpu-check build`: write stock and plugin PTX, and have `ptxas` accept both."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from bench import assembly
from bench.corpus import ROOT, UsageError, llvm
from bench.tables import markdown
from gpucheck import bundle
from gpucheck.workloads import WORKLOADS

KERNELS = ROOT / "test" / "gpu" / "kernels"

PTX_VERSION = "+ptx78"
"""Every driver from CUDA 11.8 on loads it."""


class ToolError(Exception):
    """A compiler failed."""


def tool(*command: str | Path) -> bytes:
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace")[:2000]
        raise ToolError(f"{Path(command[0]).name} failed:\n{message}")
    return done.stdout


@dataclass(frozen=True)
class Builder:
    directory: Path
    plugin: Path
    ptxas: Path
    arch: str

    def realistic(self, name: str, build: str) -> int:
        """Compile one of our kernels, and return its generic accesses."""
        options = ["-x", "cuda", "--cuda-device-only", f"--offload-arch={self.arch}"]
        options += ["-nocudainc", "-nocudalib", f"--cuda-feature={PTX_VERSION}", "-O3", "-S"]
        # Inlining changes what can be fused, and the results have to agree to the bit.
        options.append("-ffp-contract=off")
        if build == "spacefold":
            options.append(f"-fpass-plugin={self.plugin}")
        ptx = bundle.ptx(self.directory, name, build)
        tool(llvm("clang"), *options, KERNELS / f"{name}.cu", "-o", ptx)
        return self.accept(ptx)

    def generated(self, name: str, build: str) -> int:
        """Compile a kernel that the checker wrote into the bundle, likewise."""
        ptx = bundle.ptx(self.directory, name, build)
        bitcode = ptx.with_suffix(".bc")
        target = [f"-mcpu={self.arch}", f"-mattr={PTX_VERSION}", "-O3"]
        load = [f"-load-pass-plugin={self.plugin}"] if build == "spacefold" else []
        try:
            tool(llvm("opt"), *load, *target, self.directory / f"{name}.ll", "-o", bitcode)
            tool(llvm("llc"), *target, bitcode, "-o", ptx)
            return self.accept(ptx)
        except ToolError as error:
            ptx.unlink(missing_ok=True)
            raise ToolError(f"{name} ({build}): {error}") from error

    def accept(self, ptx: Path) -> int:
        tool(self.ptxas, f"-arch={self.arch}", ptx, "-o", ptx.with_suffix(".cubin"))
        return sum(assembly.generic_in_ptx(assembly.read_ptx(ptx.read_text())).values())


def find_ptxas(given: Path | None) -> Path:
    corpus = Path(os.environ.get("SPACEFOLD_CORPUS") or ROOT / "build" / "corpus")
    found = shutil.which(
        given or "ptxas", path=os.pathsep.join([*os.get_exec_path(), f"{corpus}/cuda/bin"])
    )
    if found is None:
        raise UsageError(f"{given or 'ptxas'} is missing: run scripts/corpus, or give --ptxas")
    return Path(found)


def build_generated(builder: Builder, names: Sequence[str]) -> dict[str, dict[str, int]]:
    """The generic accesses of each build that compiles. Ours must, wherever stock LLVM's does."""
    built = {}
    for name in tqdm(names, disable=None):
        counts: dict[str, int] = {}
        for build in bundle.BUILDS:
            try:
                counts[build] = builder.generated(name, build)
            except ToolError:
                if "stock" in counts:
                    raise
        if "stock" not in counts:
            outcome = "only the plugin's build will run" if counts else "it is left out"
            tqdm.write(f"note: stock LLVM cannot compile {name}; {outcome}")
        if counts:
            built[name] = counts
    return built


def build_all(builder: Builder, seeds: int) -> None:
    builder.directory.mkdir(parents=True, exist_ok=True)
    bundle.index(builder.directory).unlink(missing_ok=True)
    rows = [
        [name, *(str(builder.realistic(name, build)) for build in bundle.BUILDS)]
        for name in WORKLOADS
    ]
    names = list(WORKLOADS)
    if seeds:
        tool(ROOT / "scripts" / "fuzz", "emit", f"--out={builder.directory}", f"--seeds={seeds}")
        built = build_generated(builder, [f"nvptx-{seed}" for seed in range(seeds)])
        names += built
        both = [counts for counts in built.values() if "stock" in counts]
        totals = (str(sum(counts[build] for counts in both)) for build in bundle.BUILDS)
        rows.append([f"{len(both)} generated", *totals])
    bundle.index(builder.directory).write_text("".join(f"{name}\n" for name in names))
    print(markdown(["Generic accesses", "Stock", "Spacefold"], rows))
    print(f"\nptxas accepts the PTX of {len(names)} kernels, in {builder.directory}")


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("scripts/gpu-check build", description=__doc__)
    add = parser.add_argument
    add("--bundle", type=Path, default=bundle.DEFAULT, help="default: build/gpu-check")
    add("--plugin", type=Path, default=ROOT / "target" / "release" / "libspacefold.so")
    add("--ptxas", type=Path, help="default: the one on PATH, or else the corpus's")
    add("--arch", default="sm_75", help="the oldest GPU that can load the PTX (sm_75)")
    add("--seeds", type=int, default=100, help="how many generated kernels (100)")
    args = parser.parse_args(arguments)
    if args.seeds < 0:
        parser.error("--seeds cannot be negative")
    try:
        if not args.plugin.is_file():
            raise UsageError(f"no plugin at {args.plugin}: run 'cargo build --release'")
        builder = Builder(args.bundle, args.plugin.resolve(), find_ptxas(args.ptxas), args.arch)
        build_all(builder, args.seeds)
    except (UsageError, ToolError, OSError) as error:
        print(f"gpu-check: {error}", file=sys.stderr)
        return 1 if isinstance(error, ToolError) else 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
