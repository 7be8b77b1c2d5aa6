"""Markdown tables of the results on the corpus."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from bench.corpus import Unit
from bench.counts import Result

TITLES = {
    "stock": "Stock",
    "attributor": "Attributor",
    "nvcc": "nvcc",
    "spacefold": "Spacefold",
    "clang": "clang",
    "clang-spacefold": "clang + Spacefold",
    "link": "Stock, linked",
    "link-spacefold": "Spacefold, linked",
}


@dataclass(frozen=True)
class Report:
    """Markdown to show, its short form for the page, and what went wrong while it was measured."""

    text: str
    summary: str
    failures: Sequence[str] = ()


@dataclass(frozen=True)
class Measure:
    title: str
    of: Callable[[Result], float | None]
    decimals: int = 0
    combine: Callable[[Iterable[float]], float] = sum


def resource(name: str) -> Callable[[Result], float | None]:
    return lambda result: getattr(result.resources, name, None)


GENERIC = Measure("Generic accesses", lambda result: result.generic)
INSTRUCTIONS = Measure("Machine instructions", resource("instructions"))
STATIC = (
    GENERIC,
    INSTRUCTIONS,
    Measure("Stack bytes", resource("stack_bytes")),
    Measure("Spill bytes", resource("spill_bytes")),
    Measure("Registers", resource("registers")),
)
MEASURES = (
    *STATIC,
    Measure("CPU seconds", lambda r: r.cost.cpu_seconds if r.cost else None, decimals=2),
    Measure("Peak MiB", lambda r: r.cost.peak_kib / 1024 if r.cost else None, combine=max),
)


def markdown(headers: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    alignment = ["left"] * text_columns + ["right"] * (len(headers) - text_columns)
    return tabulate(rows, headers, "pipe", disable_numparse=True, colalign=alignment)


def number(value: float | None, decimals: int = 0) -> str:
    return "" if value is None else f"{value:,.{decimals}f}"


def ratio(ours: float | None, theirs: float | None, decimals: int = 3) -> str:
    return number(ours / theirs, decimals) if ours is not None and theirs else ""


def group_of(unit: Unit) -> str:
    return f"{unit.target}, held out" if unit.held_out else unit.target


class Grid:
    """Results by unit and configuration."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = {(result.unit, result.config): result for result in results}
        self.configs = [config for config in TITLES if any(r.config == config for r in results)]
        self.groups: dict[str, list[Unit]] = {}
        for unit in dict.fromkeys(result.unit for result in results):
            self.groups.setdefault(group_of(unit), []).append(unit)

    @property
    def units(self) -> list[Unit]:
        return [unit for units in self.groups.values() for unit in units]

    def value(self, measure: Measure, unit: Unit, config: str) -> float | None:
        result = self.results.get((unit, config))
        return measure.of(result) if result else None

    def total(self, measure: Measure, units: Sequence[Unit], config: str) -> float | None:
        """None if any unit lacks the figure, since a partial sum would flatter its compiler."""
        values = [self.value(measure, unit, config) for unit in units]
        known = [value for value in values if value is not None]
        return measure.combine(known) if len(known) == len(values) else None

    def row(self, measure: Measure, units: Sequence[Unit]) -> list[str]:
        totals = {config: self.total(measure, units, config) for config in self.configs}
        cells = [
            "failed"
            if value is None and self._failed(units, config)
            else number(value, measure.decimals)
            for config, value in totals.items()
        ]
        return cells + self._against_stock(totals)

    def headers(self, *first: str) -> list[str]:
        last = ["Spacefold / stock"] if self._against_stock(dict.fromkeys(self.configs)) else []
        return [*first, *(TITLES[config] for config in self.configs), *last]

    def _failed(self, units: Sequence[Unit], config: str) -> bool:
        results = (self.results.get((unit, config)) for unit in units)
        return any(result and result.error for result in results)

    @staticmethod
    def _against_stock(totals: Mapping[str, float | None]) -> list[str]:
        both = {"stock", "spacefold"} <= totals.keys()
        return [ratio(totals["spacefold"], totals["stock"])] if both else []


def totals(grid: Grid, measures: Sequence[Measure] = MEASURES) -> str:
    rows = [
        [f"{group} ({len(units)})", measure.title, *grid.row(measure, units)]
        for group, units in grid.groups.items()
        for measure in measures
    ]
    rows = [row for row in rows if any(row[2:])]
    return markdown(grid.headers("Units", "Measure"), rows, text_columns=2)


def by_unit(grid: Grid, measure: Measure) -> str:
    rows = [
        [unit.name + (" (held out)" if unit.held_out else ""), *grid.row(measure, [unit])]
        for unit in grid.units
    ]
    return markdown(grid.headers(measure.title), rows)


def losses(grid: Grid, margin: float = 0.01) -> str:
    """More generic accesses than any peer, or over `margin` more of anything else than stock."""
    rows = []
    for unit in grid.units:
        for measure in STATIC:
            ours = grid.value(measure, unit, "spacefold")
            is_generic = measure is GENERIC
            for peer in ("stock", "attributor", "nvcc") if is_generic else ("stock",):
                theirs = grid.value(measure, unit, peer)
                if ours is None or theirs is None:
                    continue
                if ours > theirs * (1 if is_generic else 1 + margin):
                    figures = [number(theirs), number(ours), ratio(ours, theirs)]
                    rows.append([unit.name, measure.title, TITLES[peer], *figures])
    if not rows:
        return "Spacefold loses in no unit."
    headers = ["Spacefold loses in", "Measure", "To", "Theirs", "Spacefold", "Ratio"]
    return markdown(headers, rows, text_columns=3)
