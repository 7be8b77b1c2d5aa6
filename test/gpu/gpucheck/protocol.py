"""What the runner asks of a worker process, and how the worker answers on its standard output."""

import json
from dataclasses import asdict, dataclass
from enum import Enum
from typing import Any

from gpucheck.results import Phase

PREFIX = "@gpu-check "
"""Tells a worker's messages from what kernels, CUDA and `compute-sanitizer` print."""


class Event(str, Enum):
    DEVICE = "device"
    """The GPU starts on a build, so the short time limit applies."""
    HOST = "host"
    """The GPU has finished."""
    RECORD = "record"
    """The next step is done."""


@dataclass(frozen=True)
class Order:
    bundle: str
    arch: int
    suffix: str
    small: bool
    rounds: int
    scratch: str
    """A directory in which stock's results outlive a process."""
    seconds: int
    """When a worker ends by itself, in case the runner was killed."""
    phase: Phase = Phase.CHECK
    steps: tuple[tuple[str, str], ...] = ()
    """Workloads and builds. For a timing, they all have the same workload."""

    def encode(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def decode(text: str) -> "Order":
        fields = json.loads(text)
        steps = tuple((workload, build) for workload, build in fields["steps"])
        return Order(**fields | {"phase": Phase(fields["phase"]), "steps": steps})


def send(event: Event, **fields: Any) -> None:
    # A kernel's `printf` may have left a line open.
    print(f"\n{PREFIX}{json.dumps([event, fields])}", flush=True)


def receive(line: str) -> tuple[Event, dict[str, Any]] | None:
    if not line.startswith(PREFIX):
        return None
    event, fields = json.loads(line.removeprefix(PREFIX))
    return Event(event), fields
