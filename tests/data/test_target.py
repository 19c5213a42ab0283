"""The task, the classes and the rows that have a target."""

import numpy as np
import pandas as pd
import pytest

from tabwright.data import MAX_CLASSES, read_table, read_target
from tabwright.errors import DataError, SettingsError


def labelled(values):
    return read_table(pd.DataFrame({"y": values}))


@pytest.mark.parametrize(
    ("values", "task", "reason"),
    [
        (["a", "b", "a"], "binary", "labels"),
        ([0.5, 1.5, 0.5], "binary", "two values"),
        ([1, 2, 3, 4, 5] * 4, "multiclass", "only 5 different whole numbers"),
        (["01", "02", "03"], "multiclass", "labels"),
        (pd.Categorical(range(30)), "multiclass", "categorical"),
        ([3, 9, 27, 81], "regression", "whole numbers"),
        (list(range(0, 110, 10)) * 5, "regression", "whole numbers"),
        (["1,5", "2,5", "4"], "regression", "fractions"),
    ],
)
def test_the_task_is_guessed_with_a_reason(values, task, reason):
    target, _, _ = read_target(labelled(values), "y")
    assert target.task == task and reason in target.reason


def test_the_guess_can_be_overridden():
    target, y, _ = read_target(labelled([1, 2, 3] * 4), "y", "regression")
    assert (target.task, y.dtype) == ("regression", np.float64)
    assert read_target(labelled([3, 9, 27, 81]), "y", "classification")[0].task == "multiclass"


@pytest.mark.parametrize(
    "values",
    [
        np.array([True, False, True]),
        np.array([10, -1, 2], np.int8),
        np.array([2**60 + 1, 2**60, 0]),
        np.array([0.1, 2.0, 0.1], np.float32),
        np.array(["10", "2", "1"], object),
        np.array(["a", "A", " b", "None"], object),
        np.array(["NA", "EU", "APAC"], object),
        np.array(["2026-01-01", "2025-01-01"], "datetime64[us]"),
    ],
    ids=str,
)
def test_labels_come_back_as_they_went_in(values):
    target, y, _ = read_target(labelled(values), "y", "classification")
    np.testing.assert_array_equal(target.classes, np.unique(values), strict=True)
    np.testing.assert_array_equal(target.classes[y], values)


@pytest.mark.parametrize(
    "labels", [[2, 10], [0.0, 1.0], [False, True], ["+1", "-1"], ["007", "1"], ["no", "yes"]]
)
def test_labels_from_a_csv_file_are_those_of_its_frame(labels, file):
    path = file(pd.DataFrame({"y": labels}).to_csv(index=False))
    assert repr(read_target(read_table(path), "y")[0].classes.tolist()) == repr(labels)


@pytest.mark.parametrize(
    "values",
    [
        ["Yes", None, "no", "yes ", "NA"],
        ["1", "?", "0", "1", ""],
        pd.array([1, None, 0, 1, None]),
        pd.Categorical(["b", None, "a", "b", None], categories=["unused", "b", "a"]),
    ],
)
def test_gaps_are_dropped_and_unused_levels_ignored(values):
    target, y, keep = read_target(labelled(values), "y", "classification")
    assert (target.task, keep.tolist()) == ("binary", [True, False, True, True, False])
    assert y[0] == y[2] != y[1]


def test_a_class_with_one_row_is_kept():
    target, y, _ = read_target(labelled(["a", "b"] * 50 + ["c"]), "y")
    assert (target.classes.tolist(), np.bincount(y).tolist()) == (["a", "b", "c"], [50, 50, 1])


@pytest.mark.parametrize(
    ("values", "task", "message"),
    [
        (["yes", None, "yes"], None, "'y' has only one class, 'yes'"),
        ([2.5, 2.5], "regression", "'y' has only one value, 2.5"),
        ([None, None], None, "'y' has no values"),
        ([1.5, np.inf, 2.5, -np.inf], None, "infinity, in row 2, 4"),
        ([1.0, np.inf, 0.0], "classification", "infinity, in row 2"),
        ([*np.linspace(0, 1, 30), "lots"], None, "row 31: 'lots' is not a number"),
        (["a", "b", "c"], "binary", "binary task allows: 'a', 'b', 'c'"),
        (np.linspace(0, 1, 30), "classification", "continuous"),
        (range(MAX_CLASSES + 1), "multiclass", "the limit is 2,000"),
    ],
)
def test_an_unusable_target_is_refused(values, task, message):
    with pytest.raises(DataError, match=message):
        read_target(labelled(values), "y", task)


def test_a_class_is_found_in_any_spelling():
    numbers, words = (read_target(labelled(values), "y")[0] for values in ([0, 1], ["Churned", "Stayed"]))
    assert [numbers.code("1"), numbers.code(1.0), numbers.code("true"), words.code("stayed")] == [1, 1, 1, 1]
    with pytest.raises(SettingsError, match="Did you mean 'Churned'"):
        words.code("churn")


def test_a_new_table_is_read_with_the_trained_classes():
    target, _, _ = read_target(labelled(["cat", "dog", "fox"]), "y")
    y, keep = target.read(labelled(["FOX", None]))
    assert (y.tolist(), keep.tolist()) == ([2], [True, False])
    with pytest.raises(DataError, match="column 'y', row 2: 'owl' is not a class seen in training"):
        target.read(labelled(["cat", "owl"]))
