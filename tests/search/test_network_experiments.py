"""The page of the network experiments, from results whose answer is known."""

import runpy
from pathlib import Path

import pandas as pd

page = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "networks_tables.py"))["page"]


def search(split, space, seed, score):
    key = {"table": "pima", "split": split, "space": space, "strategy": "bayesian", "seed": seed, "rank": 1}
    found = {"network": "relu 5", "tuned": score, "failed": 0, "seconds": 1.0}
    return key | found | {"untouched": None if split == "60/40" else score}


def test_searches_are_paired_by_seed_and_one_without_a_partner_is_left_out():
    plain = [search("60/20/20", "plain", seed, 0.5 + seed / 20) for seed in range(7)]
    hermite = [search("60/20/20", "hermite", seed, 0.52 + seed / 20) for seed in reversed(range(6))]
    assert "| pima | 6 | 0.6450 | 0.6250 | +2.00 ± 0.00 | 6, 0, 0 | 0.031 |" in page(
        pd.DataFrame(plain + hermite), 99
    )


def test_the_first_search_alone_makes_a_page():
    text = page(pd.DataFrame([search("60/40", "hermite", 0, 0.75)]), 99)
    assert "| pima | `relu 5` | 0.7500 | 0.7166" in text and "Nothing has been recorded yet" in text
