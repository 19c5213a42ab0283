"""Tables from memory, and the columns that play a role: ids, weights, groups and times."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from tabwright.data import read_table
from tabwright.errors import DataError


def test_names_are_found_in_any_spelling():
    table = read_table(pd.DataFrame([[1, 2, 3]], columns=["Unit Price", 7, 'a<"b">, [c]']))
    assert [table.find(name) for name in (" unit_price", 7, "7", 'A<"b">, [c]')] == [
        "Unit Price",
        "7",
        "7",
        'a<"b">, [c]',
    ]
    with pytest.raises(DataError, match="Its columns are 'Unit Price', '7'"):
        table.find("zzz")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column named 'a'"),
        (np.arange(3), "Reshape your data"),
        ([[1, 2], [3]], "different lengths"),
        ({"a": [1, 2], "b": [3]}, "do not make a table"),
        (np.ones((2, 2), complex), "Complex data"),
        (sparse.eye(2), "sparse"),
        (None, "not NoneType"),
    ],
)
def test_what_is_not_a_table_is_refused(source, message):
    with pytest.raises(DataError, match=message):
        read_table(source)


def test_one_row_as_a_dict_and_columns_as_a_dict():
    assert [len(read_table(source)) for source in ({"a": 1, "b": "xyz"}, {"a": [1, 2]})] == [1, 2]


def test_ids_pass_through_as_written(file):
    table = read_table(file("id,x\n007,1\n1.10,2\n12345678901234567890,3\n"))
    assert table.take([2, 0, 1]).select(["ID"])["id"].tolist() == ["12345678901234567890", "007", "1.10"]
    assert read_table(pl.DataFrame({"id": [2**60 + 1, None]})).select(["id"])["id"][0] == 2**60 + 1


@pytest.mark.parametrize(
    "wrap", [list, np.array, pl.Series, lambda values: pd.Series(values, index=[1, 2, 0])]
)
def test_every_row_keeps_its_own_weight(wrap):
    table = read_table(pd.DataFrame({"x": [10, 20, 30]}, index=[2, 0, 1]))
    taken = table.with_column("weight", wrap([1, 2, 3])).take([True, False, True]).take([1, 0])
    assert (taken.numbers("x").tolist(), taken.numbers("weight").tolist()) == ([30, 10], [3, 1])
    assert table.names == ("x",)


def test_an_added_column_must_fit():
    table = read_table([[1], [2]])
    with pytest.raises(DataError, match="'y' has 3 values, but the array has 2 rows"):
        table.with_column("y", [1, 2, 3])
    with pytest.raises(DataError, match="one column"):
        table.with_column("y", np.ones((2, 2)))


def test_an_error_names_the_row_of_the_file(file):
    table = read_table(file("w,x\n1,a\n2,b\nheavy,c\n")).take([2])
    with pytest.raises(DataError, match=r"table\.csv, column 'w', row 3: 'heavy' is not a number"):
        table.numbers("w")


def test_keys_ignore_spelling():
    table = read_table({"a": ["Paris", None, "paris ", "Rome", "NA"], "b": pd.array([9, None, 9, 4, None])})
    assert table.keys("a").tolist() == table.keys("b").tolist() == [0, 1, 0, 2, 1]


def test_every_row_needs_a_time():
    table = read_table({"year": ["2024", "1999"], "day": ["2024-01-01", None]})
    assert table.order("year").tolist() == [2024, 1999]
    with pytest.raises(DataError, match="column 'day', row 2: the value is missing"):
        table.order("day")
