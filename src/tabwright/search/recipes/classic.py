"""The classic recipe: random pipelines of an imputer, a scaler, a feature step and one of eight learners."""

from tabwright.learners.classic.steps import FEATURE_STEPS, IMPUTERS, SCALERS
from tabwright.learners.job import Shape
from tabwright.search.recipes.recipe import Recipe
from tabwright.search.spaces import Choice, Dimension, Range, Space
from tabwright.settings import Settings

Dimensions = dict[str, Dimension]

TRIALS = 24
# The time of these two grows with the square of the rows, so on large tables they learn from a sample.
SVM_ROWS, KNN_ROWS = 10_000, 50_000
FOREST_LEAVES = 5000  # at most, in each tree: it bounds the model's size

STEPS: Dimensions = {
    "imputer": Choice(IMPUTERS),
    "scaler": Choice(SCALERS),
    "feature_step": Choice(FEATURE_STEPS),
    "keep": Range(
        0.3, 0.95, when=lambda options: options["feature_step"] != "none"
    ),  # a share of the columns
}
KNN: Dimensions = {
    "n_neighbors": Range(1, 30, log=True, step=1),
    "weights": Choice(("uniform", "distance")),
    "p": Choice((1, 2)),
}
SVM: Dimensions = {
    "kernel": Choice(("rbf", "linear")),
    "C": Range(0.03, 100, log=True),
    "relative_gamma": Range(0.1, 3, log=True, when=lambda options: options["kernel"] == "rbf"),
}
TREE: Dimensions = {
    "max_depth": Range(3, 30, log=True, step=1),
    "min_samples_leaf": Range(1, 20, log=True, step=1),
}
BOOSTING: Dimensions = {
    "max_iter": Range(50, 200, step=25),
    "learning_rate": Range(0.03, 0.3, log=True),
    "max_leaf_nodes": Range(8, 64, log=True, step=1),
    "min_samples_leaf": Range(5, 40, log=True, step=1),
    "l2_regularization": Range(0.001, 10, log=True),
}


def space(settings: Settings, shape: Shape) -> Space:
    svm, knn = SVM | _sampled(shape, SVM_ROWS), KNN | _sampled(shape, KNN_ROWS)
    least = 1 + shape.rows // FOREST_LEAVES
    forest: Dimensions = {
        "n_estimators": Range(50, 200, step=25),
        "max_features": Range(0.1, 0.7, log=True),
        "min_samples_leaf": Range(least, 8 * least, log=True, step=1),
    }
    own: dict[str, Dimensions]
    if shape.classes:
        own = {
            "logistic_regression": {"C": Range(0.01, 100, log=True)},
            "knn": knn,
            "svc": svm,
            "naive_bayes": {"var_smoothing": Range(1e-10, 0.1, log=True)},
            "decision_tree": TREE | {"criterion": Choice(("gini", "entropy"))},
        }
    else:
        own = {
            "ridge": {"alpha": Range(0.01, 100, log=True)},
            "knn": knn,
            "svr": svm | {"epsilon": Range(0.01, 0.5, log=True)},
            "bayesian_ridge": {},
            "decision_tree": TREE,
        }
    own |= {"random_forest": forest, "extra_trees": forest, "hist_gradient_boosting": BOOSTING}
    return Space({learner: STEPS | dimensions for learner, dimensions in own.items()})


def _sampled(shape: Shape, most: int) -> Dimensions:
    return {"rows": Choice((most,))} if shape.rows > most else {}


RECIPE = Recipe(
    space,
    strategy="random",
    blend="best",
    folds=lambda shape, core_seconds: (3, 3),
    trials=TRIALS,
    metrics={"binary": "f1_macro", "multiclass": "f1_macro"},
    refit=True,
)
