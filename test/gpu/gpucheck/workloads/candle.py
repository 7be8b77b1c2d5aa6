"""Candle's embedding lookup and softmax, launched as its host code launches them."""

import numpy as np

from gpucheck.job import Expected, Job
from gpucheck.workloads.model import (
    Random,
    Results,
    Size,
    floats,
    launch,
    output,
    real,
    single,
    source,
)


def index_select(random: Random, size: Size) -> Job:
    vocabulary, width, tokens, copies = size.pick((32000, 768, 4096, 48), (50, 64, 16, 2))
    table = floats(random, vocabulary, width)
    ids = random.integers(vocabulary, size=tokens, dtype=np.uint32)
    buffers = {
        "layout": source(np.array([vocabulary, width, width, 1], np.uint64)),
        "ids": source(ids, copies),
        "table": source(table),
        "out": output(tokens * width, copies=copies),
    }
    count = tokens * width * copies
    extents = map(np.uint64, (1, vocabulary, tokens * copies, width))
    counts = np.uint64(count), np.uint64(2)
    run = launch("is_u32_f32", count // 1024, 1024, *counts, *buffers, *extents)
    return Job(buffers, [run], lambda: {"out": Expected(table[ids])})


def softmax(random: Random, size: Size) -> Job:
    rows, columns, copies = size.pick((256, 1024, 768), (4, 100, 2))
    logits = 2 * random.standard_normal((rows, columns), np.float32)

    def reference() -> Results:
        powers = np.exp(logits, dtype=float)
        return {"out": single(powers / powers.sum(axis=1, keepdims=True))}

    buffers = {"in": source(logits, copies), "out": output(logits.size, copies=copies)}
    run = launch("softmax_f32", rows * copies, (1, 32), "in", "out", columns)
    return Job(buffers, [run], reference)


WORKLOADS = [
    real("candle.indexing", "candle_index_select", index_select),
    real("candle.reduce", "candle_softmax", softmax),
]
