"""Ridge and logistic regression. A stage is a penalty, from strong to weak.

It solves what scikit-learn's `Ridge` and `LogisticRegression` solve, without the second that they take to
import. In the axes of the rows' covariance the problem is nearly round, so a few steps of L-BFGS are enough.
"""

import time

import numpy as np
lazy from scipy.optimize import minimize

from tabwright.features.lesson import Lesson
from tabwright.learners.job import Fitted, Job, Learner, Options, Shape
from tabwright.learners.losses import row_losses
from tabwright.learners.preparation import prepare
from tabwright.model.member import Member, apply_link, logits, natural_link
from tabwright.model.network import Dense

STAGES = (-3.5, -3.0, -2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0)  # log10 of 1 / penalty
CHUNK = 8192
STEPS = 40  # for each penalty


class Path:
    """Linear models of the same rows. Each starts from the last."""

    def __init__(self, x: np.ndarray, lesson: Lesson) -> None:
        targets, weights, link = lesson.targets, lesson.weights, natural_link(lesson.classes)
        self._x, self._y, self._targets, self._weights, self._link = x, lesson.y, targets, weights, link
        self._centre = (weights.astype(np.float32) @ x) / np.float32(weights.sum())
        gram = np.zeros((x.shape[1],) * 2)
        for first in range(0, len(x), CHUNK):
            root = np.sqrt(weights[first : first + CHUNK, None], dtype=np.float32)
            centred = (x[first : first + CHUNK] - self._centre) * root
            gram += centred.T @ centred
        self._spread, self._axes = np.linalg.eigh(gram)
        mean = np.average(targets, axis=0, weights=weights)
        self._slopes = np.zeros((x.shape[1], targets.shape[1]))
        self._level = mean if link == "identity" else logits(mean)  # the output at the centre

    def fit(self, penalty: float, steps: int = STEPS) -> Dense:
        if self._link == "identity":
            pull = self._axes.T @ self._pull(self._targets - self._level)
            self._slopes = self._axes @ (pull / (self._spread.clip(0) + penalty)[:, None])
        else:
            self._descend(penalty, steps)
        return self._layer(self._slopes, self._level)

    def _descend(self, penalty: float, steps: int) -> None:
        chances, total = self._predict(self._slopes, self._level), self._weights.sum()
        curvature = max(float((chances * (1 - chances)).mean(axis=1) @ self._weights / total), 1e-6)
        scale = self._axes / np.sqrt(curvature * self._spread.clip(0) + penalty)
        reach = (curvature * total) ** -0.5

        def moved(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            change = flat.reshape(-1, len(self._level))
            return self._slopes + scale @ change[1:], self._level + reach * change[0]

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, level = moved(flat)
            chances = self._predict(slopes, level)
            errors = chances - self._targets
            gradient = np.vstack(
                [reach * self._weights @ errors, scale.T @ (self._pull(errors) + penalty * slopes)]
            )
            loss = row_losses("log", self._y, chances) @ self._weights
            return loss + penalty * (slopes**2).sum() / 2, gradient.ravel()

        start = np.zeros(self._slopes.size + len(self._level))
        found = minimize(
            objective, start, jac=True, method="L-BFGS-B", options={"maxfun": steps, "ftol": 1e-5}
        )
        self._slopes, self._level = moved(found.x)

    def _pull(self, errors: np.ndarray) -> np.ndarray:
        """Summed over the centred rows, as (columns, outputs)."""
        weighted = (errors * self._weights[:, None]).astype(np.float32)
        return self._x.T @ weighted - np.outer(self._centre, weighted.sum(axis=0))

    def _predict(self, slopes: np.ndarray, level: np.ndarray) -> np.ndarray:
        return apply_link(self._link, self._layer(slopes, level)(self._x))

    def _layer(self, slopes: np.ndarray, level: np.ndarray) -> Dense:
        return Dense.of(slopes.T, level - self._centre @ slopes)


def fit(job: Job) -> Fitted:
    lesson, prepared = job.fold.lesson, job.fold.once(prepare, job.options.get("view", "dense"))
    path, link = Path(prepared.train, lesson), natural_link(lesson.classes)
    members, losses = {}, []
    for stage in STAGES:
        started = time.time()
        members[stage] = Member(prepared.view, (path.fit(10**-stage),), link)
        losses.append(job.fold.valid_loss(members[stage].on_view(prepared.valid)))
        if stage == job.stage or (job.stage is None and len(losses) - np.argmin(losses) > 3):
            break
        if len(losses) > 1 and job.seconds_left < time.time() - started:
            return Fitted.of(members, prepared.valid, cut=True)
    return Fitted.of(members, prepared.valid)


def cost(options: Options, shape: Shape) -> float:
    width, steps = sum(shape.widths("dense")), 100 if shape.classes else 10
    row = 0.01 * width**2 + 20 * width + steps * (0.15 * width + 15 * shape.outputs)
    return 0.01 + 1e-9 * (shape.rows_for(options) * row + 0.2 * width**3)


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    rows = int(shape.rows_for(options) * share)
    return {**options, "rows": rows} if rows >= 2000 else None


def row_bytes(options: Options, shape: Shape) -> float:
    return shape.view_bytes("dense") + 40 * shape.outputs


LEARNER = Learner(fit, cost, shrink, row_bytes, warm_up=0.2)
