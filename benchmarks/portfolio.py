"""Learn the order in which the `auto` recipe tries candidates.

    python benchmarks/portfolio.py record MANIFEST STORE   # fit every candidate on every table; resumable
    python benchmarks/portfolio.py learn STORE             # replay, and rewrite portfolio.json

`record` fits each candidate of candidates.json on 60% of a table, sized as for a budget of 60 s, and
stores its predictions for the other rows and its cost. `learn` adds, one at a time, the candidate that
lowers the blend's cross-fitted loss most for its seconds, on average over the tables of each size. It also
replays each table with an opening learned from the other tables alone.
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

from tabwright.intake import take_in
from tabwright.learners import LEARNERS
from tabwright.posing import pose
from tabwright.search.blending import Pool, greedy
from tabwright.search.executors import LocalExecutor
from tabwright.search.folds import Validation
from tabwright.search.judge import Judge
from tabwright.search.planner import Planner
from tabwright.search.problem import Task
from tabwright.search.recipes import auto
from tabwright.search.trials import Bag, Candidate, Trial
from tabwright.settings import Settings

CANDIDATES = json.loads(Path(__file__).with_name("candidates.json").read_text())
FIRST = 0  # the quick first model, with which every order begins
CORE_SECONDS = 120
MOST_ROWS = 40_000
LENGTH = 12  # after which the rest follow as listed
OPENING = 5  # candidates, for the check with each table left out


def as_candidate(entry):
    return Candidate(entry["learner"], {name: value for name, value in entry.items() if name != "learner"})


def stored_name(entry):
    return f"{entry['learner']}-{hashlib.sha1(as_candidate(entry).key).hexdigest()[:10]}.pickle"


def case_of(path, table, seed):
    frame = pd.read_parquet(path)
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=0)
    settings = Settings(task=table["task"], random_state=seed)
    judge = pose(take_in(frame, table["target"], settings), settings, np.inf)
    divider = judge.problem.validation.divider
    validation = Validation(divider, (divider.deal(5, seed) < 2).astype(int), (1,), "40% held out", seed)
    return Judge(replace(judge.problem, validation=validation), judge.metric, judge.readout, judge.all_truth)


def tried(candidate, judge):
    """One fold of the candidate, costed as five by processor time."""
    problem, learner = judge.problem, LEARNERS[candidate.learner]
    attempt = Planner(problem.shape, 5, 2, CORE_SECONDS / 2, None).attempt(1, candidate, CORE_SECONDS / 2)
    if attempt is None:
        return Trial(0, candidate, "skipped")
    if learner.warm_up > 1:  # compile before the clock starts
        Task(learner.fit, attempt.candidate, 0, 0, np.inf)(problem)
    started = time.process_time()
    attempt.results[0] = Task(learner.fit, attempt.candidate, 0, 3 * attempt.seconds, np.inf)(problem)
    seconds, trial = time.process_time() - started, judge.trial(attempt, 0)
    return structs.replace(trial, seconds=5 * seconds, bag=trial.bag and Bag((), trial.bag.outputs))


def record_table(path, table, store):
    for seed in range(2 if table["rows"] < 2200 else 1):
        folder = store / f"{table['name']}.{seed}"
        folder.mkdir(parents=True, exist_ok=True)
        judge = case_of(path, table, seed)
        (folder / "judge.pickle").write_bytes(pickle.dumps(judge))
        for entry in CANDIDATES:
            if not (file := folder / stored_name(entry)).exists():
                file.write_bytes(pickle.dumps(tried(as_candidate(entry), judge)))
    return table["name"]


def record(manifest, store):
    import portfolio  # by name, so that workers can unpickle its function

    with closing(LocalExecutor(2)) as executor:
        executor.share(store)
        futures = [
            executor.submit(
                partial(portfolio.record_table, manifest.with_name(f"{table['name']}.parquet"), table)
            )
            for table in pd.read_csv(manifest).sort_values("rows").to_dict("records")
        ]
        print("Recorded", *(future.result() for future in futures))


class Case:
    def __init__(self, folder):
        self.table = folder.name.rsplit(".", 1)[0]
        self.judge = pickle.loads((folder / "judge.pickle").read_bytes())
        self.trials = [pickle.loads((folder / stored_name(entry)).read_bytes()) for entry in CANDIDATES]
        self.size = auto.size_class(self.judge.problem.shape)
        self.loss = cache(self._loss)

    def _loss(self, chosen):
        """The log of the benchmark's loss, for the cross-fitted blend of these candidates."""
        pool = Pool.of(self.judge, [self.trials[index] for index in chosen], refit_all=False)
        outputs = np.zeros_like(pool.entries[0].outputs)
        for learn, own in self.judge.crossings:
            outputs[own] = pool.mix(greedy(pool, learn))[own]
        score = self.judge.score(outputs)
        return np.log(1.002 - score if self.judge.metric.higher_is_better else score)


def learn_order(cases, size, length):
    order = [FIRST]
    if size == "large":  # there the first model sees only a sample, so a whole booster must follow
        boosters = [i for i, entry in enumerate(CANDIDATES) if entry["learner"] == "boosting" and i != FIRST]
        order.append(min(boosters, key=lambda index: sum(case.loss(frozenset([index])) for case in cases)))
    while len(order) < length:
        chosen = frozenset(order)

        def promise(index, chosen=chosen):
            # Clipped, so that no one table decides.
            gains = [np.clip(case.loss(chosen) - case.loss(chosen | {index}), -0.02, 0.08) for case in cases]
            return np.mean(gains) / (3 + np.mean([case.trials[index].seconds for case in cases]))

        order.append(max(set(range(len(CANDIDATES))) - chosen, key=promise))
    return order


def learn(store):
    cases = [Case(folder) for folder in sorted(store.iterdir())]
    orders = {}
    for size in ("small", "medium", "large"):
        # The tables of medium size are too few to learn from alone.
        alike = [case for case in cases if case.size in (size, "large" if size == "medium" else size)]
        order = learn_order(alike, size, LENGTH)
        orders[size] = order + [index for index in range(len(CANDIDATES)) if index not in order]
        optimism = []
        for case in alike:
            blind = learn_order([other for other in alike if other.table != case.table], size, OPENING)
            optimism.append(case.loss(frozenset(blind)) - case.loss(frozenset(order[:OPENING])))
        print(f"{size}: loss of the opening when the table is left out, {np.expm1(np.mean(optimism)):+.2%}")
    lines = {
        size: ",\n".join(f"  {json.dumps(CANDIDATES[i])}" for i in order) for size, order in orders.items()
    }
    text = ",\n".join(f' "{size}": [\n{entries}\n ]' for size, entries in lines.items())
    Path(auto.__file__).with_name("portfolio.json").write_text(f"{{\n{text}\n}}\n")


if __name__ == "__main__":
    {"record": record, "learn": learn}[sys.argv[1]](*map(Path, sys.argv[2:]))
