"""Every frozen form gives its library's own predictions."""

from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from tables import mixed

from tabwright.common.plain import size_of
from tabwright.features.lesson import Lesson
from tabwright.learners import LEARNERS, boosting, linear, mlp, mlp_graph
from tabwright.learners.classic import parametric, trees
from tabwright.learners.job import Job
from tabwright.learners.random_trees import LANES, Grower, Lanes
from tabwright.model.archive import read_archive, write_archive
from tabwright.model.kernel import Kernel
from tabwright.model.member import Member, apply_link
from tabwright.search.intake import take_in
from tabwright.search.posing import pose
from tabwright.settings import Settings

RNG = np.random.default_rng(0)
BYTES = RNG.integers(0, 256, (3000, 6)).astype(np.uint8)
BYTES[:, 1] %= 7
BYTES[RNG.random(BYTES.shape) < 0.1] = 0
FLOATS = RNG.normal(size=(3000, 6)).astype(np.float32)
SIGNAL = (
    np.sin(BYTES[:, 0] / 40)
    + BYTES[:, 1] % 2
    + (BYTES[:, 2] % 5 == 1)
    + (BYTES[:, 3] == 0)
    + FLOATS[:, 0] / 2
)


def target(classes):
    return (
        np.searchsorted(np.quantile(SIGNAL, np.arange(1, classes) / classes), SIGNAL) if classes else SIGNAL
    )


def outputs(estimator, x, classes):
    return estimator.predict_proba(x)[:, classes == 2 :] if classes else estimator.predict(x)[:, None]


def boosted(classes, leaves):
    settings = {
        "objective": {0: "l2", 2: "binary", 3: "multiclass"}[classes],
        "num_class": max(classes, 1) if classes > 2 else 1,
    }
    settings |= {
        "num_leaves": leaves,
        "min_data_in_leaf": 2,
        "min_data_per_group": 5,
        "verbose": -1,
        "num_threads": 1,
    }
    x = boosting.MISSING[BYTES]
    booster = lightgbm.train(settings, lightgbm.Dataset(x, target(classes), categorical_feature=[1, 2]), 30)
    forest = boosting.freeze(booster)
    assert len(forest.subsets) and set(forest.low) == {0, 1}
    return forest, BYTES, booster.predict(x, raw_score=True).reshape(len(x), -1)


def randomised(classes):
    forest = (ExtraTreesClassifier if classes else ExtraTreesRegressor)(10, random_state=0)
    forest.fit(FLOATS[:2000], target(classes)[:2000])
    return (
        trees.freeze(forest.estimators_, 3 if classes == 3 else 1),
        FLOATS,
        outputs(forest, FLOATS, classes),
    )


def grown(outputs, leaves):
    """Our own trees have no library: they must give the scores that they were grown to."""
    columns = np.resize(np.arange(BYTES.shape[1], dtype=np.int32), LANES)
    grower = Grower(Lanes(columns, BYTES[:, columns].copy()), 16, leaves, 1, 2, 1.0, seed=0)
    targets = np.array([np.sin(SIGNAL + shift) for shift in range(outputs)], np.float32)
    scores = np.zeros_like(targets)
    for _ in range(20):
        grower.add_tree(targets - scores, np.ones_like(scores), 0.3, np.inf, scores)
    assert (targets - scores).var() < 0.8 * targets.var()
    return grower.forest(), BYTES, scores.T


def regularised(classes):
    estimator = (LogisticRegression() if classes else Ridge()).fit(FLOATS, target(classes))
    layer = parametric.freeze(estimator, classes, FLOATS.shape[1])
    return (
        lambda x: apply_link("logits" if classes else "identity", layer(x)),
        FLOATS,
        outputs(estimator, FLOATS, classes),
    )


def kernel_ridge():
    centres = FLOATS[:300]
    ridge = KernelRidge(alpha=0.1, kernel="precomputed").fit(
        np.exp(-cdist(centres, centres)), SIGNAL[:300, None]
    )
    kernel = Kernel(centres.T.copy(), ridge.dual_coef_.T.astype(np.float32), np.zeros(1, np.float32))
    return kernel, FLOATS, ridge.predict(np.exp(-cdist(FLOATS, centres)))


def network(embedded):
    embedded = np.array(embedded, np.int32)
    parameters = mlp.initial(FLOATS, 3, embedded, mlp.DEFAULTS | {"frequency": 1.0}, np.random.default_rng(1))
    parameters["scale"] *= np.linspace(0.5, 2, len(parameters["scale"]), dtype=np.float32)
    expected = mlp_graph.forward(
        parameters, FLOATS.T, embedded, np.ones((mlp.DEFAULTS["depth"], 1, 1), np.float32)
    )
    return Member(None, mlp.freeze(parameters, embedded)).on_view, FLOATS, np.asarray(expected).T


CASES = {
    **{
        f"boosting-{classes}-{leaves}": (boosted, classes, leaves)
        for classes in (0, 2, 3)
        for leaves in (128, 200)
    },
    **{f"extra-{classes}": (randomised, classes) for classes in (0, 2, 3)},
    **{f"grown-{outputs}-{leaves}": (grown, outputs, leaves) for outputs in (1, 5) for leaves in (20, 500)},
    **{f"linear-{classes}": (regularised, classes) for classes in (0, 2, 3)},
    "kernel": (kernel_ridge,),
    "mlp": (network, []),
    "mlp-periodic": (network, [0, 3, 4]),
}


@pytest.mark.parametrize("case", CASES)
def test_a_frozen_form_matches_its_library(case):
    make, *arguments = CASES[case]
    form, x, expected = make(*arguments)
    for rows in (1, 7, len(x)):
        np.testing.assert_allclose(form(x[:rows]), expected[:rows], rtol=1e-4, atol=1e-4 * expected.std())


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_linear_learner_solves_what_scikit_learn_does(classes):
    x, y, weights = FLOATS[:200] + 1, target(classes)[:200], np.linspace(0.5, 1.5, 200)
    layer = linear.Path(x, Lesson(None, np.arange(200), y, classes, weights, list)).fit(1.0, steps=100)
    theirs = (LogisticRegression() if classes else Ridge()).fit(x, y, weights)
    ours = apply_link("logits" if classes else "identity", layer(x))
    np.testing.assert_allclose(ours, outputs(theirs, x, classes), atol=3e-3)


OPTIONS = [
    ("boosting", {"view": "plain", "rate": 0.2}),
    ("boosting", {"view": "derived", "rate": 0.2, "random_splits": True, "log_link": True}),
    ("forest", {"trees": 30}),
    ("random_boosting", {"rate": 0.2, "log_link": True}),
    ("linear", {"view": "straight"}),
    ("kernel_ridge", {"metric": "full"}),
    ("kernel_ridge", {"metric": "diagonal", "view": "ranked"}),
    ("mlp", {}),
]


@pytest.fixture(scope="module", params=["binary", "multiclass", "regression"])
def problem(request):
    return pose(take_in(mixed(request.param, 600), "y", Settings()), Settings(), np.inf).problem


@pytest.mark.parametrize(("learner", "options"), OPTIONS)
def test_a_learner_learns_and_its_stored_member_gives_what_it_reported(problem, learner, options, tmp_path):
    fold = problem.fold(0)
    job = Job(fold, options, seed=0, deadline=np.inf)
    fitted = LEARNERS[learner].fit(job)
    stage = min(fitted.outputs, key=lambda stage: fold.valid_loss(fitted.outputs[stage]))
    write_archive(fitted.member(stage), tmp_path / "member")
    member = read_archive(Member, tmp_path / "member")
    member.check(problem.batch.encoding, problem.shape.outputs)
    np.testing.assert_allclose(member(fold.valid), fitted.outputs[stage], atol=2e-4)
    constant = np.tile(fold.lesson.targets.mean(axis=0), (len(fold.valid), 1))
    assert fold.valid_loss(fitted.outputs[stage]) < 0.75 * fold.valid_loss(constant)

    refit = LEARNERS[learner].fit(replace(job, fold=problem.fold(None), stage=stage))
    assert max(refit.outputs) == stage
    assert fold.valid_loss(refit.member(stage)(fold.valid)) < fold.valid_loss(fitted.outputs[stage])


@pytest.mark.parametrize(("learner", "options"), OPTIONS)
def test_a_learner_past_its_deadline_still_returns_a_member(problem, learner, options):
    fold = problem.fold(0)
    fitted = LEARNERS[learner].fit(Job(fold, options, seed=0, deadline=0))
    member = fitted.member(max(fitted.outputs))
    assert size_of(member) and np.isfinite(member(fold.valid)).all()


def test_no_kernel_centre_is_a_training_row(problem):
    fold = problem.fold(None)
    member = LEARNERS["kernel_ridge"].fit(Job(fold, {"steps": 0}, 0, np.inf, stage=1.0)).member(1.0)
    projection, kernel = member.forms
    assert cdist(kernel.centres.T, projection(member.view(fold.lesson.batch))).min() > 1e-3
