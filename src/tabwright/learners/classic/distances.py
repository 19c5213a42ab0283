"""Nearest neighbours and support vector machines. Both keep training rows in the model."""

from typing import Any

import numpy as np
lazy from sklearn.svm import SVC, SVR

from tabwright.learners.calibration import fit_calibration
from tabwright.learners.classic.parametric import ABSENT
from tabwright.learners.classic.pipeline import Frozen, given
from tabwright.learners.job import Job, Options, Shape
from tabwright.model.neighbours import Neighbours
from tabwright.model.network import Dense
from tabwright.model.support_vectors import SupportVectors

STEPS_A_ROW = 30  # of libsvm, which on unscaled columns can otherwise run for hours


def neighbours(x: np.ndarray, job: Job) -> Frozen:
    lesson, options = job.fold.lesson, job.options
    table = Neighbours(
        rows=np.ascontiguousarray(x.T),
        answers=lesson.y.astype(np.int32 if lesson.classes else np.float32),
        weights=lesson.weights.astype(np.float32),
        classes=lesson.classes,
        count=min(options.get("n_neighbors", 5), len(x)),
        power=options.get("p", 2),
        by_distance=options.get("weights") == "distance",
    )
    return Frozen((table,))


def svr(x: np.ndarray, job: Job) -> Frozen:
    return Frozen((_machine(x, job, np.arange(len(x))),))


def svc(x: np.ndarray, job: Job) -> Frozen:
    """Probabilities come from a logistic calibration of scores that were cross-fitted within the rows."""
    lesson = job.fold.lesson
    present, y = np.unique(lesson.y, return_inverse=True)
    machine = _machine(x, job, np.arange(len(x)))
    usable = [(learn, own) for learn, own in lesson.crossings if len(np.unique(y[learn])) == len(present)]
    if usable:
        rows = np.concatenate([own for _, own in usable])
        scores = np.concatenate([_machine(x, job, learn)(x[own]) for learn, own in usable])
    else:
        rows, scores = np.arange(len(x)), machine(x)
    centre, spread = scores.mean(), scores.std() or 1.0
    slope, bias = fit_calibration((scores - centre) / spread, y[rows], lesson.weights[rows], 0.01, 1.0)
    slope = max(slope, 0.0) / spread
    return Frozen((machine, _to_logits(slope, bias - slope * centre, present, lesson.classes)), "logits")


def _to_logits(slope: float, bias: np.ndarray, present: np.ndarray, classes: int) -> Dense:
    """From the scores of the classes that the rows had, to a logit for every class."""
    weights = slope * np.eye(len(bias))
    if classes == 2:
        return Dense.of(weights, bias)
    if len(present) == 2:
        weights, bias = np.r_[0 * weights, weights], np.r_[0, bias]
    all_weights, all_bias = np.zeros((classes, weights.shape[1])), np.full(classes, bias.min() + ABSENT)
    all_weights[present], all_bias[present] = weights, bias
    return Dense.of(all_weights, all_bias)


def _machine(x: np.ndarray, job: Job, rows: np.ndarray) -> SupportVectors:
    lesson, chosen = job.fold.lesson, x[rows].astype(np.float64, order="C")
    machine = (SVC if lesson.classes else SVR)(
        gamma=job.options.get("relative_gamma", 1) / (chosen.var(axis=0).sum() or 1),
        max_iter=STEPS_A_ROW * max(len(rows), 1000),
        **given(job, "kernel", "C", "epsilon"),
    )
    return freeze(machine.fit(chosen, lesson.y[rows], lesson.weights[rows]))


def freeze(machine: Any) -> SupportVectors:
    """A fitted SVC or SVR of scikit-learn's, with a linear kernel or an RBF of numeric gamma."""
    counts = machine.n_support_ if len(machine.intercept_) > 1 else [len(machine.support_vectors_)]
    return SupportVectors(
        vectors=machine.support_vectors_.astype(np.float32),
        starts=np.cumsum([0, *counts]).astype(np.int32),
        weights=np.array(machine.dual_coef_, order="C"),
        bias=machine.intercept_.copy(),
        gamma=float(machine.gamma) if machine.kernel == "rbf" else None,
    )


def neighbours_cost(options: Options, shape: Shape) -> float:
    return 1e-10 * shape.rows**2 * (4 + shape.dense / 2)


def svm_cost(options: Options, shape: Shape) -> float:
    fits = 4 if shape.classes else 1
    return fits * (0.002 + 4e-10 * shape.rows**2 * (40 + shape.dense))
