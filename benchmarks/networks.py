"""Repeat the experiments of the paper behind the `networks` recipe, and then over ten seeds.

    python benchmarks/networks.py MANIFEST [--cores 2] [--minutes 30]

MANIFEST lists the paper's tables, as for `tabwright bench run`. Each search is added to networks.csv as it
ends, and is not run again. A core keeps one process, so what one search compiled serves the next.
docs/networks-results.md is rewritten from whatever that file holds.
"""

import argparse
import multiprocessing
import os
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from networks_tables import KEY, WIDE, page
from threadpoolctl import threadpool_limits

from tabwright.bench.suites import find_tasks
from tabwright.data import write_table
from tabwright.runs.engine import Engine
from tabwright.search.events import Observer
from tabwright.search.folds import Divider
from tabwright.search.intake import take_in
from tabwright.settings import Settings
from tabwright.workers.executors import ONE_THREAD
from tabwright.workers.inline import InlineExecutor

RESULTS = Path(__file__).with_name("networks.csv")
PAGE = Path(__file__).parents[1] / "docs" / "networks-results.md"
SEEDS, FEWER_SEEDS = 10, {"surgical": 5}
ACTIVATIONS = {"hermite": None, "plain": ("relu", "tanh")}


class Search(NamedTuple):
    table: str
    split: str
    space: str
    strategy: str
    seed: int


def plan(tables):
    yield Search(WIDE, "60/40", "hermite", "bayesian", 0)
    yield from (Search(table, "60/40", space, "bayesian", 0) for space in ACTIVATIONS for table in tables)
    for seed in range(SEEDS):
        for table in (table for table in tables if seed < FEWER_SEEDS.get(table, SEEDS)):
            for space, strategy in (("hermite", "bayesian"), ("plain", "bayesian"), ("hermite", "random")):
                yield Search(table, "60/20/20", space, strategy, seed)


def turn(search):
    """The paper's first experiment, then one seed after another. The large table lags behind."""
    if (search.split, search.space) == ("60/40", "hermite"):
        return -1
    return 2 * search.seed + 2 if search.table in FEWER_SEEDS else search.seed


class Collector(Observer):
    """Keeps the trials with their networks, which the record of a run drops."""

    def __init__(self):
        self.trials = []

    def tried(self, trial):
        self.trials.append(trial)


@cache
def load(manifest, name):
    if name == WIDE:
        x = np.random.default_rng(0).normal(size=(35, 7465))
        return pd.DataFrame(x).add_prefix("x").assign(y=x[:, :20].sum(axis=1) > 0), "y", "binary"
    (task,) = find_tasks(manifest, [name])
    return task.load(), task.target, task.type


def record(job):
    """A row for the best network of a search; with the first seed, for the best three."""
    manifest, search = job
    frame, target, task = load(manifest, search.table)
    given = {"activations": ACTIVATIONS[search.space], "strategy": search.strategy, "task": task}
    if search.split == "60/40":
        held = Divider(pd.factorize(frame[target])[0]).deal(5, search.seed) < 2
        frame, given = frame[~held], given | {"validation": frame[held], "test_share": 0}
    settings, collector = Settings(recipe="networks", random_state=search.seed, **given), Collector()
    started = time.process_time()
    with threadpool_limits(1):
        engine = Engine(take_in(frame, target, settings), settings, time.time(), InlineExecutor())
        outcome = engine.run(None, [collector])
    seconds, test, model = time.process_time() - started, outcome.intake.test, outcome.run.model

    def untouched(trial):
        outputs = trial.bag.members[0](model.blend.encoding(test.rows))
        return np.mean(model.readout.decide(model.readout(outputs)) == test.truth)

    fitted = sorted((trial for trial in collector.trials if trial.bag), key=lambda trial: -trial.score)
    whole = {"failed": len(collector.trials) - len(fitted), "seconds": round(seconds, 1)}
    return [
        search._asdict()
        | {"rank": rank, "network": trial.candidate.describe(), "tuned": trial.score}
        | {"untouched": untouched(trial) if test else None}
        | whole
        for rank, trial in enumerate(fitted[: 1 if search.seed else 3], 1)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifest")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument(
        "--minutes", type=float, default=np.inf, help="stop after this long; 0 only writes the page"
    )
    given = parser.parse_args()
    end = time.time() + 60 * given.minutes
    rows = pd.read_csv(RESULTS).to_dict("records") if RESULTS.exists() else []
    planned = sorted(plan([task.name for task in find_tasks(given.manifest)]), key=turn)
    done = {tuple(row[name] for name in KEY) for row in rows}
    jobs = [(given.manifest, search) for search in planned if search not in done and given.minutes]
    os.environ.update(ONE_THREAD)
    try:
        with multiprocessing.get_context("spawn").Pool(given.cores if jobs else 1) as pool:
            for found in pool.imap_unordered(record, jobs):
                rows += found
                write_table(pd.DataFrame(rows).round(5), RESULTS)
                print(*(found[0][name] for name in (*KEY, "seconds")), flush=True)
                if time.time() > end:
                    break
    finally:
        if rows:
            PAGE.write_text(page(pd.read_csv(RESULTS), len(planned)))


if __name__ == "__main__":
    main()
