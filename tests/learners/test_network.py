"""The network's one compiled program, held to JAX's own derivatives and to the frozen layers."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from numpy.polynomial.hermite import hermval
from tables import mixed

from tabwright.errors import ModelFileError
from tabwright.learners import network, network_graph, trainer
from tabwright.learners.job import Job
from tabwright.learners.network_layout import Course, Rows, padded, structure_of
from tabwright.learners.preparation import prepare
from tabwright.model.network import Dense, hermite
from tabwright.search.intake import take_in
from tabwright.search.posing import pose
from tabwright.settings import MAX_HERMITE_ORDER, Settings


def options(structure, **others):
    layers = [layer.split() for layer in structure.split(" > ")]
    named = {"layers": len(layers), "rate": 0.01, "epochs": 20}
    for number, (activation, units) in enumerate(layers, 1):
        named |= {f"activation{number}": activation, f"units{number}": int(units)}
    return named | others


def problem_of(task, rows=400, **settings):
    checked = Settings(recipe="networks", **settings)
    table = mixed(task, rows).assign(importance=np.arange(rows) % 3 + 1)
    return pose(take_in(table, "y", checked), checked, np.inf).problem


@pytest.fixture(scope="module")
def binary():
    return problem_of("binary")


@pytest.mark.parametrize("order", [0, 1, 2, 3, 7, MAX_HERMITE_ORDER])
def test_the_polynomials_are_the_physicists(order):
    z = np.linspace(-3, 3, 41)
    np.testing.assert_allclose(hermite(z, order), hermval(z, [0] * order + [1]), rtol=1e-9, atol=1e-9)


def test_a_stored_layer_of_absurd_order_is_refused():
    with pytest.raises(ModelFileError, match="order"):
        Dense.of(np.ones((1, 1)), [0], "hermite", 10**9).check(1)


@pytest.mark.parametrize("small", [True, False])
def test_the_program_takes_the_steps_that_autodiff_and_adam_take_on_the_bare_network(small):
    rng, layers = (
        np.random.default_rng(0),
        network.layers_of(options("hermite3 7 > relu 30 > tanh 5 > hermite2 9")),
    )
    x, y = rng.normal(size=(40, 7)).astype(np.float32), np.eye(3, dtype=np.float32)[rng.integers(3, size=40)]
    matrices = [matrix.astype(np.float32) for matrix in network.initial(x, layers, 3, rng)]

    def forward(matrices, values):
        for matrix, layer in zip(matrices, layers, strict=False):
            z = values @ matrix[:-1] + matrix[-1]
            c = z.clip(-3, 3)
            polynomial = (8 * c**3 - 12 * c) / 48**0.5 if layer.order == 3 else (4 * c**2 - 2) / 8**0.5
            values = {"relu": jax.nn.relu(z), "tanh": jnp.tanh(z), "hermite": polynomial}[layer.activation]
        return values @ matrices[-1][:-1] + matrices[-1][-1]

    @jax.jit
    def step(matrices, moments, rows):
        def loss(matrices):
            return optax.softmax_cross_entropy(
                forward(matrices, jnp.asarray(x)[rows]), jnp.asarray(y)[rows]
            ).mean()

        updates, moments = adam.update(jax.grad(loss)(matrices), moments)
        return optax.apply_updates(matrices, updates), moments

    adam = optax.chain(optax.clip(network_graph.GRADIENT_LIMIT), optax.adam(0.01))
    expected, moments = matrices, adam.init(matrices)
    for rows in np.tile(np.arange(32).reshape(2, 16), (3, 1)):
        expected, moments = step(expected, moments, rows)

    structure, rows = (
        structure_of(layers),
        Rows(np.c_[x, np.ones(40, np.float32)], y, np.ones(40, np.float32), 32, 8),
    )
    course = Course(3, np.tile(np.arange(16), (3, 1)), np.full(3, 16), 0.01)
    state = trainer.start(padded(matrices, structure, 8))
    state, _, raw = trainer.compiled(network_graph.train, small)("log", state, structure, rows, course)
    np.testing.assert_allclose(raw[0, :8], forward(expected, x[32:]), atol=2e-3)


@pytest.mark.parametrize(
    ("task", "structure"),
    [
        ("binary", "relu 30 > hermite2 5 > tanh 15"),
        ("binary", "hermite3 40"),
        ("multiclass", "tanh 10 > hermite2 20 > relu 20 > relu 10 > tanh 10 > relu 10"),
        ("regression", "hermite2 30 > relu 10 > hermite1 5"),
    ],
)
def test_a_network_learns_and_its_frozen_layers_give_what_it_reported(task, structure):
    problem = problem_of(task, weight="importance")
    fold = problem.fold(0)
    fitted = network.fit(Job(fold, options(structure), 0, np.inf))
    for stage, outputs in fitted.outputs.items():
        member = fitted.member(stage)
        member.check(problem.batch.encoding, problem.shape.outputs)
        np.testing.assert_allclose(member(fold.valid), outputs, atol=2e-4)
        loss = fold.valid_loss(outputs) / fold.valid_weights.sum()
        assert fitted.curves["valid_loss"][stage - 1] == pytest.approx(loss, rel=1e-2)
    assert [len(form.bias) for form in member.forms[:-1]] == [int(word) for word in structure.split()[1::3]]
    constant = np.tile(fold.lesson.targets.mean(axis=0), (len(fold.valid), 1))
    assert min(map(fold.valid_loss, fitted.outputs.values())) < 0.75 * fold.valid_loss(constant)


def test_an_epoch_sees_every_training_row_once():
    """With a rate of zero the network stands still, so each epoch's figures are those of all rows."""
    fold = problem_of("binary", weight="importance").fold(0)
    fitted = network.fit(Job(fold, options("tanh 5 > relu 5 > tanh 5", rate=0), 0, np.inf))
    chances, lesson = fitted.member(1).on_view(fold.once(prepare, "dense").train)[:, 0], fold.lesson
    np.testing.assert_allclose(
        fitted.curves["accuracy"], np.average((chances >= 0.5) == lesson.y, weights=lesson.weights), atol=1e-4
    )


def test_structures_refits_and_table_sizes_share_one_compilation(binary):
    network.fit(Job(binary.fold(0), options("relu 5"), 0, np.inf))
    traces = []
    jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: traces.append(event))
    for fold in (binary.fold(0), binary.fold(None), problem_of("binary", 700).fold(0)):
        for structure in ("tanh 30 > hermite9 30 > relu 5 > relu 10 > hermite2 15", "hermite2 5 > tanh 5"):
            network.fit(Job(fold, options(structure, rate=0.001, epochs=3), 0, np.inf))
    assert not traces
    network.fit(Job(binary.fold(0), options("relu 5", batch=7), 0, np.inf))
    assert traces


@pytest.mark.parametrize(("order", "depth"), [(2, 5), (5, 5), (MAX_HERMITE_ORDER, 2)])
def test_stacked_polynomial_layers_train_and_stay_finite(binary, order, depth):
    fold = binary.fold(0)
    fitted = network.fit(
        Job(fold, options(" > ".join([f"hermite{order} 30"] * depth), rate=0.001), 0, np.inf)
    )
    assert fitted.curves["loss"][-1] < fitted.curves["loss"][0]
    far = np.full((1, fitted.member(20).forms[0].weights.shape[1]), 1e6, np.float32)
    assert np.isfinite(fitted.member(20).on_view(far)).all()


def test_a_refit_stops_at_its_stage_and_a_late_fit_at_once(binary):
    refit = network.fit(Job(binary.fold(None), options("relu 10"), 0, np.inf, stage=9.0))
    assert max(refit.outputs) == len(refit.curves["loss"]) == 9 and not refit.cut
    late = network.fit(Job(binary.fold(0), options("relu 10"), 0, deadline=0))
    assert late.cut and list(late.outputs) == [1]
