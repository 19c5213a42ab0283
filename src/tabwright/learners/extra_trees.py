"""Extremely randomised trees, by scikit-learn."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tabwright.learners.job import Fitted, Job, Learner, Options, Shape
from tabwright.learners.preparation import prepare
from tabwright.model.forest import Forest
from tabwright.model.member import Member

DEFAULTS = {"view": "encoded", "trees": 120, "features": 0.5, "leaf_rows": 1}
MAX_LEAVES = 4000  # roughly, for each tree: it bounds the file's size
MIN_TREES = 30


def fit(job: Job) -> Fitted:
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    lesson, options = job.fold.lesson, {**DEFAULTS, **job.options}
    prepared = job.fold.once(prepare, options["view"])
    x = prepared.train.astype(np.float32, order="F")
    trees = []
    for number in range(options["trees"]):
        tree = (ExtraTreeClassifier if lesson.classes > 2 else ExtraTreeRegressor)(
            max_features=_features(options, x.shape[1]),
            min_samples_leaf=options["leaf_rows"],
            min_weight_fraction_leaf=0.2 / len(x) if np.ptp(lesson.weights) else 0.0,
            min_samples_split=max(2, 3 * len(x) // MAX_LEAVES),
            random_state=(job.seed + number) % 2**32,
        )
        trees.append(tree.fit(x, lesson.y, lesson.weights, check_input=False))
        if job.seconds_left < 1e-3 * len(trees):
            break
    member = Member(prepared.view, (freeze(trees, lesson.outputs, np.uint8),))
    return Fitted.of({0: member}, prepared.valid, cut=len(trees) < options["trees"])


def freeze(trees: Sequence[Any], outputs: int, dtype: type) -> Forest:
    """The mean of scikit-learn trees that were fitted on bytes, or on floats without gaps."""
    feature, threshold, left, right, values = map(
        np.concatenate, zip(*(_arrays(tree, outputs) for tree in trees), strict=True)
    )
    high: np.ndarray = threshold.astype(dtype)
    if dtype is np.float32:  # rounding up would send a value just above the threshold to the left
        high = np.where(high > threshold, np.nextafter(high, dtype(-np.inf)), high)
    return Forest(
        starts=np.cumsum([0, *(tree.tree_.node_count // 2 for tree in trees)]).astype(np.int32),
        output=np.zeros(len(trees), np.int32),
        feature=feature.astype(np.int32),
        low=np.full(len(high), 0 if dtype is np.uint8 else -np.inf, dtype),
        high=high,
        subset=np.full(len(high), -1, np.int32),
        left=left.astype(np.int32),
        right=right.astype(np.int32),
        subsets=np.zeros((0, 32), np.uint8),
        values=(values / len(trees)).astype(np.float32),
        outputs=outputs,
    )


def _arrays(estimator: Any, outputs: int) -> tuple[np.ndarray, ...]:
    tree = estimator.tree_
    splits = tree.children_left >= 0
    number = np.where(splits, np.cumsum(splits) - 1, -np.cumsum(~splits))
    values = tree.value[~splits, 0]
    if hasattr(estimator, "classes_"):  # those that its rows had
        shares = np.zeros((len(values), max(outputs, 2)))
        shares[:, estimator.classes_.astype(int)] = values
        values = shares[:, -outputs:]
    left, right = number[tree.children_left[splits]], number[tree.children_right[splits]]
    return tree.feature[splits], tree.threshold[splits], left, right, values


def _features(options: Options, columns: int) -> int:
    return max(1, round(min(options["features"] * columns, 4 * math.sqrt(columns))))


def cost(options: Options, shape: Shape) -> float:
    options = {**DEFAULTS, **options}
    rows, columns = shape.rows_for(options), min(shape.columns + shape.categories, 1000)
    columns += 50 * (options["view"] == "derived")
    return options["trees"] * (4e-4 + 7e-9 * rows * math.log2(rows + 1) * (1 + _features(options, columns)))


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    trees = int(options.get("trees", DEFAULTS["trees"]) * share)
    return {**options, "trees": trees} if trees >= MIN_TREES else None


LEARNER = Learner(fit, cost, shrink, warm_up=1.4, refit=True)
