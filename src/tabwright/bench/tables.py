"""The report's tables that compare frameworks under one constraint."""

import itertools

import numpy as np
import pandas as pd

from tabwright.bench import stats
from tabwright.bench.jobs import STOPPING_SUFFIXES
from tabwright.bench.scoreboard import MEASURES, Scoreboard, budget_seconds, loss


def ranks(board: Scoreboard) -> pd.DataFrame:
    rows = [
        (constraint, framework, rank)
        for constraint in board.constraints
        for framework, rank in stats.mean_ranks(board.shared(constraint)).items()
    ]
    return pd.DataFrame(rows, columns=["constraint", "framework", "mean_rank"])


def friedman(board: Scoreboard) -> pd.DataFrame:
    tests = pd.DataFrame([stats.rank_test(board.shared(constraint)) for constraint in board.constraints])
    return (
        tests.rename(columns={"methods": "frameworks"})
        .set_axis(board.constraints)
        .reset_index(names="constraint")
    )


def scores(board: Scoreboard) -> pd.DataFrame:
    shown = ["constraint", "framework", "task", "metric", "score", "loss", "scaled", "failures"]
    return board.scores[shown].replace([-np.inf, np.inf], np.nan)


def pairs(board: Scoreboard) -> pd.DataFrame:
    """Wins count failures as imputed. The ratio of losses is over the tasks that both `finished`."""
    rows = []
    for constraint in board.constraints:
        score = board.table(constraint)
        losses = board.table(constraint, "loss").where(board.table(constraint, "failures") == 0)
        for ours, theirs in itertools.permutations(score.columns, 2):
            both = losses[[ours, theirs]].dropna()
            ratio = stats.loss_ratio(both[ours], both[theirs])
            rows.append(
                (constraint, ours, theirs, *stats.tally(score[ours], score[theirs]), len(both), ratio)
            )
    return pd.DataFrame(
        rows, columns=["constraint", "framework", "other", *stats.Tally._fields, "finished", "loss_ratio"]
    )


def regret(board: Scoreboard) -> pd.DataFrame:
    """For each task run both ways: the scaled score that early stopping cost, and the time it saved."""
    keys, scores = ["constraint", "framework", "task"], board.scores
    sides = []
    for stopping, sign in ((True, 1), (False, -1)):
        suffix = STOPPING_SUFFIXES[stopping]
        switched = scores[scores["framework"].str.endswith(suffix)]
        both = switched.assign(framework=switched["framework"].str.removesuffix(suffix)).merge(
            scores, on=keys, suffixes=("", "_default")
        )
        seconds_saved = sign * (both["training_duration_default"] - both["training_duration"])
        sides.append(
            both[keys].assign(
                rows=both["task"].map(board.tasks["rows"]),
                regret=sign * (both["scaled_default"] - both["scaled"]),
                budget_saved=seconds_saved / both["constraint"].map(budget_seconds).astype(float),
            )
        )
    return pd.concat(sides, ignore_index=True)


def prediction_column(board: Scoreboard) -> str:
    """The time for 10,000 rows; AMLB's results have only the time for the test rows."""
    timed = board.jobs.groupby("framework")[["predict_10000_s", "predict_duration"]].count() > 0
    complete = timed["predict_10000_s"].any() and timed["predict_10000_s"][timed["predict_duration"]].all()
    return "predict_10000_s" if complete else "predict_duration"


def costs(board: Scoreboard) -> pd.DataFrame:
    """Medians over the shared tasks, overruns over all jobs, and who is on each Pareto front."""
    return pd.concat([_costs(board, constraint) for constraint in board.constraints], ignore_index=True)


def _costs(board: Scoreboard, constraint: str) -> pd.DataFrame:
    shared = board.shared(constraint)
    medians = pd.DataFrame(
        {name: board.table(constraint, name).loc[shared.index].median() for name in ["scaled", *MEASURES]}
    )
    table = medians[["scaled", "predict_1_s", "model_mb", "peak_memory_mb"]].assign(
        training_s=medians["training_duration"], predict_s=medians[prediction_column(board)]
    )
    jobs = board.jobs[board.jobs["constraint"] == constraint]
    table = table.join(_overruns(jobs)).assign(optimism=_optimism(jobs))
    fronts = {
        "front_training": ["training_s"],
        "front_predict": ["predict_s"],
        "front_both": ["training_s", "predict_s"],
    }
    for name, times in fronts.items():
        table[name] = stats.pareto_front(table[times].assign(score=-table["scaled"]))
    table = table.loc[stats.mean_ranks(shared).index].reset_index(names="framework")
    table.insert(0, "constraint", constraint)
    return table


def _overruns(jobs: pd.DataFrame) -> pd.DataFrame:
    """A job killed during its fit counts with the whole time of its process."""
    killed = jobs["info"].str.startswith("Timeout", na=False)
    used = jobs["training_duration"].fillna(jobs["duration"].where(killed)) / jobs["seconds"]
    shares = pd.DataFrame(
        {"overrun_share": (used > 1).where(used.notna()).astype(float), "longest_share": used}
    )
    return shares.groupby(jobs["framework"]).agg({"overrun_share": "mean", "longest_share": "max"})


def _optimism(jobs: pd.DataFrame) -> pd.Series:
    """By how much the loss on test rows exceeds the loss that the framework reported for its own model."""
    estimated = jobs["estimate"].where(jobs["metric"].str.startswith("neg_", na=False), 1 - jobs["estimate"])
    measured = loss(jobs["result"], jobs["metric"])
    return measured.groupby(jobs["framework"]).agg(stats.loss_ratio, estimated) - 1


def failures(board: Scoreboard) -> pd.DataFrame:
    failed = board.jobs[board.jobs["failed"]]
    causes = failed["info"].fillna("Unknown").astype(str).str.slice(0, 120)
    grouped = causes.groupby([failed["framework"], failed["constraint"]])
    return grouped.agg(failures="size", commonest_cause=lambda causes: causes.mode().iloc[0]).reset_index()
