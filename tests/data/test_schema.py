"""Which kind each column gets, and how a new table is matched to the schema."""

import dataclasses
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tabwright.data import MAX_LEVELS, fingerprint, infer_schema, read_table
from tabwright.errors import DataError, SettingsError

RANDOM = np.random.default_rng(0)
COUNT = 200
KINDS = {
    "distinct fractions": (RANDOM.random(COUNT), "number"),
    "distinct prices": (RANDOM.choice(10**6, COUNT, replace=False), "number"),
    "numbers as strings": (RANDOM.integers(0, 9, COUNT).astype(str), "number"),
    "yes and no": (["yes", "No"] * 100, "number"),
    "one number and gaps": ([1.0, None] * 100, "number"),
    "durations": (pd.to_timedelta(RANDOM.random(COUNT), "h"), "number"),
    "one word and gaps": (["x", None] * 100, "category"),
    "categorical numbers": (pd.Categorical([1, 2] * 100), "category"),
    "intervals": (pd.cut(RANDOM.random(COUNT), 3), "category"),
    "zero-padded codes": (["007", "120"] * 100, "category"),
    "numbers and words": ([1, 2, 3, "more"] * 50, "category"),
    "rare letters among zeros": (["0"] * 190 + ["a", "b"] * 5, "category"),
    "repeated phrases": (["not at all", "very much so"] * 100, "category"),
    "versions": (["1.2.10", "2.1.11"] * 100, "category"),
    "periods": (pd.period_range("2000-01", periods=COUNT, freq="M"), "date"),
    "sentences": ([f"this is remark {row}" for row in range(COUNT)], "text"),
    "titles": (["007", *(f"the film {row}" for row in range(1, COUNT))], "text"),
    "row numbers": (np.arange(COUNT) + 1000, "ignored"),
    "row numbers after a split": (RANDOM.permutation(300)[:COUNT], "ignored"),
    "distinct codes": ([f"u{row}" for row in range(COUNT)], "ignored"),
    "constant": ([3.5] * COUNT, "ignored"),
    "constant word": (["same"] * COUNT, "ignored"),
    "empty": ([None] * COUNT, "ignored"),
    "lists": ([[1, 2]] * COUNT, "ignored"),
}


@pytest.mark.parametrize(("values", "kind"), KINDS.values(), ids=KINDS)
def test_kinds(values, kind):
    table = read_table(pd.DataFrame({"x": values, "other": np.linspace(0, 1, COUNT)}))
    schema = infer_schema(table)
    assert schema.columns[0].kind == kind
    assert schema.read(table).notes == ()


def test_counting_numbers_stay_in_a_tiny_table_or_as_the_only_feature():
    tiny = pd.DataFrame({"dose": range(10), "other": np.linspace(0, 1, 10)})
    for frame in (tiny, pd.DataFrame({"step": range(100)})):
        assert infer_schema(read_table(frame)).columns[0].kind == "number"


def test_a_value_that_the_sample_misses_still_counts():
    frame = pd.DataFrame({"flag": ["0"] * 19_999 + ["1"], "rare": [None] * 19_998 + ["1.5", "2.5"]})
    assert [column.kind for column in infer_schema(read_table(frame)).columns] == ["number", "number"]


def test_a_table_with_no_usable_feature_gives_empty_blocks(read):
    rows = read(pd.DataFrame({"a": [1] * 5}))
    assert (len(rows), rows.numbers.shape, len(rows.take([0, 1]))) == (5, (5, 0), 2)


def test_levels_are_capped():
    table = read_table(pd.DataFrame({"x": [f"c{row}" for row in range(70_000)] + ["c69999"] * 9000}))
    levels = infer_schema(table).columns[0].levels
    assert (len(levels), levels[:2]) == (MAX_LEVELS, ("c69999", "c0"))


def test_the_user_overrides_ignores_and_excludes(customers):
    table = read_table(customers)
    schema = infer_schema(
        table, exclude=["Active"], ignore=[" plan"], types={"VISITS": "category", "zip": "number"}
    )
    kinds = {column.name: column.kind for column in schema.columns}
    assert "active" not in kinds
    assert (kinds["plan"], kinds["visits"], kinds["zip"]) == ("ignored", "category", "number")
    with pytest.raises(SettingsError, match="Did you mean 'category'"):
        infer_schema(table, types={"zip": "categorical"})
    with pytest.raises(DataError, match="no column 'balanse'. Did you mean 'balance'"):  # noqa: RUF043
        infer_schema(table, ignore=["balanse"])


def test_extra_columns_are_ignored_and_missing_ones_listed(customers, read, assert_same):
    schema = infer_schema(read_table(customers))
    assert_same(read(customers.drop(columns="id").assign(extra=1), schema), read(customers))
    with pytest.raises(DataError, match=r"needs: 'plan', 'visits'\. Did you mean 'plans'"):
        read(customers.drop(columns="visits").rename(columns={"plan": "plans"}), schema)


def test_a_column_does_not_stand_in_for_its_namesake(read):
    frame = pd.DataFrame({"a": [1.5, 2.5], "A": [3.5, 4.5]})
    with pytest.raises(DataError, match="needs: 'A'"):
        read(frame[["a"]], infer_schema(read_table(frame)))


@pytest.mark.parametrize("gap", [None, np.nan, ""])
def test_an_empty_column_keeps_its_trained_type(gap, customers, read):
    schema = infer_schema(read_table(customers))
    rows = read([dict.fromkeys(customers.columns, gap)], schema)
    assert np.isnan(rows.numbers).all() and np.isnan(rows.dates).all()
    assert (rows.codes.tolist(), rows.texts[0].to_pylist(), rows.notes) == ([[3, 3]], [""], ())


def test_an_array_is_matched_by_position(customers, read, assert_same):
    schema = infer_schema(read_table(customers.assign(y=1)), exclude=["y"])
    assert_same(read(customers.to_numpy(), schema), read(customers))
    with pytest.raises(DataError, match="has 7 features, but the model is expecting 8"):
        read(customers.to_numpy()[:, 1:], schema)


def test_an_array_may_come_with_or_without_its_target_column(read):
    array = np.random.default_rng(0).random((5, 3), np.float32)
    schema = infer_schema(read_table(array), exclude=[0])
    for source in (array, array[:, 1:]):
        np.testing.assert_array_equal(read(source, schema).numbers, array[:, 1:])


def test_blocks_are_column_major_also_after_take(customers, read):
    for rows in (read(customers), read(customers).take([5, 1, 2])):
        assert rows.numbers.flags.f_contiguous and rows.codes.flags.f_contiguous
        assert (rows.numbers.dtype, rows.codes.dtype, rows.dates.dtype) == (np.float32, np.int32, np.float64)


def test_a_numeric_frame_is_copied_once(read):
    frame = pd.DataFrame(np.random.default_rng(0).random((200_000, 20), np.float32))
    tracemalloc.start()
    rows = read(frame)
    fingerprint(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * rows.numbers.nbytes


def test_a_schema_is_plain_data(customers):
    plain = json.loads(json.dumps(dataclasses.asdict(infer_schema(read_table(customers)))))
    assert sorted(plain["columns"][2]["levels"]) == ["basic", "café", "family plan"]


def test_the_fingerprint_follows_every_value_but_not_the_format(customers, file, read):
    y = np.arange(len(customers))
    original = fingerprint(read(customers), y)
    assert fingerprint(read(file(customers.to_csv(index=False))), y) == original
    changed = {fingerprint(read(customers), y[::-1])}
    for name in ("plan", "balance", "joined", "comment"):
        changed.add(fingerprint(read(customers.assign(**{name: customers[name].ffill()})), y))
    assert len(changed - {original}) == 5


def test_no_training_library_is_imported():
    code = "import sys, tabwright.data; print({'sklearn', 'scipy', 'lightgbm', 'jax'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
