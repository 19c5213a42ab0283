"""A small network whose structure is searched for: each layer has its own size and activation.

A stage is a number of epochs.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
lazy import jax

from tabwright.features.views import View
from tabwright.learners.job import Fitted, Fold, Job, Learner, Options, Shape
from tabwright.learners.network_layout import (
    Course,
    Layer,
    Rows,
    Weights,
    freeze,
    padded,
    rows_of,
    structure_of,
)
from tabwright.learners.preparation import MAX_COLUMNS, prepare
from tabwright.model.member import Link, Member, apply_link, natural_link
from tabwright.model.network import Dense
lazy from tabwright.learners import network_graph, trainer

DEFAULTS = {"rate": 0.001, "epochs": 100, "batch": 32}
STAGES = (0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0)  # of the epochs
RUN_EPOCHS, RUN_STEPS = 16, 10_000  # at most, in one call
SAMPLE_ROWS = 128
SPREAD = 0.2  # of a unit's input at the start, at most
DIVERGED = 100.0  # a training loss; that of a constant prediction is about 1


class DivergenceError(ArithmeticError):
    """The weights ran away."""


def layers_of(options: Options) -> list[Layer]:
    def layer(units: int, name: str) -> Layer:
        kind: Any = name.rstrip("0123456789")
        return Layer(units, kind, int(name[len(kind) :] or 0))

    return [layer(options[f"units{n}"], options[f"activation{n}"]) for n in range(1, options["layers"] + 1)]


def summarise(options: Options) -> tuple[str, Options]:
    """The structure, as in `relu 30 > hermite2 5`, and the other options."""
    numbers = range(1, options["layers"] + 1)
    others = {
        name: value
        for name, value in options.items()
        if not name.startswith(("layers", "units", "activation"))
    }
    return " > ".join(f"{options[f'activation{n}']} {options[f'units{n}']}" for n in numbers), others


def fit(job: Job) -> Fitted:
    fold, options = job.fold, {**DEFAULTS, **job.options}
    prepared, last = fold.once(prepare, "dense"), int(job.stage or options["epochs"])
    link = natural_link(fold.lesson.classes)
    stages = {math.ceil(share * options["epochs"] - 1e-9) for share in STAGES} | {last}
    snapshots: dict[float, Weights] = {}
    outputs: dict[float, np.ndarray] = {}
    sums = []
    for epoch, weights, marks, raw in _train(
        job, options, sorted(stage for stage in stages if stage <= last)
    ):
        sums.append(marks)
        late = job.seconds_left <= 0
        if late or epoch in stages:
            snapshots[epoch], outputs[epoch] = weights, apply_link(link, raw).astype(np.float32)
        if late:
            break
    member = partial(_member, prepared.view, link, layers_of(options), prepared.train.shape[1], snapshots)
    return Fitted(outputs, member, cut=epoch < last, curves=_curves(np.concatenate(sums), fold))


def _train(
    job: Job, options: Options, stages: list[int]
) -> Iterator[tuple[int, Weights, np.ndarray, np.ndarray]]:
    """After each call of the program: the epoch, the weights, and what the program reports."""
    fold, layers, rng = job.fold, layers_of(options), np.random.default_rng(job.seed)
    (rows, sample, coprimes), structure = fold.once(_loaded), structure_of(layers)
    count, batch, outputs = len(fold.lesson.y), options["batch"], fold.lesson.outputs
    state = trainer.start(padded(initial(sample, layers, outputs, rng), structure, rows.x.shape[1]))
    small = trainer.is_small(max(batch, rows.x.shape[1]), max(structure.gains.shape[1], outputs))
    steps = rng.choice(coprimes, stages[-1] + RUN_EPOCHS)  # from one row of an epoch to the next
    firsts = ((rng.integers(count, size=(len(steps), 1)) + np.outer(steps, range(batch))) % count).astype(
        np.int32
    )
    strides, done = (steps * batch % count).astype(np.int32), 0
    while done < stages[-1]:
        epochs = min(
            next(stage for stage in stages if stage > done) - done, RUN_EPOCHS, 1 + RUN_STEPS * batch // count
        )
        run = slice(done, done + RUN_EPOCHS)
        course = Course(np.int32(epochs), firsts[run], strides[run], np.float32(options["rate"]))
        state, sums, raw = trainer.compiled(network_graph.train, small)(
            fold.loss, state, structure, rows, course
        )
        sums, done = np.asarray(sums)[:epochs], done + epochs
        if not (loss := sums[-1, 0, 0] / fold.lesson.weights.sum()) < DIVERGED:
            raise DivergenceError(f"its training loss was {loss:.3g} in epoch {done}")
        yield (
            done,
            Weights(*map(np.asarray, state[0])),
            sums,
            np.asarray(raw).reshape(-1, outputs)[: len(fold.valid)],
        )


def _loaded(fold: Fold) -> tuple[Rows, np.ndarray, np.ndarray]:
    """The fold's rows, a sample of them, and the steps by which one visits every training row once."""
    prepared, count = fold.once(prepare, "dense"), len(fold.lesson.y)
    rows = rows_of(fold, prepared)
    sample = rows.x[: min(count, SAMPLE_ROWS), : prepared.train.shape[1]].copy()
    return jax.device_put(rows), sample, np.flatnonzero(np.gcd(np.arange(count), count) == 1)


def _member(
    view: View,
    link: Link,
    layers: Sequence[Layer],
    columns: int,
    snapshots: dict[float, Weights],
    stage: float,
) -> Member:
    return Member(view, freeze(snapshots[stage], layers, columns), link)


def initial(
    sample: np.ndarray, layers: Sequence[Layer], outputs: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """A matrix for each layer, with the bias as its last row. A unit starts with its bend among the rows."""
    matrices, x = [], sample
    for layer in layers:
        weights = rng.standard_normal((x.shape[1], layer.units), np.float32) / x.shape[1] ** 0.5
        sums = x @ weights
        scale = SPREAD / np.maximum(sums.std(axis=0), SPREAD)
        weights, bias = weights * scale, rng.normal(-sums.mean(axis=0) * scale, SPREAD / 2)
        matrices.append(np.vstack([weights, bias]))
        x = Dense.of(weights.T, bias, layer.activation, layer.order)(x) * layer.gain
    return [*matrices, rng.normal(0, 0.5 / x.shape[1] ** 0.5, (x.shape[1] + 1, outputs))]


def _curves(sums: np.ndarray, fold: Fold) -> dict[str, list[float]]:
    """The training rows' figures are running means over the epoch."""
    parts = [("", fold.lesson.weights.sum()), ("valid_", fold.valid_weights.sum())]
    return {
        prefix + name: (sums[:, part, index].astype(float) / total).round(5).tolist()
        for index, name in enumerate(["loss", "accuracy"] if fold.lesson.classes else ["loss"])
        for part, (prefix, total) in enumerate(parts)
        if total
    }


def cost(options: Options, shape: Shape) -> float:
    options = {**DEFAULTS, **options}
    width = structure_of(layers_of(options)).gains.shape[1]
    weights = width * (min(shape.dense, MAX_COLUMNS) + (options["layers"] - 1) * width + shape.outputs)
    return 0.005 + 1e-9 * options["epochs"] * shape.rows_for(options) * weights * (
        0.06 + 0.6 / options["batch"]
    )


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    epochs = int({**DEFAULTS, **options}["epochs"] * share)
    return {**options, "epochs": epochs} if epochs else None


LEARNER = Learner(fit, cost, shrink, warm_up=1.0, summarise=summarise)
