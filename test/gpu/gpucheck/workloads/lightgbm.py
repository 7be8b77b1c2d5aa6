"""LightGBM's histograms and prediction, launched as its host code launches them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gpucheck.job import Data, Expected, Job, Region
from gpucheck.workloads.model import (
    DOUBLE,
    POINTER,
    Argument,
    Array,
    Grid,
    Random,
    Results,
    Size,
    launch,
    real,
    source,
    struct,
    updated,
)

BINS = 255
THREADS_PER_BLOCK = 504
ROWS_PER_THREAD = 400
PARTITIONS = 2
"""Groups of columns whose histograms fit in shared memory together. Here they are copies of one."""

LEAF_SPLITS = struct(
    ("index", "<i4"),
    ("sums", "<f8", 3),
    ("rows", "<i4"),
    ("gain_and_value", "<f8", 2),
    ("indices", POINTER),
    ("histogram", POINTER),
)


@dataclass(frozen=True)
class Leaf:
    """Half of the rows of a binary classification, with their gradients."""

    grid: Grid
    chosen: Array
    gradients: Array
    hessians: Array

    @staticmethod
    def make(random: Random, grid: Grid) -> "Leaf":
        predicted = random.uniform(0.05, 0.95, grid.items).astype(np.float32)
        labels = random.random(grid.items) < predicted
        chosen = np.flatnonzero(random.random(grid.items) < 0.5).astype(np.int32)
        return Leaf(grid, chosen, predicted - labels, predicted * (1 - predicted))

    @property
    def table_rows(self) -> int:
        return self.grid.items * self.grid.copies

    def buffers(self, histogram: Array) -> dict[str, Region]:
        firsts = np.arange(0, self.table_rows, self.grid.items, dtype=np.int32)
        indices = firsts[:, np.newaxis] + self.chosen
        splits = np.zeros((), LEAF_SPLITS)
        splits["rows"] = indices.size
        return {
            "splits": Region(Data.of(splits).pointing("indices", 56).pointing("histogram", 64)),
            "indices": source(indices),
            "gradients": self.grid.source(self.gradients),
            "hessians": self.grid.source(self.hessians),
            "histogram": updated(histogram),
        }

    def shape(self, partitions: int, columns: int) -> tuple[tuple[int, int], tuple[int, int]]:
        """The grid and the block."""
        height = THREADS_PER_BLOCK // columns
        blocks = -(-len(self.chosen) * self.grid.copies // (ROWS_PER_THREAD * height))
        return (partitions, blocks), (columns, height)

    def sums(self, bins: Array, weights: Array) -> Array:
        """For each bin of each column."""
        columns = [np.bincount(each, weights[self.chosen], BINS) for each in bins[self.chosen].T]
        return np.tile(np.concatenate(columns), PARTITIONS) * self.grid.copies


def dense_table(random: Random, grid: Grid, columns: int) -> tuple[Array, dict[str, Region]]:
    """Bins are quantiles, so most columns are uniform. Every fourth has only a few values."""
    counts = np.where(np.arange(columns) % 4 == 3, 16, BINS)
    bins = random.integers(counts, size=(grid.items, columns)).astype(np.uint8)
    partitions = np.arange(PARTITIONS + 1, dtype=np.uint32)
    return bins, {
        "bins": source(bins, PARTITIONS * grid.copies),
        "column_starts": source(np.arange(columns, dtype=np.uint32) * BINS, PARTITIONS),
        "partition_bins": source(partitions * columns * BINS),
        "partition_columns": source(partitions * columns),
    }


def dense(kernel: str, columns: int, tolerance: float, random: Random, size: Size) -> Job:
    leaf = Leaf.make(random, size.grid(16))
    bins, table = dense_table(random, leaf.grid, columns)

    def reference() -> Results:
        pairs = np.stack([leaf.sums(bins, leaf.gradients), leaf.sums(bins, leaf.hessians)], axis=1)
        return {"histogram": Expected(pairs, tolerance)}

    arguments: list[Argument] = ["splits", "gradients", "hessians", *table, leaf.table_rows]
    run = launch(kernel, *leaf.shape(PARTITIONS, columns), *arguments)
    return Job(leaf.buffers(np.zeros(2 * PARTITIONS * columns * BINS)) | table, [run], reference)


def quantised(random: Random, size: Size) -> Job:
    leaf, columns = Leaf.make(random, size.grid(32)), 24
    bins, table = dense_table(random, leaf.grid, columns)
    gradients = np.rint(2 * leaf.gradients).astype(np.int32)
    hessians = np.rint(16 * leaf.hessians).astype(np.int32)
    buffers = leaf.buffers(np.zeros(PARTITIONS * columns * BINS, np.int64)) | table
    buffers["gradients"] = leaf.grid.source(gradients << 16 | hessians)
    del buffers["hessians"]

    def reference() -> Results:
        high, low = (leaf.sums(bins, each).astype(np.int64) for each in (gradients, hessians))
        return {"histogram": Expected(high << 32 | low)}

    kernel = "*DiscretizedHistogramDenseKernelIhLi12288ELb0E*"
    arguments: list[Argument] = ["splits", "gradients", *table, leaf.table_rows]
    return Job(buffers, [launch(kernel, *leaf.shape(PARTITIONS, columns), *arguments)], reference)


def sparse(random: Random, size: Size) -> Job:
    leaf, widest, total = Leaf.make(random, size.grid(16)), 32, 6000
    lengths = random.integers(4, widest + 1, leaf.grid.items)
    bins = (total * random.random(lengths.sum()) ** 2).astype(np.uint16)
    starts = np.zeros(leaf.table_rows + 1, np.uint32)
    np.cumsum(np.tile(lengths.astype(np.uint32), leaf.grid.copies), out=starts[1:])
    table = {
        "bins": leaf.grid.source(bins),
        "row_starts": source(starts),
        "partition_starts": source(np.array([0, starts[-1]], np.uint32)),
        "partition_bins": source(np.array([0, total], np.uint32)),
    }

    def reference() -> Results:
        in_leaf = np.isin(np.arange(leaf.grid.items), leaf.chosen)
        sums = [
            np.bincount(bins, (each * in_leaf).repeat(lengths), total)
            for each in (leaf.gradients, leaf.hessians)
        ]
        return {"histogram": Expected(np.stack(sums, axis=1) * leaf.grid.copies, 1e-4)}

    arguments: list[Argument] = ["splits", "gradients", "hessians", *table, leaf.table_rows]
    run = launch("*ConstructHistogramSparseKernelItjf*", *leaf.shape(1, widest), *arguments)
    return Job(leaf.buffers(np.zeros(2 * total)) | table, [run], reference)


def grow_tree(random: Random, leaves: int) -> Array:
    """The left and right child of each node. A negative child is the complement of a leaf."""
    children = np.zeros((2, leaves - 1), np.int32)
    children[:, 0] = ~0, ~1
    for node in range(1, leaves - 1):
        leaf = random.integers(node + 1)
        children[children == ~leaf] = node
        children[:, node] = ~leaf, ~(node + 1)
    return children


def predict(random: Random, size: Size) -> Job:
    """A tree of 255 leaves over 28 columns, in which the last bin means a missing value."""
    grid, features, leaves = size.grid(32, threads=1024), 28, 255
    bins = random.integers(BINS, size=(features, grid.items), dtype=np.uint8)
    children, values = grow_tree(random, leaves), random.normal(size=leaves)
    feature = random.integers(features, size=leaves - 1, dtype=np.int32)
    threshold = random.integers(64, 192, leaves - 1, np.uint32)
    missing_left = random.integers(2, size=leaves - 1, dtype=np.int8)
    scores = random.normal(size=grid.items)
    columns = {f"column{index}": grid.source(column) for index, column in enumerate(bins)}
    zeros = source(np.zeros(features, np.uint32))
    data = {
        "columns": Region(Data.addresses(*columns)),
        "bits": source(np.full(features, 8, np.uint8)),
        "min_bin": zeros,
        "max_bin": source(np.full(features, BINS - 1, np.uint32)),
        "offset": zeros,
        "default_bin": zeros,
        "most_frequent_bin": zeros,
        "column_of_feature": source(np.arange(features, dtype=np.int32)),
    }
    tree = {
        "threshold": source(threshold),
        "decision": source(2 << 2 | missing_left << 1),
        "feature": source(feature),
        "left": source(children[0]),
        "right": source(children[1]),
        "values": source(values),
    }

    def reference() -> Results:
        nodes = np.zeros(grid.items, np.int32)
        while len(rows := np.flatnonzero(nodes >= 0)):
            at = nodes[rows]
            found = bins[feature[at], rows]
            left = np.where(found == BINS - 1, missing_left[at], found <= threshold[at])
            nodes[rows] = children[1 - left, at]
        return {"scores": Expected(scores + values[~nodes])}

    arguments = (grid.items * grid.copies, *data, None, *tree, None, None, "scores")
    return Job(
        columns | data | tree | {"scores": updated(scores, grid.copies)},
        grid.launch("*AddPredictionToScoreKernelILb0E*", *arguments),
        reference,
    )


HISTOGRAMS = "lightgbm.histogram_constructor"
DENSE = "*ConstructHistogramDenseKernelIh"

WORKLOADS = [
    real(HISTOGRAMS, "lightgbm_histogram", partial(dense, f"{DENSE}f*", 24, 1e-4)),
    real(HISTOGRAMS, "lightgbm_histogram_double", partial(dense, f"{DENSE}d*", 12, DOUBLE)),
    real(HISTOGRAMS, "lightgbm_histogram_quantised", quantised),
    real(HISTOGRAMS, "lightgbm_histogram_sparse", sparse),
    real("lightgbm.tree", "lightgbm_predict", predict),
]
