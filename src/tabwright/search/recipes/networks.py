"""Bayesian search over the structure of small networks with ReLU, tanh and Hermite layers."""

from collections.abc import Sequence
from typing import Any

from tabwright.learners.job import Shape
from tabwright.search.recipes.recipe import Recipe
from tabwright.search.spaces import Choice, Condition, Dimension, Space
from tabwright.settings import Settings

LAYERS = (3, 4, 5)
UNITS = (5, 10, 15, 20, 25, 30)
ACTIVATIONS = ("relu", "tanh", "hermite2")
RATES = (0.0001, 0.001, 0.01)


def space(settings: Settings, shape: Shape) -> Space:
    depths = settings.layers or LAYERS
    options: dict[str, Dimension] = {"layers": _ordered(depths)}
    for layer in range(1, max(depths) + 1):
        present = _reaches(layer) if layer > min(depths) else None
        options[f"units{layer}"] = _ordered(settings.units or UNITS, present)
        options[f"activation{layer}"] = Choice(tuple(settings.activations or ACTIVATIONS), when=present)
    options["rate"] = _ordered(settings.learning_rates or RATES)
    lengths = {"epochs": settings.epochs, "batch": settings.batch_sizes}
    return Space(
        {"network": options | {name: _ordered(values) for name, values in lengths.items() if values}}
    )


def _ordered(values: Sequence[Any], when: Condition | None = None) -> Choice:
    return Choice(tuple(sorted(values)), ordered=True, when=when)


def _reaches(layer: int) -> Condition:
    return lambda options: options["layers"] >= layer


RECIPE = Recipe(
    space,
    "bayesian",
    "best",
    folds=lambda shape, core_seconds: (4, 1),  # a quarter of the rows that the test leaves: 60/20/20
    trials=100,
    metrics={"binary": "accuracy", "multiclass": "accuracy"},
    refit=False,  # a small network trained afresh can end far below the one that was chosen
    test_share=0.2,
)
