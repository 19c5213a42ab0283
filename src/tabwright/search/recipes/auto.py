"""The default recipe: a portfolio of unlike learners, then Bayesian search, bagged and blended."""

import json
import math
from importlib.resources import files

from tabwright.learners import LEARNERS
from tabwright.learners.job import Shape
from tabwright.search.recipes.recipe import Recipe
from tabwright.search.spaces import Choice, Range, Space
from tabwright.search.trials import Candidate

SMALL_ROWS = 3000
FLAG = Choice((False, True))
SPACE = Space(
    {
        "boosting": {
            "view": Choice(("plain", "encoded", "derived")),
            "random_splits": FLAG,
            "rate": Range(0.008, 0.06, log=True),
            "leaves": Range(4, 128, log=True, step=1),
            "leaf_rows": Range(1, 60, log=True, step=1),
            "features": Range(0.15, 1.0),
            "bagging": Range(0.5, 1.0),
            "l2": Range(0.01, 30, log=True),
        },
        "random_boosting": {
            "view": Choice(("encoded", "derived")),
            "rate": Range(0.01, 0.1, log=True),
            "leaves": Range(4, 128, log=True, step=1),
            "leaf_rows": Range(1, 30, log=True, step=1),
            "features": Range(0.15, 1.0),
            "l2": Range(0.03, 30, log=True),
        },
        "forest": {
            "view": Choice(("encoded", "derived")),
            "features": Range(0.15, 1.0),
            "leaf_rows": Range(1, 12, log=True, step=1),
        },
        "linear": {"view": Choice(("dense", "straight", "ranked"))},
        "kernel_ridge": {
            "view": Choice(("dense", "ranked")),
            "metric": Choice(("full", "diagonal")),
            "steps": Range(1, 6, step=1),
            "power": Range(0.3, 1.0),
            "bandwidth": Range(0.3, 10, log=True),
        },
        "mlp": {
            "view": Choice(("dense", "ranked")),
            "width": Choice((128, 256), ordered=True),
            "epochs": Range(16, 400, log=True, step=1),
            "rate": Range(0.02, 0.3, log=True),
            "dropout": Range(0.0, 0.4),
            "decay": Range(0.003, 0.1, log=True),
            "frequency": Range(0.03, 1.5, log=True),
        },
    }
)


def portfolio(shape: Shape, core_seconds: float) -> list[Candidate]:
    """The order that `benchmarks/portfolio.py` learned for the nearest budget and size of table."""
    learned = json.loads(files(__package__).joinpath("portfolio.json").read_text())
    orders = _nearest(learned["orders"], "core_seconds", core_seconds)
    (order,) = _nearest(orders, "rows", shape.rows)
    entries = (learned["candidates"][index] for index in order["order"])
    return [Candidate(entry.pop("learner"), entry) for entry in entries]


def _nearest(orders: list[dict], name: str, value: float) -> list[dict]:
    value = min(value, max(order[name] for order in orders))
    nearest = min((order[name] for order in orders), key=lambda own: abs(math.log(own / value)))
    return [order for order in orders if order[name] == nearest]


def folds(shape: Shape, core_seconds: float) -> tuple[int, int]:
    """As many folds as a booster can afford: eight, five, three, or on a large table one hold-out."""
    share = LEARNERS["boosting"].cost({"rate": 0.1}, shape) / core_seconds
    if shape.rows < SMALL_ROWS and share < 0.0015 and math.isfinite(core_seconds):
        return 8, 8
    if shape.rows < 200_000 and share < (0.02 if shape.rows < 30_000 else 0.007):
        return 5, 5
    telling_rows = shape.rows * min(1, 10 * shape.minority)  # a hold-out needs enough of a rare class
    return (3, 3) if telling_rows < 8000 else (max(5, round(telling_rows**0.5 / 20)), 1)


RECIPE = Recipe(lambda settings, shape: SPACE, "portfolio", "greedy", folds, portfolio)
