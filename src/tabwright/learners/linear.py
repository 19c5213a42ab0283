"""Ridge and logistic regression, by scikit-learn. A stage is a penalty, from strong to weak."""

import time
import warnings
from typing import Any

import numpy as np

from tabwright.features.lesson import Lesson
from tabwright.learners.job import Fitted, Job, Learner, Options, Shape
from tabwright.learners.preparation import prepare
from tabwright.model.member import Member
from tabwright.model.network import Dense

STAGES = (-3.5, -3.0, -2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0)  # log10 of 1 / penalty
ABSENT = -20.0  # the logit of a class that the training rows lack


def fit(job: Job) -> Fitted:
    lesson, prepared = job.fold.lesson, job.fold.once(prepare, job.options.get("view", "dense"))
    x, estimator = np.ascontiguousarray(prepared.train), _estimator(lesson)
    if lesson.classes and not np.ptp(lesson.y):  # one class, which scikit-learn refuses
        flat = Dense.of(np.zeros((lesson.outputs, x.shape[1])), lesson.targets[0])
        return Fitted.of({0: Member(prepared.view, (flat,))}, prepared.valid)
    members, losses = {}, []
    for stage in STAGES:
        started = time.time()
        estimator.set_params(**({"C": 10**stage} if hasattr(estimator, "C") else {"alpha": 10**-stage}))
        with warnings.catch_warnings(action="ignore"):  # an unconverged stage is judged like any other
            estimator.fit(x, lesson.y, lesson.weights)
        layer = freeze(estimator, lesson.classes, x.shape[1])
        members[stage] = Member(prepared.view, (layer,), "logits" if lesson.classes else "identity")
        losses.append(job.fold.valid_loss(members[stage].on_view(prepared.valid)))
        if stage == job.stage or (job.stage is None and len(losses) - np.argmin(losses) > 3):
            break
        if len(losses) > 1 and job.seconds_left < time.time() - started:
            return Fitted.of(members, prepared.valid, cut=True)
    return Fitted.of(members, prepared.valid)


def _estimator(lesson: Lesson) -> Any:
    from sklearn.linear_model import LogisticRegression, Ridge

    return LogisticRegression(warm_start=True, max_iter=60) if lesson.classes else Ridge()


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


def cost(options: Options, shape: Shape) -> float:
    return 0.03 + 1e-7 * shape.rows_for(options) * (min(shape.dense, 1000) + 40 * shape.outputs)


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    rows = int(shape.rows_for(options) * share)
    return {**options, "rows": rows} if rows >= 2000 else None


LEARNER = Learner(fit, cost, shrink, warm_up=1.4)
