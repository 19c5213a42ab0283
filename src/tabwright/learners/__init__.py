"""One file for each model family: a fold's arrays in, a frozen member out."""

from tabwright.learners import boosting, extra_trees, kernel_ridge, linear, mlp
from tabwright.learners.job import Learner

LEARNERS: dict[str, Learner] = {
    "boosting": boosting.LEARNER,
    "extra_trees": extra_trees.LEARNER,
    "kernel_ridge": kernel_ridge.LEARNER,
    "linear": linear.LEARNER,
    "mlp": mlp.LEARNER,
}
