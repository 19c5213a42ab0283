"""Gradient-boosted trees, by LightGBM. A stage is a number of rounds."""

import math
import re
from functools import partial
from typing import Any

import numpy as np
lazy import lightgbm

from tabwright.learners.job import Fitted, Fold, Job, Learner, Options, Shape
from tabwright.learners.preparation import ViewName, prepare
from tabwright.learners.rounds import after_rounds, boost, leaf_rows_for, link_for, shorten
from tabwright.learners.sizing import Sizing
from tabwright.model.forest import Forest
from tabwright.model.member import Member

DEFAULTS = {
    "view": "plain",
    "rate": 0.03,
    "leaves": 31,
    "leaf_rows": 20,
    "features": 0.5,
    "bagging": 0.85,
    "l2": 1.0,
    "bins": 255,
    "random_splits": False,
    "log_link": False,
}
MAX_TREES = 5000
MAX_RATE = 0.25
FREEZING_SECONDS = 4e-6  # for each leaf, to be read from LightGBM and sent back
MAX_LEAVES = 128  # the most that the node sweep takes
BINNED_ROWS = 15_000
# Bytes as LightGBM takes them. The lowest value is zero, which keeps sparse columns sparse.
MISSING = np.r_[np.nan, :255].astype(np.float32)


def fit(job: Job) -> Fitted:
    fold, options = job.fold, {**DEFAULTS, **job.options}
    link, floor = link_for(fold, options["log_link"])
    width = fold.lesson.outputs
    train, valid = fold.once(_datasets, options["view"], options["bins"], floor)
    booster = lightgbm.Booster(_parameters(job, options, link == "exp"), train)
    if valid is not None:
        booster.add_valid(valid, "valid")
    outputs, cut = boost(
        job,
        booster.update,
        lambda: _validation_outputs(booster) + floor,
        most=max(MAX_TREES // width, 200),
        rate=options["rate"],
        freezing=FREEZING_SECONDS * options["leaves"] * width,
    )
    whole = Member(fold.once(prepare, options["view"]).view, (freeze(booster),), link, floor)
    return Fitted(outputs, partial(after_rounds, whole), cut)


def _validation_outputs(booster: lightgbm.Booster) -> np.ndarray:
    """LightGBM keeps them up to date, and shows them only to a metric."""
    shown = []

    def look(predicted: np.ndarray, _: object) -> list:
        shown.append(predicted.reshape(len(predicted), -1))
        return []

    booster.eval_valid(look)
    return shown[0]


def _datasets(fold: Fold, view: ViewName, bins: int, floor: float) -> tuple[Any, Any]:
    lesson, prepared = fold.lesson, fold.once(prepare, view)
    settings = {"max_bin": bins, "min_data_in_bin": 1, "feature_pre_filter": False, "verbose": -1}
    settings |= {"num_threads": 1}
    encoding, kept = lesson.encoding, prepared.view.columns
    levels = np.r_[np.zeros(encoding.number_width), encoding.levels][slice(None) if kept is None else kept]
    # Where target means stand beside them, only categories of few levels are split as sets.
    as_sets = np.flatnonzero((levels > 2) & (levels <= (math.inf if view == "plain" else 8)))
    dataset = partial(lightgbm.Dataset, categorical_feature=as_sets.tolist(), params=settings)
    # LightGBM's random splits never part the top two values of a column, so each column gets a spare one.
    sample = prepared.train[:: 1 + len(prepared.train) // BINNED_ROWS]
    edges = dataset(MISSING[np.vstack([sample, np.minimum(prepared.train.max(axis=0), 254) + 1])])
    weights = lesson.weights if np.ptp(lesson.weights) else None

    class AsFloats(lightgbm.Sequence):
        """Bytes, converted a few thousand rows at a time."""

        def __init__(self, matrix: np.ndarray) -> None:
            self._matrix = matrix

        def __len__(self) -> int:
            return len(self._matrix)

        def __getitem__(self, rows: Any) -> np.ndarray:
            return MISSING[self._matrix[rows]]

    train = dataset(AsFloats(prepared.train), lesson.y - floor, edges, weights).construct()
    return train, dataset(MISSING[prepared.valid], reference=train).construct() if len(fold.valid) else None


def _parameters(job: Job, options: Options, log_link: bool) -> dict[str, Any]:
    lesson = job.fold.lesson
    regression = "poisson" if log_link else "huber" if job.fold.loss == "absolute" else "l2"
    leaf_rows = leaf_rows_for(job.fold, options["leaf_rows"])
    sampled = "feature_fraction_bynode" if lesson.encoding.bins_width < 20 else "feature_fraction"
    return {
        "objective": {0: regression, 2: "binary"}.get(lesson.classes, "multiclass"),
        "num_class": lesson.outputs,
        "alpha": 0.1,
        "poisson_max_delta_step": 0.1,
        "learning_rate": options["rate"],
        "num_leaves": options["leaves"],
        "min_data_in_leaf": leaf_rows,
        sampled: options["features"],
        "bagging_fraction": options["bagging"],
        "bagging_freq": int(options["bagging"] < 1 and len(lesson.y) > 20),
        "lambda_l2": options["l2"],
        "max_delta_step": 3.0 if lesson.classes or log_link else 0.0,
        "extra_trees": options["random_splits"],
        "min_data_per_group": max(leaf_rows, 10),
        "max_cat_to_onehot": 8,
        "max_cat_threshold": 16,
        "metric": "none",
        "force_col_wise" if lesson.encoding.bins_width > 100 else "force_row_wise": True,
        "num_threads": 1,
        "seed": job.seed,
        "verbose": -1,
    }


def freeze(booster: lightgbm.Booster) -> Forest:
    """Read the trees from LightGBM's text format. The booster must have been fitted on `MISSING[bytes]`."""
    text = booster.model_to_string()

    def field(name: str, dtype: type = np.int32) -> np.ndarray:
        return np.fromstring(" ".join(re.findall(f"\n{name}=(.*)", text)) + " 0", dtype, sep=" ")[:-1]

    leaves, decision, threshold = field("num_leaves"), field("decision_type"), field("threshold", float)
    on_levels, has_missing, missing_left = decision & 1 > 0, decision >> 2 == 2, decision & 2 > 0
    bounds = [np.array(line.split(), int) for line in re.findall("\ncat_boundaries=(.*)", text)]
    words = np.concatenate([np.zeros(0, int), *map(np.diff, bounds)])
    subsets = np.zeros((len(words), 8), "<u4")
    subsets[np.arange(subsets.shape[1]) < words[:, None]] = field("cat_threshold", np.uint32)
    levels = np.unpackbits(subsets.view(np.uint8), axis=1, bitorder="little")
    outputs = booster.num_model_per_iteration()
    return Forest(
        starts=np.r_[0, np.cumsum(leaves - 1)].astype(np.int32),
        output=np.arange(len(leaves), dtype=np.int32) % outputs,
        feature=field("split_feature"),
        low=(has_missing & ~missing_left & ~on_levels).astype(np.uint8),
        high=np.where(on_levels, 0, threshold.clip(0, 254) + 1).astype(np.uint8),
        subset=np.where(on_levels, np.cumsum(on_levels) - 1, -1).astype(np.int32),
        left=field("left_child"),
        right=field("right_child"),
        subsets=np.packbits(np.roll(levels, 1, axis=1), axis=1, bitorder="little"),
        values=shorten(field("leaf_value", np.float32))[:, None],
        outputs=outputs,
    )


def cost(options: Options, shape: Shape) -> float:
    options = {**DEFAULTS, **options}
    return shape.preparing_seconds(options) + _training(options, shape)


def _training(options: Options, shape: Shape) -> float:
    rows, (shared, own) = shape.rows_for(options), shape.widths(options["view"])
    bins = min(shape.bins * shared / max(shape.columns, 1) + 255 * own, (shared + own) * options["bins"])
    leaves = min(options["leaves"], 2 + rows / options["leaf_rows"] / 2)
    histograms = rows * (8 + 0.25 * (shared + own) * options["features"]) * math.log2(2 * leaves)
    splits = 25_000 + leaves * (1500 + 0.5 * bins * options["features"])
    # Rounds times rate until it stops, as fitted to recorded trials.
    course = 5 * rows**0.2 * leaves**-0.25 * (1.6 if options["random_splits"] else 1)
    course *= 1 if shape.classes else 2
    trees = min(course / options["rate"] * shape.outputs, max(MAX_TREES, 200 * shape.outputs))
    return 1e-9 * trees * (histograms + splits)


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    sizing = Sizing(options, DEFAULTS, _training, shape, share)
    sizing.raise_rate(MAX_RATE / 2)
    if sizing.need > 1.5:  # few trees, so each must be large and well chosen
        leaves = sizing.options["leaves"]
        larger = min(int(leaves * sizing.need), MAX_LEAVES, shape.rows // 200)
        sizing.options |= {"random_splits": False, "leaves": max(leaves, larger)}
    sizing.raise_rate(MAX_RATE)
    sampled = sizing.sample()
    return sampled if sizing.need <= 8 else None


def row_bytes(options: Options, shape: Shape) -> float:
    """The view, LightGBM's two copies of it, and its scores, gradients and row numbers."""
    view = options.get("view", DEFAULTS["view"])
    return shape.view_bytes(view) + 2 * sum(shape.widths(view)) + 30 + 25 * shape.outputs


LEARNER = Learner(fit, cost, shrink, row_bytes)
