"""One file for each model family: a fold's arrays in, a frozen member out."""

from tabwright.learners import boosting, classic, extra_trees, kernel_ridge, linear, mlp, network
from tabwright.learners.classic.pipeline import beside
from tabwright.learners.job import Learner

LEARNERS: dict[str, Learner] = {
    **classic.LEARNERS,
    "boosting": boosting.LEARNER,
    "extra_trees": beside(classic.LEARNERS["extra_trees"], extra_trees.LEARNER),
    "kernel_ridge": kernel_ridge.LEARNER,
    "linear": linear.LEARNER,
    "mlp": mlp.LEARNER,
    "network": network.LEARNER,
}
