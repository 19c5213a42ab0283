"""One JAX program that trains a network of any structure, many epochs to a call.

Loops run over as many layers, rows and epochs as there are. Such loops have no reverse-mode derivative,
so the hidden layers are backpropagated by hand.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from tabwright.learners import trainer
from tabwright.learners.losses import Loss
from tabwright.learners.network_layout import Course, Rows, Structure, Weights
from tabwright.model.network import HERMITE_LIMIT

GRADIENT_LIMIT = 1.0


class Tape(NamedTuple):
    """What the forward pass leaves for the backward pass: (layers, batch, width)."""

    values: Array
    slopes: Array


def train(
    loss: Loss, state: trainer.Tree, structure: Structure, rows: Rows, course: Course
) -> tuple[trainer.Tree, Array, Array]:
    """The new state; each epoch's loss and hits, summed over training and over validation rows; and the
    last epoch's raw outputs for the validation rows."""
    places = jnp.arange(course.first_batches.shape[1])
    size, blank = len(places), jnp.zeros((len(structure.kinds), len(places), structure.gains.shape[1]))

    def batch(chosen: Array, number: Array, count: Array) -> list[Array]:
        x, targets, weights = (column.at[chosen].get(mode="clip") for column in rows[:3])
        return [x, targets, weights * (number * size + places < count)]

    def learn(stride: Array, number: Array, carried: tuple) -> tuple:
        state, tape, spare, chosen, sums = carried
        x, targets, weights = batch(chosen, number, rows.train)
        top, tape = forward(state[0], structure, x, tape)
        raw = top @ state[0].last
        errors = _errors(loss, raw, targets) * (weights / size)[:, None]
        gradients = backward(state[0], structure, x, tape, top, errors, spare)
        clipped = jax.tree.map(lambda gradient: gradient.clip(-GRADIENT_LIMIT, GRADIENT_LIMIT), gradients)
        state = trainer.descend(state, clipped, Weights(*[course.rate] * 3), Weights(0, 0, 0), 0.999)
        chosen += stride
        chosen -= rows.train * (chosen >= rows.train)
        return state, tape, gradients.hidden, chosen, sums + _marks(loss, raw, targets) * weights

    def validate(parameters: Weights, number: Array, carried: tuple) -> tuple:
        outputs, sums = carried
        x, targets, weights = batch(rows.train + number * size + places, number, rows.valid)
        raw = forward(parameters, structure, x, Tape(blank, blank))[0] @ parameters.last
        return _put(outputs, number, raw), sums + _marks(loss, raw, targets) * weights

    def epoch(number: Array, carried: tuple) -> tuple:
        state, curves, outputs = carried
        zeros = jnp.zeros((2, size))
        start = (
            state,
            Tape(blank, blank),
            jnp.zeros_like(state[0].hidden),
            course.first_batches[number],
            zeros,
        )
        state, *_, learned = lax.fori_loop(
            0, -(-rows.train // size), partial(learn, course.strides[number]), start
        )
        outputs, held = lax.fori_loop(
            0, -(-rows.valid // size), partial(validate, state[0]), (outputs, zeros)
        )
        return state, _put(curves, number, jnp.stack([learned.sum(1), held.sum(1)])), outputs

    curves = jnp.zeros((len(course.strides), 2, 2))
    outputs = jnp.zeros((-(-len(rows.x) // size), size, rows.targets.shape[1]))
    return lax.fori_loop(0, course.epochs, epoch, (state, curves, outputs))


def forward(parameters: Weights, structure: Structure, x: Array, tape: Tape) -> tuple[Array, Tape]:
    """The values of the top hidden layer."""
    width = structure.gains.shape[1]

    def activate(layer: Array | int, sums: Array, tape: Tape) -> tuple[Array, Tape]:
        kind, order, gains = (_at(each, layer) for each in structure[1:])
        values, slopes = lax.switch(kind, (_relu, _tanh, _hermite), sums, order)
        values = values * gains + (jnp.arange(width) == width - 1)
        return values, tape._replace(slopes=_put(tape.slopes, layer, slopes * gains))

    def climb(layer: Array, carried: tuple[Array, Tape]) -> tuple[Array, Tape]:
        values, tape = carried
        tape = tape._replace(values=_put(tape.values, layer, values))
        return activate(layer + 1, values @ _at(parameters.hidden, layer), tape)

    return lax.fori_loop(0, structure.depth - 1, climb, activate(0, x @ parameters.first, tape))


def backward(
    parameters: Weights, structure: Structure, x: Array, tape: Tape, top: Array, errors: Array, spare: Array
) -> Weights:
    """Gradients, from those of the raw outputs. The hidden layers' are written over `spare`."""

    def descend(done: Array, carried: tuple[Array, Array]) -> tuple[Array, Array]:
        (blame, hidden), layer = carried, structure.depth - 2 - done
        blame *= _at(tape.slopes, layer + 1)
        return blame @ _at(parameters.hidden, layer).T, _put(hidden, layer, _at(tape.values, layer).T @ blame)

    blame, hidden = lax.fori_loop(0, structure.depth - 1, descend, (errors @ parameters.last.T, spare))
    return Weights(x.T @ (blame * tape.slopes[0]), hidden, top.T @ errors)


def _relu(sums: Array, order: Array) -> tuple[Array, Array]:
    return jnp.maximum(sums, 0), (sums > 0).astype(sums.dtype)


def _tanh(sums: Array, order: Array) -> tuple[Array, Array]:
    values = jnp.tanh(sums)
    return values, 1 - values * values


def _hermite(sums: Array, order: Array) -> tuple[Array, Array]:
    """The slope of H(n) is 2n H(n-1)."""
    twice = 2 * sums.clip(-HERMITE_LIMIT, HERMITE_LIMIT)

    def recur(n: Array, pair: tuple[Array, Array]) -> tuple[Array, Array]:
        return pair[1], twice * pair[1] - 2 * n * pair[0]

    before, values = lax.fori_loop(1, order, recur, (jnp.ones_like(twice), twice))
    return values, jnp.where(jnp.abs(sums) < HERMITE_LIMIT, 2 * order * before, 0)


def _errors(loss: Loss, raw: Array, targets: Array) -> Array:
    return jax.grad(lambda raw: trainer.row_losses(loss, raw.T, targets.T).sum())(raw)


def _marks(loss: Loss, raw: Array, targets: Array) -> Array:
    """Each row's loss, and whether its class was hit."""
    hits = (raw[:, 0] >= 0) == targets[:, 0] if raw.shape[1] == 1 else raw.argmax(1) == targets.argmax(1)
    return jnp.stack([trainer.row_losses(loss, raw.T, targets.T), hits])


def _at(stack: Array, index: Array | int) -> Array:
    return lax.dynamic_index_in_dim(stack, index, keepdims=False)


def _put(stack: Array, index: Array | int, value: Array) -> Array:
    return lax.dynamic_update_index_in_dim(stack, value, index, 0)
