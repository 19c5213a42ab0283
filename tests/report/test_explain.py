import io
import itertools
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from tables import mixed, quick

from tabwright.errors import DataError, SettingsError
from tabwright.model.background import typical_rows

COLUMNS = ["age", "income", "visits", "colour", "town"]


def test_contributions_add_up_to_the_whole_blends_prediction(whole_run):
    run, table, _ = whole_run
    model, rows = run.model, table.head(12)
    found = model.explain(rows)
    if model.task == "regression":
        predicted, own = model.predict(rows), ["prediction", "base"]
    else:
        probabilities, own = model.predict_proba(rows), ["class", "probability", "base"]
        predicted = probabilities[:, 1] if model.task == "binary" else probabilities.max(axis=1)
        assert list(found["class"]) == (["yes"] * 12 if model.task == "binary" else list(model.predict(rows)))
    assert list(found) == own + COLUMNS
    np.testing.assert_allclose(found[own[-2]], predicted)
    np.testing.assert_allclose(found[["base", *COLUMNS]].sum(axis=1), predicted, atol=1e-4)
    assert found[COLUMNS].abs().mean().idxmin() == "visits"
    np.testing.assert_allclose(model.explain(rows[7:8])[COLUMNS], found[COLUMNS][7:8], atol=1e-4)


def test_they_come_near_the_exact_shapley_values(whole_run):
    run, table, _ = whole_run
    model, row, background = run.model, table[COLUMNS][:1], table[COLUMNS][100:104]
    label = None if model.task == "regression" else model.classes_[0]

    def worth(known):
        hybrids = background.assign(**{name: row[name].iloc[0] for name in known})
        return (model.predict(hybrids) if label is None else model.predict_proba(hybrids)[:, 0]).mean()

    worths = {
        frozenset(known): worth(known) for size in range(6) for known in itertools.combinations(COLUMNS, size)
    }
    exact = [
        sum(
            (worths[known | {name}] - value) / 5 / math.comb(4, len(known))
            for known, value in worths.items()
            if name not in known
        )
        for name in COLUMNS
    ]
    found = model.explain(row, label, background=background, samples=1000).iloc[0]
    assert found["base"] == pytest.approx(worths[frozenset()], abs=1e-4)
    np.testing.assert_allclose(found[COLUMNS].astype(float), exact, atol=0.03 * np.abs(exact).max())


def test_the_background_resembles_each_column_and_is_no_training_row(whole_run):
    run, table, _ = whole_run
    made, real = (
        typical_rows(run.model.schema, run.model.card.profile, 360),
        table[COLUMNS[:3]].to_numpy(np.float32),
    )
    np.testing.assert_allclose(np.nanmedian(made.numbers, axis=0), np.nanmedian(real, axis=0), rtol=0.01)
    assert np.isnan(made.numbers[:, 0]).mean() == pytest.approx(table.age.isna().mean(), abs=0.005)
    assert (made.codes[:, 0] == 0).mean() == pytest.approx(table.colour.value_counts().max() / 400, abs=0.01)
    assert (made.numbers[:, None] == real).all(axis=2).any(
        axis=1
    ).mean() < 0.05  # by chance, in three columns


@pytest.mark.usefixtures("inline")
def test_dates_texts_and_names_that_clash():
    table = mixed("regression").rename(columns={"age": "base", "income": "prediction"})
    table["when"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(table.visits * 9, "D")
    table["review"] = [
        f"it was {'good' if y > 105 else 'poor'} on day {day}" for day, y in enumerate(table.y)
    ]
    model = quick(table).model
    rows = table.head(30).assign(town="never seen")
    with pytest.warns(match="not seen"):
        found = model.explain(rows, samples=4)
    assert list(found)[:4] == ["prediction_", "base_", "base", "prediction"]
    np.testing.assert_allclose(found.iloc[:, 1:].sum(axis=1), found["prediction_"], atol=1e-3)
    assert found.review[rows.y > 105].min() > found.review[rows.y <= 105].max() + 5
    assert model.explain(table[:0]).shape == (0, 9)


def test_mistakes_are_named(whole_run):
    model, table = whole_run[0].model, whole_run[1]
    with pytest.raises(SettingsError, match="class"):
        model.explain(table[:1], "maybe")
    with pytest.raises(SettingsError, match="samples"):
        model.explain(table[:1], samples=0)
    with pytest.raises(DataError, match="no rows"):
        model.explain(table[:1], background=table[:0])


@pytest.mark.usefixtures("inline")
def test_the_command_explains_without_a_training_library(tmp_path):
    table = mixed()
    model = quick(table).model
    model.save(tmp_path / "m.tabwright")
    table.head(5).assign(key=list("abcde")).to_csv(tmp_path / "rows.csv", index=False)
    hidden = "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'lightgbm', 'jax', 'matplotlib']))"
    words = ["explain", "m.tabwright", "rows.csv", "--keep", "key", "--class", "no"]
    program = [sys.executable, "-c", f"{hidden}; import tabwright.cli as c; c.main()", *words]
    found = pd.read_csv(
        io.BytesIO(subprocess.run(program, cwd=tmp_path, capture_output=True, check=True).stdout)
    )
    assert found.key.tolist() == list("abcde")
    np.testing.assert_allclose(
        found[["base", *COLUMNS]].sum(axis=1), model.predict_proba(table[:5])[:, 0], atol=1e-4
    )
