"""What all classic learners share: the steps before the model, the cost of a fit, and how it shrinks."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tabwright.learners.classic.steps import preprocess
from tabwright.learners.job import Fitted, Job, Learner, Options, Shape
from tabwright.model.member import Form, Link, Member
from tabwright.model.network import Dense

LEAST_ROWS = 500  # of a sample
LEAST_TREES = 30
WARM_UP = 0.1  # each learner's share of importing scikit-learn


@dataclass(frozen=True)
class Frozen:
    """A fitted model, without the steps before it."""

    forms: tuple[Form, ...]
    link: Link = "identity"
    stage: int = 0  # trees or rounds, which a refit repeats
    cut: bool = False


Train = Callable[[np.ndarray, Job], Frozen]  # from the training rows under the job's steps
Cost = Callable[[Options, Shape], float]


def learner(train: Train, cost: Cost) -> Learner:
    whole_cost = partial(_cost, cost)
    return Learner(
        partial(_fit, train), whole_cost, partial(_shrink, whole_cost), warm_up=WARM_UP, refit=True
    )


def given(job: Job, *names: str) -> dict[str, Any]:
    """Those of the named options that the candidate has."""
    return {name: job.options[name] for name in names if name in job.options}


def row_weights(job: Job) -> np.ndarray | None:
    weights = job.fold.lesson.weights
    return weights if np.ptp(weights) else None


def _fit(train: Train, job: Job) -> Fitted:
    import sklearn.tree  # now, so that no learner takes the import for the pace of its fit

    lesson = job.fold.lesson
    # An unconverged model is judged like any other. The spaces hold only valid options.
    with (
        warnings.catch_warnings(action="ignore"),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        view, x = preprocess(job)
        if np.ptp(lesson.y) and np.ptp(x, axis=0).any():
            frozen = train(x, job)
        else:  # nothing to learn, which some of the libraries refuse
            mean = np.average(lesson.targets, axis=0, weights=lesson.weights)
            frozen = Frozen((Dense.of(np.zeros((len(mean), x.shape[1])), mean),))
    return Fitted.of(
        {frozen.stage: Member(view, frozen.forms, frozen.link)}, view(job.fold.valid), frozen.cut
    )


def _cost(model_cost: Cost, options: Options, shape: Shape) -> float:
    rows, columns = shape.rows_for(options), max(shape.dense, 1)
    projection = 3e-10 * rows * columns * min(rows, columns) * (options.get("feature_step") == "pca")
    reduced = replace(shape, rows=rows, dense=max(round(columns * options.get("keep", 1)), 1))
    return 0.003 + 4e-8 * rows * columns + projection + model_cost(options, reduced)


def _shrink(cost: Cost, options: Options, shape: Shape, share: float) -> Options | None:
    """Fewer trees, then fewer rows. Passing a pipeline over would favour the quick learners."""
    allowed = share * cost(options, shape)
    for name, size, least in (
        ("n_estimators", options.get("n_estimators", 0), LEAST_TREES),
        ("rows", shape.rows_for(options), LEAST_ROWS),
    ):
        while size > least and cost(options, shape) > allowed:
            size = max(size * 4 // 5, least)
            options = {**options, name: size}
    return options
