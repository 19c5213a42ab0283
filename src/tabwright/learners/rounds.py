"""What both boosters share. A stage is a number of rounds."""

import math
import time
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from tabwright.learners.job import Fold, Job
from tabwright.model.forest import Forest
from tabwright.model.member import Link, Member

STAGE_GROWTH = 1.15
KEPT_STAGES = 14
KEPT_VALUES = 20_000_000  # in the kept stages' outputs


def boost(
    job: Job,
    add_round: Callable[[], object],
    predict: Callable[[], np.ndarray],
    *,
    most: int,
    rate: float,
    freezing: float,
) -> tuple[dict[float, np.ndarray], bool]:
    """The validation outputs by stage, and whether the deadline ended it.

    It boosts until well past the best round, since it is the other folds that choose this one's.
    `freezing` is the seconds that each round will take to be frozen and sent back.
    """
    fold, width, limit = job.fold, job.fold.lesson.outputs, int(job.stage or most)
    kept = np.clip(KEPT_VALUES // max(len(fold.valid) * width, 1), 3, KEPT_STAGES)
    outputs: dict[float, np.ndarray] = {}
    best_loss, best_round, next_stage = math.inf, 0, 2
    for rounds in range(1, limit + 1):
        started = time.time()
        add_round()
        still_needed = 2 * (time.time() - started) + freezing * rounds  # for another round, and to finish
        cut = rounds < limit and min(job.seconds_left, job.deadline - time.time() - still_needed) < 0
        if job.stage is None and (rounds >= next_stage or rounds == limit or cut):
            outputs[rounds] = predict().astype(np.float32)
            loss, next_stage = fold.valid_loss(outputs[rounds]), math.ceil(rounds * STAGE_GROWTH)
            if len(outputs) > kept:
                del outputs[min(stage for stage in outputs if stage != best_round)]
            if loss < best_loss * (1 - 2e-4) - 1e-5 * len(fold.valid) or not best_round:
                best_loss, best_round = loss, rounds
            elif rounds > 1.3 * best_round + 1 / rate:
                return outputs, False
        if cut:
            break
    return outputs or {rounds: np.empty((0, width), np.float32)}, cut


def link_for(fold: Fold, log_link: bool) -> tuple[Link, float]:
    """A log link is used only where it is asked for and the target is skewed.

    The number is what must be taken from the target, to make it positive for that link.
    """
    y = fold.lesson.y
    if fold.lesson.classes:
        return "logits", 0.0
    is_skewed = log_link and fold.loss == "squared" and np.mean((y - y.mean()) ** 3) > y.std() ** 3
    return ("exp", float(y.min() - 0.01)) if is_skewed else ("identity", 0.0)


def leaf_rows_for(fold: Fold, asked: int) -> int:
    """Few enough that a small table can still be split."""
    return min(asked, max(len(fold.lesson.y) // 20, 1))


def after_rounds(whole: Member, rounds: float) -> Member:
    (forest,) = whole.forms
    assert isinstance(forest, Forest)
    trees = int(rounds) * forest.outputs // forest.values.shape[1]
    return replace(whole, forms=(forest.first(min(trees, len(forest.output))),))


def shorten(values: np.ndarray) -> np.ndarray:
    """Round away the last byte, which changes a value by under 2e-5 and would not compress."""
    return ((values.view(np.uint32) + 0x80) & 0xFFFFFF00).view(np.float32)
