"""What a model should beat: a constant, and a linear model with default settings."""

from dataclasses import dataclass, replace

import numpy as np

from tabwright.features.encoding import Batch
from tabwright.features.lesson import Crossing, Lesson
from tabwright.insight.findings import Rival
from tabwright.insight.scored import Scored, thin
from tabwright.learners.linear import Path
from tabwright.model.member import apply_link, natural_link
from tabwright.model.readout import Classes, Readout, Values
from tabwright.search.metrics import Metric

WORK = 4e6  # cells that one step of the fit passes over, summed over the folds
MOST_WEIGHTS, MOST_COLUMNS = 3000, 1000
STEPS = 100


def rival(
    name: str, note: str, scored: Scored, read_out: np.ndarray, readout: Readout, metric: Metric
) -> Rival:
    """`read_out` is the rival's, for the scored rows."""
    theirs = metric.view(readout, read_out)
    return Rival(
        name,
        note,
        metric.estimate(scored.truth, theirs, scored.weights, scored.groups),
        metric.lead(scored.truth, scored.predicted(metric), theirs, scored.weights, scored.groups),
    )


def constant_rival(scored: Scored, constant: np.ndarray, readout: Readout, metric: Metric) -> Rival:
    read_out = readout(np.tile(constant, (len(scored), 1)))
    return rival("A constant", "the same answer for every row", scored, read_out, readout, metric)


@dataclass(frozen=True)
class Contest:
    """Rows on which to fit the linear model, in the run's own folds, and the model's predictions to match."""

    batch: Batch
    y: np.ndarray  # class codes, or the standardised target
    weights: np.ndarray
    asked: Batch  # the rows to predict
    crossings: list[Crossing]  # rows of `batch` to learn from, and rows of `asked`
    scored: Scored  # the crossings' own rows, one crossing after another
    readout: Readout  # neither calibrated nor tuned
    whole: bool  # whether these are all of the run's rows

    def on(self, asked: Batch, scored: Scored) -> Contest:
        """One fit on all rows, to predict others."""
        everything = (np.arange(len(self.batch)), np.arange(len(asked)))
        return replace(self, asked=asked, crossings=[everything], scored=scored)

    def rival(self, metric: Metric) -> Rival:
        classes = 0 if isinstance(self.readout, Values) else len(self.readout.preference)
        x, outputs = self.batch.straight, classes if classes > 2 else 1
        width = min(x.shape[1], MOST_COLUMNS, MOST_WEIGHTS // outputs)
        most = int(WORK / len(self.crossings) / (width * (1 + outputs / 8) + 20 * outputs))
        predicted = []
        for learn, own in self.crossings:
            chosen, weights = thin(self.y[learn], self.weights[learn], most)
            rows = learn[chosen]
            lesson = Lesson(self.batch, rows, self.y[rows], classes, weights / weights.mean(), list)
            kept = _most_related(x[rows], lesson, width)
            layer = Path(x[np.ix_(rows, kept)], lesson).fit(1.0, STEPS)
            predicted.append(apply_link(natural_link(classes), layer(self.asked.straight[np.ix_(own, kept)])))
        longest = max(len(learn) for learn, _ in self.crossings)
        limits = [f"{min(most, longest):,} sampled rows"] * (longest > most or not self.whole)
        limits += [f"{width:,} inputs"] * (width < x.shape[1])
        note = f"untuned, from {' and '.join(limits) or 'the same rows'}"
        note += ", without text" * bool(self.batch.terms)
        name = "Logistic regression" if isinstance(self.readout, Classes) else "Ridge regression"
        return rival(name, note, self.scored, self.readout(np.concatenate(predicted)), self.readout, metric)


def _most_related(x: np.ndarray, lesson: Lesson, count: int) -> np.ndarray:
    if count == x.shape[1]:
        return np.arange(count)
    strength = np.linalg.norm(x.T @ (lesson.summaries * lesson.weights[:, None]), axis=1) / (
        x.std(axis=0) + 1e-6
    )
    return np.argsort(-strength, kind="stable")[:count]
