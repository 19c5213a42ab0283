"""Linear models and naive Bayes, by scikit-learn."""

from typing import Any

import numpy as np

from tabwright.learners import linear
from tabwright.learners.classic.pipeline import Frozen, given, row_weights
from tabwright.learners.job import Job, Options, Shape
from tabwright.model.gaussians import Gaussians

MAX_ITERATIONS = 500


def logistic_regression(x: np.ndarray, job: Job) -> Frozen:
    from sklearn.linear_model import LogisticRegression

    return _linear(LogisticRegression(max_iter=MAX_ITERATIONS, **given(job, "C")), x, job)


def ridge(x: np.ndarray, job: Job) -> Frozen:
    from sklearn.linear_model import Ridge

    return _linear(Ridge(**given(job, "alpha")), x, job)


def bayesian_ridge(x: np.ndarray, job: Job) -> Frozen:
    from sklearn.linear_model import BayesianRidge

    return _linear(BayesianRidge(), x, job)


def _linear(estimator: Any, x: np.ndarray, job: Job) -> Frozen:
    classes = job.fold.lesson.classes
    layer = linear.freeze(_fitted(estimator, x, job), classes, x.shape[1])
    return Frozen((layer,), "logits" if classes else "identity")


def naive_bayes(x: np.ndarray, job: Job) -> Frozen:
    from sklearn.naive_bayes import GaussianNB

    bayes = _fitted(GaussianNB(**given(job, "var_smoothing")), x, job)
    bias = np.log(bayes.class_prior_) - np.log(bayes.var_).sum(axis=1) / 2
    # A class that these rows lack takes the first one's curves, far lower.
    own = bayes.classes_ == np.arange(job.fold.lesson.classes)[:, None]
    source, lowered = own.argmax(axis=1), linear.ABSENT * ~own.any(axis=1)
    return Frozen(
        (Gaussians(bayes.theta_[source], 1 / bayes.var_[source], bias[source] + lowered),), "logits"
    )


def _fitted(estimator: Any, x: np.ndarray, job: Job) -> Any:
    return estimator.fit(x.astype(np.float64, order="C"), job.fold.lesson.y, row_weights(job))


def iterative_cost(options: Options, shape: Shape) -> float:
    iterations = MAX_ITERATIONS if options.get("scaler") == "none" else 60
    return iterations * (1e-4 + 1e-9 * shape.rows * (shape.dense + 20 * shape.outputs))


def direct_cost(options: Options, shape: Shape) -> float:
    return 2e-8 * shape.rows * shape.dense
