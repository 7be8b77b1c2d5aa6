import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from on_cpu import CPU, HostCompiler

from bench.cache import Cache
from bench.corpus import ROOT
from gpucheck.build import CPU_LIMIT, packaged_ptxas
from gpucheck.bundle import Bundle, Image, Manifest, stem
from gpucheck.results import FILE, Results
from gpucheck.toolchain import Toolchain


@pytest.fixture(scope="session")
def toolchain():
    corpus = Path(os.environ.get("SPACEFOLD_CORPUS") or ROOT / "build" / "corpus")
    cache = Cache(ROOT / "build" / "gpu-cache", CPU_LIMIT)
    return Toolchain(cache, packaged_ptxas(), corpus.resolve())


@pytest.fixture(scope="session")
def host(toolchain):
    return HostCompiler(toolchain)


class CpuBundle:
    """A bundle of host libraries, and runs of it."""

    def __init__(self, directory, builds=("stock", "spacefold", "nvcc")):
        manifest = Manifest("abc1234", dict.fromkeys(builds, "a compiler"), [90], [])
        self.bundle = Bundle(directory / "bundle", manifest)
        self.bundle.directory.mkdir()
        self.out = directory / "out"
        self.environment = os.environ | {"PYTHONPATH": str(CPU), "PATH": str(directory)}
        self.environment["OPENBLAS_NUM_THREADS"] = "1"  # Idle threads cost more than the tests.

    def add(self, module, build, library, kernels):
        copy = self.bundle.file(module, build, 90, "cubin")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(library, copy)
        self.bundle.manifest.images[stem(module, build, 90)] = Image(kernels)

    def command(self, *options):
        self.bundle.write()
        places = [f"--bundle={self.bundle.directory}", f"--out={self.out}"]
        return [sys.executable, ROOT / "test/gpu/run", *places, "--small", "--rounds=3", *options]

    def run(self, *options):
        command = self.command(*options)
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def results(self):
        return Results.read(self.out / FILE)


@pytest.fixture
def cpu_bundle(tmp_path):
    return CpuBundle(tmp_path)
