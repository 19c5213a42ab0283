"""A multilayer perceptron after RealMLP (Holzmueller et al., 2024). A stage is a share of the course.

Taken from it: periodic embeddings, a learned scale for each input, weights divided by the root of
their fan-in and initialised from the data, Adam with beta2 0.95, and learning-rate cycles that double
in length, under dropout and weight decay that fade in the second half.
"""

import time
from collections.abc import Iterator

import numpy as np
lazy import jax

from tabwright.learners.job import Fitted, Job, Learner, Options, Shape
from tabwright.learners.preparation import Prepared, prepare
from tabwright.model.member import Form, Member, natural_link
from tabwright.model.network import Dense, Periodic
lazy from tabwright.learners import trainer
lazy from tabwright.learners.mlp_graph import objective_for

Parameters = dict[str, np.ndarray]

DEFAULTS = {
    "view": "dense",
    "width": 128,
    "depth": 3,
    "epochs": 64,
    "rate": 0.07,
    "dropout": 0.15,
    "decay": 0.02,
    "frequency": 0.1,
    "embed": True,
}
RATE_FACTORS = {"scale": 6.0, "weights": 1.0, "bias": 0.1, "frequency": 0.1, "phase": 0.1, "mixture": 0.1}
STAGES = (1 / 15, 2 / 15, 3 / 15, 5 / 15, 6 / 15, 7 / 15, 9 / 15, 12 / 15, 1.0)  # cycles end at 1, 3, 7, 15
WAVES, EMBEDDING, MAX_EMBEDDED = 8, 3, 130
RUN = 10  # steps in one call
MIN_STEPS, MAX_STEPS = 300, 60_000


def fit(job: Job) -> Fitted:
    fold, options = job.fold, {**DEFAULTS, **job.options}
    prepared = fold.once(prepare, options["view"])
    embedded = _embedded_columns(prepared, job) if options["embed"] else np.zeros(0, np.int32)
    members, outputs, losses, cut = {}, {}, [], False
    for stage, parameters, hurried in _train(job, options, prepared.train, embedded):
        forms, cut = freeze(parameters, embedded), hurried
        members[stage] = Member(prepared.view, forms, natural_link(fold.lesson.classes))
        outputs[stage] = members[stage].on_view(prepared.valid).astype(np.float32)
        losses.append(fold.valid_loss(outputs[stage]))
        overfitted = stage == 7 / 15 and min(losses[-3:]) > 1.02 * min(losses)
        if stage == job.stage or (job.stage is None and overfitted):
            break
    return Fitted(outputs, members.__getitem__, cut)


def _train(
    job: Job, options: Options, x: np.ndarray, embedded: np.ndarray
) -> Iterator[tuple[float, Parameters, bool]]:
    """Yield the parameters at each stage. Short of time, the schedule is hurried rather than cut off."""
    lesson, rng = job.fold.lesson, np.random.default_rng(job.seed)
    batch, steps = _batch(len(x)), _steps(options, len(x))
    parameters = initial(x[rng.integers(len(x), size=512)], lesson.outputs, embedded, options, rng)
    state = trainer.start(parameters)
    noise = rng.random((options["depth"], 2 * options["width"], batch), np.float32)
    constants = jax.device_put((embedded, noise))
    factors = {name: RATE_FACTORS[name.rstrip("0123456789")] for name in parameters}
    order, done, pace, run_seconds = _shuffled(len(x), RUN * batch, rng), 0.0, 1 / steps, []
    for stage in STAGES:
        while done < stage - 1e-9:
            started, rows = time.time(), next(order).reshape(RUN, batch)
            progress = np.minimum(done + pace * np.arange(1, RUN + 1, dtype=np.float32), 1)
            rate = options["rate"] * (1 - np.cos(2 * np.pi * np.log2(1 + 15 * progress))) / 2
            fade = (1 + np.cos(np.pi * np.maximum(2 * progress - 1, 0))) / 2
            offsets = rng.integers(options["width"], size=RUN, dtype=np.int32)
            inputs = (x[rows], lesson.targets[rows], lesson.weights[rows], offsets, options["dropout"] * fade)
            rates = {name: rate * factor for name, factor in factors.items()}
            decays = {name: fade * options["decay"] * (name[:4] not in ("bias", "phas")) for name in factors}
            state, losses = trainer.advance(
                objective_for(job.fold.loss), state, inputs, rates, decays, constants, 0.95
            )
            losses.block_until_ready()
            done += pace * RUN
            run_seconds.append(time.time() - started)
            if len(run_seconds) > 3:  # the first may have compiled
                affordable = RUN * 0.9 * job.seconds_left / float(np.median(run_seconds[-9:]))
                pace = max(1 / steps, (1 - done) / max(affordable, RUN))
        yield stage, jax.device_get(state[0]), len(run_seconds) * RUN < 0.7 * steps * stage


def initial(
    sample: np.ndarray, outputs: int, embedded: np.ndarray, options: Options, rng: np.random.Generator
) -> Parameters:
    """Weights that give each unit's input a variance of one, and biases that put its bend among the rows."""
    waves = (len(embedded), WAVES)
    periodic = {
        "frequency": rng.normal(0, options["frequency"], waves).astype(np.float32),
        "phase": rng.uniform(-0.5, 0.5, waves).astype(np.float32),
        "mixture": rng.uniform(-1, 1, (len(embedded), EMBEDDING, WAVES)).astype(np.float32) / WAVES**0.5,
    }
    x = Periodic(embedded, **periodic)(sample)
    parameters = {**periodic, "scale": np.ones(x.shape[1])}
    for layer, units in enumerate([options["width"]] * options["depth"] + [outputs]):
        root = x.shape[1] ** 0.5
        weights = rng.normal(size=(units, x.shape[1]))
        weights /= np.maximum((x @ weights.T / root).std(axis=0), 0.05)[:, None]
        weights *= 0.1 if layer == options["depth"] else 1
        sums = x @ weights.T / root
        bias = -sums[rng.integers(len(x), size=(3, units)), np.arange(units)].mean(axis=0)
        parameters |= {f"weights{layer}": weights, f"bias{layer}": bias}
        x = Dense.of(weights / root, bias, "silu")(x)
    return {name: value.astype(np.float32) for name, value in parameters.items()}


def freeze(parameters: Parameters, embedded: np.ndarray) -> tuple[Form, ...]:
    count = sum(name.startswith("weights") for name in parameters)
    forms: list[Form] = []
    if len(embedded):
        forms.append(
            Periodic(embedded, *(np.array(parameters[name]) for name in ("frequency", "phase", "mixture")))
        )
    for layer in range(count):
        weights = parameters[f"weights{layer}"]
        weights = weights / weights.shape[1] ** 0.5 * (parameters["scale"] if layer == 0 else 1)
        forms.append(
            Dense.of(weights, parameters[f"bias{layer}"], "silu" if layer + 1 < count else "identity")
        )
    return tuple(forms)


def _embedded_columns(prepared: Prepared, job: Job) -> np.ndarray:
    """Numbers with more than two values, and the view's own columns. The same in every fold."""
    encoding = job.fold.lesson.encoding
    varied = np.flatnonzero(encoding.binner.counts > 2)
    columns = np.r_[varied, encoding.dense_width : prepared.train.shape[1]].astype(np.int32)
    return columns if prepared.view.columns is None and len(columns) <= MAX_EMBEDDED else columns[:0]


def _shuffled(rows: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    order = np.zeros(0, int)
    while True:
        while len(order) < size:
            order = np.r_[order, rng.permutation(rows)]
        yield order[:size]
        order = order[size:]


def _batch(rows: int) -> int:
    return 64 if rows < 1500 else 128 if rows < 8000 else 256


def _steps(options: Options, rows: int) -> int:
    return int(np.clip(options["epochs"] * rows / _batch(rows), MIN_STEPS, MAX_STEPS))


def cost(options: Options, shape: Shape) -> float:
    options = {**DEFAULTS, **options}
    rows, width = shape.rows_for(options), options["width"]
    embedded = shape.numbers if options["embed"] and shape.numbers <= MAX_EMBEDDED else 0
    weights = width * (
        min(shape.dense, 1000) + EMBEDDING * embedded + (options["depth"] - 1) * width + shape.outputs
    )
    row = 0.04 * weights + 2 * width * options["depth"] + 25 * embedded
    return 0.05 + 1e-9 * _steps(options, rows) * (30_000 + weights + _batch(rows) * row)


def shrink(options: Options, shape: Shape, share: float) -> Options | None:
    rows = shape.rows_for(options)
    steps = _steps({**DEFAULTS, **options}, rows) * share
    epochs = steps * _batch(rows) / rows
    if steps < MIN_STEPS:
        return None
    return (
        {**options, "epochs": epochs} if epochs >= 1 else {**options, "epochs": 1, "rows": int(rows * epochs)}
    )


def row_bytes(options: Options, shape: Shape) -> float:
    return shape.view_bytes("dense") + 24


LEARNER = Learner(fit, cost, shrink, row_bytes, warm_up=2.0)
