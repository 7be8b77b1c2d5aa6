"""The kernels in `kernels/speed` that mostly move data."""

import numpy as np

from gpucheck.job import Expected, Job
from gpucheck.workloads.model import (
    DOUBLE,
    Random,
    Results,
    Size,
    floats,
    own,
    single,
    source,
    updated,
    words,
)


def long_assignment(random: Random, size: Size) -> Job:
    grid = size.grid(4)
    cells = random.random((grid.blocks, grid.threads, 24))
    order = random.random((grid.blocks, grid.threads)).argsort().astype(np.uint32)
    return Job(
        {"sorted": grid.output(48), "cells": grid.source(cells), "order": grid.source(order)},
        grid.launch("long_assignment", "sorted", "cells", "order"),
        lambda: {"sorted": Expected(np.take_along_axis(cells, order[..., np.newaxis], axis=1))},
    )


def ragged_rows(random: Random, size: Size) -> Job:
    grid, width = size.grid(8), 16
    lengths = random.integers(width + 1, size=(grid.blocks, grid.threads))
    starts = np.pad(lengths.cumsum(axis=1), ((0, 0), (1, 0))).astype(np.uint32)
    packed = floats(random, grid.blocks, grid.threads * width)

    def reference() -> Results:
        padded = np.zeros((grid.blocks, grid.threads, width), np.float32)
        used = np.arange(packed.shape[1]) < starts[:, -1:]
        padded[np.arange(width) < lengths[..., np.newaxis]] = packed[used]
        return {"out": Expected(padded)}

    return Job(
        {"out": grid.output(width), "packed": grid.source(packed), "starts": grid.source(starts)},
        grid.launch("ragged_rows", "out", "packed", "starts", width),
        reference,
    )


def overlapping_move(random: Random, size: Size) -> Job:
    grid = size.grid(4)
    queues = random.integers(1 << 32, size=(grid.items, 36), dtype=np.uint32)
    return Job(
        {"queues": updated(queues, grid.copies)},
        grid.launch("overlapping_move", "queues"),
        lambda: {"queues": words(np.hstack([queues[:, :4], queues[:, :32]]))},
    )


def record_of_quads(random: Random, size: Size) -> Job:
    grid = size.grid(28)
    bodies = floats(random, grid.items, 12)
    return Job(
        {"next": grid.output(12), "now": grid.source(bodies)},
        grid.launch("record_of_quads", "next", "now"),
        lambda: {"next": Expected(bodies)},
    )


def staged_quads(random: Random, size: Size) -> Job:
    grid, rounds = size.grid(10), 2
    content = random.integers(1 << 32, size=(grid.items, 16 * rounds), dtype=np.uint32)
    return Job(
        {"to": grid.output(16 * rounds), "from": grid.source(content)},
        grid.launch("staged_quads", "to", "from", grid.threads, rounds),
        lambda: {"to": words(content)},
    )


def quad_or_border(random: Random, size: Size) -> Job:
    grid, width, grey = size.grid(80), 240, 0.5
    image = floats(random, grid.blocks, grid.threads, 4)
    inside = np.arange(grid.threads)[:, np.newaxis] < width
    return Job(
        {"out": grid.output(4), "image": grid.source(image)},
        grid.launch("quad_or_border", "out", "image", width, grey),
        lambda: {"out": single(np.where(inside, image, [grey, grey, grey, 1]), 0)},
    )


def fields_in_branches(random: Random, size: Size) -> Job:
    grid = size.grid(80)
    cells = floats(random, grid.items, 4)
    x, y, z, kind = cells.T
    return Job(
        {"out": grid.output(1), "cells": grid.source(cells)},
        grid.launch("fields_in_branches", "out", "cells"),
        lambda: {"out": single(np.where(kind > 0.5, x / (2 + y), 1 / (2 + z * z)))},
    )


def channel_by_index(random: Random, size: Size) -> Job:
    grid, gain = size.grid(72), 1.5
    image = floats(random, grid.items, 4)
    channel = random.integers(4, size=grid.items, dtype=np.uint32)

    def reference() -> Results:
        scaled = image * np.where(channel[:, np.newaxis] == np.arange(4), gain, 1)
        scaled[:, 3] = scaled[:, 0] + scaled[:, 1]
        return {"out": single(scaled)}

    return Job(
        {"out": grid.output(4), "image": grid.source(image), "channel": grid.source(channel)},
        grid.launch("channel_by_index", "out", "image", "channel", gain),
        reference,
    )


def matrix_tile(random: Random, size: Size) -> Job:
    grid = size.grid(40)
    tiles = floats(random, grid.items // 32, 16, 16)
    return Job(
        {"out": grid.output(8), "in": grid.source(tiles)},
        grid.launch("matrix_tile", "out", "in"),
        lambda: {"out": single(2 * tiles.transpose(0, 2, 1), 0)},
    )


def restrict_in_callee(random: Random, size: Size) -> Job:
    grid, pitch = size.grid(224), size.pick(4096, 16)
    field = floats(random, grid.items)

    def reference() -> Results:
        around = sum(np.roll(field, by).astype(float) for by in (1, -1, pitch, -pitch))
        return {"out": single(np.roll(around - 4 * field, -pitch))}

    return Job(
        {"out": grid.output(), "field": source(field, grid.copies + 1)},
        grid.launch("restrict_in_callee", "out", "field", pitch),
        reference,
    )


def table_by_lane(random: Random, size: Size) -> Job:
    grid = size.grid(64)
    codes = random.integers(1 << 32, size=(grid.items, 1), dtype=np.uint32)
    return Job(
        {"out": grid.output(), "codes": grid.source(codes)},
        grid.launch("table_by_lane", "out", "codes"),
        lambda: {"out": words((((codes >> 5 * np.arange(6)) & 31) ** 2).sum(axis=1))},
    )


def large_table(random: Random, size: Size) -> Job:
    grid, part = size.grid(160), np.float64(0.3)
    steps = random.integers(9999, size=grid.items, dtype=np.uint16)
    return Job(
        {"out": grid.output(2), "steps": grid.source(steps)},
        grid.launch("large_table", "out", "steps", part),
        lambda: {"out": Expected(0.5 * steps * steps + part * (steps + 0.5), DOUBLE)},
    )


def stores_in_arms(random: Random, size: Size) -> Job:
    grid = size.grid(160)
    hues = floats(random, grid.items)

    def reference() -> Results:
        hue, one = hues.astype(float), np.ones(grid.items)
        arms = [(one, 4 * hue), (0.25 / hue, one), (hue**2, 0.5 / hue), (1 / hue - 1, 1 - hue)]
        return {"out": single(np.choose((4 * hue).astype(int), np.array(arms)).T)}

    buffers = {"out": grid.output(2), "hues": grid.source(hues)}
    return Job(buffers, grid.launch("stores_in_arms", *buffers), reference)


def tile_or_halo(random: Random, size: Size) -> Job:
    grid = size.grid(160)
    signal = floats(random, grid.items)
    return Job(
        {"out": grid.output(), "in": source(signal, grid.copies + 1)},
        grid.launch("tile_or_halo", "out", "in"),
        lambda: {"out": single(sum(tap * np.roll(signal, -tap) for tap in range(1, 9)))},
    )


WORKLOADS = [
    own("speed", long_assignment),
    own("speed", ragged_rows),
    own("speed", overlapping_move, stock_may_fail=True),
    own("speed", record_of_quads),
    own("speed", staged_quads),
    own("speed", quad_or_border),
    own("speed", fields_in_branches),
    own("speed", channel_by_index),
    own("speed", matrix_tile),
    own("speed", restrict_in_callee),
    own("speed", table_by_lane),
    own("speed", large_table, stock_may_fail=True),
    own("speed", stores_in_arms),
    own("speed", tile_or_halo),
]
