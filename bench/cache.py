"""Run a tool once for each distinct input, and keep its output, its messages and its cost.

A step's key is a digest of its command in which files stand for their contents. So a rebuilt plugin
that makes the same IR pays for `opt` again, but not for the back end.
"""

import fcntl
import functools
import hashlib
import json
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

OUTPUT = "output"
"""What a command calls the file that it writes."""


@dataclass(frozen=True)
class Cost:
    """How a command ended and what it used, its children included."""

    status: int
    cpu_seconds: float
    peak_kib: int

    @property
    def timed_out(self) -> bool:
        return self.status == 128 + signal.SIGXCPU


@dataclass(frozen=True)
class Step:
    """A finished command."""

    directory: Path
    cost: Cost

    @property
    def output(self) -> Path:
        return self.directory / OUTPUT

    @property
    def stdout(self) -> Path:
        return self.directory / "stdout"

    @property
    def stderr(self) -> Path:
        return self.directory / "stderr"


class StepError(Exception):
    """A command failed or ran out of time."""

    def __init__(self, tool: str, step: Step) -> None:
        lines = step.stderr.read_text(errors="replace").splitlines()
        cause = next((line for line in lines if "error" in line.lower()), "".join(lines[:1]))
        self.summary = f"{tool} ran out of time" if step.cost.timed_out else f"{tool} failed"
        super().__init__(f"{self.summary}: {cause[:200]} (see {step.stderr})")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def tool_identity(tool: Path) -> str:
    """LLVM's tools are thin wrappers of one library, so the version counts as well as the file."""
    version = subprocess.run([tool, "--version"], capture_output=True, text=True, check=False)
    return digest(tool) + version.stdout.partition("Host CPU")[0]


def measure(command: Sequence[str | Path], directory: Path, cpu_limit: int) -> Step:
    """Run `command` in `directory`. The limit is on CPU time, so a busy machine cannot trip it."""
    # A child's peak memory starts at its parent's, so a small parent, GNU time, has to read it.
    peak = directory / "peak"
    wrapper: list[str | Path] = ["time", "--quiet", "--format=%M", "--output", peak]
    wrapper += ["prlimit", "--core=0", f"--cpu={cpu_limit}:{cpu_limit + 10}"]
    with (directory / "stdout").open("wb") as stdout, (directory / "stderr").open("wb") as stderr:
        child = subprocess.Popen([*wrapper, *command], cwd=directory, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode < 0 or child.returncode == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    cost = Cost(child.returncode, usage.ru_utime + usage.ru_stime, int(peak.read_text()))
    return Step(directory, cost)


class Cache:
    """A directory of steps, which several runs can share at the same time."""

    def __init__(self, directory: Path, cpu_limit: int) -> None:
        self.directory = directory
        self.cpu_limit = cpu_limit
        directory.mkdir(parents=True, exist_ok=True)

    def keep(self, content: bytes, name: str) -> Path:
        """Store a file under its digest, where nothing changes it during a run."""
        path = self.directory / f"{hashlib.sha256(content).hexdigest()[:24]}.{name}"
        with path.with_name(f"{path.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                partial = path.with_name(f"{path.name}.partial")
                partial.write_bytes(content)
                partial.rename(path)
        return path

    def run(self, tool: Path, arguments: Sequence[str | Path], salt: str = "") -> Step:
        """Return the step for this command. A `Path` among the arguments is an input file.

        Successes are kept, and so is running out of time until the limit is raised. `salt` stands
        for whatever else tells two runs of one command apart.
        """
        words = [digest(word) if isinstance(word, Path) else word for word in arguments]
        key = hashlib.sha256(json.dumps([tool_identity(tool), words, salt]).encode()).hexdigest()
        directory = self.directory / key[:24]
        with directory.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            step = self._finished(directory) or self._execute([tool, *arguments], directory)
        if step.cost.status != 0:
            raise StepError(tool.name, step)
        return step

    def _finished(self, directory: Path) -> Step | None:
        record = directory / "step.json"
        if not record.exists():
            return None
        fields = json.loads(record.read_text())
        cost = Cost(**fields["cost"])
        if cost.status == 0 or (cost.timed_out and fields["cpu_limit"] >= self.cpu_limit):
            return Step(directory, cost)
        return None

    def _execute(self, command: list[str | Path], directory: Path) -> Step:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        step = measure(command, directory, self.cpu_limit)
        record = {
            "command": [str(word) for word in command],
            "cpu_limit": self.cpu_limit,
            "cost": asdict(step.cost),
        }
        partial = directory / "step.partial"
        partial.write_text(json.dumps(record, indent=1))
        partial.rename(directory / "step.json")
        return step
