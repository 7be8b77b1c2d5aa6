"""Check that the plugin does no harm on real code."""

from collections.abc import Sequence

from bench.corpus import Unit
from bench.counts import Result

BASELINES = {"spacefold": "stock", "clang-spacefold": "clang"}

FROM_SOURCE = ("sm_90.ggml.cpy", "gfx942.lightgbm.tree")
"""Quick to compile, and stock LLVM leaves generic accesses in them."""


def work(units: Sequence[Unit]) -> list[tuple[Unit, str]]:
    """Every unit through `opt`, and one of each target through `clang -fpass-plugin`."""
    pairs = [(unit, config) for unit in units for config in ("stock", "spacefold")]
    for target in dict.fromkeys(unit.target for unit in units):
        unit = min(
            (unit for unit in units if unit.target == target),
            key=lambda unit: (unit.name not in FROM_SOURCE, unit.bitcode.stat().st_size),
        )
        pairs += [(unit, "clang"), (unit, "clang-spacefold")]
    return pairs


def regressions(results: Sequence[Result]) -> list[str]:
    """Name each unit in which the plugin leaves more generic accesses than stock LLVM."""
    generic = {(result.unit, result.config): result.generic for result in results}
    found = []
    for (unit, config), ours in generic.items():
        stock = generic.get((unit, BASELINES.get(config, "")))
        if ours is not None and stock is not None and ours > stock:
            found.append(f"{unit.name} ({config}): {ours} generic accesses, but stock has {stock}")
    return found
