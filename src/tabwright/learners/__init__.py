"""One file for each model family: a fold's arrays in, a frozen member out."""

from tabwright.learners import boosting, classic, forest, kernel_ridge, linear, mlp, network, random_boosting
from tabwright.learners.job import Learner

LEARNERS: dict[str, Learner] = {
    **classic.LEARNERS,
    "boosting": boosting.LEARNER,
    "forest": forest.LEARNER,
    "kernel_ridge": kernel_ridge.LEARNER,
    "linear": linear.LEARNER,
    "mlp": mlp.LEARNER,
    "network": network.LEARNER,
    "random_boosting": random_boosting.LEARNER,
}
