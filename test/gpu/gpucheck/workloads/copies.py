"""Per-thread copies of data that never changes: `kernels/copies`."""

import numpy as np

from gpucheck.job import Data, Expected, Job
from gpucheck.workloads.model import Random, Size, floats, own, single, source, words


def two_tables(random: Random, size: Size) -> Job:
    grid = size.grid(16)
    fine, coarse = floats(random, 2, 64)
    index = random.integers(64, size=grid.items, dtype=np.uint32)
    return Job(
        {"out": grid.output(), "index": grid.source(index)},
        grid.launch("two_tables", "out", "index", 1),
        lambda: {"out": Expected(fine[index])},
        {"fine": source(fine), "coarse": source(coarse)},
    )


def indexed_parameter(kernel: str, random: Random, size: Size) -> Job:
    grid = size.grid(32)
    weights = floats(random, 64)
    index = random.integers(64, size=grid.items, dtype=np.uint32)
    return Job(
        {"out": grid.output(), "index": grid.source(index)},
        grid.launch(kernel, Data.of(weights), "out", "index"),
        lambda: {"out": Expected(weights[index])},
    )


def parameter_copy(random: Random, size: Size) -> Job:
    return indexed_parameter("parameter_copy", random, size)


def parameter_by_value(random: Random, size: Size) -> Job:
    return indexed_parameter("parameter_by_value", random, size)


def parameter_cursor(random: Random, size: Size) -> Job:
    grid, count = size.grid(32), 100
    keys = random.integers(1 << 32, size=128, dtype=np.uint32)
    values = random.integers(1 << 32, size=grid.items, dtype=np.uint32)
    return Job(
        {"out": grid.output(), "values": grid.source(values)},
        grid.launch("parameter_cursor", Data.of(keys), "out", "values", count),
        lambda: {"out": words(np.searchsorted(np.sort(keys[:count]), values))},
    )


def filled_table(random: Random, size: Size) -> Job:
    grid = size.grid(256)
    index = random.integers(40, size=grid.items, dtype=np.uint32)
    return Job(
        {"out": grid.output(), "index": grid.source(index)},
        grid.launch("filled_table", "out", "index"),
        lambda: {"out": single(1 / (index + 1))},
    )


WORKLOADS = [
    own("copies", make)
    for make in (two_tables, parameter_copy, parameter_by_value, parameter_cursor, filled_table)
]
