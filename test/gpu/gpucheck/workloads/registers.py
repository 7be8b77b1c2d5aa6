"""Kernels in which known spaces can cost registers: `kernels/registers`.

Each is timed in blocks of 256 threads. It is also a case in blocks of 1,024, which launch only
with at most 64 registers a thread.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gpucheck.job import Data, Job, Region
from gpucheck.workloads.model import (
    THREADS,
    Array,
    Grid,
    Kind,
    Module,
    Random,
    Results,
    Size,
    Workload,
    floats,
    single,
    source,
)


def windows(values: Array, width: int) -> Array:
    """For each item, the next `width` values. They run on into the next copy."""
    return sliding_window_view(np.concatenate([values, values[: width - 1]]), width).astype(float)


def views(grid: Grid, first: str, second: str, outputs: int) -> Region:
    """For each thread of a block: its element of two arrays, and its lane of its warp's output."""
    thread = np.arange(grid.threads, dtype=np.uint64)
    offsets = np.stack([thread, thread, thread // 32 * 32 * outputs + thread % 32], axis=1)
    data, starts = Data.of(4 * offsets), 24 * np.arange(grid.threads)
    return Region(
        data.pointing(first, starts).pointing(second, starts + 8).pointing("out", starts + 16)
    )


def by_warp(rows: Array) -> Array:
    return rows.reshape(-1, 32, rows.shape[1]).transpose(0, 2, 1)


def opted_out(random: Random, grid: Grid) -> Job:
    seeds = floats(random, grid.items) / 64

    def reference() -> Results:
        x = seeds + np.arange(24.0)[:, np.newaxis]
        for _ in range(100):
            for j in range(24):
                x[j] = x[j] * seeds + x[(j + 1) % 24]
        return {"out": single(x.sum(axis=0))}

    buffers = {"out": grid.output(), "in": grid.source(seeds)}
    return Job(buffers, grid.launch("opted_out", "out", "in"), reference)


def staged_sums(random: Random, grid: Grid) -> Job:
    live = steps = 40
    matrix, weights = floats(random, steps, live), floats(random, grid.items)
    buffers = {
        "views": Region(Data.addresses("in", "weights", "out")),
        "in": source(matrix),
        "weights": source(weights, grid.copies + 1),
        "out": grid.output(live + 1),
    }

    def reference() -> Results:
        x = np.arange(live) + np.einsum("ti,ij->tj", windows(weights, steps), matrix)
        return {"out": single(np.hstack([x, x[:, :1]]))}

    shared_bytes = 4 * (32 * live + grid.threads)
    launches = grid.launch("staged_sums", "views", steps, shared_bytes=shared_bytes)
    return Job(buffers, launches, reference)


def unrolled_filter(random: Random, grid: Grid) -> Job:
    live, steps = 32, 4
    signal, taps = floats(random, grid.items), floats(random, grid.threads)
    buffers = {
        "views": views(grid, "in", "weights", live + steps),
        "in": source(signal, grid.copies + 1),
        "weights": source(taps),
        "out": grid.output(live + steps),
    }

    def reference() -> Results:
        ahead = windows(signal, live + steps)
        x = taps[:live] * sum(ahead[:, i : i + live] for i in range(steps))
        return {"out": single(by_warp(np.hstack([x, taps[0] * ahead[:, :steps].cumsum(axis=1)])))}

    launches = grid.launch("unrolled_filter", "views", shared_bytes=4 * grid.threads)
    return Job(buffers, launches, reference)


def weights_in_shared(random: Random, grid: Grid) -> Job:
    live, steps = 32, 64
    starts, signal = floats(random, grid.threads + live), floats(random, grid.items)
    buffers = {
        "views": views(grid, "in", "signal", live + 1),
        "in": source(starts),
        "signal": source(signal, grid.copies + 1),
        "out": grid.output(live + 1),
    }

    def reference() -> Results:
        taps = signal.reshape(grid.blocks, 1, -1)[..., :live]
        sums = windows(signal, steps).sum(axis=1).reshape(grid.blocks, -1, 1)
        x = (windows(starts, live)[: grid.threads] + sums * taps).reshape(-1, live)
        return {"out": single(by_warp(np.hstack([x, x[:, :1]])))}

    launches = grid.launch("weights_in_shared", "views", steps, shared_bytes=4 * grid.threads)
    return Job(buffers, launches, reference)


def both(make: Callable[[Random, Grid], Job], mebi: float) -> list[Workload]:
    name = make.__name__
    modules = (Module(f"gpu/kernels/registers/{name}.cu", nvcc=True),)
    timed = Workload(name, Kind.OWN, modules, lambda r, size: make(r, size.grid(mebi, THREADS)))

    def widest(random: Random, _: Size) -> Job:
        return make(random, Grid(1024, 2, 1024))

    return [timed, replace(timed, name=f"{name}_1024_threads", kind=Kind.CASE, make=widest)]


WORKLOADS = [
    *both(staged_sums, 2),
    *both(unrolled_filter, 16),
    *both(weights_in_shared, 6),
    *both(opted_out, 12),
]
