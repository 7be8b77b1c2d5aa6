"""The kernels in `kernels/speed` that mostly compute or count."""

import numpy as np

from gpucheck.job import Data, Expected, Job, Region
from gpucheck.workloads.model import (
    DOUBLE,
    Array,
    Random,
    Results,
    Size,
    floats,
    launch,
    output,
    own,
    single,
    source,
    updated,
    words,
)


def volatile_fold(random: Random, size: Size) -> Job:
    grid = size.grid(240)
    warps = floats(random, grid.items // 32, 32)
    return Job(
        {"out": grid.output(), "in": grid.source(warps)},
        grid.launch("volatile_fold", "out", "in"),
        lambda: {"out": single(warps.sum(axis=1, dtype=float).repeat(32))},
    )


def assembly_atomic(random: Random, size: Size) -> Job:
    grid = size.grid(48)
    digits = random.integers(256, size=grid.slots(16), dtype=np.uint8)
    return Job(
        {"out": grid.output(), "digits": grid.source(digits)},
        grid.launch("assembly_atomic", "out", "digits"),
        lambda: {"out": words([np.bincount(block.ravel(), minlength=256) for block in digits])},
    )


def assembly_space_test(random: Random, size: Size) -> Job:
    grid, cells, amount = size.grid(96), size.pick(1 << 18, 64), np.float64(0.5)
    where = random.integers(cells, size=grid.items, dtype=np.uint32)
    buffers = {
        "grid": Region(Data.addresses("mass")),
        "mass": updated(np.zeros(cells)),
        "where": grid.source(where),
    }
    return Job(
        buffers,
        grid.launch("assembly_space_test", "grid", "where", amount),
        lambda: {"mass": Expected(np.bincount(where, minlength=cells) * grid.copies * amount)},
    )


def byte_counters(random: Random, size: Size) -> Job:
    grid, count = size.grid(32), 8
    values = random.integers(256, size=grid.slots(count), dtype=np.uint8)
    return Job(
        {"out": grid.output(), "in": grid.source(values)},
        grid.launch("byte_counters", "out", "in", count),
        lambda: {"out": words((values % 32 == np.arange(grid.threads) % 32).sum(axis=1))},
    )


def columns_after_atomic(random: Random, size: Size) -> Job:
    grid, names = size.grid(3), ("price", "weight", "age")
    columns = floats(random, 3, grid.blocks, grid.threads)
    buffers = {name: grid.source(column) for name, column in zip(names, columns, strict=True)}
    buffers["table"] = Region(Data.addresses(*names))
    buffers |= {"counts": grid.counters(), "recent": grid.output()}

    def reference() -> Results:
        beats = (columns[..., np.newaxis, :] < columns[..., np.newaxis]).all(axis=0)
        return {"counts": words(np.tril(beats).sum(axis=(1, 2)))}

    return Job(buffers, grid.launch("columns_after_atomic", "table", "counts", "recent"), reference)


def hash_insert(random: Random, size: Size) -> Job:
    grid = size.grid(8)
    keys = random.integers(1, 2000, (grid.blocks, grid.threads), np.int32)
    buffers = {
        "tables": updated(np.zeros(2 * grid.items, np.int32), grid.copies),
        "distinct": grid.counters(),
        "keys": grid.source(keys),
        "salt": source(np.uint32(40503)),
    }
    return Job(
        buffers,
        grid.launch("hash_insert", "tables", "distinct", "keys", "salt"),
        lambda: {"distinct": words([len(np.unique(block)) for block in keys])},
    )


def scratch_level(random: Random, size: Size) -> Job:
    """One launch works in shared memory, and one in global memory."""
    grid, rounds = size.grid(32), 16
    rings = floats(random, grid.blocks, grid.threads)
    buffers = {name: grid.output() for name in ("near", "far", "spare")}

    def reference() -> Results:
        work = rings.astype(float)
        for _ in range(rounds):
            work = work / 2 + (np.roll(work, 1, axis=1) + np.roll(work, -1, axis=1)) / 4
        return {"near": single(work), "far": single(work)}

    launches = grid.launch("scratch_level", "near", "in", "spare", 0, rounds)
    launches += grid.launch("scratch_level", "far", "in", "spare", 1, rounds)
    return Job(buffers | {"in": grid.source(rings)}, launches, reference)


def virtual_shapes(random: Random, size: Size) -> Job:
    grid, count = size.grid(12), 24
    sizes, rays = floats(random, count), floats(random, *grid.slots(3))
    buffers = {
        "out": grid.output(),
        "list": output(count, np.uint64),
        "pool": output(64 * count, np.uint8),
        "sizes": source(sizes),
        "rays": grid.source(rays),
    }

    def reference() -> Results:
        x, y, z = rays.transpose(1, 0, 2)
        nearest, shade = np.full_like(x, 2), np.zeros_like(x)
        for index, extent in enumerate(sizes):
            ball, wall = (extent * x, y, extent > z), (extent - y, np.ones_like(y), extent < x)
            group = (extent * x, y, (extent > z) & (extent * x > z))
            distance, tone, hit = (ball, wall, group)[index % 3]
            nearer = hit & (distance < nearest)
            nearest[nearer], shade[nearer] = distance[nearer], tone[nearer]
        return {"out": single(nearest + shade)}

    build = launch("build_shapes", 1, count, "list", "pool", "sizes")
    trace = grid.launch("virtual_shapes", "out", "list", "rays", count)
    return Job(buffers, [build, *trace], reference)


def corners(random: Random, size: Size) -> Job:
    grid = size.grid(24)
    points = random.uniform(0.001, 0.01, 4096)
    corner = random.integers(len(points), size=grid.slots(8), dtype=np.uint32)

    def reference() -> Results:
        a, b, c = points, points / 2, points / 4
        for _ in range(25):
            a = a * b + c
            b = b * c + a
            c = c * a + b
        x, y, z = (each[corner].transpose(1, 0, 2) for each in (a, b, c))
        total = x[0] * y[7] + x[1] * z[6] + y[2] * z[5] + x[3] * y[4] + z[0] * x[7] + y[1] * x[6]
        total += z[2] * x[5] + y[3] * z[4] + y[0] * z[7] + z[1] * y[6] + x[2] * y[5] + z[3] * x[4]
        return {"out": Expected(total, DOUBLE)}

    buffers = {"out": grid.output(2), "points": source(points), "corner": grid.source(corner)}
    return Job(buffers, grid.launch("corners", "out", "points", "corner"), reference)


def long_step(random: Random, size: Size) -> Job:
    grid, step = size.grid(1), np.float64(0.01)
    state = random.uniform(0.3, 0.6, grid.slots(12))

    def slope(y: Array, dy: Array, time: float) -> None:
        for a in list(range(6)) * 100:
            b = (a + 1) % 6
            dy[a] = y[b] * dy[a] + np.sqrt(y[a] * y[b] + time) / (y[a] + dy[b])

    def reference() -> Results:
        y, dy = np.split(state.transpose(1, 0, 2).copy(), 2)
        for time in (0, float(step)):
            slope(y, dy, time)
            y += step * dy
        return {"out": Expected(y.transpose(1, 0, 2), DOUBLE)}

    buffers = {"out": grid.output(12), "in": grid.source(state)}
    return Job(buffers, grid.launch("long_step", "out", "in", step), reference)


def sunk_sum(random: Random, size: Size) -> Job:
    grid, rounds = size.grid(4.5), 16
    first, second = random.random(grid.slots(40)), random.random(grid.slots(28))
    buffers = {
        "scores": grid.output(2),
        "trace": grid.output(2 * rounds),
        "first": grid.source(first),
        "second": grid.source(second),
    }

    def reference() -> Results:
        cells, trace = second.copy(), np.zeros(grid.slots(rounds))
        for index in range(rounds):
            for i in range(28):
                cells[:, i] = cells[:, i] * 0.75 + cells[:, (i + 5) % 28]
            trace[:, index] = cells[:, 0]
        scores = np.einsum("bit,i->bt", first, 1.25 ** np.arange(39, -1, -1))
        return {"scores": Expected(scores, DOUBLE), "trace": Expected(trace, DOUBLE)}

    return Job(buffers, grid.launch("sunk_sum", *buffers, rounds), reference)


def tables_in_turn(random: Random, size: Size) -> Job:
    grid = size.grid(4)
    samples = random.integers(1 << 16, size=grid.slots(8), dtype=np.uint16)

    def repeats(values: Array) -> Array:
        bins = values % 96
        return np.asarray(sum((bins[:, :i] == bins[:, [i]]).sum(axis=1) for i in range(8)))

    return Job(
        {"out": grid.output(), "samples": grid.source(samples)},
        grid.launch("tables_in_turn", "out", "samples"),
        lambda: {"out": words(repeats(samples & 255) + 100 * repeats(samples >> 8))},
    )


def idle_addresses(random: Random, size: Size) -> Job:
    grid, rounds = size.grid(12), 16
    field = floats(random, *grid.slots(16))

    def reference() -> Results:
        cells, shed = field.astype(float), np.zeros((grid.blocks, grid.threads))
        for index in range(rounds):
            for i in range(16):
                cells[:, i] = cells[:, i] * 0.75 + cells[:, (i + 1) % 16] * 0.25
            shed += np.roll(cells[:, 0], index, axis=1)
        return {"field": single(cells), "shed": single(shed)}

    buffers = {"field": updated(field, grid.copies), "shed": grid.output()}
    return Job(buffers, grid.launch("idle_addresses", *buffers, grid.threads, rounds), reference)


WORKLOADS = [
    own("speed", make)
    for make in (
        virtual_shapes,
        columns_after_atomic,
        scratch_level,
        hash_insert,
        byte_counters,
        assembly_atomic,
        assembly_space_test,
        volatile_fold,
        corners,
        long_step,
        sunk_sum,
        tables_in_turn,
        idle_addresses,
    )
]
