"""Kernel ridge regression with a learned metric. A stage is a penalty, from strong to weak.

The kernel is Laplace's. Its metric is relearned from the model's own gradients, which makes it a
recursive feature machine (Radhakrishnan et al., 2024). The final fit uses all rows, and centres
that are averages of rows, so that a model file holds no training row.
"""

import time

import numpy as np
lazy from scipy import linalg

from tabwright.features.lesson import Lesson
from tabwright.learners.calibration import fit_calibration
from tabwright.learners.job import Fitted, Job, Learner, Options, Shape
from tabwright.learners.preparation import prepare
from tabwright.model.kernel import Kernel, similarities
from tabwright.model.member import Member, apply_link, natural_link
from tabwright.model.network import Dense

DEFAULTS = {
    "view": "dense",
    "metric": "full",
    "steps": 4,
    "power": 0.5,
    "bandwidth": 5.0,
    "centres": 2000,
    "metric_rows": 1500,
}
STAGES = (-1.2, -0.4, 0.4, 1.4, 2.6)  # log10 of 1 / penalty, for a bandwidth of one
CHUNK = 2048
CALIBRATION_ROWS = 800
MAX_RANK = 64


def fit(job: Job) -> Fitted:
    lesson, options = job.fold.lesson, {**DEFAULTS, **job.options}
    prepared, rng = job.fold.once(prepare, options["view"]), np.random.default_rng(job.seed)
    metric = _learn_metric(prepared.train, job, options, rng).T
    projection = Dense.of(metric, np.zeros(len(metric)))
    points = np.ascontiguousarray(projection(prepared.train))
    mean = np.average(lesson.targets, axis=0, weights=lesson.weights)
    centres = _averaged_centres(points, options["centres"], rng)
    gram, moment, cut = _normal_equations(points, centres, lesson.targets - mean, job)
    prior = similarities(centres, centres) + 1e-5 * np.eye(len(centres))
    sample = rng.permutation(len(points))[: CALIBRATION_ROWS if lesson.classes else 0]
    near, valid = similarities(points[sample], centres), similarities(projection(prepared.valid), centres)
    members, outputs, losses = {}, {}, []
    for stage in STAGES if job.stage is None else (job.stage,):
        started = time.time()
        system = gram + 10**-stage / options["bandwidth"] * prior
        factor = linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
        weights, bias = linalg.cho_solve((factor, True), moment, check_finite=False), mean
        if lesson.classes:
            slope, bias = _calibrate(near, factor, weights, mean, lesson, sample)
            weights = slope * weights
        kernel = Kernel(*(np.array(part, np.float32, order="C") for part in (centres.T, weights.T, bias)))
        members[stage] = Member(prepared.view, (projection, kernel), natural_link(lesson.classes))
        scores = valid @ kernel.weights.T + kernel.bias
        outputs[stage] = apply_link(members[stage].link, scores).astype(np.float32)
        losses.append(job.fold.valid_loss(outputs[stage]))
        if len(losses) - np.argmin(losses) > 2 or job.seconds_left < time.time() - started:
            break
    return Fitted(outputs, members.__getitem__, cut)


def _learn_metric(x: np.ndarray, job: Job, options: Options, rng: np.random.Generator) -> np.ndarray:
    """The projection, (columns, dimensions), that does best on an inner hold-out."""
    lesson = job.fold.lesson
    projection = _rescaled(np.eye(x.shape[1], dtype=np.float32), x, options)
    if not lesson.crossings or not options["steps"]:
        return projection
    learn, held = (rng.permutation(rows)[: options["metric_rows"]] for rows in lesson.crossings[-1])
    x_learn, x_held, y = x[learn], x[held], lesson.summaries[learn]
    best, best_error, spare = projection, np.inf, job.seconds_left / 2
    penalties = np.array([1.0, 0.1, 0.01]) / options["bandwidth"]
    for step in range(options["steps"] + 1):
        points = x_learn @ projection
        kernel, to_held = similarities(points, points), similarities(x_held @ projection, points)
        fits = []
        for penalty in penalties:
            system = kernel + np.diag(penalty / np.maximum(lesson.weights[learn], 1e-6))
            factor = linalg.cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            dual = linalg.cho_solve(factor, y, check_finite=False)
            error = ((to_held @ dual - lesson.summaries[held]) ** 2).sum(axis=1) @ lesson.weights[held]
            fits.append((error, penalty, dual))
        error, penalty, dual = min(fits, key=lambda fit: fit[0])
        penalties = np.array([penalty])
        if error < best_error:
            best, best_error = projection, error
        if step == options["steps"] or error > best_error * 1.01 or job.seconds_left < spare:
            break
        gradients = _gradients(points, kernel, dual) @ projection.T
        projection = _rescaled(_root(gradients, options), x_learn, options)
    return best


def _gradients(points: np.ndarray, kernel: np.ndarray, dual: np.ndarray) -> np.ndarray:
    """The fitted function's gradient at some of the points, for each output, up to a common factor."""
    near = kernel[: max(500, 2000 // dual.shape[1])].astype(np.float32)
    distance = -np.log(near)
    pull = np.divide(near, distance, out=np.zeros_like(near), where=distance > 1e-4)
    here = points[: len(pull)]
    return np.vstack(
        [pull @ (a[:, None] * points) - (pull @ a)[:, None] * here for a in dual.T.astype(np.float32)]
    )


def _root(gradients: np.ndarray, options: Options) -> np.ndarray:
    """A projection that stretches the directions in which the function changes."""
    if options["metric"] == "diagonal":
        strength, axes = (gradients**2).sum(axis=0), np.eye(gradients.shape[1])
    else:
        strength, axes = np.linalg.eigh((gradients.T @ gradients).astype(float))
    strength = np.maximum(strength / max(strength.max(), 1e-30), 1e-12) ** options["power"]
    kept = np.argsort(-strength, kind="stable")[: MAX_RANK * (1 if options["metric"] == "full" else 4)]
    kept = kept[strength[kept] >= 1e-4 * strength[kept[0]]]
    return (axes[:, kept] * np.sqrt(strength[kept])).astype(np.float32)


def _rescaled(projection: np.ndarray, x: np.ndarray, options: Options) -> np.ndarray:
    """Scaled so that two typical rows lie 1 / bandwidth apart."""
    spread = np.sqrt(2 * (x[:: 1 + len(x) // 1000] @ projection).var(axis=0).sum())
    return projection / np.float32(options["bandwidth"] * spread if spread > 1e-9 else 1)


def _averaged_centres(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each centre mixes three distinct neighbouring rows, by random weights that are not kept."""
    pool = points[rng.permutation(len(points))[: 2 * count]]
    pool = pool[np.sort(np.unique(pool @ rng.normal(size=pool.shape[1]), return_index=True)[1])]
    if len(pool) < 3:
        return pool.mean(axis=0, keepdims=True) + rng.normal(size=(3, pool.shape[1])).astype(np.float32)
    seeds, each = pool[:count], np.arange(min(count, len(pool)))
    near = similarities(seeds, pool)
    near[each, each] = -1
    first = near.argmax(axis=1)
    near[each, first] = -1
    share = rng.uniform(0.2, 0.35, (len(seeds), 1)).astype(np.float32)
    return 0.5 * seeds + share * pool[first] + (0.5 - share) * pool[near.argmax(axis=1)]


def _normal_equations(
    points: np.ndarray, centres: np.ndarray, targets: np.ndarray, job: Job
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Sums over chunks that each span the table, so that stopping early leaves a fair sample."""
    gram, moment = np.zeros((len(centres),) * 2), np.zeros((len(centres), targets.shape[1]))
    chunks, spare = -(-len(points) // CHUNK), job.seconds_left / 5
    for chunk in range(chunks):
        root = np.sqrt(job.fold.lesson.weights[chunk::chunks])[:, None]
        near = similarities(points[chunk::chunks], centres)
        near *= root
        gram += near.T @ near
        moment += near.T @ (targets[chunk::chunks] * root)
        if job.seconds_left < spare:
            break
    return gram, moment, chunk + 1 < chunks


def _calibrate(
    near: np.ndarray,
    factor: np.ndarray,
    weights: np.ndarray,
    mean: np.ndarray,
    lesson: Lesson,
    rows: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Map scores to logits, judging by what each row would score had it been left out."""
    whitened = linalg.solve_triangular(factor, near.T, lower=True, check_finite=False)
    leverage = np.minimum((whitened**2).sum(axis=0) * lesson.weights[rows], 0.999)[:, None]
    targets = lesson.targets[rows] - mean
    left_out = targets - (targets - near @ weights) / (1 - leverage)
    slope, bias = fit_calibration(4 * left_out, lesson.y[rows], lesson.weights[rows], 0.05, 0.05)
    return 4 * slope, bias


def cost(options: Options, shape: Shape) -> float:
    options = {**DEFAULTS, **options}
    rows, width = shape.rows_for(options), min(shape.dense, 1000)
    centres, learned = min(rows, options["centres"]), min(0.8 * rows, options["metric_rows"])
    step = (
        learned**2 * (0.008 * learned + 15 + 0.06 * width * (1 + min(shape.outputs, 8) / 4)) + 0.2 * width**3
    )
    final = rows * centres * (0.02 * centres + 3) + 4 * centres**2 * (0.006 * centres + 18)
    return 0.02 + 1e-9 * ((options["steps"] + 2) * step * bool(options["steps"]) + final)


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    sizes, rows = {**DEFAULTS, **options}, shape.rows_for(options)
    centres = int(min(rows, sizes["centres"]) * share**0.45)
    learned = int(min(0.8 * rows, sizes["metric_rows"]) * share**0.4)
    return {**options, "centres": centres, "metric_rows": learned} if centres >= min(400, rows / 2) else None


def row_bytes(options: Options, shape: Shape) -> float:
    return shape.view_bytes("dense") + 8 * min(shape.dense, 4 * MAX_RANK) + 50


LEARNER = Learner(fit, cost, shrink, row_bytes, warm_up=0.2, refit=True)
