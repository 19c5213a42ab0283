"""Would networks with Hermite layers help the blend of `auto`?

    python benchmarks/networks_blend.py STORE

STORE is what `portfolio.py record` wrote. To the blend of all its candidates this adds three such networks,
or else the same three with ReLU in place of the polynomial, and prints the change in cross-fitted loss.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from portfolio import LONG, Case, read_case, tried
from scipy.stats import wilcoxon

from tabwright.search.trials import Candidate

STRUCTURES = (("*", "relu", "relu"), ("relu", "*", "tanh"), ("tanh", "*", "*"))


def network(structure, starred):
    options = {"layers": len(structure), "rate": 0.001}
    for layer, activation in enumerate(structure, 1):
        options |= {f"units{layer}": 30, f"activation{layer}": activation.replace("*", starred)}
    return Candidate("network", options)


def changes(folder):
    judge, trials = read_case(folder, LONG)
    found = {"table": folder.stem}
    for starred in ("hermite2", "relu"):
        added = [tried(network(structure, starred), judge, LONG) for structure in STRUCTURES]
        case = Case(folder.stem, judge, trials + added)
        found[starred] = case.loss(range(len(trials + added))) - case.loss(range(len(trials)))
    return found


if __name__ == "__main__":
    tables = pd.DataFrame(map(changes, sorted(Path(sys.argv[1]).iterdir()))).groupby("table").mean()
    print(np.expm1(tables).map("{:+.2%}".format).to_string())
    for name, change in tables.items():
        mean, p = np.expm1(change.mean()), wilcoxon(change).pvalue
        print(f"{name}: {mean:+.2%} on {len(change)} tables, p = {p:.2f}")
