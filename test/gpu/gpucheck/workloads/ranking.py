"""LightGBM's LambdaRank gradients: a kernel for short queries, one for long, one for the rest."""

from dataclasses import dataclass

import numpy as np

from gpucheck.job import Job
from gpucheck.workloads.model import (
    Argument,
    Array,
    Random,
    Results,
    Size,
    launch,
    output,
    real,
    single,
    source,
)

QUERIES_PER_BLOCK = 10
TRUNCATION = 30
GAINS = 2.0 ** np.arange(31) - 1
TOLERANCE = 1e-3
"""The kernels take logarithms and sum thousands of terms in single precision, in any order."""


def inverse_best_gain(labels: Array) -> float:
    best = GAINS[np.sort(labels)[::-1][:TRUNCATION]]
    return float(1 / max((best / np.log2(2 + np.arange(len(best)))).sum(), 1))


def gradients(scores: Array, labels: Array) -> Array:
    """The gradient and Hessian of each document of one query, from every pair with a top one."""
    order = np.argsort(-scores)
    upper, lower = np.triu_indices(min(TRUNCATION, len(scores)), 1, len(scores))
    discount = np.log2(2 + lower) - np.log2(2 + upper)
    upper, lower = order[upper], order[lower]
    better = labels[upper] > labels[lower]
    high, low = np.where(better, upper, lower), np.where(better, lower, upper)
    gap = scores[high] - scores[low]
    change = (GAINS[labels[high]] - GAINS[labels[low]]) * discount * inverse_best_gain(labels)
    change /= 0.01 + abs(gap)
    chance = 1 / (1 + np.exp(gap))
    pull, curve = chance * change, chance * (1 - chance) * change
    result = np.zeros((2, len(scores)))
    for documents, sign in ((low, 1), (high, -1)):
        result[0] += sign * np.bincount(documents, pull, len(scores))
        result[1] += np.bincount(documents, curve, len(scores))
    total = 2 * pull.sum()
    return result * (np.log2(1 + total) / total if total > 0 else 1)


@dataclass(frozen=True)
class Ranking:
    kernel: str
    documents: tuple[int, int]
    """The fewest and the most in a query."""
    threads: int
    queries: int
    presorted: bool = False

    def __call__(self, random: Random, size: Size) -> Job:
        distinct = size.pick(40, 2)
        copies = size.pick(self.queries // distinct, 2)
        lengths = random.integers(*self.documents, distinct, endpoint=True)
        # No two scores are equal even in single precision, so there is one right order.
        scores = [random.permutation(4096)[:length] / 1024 - 2 for length in lengths]
        labels = [random.choice(5, length, p=[0.52, 0.32, 0.13, 0.02, 0.01]) for length in lengths]
        boundaries = np.pad(np.tile(lengths, copies).cumsum(), (1, 0)).astype(np.int32)
        order = np.concatenate([np.argsort(-each) for each in scores]).astype(np.int32)
        buffers = {
            "scores": source(np.concatenate(scores), copies),
            "order": source(order, copies),
            "labels": source(np.concatenate(labels).astype(np.float32), copies),
            "boundaries": source(boundaries),
            "inverse_gains": source([inverse_best_gain(each) for each in labels], copies),
            "gains": source(GAINS),
            "gradients": output(len(order), np.float32, copies),
            "hessians": output(len(order), np.float32, copies),
        }

        def reference() -> Results:
            first, second = np.hstack([gradients(*q) for q in zip(scores, labels, strict=True)])
            return {"gradients": single(first, TOLERANCE), "hessians": single(second, TOLERANCE)}

        queries = distinct * copies
        arguments: list[Argument] = ["scores", "order"] if self.presorted else ["scores"]
        arguments += ["labels", int(boundaries[-1]), queries, "boundaries", "inverse_gains"]
        arguments += [np.bool_(True), np.float64(1), TRUNCATION, "gains", len(GAINS)]
        arguments += ["gradients", "hessians"]
        blocks = -(-queries // QUERIES_PER_BLOCK)
        return Job(buffers, [launch(self.kernel, blocks, self.threads, *arguments)], reference)


UNIT = "lightgbm.rank_objective"
SHORT = Ranking("*LambdarankNDCGILb0ELi32E*", (60, 128), 128, 32000)
LONG = Ranking("*LambdarankNDCGILb1ELi32E*", (600, 1300), 1024, 2640)
SORTED = Ranking("*LambdarankNDCG_SortedILi32E*", (500, 2200), 1024, 2640, presorted=True)

WORKLOADS = [
    real(UNIT, "lightgbm_rank", SHORT),
    real(UNIT, "lightgbm_rank_long", LONG),
    real(UNIT, "lightgbm_rank_sorted", SORTED),
]
