"""`scripts/gpu-check build` and `bundle`: compile the workloads, and pack them with the runner."""

import argparse
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path

from bench import assembly, corpus
from bench.cache import OUTPUT, Cache, StepError, digest
from bench.corpus import ROOT, UsageError, llvm
from bench.tables import markdown
from gpucheck.assemble import Assembler
from gpucheck.bundle import CONTROL, NVCC, STOCK, Bundle, Manifest, program
from gpucheck.toolchain import Plugin, Toolchain
from gpucheck.workloads import WORKLOADS
from gpucheck.workloads.model import Kind, Size, Workload

CPU_LIMIT = 900
LARGEST_ARCHIVE = 55_000_000
CONTENTS = ("manifest.json", "run", "gpucheck", "modules", "programs")
PLUGIN = re.compile(r"(?:(?P<name>[\w-]+)=)?(?P<path>.+?)(?::(?P<options>[\w,;=-]*))?", re.DOTALL)


def processor(text: str) -> int:
    if not (found := re.fullmatch(r"sm_(\d+)", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a processor such as sm_90")
    return int(found[1])


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    top = argparse.ArgumentParser("scripts/gpu-check", description=__doc__)
    commands = top.add_subparsers(dest="command", required=True)
    for command in ("build", "bundle"):
        add = commands.add_parser(command).add_argument
        add(
            "--plugin",
            action="append",
            metavar="[NAME=]PATH[:OPTIONS]",
            help="may be repeated; by default the script builds this checkout's",
        )
        add("--arch", type=processor, action="append", help="may be repeated (sm_80 and sm_90)")
        add("--seeds", type=int, default=200, help="how many generated programs (200)")
        add("--checker", type=Path, help="what generates them; by default the script builds it")
        add("--ptxas", type=Path, help="default: that of CUDA 12.9")
        add("--bundle", type=Path, default=ROOT / "build/gpu-check", help="(build/gpu-check)")
        add("--cache", type=Path, default=ROOT / "build/gpu-cache", help="(build/gpu-cache)")
        where = os.environ.get("SPACEFOLD_CORPUS") or ROOT / "build" / "corpus"
        add("--corpus", type=Path, default=where, help="($SPACEFOLD_CORPUS or build/corpus)")
        if command == "bundle":
            archive = ROOT / "dist" / "gpu-check.tar.xz"
            add("--archive", type=Path, default=archive, help="(dist/gpu-check.tar.xz)")
    args = top.parse_args(arguments)
    if args.seeds < 0:
        top.error("--seeds cannot be negative")
    return args


def cargo_build(directory: Path, product: str) -> Path:
    target = directory / "target"
    command = ["cargo", "build", "--quiet", "--release", f"--target-dir={target}"]
    if subprocess.run(command, cwd=directory, check=False).returncode != 0:
        raise UsageError(f"cargo could not build {product}")
    return target / "release" / product


def plugins(given: Sequence[str], cache: Cache) -> dict[str, Plugin]:
    """Each has a copy of its library, which a rebuild cannot change."""
    found: dict[str, Plugin] = {}
    for index, text in enumerate(given):
        parts = None if Path(text).is_file() else PLUGIN.fullmatch(text)
        name, path, options = parts.groups("") if parts else ("", text, "")
        name = name or (f"spacefold-{index + 1}" if index else "spacefold")
        if name in (STOCK, NVCC, CONTROL, *found):
            raise UsageError(f"the name '{name}' is taken: give the plugin another")
        if not Path(path).is_file():
            raise UsageError(f"no plugin at {path}")
        found[name] = Plugin(name, cache.keep(Path(path).read_bytes(), "plugin.so"), options)
    return found


def packaged_ptxas() -> Path:
    package = importlib.metadata.distribution("nvidia-cuda-nvcc-cu12")
    return Path(str(package.locate_file("nvidia/cuda_nvcc/bin/ptxas")))


def toolchain_for(args: argparse.Namespace) -> Toolchain:
    """`bundle` fetches the corpus. `build` uses it if it is there."""
    where = args.corpus.resolve()
    if args.command == "bundle":
        corpus.fetch(where, held_out=False)
    ptxas = shutil.which(args.ptxas or packaged_ptxas())
    if ptxas is None:
        raise UsageError(f"{args.ptxas or 'ptxas'} is missing")
    units = {m.source for w in WORKLOADS.values() if w.kind is Kind.CORPUS for m in w.modules}
    complete = all(corpus.Unit(where, f"sm_90.{unit}").bitcode.exists() for unit in units)
    if not complete:
        print("note: without scripts/corpus there are no real kernels and no nvcc builds")
    cache = Cache(args.cache.resolve(), CPU_LIMIT)
    return Toolchain(cache, Path(ptxas).absolute(), where if complete else None)


def version(tool: Path) -> str:
    text = subprocess.run([tool, "--version"], capture_output=True, text=True, check=False).stdout
    found = re.search(r"\d+\.\d+\.\d+", text)
    return found[0] if found else "of unknown version"


def manifest(toolchain: Toolchain, built: dict[str, Plugin], arches: Sequence[int]) -> Manifest:
    compilers = {STOCK: f"clang {version(llvm('clang'))}, ptxas {version(toolchain.ptxas)}"}
    for name, plugin in built.items():
        options = f" with {plugin.options}" if plugin.options else ""
        compilers[name] = f"the plugin of SHA-256 {digest(plugin.library)[:12]}{options}"
    if toolchain.corpus:
        compilers[NVCC] = f"nvcc {version(toolchain.corpus / 'cuda' / 'bin' / 'nvcc')}"
    describe = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    commit = subprocess.run(describe, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    return Manifest(commit.strip() or "unknown", compilers, sorted(set(arches)), [])


def clear(directory: Path) -> None:
    """Remove an earlier bundle, and refuse to take files of the same names from anything else."""
    stamp = directory / ".gpu-check"
    present = [directory / name for name in CONTENTS if (directory / name).exists()]
    if present and not stamp.exists():
        raise UsageError(f"{directory} is not a bundle, and has a '{present[0].name}' of its own")
    for path in present:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    directory.mkdir(parents=True, exist_ok=True)
    stamp.touch()


def generate(bundle: Bundle, cache: Cache, checker: Path | None, seeds: int) -> list[Workload]:
    if not seeds:
        return []
    checker = checker or cargo_build(ROOT / "test" / "checker", "spacefold-checker")
    step = cache.run(checker.resolve(), ["emit", f"--out={OUTPUT}", f"--seeds={seeds}"])
    shutil.copytree(step.output, bundle.programs)
    return [program(bundle.programs, f"nvptx-{seed}") for seed in range(seeds)]


def report(bundle: Bundle, workloads: Sequence[Workload], ours: Sequence[str]) -> bool:
    """Print generic accesses and what did not compile. Return whether the plugins match stock."""
    arch, builds = max(bundle.manifest.arches), list(bundle.manifest.compilers)

    def generic(workload: Workload, build: str) -> str:
        file = bundle.file(workload.modules[0], build, arch, "ptx")
        if not file.exists():
            return ""
        code = assembly.read(file, [workload.job(Size(small=True)).launches[-1].kernel])
        return str(sum(code.generic_by_function.values()))

    rows = [[w.name, *(generic(w, build) for build in builds)] for w in workloads if w.kind.timed]
    print(markdown([f"Generic accesses for sm_{arch}", *builds], rows), end="\n\n")
    sound = True
    for workload in workloads:
        for each in bundle.manifest.arches:
            errors = bundle.builds(workload, each)
            for build, error in errors.items():
                failed = bool(error) and build in ours and not errors[STOCK]
                sound &= not failed
                if error:
                    word = "FAILED" if failed else "note"
                    print(f"{workload.name}: {word}: {build} for sm_{each}: {error}")
    return sound


def pack(directory: Path, archive: Path) -> None:
    archive.parent.mkdir(parents=True, exist_ok=True)
    partial = archive.with_name(f"{archive.name}.partial")
    with tarfile.open(partial, "w:xz", preset=1) as tar:
        for name in CONTENTS:
            if (directory / name).exists():
                tar.add(directory / name, name)
    size = partial.stat().st_size
    if size > LARGEST_ARCHIVE:
        partial.unlink()
        raise UsageError(f"the archive has {size:,} bytes, and may have {LARGEST_ARCHIVE:,}")
    partial.rename(archive)
    print(f"{archive} has {size / 1e6:.1f} MB. Unpack it beside a GPU, and start ./run")


def build(args: argparse.Namespace) -> bool:
    toolchain = toolchain_for(args)
    given = args.plugin or [str(cargo_build(ROOT, "libspacefold.so"))]
    if not assembly.COMMAND.is_file():
        cargo_build(ROOT, assembly.COMMAND.name)
    built = plugins(given, toolchain.cache)
    bundle = Bundle(args.bundle.resolve(), manifest(toolchain, built, args.arch or [80, 90]))
    clear(bundle.directory)
    workloads = [w for w in WORKLOADS.values() if toolchain.corpus or w.kind is not Kind.CORPUS]
    workloads += generate(bundle, toolchain.cache, args.checker, args.seeds)
    bundle.manifest.workloads = [workload.name for workload in workloads]
    Assembler(bundle, toolchain, built).assemble(workloads)
    sound = report(bundle, workloads, list(built))
    print(f"{len(workloads)} workloads are in {bundle.directory}")
    if args.command == "bundle":
        pack(bundle.directory, args.archive)
    return sound


def main(arguments: Sequence[str]) -> int:
    args = parse(arguments)
    try:
        return 0 if build(args) else 1
    except (UsageError, StepError, OSError) as error:
        print(f"gpu-check: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
