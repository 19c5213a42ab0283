"""Learn the order in which the `auto` recipe tries candidates.

    python benchmarks/portfolio.py record MANIFEST STORE   # fit every candidate on every table; resumable
    python benchmarks/portfolio.py learn STORE             # replay, and rewrite portfolio.json

`record` fits each candidate of candidates.json on 60% of a table, sized as for a short and a long budget,
and stores its predictions for the other rows and its cost. `learn` adds, one at a time, the candidate that
lowers the blend's cross-fitted loss most for its seconds, on the tables of about each size that still have
time. It also replays each table with an order learned from the other tables alone, and without each learner.
"""

import hashlib
import json
import pickle
import sys
import time
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import structs

from tabwright.learners import LEARNERS
from tabwright.learners.losses import losses_of
from tabwright.search.blending import Entry, Pool, local_quadratic, select
from tabwright.search.folds import Validation
from tabwright.search.intake import take_in
from tabwright.search.planner import Planner
from tabwright.search.posing import pose
from tabwright.search.problem import Task
from tabwright.search.recipes import auto
from tabwright.search.trials import Bag, Candidate, Trial
from tabwright.settings import Settings
from tabwright.workers.executors import LocalExecutor

CANDIDATES = json.loads(Path(__file__).with_name("candidates.json").read_text())
FIRST = 0  # the quick first model, with which every order begins
BUDGETS = SHORT, LONG = 10, 120  # core-seconds
SIZES = (1000, 5000, 25_000, 1_000_000)  # training rows
AT_SCALE = ("boosting", "mlp", "random_boosting")
CORES = 2
MOST_ROWS = 40_000
LENGTH = 20


def as_candidate(entry):
    return Candidate(entry["learner"], {name: value for name, value in entry.items() if name != "learner"})


def stored_name(entry, budget):
    return f"{entry['learner']}-{hashlib.sha1(as_candidate(entry).key).hexdigest()[:10]}-{budget}.pickle"


def judge_of(path, table, seed):
    frame = pd.read_parquet(path)
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=0)
    settings = Settings(task=table["task"], random_state=seed)
    judge = pose(take_in(frame, table["target"], settings), settings, np.inf)
    divider = judge.problem.validation.divider
    validation = Validation(divider, (divider.deal(5, seed) < 2).astype(int), (1,), "40% held out", seed)
    return replace(judge, problem=replace(judge.problem, validation=validation))


def tried(candidate, judge, budget):
    """One fold of the candidate, costed by processor time as all that the recipe would run."""
    problem, learner = judge.problem, LEARNERS[candidate.learner]
    _, folds = auto.folds(problem.shape, budget)
    planner = Planner(problem.shape, folds, CORES, budget / CORES, None, np.inf)
    attempt = planner.attempt(candidate != as_candidate(CANDIDATES[FIRST]), candidate, budget / CORES)
    if attempt is None:
        return Trial(0, candidate, "skipped")
    if learner.warm_up > 1:  # compile before the clock starts
        Task(learner.fit, attempt.candidate, 0, 0, np.inf)(problem)
    started = time.process_time()
    attempt.results[0] = Task(learner.fit, attempt.candidate, 0, attempt.seconds, np.inf)(problem)
    seconds, trial = time.process_time() - started, judge.trial(attempt, 0)
    fits = folds + (learner.refit or folds == 1)
    return structs.replace(trial, seconds=fits * seconds, bag=trial.bag and Bag((), trial.bag.outputs))


def record_table(path, table, store):
    for seed in range(2 if table["rows"] < 2200 else 1):
        folder = store / f"{table['name']}.{seed}"
        folder.mkdir(parents=True, exist_ok=True)
        judge = judge_of(path, table, seed)
        (folder / "judge.pickle").write_bytes(pickle.dumps(judge))
        for budget in BUDGETS:
            for entry in CANDIDATES:
                if not (file := folder / stored_name(entry, budget)).exists():
                    file.write_bytes(pickle.dumps(tried(as_candidate(entry), judge, budget)))
    return table["name"]


def record(manifest, store):
    import portfolio  # by name, so that workers can unpickle its function

    with closing(LocalExecutor(CORES)) as executor:
        executor.share(store)
        futures = [
            executor.submit(
                partial(portfolio.record_table, manifest.with_name(f"{table['name']}.parquet"), table)
            )
            for table in pd.read_csv(manifest).sort_values("rows", ascending=False).to_dict("records")
        ]
        print("Recorded", *(future.result() for future in futures))


def read_case(folder, budget):
    trials = [pickle.loads((folder / stored_name(entry, budget)).read_bytes()) for entry in CANDIDATES]
    return pickle.loads((folder / "judge.pickle").read_bytes()), trials


class Case:
    """One split of one table, with its stored trials."""

    def __init__(self, table, judge, trials):
        self.table, self.rows, self.trials = table, judge.problem.shape.rows, trials
        pool = Pool(judge, [Entry(trial, trial.bag.outputs, refit=False) for trial in trials if trial.bag])
        self._fitted, self._loss = np.array([bool(trial.bag) for trial in trials]), judge.problem.loss
        self._crossings = [(local_quadratic(pool, a), pool.evidence[:, b]) for a, b in judge.crossings]
        self.gains = cache(self._gains)

    def loss(self, chosen):
        """The log of log loss or RMSE, for the cross-fitted blend of these trials."""
        return self._losses(np.isin(range(len(self.trials)), list(chosen))[None])[0]

    def seconds(self, chosen):
        learners = {self.trials[index].candidate.learner for index in chosen if self._fitted[index]}
        warming = CORES * sum(LEARNERS[learner].warm_up for learner in learners)
        return warming + sum(self.trials[index].seconds for index in chosen)

    def within(self, order, budget):
        return [index for at, index in enumerate(order) if not at or self.seconds(order[: at + 1]) <= budget]

    def _gains(self, chosen):
        """What each trial would add to these, and its seconds."""
        each = range(len(self.trials))
        losses = self._losses(np.isin(each, list(chosen)) | np.eye(len(each), dtype=bool))
        gains = np.clip(losses[FIRST] - losses, -0.01, 0.05)  # so that no one table decides
        return gains, np.array([self.seconds(chosen | {index}) for index in each]) - self.seconds(chosen)

    def _losses(self, masks):
        total = sum(
            losses_of(self._loss, select(gram, masks[:, self._fitted]).astype("f4") @ evidence).sum(axis=1)
            for gram, evidence in self._crossings
        )
        return np.log(total) / (2 if self._loss == "squared" else 1)


def learn_order(cases, rows, budget, length=LENGTH):
    likeness = {case: np.exp(-2 * np.log10(case.rows / min(rows, SIZES[-2])) ** 2) for case in cases}
    splits = pd.Series(case.table for case in cases).value_counts()
    cases, order = [case for case in cases if likeness[case] > 0.1], [FIRST]
    # Beyond the recorded sizes there is time for only a few candidates, so a large one of each comes first.
    for learner in AT_SCALE * (rows > MOST_ROWS):
        own = [i for i, c in enumerate(CANDIDATES) if c["learner"] == learner and c.get("leaves", 64) >= 64]
        order.append(max(own, key=lambda i: sum(case.gains(frozenset([FIRST]))[0][i] for case in cases)))
    while len(order) < length:
        chosen = frozenset(order)
        # A table whose time is up still counts a little: some machines are faster.
        weights = [likeness[c] / splits[c.table] / (1 + (c.seconds(chosen) / budget) ** 4) for c in cases]
        gains, seconds = np.average([case.gains(chosen) for case in cases], axis=0, weights=weights)
        promise = np.where(gains > 0, gains / (seconds + 0.05 * budget), gains - 1e-9)
        order.append(int(max(set(range(len(CANDIDATES))) - chosen, key=promise.__getitem__)))
    return order


def report(cases, orders, budget):
    """Changes in loss, as geometric means over the tables, from the orders as learned."""
    changes = []
    for case in cases:
        rows = min(SIZES, key=lambda rows: abs(np.log(rows / case.rows)))
        order, others = orders[rows], [other for other in cases if other.table != case.table]
        replays = {"the table left out": learn_order(others, rows, budget)}
        for learner in auto.SPACE.families:
            replays[f"no {learner}"] = [i for i in order if i == FIRST or CANDIDATES[i]["learner"] != learner]
        learned = case.loss(case.within(order, budget))
        change = {name: case.loss(case.within(other, budget)) - learned for name, other in replays.items()}
        changes.append({"table": case.table, **change})
    means = np.expm1(pd.DataFrame(changes).groupby("table").mean().mean())
    print(f"At {budget} core-seconds:", means.map("{:+.2%}".format).to_string(), sep="\n", flush=True)


def learn(store):
    learned = []
    for budget in BUDGETS:
        cases = [Case(folder.stem, *read_case(folder, budget)) for folder in sorted(store.iterdir())]
        orders = {rows: learn_order(cases, rows, budget) for rows in SIZES}
        learned += [{"core_seconds": budget, "rows": rows, "order": order} for rows, order in orders.items()]
        report(cases, orders, budget)
    sections = {"orders": learned, "candidates": CANDIDATES}
    lines = {name: ",\n".join(f"  {json.dumps(item)}" for item in items) for name, items in sections.items()}
    text = ",\n".join(f' "{name}": [\n{items}\n ]' for name, items in lines.items())
    Path(auto.__file__).with_name("portfolio.json").write_text(f"{{\n{text}\n}}\n")


if __name__ == "__main__":
    {"record": record, "learn": learn}[sys.argv[1]](*map(Path, sys.argv[2:]))
