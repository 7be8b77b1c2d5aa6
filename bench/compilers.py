"""The commands of each compiler that is compared, as cached steps."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.cache import OUTPUT, Cache, Step, digest
from bench.corpus import Unit, llvm

CONFIGS = ("stock", "attributor", "nvcc", "spacefold")

KERNEL = re.compile(r'^define [^@]*\b(?:ptx|amdgpu)_kernel [^@]*@"?([^("]+)', re.MULTILINE)
VARIABLE = re.compile(r'^@"?([^ "]+)"? = ', re.MULTILINE)


@dataclass(frozen=True)
class Plugin:
    """A copy of the plugin that a rebuild cannot change, and extra arguments for `opt`."""

    library: Path
    opt_arguments: tuple[str, ...] = ()

    @property
    def load(self) -> list[str | Path]:
        return ["-load-pass-plugin", self.library, *self.opt_arguments]


def applies(config: str, unit: Unit) -> bool:
    return config != "nvcc" or unit.target == "NVPTX"


def target_options(unit: Unit) -> list[str]:
    """What clang's driver tells the optimiser for the unit's language, which bitcode lacks."""
    options = [f"-mcpu={unit.cpu}"]
    if "cuda" in unit.clang_arguments:
        options.append("-enable-memcpyopt-without-libcalls")
    if "hip" in unit.clang_arguments:
        options.append("-amdgpu-internalize-symbols")
    return options


def o3_arguments(unit: Unit, plugin: Plugin | None) -> list[str | Path]:
    load = plugin.load if plugin else []
    return [*load, *target_options(unit), "-O3", unit.bitcode, "-o", OUTPUT]


def o3(cache: Cache, unit: Unit, plugin: Plugin | None) -> Step:
    return cache.run(llvm("opt"), o3_arguments(unit, plugin))


def internalize_option(cache: Cache, unit: Unit) -> list[str | Path]:
    """Let `internalize` hide the device functions, but nothing that the host can name."""
    text = cache.run(llvm("llvm-dis"), [unit.bitcode, "-o", OUTPUT]).output.read_text()
    public = "\n".join([*KERNEL.findall(text), *VARIABLE.findall(text)])
    return ["-internalize-public-api-file", cache.keep(public.encode(), "symbols")]


def attributor(cache: Cache, unit: Unit) -> Step:
    """The best that stock LLVM offers: the Attributor finds most when it runs after `-O3`."""
    passes = ["-passes=internalize,default<O3>,attributor", *internalize_option(cache, unit)]
    return cache.run(llvm("opt"), [*target_options(unit), *passes, unit.bitcode, "-o", OUTPUT])


def link(cache: Cache, unit: Unit, plugin: Plugin | None) -> Step:
    """Link-time optimisation of the unit alone, with the plugin in both of its halves."""
    options = [*(plugin.load if plugin else []), *target_options(unit)]
    first = [*options, "-passes=lto-pre-link<O3>", unit.bitcode, "-o", OUTPUT]
    bitcode = cache.run(llvm("opt"), first).output
    passes = ["-passes=internalize,lto<O3>", *internalize_option(cache, unit)]
    return cache.run(llvm("opt"), [*options, *passes, bitcode, "-o", OUTPUT])


def llc(cache: Cache, unit: Unit, bitcode: Path, cpu: str = "") -> Step:
    # This is the PTX version that clang picks for CUDA 12.9.
    features = ["-mattr=+ptx88"] if unit.target == "NVPTX" else []
    options = ["-O3", f"-mcpu={cpu or unit.cpu}", *features]
    return cache.run(llvm("llc"), [*options, bitcode, "-o", OUTPUT])


def nvcc_arguments(unit: Unit) -> list[str]:
    """Translate the unit's clang arguments, with absolute paths."""
    arguments = []
    for word in unit.clang_arguments:
        if word.startswith("src/"):
            arguments.append(str(unit.corpus / word))
        elif word.startswith("-I"):
            arguments.append(f"-I{unit.corpus / word[2:]}")
        elif word == "-ffast-math":
            arguments.append("--use_fast_math")
        elif word.startswith("-D__CUDACC_VER"):
            continue  # These tell the source what nvcc would tell it.
        elif word.startswith(("-D", "-std=", "-include")) or word.endswith(".h"):
            arguments.append(word)
    return arguments


def nvcc(cache: Cache, unit: Unit) -> Step:
    options = ["-w", "-O3", "-x", "cu", "-ptx", f"-arch={unit.cpu}"]
    options += ["--expt-relaxed-constexpr", "--extended-lambda"]  # Clang allows both by default.
    return cache.run(unit.cuda("nvcc"), [*options, *nvcc_arguments(unit), "-o", OUTPUT])


def clang(cache: Cache, unit: Unit, plugin: Plugin | None) -> Step:
    """Compile straight from source, as a user would. The assembly is the step's `stdout`."""
    load = [f"-fpass-plugin={plugin.library}"] if plugin else []  # Its name holds its digest.
    options = [f"-working-directory={unit.corpus}", "-w", "-O3", "-S", *load]
    arguments = [*options, *unit.clang_arguments, "-o", "-"]
    return cache.run(llvm("clang"), arguments, salt=digest(unit.bitcode))


def ptxas(
    cache: Cache, unit: Unit, ptx: Path, entries: Sequence[str], cpu: str = "", rdc: bool = False
) -> Step:
    """It compiles only `entries`, if there are any."""
    options = ["-v", f"-arch={cpu or unit.cpu}", *(["-c"] if rdc else [])]
    options += [f"--entry={','.join(entries)}"] if entries else []
    return cache.run(unit.cuda("ptxas"), [*options, ptx, "-o", OUTPUT])


def nvlink(cache: Cache, unit: Unit, cubin: Path) -> Step:
    named = cache.keep(cubin.read_bytes(), "cubin")  # It goes by the suffix.
    return cache.run(unit.cuda("nvlink"), ["-v", f"-arch={unit.cpu}", named, "-o", OUTPUT])


def amdgpu_object(cache: Cache, unit: Unit, assembly: Path) -> Step:
    options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={unit.cpu}", "-filetype=obj"]
    return cache.run(llvm("llvm-mc"), [*options, assembly, "-o", OUTPUT])
