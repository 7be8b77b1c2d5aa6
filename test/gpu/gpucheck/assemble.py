"""Compile every build of every workload into a bundle's directory."""

import os
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from bench.cache import StepError
from bench.corpus import UsageError
from gpucheck import cubin
from gpucheck.bundle import NVCC, STOCK, Bundle, Image, stem
from gpucheck.job import Job
from gpucheck.toolchain import Plugin, Toolchain
from gpucheck.workloads.model import Kind, Module, Size, Workload

PACKAGE = Path(__file__).parent


@dataclass(frozen=True)
class Target:
    module: Module
    build: str
    arch: int


def complaint(error: StepError) -> str:
    """The compiler's own words, without the paths of this machine."""
    words = str(error).removeprefix(f"{error.summary}: ").rpartition(" (see ")[0]
    return "it does not compile: " + " ".join(w for w in words.split() if not w.startswith("/"))


@dataclass(frozen=True)
class Assembler:
    bundle: Bundle
    toolchain: Toolchain
    plugins: Mapping[str, Plugin]

    def targets(self, workload: Workload) -> list[Target]:
        builds = [STOCK] if workload.kind is Kind.PROBE else self.bundle.manifest.compilers
        return [
            Target(module, build, arch)
            for arch in self.bundle.manifest.arches
            for build in builds
            for module in workload.modules
            if arch >= module.oldest and (build != NVCC or module.nvcc)
        ]

    def compile(self, target: Target, wanted: Sequence[str]) -> dict[str, list[int]] | str:
        """The parameters of each kernel, or why there are none."""
        module, build, arch = target.module, target.build, target.arch
        try:
            if build == NVCC:
                ptx = self.toolchain.nvcc(module, arch)
            else:
                ptx = self.toolchain.clang(module, arch, self.plugins.get(build), wanted)
            binary = self.toolchain.assemble(module, arch, ptx, wanted).output
        except StepError as error:
            return complaint(error)
        for suffix, file in (("ptx", ptx), ("cubin", binary)):
            copy = self.bundle.file(module, build, arch, suffix)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return cubin.kernels(binary)

    def record(
        self, workload: Workload, job: Job, built: Mapping[Target, dict[str, list[int]] | str]
    ) -> None:
        """Enter a workload's images, once its arguments are seen to fit their parameters."""
        together = defaultdict(list)
        for target in self.targets(workload):
            together[target.build, target.arch].append(target)
        images = self.bundle.manifest.images
        for (build, arch), targets in together.items():
            parameters: dict[str, list[int]] = {}
            error = None
            for target in targets:
                outcome = built[target]
                if isinstance(outcome, str):
                    error = outcome
                else:
                    parameters |= outcome
                    images.setdefault(stem(target.module, build, arch), Image(list(outcome)))
            error = error or cubin.misfit(job, parameters)
            if error and build == STOCK and not workload.stock_may_fail:
                raise UsageError(f"{workload.name} is broken even in stock clang: {error}")
            if error:
                images[stem(targets[0].module, build, arch)] = Image(error=error)

    def assemble(self, workloads: Sequence[Workload]) -> None:
        jobs = {workload.name: workload.job(Size(small=True)) for workload in workloads}
        wanted: dict[Module, set[str]] = defaultdict(set)
        for workload in workloads:
            for module in workload.modules:
                wanted[module] |= {launch.kernel for launch in jobs[workload.name].launches}
        targets = list(dict.fromkeys(t for workload in workloads for t in self.targets(workload)))
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        try:
            outcomes = pool.map(lambda t: self.compile(t, sorted(wanted[t.module])), targets)
            built = dict(
                zip(targets, tqdm(outcomes, total=len(targets), disable=None), strict=True)
            )
        finally:
            pool.shutdown(cancel_futures=True)
        for workload in workloads:
            self.record(workload, jobs[workload.name], built)
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PACKAGE, self.bundle.directory / PACKAGE.name, ignore=ignored)
        shutil.copy(PACKAGE.parent / "run", self.bundle.directory)
        self.bundle.write()
