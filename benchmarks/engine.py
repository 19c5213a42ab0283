"""Measure the engine's promises. Nothing else may run on the machine meanwhile.

python benchmarks/engine.py clock MANIFEST SECONDS [TABLE...]  # overruns, failures, busy share, intervals
python benchmarks/engine.py trees          # the frozen forest beside LightGBM's own predict
python benchmarks/engine.py large ROWS COLUMNS SECONDS [CLASSES]  # beside LightGBM given the same time
python benchmarks/engine.py latency TABLE TARGET SECONDS LIMIT...  # what max_latency keeps, and costs
"""

import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import best_seconds, generated, peak_memory

import tabwright
from tabwright.bench.tasks import holdout_split


def clock(manifest, seconds, *names):
    rows = []
    for table in pd.read_csv(manifest).itertuples():
        if names and table.name not in names:
            continue
        frame = pd.read_parquet(Path(manifest).with_name(f"{table.name}.parquet"))
        train, test = holdout_split(frame, table.target, table.task)
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            run = tabwright.fit(
                train, table.target, task=table.task, time_budget=float(seconds), out=folder, report=False
            )
            took = time.perf_counter() - started
        row = {
            "table": table.name,
            "seconds": took,
            "busy": run.record.busy_share,
            "trials": len(run.leaderboard),
        }
        row |= {"failed": (run.leaderboard.status == "failed").sum(), "estimate": run.score}
        row["test"] = tabwright.evaluate(run.model, test, run.model.card.metric).score.iloc[0]
        if table.task == "regression":
            row["coverage"] = test[table.target].between(*run.model.predict_interval(test, 0.9).T).mean()
        rows.append(row)
        print(*(f"{value:.5g}" if isinstance(value, float) else value for value in row.values()), flush=True)
    print(pd.DataFrame(rows).describe().loc[["min", "mean", "max"]].drop(columns=["estimate", "test"]))


def trees():
    """1,000 trees, 10,000 rows, one core. Our time includes binning the rows."""
    import lightgbm

    from tabwright.features.bins import Binner
    from tabwright.learners import boosting

    frame = generated(30_000, 20)
    x = np.asfortranarray(frame.drop(columns="y").mask(frame.abs() > 2.2))
    binner, new = Binner.fit(x), np.asfortranarray(x[:10_000])
    for leaves in (8, 31, 100):
        settings = {"objective": "binary", "num_leaves": leaves, "learning_rate": 0.03, "verbose": -1}
        booster = lightgbm.train(settings, lightgbm.Dataset(boosting.MISSING[binner(x)], frame.y), 1000)
        forest, floats = boosting.freeze(booster), np.ascontiguousarray(boosting.MISSING[binner(new)])
        theirs = best_seconds(
            lambda booster=booster, floats=floats: booster.predict(floats, num_threads=1), 3
        )
        ours = best_seconds(lambda forest=forest: forest(binner(new)))
        print(f"{leaves} leaves: LightGBM {theirs:.3f} s, ours {ours:.4f} s, {theirs / ours:.0f} times")


def latency(path, target, seconds, *limits):
    frame = pd.read_parquet(path)
    train, test = holdout_split(frame, target, "regression")
    batch = test.sample(10_000, replace=True, random_state=0)
    for limit in (None, *map(float, limits)):
        run = tabwright.fit(train, target, time_budget=float(seconds), max_latency=limit)
        measured = np.median([best_seconds(partial(run.model.predict, batch), 1) for _ in range(9)]) / len(
            batch
        )
        score = tabwright.evaluate(run.model, test, run.model.card.metric).score.iloc[0]
        print(f"limit {limit}: {measured:.2g} s a row, {run.record.metric} {score:.5g}", flush=True)


def large(rows, columns, seconds, classes=2):
    rows, columns, seconds, classes = int(rows), int(columns), float(seconds), int(classes)
    train, test = (
        generated(rows, columns, classes),
        generated(min(100_000, 10**7 // columns), columns, classes, seed=1),
    )
    run, peak = peak_memory(
        lambda: tabwright.fit(train, "y", task="classification", time_budget=seconds, metric="log_loss")
    )
    test = test[test.y.isin(run.model.classes_)]
    print(run.leaderboard.head(12).to_string(), run, run.record.validation, sep="\n")
    print(f"peak {peak / 1e9:.2f} GB, for a table of {rows * columns * 4 / 1e9:.2f} GB")
    print(f"log loss {tabwright.evaluate(run.model, test, 'log_loss').score.iloc[0]:.4f}", flush=True)
    if rows >= 100_000:
        print(f"LightGBM's defaults, boosting for as long: {boosted_for(seconds, train, test):.4f}")


def boosted_for(seconds, train, test):
    """The best log loss that it reaches on the test rows at any round, which flatters it."""
    import lightgbm

    end, losses = time.perf_counter() + seconds, []
    data = lightgbm.Dataset(train.drop(columns="y"), train.y)
    booster = lightgbm.Booster({"objective": "binary", "verbose": -1}, data)
    booster.add_valid(data.create_valid(test.drop(columns="y"), test.y), "test")
    while time.perf_counter() < end:
        for _ in range(20):
            booster.update()
        losses.append(booster.eval_valid()[0][2])
    return min(losses)


if __name__ == "__main__":
    warnings.simplefilter("ignore", tabwright.TabwrightWarning)
    {"clock": clock, "trees": trees, "latency": latency, "large": large}[sys.argv[1]](*sys.argv[2:])
