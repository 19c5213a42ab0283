"""Dividing rows so that no model is scored on what it could not have known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tabwright.errors import DataError
from tabwright.features.lesson import Crossing

INNER_FOLDS = 5
BLOCKS = 5


@dataclass(frozen=True)
class Divider:
    """Deals rows into blocks: by time if there is one, else whole groups, else evenly over the target."""

    y: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Divider:
        groups, times = (None if column is None else column[rows] for column in (self.groups, self.times))
        return Divider(self.y[rows], groups, times)

    def deal(self, count: int, seed: int | list[int]) -> np.ndarray:
        """Each row's block, numbered without gaps. There may be fewer blocks than asked for."""
        rng = np.random.default_rng(seed)
        if self.times is not None:  # rows of one moment stay together
            cuts = np.quantile(self.times, np.arange(1, count) / count, method="higher")
            return np.searchsorted(np.unique(cuts[cuts > self.times.min()]), self.times, side="right")
        if self.groups is None:
            return _deal(self.y, count, rng)
        _, group, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        # Groups of like size and like target are dealt in turn.
        size_class, mean = np.floor(-2 * np.log2(sizes)), np.bincount(group, self.y) / sizes
        return _deal(size_class * (np.ptp(mean) + 1) + mean, count, rng)[group]

    def crossings(self, blocks: np.ndarray) -> list[Crossing]:
        """For each block that has any, the rows that may be learned from, and its own."""
        pairs = (self.crossing(blocks, block) for block in range(blocks.max() + 1))
        return [(learn, own) for learn, own in pairs if len(learn) and len(own)]

    def crossing(self, blocks: np.ndarray, block: int) -> Crossing:
        own = blocks == block
        learn = ~own if self.times is None else blocks < block
        if self.groups is not None:
            learn &= ~np.isin(self.groups, self.groups[own])
        return np.flatnonzero(learn), np.flatnonzero(own)


def _deal(order_by: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sort, and give each run of `count` neighbours to different blocks, at random."""
    count = min(count, len(order_by))
    shuffled = rng.permutation(len(order_by))
    turns = rng.permuted(np.tile(np.arange(count, dtype=np.int16), (-(-len(order_by) // count), 1)), axis=1)
    if order_by.dtype.kind == "i":  # classes: one order throughout, so two rows of a class never meet
        turns[:] = turns[0]
    blocks = np.empty(len(order_by), np.int16)
    blocks[shuffled[np.argsort(order_by[shuffled], kind="stable")]] = turns.ravel()[: len(order_by)]
    return blocks


@dataclass(frozen=True)
class Validation:
    """The folds of a run. A fold is a block to predict, and the rows that may be learned from for it."""

    divider: Divider
    blocks: np.ndarray  # each row's
    folds: tuple[int, ...]  # the blocks that are predicted
    description: str
    seed: int
    given: bool = False  # by the user, so never dealt again

    @classmethod
    def dealt(cls, divider: Divider, splits: int, folds: int, seed: int) -> Validation:
        """`folds` of `splits` blocks; with fewer than all, the other rows are only ever trained on."""
        forward = divider.times is not None
        blocks = divider.deal(splits + forward, seed)
        used = tuple(range(forward, blocks.max() + 1))[-folds:]
        kind = "forward-only" if forward else "stratified" if divider.groups is None else "grouped"
        part = f", each {1 / splits:.0%} of the rows" if folds < splits else ""
        return cls(divider, blocks, used, f"{len(used)} {kind} fold{'s' * (len(used) > 1)}{part}", seed)

    def __post_init__(self) -> None:
        if not self.folds or not all(len(self.divider.crossing(self.blocks, fold)[0]) for fold in self.folds):
            raise DataError(
                "The rows cannot be divided into folds that each have rows to learn from. That takes "
                "two groups, two moments in time or two fold numbers; with both groups and time, "
                "groups that end before later rows begin."
            )

    @property
    def complete(self) -> bool:
        """Whether every row is predicted once and trained on in every other fold."""
        return len(self.scored) == len(self.blocks)

    @property
    def repeatable(self) -> bool:
        return self.complete and not self.given

    @cached_property
    def growth(self) -> float:
        """All rows, over those that a typical fold trains on."""
        return len(self.blocks) / len(self.fold((len(self.folds) - 1) // 2)[0])

    def fold(self, number: int, shuffle: int = 0) -> Crossing:
        return self.divider.crossing(self.dealing(shuffle), self.folds[number])

    def dealing(self, shuffle: int) -> np.ndarray:
        """Each row's block, in the first dealing or in a repeat."""
        return self.divider.deal(len(self.folds), [self.seed, shuffle]) if shuffle else self.blocks

    def inner(self, rows: np.ndarray) -> list[Crossing]:
        """Folds within training rows, by position among them."""
        divider = self.divider.take(rows)
        if divider.groups is None and divider.times is None:
            # Not stratified: the counts would tell of the target.
            return divider.crossings(np.random.default_rng(self.seed).permutation(len(rows)) % INNER_FOLDS)
        forward = divider.times is not None
        return divider.crossings(divider.deal(INNER_FOLDS * (1 + forward), self.seed))

    @cached_property
    def scored(self) -> np.ndarray:
        """The rows that get an out-of-fold prediction."""
        return np.flatnonzero(np.isin(self.blocks, self.folds))

    def crossings(self, shuffle: int = 0) -> list[Crossing]:
        """Divides the scored rows, by position, for whatever is learned from out-of-fold predictions."""
        divider = self.divider.take(self.scored)
        if len(self.folds) >= 3:
            return divider.crossings(self.dealing(shuffle)[self.scored] - self.folds[0])
        return divider.crossings(divider.deal(BLOCKS, self.seed))
