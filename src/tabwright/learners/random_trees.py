"""Growing one tree with random thresholds, for forests and for boosting.

Each node draws one threshold for each column and keeps the best (Geurts et al., 2006). That needs no
histogram and no sorting: a row's bytes are compared with all thresholds at once, in vector registers.
One tree serves all outputs.
"""

import math
from dataclasses import dataclass

import numpy as np

from tabwright.features.compiled import compiled, vectorised
from tabwright.learners.job import Fold, Options, Shape
from tabwright.learners.preparation import ViewName, prepare
from tabwright.learners.rounds import shorten
from tabwright.model.forest import SWEEP_SPLITS, Forest

LANES = 32  # columns that are compared together
CHUNK = 4096  # rows whose sums keep their precision in 32 bits
RANGE_ROWS = 256  # of a node, from which the range of each column is taken
NOISE = 1 << 14
SKETCH = 3  # mixtures of the outputs by which splits are judged (Iosipoi and Vakhrushev, 2022)
LANE, LOW, HIGH, LEFT, RIGHT = range(5)  # of a split
F = np.float32


@dataclass(frozen=True)
class Lanes:
    """A view's bytes, row by row, in shuffled columns. A narrow view is repeated to fill the lanes."""

    columns: np.ndarray  # of the view, for each lane
    values: np.ndarray  # (rows, lanes)


def lanes_of(fold: Fold, view: ViewName) -> Lanes:
    """Call through `fold.once`."""
    matrix = fold.once(prepare, view).train
    shuffled = np.random.default_rng(0).permutation(matrix.shape[1]).astype(np.int32)
    columns = np.resize(shuffled, LANES * math.ceil(len(shuffled) / LANES))
    values = np.empty((len(matrix), len(columns)), np.uint8)
    for first in range(0, len(matrix), CHUNK):
        values[first : first + CHUNK] = matrix[first : first + CHUNK, columns]
    return Lanes(columns, values)


class Grower:
    """Grows trees on the same rows, and collects them."""

    def __init__(
        self, lanes: Lanes, offers: float, leaves: int, leaf_rows: int, split_rows: int, l2: float, seed: int
    ) -> None:
        """`offers` is how many thresholds a node chooses among, on average."""
        self._lanes, self._rng = lanes, np.random.default_rng(seed)
        rows, width = lanes.values.shape
        share = min(offers / width, 1)
        blocks = math.ceil(width // LANES * math.sqrt(share))
        self._noise = self._rng.integers(1 << 31, size=NOISE + width, dtype=np.int32)
        chance = int(share * width / (blocks * LANES) * (1 << 31))  # that a lane of these blocks is drawn
        self._rules = (blocks, chance, leaf_rows, split_rows, float(l2))
        self._most_leaves, self._l2 = max(min(leaves, rows), 2), l2
        self._order = np.empty((2, rows), np.uint32)
        self._splits: list[np.ndarray] = []
        self._values: list[np.ndarray] = []

    def __len__(self) -> int:
        return len(self._splits)

    def add_tree(
        self, pull: np.ndarray, stiffness: np.ndarray, rate: float, limit: float, scores: np.ndarray
    ) -> None:
        """Fit Newton steps to negative gradients and curvatures, all (outputs, rows). `scores` moves."""
        outputs = len(pull)
        mixed = pull if outputs <= SKETCH else self._rng.standard_normal((SKETCH, outputs), F) @ pull
        sums = np.empty((len(mixed) + 1 + (len(mixed) + 1) % 2, pull.shape[1]), F)
        sums[0], sums[1 : 1 + len(mixed)], sums[1 + len(mixed) :] = stiffness.mean(axis=0), mixed, 0
        splits = np.empty((self._most_leaves, 5), np.int32)
        spans = np.empty((self._most_leaves, 2), np.int64)
        seed = int(self._rng.integers(1 << 31))
        leaves = _grow(self._lanes.values, sums, self._rules, self._noise, seed, self._order, splits, spans)
        values = np.empty((leaves, outputs), F)
        _step(self._order[0], spans, pull, stiffness, self._l2, rate, limit, values, scores)
        self._splits.append(splits[: leaves - 1].copy())
        self._values.append(values)

    def forest(self, first: int = 0, scale: float = 1.0, bias: np.ndarray | float = 0.0) -> Forest:
        """The trees from `first` on. Their sum is multiplied by `scale`, and `bias` is added."""
        splits, values = np.concatenate(self._splits[first:]).T.copy(), np.concatenate(self._values[first:])
        values *= scale
        values[: len(self._values[first])] += bias
        return Forest(
            starts=np.cumsum([0, *map(len, self._splits[first:])]).astype(np.int32),
            output=np.zeros(len(self) - first, np.int32),
            feature=self._lanes.columns[splits[LANE]],
            low=splits[LOW].astype(np.uint8),
            high=splits[HIGH].astype(np.uint8),
            subset=np.full(splits.shape[1], -1, np.int32),
            left=splits[LEFT],
            right=splits[RIGHT],
            subsets=np.zeros((0, 32), np.uint8),
            values=shorten(values),
            outputs=values.shape[1],
        )


def tree_seconds(options: Options, shape: Shape, leaves: float) -> float:
    blocks = math.ceil(math.ceil(sum(shape.widths(options["view"])) / LANES) * math.sqrt(options["features"]))
    passes = blocks * (1 + (shape.outputs > 1))
    row = math.log2(2 * leaves) * (2 + 2 * passes) + 4 * shape.outputs
    rows = shape.rows_for(options)
    row *= 1 + 2 * rows / (rows + 500_000)  # as the rows outgrow the processor's cache
    return 3e-5 + 1e-9 * (rows * row + leaves * 300 * passes)


def row_bytes(options: Options, shape: Shape) -> float:
    view = options.get("view", "encoded")
    return shape.view_bytes(view) + sum(shape.widths(view)) + LANES / 2 + 16 + 24 * shape.outputs


@compiled
def _grow(
    x: np.ndarray,
    sums: np.ndarray,
    rules: tuple[int, int, int, int, float],
    noise: np.ndarray,
    seed: int,
    orders: np.ndarray,
    splits: np.ndarray,
    spans: np.ndarray,
) -> int:
    """Split the leaf that gains most, again and again. `spans` tells each leaf's part of `orders[0]`."""
    order, spare = orders[0], orders[1]
    for row in range(len(x)):
        order[row] = row
    gains, offers = np.zeros(len(spans)), np.empty((len(spans), 5), np.int32)
    bounds = np.empty((2, LANES), np.int32)
    partial, left = np.empty((2, LANES), F), np.empty((len(sums) + 1, LANES))
    # A tree too large for the sweep is grown out, so the order of its splits does not matter.
    window = len(spans) if len(spans) <= SWEEP_SPLITS + 1 else 1
    spans[0, 0], spans[0, 1], leaves, leaf, settled = 0, len(x), 1, 0, 0
    while leaves < len(spans):
        for side in range(min(leaves, 2)):
            child = leaves - 1 if side else leaf
            seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
            rows = order[spans[child, 0] : spans[child, 1]]
            gains[child] = _offer(x, sums, rows, rules, noise, seed, bounds, partial, left, offers[child])
        while settled < leaves and gains[settled] <= 0:
            settled += 1
        if settled == leaves:
            break
        leaf = settled
        for other in range(settled, min(settled + window, leaves)):
            leaf = other if gains[other] > gains[leaf] else leaf
        lane, low, high = offers[leaf, LANE], offers[leaf, LOW], offers[leaf, HIGH]
        middle, moved = np.uint64(spans[leaf, 0]), np.uint64(0)
        for index in range(spans[leaf, 0], spans[leaf, 1]):
            member = order[np.uint64(index)]
            goes_left = np.uint64(np.uint8(x[member, np.uint32(lane)] - low) <= high - low)
            order[middle], spare[moved] = member, member
            middle, moved = middle + goes_left, moved + np.uint64(1) - goes_left
        for place in range(moved):
            order[middle + np.uint64(place)] = spare[place]
        split = leaves - 1
        if split:  # a leaf's offer also tells which split it hangs from, and on which side
            splits[offers[leaf, LEFT], offers[leaf, RIGHT]] = split
        splits[split, LANE], splits[split, LOW], splits[split, HIGH] = lane, low, high
        splits[split, LEFT], splits[split, RIGHT] = ~leaf, ~leaves
        offers[leaf, LEFT], offers[leaf, RIGHT] = split, LEFT
        offers[leaves, LEFT], offers[leaves, RIGHT] = split, RIGHT
        spans[leaves, 0], spans[leaves, 1], spans[leaf, 1] = middle, spans[leaf, 1], middle
        leaves += 1
    return leaves


@vectorised
def _offer(
    x: np.ndarray,
    sums: np.ndarray,
    rows: np.ndarray,
    rules: tuple[int, int, int, int, float],
    noise: np.ndarray,
    seed: int,
    bounds: np.ndarray,
    partial: np.ndarray,
    left: np.ndarray,
    offer: np.ndarray,
) -> float:
    """The gain of the best of random splits of these rows. The split is written to `offer`."""
    blocks, chance, leaf_rows, split_rows, l2 = rules
    if len(rows) < max(2 * leaf_rows, split_rows):
        return 0.0
    totals, best, best_gain = left[-1], 0.0, 0.0
    for column in range(len(sums)):
        total = 0.0
        for row in rows:
            total += sums[column, row]
        totals[column] = total
    least, whole = 0.99 * leaf_rows * totals[0] / len(rows), 0.0
    for column in range(1, len(sums)):
        whole += totals[column] ** 2 / (totals[0] + l2)
    for block in range(x.shape[1] // LANES):
        if block >= blocks and best_gain > 0:
            break
        first = np.uint64((block + (seed >> 4)) % (x.shape[1] // LANES) * LANES)
        draws = np.uint64(seed >> 17) + first
        _draw_thresholds(x, rows, first, noise, draws, bounds)
        _sum_left(x, sums, rows, first, bounds, partial, left)
        for lane in range(LANES):
            on_left, on_right = left[0, lane], totals[0] - left[0, lane]
            if min(on_left, on_right) < least:
                continue
            gain = -whole
            for column in range(1, len(sums)):
                pull = left[column, lane]
                gain += pull**2 / (on_left + l2) + (totals[column] - pull) ** 2 / (on_right + l2)
            # A column that was not drawn serves only if no other can split.
            worth = gain if noise[draws + np.uint64(lane)] < chance else 1e-9 * gain
            if worth > best and gain > 1e-6 * whole:
                best, best_gain = worth, gain
                offer[LANE], offer[LOW] = first + np.uint64(lane), bounds[0, lane]
                offer[HIGH] = bounds[0, lane] + bounds[1, lane]
    return best_gain


@vectorised
def _draw_thresholds(
    x: np.ndarray, rows: np.ndarray, first: np.uint64, noise: np.ndarray, draws: np.uint64, bounds: np.ndarray
) -> None:
    """For each lane, the lowest byte that goes left (1 sends gaps to the right), and how many more do."""
    for lane in range(LANES):
        bounds[0, lane], bounds[1, lane] = 255, 0
    for index in range(0, len(rows), 4 * (1 + len(rows) // RANGE_ROWS)):
        a, b, c, d = _four(rows, index)
        for lane in range(LANES):
            at = first + np.uint64(lane)
            e, f, g, h = x[a, at], x[b, at], x[c, at], x[d, at]
            # A gap, which is 0, wraps round to the top.
            least = min(np.uint8(e - 1), np.uint8(f - 1), np.uint8(g - 1), np.uint8(h - 1))
            bounds[0, lane] = min(bounds[0, lane], np.int32(least))
            bounds[1, lane] = max(bounds[1, lane], np.int32(max(e, f, g, h)))
    for lane in range(LANES):
        draw, lowest, highest = noise[draws + np.uint64(lane)], bounds[0, lane] + 1, bounds[1, lane]
        low = (draw & 1) | (highest <= lowest)
        bounds[0, lane] = low
        bounds[1, lane] = lowest - low + (max(highest - lowest, 0) * (draw & 0xFFFF) >> 16)


@vectorised
def _four(rows: np.ndarray, at: int) -> tuple[int, int, int, int]:
    """The next four rows. Past the end, the last is repeated."""
    last = len(rows) - 1
    return rows[at], rows[min(at + 1, last)], rows[min(at + 2, last)], rows[min(at + 3, last)]


@vectorised
def _sum_left(
    x: np.ndarray,
    sums: np.ndarray,
    rows: np.ndarray,
    first: np.uint64,
    bounds: np.ndarray,
    partial: np.ndarray,
    left: np.ndarray,
) -> None:
    """For each lane, the sums over the rows that go left: two sums and four rows at a time."""
    last = len(rows) - 1
    for column in range(0, len(sums), 2):
        for lane in range(LANES):
            left[column, lane] = left[column + 1, lane] = 0
        for start in range(0, len(rows), CHUNK):
            for lane in range(LANES):
                partial[0, lane] = partial[1, lane] = 0
            for index in range(start, min(start + CHUNK, len(rows)), 4):
                a, b, c, d = _four(rows, index)
                has_b, has_c, has_d = F(index + 1 <= last), F(index + 2 <= last), F(index + 3 <= last)
                u, v = np.uint64(column), np.uint64(column + 1)
                ua, ub, uc, ud = sums[u, a], sums[u, b] * has_b, sums[u, c] * has_c, sums[u, d] * has_d
                va, vb, vc, vd = sums[v, a], sums[v, b] * has_b, sums[v, c] * has_c, sums[v, d] * has_d
                for lane in range(LANES):
                    at = first + np.uint64(lane)
                    low, more = np.uint8(bounds[0, lane]), np.uint8(bounds[1, lane])
                    e, f = F(np.uint8(x[a, at] - low) <= more), F(np.uint8(x[b, at] - low) <= more)
                    g, h = F(np.uint8(x[c, at] - low) <= more), F(np.uint8(x[d, at] - low) <= more)
                    partial[0, lane] += e * ua + f * ub + g * uc + h * ud
                    partial[1, lane] += e * va + f * vb + g * vc + h * vd
            for lane in range(LANES):
                left[column, lane] += partial[0, lane]
                left[column + 1, lane] += partial[1, lane]


@vectorised
def _step(
    order: np.ndarray,
    spans: np.ndarray,
    pull: np.ndarray,
    stiffness: np.ndarray,
    l2: float,
    rate: float,
    limit: float,
    values: np.ndarray,
    scores: np.ndarray,
) -> None:
    for output in range(len(pull)):
        for leaf in range(len(values)):
            first, last, total, curvature = np.uint64(spans[leaf, 0]), np.uint64(spans[leaf, 1]), 0.0, l2
            for index in range(first, last):
                total += pull[output, order[index]]
                curvature += stiffness[output, order[index]]
            value = values[leaf, output] = rate * min(max(total / curvature, -limit), limit)
            for index in range(first, last):
                scores[output, order[index]] += value
