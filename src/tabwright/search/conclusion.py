"""The final weights and readout, and an estimate that none of their choices has seen."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from tabwright.model.blend import Part
from tabwright.model.member import Member
from tabwright.model.readout import Classes, Readout, Values
from tabwright.search.blending import Entry, Pool, Weigh
from tabwright.search.judge import Judge
from tabwright.search.metrics import Estimate
from tabwright.search.tuning import residual_bands, tune


@dataclass(frozen=True)
class Conclusion:
    parts: list[tuple[Entry, float]]  # by falling weight; none for the constant model
    constant: np.ndarray
    readout: Readout
    rows: np.ndarray  # the rows of the estimate, by position in the problem
    read_out: np.ndarray  # their cross-fitted probabilities or values
    decided: np.ndarray  # their cross-fitted class codes or values
    estimate: Estimate
    baseline: Estimate  # of the constant

    def members(self, refits: dict[int, Member], most: int | None) -> tuple[Part, ...]:
        """Each part's refit, or as many of its folds' members as pay. Parts take turns at the folds."""
        parts, turn = [], 0
        for entry, weight in self.parts:
            number, bag = entry.trial.number, entry.trial.bag
            assert bag
            folds = deque(reversed(bag.members))  # those that trained on the latest rows first
            folds.rotate(0 if entry.refit else -turn)
            kept = (
                (refits[number],) if number in refits else tuple(folds)[: entry.worth_keeping(weight)][:most]
            )
            parts.append(Part(number, weight, kept))
            turn += len(kept)
        return tuple(parts)


def conclude(pool: Pool, weigh: Weigh, *, calibrate: bool, decide: bool) -> Conclusion:
    judge, problem = pool.judge, pool.judge.problem
    everything, constant = np.arange(len(judge.y)), _constant(judge)
    flat = np.tile(constant, (len(everything), 1))

    def learn_from(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, Readout]:
        if not pool.entries:
            return np.zeros(0), flat, judge.readout
        weights = weigh(pool, rows)
        outputs = pool.mix(weights)
        return weights, outputs, tune(judge, outputs, rows, calibrate=calibrate, decide=decide)

    pieces = []
    for learn, own in judge.crossings or [(everything, everything)]:
        _, outputs, readout = learn_from(learn)
        read_out = readout(outputs[own])
        pieces.append((own, read_out, readout.decide(read_out) if isinstance(readout, Classes) else read_out))
    rows, read_out, decided = (np.concatenate(part) for part in zip(*pieces, strict=True))
    order = np.argsort(rows)
    rows, read_out, decided = rows[order], read_out[order], decided[order]

    weights, _, readout = learn_from(everything)
    truth, row_weights = judge.truth[rows], judge.weights[rows]
    if isinstance(readout, Values):
        readout = replace(readout, residuals=residual_bands(read_out, truth, row_weights))
    scored, groups = problem.validation.scored[rows], problem.validation.divider.groups
    predicted = decided if judge.metric.needs == "labels" else read_out
    baseline = judge.score(flat, rows)
    return Conclusion(
        parts=[
            (pool.entries[i], float(weights[i])) for i in np.argsort(-weights, kind="stable") if weights[i]
        ],
        constant=constant,
        readout=readout,
        rows=scored,
        read_out=read_out,
        decided=decided,
        estimate=judge.metric.estimate(
            truth, predicted, row_weights, None if groups is None else groups[scored]
        ),
        baseline=Estimate(baseline if np.isfinite(baseline) else None, rows=len(rows)),
    )


def _constant(judge: Judge) -> np.ndarray:
    """The classes' shares, or the mean, or the median for absolute errors."""
    problem = judge.problem
    if problem.classes:
        shares = np.bincount(problem.y, problem.weights, problem.classes) / problem.weights.sum()
        return shares[-problem.shape.outputs :]
    return np.array(
        [
            np.median(problem.y)
            if problem.loss == "absolute"
            else np.average(problem.y, weights=problem.weights)
        ]
    )
