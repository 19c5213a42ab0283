"""Help for adapters. It needs scikit-learn, and its encoder 1.0 or later."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder


def log_outcomes(outcomes: Iterable[object]) -> None:
    """How a framework's trials ended, commonest first: many carry on in silence when most of them crash."""
    last_lines = Counter(str(outcome).strip().rpartition("\n")[2][:200] for outcome in outcomes)
    for outcome, count in last_lines.most_common():
        print(f"Trials: {count} x {outcome}")


def numeric_encoder(rows: pd.DataFrame) -> Pipeline:
    """Fitted on `rows` as AMLB encodes: an integer for each category, and the mean for what is missing."""
    categories = [*rows.select_dtypes(exclude=["number", "bool"])]
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    as_codes = make_pipeline(FunctionTransformer(_as_text), codes)
    columns = ColumnTransformer([("codes", as_codes, categories)], remainder=FunctionTransformer(_as_floats))
    return make_pipeline(columns, SimpleImputer()).fit(rows)


def _as_text(columns: pd.DataFrame) -> np.ndarray:
    return columns.astype(str).fillna("nan").to_numpy(dtype=object)


def _as_floats(columns: pd.DataFrame) -> np.ndarray:
    values = columns.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)
