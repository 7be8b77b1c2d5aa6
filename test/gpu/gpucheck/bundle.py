"""The directory that travels from the machine with LLVM to the machine with a GPU."""

from pathlib import Path

DEFAULT = Path(__file__).resolve().parents[3] / "build" / "gpu-check"

BUILDS = ("stock", "spacefold")


def ptx(directory: Path, name: str, build: str) -> Path:
    return directory / f"{name}.{build}.ptx"


def description(directory: Path, name: str) -> Path:
    """How to launch a generated kernel."""
    return directory / f"{name}.json"


def expected(directory: Path, name: str) -> Path:
    """What the simulator got from a generated kernel before any optimisation."""
    return directory / f"{name}.expected.json"


def index(directory: Path) -> Path:
    """The names of the kernels, one a line. It is written last, so only a whole build has one."""
    return directory / "index"


def read_index(directory: Path) -> list[str]:
    return index(directory).read_text().splitlines()
