"""Summaries, duplicates, rare classes and leaks."""

import dataclasses
import json

import numpy as np
import pandas as pd
import pytest

from tabwright.data import infer_schema, profile, read_table, read_target


def profiled(frame, **schema_options):
    table = read_table(frame)
    target, y, keep = read_target(table, "y")
    schema = infer_schema(table, exclude=["y"], **schema_options)
    return profile(table, schema, schema.read(table.take(keep)), target, y)


def test_each_column_is_described(customers):
    found = profiled(customers.assign(y=[0, 1] * 30))
    frame = found.frame().set_index("column")
    assert frame.loc["id", "reason"].startswith("row id")
    assert frame.loc[["plan", "balance", "joined", "comment"], "missing"].tolist() == pytest.approx(
        [1 / 60] * 4
    )
    assert frame.loc[["zip", "active", "comment"], "distinct"].tolist() == [3, 2, 59]
    assert (found.rows, found.duplicate_rows, found.warnings) == (60, 0, ())
    assert json.loads(json.dumps(dataclasses.asdict(found), allow_nan=False))["rows"] == 60


def test_shares_follow_edges_and_levels():
    frame = pd.DataFrame(
        {"n": [1.0] * 30 + [2.0] * 65 + [9.0] * 5, "c": ["a"] * 25 + ["b"] * 75, "y": [0, 1] * 50}
    )
    number, category = profiled(frame).columns
    assert (number.edges, number.shares) == ((1, 2), (0.3, 0.65, 0.05))
    assert (category.levels, category.shares) == (("b", "a"), (0.75, 0.25))


def test_duplicates_are_counted_and_warned_of_unless_they_come_by_chance():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((200, 4))).assign(y=[0, 1] * 100)
    copied = profiled(pd.concat([frame, frame[:50]]))
    assert copied.duplicate_rows == 50 and "20% of the rows" in copied.warnings[0]
    coarse = profiled(frame.round())
    assert (coarse.duplicate_rows, coarse.warnings) == (200 - 16, ())


def test_rare_classes_are_named():
    found = profiled(pd.DataFrame({"x": np.linspace(0, 1, 21), "y": ["a", "b"] * 10 + ["odd"]}))
    assert found.rare_classes == ("odd",) and "'odd'" in found.warnings[0]


@pytest.mark.parametrize("rows", [60, 30_000])
@pytest.mark.parametrize("task", ["classes", "numbers"])
def test_leaks_are_named_and_nothing_else(task, rows):
    random = np.random.default_rng(0)
    score = random.normal(size=rows)
    y = (score > 0.3).astype(int) if task == "classes" else np.exp(3 * score)
    leaks = {"score": score, "rescaled": 2.5 * y}
    if task == "classes":
        leaks |= {"renamed": np.where(y, "gone", "here"), "if gone": np.where(y, random.random(rows), np.nan)}
    honest = {
        "strong": score + random.normal(size=rows) / 2,
        "noise": random.random(rows),
        "id": [f"u{row}" for row in range(rows)],
        "nearly an id": [f"u{row}" for row in random.integers(0, rows, rows)],
    }
    found = profiled(pd.DataFrame(leaks | honest | {"y": y}).sort_values("y"), types={"id": "category"})
    assert found.leaks == tuple(leaks)
    assert "column 'score' gives the target away" in found.warnings[0]


def test_no_column_of_a_wide_random_table_is_a_leak():
    random = np.random.default_rng(0)
    assert profiled(pd.DataFrame(random.random((40, 2000))).assign(y=[0] * 32 + [1] * 8)).leaks == ()
