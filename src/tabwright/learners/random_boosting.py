"""Gradient boosting of trees with random thresholds, one tree for all classes. A stage is a round count."""

import math
from functools import partial

import numpy as np

from tabwright.learners import random_trees
from tabwright.learners.job import Fitted, Job, Learner, Options, Shape
from tabwright.learners.preparation import prepare
from tabwright.learners.random_trees import Grower, lanes_of
from tabwright.learners.rounds import after_rounds, boost, leaf_rows_for, link_for
from tabwright.learners.sizing import Sizing
from tabwright.model.member import Link, Member, apply_link, logits

DEFAULTS = {
    "view": "encoded",
    "rate": 0.05,
    "leaves": 24,
    "leaf_rows": 3,
    "features": 0.5,
    "l2": 1.0,
    "log_link": False,
}
MAX_ROUNDS = 6000
MAX_VALUES = 15_000_000  # in all leaves together
MAX_RATE = 0.3
MAX_STEP = 3.0  # in a logit or a logarithm
KINK = 0.1  # residuals below it count as squared, under an absolute loss
FREEZING_SECONDS = 1e-7  # for each value in a leaf


def fit(job: Job) -> Fitted:
    fold, lesson, options = job.fold, job.fold.lesson, {**DEFAULTS, **job.options}
    prepared, lanes = fold.once(prepare, options["view"]), fold.once(lanes_of, options["view"])
    link, floor = link_for(fold, options["log_link"])
    leaf_rows = leaf_rows_for(fold, options["leaf_rows"])
    offers = options["features"] * len(lanes.columns)
    grower = Grower(lanes, offers, options["leaves"], leaf_rows, 2, options["l2"], job.seed)
    targets = np.ascontiguousarray(lesson.targets.T - np.float32(floor))
    weights = lesson.weights.astype(np.float32) if np.ptp(lesson.weights) else None
    mean = np.average(targets, axis=1, weights=weights)
    bias = logits(mean) if link == "logits" else np.log(mean) if link == "exp" else mean
    scores = np.repeat(bias[:, None].astype(np.float32), len(lesson.y), axis=1)
    valid, predicted = np.tile(bias, (len(fold.valid), 1)), 0

    def add_round() -> None:
        pull, stiffness = _derivatives(link, fold.loss == "absolute", scores, targets)
        if weights is not None:
            pull, stiffness = pull * weights, stiffness * weights
        grower.add_tree(
            pull, stiffness, options["rate"], math.inf if link == "identity" else MAX_STEP, scores
        )

    def predict() -> np.ndarray:
        nonlocal valid, predicted
        valid, predicted = valid + grower.forest(predicted)(prepared.valid), len(grower)
        return apply_link(link, valid) + floor

    most = min(MAX_ROUNDS, max(MAX_VALUES // (options["leaves"] * lesson.outputs), 100))
    freezing = FREEZING_SECONDS * options["leaves"] * (4 + lesson.outputs)
    outputs, cut = boost(job, add_round, predict, most=most, rate=options["rate"], freezing=freezing)
    whole = Member(prepared.view, (grower.forest(bias=bias),), link, floor)
    return Fitted(outputs, partial(after_rounds, whole), cut)


def _derivatives(
    link: Link, absolute: bool, scores: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The loss's negative gradient and its curvature. All arrays are (outputs, rows)."""
    if link == "identity":
        residuals = targets - scores
        stiffness = 1 / np.maximum(np.abs(residuals), KINK) if absolute else np.ones_like(scores)
        return residuals * stiffness if absolute else residuals, stiffness
    if link == "exp":
        expected = np.exp(scores)
        return targets - expected, expected
    chances = np.exp(scores - scores.max(axis=0) if len(scores) > 1 else np.minimum(scores, 30))
    chances /= chances.sum(axis=0) if len(scores) > 1 else 1 + chances
    return targets - chances, chances * (1 - chances)


def cost(options: Options, shape: Shape) -> float:
    options = {**DEFAULTS, **options}
    return shape.preparing_seconds(options) + _training(options, shape)


def _training(options: Options, shape: Shape) -> float:
    rows = shape.rows_for(options)
    leaves = min(options["leaves"], 2 + rows / options["leaf_rows"] / 2)
    # Rounds times rate until it stops, as fitted to recorded trials.
    course = 55 * rows**0.2 * leaves**-0.6 * (1 if shape.classes else 2)
    return min(course / options["rate"], MAX_ROUNDS) * random_trees.tree_seconds(options, shape, leaves)


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    sizing = Sizing(options, DEFAULTS, _training, shape, share)
    sizing.raise_rate(MAX_RATE)
    return sizing.sample()


LEARNER = Learner(fit, cost, shrink, random_trees.row_bytes)
