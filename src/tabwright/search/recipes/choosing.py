"""The strategy that a recipe and the user's settings name."""

from collections.abc import Callable, Sequence

import numpy as np

from tabwright.errors import SettingsError
from tabwright.search.blending import Pool, greedy
from tabwright.search.judge import Judge
from tabwright.search.recipes import RECIPES
from tabwright.search.strategies import BayesianSearch, PortfolioSearch, RandomSearch, Strategy
from tabwright.search.trials import Trial
from tabwright.settings import Settings

REPEAT_BELOW = 3000  # rows, under which one set of folds is too noisy to choose weights by


def strategy_for(
    settings: Settings, judge: Judge, core_seconds: float, pool: Callable[[Sequence[Trial]], Pool]
) -> Strategy:
    recipe = RECIPES[settings.recipe]
    problem, name = judge.problem, settings.strategy or recipe.strategy
    space = recipe.space(settings, problem.shape)
    space = space.only(settings.learners) if settings.learners else space
    tuning = settings.given("Bayesian search")
    if tuning and name != "bayesian":
        raise SettingsError(f"{next(iter(tuning))} is a setting of the strategy 'bayesian', not of {name!r}.")
    if name == "random":
        return RandomSearch(space)
    if name == "bayesian":
        tuning = {name.removeprefix("gp_"): value for name, value in tuning.items()}
        return BayesianSearch(space, lambda trial: judge.metric.badness(trial.score), **tuning)

    def weigh(trials: Sequence[Trial]) -> dict[int, float]:
        if len(trials) not in known:
            entries = pool(trials)
            weights = greedy(entries, np.arange(len(judge.y))) if entries.entries else ()
            known[len(trials)] = {
                e.trial.number: w for e, w in zip(entries.entries, weights, strict=True) if w
            }
        return known[len(trials)]

    known: dict[int, dict[int, float]] = {}  # trials only ever accrue, so their count identifies them
    portfolio = [c for c in recipe.portfolio(problem.shape, core_seconds) if c.learner in space.families]
    repeats = problem.validation.repeatable and len(judge.y) < REPEAT_BELOW
    return PortfolioSearch(portfolio, space, weigh, repeat_share=0.6 * repeats)
