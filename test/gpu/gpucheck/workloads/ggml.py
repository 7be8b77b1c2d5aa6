"""ggml's copies and normalisation, launched as its host code launches them."""

import numpy as np

from gpucheck.job import Data, Expected, Job, Launch, Region
from gpucheck.workloads.model import (
    Random,
    Results,
    Size,
    launch,
    output,
    real,
    single,
    source,
    struct,
)

HEAD, HEADS = 128, 8
Q8_0 = struct(("scale", "<f2"), ("values", "i1", 32))


def copy(kernel: str, count: int, each: int, threads: int, *layouts: tuple[int, ...]) -> Launch:
    """A layout is three extents and four strides in bytes, and a thread takes `each` elements.

    The destination comes from a table in global memory, as it does in a CUDA graph.
    """
    shapes = [number for layout in layouts for number in layout]
    arguments = ("source", None, count, *shapes, "destinations", 0)
    return launch(kernel, count // (each * threads), threads, *arguments)


def cpy_f16(random: Random, size: Size) -> Job:
    """Keys go from [token][head] to a half-precision cache that is [head][token]."""
    tokens, copies = size.pick((512, 256), (2, 2))
    keys = random.standard_normal((tokens, HEADS, HEAD), np.float32)
    buffers = {
        "source": source(keys, copies),
        "cache": output(keys.size, np.float16, copies),
        "destinations": Region(Data.addresses("cache")),
    }
    permuted = (HEAD, tokens, HEADS, 4, 4 * HEAD * HEADS, 4 * HEAD, keys.nbytes)
    contiguous = (HEAD, tokens, HEADS, 2, 2 * HEAD, 2 * HEAD * tokens, keys.nbytes // 2)
    run = copy("*cpy_flt*cpy_1_fltIf6__half*", keys.size * copies, 1, 64, permuted, contiguous)
    return Job(buffers, [run], lambda: {"cache": Expected(keys.swapaxes(0, 1).astype("<f2"))})


def cpy_q8_0(random: Random, size: Size) -> Job:
    """Quantises keys. No value lies near a tie, where fast division could round either way."""
    tokens, copies = size.pick((512, 128), (1, 2))
    blocks = np.zeros(tokens * HEADS * HEAD // 32, Q8_0)
    blocks["scale"] = random.uniform(0.01, 0.05, len(blocks))
    steps = np.clip(random.normal(0, 45, (len(blocks), 32)), -126, 126).round()
    noisy = steps + random.uniform(-0.4, 0.4, steps.shape)
    largest = np.arange(len(blocks)), random.integers(32, size=len(blocks))
    steps[largest] = noisy[largest] = random.choice([-127, 127], len(blocks))
    blocks["values"] = steps
    keys = (noisy * blocks["scale"][:, np.newaxis]).astype(np.float32)
    buffers = {
        "source": source(keys, copies),
        "cache": output(len(blocks), Q8_0, copies),
        "destinations": Region(Data.addresses("cache")),
    }
    row = HEAD // 32 * Q8_0.itemsize
    plain = (HEAD, HEADS, tokens, 4, 4 * HEAD, 4 * HEAD * HEADS, keys.nbytes)
    packed = (HEAD, HEADS, tokens, Q8_0.itemsize, row, row * HEADS, blocks.nbytes)
    run = copy("*cpy_f32_q*cpy_blck_f32_q8_0*", keys.size * copies, 32, 1, plain, packed)
    return Job(buffers, [run], lambda: {"cache": Expected(blocks.view(np.uint8))})


def rms_norm(random: Random, size: Size) -> Job:
    rows, copies, columns = size.pick((64, 1280, 4096), (2, 2, 1100))
    activations, epsilon = random.standard_normal((rows, columns), np.float32), 1e-5

    def reference() -> Results:
        squares = np.square(activations, dtype=float).mean(axis=1, keepdims=True)
        return {"out": single(activations / np.sqrt(squares + epsilon))}

    zero = np.int64(0)
    arguments = ("in", "out", columns, np.int64(columns), zero, zero, epsilon)
    no_factor = (None, zero, zero, zero, 0, 0, 0, 0)
    return Job(
        {"in": source(activations, copies), "out": output(activations.size, copies=copies)},
        [launch("*rms_norm_f32ILi1024ELb0E*", rows * copies, 1024, *arguments, *no_factor)],
        reference,
    )


WORKLOADS = [
    real("ggml.cpy", "ggml_cpy_f16", cpy_f16),
    real("ggml.cpy", "ggml_cpy_q8_0", cpy_q8_0),
    real("ggml.norm", "ggml_rms_norm", rms_norm),
]
