"""Hold the cost model's estimate of each kernel's registers against what the back end used."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from bench import kernels
from bench.corpus import llvm
from bench.counts import Result, Run
from bench.tables import Report, markdown, number

ESTIMATE = re.compile(r"^@(\S+): live (\d+) registers (\d+) limit (\d+)", re.MULTILINE)
# The usual distance between two steps of occupancy.
STEP = 8


@dataclass(frozen=True)
class Sample:
    unit: str
    live: int
    estimate: int
    limit: int
    used: int

    @property
    def error(self) -> int:
        return abs(min(self.estimate, self.limit) - self.used)


def samples_of(run: Run, result: Result) -> list[Sample]:
    unit, load = result.unit, run.plugin.load if run.plugin else []
    options = [f"-mcpu={unit.cpu}", "-passes=print<spacefold-registers>", "-disable-output"]
    printed = run.cache.run(llvm("opt"), [*load, *options, result.files["bc"]]).stderr.read_text()
    used = kernels.kernels_of(run, result, unit.cpu)
    return [
        Sample(unit.name, int(live), int(estimate), int(limit), used[name].registers)
        for name, live, estimate, limit in ESTIMATE.findall(printed)
        if name in used
    ]


def weights(samples: Sequence[Sample]) -> list[float]:
    """Each unit counts alike, as one with a thousand instances of a template is one program."""
    units = [sample.unit for sample in samples]
    sizes = {unit: units.count(unit) for unit in set(units)}
    return [1 / (sizes[unit] * len(sizes)) for unit in units]


def fit(samples: Sequence[Sample]) -> tuple[int, int]:
    """The base and percentage with the least mean error."""
    weighted = list(zip(weights(samples), samples, strict=True))

    def error(line: tuple[int, int]) -> float:
        return sum(
            weight * abs(min(line[0] + it.live * line[1] // 100, it.limit) - it.used)
            for weight, it in weighted
        )

    return min(((base, slope) for base in range(25) for slope in range(50, 205, 5)), key=error)


def row(title: str, samples: Sequence[Sample]) -> list[str]:
    weighted = list(zip(weights(samples), samples, strict=True))
    return [
        title,
        number(len(samples)),
        number(statistics.median(it.error for it in samples), 1),
        number(sum(weight * it.error for weight, it in weighted), 1),
        f"{sum(weight * it.error / max(it.used, 1) for weight, it in weighted):.0%}",
        f"{sum(weight for weight, it in weighted if it.error <= STEP):.0%}",
    ]


def compare(run: Run, results: Sequence[Result]) -> Report:
    groups: dict[tuple[bool, str], list[Sample]] = {}
    for result in results:
        key = (result.unit.held_out, result.unit.target)
        groups.setdefault(key, []).extend(samples_of(run, result))
    rows, fits = [], []
    for (is_held_out, target), samples in groups.items():
        rows.append(row(f"{target}, held out" if is_held_out else target, samples))
        if not is_held_out:
            fits.append("The best fit for {} is {} + {}%.".format(target, *fit(samples)))
    headers = ["Units", "Kernels", "Median error", "Mean error", "Relative", f"Within {STEP}"]
    text = f"{markdown(headers, rows)}\n\n{' '.join(fits)}"
    return Report(text, text, [])
