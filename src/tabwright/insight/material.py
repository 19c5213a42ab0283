"""What findings are worked out from: gathered at once, and small, so that the work itself can wait."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabwright.data import Table
from tabwright.insight.dependence import dependence
from tabwright.insight.findings import Findings
from tabwright.insight.importance import importances
from tabwright.insight.probe import Probe, sample_size
from tabwright.insight.rivals import Contest, constant_rival
from tabwright.insight.scored import Scored, thin
from tabwright.insight.subgroups import Division
from tabwright.insight.views import class_views, value_views
from tabwright.intake import Labelled
from tabwright.model.blend import Blend, Part
from tabwright.model.model import Model
from tabwright.model.readout import Classes
from tabwright.search.conclusion import Conclusion
from tabwright.search.judge import Judge
from tabwright.search.metrics import Metric

MOST_FOLDS = 10


@dataclass(frozen=True)
class Material:
    metric: Metric
    scored: Scored
    probe: Probe
    contest: Contest | None = None
    divisions: Sequence[Division] = ()
    seed: int = 0

    @classmethod
    def of_run(cls, model: Model, training: Labelled, judge: Judge, conclusion: Conclusion) -> "Material":
        """From out-of-fold predictions, and each fold's own members."""
        problem, validation, rows = judge.problem, judge.problem.validation, conclusion.rows
        scored = _scored(training, rows, conclusion.read_out, conclusion.decided)
        folds = list(range(len(validation.folds)))[-MOST_FOLDS:]
        blocks = [validation.folds[fold] for fold in folds]
        asked = np.zeros(len(validation.blocks), bool)
        asked[rows] = np.isin(validation.blocks[rows], blocks)
        # The rows to predict and those only to learn from are sampled apart: either may be a small share.
        (own, own_weights), (rest, rest_weights) = (
            _sample(model, training, flags) for flags in (asked, ~asked)
        )
        own_folds = np.searchsorted(blocks, validation.blocks[own])
        blends = tuple(_fold_blend(model, conclusion, fold) for fold in folds)
        probe = Probe(model, blends, training.rows.take(own), training.truth[own], own_weights, own_folds)

        both = np.r_[own, rest]
        divider = validation.divider.take(both)
        pairs = (divider.crossing(validation.blocks[both], block) for block in blocks)
        crossings = [
            (learn, at[at < len(own)]) for learn, at in pairs if len(learn) and (at < len(own)).any()
        ]
        contest = None
        if crossings and model.blend.encoding.dense_width:
            at = np.concatenate([at for _, at in crossings])
            matched = replace(scored.take(np.searchsorted(rows, own[at])), weights=own_weights[at])
            weights, whole = np.r_[own_weights, rest_weights], len(both) == len(asked)
            batch = problem.batch.take(both)
            contest = Contest(batch, problem.y[both], weights, crossings, matched, judge.readout, whole)
        return cls(judge.metric, scored.bounded(), probe, contest, seed=problem.seed)

    @classmethod
    def of_table(cls, model: Model, labelled: Labelled, read_out: np.ndarray, metric: Metric) -> "Material":
        """From a finished model's predictions for new rows."""
        decided = model.readout.decide(read_out) if isinstance(model.readout, Classes) else read_out
        own, weights = _sample(model, labelled, np.ones(len(read_out), bool))
        probe = Probe(
            model, (model.blend,), labelled.rows.take(own), labelled.truth[own], weights, np.zeros_like(own)
        )
        return cls(metric, _scored(labelled, np.arange(len(read_out)), read_out, decided).bounded(), probe)

    def divided(self, table: Table, columns: Sequence[object], first_position: int = 0) -> "Material":
        """With subgroups by these columns of the table that the scored rows are from."""
        rows = table.take(self.scored.positions - first_position)
        return replace(
            self, divisions=[Division.of(rows, name) for name in dict.fromkeys(map(table.find, columns))]
        )

    def examine(self) -> Findings:
        model, metric, scored = self.probe.model, self.metric, self.scored
        positive = model.readout.positive if isinstance(model.readout, Classes) else 0
        ranked = importances(self.probe, metric, self.seed)
        readout = self.contest.readout if self.contest else model.readout
        return Findings(
            score=scored.estimate(metric),
            weighted=bool(np.ptp(scored.weights)),
            constant=constant_rival(scored, model.blend.constant, readout, metric),
            simple=self.contest.rival(metric) if self.contest else None,
            views=class_views(scored, model.target.labels, positive)
            if model.target.labels
            else value_views(scored),
            subgroups=[
                found for division in self.divisions for found in division.score(scored, metric, positive)
            ],
            importances=ranked,
            dependence=dependence(self.probe, ranked),
        )


def _scored(labelled: Labelled, rows: np.ndarray, read_out: np.ndarray, decided: np.ndarray) -> Scored:
    groups = None if labelled.groups is None else labelled.groups[rows]
    return Scored(
        labelled.truth[rows], read_out, decided, labelled.weights[rows], labelled.positions[rows], groups
    )


def _sample(model: Model, labelled: Labelled, flags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero(flags)
    chosen, weights = thin(labelled.truth[rows], labelled.weights[rows], sample_size(model))
    return rows[chosen], weights


def _fold_blend(model: Model, conclusion: Conclusion, fold: int) -> Blend:
    bags = [(entry.trial.number, weight, entry.trial.bag) for entry, weight in conclusion.parts]
    parts = tuple(Part(number, weight, (bag.members[fold],)) for number, weight, bag in bags if bag)
    return Blend(model.blend.encoding, parts, model.blend.constant)
