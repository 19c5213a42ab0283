"""What must hold for any table. The seventh, a model in a new process, is in `model/test_file.py`."""

import copy
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from tables import mixed, quick

import tabwright

pytestmark = [
    pytest.mark.usefixtures("inline"),
    pytest.mark.filterwarnings("ignore::tabwright.TabwrightWarning"),
]
seeded = pytest.mark.parametrize("seed", range(3))
TASKS = ("binary", "multiclass", "regression")


def numbers(model, rows):
    return model.predict(rows) if model.task == "regression" else model.predict_proba(rows)


@seeded
def test_a_row_predicts_the_same_alone_in_any_batch_and_with_columns_in_any_order(whole_run, seed):
    run, table, _ = whole_run
    rng, expected = np.random.default_rng(seed), numbers(run.model, table)
    for size in (1, int(rng.integers(2, 100)), 6000):
        rows = rng.integers(len(table), size=size)
        batch = table.iloc[rows, rng.permutation(table.shape[1])]
        np.testing.assert_allclose(numbers(run.model, batch), expected[rows], rtol=1e-5, atol=1e-6)


@seeded
def test_every_form_of_a_table_gives_the_same_model_and_predictions(seed, tmp_path):
    table = mixed(TASKS[seed], 150, seed)
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_csv(tmp_path / "european.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    table.to_excel(tmp_path / "t.xlsx", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    frames = [table.convert_dtypes(), table.convert_dtypes(dtype_backend="pyarrow"), pl.from_pandas(table)]
    model = quick(table).model
    expected = numbers(model, table)
    for form in [*tmp_path.iterdir(), *frames]:
        np.testing.assert_array_equal(numbers(model, form), expected)
        np.testing.assert_array_equal(numbers(quick(form).model, table), expected)


@seeded
def test_names_and_index_change_nothing(seed):
    table, rng = mixed(TASKS[seed], 150, seed), np.random.default_rng(seed)
    names = dict(zip(table, rng.permutation(["[a]", "b,c", '"d"', "<e>", "id", "0"]), strict=True))
    renamed = table.rename(columns=names).set_axis(rng.integers(0, 9, len(table)))
    np.testing.assert_array_equal(
        numbers(quick(renamed, names["y"]).model, renamed), numbers(quick(table).model, table)
    )


@pytest.mark.parametrize(
    "labels",
    [[False, True], [-1, 1], np.array([3, 7, 9], np.int8), [0.5, 1.5, 2.5], ["007", "1", "x"], ["Yes", "No"]],
    ids=str,
)
def test_labels_come_back_as_they_went_in(labels, tmp_path):
    table = mixed("binary" if len(labels) == 2 else "multiclass", 150)
    table["y"] = pd.Series(labels).take(pd.factorize(table.y)[0]).to_numpy()
    quick(table, task="classification").model.save(tmp_path / "model")
    model = tabwright.load(tmp_path / "model")
    predicted, probabilities = model.predict(table), model.predict_proba(table)
    assert predicted.dtype == table.y.to_numpy().dtype and model.classes_.tolist() == sorted(set(table.y))
    assert (predicted == table.y).mean() > 0.6
    assert (model.classes_[probabilities.argmax(axis=1)] == predicted).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(("metric", "chance"), [("roc_auc", 0.5), ("balanced_accuracy", 0.5), ("r2", 0)])
def test_a_random_target_scores_at_chance(metric, chance):
    """The features tempt every label-aware step: many levels, many columns to choose from, and text."""
    scores = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(300, 12))).assign(
            many=rng.integers(0, 100, 300).astype(str).astype(object) + "x",
            text=[" ".join(words) for words in rng.choice([f"w{n}" for n in range(300)], (300, 10))],
            y=rng.normal(size=300) if metric == "r2" else rng.integers(0, 2, 300),
        )
        learners = ["boosting", "kernel_ridge", "linear"]
        scores.append(quick(table, metric=metric, trials=7, learners=learners, random_state=seed).score)
    assert chance - 0.08 < np.mean(scores) < chance + (0.005 if metric == "r2" else 0.035)


@seeded
def test_the_callers_objects_and_random_state_are_left_alone(seed):
    table, settings = mixed(TASKS[seed], 150, seed), {"ignore": ["town"], "types": {"visits": "category"}}
    table.loc[3, "income"] = np.inf

    def state():
        return table.copy(), copy.deepcopy(settings), random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002

    before = state()
    quick(table, trials=4, **settings).model.predict(table)
    after = state()
    pd.testing.assert_frame_equal(after[0], before[0])
    assert after[1:] == before[1:]
