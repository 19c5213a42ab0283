"""The learners of the classic recipe: each is a pipeline of preprocessing steps and one model.

Options carry scikit-learn's names, and those that are left out take its defaults.
"""

from functools import partial

from tabwright.learners.classic import distances, parametric, trees
from tabwright.learners.classic.pipeline import learner

LEARNERS = {
    "logistic_regression": learner(parametric.logistic_regression, parametric.iterative_cost),
    "ridge": learner(parametric.ridge, parametric.direct_cost),
    "knn": learner(distances.neighbours, distances.neighbours_cost),
    "svc": learner(distances.svc, distances.svm_cost),
    "svr": learner(distances.svr, distances.svm_cost),
    "naive_bayes": learner(parametric.naive_bayes, parametric.direct_cost),
    "bayesian_ridge": learner(parametric.bayesian_ridge, parametric.direct_cost),
    "decision_tree": learner(trees.decision_tree, trees.tree_cost),
    "random_forest": learner(partial(trees.forest, randomised=False), partial(trees.forest_cost, speed=1)),
    "extra_trees": learner(partial(trees.forest, randomised=True), partial(trees.forest_cost, speed=4)),
    "hist_gradient_boosting": learner(trees.hist_gradient_boosting, trees.boosting_cost),
}
