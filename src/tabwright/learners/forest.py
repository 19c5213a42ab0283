"""A forest of extremely randomised trees."""

import math
import time

import numpy as np

from tabwright.learners import random_trees
from tabwright.learners.job import Fitted, Job, Learner, Options, Shape
from tabwright.learners.preparation import prepare
from tabwright.learners.random_trees import Grower, lanes_of
from tabwright.model.member import Member

DEFAULTS = {"view": "encoded", "trees": 150, "features": 0.5, "leaf_rows": 1}
MAX_LEAVES = 4000  # roughly, for each tree: it bounds the file's size
MAX_VALUES = 80_000  # likewise, where each leaf holds many classes
MIN_TREES = 30
FINISHING = 0.1  # to freeze a tree and predict with it, as a share of growing it


def fit(job: Job) -> Fitted:
    lesson, options = job.fold.lesson, {**DEFAULTS, **job.options}
    prepared, rows = job.fold.once(prepare, options["view"]), len(lesson.y)
    columns, leaves = prepared.train.shape[1], min(MAX_LEAVES, MAX_VALUES // lesson.outputs)
    grower = Grower(
        job.fold.once(lanes_of, options["view"]),
        offers=min(options["features"] * columns, 4 * math.sqrt(columns)),
        leaves=3 * leaves,
        leaf_rows=options["leaf_rows"],
        split_rows=3 * rows // leaves,
        l2=1e-9,
        seed=job.seed,
    )
    pull = np.ascontiguousarray(lesson.targets.T * lesson.weights, np.float32)
    weights, sums = np.tile(lesson.weights.astype(np.float32), (len(pull), 1)), np.zeros_like(pull)
    while len(grower) < options["trees"]:
        started = time.time()
        grower.add_tree(pull, weights, 1.0, math.inf, sums)
        if job.seconds_left < (time.time() - started) * (1 + FINISHING * len(grower)):
            break
    member = Member(prepared.view, (grower.forest(scale=1 / len(grower)),))
    return Fitted.of({0: member}, prepared.valid, cut=len(grower) < options["trees"])


def cost(options: Options, shape: Shape) -> float:
    options = {**DEFAULTS, **options}
    rows = shape.rows_for(options)
    leaves = min(rows / (1 + options["leaf_rows"]), MAX_LEAVES)
    return 0.02 + options["trees"] * random_trees.tree_seconds(options, shape, leaves)


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    trees = int(options.get("trees", DEFAULTS["trees"]) * share)
    return {**options, "trees": trees} if trees >= MIN_TREES else None


LEARNER = Learner(fit, cost, shrink, random_trees.row_bytes, refit=True)
