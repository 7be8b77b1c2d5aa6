"""Small programs with pointers of unknown space. The record types mirror the kernels' structs."""

import numpy as np

from gpucheck.job import Data, Expected, Job, Region
from gpucheck.workloads import rays
from gpucheck.workloads.model import (
    POINTER,
    THREADS,
    Array,
    Kind,
    Module,
    Random,
    Results,
    Size,
    Workload,
    launch,
    output,
    own,
    source,
    struct,
    updated,
    words,
)


def blocks(size: Size) -> int:
    """These kernels stride over their input."""
    return size.pick(4096, 2)


def histogram(random: Random, size: Size) -> Job:
    grid = size.grid(352)
    chosen = np.flatnonzero(random.random(grid.items) < 0.5).astype(np.uint32)
    rows = np.arange(grid.copies, dtype=np.uint32)[:, np.newaxis] * grid.items + chosen
    bins = random.integers(256, size=grid.items, dtype=np.uint8)
    weights = random.integers(100, size=grid.items, dtype=np.uint32)
    layout = struct(("rows", POINTER), ("histogram", POINTER), ("count", "<u4"))
    partition = Data.of(np.array((0, 0, rows.size), layout))
    buffers = {
        "partition": Region(partition.pointing("rows", 0).pointing("histogram", 8)),
        "rows": source(rows),
        "bins": grid.source(bins),
        "weights": grid.source(weights),
        "histogram": updated(np.zeros(256, np.uint32)),
    }

    def reference() -> Results:
        return {"histogram": words(grid.copies * np.bincount(bins[chosen], weights[chosen], 256))}

    run = launch("histogram", blocks(size), THREADS, "partition", "bins", "weights")
    return Job(buffers, [run], reference)


def tree_walk(random: Random, size: Size) -> Job:
    """A complete tree over the keys 1, 2, 3 and so on, in which key k is the k-th node."""
    grid, width = size.grid(4), 16
    layout = struct(("left", POINTER), ("right", POINTER), ("key", "<u4"), ("value", "<u4"))
    keys = np.arange(1, size.pick(1 << 20, 256))
    nodes = np.zeros(len(keys), layout)
    nodes["key"], nodes["value"] = keys, random.integers(1000, size=len(keys))
    inner = keys[keys % 2 == 0]
    reach = (inner & -inner) // 2
    nodes["left"][inner - 1] = (inner - reach - 1) * layout.itemsize
    nodes["right"][inner - 1] = (inner + reach - 1) * layout.itemsize
    starts = (inner - 1) * layout.itemsize
    root = Data.of(np.uint64(len(keys) // 2 * layout.itemsize)).pointing("nodes", 0)
    lows = random.integers(len(keys), size=grid.items, dtype=np.uint32)
    buffers = {
        "nodes": Region(Data.of(nodes).pointing("nodes", starts).pointing("nodes", starts + 8)),
        "lows": grid.source(lows),
        "sums": grid.output(),
    }

    def reference() -> Results:
        by_key = np.pad(nodes["value"], (1, width))
        return {"sums": words(by_key[lows[:, np.newaxis] + np.arange(width)].sum(axis=1))}

    arguments = (root, "lows", width, "sums", grid.items * grid.copies)
    return Job(buffers, [launch("tree_walk", blocks(size), THREADS, *arguments)], reference)


def ray_tracer(random: Random, size: Size) -> Job:
    side = size.pick(2048, 32)
    materials = random.uniform(0.1, 0.9, (8, 4)).astype(np.float32)
    lights = np.array([[-10, -10, 0], [10, -5, 0]], np.float32)
    spheres = np.zeros(48, struct(("centre", "<f4", 3), ("radius", "<f4"), ("material", "<u4")))
    spheres["centre"] = random.uniform([-5, -5, 8], [5, 5, 14], (len(spheres), 3))
    spheres["radius"] = random.uniform(0.4, 1.2, len(spheres))
    spheres["material"] = random.integers(len(materials), size=len(spheres))
    layout = struct(("pointers", POINTER, 3), ("spheres", "<u4"), ("lights", "<u4"))
    scene = Data.of(np.array((0, len(spheres), len(lights)), layout))
    scene.pointing("spheres", 0).pointing("materials", 8).pointing("lights", 16)
    buffers = {
        "spheres": source(spheres),
        "materials": source(materials),
        "lights": source(lights),
        "image": output(3 * side * side),
    }

    def reference() -> Results:
        pixels = random.choice(side * side, size.pick(1 << 14, 512), replace=False)
        colours = rays.render(spheres, materials, lights, side, pixels)
        at = 3 * pixels[:, np.newaxis] + np.arange(3)
        return {"image": Expected(colours, 1e-6, at.ravel())}

    run = launch("ray_tracer", blocks(size), THREADS, "image", side)
    return Job(buffers, [run], reference, {"scene": Region(scene)})


def table_lookup(random: Random, size: Size) -> Job:
    """The eight words of a row are copies of one."""
    grid = size.grid(32)
    weight_book, input_book = random.integers(-127, 128, (2, 16), np.int32)
    weights = random.integers(1 << 32, size=grid.items, dtype=np.uint32)
    inputs = random.integers(1 << 32, size=8, dtype=np.uint32)
    buffers = {
        "weights": source(weights, 8 * grid.copies),
        "inputs": source(inputs),
        "book": source(input_book),
        "sums": grid.output(),
    }

    def decode(packed: Array, book: Array) -> Array:
        return np.take(book, (packed[:, np.newaxis] >> 4 * np.arange(8)) & 15)

    def reference() -> Results:
        products = decode(weights, weight_book) @ decode(inputs, input_book).T
        return {"sums": words(products.sum(axis=1))}

    arguments = ("weights", "inputs", "book", "sums", grid.items * grid.copies)
    run = launch("table_lookup", blocks(size), THREADS, *arguments)
    return Job(buffers, [run], reference, {"weightBook": source(weight_book)})


def parameter_struct(random: Random, size: Size) -> Job:
    grid, count = size.grid(4), 8
    channel = struct(("input", POINTER), ("output", POINTER), ("taps", "<i4", 16))
    parameters = np.zeros((), struct(("channels", channel, count), ("length", "<u4")))
    parameters["length"] = grid.items * grid.copies
    parameters["channels"]["taps"] = taps = random.integers(-100, 100, (count, 16))
    signals = random.integers(-1000, 1000, (count, grid.items), np.int32)
    signals[:, -16:] = 0  # So that nothing rings on from one copy into the next.
    argument = Data.of(parameters)
    buffers: dict[str, Region] = {}
    for index, signal in enumerate(signals):
        buffers |= {f"input{index}": grid.source(signal), f"output{index}": grid.output()}
        start = index * channel.itemsize
        argument.pointing(f"input{index}", start).pointing(f"output{index}", start + 8)

    def reference() -> Results:
        return {
            f"output{index}": words(np.convolve(signals[index], taps[index])[: grid.items])
            for index in range(count)
        }

    return Job(buffers, [launch("parameter_struct", blocks(size), THREADS, argument)], reference)


# A ray that grazes a sphere hits or misses by the last bit, so nothing may be fused.
RAY_TRACER = Module("gpu/kernels/ray_tracer.cu", nvcc=True, fused=False)

WORKLOADS = [
    Workload("ray_tracer", Kind.OWN, (RAY_TRACER,), ray_tracer),
    *(own("", make) for make in (histogram, tree_walk, table_lookup, parameter_struct)),
]
