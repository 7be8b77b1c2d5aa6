"""The directory that travels from the machine with LLVM to the machine with a GPU."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gpucheck import job
from gpucheck.workloads import WORKLOADS
from gpucheck.workloads.model import Kind, Module, Route, Workload

STOCK, NVCC = "stock", "nvcc"
CONTROL = "control"
"""The stock build, loaded and timed a second time."""


@dataclass(frozen=True)
class Image:
    """One build of one module for one processor: its kernels, or why it has none."""

    kernels: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass
class Manifest:
    commit: str
    compilers: dict[str, str]
    """What each build was made with, in the order in which they run."""
    arches: list[int]
    workloads: list[str]
    images: dict[str, Image] = field(default_factory=dict)
    """By `stem`. A build that does not apply to a module has no entry."""


def stem(module: Module, build: str, arch: int) -> str:
    return f"{module.name}/{build}.sm_{arch}"


def program(directory: Path, name: str) -> Workload:
    """A generated program, as the checker wrote it into `directory`."""

    def make(*_: object) -> job.Job:
        files = (directory / f"{name}{suffix}" for suffix in (".json", ".expected.json"))
        return job.from_json(*(json.loads(file.read_text()) for file in files))

    module = Module(str(directory / f"{name}.ll"), Route.IR)
    return Workload(name, Kind.GENERATED, (module,), make, stock_may_fail=True)


@dataclass(frozen=True)
class Bundle:
    directory: Path
    manifest: Manifest

    @staticmethod
    def manifest_file(directory: Path) -> Path:
        """It is written last, so only a whole bundle has one."""
        return directory / "manifest.json"

    @staticmethod
    def read(directory: Path) -> "Bundle":
        fields = json.loads(Bundle.manifest_file(directory).read_text())
        fields["images"] = {key: Image(**image) for key, image in fields["images"].items()}
        return Bundle(directory, Manifest(**fields))

    def write(self) -> None:
        self.manifest_file(self.directory).write_text(json.dumps(asdict(self.manifest)))

    @property
    def programs(self) -> Path:
        return self.directory / "programs"

    def file(self, module: Module, build: str, arch: int, suffix: str) -> Path:
        return self.directory / "modules" / f"{stem(module, build, arch)}.{suffix}"

    def workload(self, name: str) -> Workload:
        return WORKLOADS.get(name) or program(self.programs, name)

    def builds(self, workload: Workload, arch: int) -> dict[str, str | None]:
        """Each build that applies to a workload, with the reason if it did not compile."""
        found = {}
        for build in self.manifest.compilers:
            keys = [stem(module, build, arch) for module in workload.modules]
            if all(key in self.manifest.images for key in keys):
                errors = (self.manifest.images[key].error for key in keys)
                found[build] = next(filter(None, errors), None)
        return found

    def code_for(self, capability: int) -> tuple[int, str]:
        """The processor and the kind of file to load. A cubin runs only in its own generation."""
        usable = [arch for arch in self.manifest.arches if arch <= capability]
        if not usable:
            raise LookupError(f"the bundle has no code for sm_{capability}: build it with --arch")
        arch = max(usable)
        return arch, "cubin" if arch // 10 == capability // 10 else "ptx"
