"""The one network trainer: Adam in JAX, a run of steps to each call."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import optax

Tree = Any
Objective = Callable[[Tree, Tree, Tree], jax.Array]  # parameters, one step's inputs, constants -> loss


def start(parameters: Tree) -> Tree:
    zeros = jax.tree.map(lambda leaf: leaf * 0, parameters)
    return parameters, optax.ScaleByAdamState(jax.numpy.int32(0), zeros, zeros)


@partial(jax.jit, static_argnames=("objective", "beta2"))
def advance(
    objective: Objective, state: Tree, inputs: Tree, rates: Tree, decays: Tree, constants: Tree, beta2: float
) -> tuple[Tree, jax.Array]:
    """Take a step for each leading index of `inputs`. Returns the new state and each step's loss.

    `rates` and `decays` hold, for each leaf of the parameters, a value for each step. No shape depends
    on the number of rows, so one compilation serves every fold.
    """
    adam = optax.scale_by_adam(b2=beta2)

    def step(state: Tree, given: Tree) -> tuple[Tree, jax.Array]:
        (parameters, moments), (batch, rate, decay) = state, given
        loss, gradients = jax.value_and_grad(objective)(parameters, batch, constants)
        updates, moments = adam.update(gradients, moments)
        moved = jax.tree.map(lambda p, u, r, d: p - r * (u + d * p), parameters, updates, rate, decay)
        return (moved, moments), loss

    return jax.lax.scan(step, state, (inputs, rates, decays))
