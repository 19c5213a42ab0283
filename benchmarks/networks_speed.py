"""Time the `networks` recipe against Keras-Tuner, on the same rows, space, trials and epochs.

    python benchmarks/networks_speed.py TABLE TARGET [--seed 0] [--peer PYTHON] [--searches 10]

Each side is a fresh process, timed from start to exit. PYTHON is that of the environment which
networks_peer.py describes. If the peer runs fewer than 100 trials, the time of its search is scaled to 100.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tabwright
from tabwright.data import read_table
from tabwright.search.intake import take_in
from tabwright.search.posing import pose
from tabwright.settings import Settings

TRIALS = 100
OURS = """import json, sys, tabwright
run = tabwright.fit(*sys.argv[1:3], recipe="networks", random_state=int(sys.argv[3]), cores=int(sys.argv[4]))
with open(sys.argv[5], "w") as file:
    json.dump({"method": "Tabwright", "trials": len(run.leaderboard), "accuracy": run.score}, file)
"""


def timed(command, folder):
    """What the command wrote to the file that it is given last, and its wall and processor seconds."""
    result, before, started = Path(folder, "result.json"), os.times(), time.perf_counter()
    subprocess.run([*map(str, command), result], check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - started, os.times()
    processor = after.children_user + after.children_system - before.children_user - before.children_system
    return json.loads(result.read_text()), wall, processor


def split(table, target, seed):
    """The rows that the recipe trains, validates and tests on, and their encoding."""
    settings = Settings(recipe="networks", random_state=seed)
    intake = take_in(table, target, settings)
    problem = pose(intake, settings, np.inf).problem
    train, valid = (intake.training.take(rows) for rows in problem.validation.fold(0))
    return {"train": train, "valid": valid, "test": intake.test}, problem.batch.encoding


def accuracies(table, target, seed, searches):
    """Of searches that share their rows and differ in seed."""
    whole = read_table(table)
    train, valid, test = (whole.take(part.positions) for part in split(table, target, seed)[0].values())
    for search in range(searches):
        run = tabwright.fit(
            train, target, recipe="networks", validation=valid, test_share=0, random_state=search
        )
        yield tabwright.evaluate(run.model, test, "accuracy").score.iloc[0]


def write_parts(table, target, seed, path):
    parts, encoding = split(table, target, seed)
    x = {name: encoding(part.rows).straight for name, part in parts.items()}
    centre, spread = x["train"].mean(axis=0), x["train"].std(axis=0) + 1e-9
    inputs = {f"{name}_x": (values - centre) / spread for name, values in x.items()}
    np.savez(path, **inputs, **{f"{name}_y": part.truth.astype(np.float32) for name, part in parts.items()})


def show(result, wall, processor):
    print(
        f"{result['method']}: {wall:.1f} s, {processor:.1f} processor seconds, for {TRIALS} trials; "
        f"{result['trials']} were run, and the best scores {result['accuracy']:.4f} on untouched rows"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table")
    parser.add_argument("target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cores", type=int, default=2, help="Tabwright's")
    parser.add_argument("--peer")
    parser.add_argument("--peer-trials", type=int, default=TRIALS)
    parser.add_argument("--searches", type=int, default=0, help="more of ours on the same rows, for accuracy")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ours = timed([sys.executable, "-c", OURS, given.table, given.target, given.seed, given.cores], folder)
        show(*ours)
        if given.peer:
            parts, script = Path(folder, "parts.npz"), Path(__file__).with_name("networks_peer.py")
            write_parts(given.table, given.target, given.seed, parts)
            peer, wall, processor = timed([given.peer, script, parts, given.peer_trials, given.seed], folder)
            more = TRIALS / peer["trials"] - 1
            wall, processor = wall + more * peer["wall"], processor + more * peer["processor"]
            show(peer, wall, processor)
            print(f"Ratio: {wall / ours[1]:.0f} by the clock, {processor / ours[2]:.0f} in processor time")
    if found := sorted(accuracies(given.table, given.target, given.seed, given.searches)):
        print(f"Other seeds on the same rows: mean {np.mean(found):.4f}, of {np.round(found, 4)}")


if __name__ == "__main__":
    main()
