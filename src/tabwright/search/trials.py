"""Candidates, and the record of trying them."""

from typing import Any, Literal

import msgspec
import numpy as np

from tabwright.common.plain import Plain
from tabwright.learners import LEARNERS
from tabwright.model.member import Member

# ok: fitted on every fold. failed: raised, crashed, hung or predicted NaN. abandoned: hopeless after its
# first fold. unfinished: the time ran out. skipped: it would not fit in memory.
Status = Literal["ok", "failed", "abandoned", "unfinished", "skipped"]


class Candidate(Plain, frozen=True):
    learner: str
    options: dict[str, Any]
    seed: int = 0  # the number of the proposal
    shuffle: int = 0  # which dealing of the folds: above 0 in a repeat

    @property
    def key(self) -> bytes:
        """Equal for a candidate and its repeats."""
        return msgspec.json.encode([self.learner, self.options], order="sorted")

    def describe(self) -> str:
        def spell(name: str, value: Any) -> str:
            return (
                name
                if value is True
                else f"{name}={value:.3g}"
                if type(value) is float
                else f"{name}={value}"
            )

        summarise = LEARNERS[self.learner].summarise if self.learner in LEARNERS else None
        *settings, options = summarise(self.options) if summarise else (self.options,)
        settings += [spell(name, value) for name, value in options.items() if value is not False]
        return ", ".join(settings + [f"repeat {self.shuffle}"] * bool(self.shuffle))


class Bag(Plain, frozen=True):
    """What a finished trial leaves for the blend."""

    members: tuple[Member, ...]  # one for each fold
    outputs: np.ndarray  # out of fold, for the scored rows


class Trial(Plain, frozen=True):
    number: int
    candidate: Candidate
    status: Status
    note: str = ""
    seconds: float = 0.0  # of workers' time, over all folds
    fold_seconds: float = 0.0  # of a typical fold
    ended: float = 0.0  # seconds into the run
    score: float | None = None
    fold_scores: tuple[float | None, ...] = ()
    fold_losses: tuple[float, ...] = ()  # the smooth loss
    stage: float | None = None
    stage_losses: tuple[tuple[float, float], ...] = ()  # the out-of-fold loss at each stage
    cut: bool = False  # whether a deadline shortened its training
    nanoseconds: float = 0.0  # the modelled cost of predicting a row with one member
    size: int = 0  # bytes of one member
    curves: dict[str, list[float | None]] = {}  # noqa: RUF012 - of the first fold
    bag: Bag | None = None  # held while the run lasts

    @property
    def loss(self) -> float:
        return float(np.mean(self.fold_losses))
