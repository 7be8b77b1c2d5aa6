"""The units that `scripts/corpus` builds, and the tools that compile them."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from bench.cache import digest

ROOT = Path(__file__).resolve().parent.parent


class UsageError(Exception):
    """The request cannot be met, and the message says why."""


def llvm(tool: str) -> Path:
    path = Path(os.environ.get("LLVM_BIN", "/usr/lib/llvm-22/bin"), tool).absolute()
    if not path.exists():
        raise UsageError(
            f"{path} is missing: install LLVM 22, or set LLVM_BIN to its bin directory"
        )
    return path


@dataclass(frozen=True)
class Unit:
    """One translation unit for one GPU, named CPU.PROJECT.UNIT."""

    corpus: Path
    name: str
    held_out: bool = False

    @property
    def bitcode(self) -> Path:
        return self.corpus / ("held-out" if self.held_out else "ir") / f"{self.name}.bc"

    @property
    def cpu(self) -> str:
        return self.name.partition(".")[0]

    @property
    def target(self) -> str:
        return "NVPTX" if self.cpu.startswith("sm_") else "AMDGPU"

    @property
    def clang_arguments(self) -> list[str]:
        """How clang reads the source. Paths are relative to the corpus."""
        return (self.corpus / "recipes" / f"{self.name}.args").read_text().splitlines()

    @property
    def kernel_pattern(self) -> str:
        """Which of the source's kernels belong to the unit."""
        recipe = self.corpus / "recipes" / f"{self.name}.kernels"
        return recipe.read_text().strip() if recipe.exists() else "*"

    def cuda(self, tool: str) -> Path:
        return self.corpus / "cuda" / "bin" / tool


def fetch(corpus: Path, held_out: bool) -> None:
    """Build whatever is missing of the corpus."""
    script = ROOT / "scripts" / "corpus"
    stamp = corpus / f".done.{'all' if held_out else 'main'}.{digest(script)[:12]}"
    if stamp.exists():
        return
    options = ["--held-out"] if held_out else []
    if subprocess.run([script, *options, corpus], check=False).returncode != 0:
        raise UsageError(f"scripts/corpus could not build the corpus in {corpus}")
    stamp.touch()


def select(corpus: Path, which: str, wanted: Sequence[str], skipped: Sequence[str]) -> list[Unit]:
    """The units of the set `which` that match a `wanted` pattern, if any, and no `skipped` one.

    A pattern may match any part of a name.
    """
    units = []
    if which != "held-out":
        units += [Unit(corpus, path.stem) for path in corpus.glob("ir/*.bc")]
    if which != "main":
        units += [Unit(corpus, path.stem, held_out=True) for path in corpus.glob("held-out/*.bc")]
    units.sort(key=lambda unit: (unit.held_out, unit.target != "NVPTX", unit.name))

    def matching(patterns: Sequence[str]) -> set[Unit]:
        found: set[Unit] = set()
        for pattern in patterns:
            matches = {unit for unit in units if fnmatchcase(unit.name, f"*{pattern}*")}
            if not matches:
                names = ", ".join(unit.name for unit in units)
                raise UsageError(f"no unit matches '{pattern}'; the units are {names}")
            found |= matches
        return found

    chosen = (matching(wanted) if wanted else set(units)) - matching(skipped)
    if not chosen:
        raise UsageError("no unit is left to measure")
    return [unit for unit in units if unit in chosen]
