"""The one network trainer: Adam in JAX, a run of steps to each call."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import numpy as np
import optax
lazy from jax.experimental.xla_metadata import set_xla_metadata

from tabwright.learners.losses import Loss

Tree = Any
Objective = Callable[[Tree, Tree, Tree], jax.Array]  # parameters, one step's inputs, constants -> loss
Program = Callable[..., Tree]

FUSING = {
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_cpu_multi_thread_eigen": False,
    "xla_cpu_prefer_vector_width": 512,
    # Higher levels unroll the loop along a row, and then vectorise across rows, at half the speed.
    "xla_backend_optimization_level": 1,
}


def start(parameters: Tree) -> Tree:
    zeros = jax.tree.map(lambda leaf: leaf * 0, parameters)
    return parameters, optax.ScaleByAdamState(np.int32(0), zeros, zeros)


@partial(jax.jit, static_argnames=("objective", "beta2"))
def advance(
    objective: Objective, state: Tree, inputs: Tree, rates: Tree, decays: Tree, constants: Tree, beta2: float
) -> tuple[Tree, jax.Array]:
    """Take a step for each leading index of `inputs`. Returns the new state and each step's loss.

    `rates` and `decays` hold, for each leaf of the parameters, a value for each step. No shape depends
    on the number of rows, so one compilation serves every fold.
    """

    def step(state: Tree, given: Tree) -> tuple[Tree, jax.Array]:
        batch, rate, decay = given
        loss, gradients = jax.value_and_grad(objective)(state[0], batch, constants)
        return descend(state, gradients, rate, decay, beta2), loss

    return jax.lax.scan(step, state, (inputs, rates, decays))


def descend(state: Tree, gradients: Tree, rates: Tree, decays: Tree, beta2: float) -> Tree:
    """One step, with a rate and a weight decay for each leaf of the parameters."""
    parameters, moments = state
    updates, moments = optax.scale_by_adam(b2=beta2).update(gradients, moments)
    return jax.tree.map(lambda p, u, r, d: p - r * (u + d * p), parameters, updates, rates, decays), moments


def row_losses(loss: Loss, raw: jax.Array, targets: jax.Array) -> jax.Array:
    """From (outputs, rows) arrays."""
    if loss == "log" and len(raw) > 1:
        return -(targets * jax.nn.log_softmax(raw, axis=0)).sum(axis=0)
    if loss == "log":
        return jax.nn.softplus(raw[0]) - targets[0] * raw[0]
    return abs(raw[0] - targets[0]) if loss == "absolute" else (raw[0] - targets[0]) ** 2


def is_small(longest: int, widest: int) -> bool:
    """Whether XLA writes products of matrices this size itself, rather than call a library."""
    return longest <= 128 and widest <= 32


@cache
def compiled(program: Program, small: bool) -> Program:
    """`program`, compiled for its first argument and the shapes of the others.

    XLA dispatches each operation on its own, which for small matrices costs more than the arithmetic. So
    a small program is made one function of machine code, if this release of JAX knows how.
    """
    ordinary = jax.jit(program, static_argnums=0)
    if not (small and _can_fuse()):
        return ordinary
    return jax.jit(lambda *arguments: _fused(ordinary(*arguments)), static_argnums=0, compiler_options=FUSING)


def _fused(results: Tree) -> Tree:
    return set_xla_metadata(results, xla_cpu_small_call="true", inlineable="false")


@cache
def _can_fuse() -> bool:
    try:
        jax.jit(_fused, compiler_options=FUSING).lower(0.0).compile()
    except ImportError, TypeError, ValueError, RuntimeError:
        return False
    return True
