"""The commands that take a module to PTX and to a cubin, as cached steps."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from bench import assembly, compilers
from bench.cache import OUTPUT, Cache, Step, digest, tool_identity
from bench.corpus import ROOT, Unit, llvm
from gpucheck.workloads.model import Module, Route

TESTS = ROOT / "test"
INCLUDES = (TESTS / "gpu" / "kernels", TESTS / "cases")
PTX_VERSION = "+ptx88"
"""What clang picks for CUDA 12.9, the corpus's toolkit."""
BEFORE_LINK = ("-fgpu-rdc", "-foffload-lto", "--offload-new-driver")

Words = Sequence[str | Path]


@dataclass(frozen=True)
class Plugin:
    """A build with the plugin."""

    name: str
    library: Path
    options: str = ""


@functools.cache
def with_includes(source: Path) -> str:
    """Stands for a source and the headers of ours that it includes."""
    names = re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE)
    headers = [folder / name for name in names for folder in INCLUDES if (folder / name).exists()]
    return digest(source) + "".join(map(with_includes, headers))


@dataclass(frozen=True)
class Toolchain:
    cache: Cache
    ptxas: Path
    corpus: Path | None
    """It has nvcc too."""

    def llvm(self, tool: str, plugin: Plugin | None, arguments: Words, salt: str = "") -> Path:
        """Run clang or opt. Only the build's own options reach the plugin, not the caller's."""
        load = ["-fno-crash-diagnostics"] if tool == "clang" else []
        if plugin:  # The library's name holds its digest.
            flag = "-fpass-plugin" if tool == "clang" else "-load-pass-plugin"
            load.append(f"{flag}={plugin.library}")
        options = f"SPACEFOLD_OPTIONS={plugin.options if plugin else ''}"
        command = [options, str(llvm(tool)), *load, *arguments, "-o", OUTPUT]
        return self.cache.run(
            Path("/usr/bin/env"), command, tool_identity(llvm(tool)) + salt
        ).output

    def from_source(self, module: Module, arch: int, plugin: Plugin | None, *flags: str) -> Path:
        options = ["-x", "cuda", "--cuda-device-only", f"--offload-arch=sm_{arch}", "-O3", "-S"]
        options += ["-nocudainc", "-nocudalib", f"--cuda-feature={PTX_VERSION}", *flags]
        options += [f"-I{folder}" for folder in INCLUDES]
        options += [] if module.fused else ["-ffp-contract=off"]
        source = TESTS / module.source
        return self.llvm("clang", plugin, [*options, source], with_includes(source))

    def from_ir(self, ir: Path, arch: int, plugin: Plugin | None) -> Path:
        """Optimise and generate code in one process, as clang does for CUDA source."""
        options = ["--target=nvptx64-nvidia-cuda", f"-march=sm_{arch}", "-nogpulib", "-w"]
        options += [f"--cuda-feature={PTX_VERSION}", "-mllvm", "-enable-memcpyopt-without-libcalls"]
        return self.llvm("clang", plugin, [*options, "-O3", "-S", "-x", "ir", ir])

    def through_opt(self, ir: Path, arch: int, plugin: Plugin | None, *passes: str) -> Path:
        target = [f"-mcpu=sm_{arch}", f"-mattr={PTX_VERSION}"]
        return self.llvm(
            "llc", None, [*target, "-O3", self.llvm("opt", plugin, [*target, *passes, ir])]
        )

    def linked(self, module: Module, arch: int, plugin: Plugin | None) -> Path:
        """The source and the same with `-DOTHER`, through link-time optimisation."""
        halves = [
            self.from_source(module, arch, plugin, *BEFORE_LINK, "-emit-llvm", *define)
            for define in ([], ["-DOTHER"])
        ]
        whole = self.llvm("llvm-link", None, ["-S", *halves])
        keep = ",".join(compilers.KERNEL.findall(whole.read_text()))
        passes = ("-passes=internalize,lto<O3>", f"-internalize-public-api-list={keep}")
        in_link = plugin if module.route is Route.LINK_WITH_PLUGIN else None
        return self.through_opt(whole, arch, in_link, *passes)

    def unit(self, module: Module) -> Unit:
        assert self.corpus is not None, "real kernels are built only where there is a corpus"
        return Unit(self.corpus, f"sm_90.{module.source}")

    def excerpt(self, module: Module, arch: int, wanted: Sequence[str]) -> Path:
        """A corpus unit's unoptimised IR without the kernels that no workload launches."""
        unit = self.unit(module)
        whole = unit.bitcode
        if f"sm_{arch}" != unit.cpu:
            recipe = [word.replace(f"={unit.cpu}", f"=sm_{arch}") for word in unit.clang_arguments]
            options = ["-w", "-O3", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]
            options += [f"-working-directory={unit.corpus}", *recipe, "-o", "-"]
            whole = self.cache.run(llvm("clang"), options, salt=digest(whole)).stdout
        kernels = compilers.KERNEL.findall(self.llvm("llvm-dis", None, [whole]).read_text())
        unwanted = {name for name in kernels if not any(fnmatchcase(name, w) for w in wanted)}
        symbols = self.cache.run(llvm("llvm-nm"), ["--defined-only", "-j", whole]).stdout
        keep = "\n".join(name for name in symbols.read_text().split() if name not in unwanted)
        public: Words = ["-internalize-public-api-file", self.cache.keep(keep.encode(), "symbols")]
        return self.llvm("opt", None, ["-passes=internalize,globaldce", *public, whole])

    def clang(
        self, module: Module, arch: int, plugin: Plugin | None, wanted: Sequence[str]
    ) -> Path:
        match module.route:
            case Route.SOURCE:
                return self.from_source(module, arch, plugin)
            case Route.CORPUS:
                return self.from_ir(self.excerpt(module, arch, wanted), arch, plugin)
            case Route.IR:
                return self.from_ir(TESTS / module.source, arch, plugin)
            case Route.PASSES:
                passes = f"-passes={module.passes}"
                return self.through_opt(TESTS / module.source, arch, plugin, passes)
            case Route.LINK_WITH_PLUGIN | Route.LINK_WITHOUT_PLUGIN:
                return self.linked(module, arch, plugin)

    def nvcc(self, module: Module, arch: int) -> Path:
        assert self.corpus is not None, "nvcc comes with the corpus"
        options: list[str | Path] = ["-w", "-O3", "-x", "cu", "-ptx", f"-arch=sm_{arch}"]
        options += ["--expt-relaxed-constexpr", "--extended-lambda", "-o", OUTPUT]
        if module.route is Route.CORPUS:
            unit = self.unit(module)
            options += compilers.nvcc_arguments(unit)
            salt = digest(unit.bitcode)
        else:
            source = TESTS / module.source
            options += [*(f"-I{folder}" for folder in INCLUDES), source]
            options += [] if module.fused else ["--fmad=false"]
            salt = with_includes(source)
        return self.cache.run(self.corpus / "cuda" / "bin" / "nvcc", options, salt).output

    def assemble(self, module: Module, arch: int, ptx: Path, wanted: Sequence[str]) -> Step:
        options = [f"-arch=sm_{arch}"]
        if module.route is Route.CORPUS:
            options.append(f"--entry={','.join(assembly.read(ptx, wanted).kernels)}")
        return self.cache.run(self.ptxas, [*options, ptx, "-o", OUTPUT])
