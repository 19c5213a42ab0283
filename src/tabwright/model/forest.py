"""Trees as flat arrays, and their evaluator."""

from functools import cached_property

import msgspec
import numpy as np

from tabwright.common.plain import Plain, require, require_array, require_indices
from tabwright.features.compiled import by_column, compiled

BLOCK = 512  # rows that descend a tree together
SWEEP_SPLITS = 127  # so that a node's number fits in a signed byte
SWEEP_ROWS = 24  # fewer rows are quicker by traversal


class Forest(Plain, frozen=True):
    """A sum of trees.

    A row goes left if `low <= value <= high`, or, at a split on categories, if its byte is in the subset.
    Byte 0 stands for missing, so `low` says which way missing values go. Within a tree, splits are
    numbered parents first, and a child `c < 0` is leaf `~c`.
    """

    starts: np.ndarray  # (trees + 1): each tree's first split; its first leaf is that plus its own number
    output: np.ndarray  # (trees): the first output that its leaves add to
    feature: np.ndarray
    low: np.ndarray
    high: np.ndarray
    subset: np.ndarray  # a row of `subsets`, or -1
    left: np.ndarray
    right: np.ndarray
    subsets: np.ndarray  # (subsets, 32): a bit for each byte value
    values: np.ndarray  # (leaves, outputs of one tree)
    outputs: int

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        sums = np.zeros((self.outputs, len(matrix)), np.float32)
        columns = by_column(matrix.astype(self.low.dtype, copy=False))
        evaluate = _sweep if len(matrix) >= SWEEP_ROWS and self._sweepable else _traverse
        evaluate(columns, *self._arrays, sums)
        return sums.T

    def first(self, trees: int) -> Forest:
        splits = self.starts[trees]
        names = ("feature", "low", "high", "subset", "left", "right")
        return msgspec.structs.replace(
            self,
            starts=self.starts[: trees + 1],
            output=self.output[:trees],
            subsets=self.subsets[: self.subset[:splits].max(initial=-1) + 1],
            values=self.values[: splits + trees],
            **{name: getattr(self, name)[:splits] for name in names},
        )

    @property
    def nanoseconds(self) -> float:
        trees, splits = len(self.output), len(self.feature)
        leaves = 0.3 * trees * self.values.shape[1]
        if self._sweepable:
            return leaves + 0.018 * (splits + int(np.bitwise_count(self.subsets).sum()))
        return leaves + 2.0 * trees * np.log2(2 + splits / max(trees, 1))

    def check(self, width: int) -> int:
        require_array("tree outputs", self.output, np.int32, None)
        trees = len(self.output)
        require_array("tree starts", self.starts, np.int32, trees + 1)
        sizes: np.ndarray = np.diff(self.starts.astype(np.int64))
        splits = int(self.starts[-1])
        require(self.starts[0] == 0 and (sizes >= 0).all(), "tree starts should rise from zero")
        for name in ("feature", "subset", "left", "right"):
            require_array(f"a tree's {name}", getattr(self, name), np.int32, splits)
        kind = np.uint8 if self.low.dtype == np.uint8 else np.float32
        require_array("lower bounds", self.low, kind, splits)
        require_array("upper bounds", self.high, kind, splits)
        require_array("subsets", self.subsets, np.uint8, None if kind is np.uint8 else 0, 32)
        require_array("leaf values", self.values, np.float32, splits + trees, None)
        require_indices("split features", self.feature, width)
        require_indices("split subsets", self.subset, len(self.subsets), start=-1)
        require_indices("tree outputs", self.output, self.outputs - self.values.shape[1] + 1)
        size = np.repeat(sizes, sizes)
        own = np.arange(splits) - np.repeat(self.starts[:-1], sizes)
        for child in (self.left, self.right):
            sound = np.where(child < 0, ~child <= size, (child > own) & (child < size))
            require(sound.all(), "a split's child should be a later split or a leaf of its tree")
        return self.outputs

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return msgspec.structs.astuple(self)[:-1]

    @cached_property
    def _sweepable(self) -> bool:
        return bool(self.low.dtype == np.uint8 and np.diff(self.starts).max(initial=0) <= SWEEP_SPLITS)


@compiled
def _sweep(
    columns: np.ndarray,
    starts: np.ndarray,
    output: np.ndarray,
    feature: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    subset: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    subsets: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Visit each split once for a whole block, and move the rows that stand at it without branching."""
    block = np.zeros((len(columns), BLOCK), np.uint8)
    total = np.empty((len(sums), BLOCK), np.float32)
    node = np.empty(BLOCK, np.int8)
    for first in range(0, columns.shape[1], BLOCK):
        rows = min(BLOCK, columns.shape[1] - first)
        for index in range(len(columns)):
            for row in range(rows):
                block[index, row] = columns[index, np.uint64(first + row)]
        total.fill(0)
        for tree in range(len(output)):
            start = starts[tree]
            node.fill(0 if starts[tree + 1] > start else -1)
            for split in range(start, starts[tree + 1]):
                here, column = np.int8(split - start), np.uint64(feature[split])
                to_left, to_right = np.int8(left[split]), np.int8(right[split])
                least, most = low[split], high[split]
                if subset[split] >= 0:
                    for byte in range(32):
                        bits, level = subsets[subset[split], byte], np.uint8(8 * byte)
                        while bits:
                            if bits & 1:
                                for row in range(BLOCK):
                                    moves = (node[row] == here) & (block[column, row] == level)
                                    node[row] = to_left if moves else node[row]
                            bits, level = np.uint8(bits >> 1), np.uint8(level + 1)
                    to_left = to_right
                for row in range(BLOCK):
                    value = block[column, row]
                    child = to_left if (value >= least) & (value <= most) else to_right
                    node[row] = child if node[row] == here else node[row]
            leaves = np.uint64(start + tree)
            for offset in range(values.shape[1]):
                into = np.uint64(output[tree] + offset)
                for row in range(BLOCK):
                    total[into, row] += values[leaves + np.uint8(~node[row]), offset]
        for index in range(len(sums)):
            for row in range(rows):
                sums[index, first + row] = total[index, row]


@compiled
def _traverse(
    columns: np.ndarray,
    starts: np.ndarray,
    output: np.ndarray,
    feature: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    subset: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    subsets: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Walk a block of (tree, row) pairs down one level at a time, so that their loads overlap."""
    rows = min(BLOCK, max(columns.shape[1], 1))
    trees = BLOCK // rows
    node, moving = np.empty(BLOCK, np.int32), np.empty(BLOCK, np.uint32)
    row_of, start_of = np.empty(BLOCK, np.uint64), np.empty(BLOCK, np.uint32)
    for first_row in range(0, columns.shape[1], rows):
        last_row = min(first_row + rows, columns.shape[1])
        for first_tree in range(0, len(output), trees):
            last_tree = min(first_tree + trees, len(output))
            pairs = count = 0
            for tree in range(first_tree, last_tree):
                has_splits = starts[tree + 1] > starts[tree]
                for row in range(first_row, last_row):
                    node[pairs], row_of[pairs], start_of[pairs] = has_splits - 1, row, starts[tree]
                    moving[count] = pairs
                    pairs, count = pairs + 1, count + has_splits
            while count:
                still = np.uint64(0)
                for index in range(count):
                    pair = moving[index]
                    split = np.uint64(start_of[pair] + node[pair])
                    value = columns[np.uint32(feature[split]), row_of[pair]]
                    goes_left = (value >= low[split]) & (value <= high[split])
                    if subset[split] >= 0:
                        goes_left = (
                            subsets[subset[split], np.uint8(value) >> 3] >> (np.uint8(value) & 7) & 1 > 0
                        )
                    child = right[split] + (left[split] - right[split]) * goes_left
                    node[pair], moving[still] = child, pair
                    still += np.uint64(child >= 0)
                count = int(np.int64(still))
            pairs = 0
            for tree in range(first_tree, last_tree):
                for row in range(first_row, last_row):
                    leaf = np.uint64(starts[tree] + tree + ~node[pairs])
                    for offset in range(values.shape[1]):
                        sums[np.uint64(output[tree] + offset), np.uint64(row)] += values[leaf, offset]
                    pairs += 1
