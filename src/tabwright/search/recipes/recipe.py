"""A recipe: a search space, a strategy, a validation scheme and a way to blend."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tabwright.learners.job import Shape
from tabwright.search.spaces import Space
from tabwright.search.trials import Candidate
from tabwright.settings import Settings


@dataclass(frozen=True)
class Recipe:
    space: Callable[[Settings, Shape], Space]
    strategy: str
    blend: str
    # From the whole table's shape and the core-seconds there are: blocks to deal, and how many are folds.
    folds: Callable[[Shape, float], tuple[int, int]]
    portfolio: Callable[[Shape, float], Sequence[Candidate]] = lambda shape, core_seconds: ()
    trials: int | None = None
    metrics: Mapping[str, str] = field(default_factory=dict)  # by task, where not the usual default
    refit: bool | None = None  # whether parts are refitted on all rows, if the folds are not to decide
    test_share: float = 0.0  # of the rows, held back to score the model
