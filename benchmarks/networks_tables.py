"""The page of results that networks.py writes: its searches beside the paper's, and paired tests."""

import pandas as pd
from scipy import stats

from tabwright.bench.stats import tally

KEY = ["table", "split", "space", "strategy", "seed"]
WIDE = "generated_35x7465"

# Accuracies and minutes from the paper's tables 5 to 11.
PAPER_BEST_THREE = {
    "pima": ("0.7166, 0.7003, 0.6938", 41),
    "surgical": ("0.7982, 0.7948, 0.7931", 237),
    "anemia": ("0.9735, 0.9647, 0.9612", 48),
    "heart": ("0.8264, 0.8264, 0.7685", 30),
    "room_occupancy": ("0.9762, 0.9762, 0.9762", 52),
    "blood_transfusion": ("0.7492, 0.7425, 0.7224", 36),
    "banknote": ("0.9981, 0.9963, 0.9945", 56),
    "ionosphere": ("0.9426, 0.9143, 0.8929", 35),
    "phishing_website": ("0.4370, 0.4344, 0.4233", 50),
    WIDE: (None, 35),
}
PAPER_WITH_AND_WITHOUT = {
    "pima": (0.7361, 0.7427),
    "anemia": (0.9665, 0.9595),
    "room_occupancy": (0.9675, 0.9525),
    "banknote": (0.9982, 0.9944),
    "ionosphere": (0.9214, 0.9071),
}
PAPER_UNTOUCHED = {
    "pima": ("0.6958, 0.6818, 0.6628", 0.7272, 0.6963),
    "anemia": ("0.9528, 0.9484, 0.9390", 0.9613, 0.9417),
}

PAGE = """# Results of the network search

`benchmarks/networks.py` writes this page from `benchmarks/networks.csv`, which holds {done} of the {planned}
planned searches. In them, {failed} of {trials:,} trials failed. [Networks](networks.md) has the method and
the conclusions.

## First experiment: the best three networks

**These accuracies come from the 40% of rows that the search tuned on. They are too high, and only for
comparing with the paper's.** The generated table is for timing only. Seconds are processor time, without
start-up.

{first}

## Second experiment: with and without Hermite layers

**Also scored on the rows that were tuned on**, and with one seed.

{second}

## Third experiment: untouched rows

The split is 60/20/20, with one seed.

{third}

## Over many seeds

Mean accuracy of the chosen network on untouched rows. A pair of searches shares its seed, and so its rows.
Differences are in percentage points, with a 95% t interval, and p is from Wilcoxon's signed-rank test,
uncorrected. The last row pairs the tables' means.

### Do Hermite layers help?

{hermite}

### Does Bayesian search beat random search?

{bayesian}

On the validation rows, which are all that a strategy can see:

{bayesian_tuned}
"""


def page(results, planned):
    best = results[results["rank"] == 1]
    honest = best[best["split"] == "60/20/20"]
    single = results.query("seed == 0 and strategy == 'bayesian'")
    tuned_on, untouched = (single[single["split"] == split] for split in ("60/40", "60/20/20"))
    spaces, strategies = honest.query("strategy == 'bayesian'"), honest.query("space == 'hermite'")
    tables = {
        "first": first(tuned_on.query("space == 'hermite'")),
        "second": second(tuned_on[tuned_on["table"] != WIDE]),
        "third": third(untouched),
        "hermite": paired(spaces, "untouched", "space", "hermite", "plain"),
        "bayesian": paired(strategies, "untouched", "strategy", "bayesian", "random"),
        "bayesian_tuned": paired(strategies, "tuned", "strategy", "bayesian", "random"),
    }
    counts = {
        "done": len(best),
        "planned": planned,
        "failed": best["failed"].sum(),
        "trials": 100 * len(best),
    }
    return PAGE.format(**counts, **{name: markdown(list(rows)) for name, rows in tables.items()})


def first(results):
    for table, rows in results.groupby("table", sort=False):
        accuracies, minutes = PAPER_BEST_THREE.get(table, (None, None))
        yield {
            "Table": table,
            "Networks": None if table == WIDE else "<br>".join(f"`{network}`" for network in rows["network"]),
            "Accuracies": None if table == WIDE else listed(rows["tuned"]),
            "Paper's": accuracies,
            "Seconds": f"{rows['seconds'].iloc[0]:.1f}",
            "Paper's minutes": minutes,
        }


def second(results):
    for table, rows in results.groupby("table", sort=False):
        yield {"Table": table, **with_and_without(rows, "tuned", PAPER_WITH_AND_WITHOUT.get(table))}


def third(results):
    for table, rows in results.groupby("table", sort=False):
        three, *pair = PAPER_UNTOUCHED.get(table, (None,))
        ours = listed(rows.query("space == 'hermite'")["untouched"])
        yield {
            "Table": table,
            "Best three": ours,
            "Paper's": three,
            **with_and_without(rows, "untouched", pair),
        }


def with_and_without(rows, score, paper):
    best = rows[rows["rank"] == 1].set_index("space")[score]
    names = ("With Hermite", "Without", "Paper's, with", "Paper's, without")
    return dict(zip(names, (best.get("hermite"), best.get("plain"), *(paper or (None, None))), strict=True))


def paired(results, score, column, ours, theirs):
    pairs = results.pivot(index=["table", "seed"], columns=column, values=score)
    pairs = pairs.reindex(columns=[ours, theirs]).dropna()
    for table, rows in pairs.groupby("table"):
        yield comparison(table, rows)
    if len(pairs):
        yield comparison("**All tables**", pairs.groupby("table").mean())


def comparison(name, pairs):
    ours, theirs = pairs.round(6).T.to_numpy()
    gains, count = (100 * (ours - theirs)).round(2), tally(pd.Series(ours), pd.Series(theirs))
    margin = f" ± {stats.sem(gains) * stats.t.ppf(0.975, len(gains) - 1):.2f}" if len(gains) > 1 else ""
    return {
        "Table": name,
        "Pairs": len(pairs),
        **pairs.mean().rename(str.capitalize),
        "Difference": f"{gains.mean():+.2f}{margin}",
        "Won, tied, lost": f"{count.wins}, {count.ties}, {count.losses}",
        "p": f"{stats.wilcoxon(gains).pvalue:.3f}" if len(gains) > 1 and gains.any() else None,
    }


def listed(scores):
    return ", ".join(f"{score:.4f}" for score in scores)


def markdown(rows):
    def cell(value):
        return "" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)

    if not rows:
        return "Nothing has been recorded yet."
    lines = [rows[0], ["---"] * len(rows[0]), *(map(cell, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
