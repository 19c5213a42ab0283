"""Gradient-boosted trees, by LightGBM. A stage is a number of rounds."""

import math
import re
import time
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tabwright.learners.job import Fitted, Fold, Job, Learner, Options, Shape
from tabwright.learners.preparation import ViewName, prepare
from tabwright.model.forest import Forest
from tabwright.model.member import Link, Member

if TYPE_CHECKING:
    import lightgbm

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
LEAST_ROWS = 1000
STAGE_GROWTH = 1.15
KEPT_STAGES = 14
KEPT_VALUES = 20_000_000  # in the kept stages' outputs
BINNED_ROWS = 15_000
# Bytes as LightGBM takes them. The lowest value is zero, which keeps sparse columns sparse.
MISSING = np.r_[np.nan, :255].astype(np.float32)


def fit(job: Job) -> Fitted:
    import lightgbm

    fold, options = job.fold, {**DEFAULTS, **job.options}
    log_link = options["log_link"] and fold.loss == "squared" and _is_skewed(fold.lesson.y)
    train, valid, floor = fold.once(_datasets, options["view"], options["bins"], log_link)
    booster = lightgbm.Booster(_parameters(job, options, log_link), train)
    if valid is not None:
        booster.add_valid(valid, "valid")
    outputs, cut = _boost(booster, job, options, floor)
    link: Link = "logits" if fold.lesson.classes else "exp" if log_link else "identity"
    whole = Member(fold.once(prepare, options["view"]).view, (freeze(booster),), link, floor)
    return Fitted(outputs, partial(_after_rounds, whole), cut)


def _boost(
    booster: "lightgbm.Booster", job: Job, options: Options, floor: float
) -> tuple[dict[float, np.ndarray], bool]:
    """Boost until well past the best round, since it is the other folds that choose this one's."""
    fold, width = job.fold, job.fold.lesson.outputs
    limit = int(job.stage or max(MAX_TREES // width, 200))
    kept = np.clip(KEPT_VALUES // max(len(fold.valid) * width, 1), 3, KEPT_STAGES)
    outputs: dict[float, np.ndarray] = {}
    best_loss, best_round, next_stage = math.inf, 0, 2

    def record(predicted: np.ndarray, _: object) -> tuple[str, float, bool]:
        outputs[rounds] = (predicted.reshape(-1, width) + floor).astype(np.float32)
        return "loss", fold.valid_loss(outputs[rounds]), False

    for rounds in range(1, limit + 1):
        booster.update()
        freezing = FREEZING_SECONDS * options["leaves"] * rounds * width
        cut = rounds < limit and min(job.seconds_left, job.deadline - time.time() - freezing) < 0
        if job.stage is None and (rounds >= next_stage or rounds == limit or cut):
            loss = booster.eval_valid(record)[0][2]
            next_stage = math.ceil(rounds * STAGE_GROWTH)
            if len(outputs) > kept:
                del outputs[min(stage for stage in outputs if stage != best_round)]
            if loss < best_loss * (1 - 2e-4) - 1e-5 * len(fold.valid) or not best_round:
                best_loss, best_round = loss, rounds
            elif rounds > 1.3 * best_round + 1 / options["rate"]:
                return outputs, False
        if cut:
            break
    return outputs or {rounds: np.empty((0, width), np.float32)}, cut


def _is_skewed(y: np.ndarray) -> bool:
    return bool(np.mean((y - y.mean()) ** 3) > y.std() ** 3)


def _datasets(fold: Fold, view: ViewName, bins: int, log_link: bool) -> tuple[Any, Any, float]:
    import lightgbm

    lesson, prepared = fold.lesson, fold.once(prepare, view)
    floor = float(lesson.y.min() - 0.01) if log_link else 0.0
    settings = {"max_bin": bins, "min_data_in_bin": 1, "feature_pre_filter": False, "verbose": -1}
    settings |= {"num_threads": 1}
    encoding, kept = lesson.batch.encoding, prepared.view.columns
    levels = np.r_[np.zeros(encoding.number_width), encoding.levels][slice(None) if kept is None else kept]
    # Where target means stand beside them, only categories of few levels are split as sets.
    as_sets = np.flatnonzero((levels > 2) & (levels <= (math.inf if view == "plain" else 8)))
    dataset = partial(lightgbm.Dataset, categorical_feature=as_sets.tolist(), params=settings)
    # LightGBM's random splits never part the top two values of a column, so each column gets a spare one.
    sample = prepared.train[:: 1 + len(prepared.train) // BINNED_ROWS]
    edges = dataset(MISSING[np.vstack([sample, np.minimum(prepared.train.max(axis=0), 254) + 1])])
    weights = lesson.weights if np.ptp(lesson.weights) else None
    train = dataset(MISSING[prepared.train], lesson.y - floor, edges, weights).construct()
    if not len(fold.valid):
        return train, None, floor
    return train, dataset(MISSING[prepared.valid], reference=train).construct(), floor


def _parameters(job: Job, options: Options, log_link: bool) -> dict[str, Any]:
    lesson = job.fold.lesson
    regression = "poisson" if log_link else "huber" if job.fold.loss == "absolute" else "l2"
    leaf_rows = min(options["leaf_rows"], max(len(lesson.y) // 20, 1))
    return {
        "objective": {0: regression, 2: "binary"}.get(lesson.classes, "multiclass"),
        "num_class": lesson.outputs,
        "alpha": 0.1,
        "poisson_max_delta_step": 0.1,
        "learning_rate": options["rate"],
        "num_leaves": options["leaves"],
        "min_data_in_leaf": leaf_rows,
        "feature_fraction_bynode" if lesson.batch.encoding.bins_width < 20 else "feature_fraction": options[
            "features"
        ],
        "bagging_fraction": options["bagging"],
        "bagging_freq": int(options["bagging"] < 1 and len(lesson.y) > 20),
        "lambda_l2": options["l2"],
        "max_delta_step": 3.0 if lesson.classes or log_link else 0.0,
        "extra_trees": options["random_splits"],
        "min_data_per_group": max(leaf_rows, 10),
        "max_cat_to_onehot": 8,
        "max_cat_threshold": 16,
        "metric": "none",
        "force_col_wise" if lesson.batch.encoding.bins_width > 100 else "force_row_wise": True,
        "num_threads": 1,
        "seed": job.seed,
        "verbose": -1,
    }


def freeze(booster: "lightgbm.Booster") -> Forest:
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
        values=_shorten(field("leaf_value", np.float32))[:, None],
        outputs=outputs,
    )


def _shorten(values: np.ndarray) -> np.ndarray:
    """Round away the last byte, which changes a value by under 2e-5 and would not compress."""
    return ((values.view(np.uint32) + 0x80) & 0xFFFFFF00).view(np.float32)


def _after_rounds(whole: Member, rounds: float) -> Member:
    (forest,) = whole.forms
    assert isinstance(forest, Forest)
    trees = min(int(rounds) * forest.outputs, len(forest.output))
    return msgspec.structs.replace(whole, forms=(forest.first(trees),))


def cost(options: Options, shape: Shape) -> float:
    options = {**DEFAULTS, **options}
    return _setting_up(options, shape) + _training(options, shape)


def _columns(options: Options, shape: Shape) -> tuple[int, int]:
    """The shared ones and, roughly, the view's own."""
    encoded = 2 * shape.categories + 4
    return min(shape.columns, 1000), {"plain": 0, "encoded": encoded, "derived": encoded + 50}[
        options["view"]
    ]


def _setting_up(options: Options, shape: Shape) -> float:
    shared, own = _columns(options, shape)
    choosing = 0.15 if options["view"] == "derived" else 0.01
    return choosing + 1e-9 * shape.rows_for(options) * (200 + 70 * shared + 130 * own)


def _training(options: Options, shape: Shape) -> float:
    rows, (shared, own) = shape.rows_for(options), _columns(options, shape)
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
    """Give up what costs least first. In the end the deadline may stop the course at a quarter of it."""
    full, allowed = {**DEFAULTS, **options}, share * cost(options, shape)

    def need() -> float:
        return _training(full, shape) / max(allowed - _setting_up(full, shape), allowed / 2)

    if full["view"] == "derived" and _setting_up(full, shape) > 0.6 * allowed:
        full["view"] = "encoded"
    full["rate"] = max(full["rate"], min(full["rate"] * need(), MAX_RATE / 2))
    if need() > 1.5:  # few trees, so each must be large and well chosen
        most = min(MAX_LEAVES, shape.rows // 200)
        full |= {
            "random_splits": False,
            "leaves": max(full["leaves"], min(int(full["leaves"] * need()), most)),
        }
    full["rate"] = max(full["rate"], min(full["rate"] * need(), MAX_RATE))
    sample = min((4 / need()) ** (2 / 3), 0.7 * allowed / _setting_up(full, shape))
    if sample < 1 and shape.rows_for(full) > LEAST_ROWS:
        full["rows"] = int(shape.rows_for(full) * sample)
    if full.get("rows", LEAST_ROWS) < LEAST_ROWS or need() > 8:
        return None
    return {name: value for name, value in full.items() if name in options or value != DEFAULTS.get(name)}


LEARNER = Learner(fit, cost, shrink)
