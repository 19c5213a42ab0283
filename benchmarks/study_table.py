"""Print the two tables of docs/classic.md from a study's folder: python benchmarks/study_table.py DIR"""

import sys
from pathlib import Path

import pandas as pd

# Macro-F1, wherever the paper's text gives it.
PAPER = {
    "default_tree": {"mean": 0.851},
    "default_knn": {"digits": 0.979, "mean": 0.926},
    "default_logistic": {"breast_cancer": 0.971, "wine": 0.983, "synthetic_mixed": 0.690, "mean": 0.904},
    "default_forest": {"synthetic_mixed": 0.808, "mean": 0.929},
    "classic_best": {
        "breast_cancer": 0.968,
        "wine": 0.989,
        "digits": 0.979,
        "synthetic_mixed": 0.819,
        "mean": 0.939,
    },
    "classic_vote": {"breast_cancer": 0.968, "digits": 0.982, "synthetic_mixed": 0.827, "mean": 0.939},
}
PAPER_COMPARISONS = {
    ("classic_best", "best_default"): "-0.001; 7, 4, 9; not significant",
    ("classic_best", "average_default"): "+0.036; p < 0.001",
}


def print_rows(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def beside_paper(method, task, ours):
    theirs = PAPER.get(method, {}).get(task)
    return f"{ours:.3f}" + (f" ({theirs:.3f})" if theirs else "")


def comparison(row):
    p = "< 0.001" if row.p_value < 0.001 else f"{row.p_value:.3f}"
    ours = [f"{row.difference:+.4f}", f"{row.wins}, {row.ties}, {row.losses}", p]
    return [
        f"`{row.method}`",
        row.against.replace("_", " "),
        *ours,
        PAPER_COMPARISONS.get((row.method, row.against), ""),
    ]


def main(folder):
    means = pd.read_csv(folder / "scores.csv").pivot_table("f1_macro", "method", "task", sort=False)
    means["mean"] = means.mean(axis=1)
    rows = [
        [f"`{method}`", *(beside_paper(method, *cell) for cell in row.items())]
        for method, row in means.iterrows()
    ]
    print_rows(["Method", *means], rows)
    comparisons = pd.read_csv(folder / "comparisons.csv").query("against != 'classic_best'")
    headings = ["Method", "Against", "Mean difference", "Wins, ties, losses", "p", "Paper"]
    print_rows(headings, map(comparison, comparisons.itertuples()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
