"""Any small network as arrays of a few fixed shapes, so that structures, folds and refits compile once.

Every layer has the same width. Spare units are masked, and the last is a constant that carries the bias.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tabwright.learners.job import Fold
from tabwright.learners.preparation import Prepared
from tabwright.model.network import Activation, Dense

type Array = Any  # NumPy's or JAX's

KINDS = ("relu", "tanh", "hermite")
WIDTH_STEP, DEPTH_STEP, INPUT_STEP, LEAST_ROWS = 32, 5, 8, 4096


class Layer(NamedTuple):
    units: int
    activation: Activation = "identity"
    order: int = 0  # of a Hermite polynomial

    @property
    def gain(self) -> float:
        """Gives a polynomial a variance of one. Freezing moves it into the next layer's weights."""
        return (2**self.order * math.factorial(self.order)) ** -0.5


class Weights(NamedTuple):
    first: Array  # (inputs, width)
    hidden: Array  # (layers - 1, width, width)
    last: Array  # (width, outputs)


class Structure(NamedTuple):
    depth: Array  # the layers in use
    kinds: Array  # (layers,), places in KINDS
    orders: Array  # (layers,), of Hermite polynomials
    gains: Array  # (layers, width), zero for a spare unit


class Rows(NamedTuple):
    """The training rows, then the validation rows, then padding."""

    x: Array
    targets: Array
    weights: Array
    train: Array  # how many there are
    valid: Array


class Course(NamedTuple):
    """An epoch takes a first batch of rows, and moves it on by a stride, around the training rows."""

    epochs: Array  # how many of those below to run
    first_batches: Array  # (epochs, batch)
    strides: Array  # (epochs,)
    rate: Array


def structure_of(layers: Sequence[Layer]) -> Structure:
    depth = _rounded(len(layers), DEPTH_STEP)
    width = _rounded(max(layer.units for layer in layers) + 1, WIDTH_STEP)
    kinds, orders = np.zeros((2, depth), np.int32)
    gains = np.zeros((depth, width), np.float32)
    for index, layer in enumerate(layers):
        kinds[index], orders[index] = KINDS.index(layer.activation), layer.order
        gains[index, : layer.units] = layer.gain
    return Structure(np.int32(len(layers)), kinds, orders, gains)


def rows_of(fold: Fold, prepared: Prepared) -> Rows:
    """The training rows are shuffled, so that any stride through them gives random batches."""
    lesson, count, held = fold.lesson, len(fold.lesson.y), len(fold.valid)
    capacity = max(LEAST_ROWS, 1 << (count + held).bit_length())
    order = np.random.default_rng(0).permutation(count)

    def stacked(train: np.ndarray, valid: np.ndarray, width: int) -> np.ndarray:
        block = np.zeros((capacity, width), np.float32)
        block[:count, : train.shape[1]], block[count : count + held, : train.shape[1]] = train[order], valid
        return block

    x = stacked(prepared.train, prepared.valid, _rounded(prepared.train.shape[1] + 1, INPUT_STEP))
    x[:, -1] = 1
    targets = stacked(lesson.targets, replace(lesson, y=fold.valid_y).targets, lesson.outputs)
    weights = stacked(lesson.weights[:, None], fold.valid_weights[:, None], 1)[:, 0]
    return Rows(x, targets, weights, np.int32(count), np.int32(held))


def padded(matrices: Sequence[np.ndarray], structure: Structure, inputs: int) -> Weights:
    """From an (inputs, units) matrix for each layer and the outputs, with the bias as one more row."""
    depth, width = structure.gains.shape
    shapes = (inputs, width), (depth - 1, width, width), (width, matrices[-1].shape[1])
    weights = Weights(*(np.zeros(shape, np.float32) for shape in shapes))
    for matrix, frame in zip(matrices, _frames(weights, structure.depth), strict=True):
        frame[: len(matrix) - 1, : matrix.shape[1]], frame[-1, : matrix.shape[1]] = matrix[:-1], matrix[-1]
    return weights


def freeze(weights: Weights, layers: Sequence[Layer], columns: int) -> tuple[Dense, ...]:
    forms, below = [], Layer(columns)
    for layer, frame in zip(
        [*layers, Layer(weights.last.shape[1])], _frames(weights, len(layers)), strict=True
    ):
        matrix, bias = frame[: below.units, : layer.units], frame[-1, : layer.units]
        forms.append(Dense.of(below.gain * matrix.T, bias, layer.activation, layer.order))
        below = layer
    return tuple(forms)


def _frames(weights: Weights, depth: int) -> list[np.ndarray]:
    return [weights.first, *weights.hidden[: depth - 1], weights.last]


def _rounded(count: int, step: int) -> int:
    return step * math.ceil(count / step)
