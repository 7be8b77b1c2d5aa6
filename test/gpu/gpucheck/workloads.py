"""Seeded inputs for each kernel in `kernels/`. The record types mirror the kernels' structs."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpucheck.job import Data, Job, Launch, Region

POINTER = "<u8"


@dataclass(frozen=True)
class Size:
    """The default keeps a large GPU busy. `items` is a power of two, and at least 64."""

    items: int = 1 << 22
    blocks: int = 1024
    threads: int = 256

    def launch(self, kernel: str, *arguments: str | int | Data) -> list[Launch]:
        """A string stands for a buffer's address, and an integer for an `unsigned`."""

        def data(argument: str | int | Data) -> Data:
            if isinstance(argument, str):
                return Data.address_of(argument)
            return Data.of(np.uint32(argument)) if isinstance(argument, int) else argument

        return [Launch(kernel, (self.blocks,), (self.threads,), [data(a) for a in arguments])]


def struct(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


def source(value: ArrayLike) -> Region:
    return Region(Data.of(value))


def result(words: int) -> Region:
    return Region(Data.of(np.zeros(words, np.uint32)), compare=True)


def histogram(random: np.random.Generator, size: Size) -> Job:
    table = 2 * size.items
    layout = struct(("rows", POINTER), ("histogram", POINTER), ("count", "<u4"))
    partition = Data.of(np.array((0, 0, size.items), layout))
    buffers = {
        "partition": Region(partition.pointing("rows", 0).pointing("histogram", 8)),
        "rows": source(np.sort(random.choice(table, size.items, replace=False)).astype(np.uint32)),
        "bins": source(random.integers(256, size=table, dtype=np.uint8)),
        "weights": source(random.integers(100, size=table, dtype=np.uint32)),
        "histogram": result(256),
    }
    return Job(buffers, size.launch("histogram", "partition", "bins", "weights"))


def tree_walk(random: np.random.Generator, size: Size) -> Job:
    """A complete tree over the keys 1, 2, 3 and so on, in which key k is the k-th node."""
    layout = struct(("left", POINTER), ("right", POINTER), ("key", "<u4"), ("value", "<u4"))
    keys = np.arange(1, size.items // 4)
    nodes = np.zeros(len(keys), layout)
    nodes["key"], nodes["value"] = keys, random.integers(1000, size=len(keys))
    inner = keys[keys % 2 == 0]
    reach = (inner & -inner) // 2
    nodes["left"][inner - 1] = (inner - reach - 1) * layout.itemsize
    nodes["right"][inner - 1] = (inner + reach - 1) * layout.itemsize
    starts = (inner - 1) * layout.itemsize
    root = Data.of(np.uint64(len(keys) // 2 * layout.itemsize)).pointing("nodes", 0)
    queries = size.items // 4
    buffers = {
        "nodes": Region(Data.of(nodes).pointing("nodes", starts).pointing("nodes", starts + 8)),
        "lows": source(random.integers(len(keys), size=queries, dtype=np.uint32)),
        "sums": result(queries),
    }
    return Job(buffers, size.launch("tree_walk", root, "lows", 16, "sums", queries))


def ray_tracer(random: np.random.Generator, size: Size) -> Job:
    side = isqrt(size.items // 4)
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
        "image": result(3 * side * side),
    }
    return Job(buffers, size.launch("ray_tracer", "image", side), {"scene": Region(scene)})


def table_lookup(random: np.random.Generator, size: Size) -> Job:
    rows = size.items // 4
    weight_book, input_book = random.integers(-127, 128, (2, 16), np.int32)
    buffers = {
        "weights": source(random.integers(1 << 32, size=(8, rows), dtype=np.uint32)),
        "inputs": source(random.integers(1 << 32, size=8, dtype=np.uint32)),
        "book": source(input_book),
        "sums": result(rows),
    }
    launches = size.launch("table_lookup", "weights", "inputs", "book", "sums", rows)
    return Job(buffers, launches, {"weightBook": source(weight_book)})


def parameter_struct(random: np.random.Generator, size: Size) -> Job:
    count = 8
    length = size.items // count
    channel = struct(("input", POINTER), ("output", POINTER), ("taps", "<i4", 16))
    parameters = np.zeros((), struct(("channels", channel, count), ("length", "<u4")))
    parameters["length"] = length
    channels = parameters["channels"]
    channels["input"] = channels["output"] = np.arange(count) * length * 4
    channels["taps"] = random.integers(-100, 100, (count, 16))
    starts = np.arange(count) * channel.itemsize
    argument = Data.of(parameters).pointing("input", starts).pointing("output", starts + 8)
    buffers = {
        "input": source(random.integers(-1000, 1000, size.items, np.int32)),
        "output": result(size.items),
    }
    return Job(buffers, size.launch("parameter_struct", argument))


WORKLOADS: dict[str, Callable[[np.random.Generator, Size], Job]] = {
    make.__name__: make
    for make in (histogram, tree_walk, ray_tracer, table_lookup, parameter_struct)
}


def workload(name: str, size: Size) -> Job:
    return WORKLOADS[name](np.random.default_rng(0), size)
