"""A tree and two kinds of forest by scikit-learn, and histogram gradient boosting by LightGBM."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
lazy import lightgbm
lazy from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tabwright.features.bins import Binner
from tabwright.learners import boosting
from tabwright.learners.classic.pipeline import Frozen, given, row_weights
from tabwright.learners.job import Job, Options, Shape
from tabwright.model.binned import BinnedForest
from tabwright.model.forest import Forest
from tabwright.model.member import natural_link

TREE_OPTIONS = ("criterion", "max_depth", "min_samples_leaf", "max_features")
BOOSTING = {
    "max_iter": 100,
    "learning_rate": 0.1,
    "max_leaf_nodes": 31,
    "min_samples_leaf": 20,
    "l2_regularization": 0,
}
BINNED_ROWS = 100_000


def decision_tree(x: np.ndarray, job: Job) -> Frozen:
    lesson = job.fold.lesson
    tree = _tree(job, random_state=job.seed).fit(x, lesson.y, row_weights(job))
    return Frozen((freeze([tree], lesson.outputs),))


def forest(x: np.ndarray, job: Job, randomised: bool) -> Frozen:
    """Grown tree by tree to watch the clock, with the seeds and samples of scikit-learn's forests."""
    lesson, trees = job.fold.lesson, []
    settings = {
        "splitter": "random" if randomised else "best",
        "max_features": "sqrt" if lesson.classes else 1.0,
    }
    seeds, rng = np.random.RandomState(job.seed), np.random.RandomState()
    chances = None if row_weights(job) is None else lesson.weights / lesson.weights.sum()

    def add_tree() -> None:
        seed, weights = seeds.randint(np.iinfo(np.int32).max), lesson.weights
        if not randomised:
            rng.seed(seed)
            weights = np.bincount(rng.choice(len(x), len(x), p=chances), minlength=len(x)).astype(float)
        rng.seed(seed)  # far quicker than a new generator
        trees.append(_tree(job, random_state=rng, **settings).fit(x, lesson.y, weights, check_input=False))

    grown, cut = _grow(add_tree, job.options.get("n_estimators", 100), job)
    return Frozen((freeze(trees, lesson.outputs),), stage=grown, cut=cut)


def _tree(job: Job, **settings: Any) -> Any:
    kind = DecisionTreeClassifier if job.fold.lesson.classes else DecisionTreeRegressor
    return kind(**settings | given(job, *TREE_OPTIONS))


def freeze(trees: Sequence[Any], outputs: int) -> Forest:
    """The mean of scikit-learn trees that were fitted on floats without gaps."""
    feature, threshold, left, right, values = map(
        np.concatenate, zip(*(_arrays(tree, outputs) for tree in trees), strict=True)
    )
    high = threshold.astype(np.float32)
    # Rounding up would send a value just above the threshold to the left.
    high = np.where(high > threshold, np.nextafter(high, np.float32(-np.inf)), high)
    return Forest(
        starts=np.cumsum([0, *(tree.tree_.node_count // 2 for tree in trees)]).astype(np.int32),
        output=np.zeros(len(trees), np.int32),
        feature=feature.astype(np.int32),
        low=np.full(len(high), -np.inf, np.float32),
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


def hist_gradient_boosting(x: np.ndarray, job: Job) -> Frozen:
    """LightGBM knows scikit-learn's names for these options, and grows such trees several times faster."""
    lesson, binner = job.fold.lesson, Binner.fit(x[:: 1 + len(x) // BINNED_ROWS])
    settings: dict[str, Any] = BOOSTING | given(job, *BOOSTING)
    rounds = int(settings.pop("max_iter"))
    settings |= {
        "objective": {0: "l2", 2: "binary"}.get(lesson.classes, "multiclass"),
        "num_class": lesson.outputs,
        "min_data_in_bin": 1,
        "max_bin": 256,
        "feature_pre_filter": False,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": job.seed,
        "verbose": -1,
    }
    rows = lightgbm.Dataset(boosting.MISSING[binner(x)], lesson.y, weight=row_weights(job), params=settings)
    booster = lightgbm.Booster(settings, rows)
    grown, cut = _grow(booster.update, rounds, job)
    trees = BinnedForest(binner, boosting.freeze(booster))
    return Frozen((trees,), natural_link(lesson.classes), grown, cut)


def _grow(step: Callable[[], object], wanted: int, job: Job) -> tuple[int, bool]:
    """Take steps, at least one. Returns how many, and whether the deadline ended them."""
    wanted = int(job.stage or wanted)
    for taken in range(1, wanted):
        step()
        if job.seconds_left < 1e-4 * taken:  # freezing takes time too
            return taken, True
    step()
    return wanted, False


def tree_cost(options: Options, shape: Shape) -> float:
    return 8e-9 * shape.rows * math.log2(shape.rows + 1) * shape.dense


def forest_cost(options: Options, shape: Shape, speed: float) -> float:
    share = options.get("max_features", shape.dense**-0.5)
    return options.get("n_estimators", 100) * (3e-4 + 0.6 * share * tree_cost(options, shape) / speed)


def boosting_cost(options: Options, shape: Shape) -> float:
    options = {**BOOSTING, **options}
    leaves = min(options["max_leaf_nodes"], 2 + shape.rows / options["min_samples_leaf"])
    tree = shape.rows * (8 + 0.25 * shape.dense) * math.log2(2 * leaves) + leaves * (2000 + 500 * shape.dense)
    return 1e-9 * options["max_iter"] * shape.outputs * tree
