"""What findings are worked out from: gathered at once, and small, so that the work itself can wait."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabwright.data import Table
from tabwright.insight.dependence import dependence
from tabwright.insight.findings import Findings, Rival
from tabwright.insight.importance import importances
from tabwright.insight.probe import Probe, row_cost, sample_size
from tabwright.insight.rivals import Contest, constant_rival
from tabwright.insight.scored import Scored, thin
from tabwright.insight.subgroups import Division
from tabwright.insight.views import class_views, value_views
from tabwright.model.blend import Blend, Part
from tabwright.model.model import Model
from tabwright.model.readout import Classes
from tabwright.search.conclusion import Conclusion
from tabwright.search.intake import Intake, Labelled
from tabwright.search.judge import Judge
from tabwright.search.metrics import Metric

MOST_FOLDS = 10
HELD_BACK_NANOSECONDS = 0.2e9  # modelled


@dataclass(frozen=True)
class Material:
    metric: Metric
    scored: Scored
    probe: Probe
    contest: Contest | None = None
    held_back: Labelled | None = None  # if there are such rows, the rivals are met on them
    divisions: Sequence[Division] = ()
    seed: int = 0

    @classmethod
    def of_run(cls, model: Model, intake: Intake, judge: Judge, conclusion: Conclusion) -> Material:
        """From out-of-fold predictions, and each fold's own members."""
        training, validation, size = intake.training, judge.problem.validation, sample_size(model)
        folds = list(range(len(validation.folds)))[-MOST_FOLDS:]
        blocks = [validation.folds[fold] for fold in folds]
        asked = np.zeros(len(validation.blocks), bool)
        asked[conclusion.rows] = np.isin(validation.blocks[conclusion.rows], blocks)
        # The rows to predict and those only to learn from are sampled apart: either may be a small share.
        own, rest = (_Sample.of(training, size, among) for among in (asked, ~asked))
        blends = tuple(_fold_blend(model, conclusion, fold) for fold in folds)
        probe = own.probe(model, blends, np.searchsorted(blocks, validation.blocks[own.rows]))
        scored = _scored(training, conclusion.rows, conclusion.read_out, conclusion.decided)
        matched = replace(scored.take(np.searchsorted(conclusion.rows, own.rows)), weights=own.weights)
        contest = _contest(judge, blocks, own, rest, matched)
        held_back = None
        if intake.test:
            affordable = int(np.clip(HELD_BACK_NANOSECONDS / row_cost(model.blend, probe.rows), 50, size))
            held_back = _Sample.of(intake.test, affordable).labelled()
        return cls(judge.metric, scored.bounded(), probe, contest, held_back, seed=judge.problem.seed)

    @classmethod
    def of_table(cls, model: Model, labelled: Labelled, read_out: np.ndarray, metric: Metric) -> Material:
        """From a finished model's predictions for new rows."""
        own = _Sample.of(labelled, sample_size(model))
        probe = own.probe(model, (model.blend,), np.zeros_like(own.rows))
        return cls(metric, _all_scored(model, labelled, read_out).bounded(), probe)

    def divided(self, table: Table, columns: Sequence[object], first_position: int = 0) -> Material:
        """With subgroups by these columns of the table that the scored rows are from."""
        rows, names = table.take(self.scored.positions - first_position), map(table.find, columns)
        return replace(self, divisions=[Division.of(rows, name) for name in dict.fromkeys(names)])

    def examine(self) -> Findings:
        model, metric, scored = self.probe.model, self.metric, self.scored
        labels = model.target.labels
        positive = model.readout.positive if isinstance(model.readout, Classes) else 0
        ranked = importances(self.probe, metric, self.seed)
        return Findings(
            scored.estimate(metric),
            *self._rivals(),
            views=class_views(scored, labels, positive) if labels else value_views(scored),
            subgroups=[found for each in self.divisions for found in each.score(scored, metric, positive)],
            importances=ranked,
            dependence=dependence(self.probe, ranked),
            weighted=bool(np.ptp(scored.weights)),
        )

    def _rivals(self) -> tuple[Rival, Rival | None]:
        model, scored, contest = self.probe.model, self.scored, self.contest
        if self.held_back:
            batch = model.blend.encoding(self.held_back.rows)
            scored = _all_scored(model, self.held_back, model.readout(model.blend.on_batch(batch)))
            contest = contest and contest.on(batch, scored)
        readout = contest.readout if contest else model.readout
        constant = constant_rival(scored, model.blend.constant, readout, self.metric)
        return constant, contest.rival(self.metric) if contest else None


@dataclass(frozen=True)
class _Sample:
    source: Labelled
    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, source: Labelled, size: int, among: np.ndarray | slice = slice(None)) -> _Sample:
        rows = np.arange(len(source.truth))[among]
        chosen, weights = thin(source.truth[rows], source.weights[rows], size)
        return cls(source, rows[chosen], weights)

    def labelled(self) -> Labelled:
        return replace(self.source.take(self.rows), weights=self.weights)

    def probe(self, model: Model, blends: tuple[Blend, ...], folds: np.ndarray) -> Probe:
        own = self.labelled()
        return Probe(model, blends, own.rows, own.truth, own.weights, folds)


def _contest(judge: Judge, blocks: list[int], own: _Sample, rest: _Sample, scored: Scored) -> Contest | None:
    """The run's folds, among the sampled rows."""
    problem, validation, both = judge.problem, judge.problem.validation, np.r_[own.rows, rest.rows]
    divider, dealt = validation.divider.take(both), validation.blocks[both]
    pairs = (divider.crossing(dealt, block) for block in blocks)
    crossings = [(learn, at[at < len(own.rows)]) for learn, at in pairs if len(learn)]
    if not (crossings and problem.batch.encoding.dense_width):
        return None
    batch, weights = problem.batch.take(both), np.r_[own.weights, rest.weights]
    scored = scored.take(np.concatenate([at for _, at in crossings]))
    whole = len(both) == len(problem.y)
    return Contest(batch, problem.y[both], weights, batch, crossings, scored, judge.readout, whole)


def _scored(labelled: Labelled, rows: np.ndarray, read_out: np.ndarray, decided: np.ndarray) -> Scored:
    truth, weights, positions = labelled.truth[rows], labelled.weights[rows], labelled.positions[rows]
    groups = None if labelled.groups is None else labelled.groups[rows]
    return Scored(truth, read_out, decided, weights, positions, groups)


def _all_scored(model: Model, labelled: Labelled, read_out: np.ndarray) -> Scored:
    decided = model.readout.decide(read_out) if isinstance(model.readout, Classes) else read_out
    return _scored(labelled, np.arange(len(read_out)), read_out, decided)


def _fold_blend(model: Model, conclusion: Conclusion, fold: int) -> Blend:
    bags = [(entry.trial.number, weight, entry.trial.bag) for entry, weight in conclusion.parts]
    parts = tuple(Part(number, weight, (bag.members[fold],)) for number, weight, bag in bags if bag)
    return Blend(model.blend.encoding, parts, model.blend.constant)
