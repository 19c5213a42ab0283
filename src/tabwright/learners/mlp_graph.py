"""The MLP as JAX sees it. Arrays are (units, rows), so that elementwise work runs along the batch."""

from collections.abc import Callable
from functools import cache

import jax
import jax.numpy as jnp

from tabwright.learners.losses import Loss
from tabwright.learners.trainer import row_losses

Parameters = dict[str, jax.Array]


def forward(parameters: Parameters, x: jax.Array, embedded: jax.Array, masks: jax.Array) -> jax.Array:
    """`masks` has a row of dropout factors for each hidden layer."""
    if len(embedded):
        turn = x[embedded][:, None] * parameters["frequency"][..., None] + parameters["phase"][..., None]
        turn -= jnp.floor(turn + 0.5)
        waves = turn * (8 - 16 * jnp.abs(turn))
        x = jnp.concatenate([x, (parameters["mixture"] @ waves).reshape(-1, x.shape[1])])
    x = x * parameters["scale"][:, None]
    for layer in range(len(masks) + 1):
        x = parameters[f"weights{layer}"] @ x / len(x) ** 0.5 + parameters[f"bias{layer}"][:, None]
        if layer < len(masks):
            x = jax.nn.silu(x) * masks[layer]
    return x


@cache
def objective_for(loss: Loss) -> Callable[[Parameters, tuple, tuple], jax.Array]:
    def objective(parameters: Parameters, batch: tuple, constants: tuple) -> jax.Array:
        (x, targets, weights, offset, dropout), (embedded, noise) = batch, constants
        # Slices of stored noise: drawing it afresh would cost more than the layers do.
        draws = jax.lax.dynamic_slice_in_dim(noise, offset, noise.shape[1] // 2, axis=1)
        raw = forward(parameters, x.T, embedded, (draws >= dropout) / (1 - dropout))
        return (row_losses(loss, raw, targets.T) * weights).mean()

    return objective
