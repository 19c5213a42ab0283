"""A classic pipeline's member gives the predictions of the same pipeline in its library."""

from dataclasses import replace
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tables import mixed

from tabwright.errors import ModelFileError
from tabwright.learners import LEARNERS
from tabwright.learners.boosting import MISSING
from tabwright.learners.classic import distances
from tabwright.learners.classic.steps import preprocess
from tabwright.learners.job import Job
from tabwright.model.archive import read_archive, write_archive
from tabwright.model.member import Member
from tabwright.search.intake import take_in
from tabwright.search.posing import pose
from tabwright.search.recipes.classic import space
from tabwright.settings import Settings

TASKS = ("binary", "multiclass", "regression")
STEPS = {"imputer": "mean", "scaler": "standard", "feature_step": "none"}
SEED = 3


def problem_of(table, **settings):
    settings = Settings(recipe="classic", **settings)
    return pose(take_in(table, "y", settings), settings, np.inf).problem


@cache
def problem(task, weighted=False):
    weights = np.random.default_rng(0).uniform(0.2, 3, 300) if weighted else 1
    return problem_of(mixed(task, 300).assign(w=weights), weight="w")


def member_of(learner, fold, deadline=np.inf, **options):
    fitted = LEARNERS[learner].fit(Job(fold, STEPS | options, SEED, deadline))
    return fitted.member(max(fitted.outputs))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4 * expected.std())


def library_steps(fold, imputer, scaler, feature_step, keep):
    train, valid = fold.lesson.batch, fold.valid
    fill = SimpleImputer(strategy=imputer).fit(train.numbers.astype(float))
    scale = {"standard": StandardScaler(), "minmax": MinMaxScaler(), "robust": RobustScaler()}
    scale = scale.get(scaler, RobustScaler(with_scaling=False)).fit(
        fill.transform(train.numbers.astype(float))
    )
    codes = [np.where(batch.codes == batch.encoding.levels, np.nan, batch.codes) for batch in (train, valid)]
    common = SimpleImputer(strategy="most_frequent").fit(codes[0])
    one_hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore").fit(common.transform(codes[0]))
    x, new = (
        np.hstack(
            [
                scale.transform(fill.transform(batch.numbers.astype(float))),
                one_hot.transform(common.transform(c)),
            ]
        )
        for batch, c in zip((train, valid), codes, strict=True)
    )
    count = round(keep * x.shape[1])
    steps = {
        "pca": PCA(count),
        "select_k_best": SelectKBest(f_classif if fold.lesson.classes else f_regression, k=count),
    }
    return steps[feature_step].fit(x, fold.lesson.y).transform(new) if feature_step in steps else new


@pytest.mark.parametrize("feature_step", ["none", "select_k_best", "pca"])
@pytest.mark.parametrize(
    ("task", "imputer", "scaler"),
    [
        ("binary", "mean", "none"),
        ("multiclass", "median", "standard"),
        ("regression", "mean", "minmax"),
        ("binary", "median", "robust"),
    ],
)
def test_the_steps_match_scikit_learn_fitted_on_the_training_rows_alone(task, imputer, scaler, feature_step):
    fold, options = (
        problem(task).fold(0),
        {"imputer": imputer, "scaler": scaler, "feature_step": feature_step, "keep": 0.2},
    )
    view, _ = preprocess(Job(fold, options, SEED, np.inf))
    found, expected = view(fold.valid), library_steps(fold, **options)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


FOREST = {"n_estimators": 12, "max_features": 0.4, "min_samples_leaf": 2}
BOOSTING = {
    "max_iter": 20,
    "learning_rate": 0.2,
    "max_leaf_nodes": 9,
    "min_samples_leaf": 5,
    "l2_regularization": 0.5,
}
# The learner, its options, the library's classifier and regressor, and whether those take weights as we do.
MODELS = [
    ("logistic_regression", {"C": 0.5}, lambda C: LogisticRegression(alpha=1 / C), None, True),
    ("ridge", {"alpha": 3.0}, None, Ridge, True),
    ("bayesian_ridge", {}, None, BayesianRidge, True),
    ("naive_bayes", {"var_smoothing": 1e-3}, GaussianNB, None, True),
    ("knn", {}, KNeighborsClassifier, KNeighborsRegressor, False),
    (
        "knn",
        {"n_neighbors": 9, "weights": "distance", "p": 1},
        KNeighborsClassifier,
        KNeighborsRegressor,
        False,
    ),
    ("knn", {"n_neighbors": 3, "weights": "distance"}, KNeighborsClassifier, KNeighborsRegressor, False),
    ("decision_tree", {"max_depth": 6}, DecisionTreeClassifier, DecisionTreeRegressor, True),
    ("random_forest", FOREST, RandomForestClassifier, RandomForestRegressor, False),
    ("extra_trees", FOREST, ExtraTreesClassifier, ExtraTreesRegressor, True),
]
CASES = [
    pytest.param(task, learner, options, kind, weighted, id=f"{learner}-{task}-{len(options)}")
    for learner, options, classifier, regressor, weighted in MODELS
    for task in TASKS
    if (kind := regressor if task == "regression" else classifier)
]


@pytest.mark.parametrize(("task", "learner", "options", "kind", "weighted"), CASES)
def test_a_member_matches_scikit_learn(task, learner, options, kind, weighted):
    fold = problem(task, weighted).fold(0)
    member, estimator = member_of(learner, fold, **options), kind(**options)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=SEED)
    x, new = (member.view(batch).astype(float) for batch in (fold.lesson.batch, fold.valid))
    estimator.fit(x, fold.lesson.y, *[fold.lesson.weights] * weighted)
    expected = estimator.predict(new)[:, None] if task == "regression" else estimator.predict_proba(new)
    assert_close(member(fold.valid), expected[:, -fold.lesson.outputs :])


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_support_vector_machine_matches_scikit_learn(task, kernel, monkeypatch):
    monkeypatch.setattr("tabwright.model.support_vectors.CHUNK_CELLS", 1000)
    fold = problem(task, weighted=True).fold(0)
    member = member_of(
        "svr" if task == "regression" else "svc", fold, kernel=kernel, C=2.0, relative_gamma=0.5
    )
    x, new = (member.view(batch).astype(float) for batch in (fold.lesson.batch, fold.valid))
    machine = (SVR if task == "regression" else SVC)(kernel=kernel, C=2.0, gamma=0.5 / x.var(axis=0).sum())
    machine.fit(x, fold.lesson.y, fold.lesson.weights)
    expected = machine.predict(new) if task == "regression" else machine.decision_function(new)
    assert_close(member.forms[0](new), expected.reshape(len(new), -1))


def test_the_duels_of_many_classes_match_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3)).astype(np.float32)
    machine = SVC(gamma=0.4).fit(x[:300], np.digitize(x[:300].sum(axis=1), [-2, -1, 0, 1, 2]))
    assert_close(distances.freeze(machine)(x), machine.decision_function(x))


@pytest.mark.parametrize("task", TASKS)
def test_boosting_matches_lightgbm(task):
    fold = problem(task, weighted=True).fold(0)
    member = member_of("hist_gradient_boosting", fold, **BOOSTING)
    x, new = (
        MISSING[member.forms[0].binner(member.view(batch))] for batch in (fold.lesson.batch, fold.valid)
    )
    objective = {
        "objective": task,
        "num_class": fold.lesson.outputs,
        "min_data_in_bin": 1,
        "num_threads": 1,
        "verbose": -1,
    }
    booster = lightgbm.train(
        BOOSTING | objective, lightgbm.Dataset(x, fold.lesson.y, weight=fold.lesson.weights)
    )
    assert booster.current_iteration() == 20
    assert_close(member(fold.valid), booster.predict(new).reshape(len(new), -1))


def learners_for(task):
    return [*space(Settings(), problem(task).shape).families]


@pytest.mark.parametrize("task", TASKS)
def test_a_stored_member_gives_what_it_gave_and_says_whether_it_holds_rows(task, tmp_path):
    fold = problem(task).fold(0)
    for learner in learners_for(task):
        member = member_of(learner, fold, deadline=0, feature_step="pca", keep=0.3)
        write_archive([member], tmp_path / "member")
        (stored,) = read_archive(list[Member], tmp_path / "member")
        stored.check(fold.valid.encoding, fold.lesson.outputs)
        np.testing.assert_allclose(stored(fold.valid), member(fold.valid), atol=1e-6)
        holds_rows = any(getattr(form, "holds_rows", False) for form in stored.forms)
        assert holds_rows == (learner in ("knn", "svc", "svr"))


@pytest.mark.parametrize("kept", [(0, 2), (1,)])
def test_a_class_that_the_training_rows_lack_is_not_predicted(kept):
    fold = problem("multiclass").fold(0)
    rows = np.flatnonzero(np.isin(fold.lesson.y, kept))
    lesson = replace(
        fold.lesson,
        rows=fold.lesson.rows[rows],
        y=fold.lesson.y[rows],
        weights=np.ones(len(rows)),
        split=list,
    )
    for learner in learners_for("multiclass"):
        probabilities = member_of(learner, replace(fold, lesson=lesson, _derived={}))(fold.valid)
        np.testing.assert_allclose(probabilities[:, kept].sum(axis=1), 1, atol=1e-3, err_msg=learner)


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_every_learner_follows_the_weights(task):
    """Each row is there twice with opposite targets, so only the weights tell which is right."""
    x = np.tile(np.linspace(-1, 1, 150), 2)
    weights = np.repeat([20.0, 1.0], 150)
    table = pd.DataFrame({"x": x, "y": ((x > 0) == (weights > 1)).astype(int), "w": weights})
    fold = problem_of(table, weight="w", task=task).fold(None)
    for learner in learners_for(task):
        outputs = member_of(learner, fold, n_neighbors=10, n_estimators=10)(fold.lesson.batch)[:, 0]
        assert outputs[x > 0.3].mean() - outputs[x < -0.3].mean() > 0.5, learner


def test_unscaled_columns_far_from_zero_lose_nothing_to_32_bits():
    table = mixed("binary", 300)[["visits", "colour", "y"]]
    near, far = (problem_of(table.assign(visits=table.visits + offset)).fold(0) for offset in (0, 16_000_000))
    for learner in learners_for("binary"):
        first, second = (
            member_of(learner, fold, scaler="none", n_estimators=5)(fold.valid) for fold in (near, far)
        )
        np.testing.assert_allclose(first, second, atol=1e-6, err_msg=learner)


@pytest.mark.parametrize(
    ("learner", "damage"),
    [
        ("knn", lambda form: {"count": 10**6}),
        ("knn", lambda form: {"answers": form.answers + 3}),
        ("knn", lambda form: {"rows": form.rows[1:]}),
        ("svc", lambda form: {"starts": form.starts[::-1]}),
        ("svc", lambda form: {"bias": form.bias[1:]}),
        ("naive_bayes", lambda form: {"precisions": form.precisions[:, 1:]}),
        ("hist_gradient_boosting", lambda form: {"binner": type(form.binner)(form.binner.edges[:, :9])}),
    ],
)
def test_a_damaged_form_is_refused(learner, damage):
    fold = problem("multiclass").fold(0)
    member = member_of(learner, fold, max_iter=2)
    first, *others = member.forms
    with pytest.raises(ModelFileError):
        structs.replace(member, forms=(structs.replace(first, **damage(first)), *others)).check(
            fold.valid.encoding, 3
        )
