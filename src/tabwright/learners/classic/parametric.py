"""Linear models and naive Bayes, by scikit-learn."""

from typing import Any

import numpy as np
lazy from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge
lazy from sklearn.naive_bayes import GaussianNB

from tabwright.learners.classic.pipeline import Frozen, given, row_weights
from tabwright.learners.job import Job, Options, Shape
from tabwright.model.gaussians import Gaussians
from tabwright.model.member import natural_link
from tabwright.model.network import Dense

MAX_ITERATIONS = 500
ABSENT = -20.0  # the logit of a class that the training rows lack


def logistic_regression(x: np.ndarray, job: Job) -> Frozen:
    return _linear(LogisticRegression(alpha=1 / job.options.get("C", 1), max_iter=MAX_ITERATIONS), x, job)


def ridge(x: np.ndarray, job: Job) -> Frozen:
    return _linear(Ridge(**given(job, "alpha")), x, job)


def bayesian_ridge(x: np.ndarray, job: Job) -> Frozen:
    return _linear(BayesianRidge(), x, job)


def _linear(estimator: Any, x: np.ndarray, job: Job) -> Frozen:
    classes = job.fold.lesson.classes
    layer = freeze(_fitted(estimator, x, job), classes, x.shape[1])
    return Frozen((layer,), natural_link(classes))


def freeze(estimator: Any, classes: int, width: int) -> Dense:
    """A fitted linear model of scikit-learn's, with an output for each class that its rows lacked too."""
    weights, bias = estimator.coef_.reshape(-1, width), np.atleast_1d(estimator.intercept_)
    if classes <= 2:
        return Dense.of(weights, bias)
    if len(bias) == 1:
        weights, bias = np.r_[-weights, weights] / 2, np.r_[-bias, bias] / 2
    all_weights, all_bias = np.zeros((classes, width)), np.full(classes, ABSENT)
    all_weights[estimator.classes_], all_bias[estimator.classes_] = weights, bias
    return Dense.of(all_weights, all_bias)


def naive_bayes(x: np.ndarray, job: Job) -> Frozen:
    bayes = _fitted(GaussianNB(**given(job, "var_smoothing")), x, job)
    bias = np.log(bayes.class_prior_) - np.log(bayes.var_).sum(axis=1) / 2
    # A class that these rows lack takes the first one's curves, far lower.
    own = bayes.classes_ == np.arange(job.fold.lesson.classes)[:, None]
    source, lowered = own.argmax(axis=1), ABSENT * ~own.any(axis=1)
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
