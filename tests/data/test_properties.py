"""What holds for every table, tried on seeded random ones."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tabwright.data import infer_schema, profile, read_table, read_target


@pytest.fixture(params=range(6))
def frame(request):
    random = np.random.default_rng(request.param)
    count = int(random.integers(10, 90))
    columns = {
        "fraction": (random.normal(size=count) * 10.0 ** random.integers(-3, 6)).round(6),
        "whole": random.integers(-5, 10 ** random.integers(1, 9), count),
        "truth": random.random(count) < 0.5,
        "label": random.choice(["red", "Green", "dark blue", "naïve", 'a "b", c'], count),
        "code": random.choice(["001", "010", "100"], count),
        "mixed": random.choice(["1", "2.5", "many", "few"], count),
        "moment": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 10**8, count), "s"),
        "prose": [f"remark number {number}\nwith two lines" for number in random.permutation(count)],
    }
    frame = pd.DataFrame(columns)
    for name in random.choice(["fraction", "whole", "label", "code", "moment", "prose"], 3):
        frame[name] = frame[name].mask(random.random(count) < 0.1)
    return frame


def test_a_row_reads_the_same_alone_and_with_its_columns_in_any_order(frame, read, assert_same):
    schema = infer_schema(read_table(frame))
    together = read(frame, schema)
    for row, record in enumerate(frame.to_dict("records")):
        assert_same(read(frame.iloc[[row], ::-1], schema), together.take([row]))
        assert_same(read([record], schema), together.take([row]))


def test_every_format_reads_the_same(frame, tmp_path, read, assert_same):
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    frames = [frame.convert_dtypes(), frame.convert_dtypes(dtype_backend="pyarrow"), frame.astype(object)]
    others = [pl.from_pandas(frame), pa.table(frame), frame.to_dict("records"), frame.to_numpy().tolist()]
    schema, expected = infer_schema(read_table(frame)), read(frame)
    for source in [*tmp_path.iterdir(), *frames, *others]:
        assert_same(read(source), expected)
        assert_same(read(source, schema), expected)


def test_categorical_columns_read_as_their_values(frame, read, assert_same):
    schema = infer_schema(read_table(frame))
    categorical = frame.astype("category")
    for source in (categorical, pa.table(categorical), pl.from_pandas(frame).cast({"label": pl.Categorical})):
        assert_same(read(source, schema), read(frame))
    assert_same(read(categorical[:3], schema), read(frame[:3], schema))


def test_names_and_the_index_change_nothing(frame, read, assert_same):
    names = ["id", 0, "row id", "<b>", "a,b", '"', "[1]", "date"]
    renamed = frame.set_axis(names, axis=1).set_axis(np.arange(len(frame))[::-1] // 2)
    assert_same(read(renamed), read(frame))


def test_the_order_of_rows_does_not_change_the_schema(frame):
    assert infer_schema(read_table(frame[::-1])) == infer_schema(read_table(frame))


def test_the_callers_frame_and_random_state_are_unchanged(frame):
    frame["fraction"] = frame["fraction"].mask(frame.index == 0, np.inf).astype(np.float32)
    before, state = frame.copy(), repr(np.random.get_state())  # noqa: NPY002
    table = read_table(frame).with_column("weight", np.ones(len(frame)))
    target, y, _ = read_target(table, "truth")
    schema = infer_schema(table, exclude=["truth"])
    rows = schema.read(table)
    profile(table, schema, rows, target, y)
    rows.numbers[:] = 0
    selected = table.select(["whole"])
    selected.iloc[0, 0] = 0
    pd.testing.assert_frame_equal(frame, before)
    assert repr(np.random.get_state()) == state  # noqa: NPY002
