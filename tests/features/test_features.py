import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from tables import quick

from tabwright.features.bins import Binner
from tabwright.features.dates import date_features, date_width
from tabwright.features.scaling import LIMIT, Scaler
from tabwright.features.text import Vocabulary


def column(values):
    return np.array(values, np.float32)[:, None]


def test_few_values_get_a_bin_each_and_gaps_get_zero():
    binner = Binner.fit(column([5, 1, np.nan, 1, 9]))
    assert binner(column([np.nan, -3, 1, 5, 9, 1e30])).ravel().tolist() == [0, 1, 1, 2, 3, 3]


def test_bins_rise_with_values_and_a_common_value_takes_only_one():
    values = column(np.sort(np.r_[np.zeros(9000), np.random.default_rng(0).lognormal(size=1000)]))
    bins = Binner.fit(values)(values).ravel().astype(int)
    assert (np.diff(bins) >= 0).all()
    assert len(set(bins)) > 200


def test_scaling_is_bounded_for_any_input():
    scaler = Scaler.fit(column([1e-20, 2e-20, 3e-20, np.nan]))
    scaled = scaler(column([3e38, -3e38, np.nan, 2e-20])).ravel()
    np.testing.assert_allclose(scaled, [LIMIT, -LIMIT, 0, 0], atol=1e-5)


def test_dates_become_elapsed_days_calendar_places_and_gaps():
    seconds = np.array(
        [[pd.Timestamp(day, tz="UTC").timestamp() for day in ("2024-03-05 18:00", "2024-03-01")]]
    )
    features = date_features(seconds, seconds[0] - 86_400)
    assert features.shape == (1, date_width(2))
    assert features[0, :12:2].tolist() == [1, 2, 64, 4, 1, 18]
    assert features[0, -1] == 4.75


def test_terms_ignore_case_and_punctuation_and_count_word_pairs():
    vocabulary = Vocabulary.fit(pa.array(["not good", "Not good!", "good, not", "once", ""]))
    terms = vocabulary(pa.array(["x", "NOT   good", "good not", "unknown", ""])[1:]).toarray()
    assert np.count_nonzero(terms, axis=1).tolist() == [3, 2, 0, 0]
    assert np.linalg.norm(terms[0]) == pytest.approx(1)


@pytest.mark.usefixtures("inline")
def test_a_model_learns_from_text_and_from_the_day_of_the_week():
    rng = np.random.default_rng(0)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 2000, 600), "D")
    tone = rng.choice(["dreadful", "splendid"], 600)
    filler = rng.choice([f"word{number}" for number in range(200)], (600, 8))
    review = [" ".join([*words[:4], mood, *words[4:]]) for words, mood in zip(filler, tone, strict=True)]
    frame = pd.DataFrame(
        {"day": day, "review": review, "y": (day.day_of_week >= 5) + 2.0 * (tone == "splendid")}
    )
    model = quick(frame[:500], task="regression").model
    assert np.abs(model.predict(frame[500:]) - frame.y[500:]).mean() < 0.1
