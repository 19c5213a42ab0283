"""From the rows taken in to the problem that is searched, and the judge of its solutions."""

from tabwright.data import Target
from tabwright.errors import SettingsError
from tabwright.features.encoding import Encoding
from tabwright.learners.job import Shape
from tabwright.model.readout import Classes, Readout, Values
from tabwright.search.intake import Intake, Labelled, validation_for
from tabwright.search.judge import Judge
from tabwright.search.metrics import resolve_metric
from tabwright.search.problem import Problem
from tabwright.search.recipes import RECIPES
from tabwright.settings import Settings


def pose(intake: Intake, settings: Settings, core_seconds: float) -> Judge:
    recipe, training, target = RECIPES[settings.recipe], intake.training, intake.target
    readout = _neutral_readout(target, training, settings)
    positive = readout.positive if isinstance(readout, Classes) else 1
    metric = resolve_metric(settings.metric or recipe.metrics.get(target.task), target, positive)
    encoding, classes = Encoding.fit(intake.schema, training.rows), len(target.labels)
    shape = Shape.of(encoding, training.truth, classes)
    validation = validation_for(training, settings, *recipe.folds(shape, core_seconds))
    y = (training.truth - readout.centre) / readout.scale if isinstance(readout, Values) else training.truth
    weights = training.weights / training.weights.mean()
    problem = Problem(
        encoding(training.rows), y, classes, weights, metric.loss, validation, settings.random_state
    )
    return Judge(problem, metric, readout, training.truth)


def _neutral_readout(target: Target, training: Labelled, settings: Settings) -> Readout:
    if target.task != "binary" and (settings.positive is not None or settings.threshold is not None):
        raise SettingsError(
            f"A positive class and a threshold need a binary target; {target.name!r} is {target.task}."
        )
    if target.task != "regression":
        positive = 1 if settings.positive is None else target.code(settings.positive)
        return Classes.neutral(
            len(target.labels), positive, 0.5 if settings.threshold is None else settings.threshold
        )
    y = training.truth
    # Where many rows sit on the extreme, it is a bound. A target that is never negative stays so.
    least, most = (
        float(end) if (y == end).sum() >= max(10, len(y) / 100) else None for end in (y.min(), y.max())
    )
    least = float(y.min()) / 2 if least is None and y.min() >= 0 else least
    return Values(float(y.mean()), float(y.std()) or 1.0, least, most)
